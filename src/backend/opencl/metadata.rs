//! Reads kernels' parameters from the PTX that NVIDIA's OpenCL compiler writes.
//!
//! With `-cl-kernel-arg-info`, the PTX ends in numbered lists. Each list starts with its kind, and
//! has one item to a line. A kernel's list refers to one list for each fact about its parameters:
//!
//! ```text
//! .metadata 2 {
//!     "cl_kernel_arg_type",
//!     "int*"
//! }
//! .metadata 5 {
//!     "cl_kernel_arg_info",
//!     "scale",
//!     .b32 1,
//!     .metadata_index 2,
//!     ...
//! }
//! ```
//!
//! NVIDIA's assembler refuses the lists of a kernel without parameters, which hold only their kind.
//! The driver then reports nothing about any kernel, but still hands out the PTX.

use std::collections::HashMap;

use super::parameters::ArgumentInfo;
use crate::check::declared::{Declared, Space};

/// The items of each list, by the list's number.
type Lists<'a> = HashMap<&'a str, Vec<&'a str>>;

/// The parameters of each kernel, by its name. A kernel whose lists are not understood is left out.
pub(super) fn declarations(ptx: &str) -> HashMap<String, Vec<Declared>> {
    let mut lists = Lists::new();
    let mut lines = ptx.lines().map(str::trim);
    while let Some(line) = lines.next() {
        if let Some(head) = line.strip_prefix(".metadata ") {
            let items = lines.by_ref().take_while(|&line| line != "}");
            let items = items.map(|item| item.trim_end_matches(',').trim_matches('"'));
            lists.insert(head.trim_end_matches([' ', '{']), items.collect());
        }
    }
    let kernels = lists.values().filter_map(|list| kernel(list, &lists));
    kernels.collect()
}

/// The name and the parameters of a kernel, if `list` is about one.
fn kernel(list: &[&str], lists: &Lists<'_>) -> Option<(String, Vec<Declared>)> {
    let ["cl_kernel_arg_info", name, count, references @ ..] = list else {
        return None;
    };
    let count: usize = count.strip_prefix(".b32 ")?.parse().ok()?;
    let facts = |kind: &str| {
        let follow = |item: &&str| lists.get(item.strip_prefix(".metadata_index ")?);
        let mut referred = references.iter().filter_map(follow);
        let list = referred.find(|list| list.first() == Some(&kind))?;
        (list.len() - 1 == count).then(|| &list[1..])
    };
    let spaces = facts("cl_kernel_arg_addr_space")?;
    let accesses = facts("cl_kernel_arg_access_qual")?;
    let types = facts("cl_kernel_arg_type")?;
    let qualifiers = facts("cl_kernel_arg_type_qual")?;
    let names = facts("cl_kernel_arg_name")?;
    let declare = |index: usize| {
        let is_image = accesses[index] != "none";
        let space = match spaces[index] {
            _ if is_image => Space::Global,
            "global" => Space::Global,
            "constant" | "const" => Space::Constant,
            "local" | "shared" => Space::Group,
            "unknown" | "private" if !types[index].ends_with('*') => Space::Private,
            _ => return None,
        };
        let info = ArgumentInfo {
            name: names[index].into(),
            spelling: types[index].into(),
            space,
            is_const: qualifiers[index].split(' ').any(|word| word == "const"),
        };
        info.declare(|| Some(accesses[index]))
    };
    let parameters = (0..count).map(declare).collect::<Option<_>>()?;
    Some(((*name).into(), parameters))
}

#[cfg(test)]
mod tests {
    use super::declarations;

    /// The lists for a kernel, as the compiler writes them. A parameter is its five facts.
    fn lists(first: usize, kernel: &str, parameters: &[[&str; 5]]) -> String {
        let kinds = ["addr_space", "access_qual", "type", "type_qual", "name"];
        let mut text = String::new();
        let mut own = format!("\t\"{kernel}\",\n\t.b32 {}", parameters.len());
        for (fact, kind) in kinds.iter().enumerate() {
            let number = first + fact;
            text += &format!(".metadata {number} {{\n\t\"cl_kernel_arg_{kind}\"");
            for parameter in parameters {
                text += &format!(",\n\t\"{}\"", parameter[fact]);
            }
            text += "\n}\n\n";
            own += &format!(",\n\t.metadata_index {number}");
        }
        let number = first + kinds.len();
        text + &format!(".metadata {number} {{\n\t\"cl_kernel_arg_info\",\n{own}\n}}\n\n")
    }

    #[test]
    fn a_kernel_without_parameters_does_not_hide_the_others() {
        let parameters = [
            ["global", "none", "int*", "restrict const", "from"],
            ["unknown", "none", "struct S", "", "s"],
            ["global", "write_only", "image2d_t", "", "to"],
        ];
        let ptx = [
            ".entry e()\n{\n\tret;\n}\n.metadata_section {\n\n",
            &lists(0, "k", &parameters),
            &lists(6, "e", &[]),
            &lists(12, "odd", &[["generic", "none", "int*", "", "p"]]),
            "} // end of .metadata_section\n",
        ];
        let kernels = declarations(&ptx.concat());
        let found: Vec<_> = kernels["k"]
            .iter()
            .map(|it| format!("{} {}", it.c_type(), it.name))
            .collect();
        let expected = [
            "__global const int * from",
            "struct S s",
            "write_only image2d_t to",
        ];
        assert_eq!(found, expected);
        assert!(kernels["e"].is_empty() && !kernels.contains_key("odd"));
    }
}

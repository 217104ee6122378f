//! Reads kernels and types from the debug metadata in LLVM's IR.
//!
//! That metadata is DWARF as text, with one node on each line:
//!
//! ```text
//! !7 = !DIDerivedType(tag: DW_TAG_member, name: "mass", baseType: !8, size: 32, offset: 96)
//! !9 = !{!7, !10}
//! ```

use std::collections::{BTreeMap, HashMap};

use devcopy::__import::{
    Constant, Described, DescribedKernel, Description, Member, Parameter, Shape, Space, Type,
    TypeIndex, Types,
};
use devcopy::Dialect;

use super::questions::ROOT;

/// The starts of the names of the two variables that hold an answer. A number follows.
pub(super) const VALUE: &str = "devcopy_value";
pub(super) const ALIGN: &str = "devcopy_align";

/// The text of one node, after the `=`.
#[derive(Clone, Copy)]
struct Node<'a>(&'a str);

impl<'a> Node<'a> {
    /// The value of the field `key`. The names of C hold no comma, so a value ends at the first.
    fn field(self, key: &str) -> Option<&'a str> {
        let fields = self.0.split_once('(')?.1.strip_suffix(')')?;
        let value_of = |field: &'a str| field.strip_prefix(key)?.strip_prefix(": ");
        fields.split(", ").find_map(value_of)
    }

    fn number(self, key: &str) -> Option<usize> {
        self.field(key)?.parse().ok()
    }

    /// The field `key`, which counts in bits and is left out if it is zero.
    fn bytes(self, key: &str) -> usize {
        self.number(key).unwrap_or(0) / 8
    }

    fn name(self) -> String {
        self.field("name").map(unquote).unwrap_or_default()
    }

    /// The elements, if the node is a list.
    fn elements(self) -> impl Iterator<Item = &'a str> {
        let list = self
            .0
            .strip_prefix("!{")
            .and_then(|it| it.strip_suffix('}'));
        list.unwrap_or_default().split_terminator(", ")
    }
}

/// A string of the IR, which writes a byte outside ASCII as a backslash and two hex digits.
fn unquote(string: &str) -> String {
    let mut pieces = string.trim_matches('"').split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).ok());
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8_lossy(&bytes).into()
}

struct Metadata<'a> {
    /// By their labels, such as `!7`.
    nodes: HashMap<&'a str, Node<'a>>,
    types: Types,
    indices: HashMap<&'a str, TypeIndex>,
}

/// The kernels that `ir` defines, and the answers in it.
pub(super) fn read(ir: &str) -> Described {
    let lines = ir.lines().filter(|line| line.starts_with('!'));
    let definitions = lines.filter_map(|line| line.split_once(" = "));
    let nodes = Vec::from_iter(definitions.map(|(label, text)| (label, Node(text))));
    let mut metadata = Metadata {
        nodes: nodes.iter().copied().collect(),
        types: Types::new(Dialect::OpenCl),
        indices: HashMap::new(),
    };

    let mut parameters = HashMap::<_, BTreeMap<_, _>>::new();
    let mut locals = HashMap::new();
    for &(_, node) in nodes
        .iter()
        .filter(|it| it.1.0.starts_with("!DILocalVariable"))
    {
        if let (Some(function), Some(position)) = (node.field("scope"), node.number("arg")) {
            parameters
                .entry(function)
                .or_default()
                .insert(position, node);
        } else {
            locals.insert(node.name(), node);
        }
    }
    let is_kernel = |line: &&str| line.starts_with("define ") && line.contains(" spir_kernel ");
    let kernels = ir.lines().filter(is_kernel);
    let mut kernels = Vec::from_iter(kernels.filter_map(|head| metadata.kernel(head, &parameters)));
    let answers = (0..).map_while(|number| {
        let value = metadata.type_of(*locals.get(&format!("{VALUE}{number}"))?, "type");
        let align = locals.get(&format!("{ALIGN}{number}"))?.field("type")?;
        Some((
            metadata.types.base(value),
            metadata.nodes.get(align)?.bytes("size"),
        ))
    });
    let answers = answers.collect();
    let mut description = Description {
        types: metadata.types.with_array_sizes(),
        answers,
        variables: Vec::new(),
    };
    if !description.is_sound([]) {
        description = Description::default();
        for kernel in &mut kernels {
            kernel.parameters = None;
        }
    }
    Described {
        kernels,
        description,
        instances: Vec::new(),
    }
}

impl<'a> Metadata<'a> {
    /// The kernel whose definition starts with the line `head`. `parameters` has those of each
    /// function, by their positions.
    fn kernel(
        &mut self,
        head: &'a str,
        parameters: &HashMap<&str, BTreeMap<usize, Node<'a>>>,
    ) -> Option<DescribedKernel> {
        let attached = |name| head.split(' ').skip_while(move |word| *word != name).nth(1);
        // The kernel that Clang makes for a block has no qualifiers, and no host can launch it.
        let qualifiers = *self.nodes.get(attached("!kernel_arg_type_qual")?)?;
        let function = attached("!dbg").unwrap_or_default();
        let mut described = Vec::new();
        let nodes = parameters
            .get(function)
            .into_iter()
            .flat_map(BTreeMap::values);
        for (node, qualifier) in nodes.zip(qualifiers.elements()) {
            // Debug data shows only the element of a pipe.
            let of_type = if qualifier.contains("pipe") {
                self.types.add(Type::new("pipe", 0, Shape::Other))
            } else {
                self.type_of(*node, "type")
            };
            let name = node.name();
            described.push(Parameter { name, of_type });
        }
        Some(DescribedKernel {
            symbol: unquote(head.split_once('@')?.1.split_once('(')?.0),
            parameters: (described.len() == qualifiers.elements().count()).then_some(described),
            tiles: Vec::new(),
        })
    }

    /// The type that the field `key` of `node` refers to.
    fn type_of(&mut self, node: Node<'a>, key: &str) -> TypeIndex {
        let label = node.field(key).unwrap_or("null");
        if let Some(&index) = self.indices.get(label) {
            return index;
        }
        // A member may point back to the type.
        let index = self.types.add(Type::default());
        self.indices.insert(label, index);
        let read = match self.nodes.get(label) {
            Some(&node) => self.read_type(node),
            None => Type::built_in("void", 0),
        };
        self.types.define(index, read);
        index
    }

    fn read_type(&mut self, node: Node<'a>) -> Type {
        // The typedefs of the questions are not names that the user knows.
        let name = Some(node.name()).filter(|name| !name.starts_with(ROOT));
        let name = name.unwrap_or_default();
        let size = node.bytes("size");
        let Some(tag) = node.field("tag").and_then(|it| it.strip_prefix("DW_TAG_")) else {
            return number(&name, size);
        };
        let tagged = |keyword| match name.as_str() {
            "" => String::new(),
            name => format!("{keyword} {name}"),
        };
        match tag {
            "typedef" | "const_type" | "volatile_type" | "restrict_type" | "atomic_type" => Type {
                is_const: tag == "const_type",
                ..Type::new(&name, 0, Shape::Alias(self.type_of(node, "baseType")))
            },
            "pointer_type" => self.pointer(node),
            "array_type" => self.array(node),
            "enumeration_type" => {
                let constants = self.elements(node).into_iter().map(constant).collect();
                Type::new(tagged("enum"), size, Shape::Enum(constants))
            }
            "structure_type" | "union_type" => {
                let name = tagged(if tag == "union_type" {
                    "union"
                } else {
                    "struct"
                });
                if node.field("elements").is_none() {
                    return Type::new(name, 0, Shape::Incomplete);
                }
                let members = self.elements(node).into_iter().map(|it| self.member(it));
                Type::new(name, size, Shape::Record(members.collect()))
            }
            _ => Type::new(name, size, Shape::Other),
        }
    }

    fn pointer(&mut self, node: Node<'a>) -> Type {
        let target = self.type_of(node, "baseType");
        // Images, samplers, events and queues are pointers to structs that are only declared.
        if let Some(handle) = self.types[target].name.strip_prefix("struct opencl_")
            && matches!(self.types[target].shape, Shape::Incomplete)
        {
            return Type::built_in(&handle_name(handle), 8);
        }
        let space = match node.number("dwarfAddressSpace") {
            Some(1) => Space::Global,
            Some(2) => Space::Constant,
            Some(3) => Space::Group,
            _ => Space::Private,
        };
        let pointer = Shape::Pointer {
            target,
            space,
            is_reference: false,
        };
        Type::new("", 8, pointer)
    }

    /// An array or a vector. The size of an array is left at zero, as the element may be a struct
    /// that is still being read.
    fn array(&mut self, node: Node<'a>) -> Type {
        let element = self.type_of(node, "baseType");
        let ranges = self.elements(node).into_iter();
        let lengths = Vec::from_iter(ranges.map(|range| range.number("count").unwrap_or(0)));
        let is_vector = node.field("flags").is_some_and(|it| it.contains("Vector"));
        if let (Shape::BuiltIn(lane), [lanes], true) =
            (&self.types.resolved(element).shape, &lengths[..], is_vector)
        {
            return Type::built_in(&format!("{lane}{lanes}"), node.bytes("size"));
        }
        let mut array = Type::new("", 0, Shape::Alias(element));
        for &len in lengths.iter().rev() {
            let element = self.types.add(array);
            array = Type::new("", 0, Shape::Array { element, len });
        }
        array
    }

    fn member(&mut self, node: Node<'a>) -> Member {
        Member {
            name: node.name(),
            offset: node.bytes("offset"),
            of_type: self.type_of(node, "baseType"),
            // OpenCL C has no bit-fields.
            bits: None,
        }
    }

    /// The members, the constants or the ranges of the type `node`.
    fn elements(&self, node: Node<'a>) -> Vec<Node<'a>> {
        let list = node.field("elements").and_then(|it| self.nodes.get(it));
        let labels = list.into_iter().flat_map(|list| list.elements());
        labels
            .filter_map(|it| self.nodes.get(it).copied())
            .collect()
    }
}

/// A number, under the name that OpenCL C has for it.
fn number(name: &str, size: usize) -> Type {
    let name = match name {
        "__fp16" | "_Float16" => "half".into(),
        "unsigned __int128" => name.into(),
        // Clang 13 has the words of `long unsigned int` and its like in another order.
        _ if name.contains("long long") => return Type::new(name, size, Shape::Other),
        _ => {
            let words = Vec::from_iter(name.split(' '));
            let sign = if words.contains(&"unsigned") { "u" } else { "" };
            let mut widths = words.iter().filter(|word| !word.ends_with("signed"));
            format!("{sign}{}", widths.next().unwrap_or(&"int"))
        }
    };
    Type::built_in(&name, size)
}

fn constant(node: Node<'_>) -> Option<Constant> {
    let value: i128 = node.field("value")?.parse().ok()?;
    Some(Constant {
        name: node.name(),
        bits: value as u64,
        is_negative: value < 0,
    })
}

/// Turns Clang's `image2d_ro_t` into `read_only image2d_t`.
fn handle_name(name: &str) -> String {
    let accesses = [
        ("_ro_t", "read_only"),
        ("_wo_t", "write_only"),
        ("_rw_t", "read_write"),
    ];
    let with_access = |(end, access)| Some(format!("{access} {}_t", name.strip_suffix(end)?));
    accesses
        .into_iter()
        .find_map(with_access)
        .unwrap_or_else(|| name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads a kernel whose only parameter has the type `!3`, which `nodes` define.
    fn kernel_with(nodes: &str) -> Described {
        read(&format!(
            "define spir_kernel void @k() !dbg !0 !kernel_arg_type_qual !1 {{\n\
             !1 = !{{!\"\"}}\n\
             !2 = !DILocalVariable(name: \"a\", arg: 1, scope: !0, type: !3)\n{nodes}"
        ))
    }

    #[test]
    fn a_typedef_of_itself_matches_nothing() {
        let described = kernel_with("!3 = !DIDerivedType(tag: DW_TAG_typedef, baseType: !3)");
        assert!(matches!(described.description.types[0].shape, Shape::Other));
    }

    #[test]
    fn a_struct_that_holds_itself_is_not_described() {
        let described = kernel_with(
            "!3 = !DICompositeType(tag: DW_TAG_structure_type, size: 8, elements: !4)\n\
             !4 = !{!5}\n\
             !5 = !DIDerivedType(tag: DW_TAG_member, baseType: !3)",
        );
        assert!(described.kernels[0].parameters.is_none());
    }
}

//! Gives the kernels, types and variables of a module their names in Rust.
//!
//! The kernels choose first, so that `advance_bodies` always has the signature `AdvanceBodies`.

use std::collections::HashMap;

use crate::built_in::BuiltIn;
use crate::emit::IMPORTS;
use crate::model::{Body, Module};
use crate::names::{Scope, camel_case, snake_case, wishes};

/// The names that the generated code needs for other things, besides those that it imports.
const RESERVED: [&str; 8] = [
    "Self", "Kernels", "Default", "Option", "Some", "None", "Ok", "Err",
];

/// The methods of `Kernels`, and the names to which clippy gives a meaning of their own.
const RESERVED_METHODS: &str = "load load_with load_program advise options new len default clone \
    next hash cmp eq neg not add sub mul div rem shl shr bitand bitor bitxor index deref drop \
    borrow";

/// `overloads` has the list of parameters of each kernel that has overloads.
pub(super) fn name_all(module: &mut Module, overloads: &[Option<&str>]) {
    let imports = IMPORTS.iter().flat_map(|(_, names)| names.split(' '));
    let built_in = BuiltIn::all(module.dialect).map(|it| it.name);
    let mut types = Scope::with(RESERVED.into_iter().chain(imports).chain(built_in));
    let mut fields = Scope::with(["program"]);

    let mut lists = HashMap::<_, Vec<_>>::new();
    for (kernel, list) in module.kernels.iter().zip(overloads) {
        lists.entry(kernel.path.clone()).or_default().extend(*list);
    }
    // A name outside any namespace has no other form to fall back on, so it chooses first.
    let mut kernels = Vec::from_iter(module.kernels.iter_mut().zip(overloads));
    kernels.sort_by_key(|(kernel, _)| kernel.path.contains("::"));
    for (kernel, list) in kernels {
        let suffix = list.map(|own| distinction(own, &lists[&kernel.path]));
        let with_suffix = |wish| format!("{wish} {}", suffix.as_deref().unwrap_or(""));
        let mut wishes = Vec::from_iter(wishes(&kernel.path).into_iter().map(with_suffix));
        wishes.push(format!("{} kernel", wishes[0]));
        kernel.struct_name = types.take(&wishes, camel_case);
        kernel.field_name = fields.take(&wishes, snake_case);
    }

    for &id in &module.used {
        let item = &mut module.items.0[id];
        if !matches!(item.body, Body::Existing { .. }) {
            let last = [format!("{} type", item.wishes[0])];
            item.name = types.take(&[&item.wishes[..], &last].concat(), camel_case);
        }
    }

    let mut methods = Scope::with(RESERVED_METHODS.split(' '));
    let mut variables = Vec::from_iter(&mut module.variables);
    variables.sort_by_key(|variable| variable.path.contains("::"));
    for variable in variables {
        let mut wishes = wishes(&variable.path);
        let getter = format!("get {}", wishes[0]);
        // By Rust's conventions, a method with such a name converts or tests its receiver.
        let is_conversion = |wish: &String| {
            let name = snake_case(wish) + "_";
            ["from_", "to_", "into_", "as_", "is_"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        wishes.retain(|wish| !is_conversion(wish));
        wishes.push(getter);
        variable.reader = methods.take(&wishes, snake_case);
        if let Some(writer) = &mut variable.writer {
            *writer = methods.take(&[format!("{} mut", variable.reader)], snake_case);
        }
    }
}

/// The words of the first parameter in which the list `own` differs from any of the `others`.
fn distinction(own: &str, others: &[&str]) -> String {
    let differs = |&(position, c_type): &(usize, &str)| {
        others
            .iter()
            .any(|it| it.split(", ").nth(position) != Some(c_type))
    };
    let found = own.split(", ").enumerate().find(differs);
    let c_type = found.map_or("", |(_, c_type)| c_type);
    wishes(&c_type.replace(" const", "").replace('*', "")).swap_remove(0)
}

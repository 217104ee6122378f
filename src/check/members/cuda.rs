//! Counts the members of a C++ struct.
//!
//! There are two ways to count, and the struct passes if either succeeds:
//!
//! - An initialiser list can enter an anonymous union. It cannot measure a member, and does not
//!   work on a struct with a constructor.
//! - A structured binding must name every member, and can measure each. It cannot name an anonymous
//!   union, and needs C++17.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{ExpectedMember, Members};
use crate::check::text::assertion;

pub(super) fn assertions(members: &Members, alias: &str, message: &str) -> String {
    // An ignored field without a name must be measured, which only a binding can do.
    let needs_measuring = |member: &ExpectedMember| member.name.is_none() && member.size.is_some();
    let mut text = String::new();
    let mut list_suffices = String::from("false");
    if !members.expected.iter().any(needs_measuring) {
        let values: Vec<_> = (0..members.expected.len())
            .map(|index| initialiser(members, alias, index))
            .collect();
        text += &format!("DEVCOPY_COUNTS({alias}, {})\n", values.join(", "));
        list_suffices = format!("DEVCOPY_IS_COUNTED({alias})");
    }
    let before_cpp17 = list_only(alias, &list_suffices, message);
    let since_cpp17 = list_or_binding(members, alias, &list_suffices, message);
    format!("{text}#ifndef __cpp_structured_bindings\n{before_cpp17}#else\n{since_cpp17}#endif\n")
}

/// Asserts `list_suffices`, which is an expression about a template parameter `_T`.
fn list_only(alias: &str, list_suffices: &str, message: &str) -> String {
    let name = format!("{alias}_members");
    format!("template <class _T> struct {name} : devcopy_number<({list_suffices})> {{}};\n")
        + &assertion(&format!("{name}<{alias}>::_Value"), message)
}

/// Binds and measures every member, unless `list_suffices` is true.
fn list_or_binding(members: &Members, alias: &str, list_suffices: &str, message: &str) -> String {
    let bindings: Vec<_> = (0..members.expected.len())
        .map(|index| format!("_M{index}"))
        .collect();
    let all_bindings = bindings.join(", ");
    let mut text = format!("template <class _T> auto {alias}_members(_T &_Value) {{\n");
    text += &format!("    if constexpr (!({list_suffices})) {{\n");
    text += &format!("        auto &[{all_bindings}] = _Value; /* {message} */\n");
    for (binding, member) in bindings.iter().zip(&members.expected) {
        if let Some(size) = member.size {
            text += "        ";
            text += &assertion(&format!("sizeof({binding}) == {size}"), message);
        }
    }
    text += "    }\n}\n";
    // Deducing the function's return type instantiates it, and emits no code.
    text + &format!("typedef decltype({alias}_members(*({alias} *)8)) {alias}_counted;\n")
}

/// The values that initialise the member at `index`.
///
/// They do not build if the member is in an anonymous union that reaches into the next padding.
fn initialiser(members: &Members, alias: &str, index: usize) -> String {
    let member = &members.expected[index];
    let (Some(name), Some(elements)) = (&member.name, &member.elements) else {
        return "{}".into();
    };
    let limit = match members.next_padding[index] {
        Some(padding) => padding.offset,
        None => members.size.unwrap_or(0),
    };
    let max_union_size = limit.saturating_sub(member.offset);
    let subscripts = &elements.subscripts;
    let value = format!("DEVCOPY_FOR({alias}, {name}{subscripts}, {max_union_size})");
    elements
        .repeat(&value)
        .unwrap_or_else(|| format!("{{{value}}}"))
}

//! Tells from its symbol what a piece of data in CUDA code is.
//!
//! NVIDIA's compilers put their own data and the toolkit's in writable memory, beside the user's
//! variables.

use std::iter;

/// String literals, libdevice's tables, the initial values of local arrays, and the tables of
/// virtual functions.
const GENERATED: [&str; 6] = ["$str", "__cudart_", "__const_$", "_ZTV", "_ZTT", "_ZTC"];

/// The start of the symbol of any object that has no name in the source.
const UNNAMED: &str = "__unnamed_";

/// Whether `symbol` is data of the compiler or the toolkit, which nothing writes.
pub(super) fn is_immutable(symbol: &str) -> bool {
    GENERATED.iter().any(|prefix| symbol.starts_with(prefix))
        || symbol.starts_with("_Z15__cccl_requires")
        || symbol.starts_with("_ZN15__cccl_internal")
        || is_in_library(symbol)
}

/// Whether `symbol` is the text of `__func__` or `__PRETTY_FUNCTION__`, as every `assert` has one.
/// `initial` gives the symbol's initial bytes.
///
/// The symbol alone does not tell. A temporary that a reference keeps alive has no name either, and
/// kernels can write it.
pub(super) fn is_function_name(symbol: &str, initial: impl FnOnce() -> Option<Vec<u8>>) -> bool {
    let is_text = |bytes: Vec<u8>| match bytes.split_last() {
        Some((0, letters)) => !letters.is_empty() && letters.iter().all(|&letter| letter >= b' '),
        _ => false,
    };
    symbol.starts_with(UNNAMED) && initial().is_some_and(is_text)
}

/// Whether the host may be given the variable `symbol`. That rules out the data of the compiler and
/// the toolkit, and the `static` variables of functions, because a kernel that only reads those is
/// not ordered with the host.
pub(crate) fn is_open_to_host(symbol: &str) -> bool {
    !(symbol.starts_with("_ZZ") || symbol.starts_with(UNNAMED) || is_immutable(symbol))
}

/// Whether `symbol` has a part that names the translation unit. That part may differ from process
/// to process.
#[cfg(feature = "cuda")]
pub(super) fn is_internal(symbol: &str) -> bool {
    path(symbol).any(|name| unit_prefix(name).is_some())
}

/// Whether two builds of one source mean the same variable by these symbols.
pub(crate) fn is_same_variable(first: &str, second: &str) -> bool {
    let without_unit = |symbol: &str| {
        let units = path(symbol).filter_map(|name| Some((name, unit_prefix(name)?)));
        units.fold(String::from(symbol), |symbol, (name, prefix)| {
            symbol.replace(&format!("{}{name}", name.len()), prefix)
        })
    };
    without_unit(first) == without_unit(second)
}

/// The fixed start of `name`, if `name` is that of a namespace which stands for the translation
/// unit.
fn unit_prefix(name: &str) -> Option<&'static str> {
    let mut prefixes = ["_INTERNAL_", "_GLOBAL__N_"].into_iter();
    prefixes.find(|prefix| name.starts_with(prefix))
}

/// The names in a nested `symbol`, up to its first template arguments.
fn path(symbol: &str) -> impl Iterator<Item = &str> {
    let mut rest = symbol.strip_prefix("_ZN").unwrap_or_default();
    // A mangled name is its length, followed by its letters.
    iter::from_fn(move || {
        let (length, tail) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        let name;
        (name, rest) = tail.split_at_checked(length.parse().ok()?)?;
        Some(name)
    })
}

/// Whether `symbol` lies in a namespace of the toolkit's headers. Those hold constants and empty
/// tag objects, and no variable.
fn is_in_library(symbol: &str) -> bool {
    // The compiler wraps a name that has internal linkage in a namespace of its own.
    let mut names = path(symbol).skip_while(|name| name.starts_with("_INTERNAL_"));
    let (Some(outer), Some(inner)) = (names.next(), names.next()) else {
        return false;
    };
    let is_library = match outer {
        "cuda" => matches!(inner, "std" | "ptx") || inner.starts_with("__"),
        // These names end in a version.
        "cooperative_groups" => inner.starts_with("__v"),
        "cub" => inner.starts_with("CUB_"),
        "thrust" => inner.starts_with("THRUST_"),
        _ => false,
    };
    // If no name follows, `inner` is the variable itself.
    is_library && names.next().is_some()
}

//! Tells from its symbol what a piece of data in CUDA code is.
//!
//! NVIDIA's compilers put their own data and the toolkit's in writable memory, beside the user's
//! variables.

use std::iter;

/// String literals, the names in assertions, libdevice's tables, the initial values of local
/// arrays, and the tables of virtual functions.
const GENERATED: [&str; 7] = [
    "$str",
    "__unnamed_",
    "__cudart_",
    "__const_$",
    "_ZTV",
    "_ZTT",
    "_ZTC",
];

/// The mangled namespaces of the toolkit's headers, each as a name and the start of the name inside
/// it. They hold constants and empty tag objects, and no variable.
const LIBRARIES: [(&str, &str); 6] = [
    ("cuda", "std"),
    ("cuda", "ptx"),
    ("cuda", "__"),
    ("cooperative_groups", "__v"),
    ("cub", "CUB_"),
    ("thrust", "THRUST_"),
];

/// Whether `symbol` is data of the compiler or the toolkit, which nothing writes.
pub(super) fn is_immutable(symbol: &str) -> bool {
    GENERATED.iter().any(|prefix| symbol.starts_with(prefix))
        || symbol.starts_with("_Z15__cccl_requires")
        || symbol.starts_with("_ZN15__cccl_internal")
        || is_in_library(symbol)
}

/// Whether `symbol` is a `static` variable of a function, which the host cannot name.
pub(super) fn is_in_function(symbol: &str) -> bool {
    symbol.starts_with("_ZZ")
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

fn is_in_library(symbol: &str) -> bool {
    // The compiler wraps a name that has internal linkage in a namespace of its own.
    let mut names = path(symbol).skip_while(|name| name.starts_with("_INTERNAL_"));
    let (Some(outer), Some(inner)) = (names.next(), names.next()) else {
        return false;
    };
    let is_nested = names.next().is_some();
    let matches = |&(name, start): &(&str, &str)| outer == name && inner.starts_with(start);
    is_nested && LIBRARIES.iter().any(matches)
}

//! Recognises, by their symbols, the data that a compiler or a toolkit adds to CUDA code.
//!
//! NVIDIA's compilers put all of that data in writable memory, beside the user's variables.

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
        || is_in_library(symbol)
}

/// Whether `symbol` is a `static` variable of a function, which the host cannot name.
pub(super) fn is_in_function(symbol: &str) -> bool {
    symbol.starts_with("_ZZ")
}

fn is_in_library(symbol: &str) -> bool {
    let Some(mut rest) = symbol.strip_prefix("_ZN") else {
        return false;
    };
    // A mangled name is its length, followed by its letters.
    let names = std::iter::from_fn(|| {
        let (length, tail) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        let name;
        (name, rest) = tail.split_at_checked(length.parse().ok()?)?;
        Some(name)
    });
    // The compiler wraps a name that has internal linkage in a namespace of its own.
    let mut names = names.skip_while(|name| name.starts_with("_INTERNAL_"));
    let (Some(outer), Some(inner)) = (names.next(), names.next()) else {
        return false;
    };
    let is_nested = names.next().is_some();
    let matches = |&(name, start): &(&str, &str)| outer == name && inner.starts_with(start);
    is_nested && LIBRARIES.iter().any(matches)
}

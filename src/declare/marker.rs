//! Markers: empty kernels whose names carry a fingerprint into a binary.
//!
//! A binary keeps the names of its kernels, whichever compiler built it. A load looks for the
//! marker to learn that a kernel was built for the signature that Rust expects, or that a variable
//! has the type that Rust expects.

use alloc::format;
use alloc::string::String;

use super::Dialect;
use super::fingerprint::{self, VERSION};
use crate::layout::Layout;
use crate::layout::c_name::is_identifier;

/// The name of the marker which shows that the kernel `symbol` was built for `signature`.
pub(crate) fn name(dialect: Dialect, signature: &'static Layout, symbol: &str) -> String {
    with_fingerprint(fingerprint::of_kernel(dialect, signature), symbol)
}

/// The name of the marker which shows that the variable `symbol` consists of values of `element`.
pub(crate) fn variable_name(element: &'static Layout, writable: bool, symbol: &str) -> String {
    with_fingerprint(fingerprint::of_variable(element, writable), symbol)
}

fn with_fingerprint(fingerprint: u64, symbol: &str) -> String {
    format!("devcopy{VERSION}_{fingerprint:016x}_{symbol}")
}

/// The symbol of the variable that C++ calls `name`, if that is an identifier or a path of them.
pub(crate) fn variable_symbol(name: &str) -> Option<String> {
    let path = name.strip_prefix("::").unwrap_or(name);
    if is_identifier(path) {
        return Some(path.into());
    }
    let mangle = |part: &str| is_identifier(part).then(|| format!("{}{part}", part.len()));
    let parts: Option<String> = path.split("::").map(mangle).collect();
    Some(format!("_ZN{}E", parts?))
}

/// Whether `name` is that of a marker for `symbol`, with any version and fingerprint.
pub(crate) fn is_for(name: &str, symbol: &str) -> bool {
    name.starts_with("devcopy") && name.splitn(3, '_').nth(2) == Some(symbol)
}

/// The C definition of the marker that [`name`] names, in an include guard.
pub(crate) fn define(dialect: Dialect, signature: &'static Layout, symbol: &str) -> String {
    define_named(dialect, &name(dialect, signature, symbol))
}

/// The C definition of the marker called `marker`, in an include guard.
pub(crate) fn define_named(dialect: Dialect, marker: &str) -> String {
    let kernel = match dialect {
        // The parameter is for NVIDIA's compiler, which fails on a kernel without parameters when
        // it is asked to keep the declarations of parameters.
        Dialect::OpenCl => {
            format!("__kernel void {marker}(int devcopy_unused) {{ (void)devcopy_unused; }}\n")
        }
        // Several files of one program may include the same header, and they link only if the
        // marker is `inline`. Warning 20050 is nvcc's complaint about an inline kernel.
        Dialect::Cuda => format!(
            "#pragma nv_diag_suppress 20050\n\
             extern \"C\" inline __global__ void {marker}(int) {{}}\n\
             #pragma nv_diag_default 20050\n"
        ),
    };
    format!("#ifndef DEVCOPY_HAS_{marker}\n#define DEVCOPY_HAS_{marker}\n{kernel}#endif\n")
}

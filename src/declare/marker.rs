//! Markers: empty kernels whose names carry a fingerprint into a binary.
//!
//! A binary keeps the names of its kernels, whichever compiler built it. A load looks for the
//! marker to learn that a kernel was built for the signature that Rust expects.

use alloc::format;
use alloc::string::String;

use super::Dialect;
use super::fingerprint::{self, VERSION};
use crate::layout::Layout;

/// The name of the marker which shows that the kernel `symbol` was built for `signature`.
pub(crate) fn name(dialect: Dialect, signature: &'static Layout, symbol: &str) -> String {
    let fingerprint = fingerprint::of_kernel(dialect, signature);
    format!("devcopy{VERSION}_{fingerprint:016x}_{symbol}")
}

/// Whether `name` is that of a marker for the kernel `symbol`, with any version and fingerprint.
pub(crate) fn is_for(name: &str, symbol: &str) -> bool {
    name.starts_with("devcopy") && name.splitn(3, '_').nth(2) == Some(symbol)
}

/// The C definition of the marker that [`name`] names, in an include guard.
pub(crate) fn define(dialect: Dialect, signature: &'static Layout, symbol: &str) -> String {
    let marker = name(dialect, signature, symbol);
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

//! Exports types and kernel prototypes as a C header.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use super::manifest::{Manifest, Stale};
use super::signature::{KernelParameter, declare_kernel, parameters};
use super::{Declarations, Dialect, fingerprint, marker};
use crate::layout::c_name::is_identifier;
use crate::layout::{DeviceCopy, Kind, Layout};

/// A C header that declares a set of types and kernels, for builds ahead of time.
///
/// `Display` writes the header. Include it *before* the kernels that use its types. For C that
/// defines its own structs, use [`Assertions`](crate::Assertions) instead.
///
/// ```
/// use devcopy::{DeviceCopy, DevicePtrMut, Dialect, Header};
///
/// #[derive(DeviceCopy)]
/// #[repr(C)]
/// struct Ramp {
///     start: f32,
///     step: f32,
/// }
///
/// let header = Header::new(Dialect::Cuda).kernel::<(DevicePtrMut<f32>, Ramp)>("fill");
/// let text = header.to_string();
/// assert!(text.contains(r#"extern "C" __global__ void fill(float *, struct Ramp);"#));
/// assert_eq!(header.verify(&text), Ok(()));
/// assert!(header.declare::<(u8, u8)>().verify(&text).is_err());
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Header {
    dialect: Dialect,
    types: Vec<&'static Layout>,
    /// The name and the signature of each kernel.
    kernels: Vec<(String, &'static Layout)>,
}

impl Header {
    /// Creates an empty header.
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            types: Vec::new(),
            kernels: Vec::new(),
        }
    }

    /// Adds `T` and every type that it holds or points to, as [`declare`](crate::declare()) writes
    /// them.
    pub fn declare<T: DeviceCopy>(mut self) -> Self {
        self.types.push(T::LAYOUT);
        self
    }

    /// Adds the prototype, the types and the fingerprint of a kernel with the signature `A`.
    ///
    /// A definition of the kernel with other parameters then fails to build, and a binary that was
    /// built from an older header fails to load.
    ///
    /// On CUDA the prototype is `extern "C"`. A definition that has other parameters and omits
    /// `extern "C"` is a C++ overload, so it builds, and then fails to load.
    pub fn kernel<A: DeviceCopy>(mut self, name: impl Into<String>) -> Self {
        self.kernels.push((name.into(), A::LAYOUT));
        self
    }

    /// Checks that the file `stored` was written for the same types and kernels as this header.
    ///
    /// The file may come from an earlier release. A byte order mark and the style of line endings
    /// make no difference.
    ///
    /// # Errors
    ///
    /// - [`Stale::Changed`] if the types or kernels differ.
    /// - [`Stale::Edited`] if the file was changed after it was written.
    /// - [`Stale::Newer`] if the file has the format of a later release.
    /// - [`Stale::Foreign`] if this crate did not write the file.
    pub fn verify(&self, stored: &str) -> Result<(), Stale> {
        self.manifest(&self.declarations()).verify(stored)
    }

    fn declarations(&self) -> Declarations {
        let mut roots = self.types.clone();
        for (_, signature) in &self.kernels {
            let parameters = parameters(self.dialect, signature);
            roots.extend(parameters.iter().map(KernelParameter::base));
        }
        Declarations::new(self.dialect, &roots)
    }

    fn manifest(&self, declarations: &Declarations) -> Manifest {
        let mut manifest = Manifest::new("header", self.dialect);
        for layout in declarations.named_types() {
            let fingerprint = fingerprint::of_type(layout);
            manifest.add("type", declarations.name(layout), Some(fingerprint));
        }
        for (name, signature) in &self.kernels {
            let fingerprint = fingerprint::of_kernel(self.dialect, signature);
            manifest.add("kernel", name, Some(fingerprint));
        }
        manifest.add_c_names(declarations);
        manifest
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let declarations = self.declarations();
        let mut body = declarations.to_string();
        for (name, signature) in &self.kernels {
            body += &kernel_text(&declarations, name, signature);
        }
        f.write_str(&self.manifest(&declarations).write_file(|_| body))
    }
}

/// The prototype and the marker of one kernel, or an `#error` if the kernel cannot be declared.
fn kernel_text(declarations: &Declarations, name: &str, signature: &'static Layout) -> String {
    if !is_identifier(name) {
        return bad_name_error(name, "a kernel");
    }
    let dialect = declarations.dialect;
    let mut c_types = Vec::new();
    for parameter in parameters(dialect, signature) {
        // C reads an array parameter as a pointer, so the kernel would take the first elements
        // for an address.
        if matches!(parameter.field.layout.peeled().kind, Kind::Array { .. }) {
            return format!("#error a parameter of {name} is an array: put it in a struct\n");
        }
        c_types.push(declarations.parameter_type(&parameter));
    }
    let prototype = declare_kernel(dialect, name, &c_types);
    let marker = marker::define(dialect, signature, name);
    format!("\n{prototype}{marker}")
}

/// An `#error` for an exported file that was given a bad name. `role` is like "a kernel".
pub(crate) fn bad_name_error(name: &str, role: &str) -> String {
    format!("#error {name:?} cannot name {role}\n")
}

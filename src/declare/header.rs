use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use super::manifest::{Manifest, Stale};
use super::signature::{declare_kernel, parameters};
use super::{Declarations, Dialect, fingerprint};
use crate::layout::c_name::is_identifier;
use crate::layout::{DeviceCopy, Kind, Layout};

/// A C header for a set of types and kernels, for builds ahead of time. `Display` writes it.
///
/// It goes *before* kernels that are written against it. For C that has structs of its own, see
/// [`Assertions`](crate::Assertions).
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
    kernels: Vec<(String, &'static Layout)>,
}

impl Header {
    /// A header with nothing in it.
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            types: Vec::new(),
            kernels: Vec::new(),
        }
    }

    /// Adds `T` and all that it holds or points to, as [`declare`](crate::declare()) writes them.
    pub fn declare<T: DeviceCopy>(mut self) -> Self {
        self.types.push(T::LAYOUT);
        self
    }

    /// Adds the prototype of a kernel with the signature `A`, its types, and its fingerprint.
    ///
    /// A definition with other parameters then does not build, and a binary built from an older
    /// header does not load. On CUDA the kernel is `extern "C"`. A definition that omits this and
    /// has other parameters is an overload, which builds and does not load.
    pub fn kernel<A: DeviceCopy>(mut self, name: impl Into<String>) -> Self {
        self.kernels.push((name.into(), A::LAYOUT));
        self
    }

    /// Whether `stored` was written for these same types and kernels, by this or an earlier
    /// release.
    ///
    /// # Errors
    ///
    /// If not. A byte order mark and line endings make no difference.
    pub fn verify(&self, stored: &str) -> Result<(), Stale> {
        self.manifest(&self.declarations()).verify(stored)
    }

    fn declarations(&self) -> Declarations {
        let slots = self
            .kernels
            .iter()
            .flat_map(|(_, signature)| parameters(self.dialect, signature));
        let roots: Vec<_> = self
            .types
            .iter()
            .copied()
            .chain(slots.map(|slot| slot.base()))
            .collect();
        Declarations::new(self.dialect, &roots)
    }

    fn manifest(&self, declarations: &Declarations) -> Manifest {
        let mut manifest = Manifest::new("header", self.dialect);
        for &layout in &declarations.types {
            if layout.name().is_some() {
                manifest.add(
                    "type",
                    declarations.name(layout),
                    Some(fingerprint::of_type(layout)),
                );
            }
        }
        for (name, signature) in &self.kernels {
            manifest.add(
                "kernel",
                &one_line(name),
                Some(fingerprint::of_kernel(self.dialect, signature)),
            );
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
            if !is_identifier(name) {
                body += &refusal(name, "a kernel");
                continue;
            }
            let slots = parameters(self.dialect, signature);
            // C would take the array for a pointer, and a launch would pass its elements as that.
            if slots
                .iter()
                .any(|slot| matches!(slot.field.layout.peeled().kind, Kind::Array { .. }))
            {
                body += &format!("#error a parameter of {name} is an array: put it in a struct\n");
                continue;
            }
            let spelled: Vec<_> = slots
                .iter()
                .map(|slot| declarations.parameter(slot))
                .collect();
            body += &format!("\n{}", declare_kernel(self.dialect, name, &spelled));
            body += &fingerprint::define_marker(
                self.dialect,
                &fingerprint::marker(self.dialect, signature, name),
            );
        }
        f.write_str(&self.manifest(&declarations).seal(|_| body))
    }
}

/// Stops the build of a file that was asked for with a bad name.
pub(crate) fn refusal(name: &str, what: &str) -> String {
    format!("#error {name:?} cannot name {what}\n")
}

pub(crate) fn one_line(name: &str) -> String {
    name.escape_debug().to_string()
}

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use super::guess::expected;
use super::{Checks, questions, scope};
use crate::declare::header::{one_line, refusal};
use crate::declare::manifest::{Manifest, Stale};
use crate::declare::signature::prototype;
use crate::declare::{Declarations, Dialect, fingerprint};
use crate::layout::c_name::{is_identifier, is_type_name};
use crate::layout::{DeviceCopy, Layout};

/// The checks of a load, as text for a compiler that this crate cannot run. `Display` writes it.
///
/// It goes *after* the structs and kernels that it speaks of, which stay as they are. A file that
/// includes first them and then this builds only if they match Rust. CUDA needs C++17.
///
/// ```
/// use devcopy::{Assertions, DeviceCopy, DevicePtrMut, Dialect};
///
/// #[derive(DeviceCopy)]
/// #[repr(C)]
/// struct Body {
///     mass: f32,
/// }
///
/// let assertions = Assertions::new(Dialect::Cuda)
///     .structure::<Body>("sim::Body")
///     .kernel::<(DevicePtrMut<Body>, i32)>("advance");
/// assert!(assertions.to_string().contains("in Rust, Body.mass has offset 0"));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Assertions {
    dialect: Dialect,
    subjects: Vec<Subject>,
    assumed_const: Vec<String>,
}

#[derive(Clone, Debug)]
struct Subject {
    layout: &'static Layout,
    name: String,
    /// For a kernel.
    symbol: Option<String>,
}

impl Assertions {
    /// Asserts nothing yet.
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            subjects: Vec::new(),
            assumed_const: Vec::new(),
        }
    }

    /// Asserts that the C type `c_name`, such as `Body`, `struct body` or `sim::Body<float>`,
    /// matches `T`.
    pub fn structure<T: DeviceCopy>(mut self, c_name: impl Into<String>) -> Self {
        self.subjects.push(Subject {
            layout: T::LAYOUT,
            name: c_name.into(),
            symbol: None,
        });
        self
    }

    /// Asserts that the kernel `name` has the signature `A`, and gives the binary its fingerprint.
    ///
    /// On OpenCL the parameters must be just those of [`Header::kernel`](crate::Header::kernel),
    /// with structs under their typedefs.
    pub fn kernel<A: DeviceCopy>(self, name: impl Into<String>) -> Self {
        let name = name.into();
        self.mangled_kernel::<A>(name.clone(), name)
    }

    /// The same for a kernel that is not `extern "C"`: `name` is as in `sim::advance<float>`, and
    /// `symbol` is what the binary calls it, which `cuobjdump -symbols` prints.
    ///
    /// C++ cannot ask for a function's symbol. So `name` is checked, `symbol` gets the fingerprint,
    /// and whoever loads the binary vouches that they are one kernel.
    pub fn mangled_kernel<A: DeviceCopy>(
        mut self,
        name: impl Into<String>,
        symbol: impl Into<String>,
    ) -> Self {
        self.subjects.push(Subject {
            layout: A::LAYOUT,
            name: name.into(),
            symbol: Some(symbol.into()),
        });
        self
    }

    /// Accepts a C pointer without `const` for the read-only fields called `field`. Whoever loads
    /// the kernel promises that it does not write through them.
    pub fn assume_const(mut self, field: impl Into<String>) -> Self {
        self.assumed_const.push(field.into());
        self
    }

    /// Whether `stored` was written for these same types and kernels, by this or an earlier
    /// release.
    ///
    /// # Errors
    ///
    /// If not. A byte order mark and line endings make no difference.
    pub fn verify(&self, stored: &str) -> Result<(), Stale> {
        self.manifest().verify(stored)
    }

    fn manifest(&self) -> Manifest {
        let mut manifest = Manifest::new("assertions", self.dialect);
        for Subject {
            layout,
            name,
            symbol,
        } in &self.subjects
        {
            match symbol {
                None => manifest.add("type", &one_line(name), Some(fingerprint::of_type(layout))),
                Some(symbol) => {
                    let name = if symbol == name {
                        name.clone()
                    } else {
                        format!("{name} as {symbol}")
                    };
                    manifest.add(
                        "kernel",
                        &one_line(&name),
                        Some(fingerprint::of_kernel(self.dialect, layout)),
                    );
                }
            }
        }
        self.assumed_const
            .iter()
            .for_each(|field| manifest.add("const", &one_line(field), None));
        let roots: Vec<_> = self.subjects.iter().map(|subject| subject.layout).collect();
        manifest.add_c_names(&Declarations::new(self.dialect, &roots));
        manifest
    }

    /// The text for one subject, in a scope of the name `own`.
    fn assert(
        &self,
        Subject {
            layout,
            name,
            symbol,
        }: &Subject,
        own: &str,
    ) -> String {
        let dialect = self.dialect;
        let assumed = &self.assumed_const[..];
        let scoped = |checks: Checks| scope(dialect, own, &checks.to_string());
        let Some(symbol) = symbol else {
            return if is_type_name(name) {
                scoped(Checks::of_type(dialect, layout, name, assumed))
            } else {
                refusal(name, "a type")
            };
        };
        if !is_kernel_name(dialect, name) {
            return refusal(name, "a kernel");
        }
        if !is_identifier(symbol) {
            return refusal(symbol, "a symbol: use `mangled_kernel`");
        }
        let checks = match dialect {
            Dialect::Cuda => scoped(Checks::of_cuda_kernel(layout, name, &[], assumed)),
            Dialect::OpenCl => {
                let declared = expected(layout, "", name, assumed);
                prototype(name, &declared)
                    + &scoped(Checks::of_opencl_kernel(layout, &declared, assumed))
            }
        };
        checks + &fingerprint::define_marker(dialect, &fingerprint::marker(dialect, layout, symbol))
    }
}

/// Whether `name` is an identifier, or on CUDA is like `sim::advance<float, 3>`.
pub(crate) fn is_kernel_name(dialect: Dialect, name: &str) -> bool {
    dialect.pick(is_identifier(name), is_type_name(name))
}

impl fmt::Display for Assertions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.manifest().seal(|file| {
            let assert = |(index, subject)| {
                format!("\n{}", self.assert(subject, &format!("{file}_{index}")))
            };
            questions(self.dialect)
                + &self
                    .subjects
                    .iter()
                    .enumerate()
                    .map(assert)
                    .collect::<String>()
        }))
    }
}

//! Exports the checks as a file, for a compiler that runs ahead of time.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use super::declared::prototype;
use super::scan::Outline;
use super::{Checks, ExpectedVariable, guess, questions, scope};
use crate::declare::header::bad_name_error;
use crate::declare::manifest::{Manifest, Stale};
use crate::declare::{Declarations, Dialect, fingerprint, marker};
use crate::layout::c_name::{is_identifier, is_type_name};
use crate::layout::{DeviceCopy, Layout};

/// The checks that a load would make, as C text for a compiler that this crate cannot run.
///
/// `Display` writes the text. Include it *after* the structs and kernels that it is about, which
/// need no changes. The file then builds only if they match Rust. CUDA needs C++17.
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

/// A C type, a kernel or a variable, and the Rust type that it must match.
#[derive(Clone, Debug)]
struct Subject {
    layout: &'static Layout,
    name: String,
    kind: SubjectKind,
}

#[derive(Clone, Debug)]
enum SubjectKind {
    Type,
    /// `symbol` is the kernel's name in the binary.
    Kernel {
        symbol: String,
    },
    Variable {
        writable: bool,
    },
}

impl Assertions {
    /// Creates an empty set of assertions.
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            subjects: Vec::new(),
            assumed_const: Vec::new(),
        }
    }

    /// Asserts that the C type `c_name` matches `T`.
    ///
    /// `c_name` is like `Body`, `struct body` or `sim::Body<float>`.
    pub fn structure<T: DeviceCopy>(mut self, c_name: impl Into<String>) -> Self {
        self.subjects.push(Subject {
            layout: T::LAYOUT,
            name: c_name.into(),
            kind: SubjectKind::Type,
        });
        self
    }

    /// Asserts that the kernel `name` has the signature `A`, and gives the binary its fingerprint.
    ///
    /// On OpenCL the kernel must declare exactly the parameters that
    /// [`Header::kernel`](crate::Header::kernel) would, and name each struct by its typedef.
    pub fn kernel<A: DeviceCopy>(self, name: impl Into<String>) -> Self {
        let name = name.into();
        self.mangled_kernel::<A>(name.clone(), name)
    }

    /// Asserts that a kernel which is not `extern "C"` has the signature `A`, and puts its
    /// fingerprint in the binary.
    ///
    /// `name` is the kernel's C++ name, such as `sim::advance<float>`. `symbol` is its mangled name
    /// in the binary, which `cuobjdump -symbols` prints.
    ///
    /// C++ cannot ask for a function's symbol. The assertions therefore check `name` and give the
    /// fingerprint to `symbol`, and whoever loads the binary vouches that the two are one kernel.
    pub fn mangled_kernel<A: DeviceCopy>(
        mut self,
        name: impl Into<String>,
        symbol: impl Into<String>,
    ) -> Self {
        self.subjects.push(Subject {
            layout: A::LAYOUT,
            name: name.into(),
            kind: SubjectKind::Kernel {
                symbol: symbol.into(),
            },
        });
        self
    }

    /// Asserts that the CUDA variable `name` is a `T` or an array of `T`s, and gives the binary the
    /// fingerprint that `Program::variable` looks for.
    ///
    /// `name` is like `gain` or `sim::table`.
    pub fn variable<T: DeviceCopy>(self, name: impl Into<String>) -> Self {
        self.with_variable(T::LAYOUT, name.into(), false)
    }

    /// Like [`variable`](Self::variable), and also asserts that the variable is not `const`. The
    /// fingerprint then serves `Program::variable_mut` too.
    pub fn variable_mut<T: DeviceCopy>(self, name: impl Into<String>) -> Self {
        self.with_variable(T::LAYOUT, name.into(), true)
    }

    fn with_variable(mut self, layout: &'static Layout, name: String, writable: bool) -> Self {
        let kind = SubjectKind::Variable { writable };
        self.subjects.push(Subject { layout, name, kind });
        self
    }

    /// Accepts a C pointer without `const` for each read-only field called `field`.
    ///
    /// Whoever loads the kernel promises that it does not write through those pointers.
    pub fn assume_const(mut self, field: impl Into<String>) -> Self {
        self.assumed_const.push(field.into());
        self
    }

    /// Checks that the file `stored` was written for these same types and kernels.
    ///
    /// The file may come from an earlier release. A byte order mark and the style of line endings
    /// make no difference.
    ///
    /// # Errors
    ///
    /// - [`Stale::Changed`] if the types, kernels or assumptions differ.
    /// - [`Stale::Edited`] if the file was changed after it was written.
    /// - [`Stale::Newer`] if the file has the format of a later release.
    /// - [`Stale::Foreign`] if this crate did not write the file.
    pub fn verify(&self, stored: &str) -> Result<(), Stale> {
        self.manifest().verify(stored)
    }

    fn manifest(&self) -> Manifest {
        let mut manifest = Manifest::new("assertions", self.dialect);
        for subject in &self.subjects {
            let name = &subject.name;
            let layout = subject.layout;
            match &subject.kind {
                SubjectKind::Type => manifest.add("type", name, Some(fingerprint::of_type(layout))),
                SubjectKind::Kernel { symbol } => {
                    let both = format!("{name} as {symbol}");
                    let name = if symbol == name { name } else { &both };
                    let fingerprint = fingerprint::of_kernel(self.dialect, layout);
                    manifest.add("kernel", name, Some(fingerprint));
                }
                SubjectKind::Variable { writable } => {
                    let fingerprint = fingerprint::of_variable(layout, *writable);
                    manifest.add("variable", name, Some(fingerprint));
                }
            }
        }
        for field in &self.assumed_const {
            manifest.add("const", field, None);
        }
        let roots: Vec<_> = self.subjects.iter().map(|subject| subject.layout).collect();
        manifest.add_c_names(&Declarations::new(self.dialect, &roots));
        manifest
    }

    /// The assertions about a type, in a scope called `scope_name`.
    fn type_text(&self, subject: &Subject, scope_name: &str) -> String {
        let Subject { layout, name, .. } = subject;
        if !is_type_name(name) {
            return bad_name_error(name, "a type");
        }
        let checks = Checks::of_type(self.dialect, layout, name, &self.assumed_const);
        scope(self.dialect, scope_name, &checks.to_string())
    }

    /// The assertions about a kernel, in a scope called `scope_name`, and the kernel's marker.
    fn kernel_text(&self, subject: &Subject, symbol: &str, scope_name: &str) -> String {
        let Subject { layout, name, .. } = subject;
        if !is_kernel_name(self.dialect, name) {
            return bad_name_error(name, "a kernel");
        }
        if !is_identifier(symbol) {
            return bad_name_error(symbol, "a symbol: use `mangled_kernel`");
        }
        let assumed_const = &self.assumed_const;
        let mut text = String::new();
        let checks = match self.dialect {
            Dialect::Cuda => Checks::of_cuda_kernel(layout, name, &[], assumed_const),
            // There is no source to search and no driver to ask, so the declarations follow from
            // Rust, and a prototype holds the kernel to them.
            Dialect::OpenCl => {
                let declared =
                    guess::opencl_parameters(layout, &Outline::new(""), name, assumed_const);
                text += &prototype(name, &declared);
                Checks::of_opencl_kernel(layout, &declared, assumed_const)
            }
        };
        text += &scope(self.dialect, scope_name, &checks.to_string());
        text + &marker::define(self.dialect, layout, symbol)
    }

    /// The assertions about a variable, in a scope called `scope_name`, and the variable's marker.
    fn variable_text(&self, subject: &Subject, writable: bool, scope_name: &str) -> String {
        let Subject { layout, name, .. } = subject;
        let symbol = marker::variable_symbol(name).filter(|_| self.dialect == Dialect::Cuda);
        let Some(symbol) = symbol else {
            return bad_name_error(name, "a CUDA variable that is no template");
        };
        let variable = ExpectedVariable {
            name,
            element: layout,
            writable,
        };
        let assertions = format!("{}{}", variable.checks(), variable.access_assertion());
        let marker = marker::variable_name(layout, writable, &symbol);
        scope(self.dialect, scope_name, &assertions) + &marker::define_named(self.dialect, &marker)
    }

    /// The C text of the file. The names of its scopes start with `file_id`.
    fn body(&self, file_id: &str) -> String {
        let mut text = questions(self.dialect);
        for (index, subject) in self.subjects.iter().enumerate() {
            let scope_name = format!("{file_id}_{index}");
            text += "\n";
            text += &match &subject.kind {
                SubjectKind::Type => self.type_text(subject, &scope_name),
                SubjectKind::Kernel { symbol } => self.kernel_text(subject, symbol, &scope_name),
                SubjectKind::Variable { writable } => {
                    self.variable_text(subject, *writable, &scope_name)
                }
            };
        }
        text
    }
}

impl fmt::Display for Assertions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.manifest().write_file(|file_id| self.body(file_id)))
    }
}

/// Whether `name` can name a kernel: an identifier, or on CUDA also a name like
/// `sim::advance<float, 3>`.
pub(crate) fn is_kernel_name(dialect: Dialect, name: &str) -> bool {
    match dialect {
        Dialect::OpenCl => is_identifier(name),
        Dialect::Cuda => is_type_name(name),
    }
}

//! Exports the checks as a file, for a compiler that runs ahead of time.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use super::export::{Symbol, cuda, opencl};
use super::{Checks, EVERY_POINTER, questions, scope};
use crate::declare::header::bad_name_error;
use crate::declare::manifest::{Manifest, Stale};
use crate::declare::signature::{KernelParameter, Passed, parameters};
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
    stated: Vec<Stated>,
    assumed_const: Vec<String>,
}

/// The C type that the user has stated for a parameter of an OpenCL kernel.
#[derive(Clone, Debug)]
struct Stated {
    kernel: String,
    field: String,
    c_type: String,
}

impl Stated {
    fn path(&self) -> String {
        format!("{}.{}", self.kernel, self.field)
    }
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
            stated: Vec::new(),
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
    /// On CUDA the kernel must be `extern "C"`. On OpenCL each struct must have its Rust name, its
    /// `c_name` or the name that [`structure`](Self::structure) gives it. Otherwise see
    /// [`parameter_type`](Self::parameter_type).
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
    /// The file builds only if the two are one kernel. The symbol chooses among overloads.
    pub fn mangled_kernel<A: DeviceCopy>(
        self,
        name: impl Into<String>,
        symbol: impl Into<String>,
    ) -> Self {
        self.with_kernel(A::LAYOUT, name.into(), symbol.into())
    }

    /// Like [`mangled_kernel`](Self::mangled_kernel), for the importer, which has only a layout.
    #[doc(hidden)]
    pub fn with_kernel(mut self, layout: &'static Layout, name: String, symbol: String) -> Self {
        let kind = SubjectKind::Kernel { symbol };
        self.subjects.push(Subject { layout, name, kind });
        self
    }

    /// States how the OpenCL kernel `kernel` declares its parameter for the field `field`.
    ///
    /// `c_type` is like `constant struct body *`. The file builds only if the kernel has that type
    /// there, and the type matches the field. C cannot ask for a parameter's type, so this is
    /// needed for a struct of another name, and for any unusual type before Clang 14.
    ///
    /// ```
    /// use devcopy::{Assertions, DevicePtr, Dialect};
    ///
    /// let assertions = Assertions::new(Dialect::OpenCl)
    ///     .kernel::<(DevicePtr<f32>, i32)>("sum")
    ///     .parameter_type("sum", "0", "constant float *");
    /// assert!(assertions.to_string().contains("void sum(constant float *, int);"));
    /// ```
    pub fn parameter_type(
        mut self,
        kernel: impl Into<String>,
        field: impl Into<String>,
        c_type: impl Into<String>,
    ) -> Self {
        self.stated.push(Stated {
            kernel: kernel.into(),
            field: field.into(),
            c_type: c_type.into(),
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

    /// Like [`variable`](Self::variable), for the importer, which has only a layout.
    #[doc(hidden)]
    pub fn with_variable(mut self, layout: &'static Layout, name: String, writable: bool) -> Self {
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

    /// Accepts a C pointer without `const` for every read-only field, as
    /// [`assume_const`](Self::assume_const) does for one name.
    pub fn assume_all_const(self) -> Self {
        self.assume_const(EVERY_POINTER)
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
        for stated in &self.stated {
            let entry = format!("{} = {}", stated.path(), stated.c_type);
            manifest.add("parameter", &entry, None);
        }
        let roots: Vec<_> = self.subjects.iter().map(|subject| subject.layout).collect();
        manifest.add_c_names(&Declarations::new(self.dialect, &roots));
        manifest
    }

    /// An `#error` for the first name that is malformed or has no use. Users' text goes into the
    /// file's code only if there is none.
    fn bad_input(&self) -> Option<String> {
        let mut subjects = self.subjects.iter();
        let mut stated = self.stated.iter();
        let bad_subject = subjects.find_map(|subject| subject.bad_name(self.dialect));
        bad_subject.or_else(|| stated.find_map(|stated| self.bad_statement(stated)))
    }

    fn bad_statement(&self, stated: &Stated) -> Option<String> {
        if !opencl::is_parameter_type(&stated.c_type) {
            return Some(bad_name_error(&stated.c_type, "the type of a parameter"));
        }
        let is_meant = |parameter: &KernelParameter| {
            parameter.field.name == stated.field && !matches!(parameter.passed, Passed::Handle(_))
        };
        let has_parameter = |subject: &Subject| {
            matches!(subject.kind, SubjectKind::Kernel { .. })
                && subject.name == stated.kernel
                && parameters(self.dialect, subject.layout)
                    .iter()
                    .any(is_meant)
        };
        let is_used = self.dialect == Dialect::OpenCl && self.subjects.iter().any(has_parameter);
        let role = "a value or a pointer that one of these OpenCL kernels takes";
        (!is_used).then(|| bad_name_error(&stated.path(), role))
    }

    /// The claims of a CUDA file, in the namespace `file_id`.
    fn cuda_claims(&self, file_id: &str) -> String {
        let mut file = cuda::File::new(&self.assumed_const);
        // Types go first, so that they count as known wherever they are used.
        let mut subjects = Vec::from_iter(&self.subjects);
        subjects.sort_by_key(|subject| !matches!(subject.kind, SubjectKind::Type));
        for Subject { layout, name, kind } in subjects {
            match kind {
                SubjectKind::Type => file.structure(layout, name),
                SubjectKind::Kernel { symbol } => match Symbol::read(symbol) {
                    Some(symbol) => file.kernel(layout, name, &symbol),
                    None => {
                        let role = "a kernel that C++ can spell: check the symbol, or load the \
                                    kernel with `Options::without_fingerprint`";
                        return bad_name_error(symbol, role);
                    }
                },
                SubjectKind::Variable { writable } => file.variable(layout, name, *writable),
            }
        }
        file.finish(file_id)
    }

    /// The claims of an OpenCL file. The names of its scopes start with `file_id`.
    fn opencl_claims(&self, file_id: &str) -> String {
        let assumed_const = &self.assumed_const;
        let subjects = self.subjects.iter();
        let types = subjects.filter(|subject| matches!(subject.kind, SubjectKind::Type));
        let structures = &types
            .map(|subject| (subject.layout.peeled().identity.id(), &*subject.name))
            .collect();

        let mut text = questions() + &opencl::questions();
        for (index, Subject { layout, name, kind }) in self.subjects.iter().enumerate() {
            let scope_name = format!("{file_id}_{index}");
            text += "\n";
            if matches!(kind, SubjectKind::Type) {
                let checks = Checks::of_type(layout, name, assumed_const);
                text += &scope(Dialect::OpenCl, &scope_name, &checks.to_string());
                continue;
            }
            let stated = self.stated.iter().filter(|stated| stated.kernel == *name);
            let kernel = opencl::Kernel {
                name,
                signature: layout,
                stated: stated.map(|one| (&*one.field, &*one.c_type)).collect(),
                structures,
                assumed_const,
            };
            text += &kernel.text(&scope_name);
        }
        text
    }

    /// The C text of the file: the claims, and then the markers.
    fn body(&self, file_id: &str) -> String {
        if let Some(error) = self.bad_input() {
            return error;
        }
        let mut text = match self.dialect {
            Dialect::OpenCl => self.opencl_claims(file_id),
            Dialect::Cuda => self.cuda_claims(file_id),
        };
        text.extend(
            self.subjects
                .iter()
                .filter_map(|one| one.marker(self.dialect)),
        );
        text
    }
}

impl Subject {
    /// An `#error` if the subject's name or symbol is malformed.
    fn bad_name(&self, dialect: Dialect) -> Option<String> {
        let name = &self.name;
        let (name, role) = match &self.kind {
            SubjectKind::Type if !is_type_name(name) => (name, "a type"),
            SubjectKind::Kernel { .. } if !is_kernel_name(dialect, name) => (name, "a kernel"),
            SubjectKind::Kernel { symbol } if !is_identifier(symbol) => {
                (symbol, "a symbol: use `mangled_kernel`")
            }
            SubjectKind::Kernel { symbol } if dialect == Dialect::OpenCl && symbol != name => (
                symbol,
                "the symbol of an OpenCL kernel that has another name",
            ),
            SubjectKind::Variable { .. }
                if dialect != Dialect::Cuda || marker::variable_symbol(name).is_none() =>
            {
                (name, "a CUDA variable that is no template")
            }
            _ => return None,
        };
        Some(bad_name_error(name, role))
    }

    /// The definition of the marker, unless the subject is a type.
    fn marker(&self, dialect: Dialect) -> Option<String> {
        match &self.kind {
            SubjectKind::Type => None,
            SubjectKind::Kernel { symbol } => Some(marker::define(dialect, self.layout, symbol)),
            SubjectKind::Variable { writable } => {
                let symbol = marker::variable_symbol(&self.name)?;
                let marker = marker::variable_name(self.layout, *writable, &symbol);
                Some(marker::define_named(dialect, &marker))
            }
        }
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

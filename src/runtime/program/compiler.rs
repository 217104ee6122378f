//! Checks sources and builds binaries, without loading them.

use std::fmt;
use std::sync::Arc;

use super::Options;
use super::existing::{Checked, Order};
use super::unit::{Request, Unit};
use super::variables::check_request;
use crate::backend::{
    Compile, Compiled, Hazards, Purpose, Reuse, Source, SystemHeaders, cuda_compiler,
};
use crate::check::model::mangled::has_build_id;
use crate::check::{Expected, ExpectedVariable, restore_type_names};
use crate::declare::{Dialect, marker};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::context::Context;
use crate::runtime::memory::assert_variable;

/// NVRTC, or an OpenCL driver's compiler. It checks C against Rust types and builds binaries,
/// without loading anything.
///
/// ```
/// use devcopy::{Context, DeviceCopy, Error, Options};
///
/// #[derive(DeviceCopy)]
/// #[repr(C)]
/// struct Body {
///     mass: f32,
/// }
///
/// let compiler = Context::new()?.compiler();
/// let source = "struct Body { int mass; };";
/// let result = compiler.check_struct::<Body>(source, "struct Body", &Options::new());
/// assert!(matches!(result, Err(Error::Mismatch(mismatch)) if mismatch.field == "mass"));
/// # Ok::<(), Error>(())
/// ```
///
/// [`Compiler::cuda`] needs no GPU, so a test can check CUDA kernels on any machine that has NVRTC.
///
/// The compiler runs in this process, and reads the files that a source includes. Nothing that it
/// builds is run.
///
/// The manual has more under [ahead-of-time builds](crate::manual::ahead_of_time).
#[derive(Clone)]
pub struct Compiler {
    inner: Arc<dyn Compile>,
    /// The device or architecture that the compiler builds for.
    target: String,
}

/// A kernel that [`Compiler::binary`] has built ahead of time, for
/// [`Kernel::binary`](crate::Kernel::binary).
///
/// The manual has an example under [ahead-of-time builds](crate::manual::ahead_of_time).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Binary {
    /// An OpenCL program binary, a cubin or PTX.
    pub bytes: Vec<u8>,
    /// The kernel's symbol in the binary.
    pub symbol: String,
}

/// A context compiles with its driver, until the context is lost.
impl Compile for Context {
    fn dialect(&self) -> Dialect {
        self.inner().driver().dialect()
    }

    fn reuse(&self) -> Option<&dyn Reuse> {
        self.inner().link.check().ok()?;
        self.inner().driver().reuse()
    }

    fn compile(&self, source: &Source<'_>) -> Result<Compiled<'_>> {
        self.inner().link.check()?;
        self.inner().driver().compile(source)
    }

    fn system_headers(&self) -> SystemHeaders {
        self.inner().driver().system_headers()
    }
}

impl Context {
    /// The compiler that builds this context's kernels. It keeps the context alive.
    pub fn compiler(&self) -> Compiler {
        Compiler {
            inner: Arc::new(self.clone()),
            target: self.device().to_string(),
        }
    }

    /// Checks that the type which `source` calls `c_name` matches `T`, field by field and at any
    /// depth.
    ///
    /// ```no_run
    /// #[derive(devcopy::DeviceCopy)]
    /// #[repr(C)]
    /// struct Body {
    ///     mass: f32,
    ///     id: i32,
    /// }
    ///
    /// let context = devcopy::Context::new()?;
    /// context.check_struct::<Body>("typedef struct { float mass; int id; } body_t;", "body_t")?;
    /// # Ok::<(), devcopy::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Error::Mismatch`](crate::Error::Mismatch) if the two types differ.
    /// - [`Error::UnknownType`](crate::Error::UnknownType) if the source defines no such type.
    /// - [`Error::Build`](crate::Error::Build) if the source does not build.
    /// - [`Error::Invalid`](crate::Error::Invalid) if `c_name` cannot be the name of a type.
    pub fn check_struct<T: DeviceCopy>(&self, source: &str, c_name: &str) -> Result<()> {
        self.compiler()
            .check_struct::<T>(source, c_name, &Options::new())
    }
}

impl Compiler {
    /// NVRTC, for the compute capability `architecture`, such as 90 for `sm_90`.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`](crate::Error::Unsupported) if no installed NVRTC builds for that
    /// architecture, or this crate's `cuda` feature is off.
    pub fn cuda(architecture: usize) -> Result<Self> {
        let target = format!("sm_{architecture}");
        let compiler = cuda_compiler(architecture, &target)?;
        // An empty source shows whether any NVRTC suits.
        compiler.compile(&Source::default())?;
        Ok(Self {
            inner: compiler.into(),
            target,
        })
    }

    /// The language that the compiler takes.
    pub fn dialect(&self) -> Dialect {
        self.inner.dialect()
    }

    /// Checks that the type which `source` calls `c_name` matches `T`, as
    /// [`Context::check_struct`] does, with the includes, macros and flags in `options`.
    ///
    /// # Errors
    ///
    /// - [`Error::Mismatch`](crate::Error::Mismatch) if the two types differ.
    /// - [`Error::UnknownType`](crate::Error::UnknownType) if the source defines no such type.
    /// - [`Error::Build`](crate::Error::Build) if the source does not build.
    /// - [`Error::Invalid`](crate::Error::Invalid) if `c_name` or an option is malformed.
    pub fn check_struct<T: DeviceCopy>(
        &self,
        source: &str,
        c_name: &str,
        options: &Options,
    ) -> Result<()> {
        let compiler = &*self.inner;
        let unit = Unit::new(compiler, source, options)?;
        let check = unit.checker(compiler);
        let source = unit.foreign(compiler, &options.assumed_const, &check);
        source.confirm_type(T::LAYOUT, c_name)
    }

    /// Checks that the CUDA variable `name` is a `T` or an array of `T`s, as
    /// [`Program::variable`](crate::Program::variable) does.
    ///
    /// # Errors
    ///
    /// - [`Error::Mismatch`](crate::Error::Mismatch) if the variable has another type.
    /// - [`Error::UnknownVariable`](crate::Error::UnknownVariable) if there is no such variable.
    /// - [`Error::Build`](crate::Error::Build) if the source does not build.
    /// - [`Error::Invalid`](crate::Error::Invalid) if `name` or an option is malformed.
    /// - [`Error::Unsupported`](crate::Error::Unsupported) on OpenCL.
    pub fn check_variable<T: DeviceCopy>(
        &self,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<()> {
        const { assert_variable::<T>() };
        let compiler = &*self.inner;
        let expected = ExpectedVariable {
            name,
            element: T::LAYOUT,
            writable: false,
        };
        check_request(compiler, expected)?;
        let unit = Unit::new(compiler, source, options)?;
        unit.confirm_variable(compiler, expected).map(drop)
    }

    /// Checks that the kernel `name` has the signature `A`, as
    /// [`Kernel::existing`](crate::Kernel::existing) does.
    ///
    /// # Errors
    ///
    /// - [`Error::Mismatch`](crate::Error::Mismatch) if its parameters are not the fields of `A`.
    /// - [`Error::Build`](crate::Error::Build) if the source does not build.
    /// - [`Error::UnknownKernel`](crate::Error::UnknownKernel) if an OpenCL source has no such
    ///   kernel.
    /// - [`Error::Invalid`](crate::Error::Invalid) if `name` does not pick out one kernel of a CUDA
    ///   source, or if `name` or an option is malformed.
    pub fn check_kernel<A: DeviceCopy>(
        &self,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<()> {
        self.confirm::<A>(source, name, options).map(drop)
    }

    /// Builds `source` without checking any signature, and lists its kernels as
    /// [`Program::kernel_names`](crate::Program::kernel_names) does.
    ///
    /// # Errors
    ///
    /// - [`Error::Build`](crate::Error::Build) if the source does not build.
    /// - [`Error::Invalid`](crate::Error::Invalid) if an option is malformed.
    pub fn kernel_names(&self, source: &str, options: &Options) -> Result<Vec<String>> {
        let compiler = &*self.inner;
        let order = Order {
            kernels: &options.kernels,
            asked: None,
            earlier: None,
            asserts: false,
            assumed_const: &options.assumed_const,
            hazards: Hazards::default(),
            purpose: Purpose::Keep,
        };
        let (_, kernels) = Unit::new(compiler, source, options)?.build(compiler, &order)?;
        Ok(kernels.catalog.names().to_vec())
    }

    /// Checks the kernel `name` against the signature `A`, and builds it with the fingerprint of
    /// `A`. The kernels that [`Options::kernel`] names are checked and get their fingerprints too.
    ///
    /// # Errors
    ///
    /// Those of [`check_kernel`](Self::check_kernel), and:
    ///
    /// - [`Error::Driver`](crate::Error::Driver) if an OpenCL driver does not hand the binary out.
    /// - [`Error::Unsupported`](crate::Error::Unsupported) if a driver for the CPU could run some
    ///   of the source in this process, such as a constructor or assembly.
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if a kernel's name is too long for PoCL.
    pub fn binary<A: DeviceCopy>(
        &self,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<Binary> {
        // A marker's name depends on the symbol, and a C++ symbol is known only after a build.
        let (unit, mut kernels) = self.confirm::<A>(source, name, options)?;
        let dialect = self.dialect();
        let mut after = restore_type_names(dialect);
        self.settle_symbols(&unit, &mut after, &mut kernels)?;
        let mut names = Vec::new();
        let mut hazards = Hazards::default();
        for (kernel, checked) in &kernels {
            after += &marker::define(dialect, kernel.signature, &checked.symbol);
            names.extend((!checked.is_in_source).then(|| checked.expression.clone()));
            hazards = hazards.with(Hazards::of(kernel.signature));
        }
        let request = Request {
            after: &after,
            names: &names,
            // An OpenCL binary then keeps the declarations of its parameters.
            describes: dialect == Dialect::OpenCl,
            hazards,
            purpose: Purpose::Keep,
            wants_binary: true,
            ..Request::default()
        };
        let bytes = unit.compile(&*self.inner, request)?.code.into_binary()?;
        let symbol = kernels.swap_remove(0).1.symbol;
        Ok(Binary { bytes, symbol })
    }

    /// Has NVRTC describe `source` with the text `after` it. The templates in `names` are
    /// instantiated.
    #[cfg(feature = "cuda")]
    pub(crate) fn describe(
        &self,
        source: &str,
        options: &Options,
        after: &str,
        names: &[String],
    ) -> Result<crate::backend::BuildReport> {
        let request = Request {
            after,
            names,
            describes: true,
            purpose: Purpose::Describe,
            ..Request::default()
        };
        let unit = Unit::new(&*self.inner, source, options)?;
        Ok(unit.compile(&*self.inner, request)?.report)
    }

    /// Gives `kernels` the symbols that they have in every build whose appended text starts with
    /// `after`, which this may extend.
    ///
    /// A symbol may hold an id for the build. NVRTC derives that id from the first external
    /// definition, and without one from the time and the process.
    fn settle_symbols(
        &self,
        unit: &Unit,
        after: &mut String,
        kernels: &mut [(Expected, Checked)],
    ) -> Result<()> {
        let all = kernels.iter_mut().map(|(_, checked)| checked);
        let unsettled = Vec::from_iter(all.filter(|checked| has_build_id(&checked.symbol)));
        if self.dialect() == Dialect::OpenCl || unsettled.is_empty() {
            return Ok(());
        }
        *after += "extern \"C\" __global__ void devcopy_anchor() {}\n";
        let request = Request {
            after,
            names: &Vec::from_iter(unsettled.iter().map(|checked| checked.expression.clone())),
            ..Request::default()
        };
        let symbols = unit.compile(&*self.inner, request)?.report.symbols;
        for (checked, symbol) in unsettled.into_iter().zip(symbols) {
            checked.symbol = symbol;
        }
        Ok(())
    }

    /// Builds `source`, and confirms the kernel `name` and then those that `options` name.
    fn confirm<A: DeviceCopy>(
        &self,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<(Unit, Vec<(Expected, Checked)>)> {
        let compiler = &*self.inner;
        let unit = Unit::new(compiler, source, options)?;
        let asked = Expected {
            name: name.into(),
            signature: A::LAYOUT,
        };
        let wanted = [&[asked][..], &options.kernels].concat();
        let order = Order {
            kernels: &wanted,
            asked: Some(name),
            earlier: None,
            asserts: true,
            assumed_const: &options.assumed_const,
            hazards: Hazards::default(),
            purpose: Purpose::Check,
        };
        let (_, mut kernels) = unit.build(compiler, &order)?;
        // Only the compiler knows what an alias stands for.
        let is_unknown = |kernel: &Expected| kernels.catalog.overloads(&kernel.name).is_empty();
        if self.dialect() == Dialect::Cuda && wanted.iter().any(is_unknown) {
            let earlier = Some(&kernels.catalog);
            kernels = unit.build(compiler, &Order { earlier, ..order })?.1;
        }
        let mut confirmed = Vec::new();
        for (index, expected) in wanted.into_iter().enumerate() {
            let assumed_const = match index {
                0 => options.assumed_const.clone(),
                _ => expected.used_assumptions(&options.assumed_const),
            };
            let checked = kernels.confirm(&unit, compiler, &expected, &assumed_const)?;
            confirmed.push((expected, checked));
        }
        Ok((unit, confirmed))
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Compiler").field(&self.target).finish()
    }
}

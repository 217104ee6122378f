//! The public `Program`.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::Options;
use super::build::Origin;
use super::inner::ProgramInner;
use super::inputs::Inputs;
use super::table::share;
use super::unit::Unit;
use crate::check::Expected;
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::runtime::context::Context;
use crate::runtime::observe::{self, Operation, shown};
use crate::runtime::submission::Function;

/// A source that has been built, or a binary that has been loaded, like a `CUmodule`. Use it to
/// load several kernels from one build, or to reach the source's variables.
///
/// ```
/// use devcopy::{Context, Dialect, GlobalMut, Program};
///
/// let context = Context::new()?;
/// let source = match context.device().dialect() {
///     Dialect::Cuda => "__global__ void set(int *p, int value) { *p = value; }
///                       __global__ void clear(int *p) { *p = 0; }",
///     Dialect::OpenCl => "kernel void set(global int *p, int value) { *p = value; }
///                         kernel void clear(global int *p) { *p = 0; }",
/// };
/// let program = Program::new(&context, source)?;
/// assert_eq!(program.kernel_names(), ["clear", "set"]);
/// let set = program.kernel::<(GlobalMut<i32>, i32)>("set")?;
/// let clear = program.kernel::<(GlobalMut<i32>,)>("clear")?;
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The kernels of a program share its variables. A context has one program for each source with
/// its macros, flags and headers, and one for each binary. So a second `Program` of the same code
/// is the same program, and so is the one behind [`Kernel::existing`](crate::Kernel::existing) or
/// [`Kernel::binary`](crate::Kernel::binary). [`Options::separate`] gives a program of its own.
///
/// A kernel outlives the `Program` that it came from. Any number of threads may use a program at
/// once, and a clone is another handle to it.
///
/// The manual has more under [programs](crate::manual::programs).
#[derive(Clone)]
pub struct Program {
    pub(super) inner: Arc<ProgramInner>,
    pub(super) options: Arc<Options>,
    pub(super) context: Context,
}

impl Program {
    /// Builds `source` as it is.
    ///
    /// # Errors
    ///
    /// - [`Error::Build`] if the source does not build.
    /// - [`Error::Unsupported`] if no compiler suits the device, or if the driver would run a
    ///   constructor of the source without a launch.
    /// - [`Error::Invalid`] if the source holds a NUL.
    /// - [`Error::OverLimit`] if an expression is too long for any compiler.
    pub fn new(context: &Context, source: &str) -> Result<Self> {
        Self::with_options(context, source, &Options::new())
    }

    /// Builds `source` with `options`, which are also the options of each
    /// [`kernel`](Self::kernel).
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new), and:
    ///
    /// - [`Error::Invalid`] if an option is malformed.
    /// - [`Error::UnknownKernel`] on OpenCL, or [`Error::Invalid`] on CUDA, if the source lacks a
    ///   kernel that [`Options::kernel`] names.
    /// - [`Error::Unsupported`] if such a kernel needs another build of a program whose variables
    ///   are in use.
    pub fn with_options(context: &Context, source: &str, options: &Options) -> Result<Self> {
        let _operation = load_span(context);
        let inner = share_source(context, source, options)?;
        Self::prepare(context, inner, options)
    }

    /// Loads PTX, a cubin, a fatbin or an OpenCL program binary. `options` are the options of each
    /// [`kernel`](Self::kernel).
    ///
    /// # Safety
    ///
    /// `binary` must meet the conditions of [`UnsafeKernel::binary`](crate::UnsafeKernel::binary),
    /// for every kernel that is taken from the program.
    ///
    /// # Errors
    ///
    /// - [`Error::Binary`] if the driver does not accept the binary.
    /// - [`Error::Invalid`] if the binary is cut short.
    pub unsafe fn from_binary(context: &Context, binary: &[u8], options: &Options) -> Result<Self> {
        let _operation = load_span(context);
        // SAFETY: the caller vouches for the binary.
        let inner = unsafe { share_binary(context, binary, options) }?;
        Self::prepare(context, inner, options)
    }

    /// The names of the program's kernels, sorted.
    ///
    /// A CUDA kernel has its name in C++, such as `sim::advance<float>`. A template is listed once
    /// it has been instantiated. A CUDA driver before 12.4 cannot list the kernels of a binary.
    pub fn kernel_names(&self) -> Vec<String> {
        self.inner.kernel_names()
    }

    /// The warnings that the compiler gave, with the source's own line numbers. A binary has none.
    ///
    /// Mesa's OpenCL reports no warnings. NVIDIA's OpenCL would print their number on stderr, so
    /// there they are off unless the flags include `-cl-nv-verbose` or `-Werror`.
    pub fn log(&self) -> String {
        self.inner.log()
    }

    /// The context that the program belongs to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Checks the kernel `name` against `signature`, and loads it with `options`, or else with the
    /// program's own.
    pub(crate) fn function(
        &self,
        signature: &'static Layout,
        name: &str,
        options: Option<&Options>,
    ) -> Result<Function> {
        let expected = &Expected {
            name: name.into(),
            signature,
        };
        let Some(options) = options else {
            // The program's assumptions are for whichever kernels have pointers of those names.
            let mut options = Cow::Borrowed(&*self.options);
            let used = expected.used_assumptions(&options.assumed_const);
            if used != options.assumed_const {
                options.to_mut().assumed_const = used;
            }
            return self.inner.function(&self.context, expected, &options);
        };
        if !options.fits_build_of(&self.options) {
            return Err(Error::Invalid(format!(
                "the options for the kernel `{name}` have other macros, flags or headers than its \
                 program, or ask for a separate one: give those to `Program::with_options`"
            )));
        }
        self.inner.function(&self.context, expected, options)
    }

    fn prepare(context: &Context, inner: Arc<ProgramInner>, options: &Options) -> Result<Self> {
        inner.prepare(context, options)?;
        Ok(Self {
            inner,
            options: Arc::new(options.clone()),
            context: context.clone(),
        })
    }
}

fn load_span(context: &Context) -> Operation {
    observe::span!(DEBUG, "load", device = shown(context.device()))
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program")
            .field(&self.kernel_names())
            .finish()
    }
}

/// Loads the kernel `name` of the program for `source`. If this builds the program, the kernel's
/// assertions can go into the same build.
pub(crate) fn load_existing(
    context: &Context,
    signature: &'static Layout,
    source: &str,
    name: &str,
    options: &Options,
) -> Result<Function> {
    let name = name.into();
    let inner = share_source(context, source, options)?;
    inner.function(context, &Expected { name, signature }, options)
}

/// Loads the kernel `symbol` of the program for `binary`.
///
/// # Safety
///
/// `binary` is exactly what a compiler wrote.
pub(crate) unsafe fn load_binary(
    context: &Context,
    signature: &'static Layout,
    binary: &[u8],
    symbol: &str,
    options: &Options,
) -> Result<Function> {
    let name = symbol.into();
    // SAFETY: the caller vouches for the binary.
    let inner = unsafe { share_binary(context, binary, options) }?;
    inner.function(context, &Expected { name, signature }, options)
}

/// The program for `source`, which may not have been built yet.
fn share_source(context: &Context, source: &str, options: &Options) -> Result<Arc<ProgramInner>> {
    let inputs = Inputs::of(context, source, options)?;
    let digest = inputs.digest();
    let create = || {
        let unit = Unit::with_inputs(context.device().dialect(), source, options, inputs)?;
        Ok(ProgramInner::new(Origin::Source(Arc::new(unit))))
    };
    if options.is_separate {
        return create().map(Arc::new);
    }
    share(context, digest, create)
}

/// The program for `binary`, which may not have been loaded yet.
///
/// # Safety
///
/// `binary` is exactly what a compiler wrote.
unsafe fn share_binary(
    context: &Context,
    binary: &[u8],
    options: &Options,
) -> Result<Arc<ProgramInner>> {
    // PTX is text, which an editor may have saved with a byte order mark.
    let binary = binary.strip_prefix("\u{feff}".as_bytes()).unwrap_or(binary);
    let create = || Ok(ProgramInner::new(Origin::Binary(binary.into())));
    if options.is_separate {
        return create().map(Arc::new);
    }
    // A mode of its own keeps the digests of binaries apart from those of sources.
    let mut hasher = blake3::Hasher::new_derive_key("devcopy binary");
    share(context, hasher.update(binary).finalize(), create)
}

//! Traces a closure into a source, and builds the source into a [`Kernel`].

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::debug::Messages;
use super::recorder::{self, Needs, Recorder};
use super::{Group, Sym, Trace, fast_math, mesa, symbol};
use crate::declare::label::label;
use crate::declare::{Dialect, rust_name};
use crate::error::{Error, Limit, Result};
use crate::layout::DeviceCopy;
use crate::runtime::{Context, Kernel, Options, Range, RangeRule, check_doubles};

/// The text that every traced source starts with.
pub(super) const HELPERS: &str = include_str!("helpers.h");

/// A kernel in Rust that has been traced to C, and not yet compiled. Use it to name the kernel, set
/// its options, or print its source with `Display`.
///
/// Tracing needs no device, and the source is the same for OpenCL and CUDA.
/// [`Kernel::functor_with`] builds the printed source as it is, with [`options`](Self::options).
/// The built kernel's [`source`](Kernel::source) also has the declarations that go before it.
///
/// ```
/// use devcopy::{GlobalMut, trace::Traced};
///
/// let traced = Traced::<GlobalMut<f32>>::new(|y| y.iter_mut().for_each(|mut y| *y = y.sqrt()))?;
/// assert!(traced.to_string().contains("sqrt("));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [kernels in Rust](crate::manual::kernels_in_rust).
pub struct Traced<F> {
    name: String,
    /// The name of `F` in Rust.
    functor_name: String,
    /// The statements after the kernel's first.
    body: String,
    /// The size of a group, if it is fixed.
    group: Option<Range>,
    is_fast: bool,
    is_staged: bool,
    /// An upper bound on the private memory of one work-item.
    private_bytes: usize,
    messages: Option<Arc<Messages>>,
    needs: Needs,
    range_rule: Arc<dyn RangeRule>,
    functor: PhantomData<fn() -> F>,
}

// `F: Trace` is a bound of each function, because only there does rustc print the trait's advice.
impl<F: DeviceCopy> Traced<F> {
    /// Runs `body` once, on symbols for the functor's fields, and records what it does.
    ///
    /// The kernel accepts ranges of as many dimensions as `body` asks about.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `body` breaks a rule that the types cannot state, as by using a symbol
    /// of another kernel.
    #[track_caller]
    pub fn new(body: impl FnOnce(Sym<F>)) -> Result<Self>
    where
        F: Trace,
    {
        let recorder = recorder::record(|| body(symbol::functor::<F>()));
        Self::from_recorder(recorder, None)
    }

    /// Like [`new`](Self::new), for a kernel whose groups have a fixed size, such as `[256]` or
    /// `[16, 16]`. The [`Group`] gives `body` group memory and barriers.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `body` breaks a rule that the types cannot state, as by placing a
    /// barrier where only some work-items reach it.
    #[track_caller]
    pub fn in_groups<const N: usize>(
        size: [usize; N],
        body: impl FnOnce(Sym<F>, &mut Group),
    ) -> Result<Self>
    where
        F: Trace,
    {
        let recorder = recorder::record(|| body(symbol::functor::<F>(), &mut Group::new(&size)));
        Self::from_recorder(recorder, Some(size.into()))
    }

    fn from_recorder(mut recorder: Recorder, group_size: Option<Range>) -> Result<Self> {
        let mut needs = recorder.needs.clone();
        let range_rule = std::mem::take(&mut recorder.coverage).into_rule();
        let item = linear_index("global_id", "range_size", needs.dimensions);
        let group = linear_index("group_id", "group_count", needs.dimensions);
        let listing = recorder
            .finish([("item", item), ("group", group)])
            .map_err(Error::Invalid)?;
        Ok(Self {
            name: label(F::LAYOUT),
            functor_name: rust_name(F::LAYOUT),
            body: listing.text,
            group: group_size,
            is_fast: false,
            is_staged: false,
            private_bytes: listing.private_bytes,
            messages: Messages::new(std::mem::take(&mut needs.messages), needs.dimensions),
            needs,
            range_rule,
            functor: PhantomData,
        })
    }

    /// Names the kernel, for errors and profilers. By default it is named after the functor's type.
    /// [`build`](Self::build) fails unless `name` is a C identifier.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        let name = name.into();
        Self { name, ..self }
    }

    /// Trades the last digits of floats for speed: products fuse with sums, and `f32` uses the
    /// device's fast division and library functions.
    ///
    /// Any float may still be NaN or infinite, and the kernel keeps all its guarantees.
    #[must_use]
    pub fn fast_math(mut self) -> Self {
        self.is_fast = true;
        self
    }

    /// Stages the functor even if it would fit the device's parameters. See [`Options::staged`].
    #[must_use]
    pub fn staged(mut self) -> Self {
        self.is_staged = true;
        self
    }

    /// The options with which [`Kernel::functor_with`] builds the printed source. A comment in the
    /// source states them too.
    pub fn options(&self) -> Options {
        let mut options = Options::new()
            .dimensions(self.needs.dimensions)
            .flag(Dialect::Cuda, self.cuda_flag());
        if let Some(group) = self.group {
            options = options.group(group);
        }
        if self.is_staged {
            options = options.staged();
        }
        options
    }

    /// Compiles the source for the devices of `context`.
    ///
    /// # Errors
    ///
    /// - [`Error::Unsupported`] if the kernel uses `f64` or 64-bit atomics, which a device lacks.
    /// - [`Error::OverLimit`] if the functor, the group, or the group or private memory is too
    ///   large for a device.
    /// - [`Error::Invalid`] if the kernel's name is no C identifier.
    /// - Any other error of [`Kernel::functor_with`].
    pub fn build(&self, context: &Context) -> Result<Kernel<F>> {
        let max_group_bytes = context.inner().limit(|info| info.group_memory);
        Limit::GroupMemory
            .check(self.needs.group_bytes, max_group_bytes)
            .and_then(|()| self.check_types(context))
            .map_err(|error| error.in_kernel(&self.name))?;
        let (source, options) = self.adapt_to_drivers(context);
        // SAFETY: the source consists only of statements that this module's types have recorded.
        // - Arithmetic is spelled so that it is defined for all operands (`value`).
        // - Every index is checked against its view's length. A writable view is either reached
        //   only by atomics, or divided once into parts that do not overlap, by numbers that are
        //   the same throughout the launch (`memory`). The host has checked that the strides of a
        //   writable `NdView` give different positions different elements.
        // - A check is left out only where a bound or a loop's count proves it (`value::index`).
        // - An entry of a table with writable views goes to one work-item or one group, and only
        //   that holder can divide the entry's views (`memory::table`).
        // - An enum stores only the variant that its tag selects, and a view in any other variant
        //   is empty. No store makes an invalid tag, `char` or `NonZero` (`types`, `symbol`).
        // - Group memory is written when it is made, and its owners change only at a barrier, which
        //   all the work-items of a group reach (`group`).
        // - The recorder has refused any symbol that left the block whose condition guards it.
        // - The name adds no code, because a load refuses any name but an identifier.
        // - The user gives no flag and no macro, and fast maths leaves all floats defined
        //   (`fast_math`).
        // - A message is written to a slot that an atomic has given to one work-item, and has
        //   none of the user's text (`debug`).
        // None of this depends on the functor's value or on the range. The only exceptions are
        // `get_unchecked` and `set_unchecked`, whose callers make the promise themselves, or leave
        // it to each launch by way of `UnsafeTraced`, which never lets this `Kernel` out.
        unsafe { Kernel::functor_with(context, &source, &self.name, &options) }
    }

    /// Fails if one of the context's devices lacks a type that the kernel computes with.
    fn check_types(&self, context: &Context) -> Result<()> {
        // This check comes first because its error can name a field.
        check_doubles(context, F::LAYOUT)?;
        for device in context.devices() {
            if self.needs.doubles && !device.has_doubles() {
                return Err(Error::Unsupported(format!(
                    "the kernel computes with `f64`, and {device} has no doubles: use `f32`"
                )));
            }
            if let Some(pointer) = &self.needs.wide_atomic
                && !device.has_64_bit_atomics()
            {
                let view = describe_view(pointer);
                return Err(Error::Unsupported(format!(
                    "{view} is updated atomically, and {device} has no 64-bit atomics: use 32-bit \
                     elements"
                )));
            }
        }
        Ok(())
    }

    /// Returns the whole source and its options, with the workarounds that the context's drivers
    /// need.
    fn adapt_to_drivers(&self, context: &Context) -> (String, Options) {
        let context = context.inner();
        let mut body = self.body.clone();
        let mut options = self.options();
        options.generated = true;
        options.reports = self.messages.clone().map(|messages| messages as _);
        options.private_bytes = self.private_bytes;
        options.range_rule = Some(Arc::clone(&self.range_rule));
        if context.has_quirk(|quirks| quirks.folds_inexactly) {
            body = mesa::hide_floats(&body);
            options = options.define("DEVCOPY_FOLDS_INEXACTLY", 1);
        }
        if context.has_quirk(|quirks| quirks.crashes_on_byte_choices) {
            body = mesa::widen_bytes(&body);
        }
        // Nobody could act on a warning about traced text. `helpers.h` silences Clang, but NVRTC
        // has no pragma for all warnings.
        options = options.flag(Dialect::Cuda, "--disable-warnings");
        (self.headers() + &self.kernel_text(&body), options)
    }
}

impl<F> Traced<F> {
    fn cuda_flag(&self) -> &'static str {
        // Rust rounds a product before it adds the product to anything.
        if self.is_fast {
            "--use_fast_math"
        } else {
            "--fmad=false"
        }
    }

    /// The definitions that the kernel uses beyond the prelude.
    fn headers(&self) -> String {
        let mut headers = String::from(HELPERS);
        headers.push('\n');
        if self.is_fast {
            headers += fast_math::HEADER;
        }
        if let Some(messages) = &self.messages {
            headers += &messages.header();
        }
        headers
    }

    fn kernel_text(&self, body: &str) -> String {
        let body = if self.is_fast {
            &fast_math::use_fast_functions(body)
        } else {
            body
        };
        let name = &self.name;
        format!("DEVCOPY_KERNEL({name}) {{\n    DEVCOPY_FUNCTOR(f);\n{body}}}\n")
    }
}

/// A C expression that combines the `id` along each axis into one number, with the first axis the
/// fastest. `id` and `extent` are macros of the prelude that take an axis.
fn linear_index(id: &str, extent: &str, dimensions: usize) -> String {
    let last_axis = dimensions - 1;
    let mut index = format!("{id}({last_axis})");
    for axis in (0..last_axis).rev() {
        index = format!("devcopy_index({index}, {extent}({axis}), {id}({axis}))");
    }
    index
}

/// Names a view for an error message, given the C text of its pointer, such as `f->sums.ptr`.
fn describe_view(pointer: &str) -> String {
    let field = pointer
        .trim_start_matches("f->")
        .trim_end_matches("ptr")
        .trim_end_matches('.');
    if pointer.starts_with("@shared") {
        "group memory".into()
    } else if pointer.starts_with("@held") {
        "a view in a table".into()
    } else if field.is_empty() {
        "the argument".into()
    } else {
        format!("`{field}`")
    }
}

impl<F: DeviceCopy> Kernel<F> {
    /// Traces and compiles a kernel that is written in Rust.
    ///
    /// This is short for [`Traced::new`] followed by [`Traced::build`].
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `body` breaks a rule of tracing, and [`Error::Unsupported`] or
    /// [`Error::OverLimit`] if a device cannot run the kernel. [`Traced::build`] has the details.
    #[track_caller]
    pub fn trace(context: &Context, body: impl FnOnce(Sym<F>)) -> Result<Self>
    where
        F: Trace,
    {
        Traced::new(body)?.build(context)
    }

    /// Traces and compiles a kernel that is written in Rust, and whose groups have a fixed size.
    ///
    /// This is short for [`Traced::in_groups`] followed by [`Traced::build`].
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `body` breaks a rule of tracing, and [`Error::Unsupported`] or
    /// [`Error::OverLimit`] if a device cannot run the kernel. [`Traced::build`] has the details.
    #[track_caller]
    pub fn trace_in_groups<const N: usize>(
        context: &Context,
        size: [usize; N],
        body: impl FnOnce(Sym<F>, &mut Group),
    ) -> Result<Self>
    where
        F: Trace,
    {
        Traced::in_groups(size, body)?.build(context)
    }
}

impl<F> fmt::Display for Traced<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headers())?;
        writeln!(f, "// The functor is `{}`.", self.functor_name)?;
        let dimensions = self.needs.dimensions;
        write!(f, "// Load with Options::new().dimensions({dimensions})")?;
        write!(f, ".flag(Dialect::Cuda, {:?})", self.cuda_flag())?;
        if let Some(group) = self.group {
            write!(f, ".group({group})")?;
        }
        if self.is_staged {
            write!(f, ".staged()")?;
        }
        write!(f, "\n{}", self.kernel_text(&self.body))
    }
}

impl<F> fmt::Debug for Traced<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = self.kernel_text(&self.body);
        f.debug_tuple("Traced").field(&kernel).finish()
    }
}

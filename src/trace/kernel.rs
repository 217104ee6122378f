//! From a closure to a kernel.

use std::fmt;
use std::marker::PhantomData;

use super::listing::Listing;
use super::recorder::{self, Recorder};
use super::{Group, Sym, Trace, mesa, symbol};
use crate::declare::Dialect;
use crate::error::{Error, Limit, Result};
use crate::runtime::{Context, Kernel, Options, check_doubles};

/// The source of a kernel that was written in Rust. `Display` prints it.
///
/// Tracing needs no device, and the source is the same for OpenCL and CUDA.
///
/// ```
/// use devcopy::{GlobalMut, trace::Traced};
///
/// let traced = Traced::<GlobalMut<f32>>::new(|y| y.iter_mut().for_each(|mut y| *y = y.sqrt()))?;
/// assert!(traced.to_string().contains("sqrt("));
/// # Ok::<(), devcopy::Error>(())
/// ```
pub struct Traced<F> {
    source: String,
    options: Options,
    group_bytes: usize,
    has_doubles: bool,
    /// The pointer of the first view that is updated with 64-bit atomics.
    wide_atomic: Option<String>,
    takes: PhantomData<fn() -> F>,
}

impl<F: Trace> Traced<F> {
    /// Runs `body` once, over symbols for the functor's fields.
    ///
    /// Ranges may have as many dimensions as the body asks about.
    ///
    /// # Errors
    ///
    /// If the body breaks a rule that types cannot state, such as using a symbol of another kernel.
    pub fn new(body: impl FnOnce(Sym<F>)) -> Result<Self> {
        Self::finish(
            recorder::record(|| body(symbol::functor::<F>())),
            Options::new(),
        )
    }

    /// Like [`new`](Self::new), for a kernel whose groups have a fixed size, as in `[256]` or `[16,
    /// 16]`.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn in_groups<const N: usize>(
        size: [usize; N],
        body: impl FnOnce(Sym<F>, &mut Group),
    ) -> Result<Self> {
        let recorder = recorder::record(|| body(symbol::functor::<F>(), &mut Group::new(&size)));
        Self::finish(recorder, Options::new().group(size))
    }

    fn finish(mut recorder: Recorder, mut options: Options) -> Result<Self> {
        let Recorder {
            dimensions,
            group_bytes,
            has_doubles,
            ..
        } = recorder;
        let wide_atomic = recorder.wide_atomic.take();
        let linear = |id: &str, extent: &str| {
            let inner =
                |outer, axis| format!("devcopy_index({outer}, {extent}({axis}), {id}({axis}))");
            (0..dimensions - 1)
                .rev()
                .fold(format!("{id}({})", dimensions - 1), inner)
        };
        let prologue = [
            ("item", linear("global_id", "range_size")),
            ("group", linear("group_id", "group_count")),
        ];
        let Listing {
            text: body,
            private_bytes,
        } = recorder.finish(prologue).map_err(Error::Invalid)?;
        options.generated = true;
        options.private_bytes = private_bytes;
        Ok(Self {
            source: format!("DEVCOPY_KERNEL(traced) {{\n    DEVCOPY_FUNCTOR(f);\n{body}}}\n"),
            // Rust rounds a product before it adds it.
            options: options
                .dimensions(dimensions)
                .flag(Dialect::Cuda, "--fmad=false"),
            group_bytes,
            has_doubles,
            wide_atomic,
            takes: PhantomData,
        })
    }

    /// Compiles the source.
    ///
    /// # Errors
    ///
    /// As for [`Kernel::functor_with`]: if the device lacks a type, or the kernel is past one of
    /// its limits.
    pub fn build(&self, context: &Context) -> Result<Kernel<F>> {
        Limit::GroupMemory.check(self.group_bytes, context.limit(|info| info.group_memory))?;
        self.check_types(context)?;
        let mut body = self.source.clone();
        let mut options = self.options.clone();
        if context.has_quirk(|quirks| quirks.folds_inexactly) {
            body = mesa::hide_floats(&body);
            options = options.define("DEVCOPY_FOLDS_INEXACTLY", 1);
        }
        if context.has_quirk(|quirks| quirks.crashes_on_byte_choices) {
            body = mesa::widen_bytes(&body);
        }
        let source = [include_str!("helpers.h"), &body].concat();
        if context.has_quirk(|quirks| quirks.stops_at_own_intrinsics) {
            options = options.flag(Dialect::OpenCl, "-cl-opt-disable");
        }
        // SAFETY: the source is made of the statements of this module's types, and nothing else.
        // - Arithmetic is spelled so that it is defined for all operands (`value`).
        // - Every index is checked against its view's length. A view that can be written is shared
        //   out once, by numbers that are the same throughout the launch, into parts that do not
        //   overlap, or else is reached only by atomics (`memory`).
        // - Group memory is written when it is made, and changes hands only at a barrier, which all
        //   the work-items of a group reach (`group`).
        // - The recorder has refused any symbol that left the block whose condition guards it.
        // None of that depends on the functor's value or on the range. The only way round it is
        // `get_unchecked` or `set_unchecked`, whose callers make the promise themselves.
        unsafe { Kernel::functor_with(context, &source, "traced", &options) }
    }

    /// Fails if one of the context's devices lacks a type that the kernel computes with.
    fn check_types(&self, context: &Context) -> Result<()> {
        // This comes first because it can name a field.
        check_doubles(context, F::LAYOUT)?;
        for device in context.devices() {
            if self.has_doubles && !device.has_doubles() {
                return Err(Error::Unsupported(format!(
                    "the kernel computes with `f64`, and {device} has no doubles: use `f32`"
                )));
            }
            if let Some(pointer) = self
                .wide_atomic
                .as_ref()
                .filter(|_| !device.has_64_bit_atomics())
            {
                let field = pointer
                    .trim_start_matches("f->")
                    .trim_end_matches("ptr")
                    .trim_end_matches('.');
                let field = if field.is_empty() {
                    "the argument".into()
                } else {
                    format!("`{field}`")
                };
                return Err(Error::Unsupported(format!(
                    "{field} is updated atomically, and {device} has no 64-bit atomics: use 32-bit elements"
                )));
            }
        }
        Ok(())
    }
}

impl<F: Trace> Kernel<F> {
    /// A kernel written in Rust. It is short for [`Traced::new`] and [`Traced::build`].
    ///
    /// # Errors
    ///
    /// As for those.
    pub fn trace(context: &Context, body: impl FnOnce(Sym<F>)) -> Result<Self> {
        Traced::new(body)?.build(context)
    }

    /// A kernel written in Rust, with group memory. It is short for [`Traced::in_groups`] and
    /// [`Traced::build`].
    ///
    /// # Errors
    ///
    /// As for those.
    pub fn trace_in_groups<const N: usize>(
        context: &Context,
        size: [usize; N],
        body: impl FnOnce(Sym<F>, &mut Group),
    ) -> Result<Self> {
        Traced::in_groups(size, body)?.build(context)
    }
}

impl<F> fmt::Display for Traced<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

impl<F> fmt::Debug for Traced<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Traced").field(&self.source).finish()
    }
}

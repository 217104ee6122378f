//! The kernels of an algorithm, which keep their sources so that the algorithm can print them.

use std::fmt;

use crate::declare::label::label;
use crate::error::Result;
use crate::layout::{DeviceCopy, Layout};
use crate::runtime::{AnyKernel, Context, Queue, Queued, Range};
use crate::trace::kernel::HELPERS;
use crate::trace::{Trace, Traced};

/// One kernel of an algorithm, with its source.
///
/// The type of the kernel's functor is erased, because it depends on the algorithm's input.
#[derive(Clone)]
pub(super) struct Pass {
    kernel: AnyKernel,
    source: String,
}

impl Pass {
    /// Builds the kernel, and names it after the pass and the `types` that the user gave.
    pub fn build<F: Trace>(
        context: &Context,
        pass: &str,
        types: &[&Layout],
        traced: Traced<F>,
    ) -> Result<Self> {
        let mut labels: Vec<_> = types.iter().map(|layout| label(layout)).collect();
        labels.dedup();
        let traced = traced.named(format!("{pass}_{}", labels.join("_")));
        Ok(Self {
            kernel: traced.build(context)?.into(),
            source: traced.to_string(),
        })
    }

    /// Launches the kernel, which must have been built for `F`.
    pub fn launch<'q, F: DeviceCopy>(
        &self,
        queue: &'q Queue,
        range: impl Into<Range>,
        functor: &mut F,
    ) -> Result<Queued<'q>> {
        let kernel = self.kernel.downcast::<F>();
        let kernel = kernel.expect("an algorithm's type fixes the functors of its passes");
        kernel.launch(queue, range, functor)
    }
}

/// Prints the sources of an algorithm's passes. A kernel that serves two passes is printed once.
///
/// Each pass has a functor of its own, so a macro chooses the one pass that is built.
pub(super) fn print_sources<'a>(
    f: &mut fmt::Formatter<'_>,
    passes: impl IntoIterator<Item = &'a Pass>,
) -> fmt::Result {
    let mut sources: Vec<_> = passes.into_iter().map(|pass| &pass.source).collect();
    sources.dedup();
    f.write_str(HELPERS)?;
    for (number, source) in sources.iter().enumerate() {
        let source = source.strip_prefix(HELPERS).unwrap_or(source);
        writeln!(
            f,
            "\n// To build this pass, add .define(\"DEVCOPY_PASS\", {number})."
        )?;
        writeln!(f, "#if DEVCOPY_PASS == {number}{source}#endif")?;
    }
    Ok(())
}

/// Implements `Debug`, and a `Display` that prints the sources of the type's `passes()`.
macro_rules! impl_formatting {
    ($Algorithm:ident<$($T:ident),*>) => {
        impl<$($T),*> std::fmt::Display for $Algorithm<$($T),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::trace::algorithms::pass::print_sources(f, self.passes())
            }
        }

        impl<$($T),*> std::fmt::Debug for $Algorithm<$($T),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($Algorithm)).finish_non_exhaustive()
            }
        }
    };
}

pub(super) use impl_formatting;

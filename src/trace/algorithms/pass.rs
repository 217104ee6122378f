//! The kernels of an algorithm, which keep their sources so that the algorithm can print them.

use std::fmt;

use crate::declare::label::label;
use crate::error::Result;
use crate::layout::Layout;
use crate::runtime::{Context, Kernel};
use crate::trace::kernel::HELPERS;
use crate::trace::{Trace, Traced};

/// One kernel of an algorithm, with its source.
pub(super) struct Pass<F> {
    pub kernel: Kernel<F>,
    pub source: String,
}

impl<F: Trace> Pass<F> {
    /// Builds the kernel, and names it after the pass and the types of its `elements`.
    pub fn build(
        context: &Context,
        pass: &str,
        elements: &[&Layout],
        traced: Traced<F>,
    ) -> Result<Self> {
        let mut labels: Vec<_> = elements.iter().map(|element| label(element)).collect();
        labels.dedup();
        let traced = traced.named(format!("{pass}_{}", labels.join("_")));
        Ok(Self {
            kernel: traced.build(context)?,
            source: traced.to_string(),
        })
    }
}

impl<F> Clone for Pass<F> {
    fn clone(&self) -> Self {
        Self {
            kernel: self.kernel.clone(),
            source: self.source.clone(),
        }
    }
}

/// Prints the sources of an algorithm's passes. A kernel that serves two passes is printed once.
///
/// Each pass has a functor of its own, so a macro chooses the one pass that is built.
pub(super) fn print_sources(f: &mut fmt::Formatter<'_>, sources: &[&str]) -> fmt::Result {
    let mut sources = sources.to_vec();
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

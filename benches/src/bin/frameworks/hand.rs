//! The baseline's hand-written CUDA kernels, each launched plainly or with an early start.

use devcopy::{Context, Dialect};
use devcopy_bench::{EarlyKernel, Raw, RawKernel, RawMemory, Result};

/// The names of the two ways to launch. The first is the baseline.
pub const WAYS: [(&str, bool); 2] = [("CUDA by hand", false), ("the same, early start", true)];

pub struct Hand<'a> {
    raw: &'a Raw<'a>,
    plain: RawKernel,
    early: EarlyKernel<'a>,
}

/// The driver's own queue, if the context is one of CUDA.
pub fn raw(context: &Context) -> Result<Raw<'_>> {
    if context.device().dialect() != Dialect::Cuda {
        return Err("the hand-written kernels of this section need CUDA".into());
    }
    Raw::new(context)
}

impl<'a> Hand<'a> {
    /// Builds the kernel `run` of `source`, which starts with `WAIT` and says `RESTRICT`.
    ///
    /// A load through `__restrict__` could pass the wait, so only the plain kernel has those.
    pub fn new(raw: &'a Raw<'a>, source: &str) -> Result<Self> {
        let early = raw.early_kernel(&format!("#define RESTRICT\n{source}"))?;
        Ok(Self {
            raw,
            plain: raw.kernel(&format!("#define RESTRICT __restrict__\n{source}"))?,
            early: early.ok_or("the device cannot start kernels early")?,
        })
    }

    /// # Safety
    ///
    /// As for [`Raw::launch`].
    pub unsafe fn launch<const N: usize>(
        &self,
        is_early: bool,
        groups: usize,
        args: [&[u8]; N],
    ) -> Result {
        if is_early {
            // SAFETY: the caller vouches for the launch.
            unsafe { self.early.launch(groups, args) }
        } else {
            // SAFETY: the caller vouches for the launch.
            unsafe { self.raw.launch(self.plain, groups, args) }
        }
    }
}

/// # Safety
///
/// `memory` holds at least `len` values.
pub unsafe fn read<T: bytemuck::Pod>(raw: &Raw, memory: RawMemory, len: usize) -> Result<Vec<T>> {
    let mut values = vec![T::zeroed(); len];
    // SAFETY: the caller vouches for the length.
    unsafe { raw.download(bytemuck::cast_slice_mut(&mut values), memory) }?;
    Ok(values)
}

//! What a framework would provide: a `parallel_for` over any functor.

use devcopy::{Context, DeviceCopy, Kernel, KernelCache, Queue, Result};

/// The work that [`Executor::parallel_for`] does for each index.
///
/// # Safety
///
/// The type's device code has a method `run(ulong index)`. For every value of the type, and for any
/// set of indices, that method must stay in bounds and be free of races.
pub unsafe trait Body: DeviceCopy {}

/// Runs functors, and keeps the kernel of each functor type that it has seen.
pub struct Executor {
    pub queue: Queue,
    pub kernels: KernelCache,
}

impl Executor {
    pub fn new(context: &Context) -> Result<Self> {
        Ok(Self {
            queue: context.queue()?,
            kernels: KernelCache::new(),
        })
    }

    /// Runs `body` for each index below `len`. The first call for each type compiles its kernel.
    pub fn parallel_for<F: Body>(&self, len: usize, body: F) -> Result<()> {
        let source = "DEVCOPY_KERNEL(parallel_for) { DEVCOPY_FUNCTOR(f); f->run(global_id(0)); }";
        // SAFETY: the implementation of `Body` promises that `run` is sound.
        let load = || unsafe { Kernel::<F>::functor(self.queue.context(), source, "parallel_for") };
        let kernel = self.kernels.get_or_load(load)?;
        kernel.launch(&self.queue, len, body).map(drop)
    }
}

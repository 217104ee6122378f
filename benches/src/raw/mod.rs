//! The baseline: the driver's own calls, with no event, check or lock around them.

mod cuda;
mod early;
mod graph;
mod opencl;

use std::cell::RefCell;
use std::ffi::c_void;

use devcopy::{Context, Dialect};

pub use self::early::EarlyKernel;
pub use self::graph::{Edges, RawGraph};
use crate::Result;

/// The number of work-items in each group of a launch, unless the kernel has its own.
const GROUP_SIZE: usize = 256;

/// A driver's queue in a devcopy context, which devcopy does not know about.
///
/// The memory that a `Raw` allocates is freed when the `Raw` is dropped.
pub struct Raw<'a> {
    context: &'a Context,
    queue: Queue,
    allocations: RefCell<Vec<RawMemory>>,
}

enum Queue {
    OpenCl(opencl::Queue),
    Cuda(cuda::Queue),
}

/// Evaluates `$call` with `$queue` bound to the queue of whichever back end `$raw` uses.
macro_rules! dispatch {
    ($raw:expr, $queue:ident => $call:expr) => {
        match &$raw.queue {
            Queue::OpenCl($queue) => $call,
            Queue::Cuda($queue) => $call,
        }
    };
}

/// A kernel of the driver.
#[derive(Clone, Copy, Debug)]
pub struct RawKernel {
    /// A `cl_kernel` or `CUfunction`.
    handle: *mut c_void,
    group_size: usize,
}

impl RawKernel {
    fn new(handle: *mut c_void) -> Self {
        Self {
            handle,
            group_size: GROUP_SIZE,
        }
    }

    /// The same kernel, which [`Raw::launch`] starts in groups of `group_size`.
    #[must_use]
    pub fn in_groups_of(self, group_size: usize) -> Self {
        Self { group_size, ..self }
    }
}

/// A `cl_mem` or `CUdeviceptr`, as the bytes of a kernel's argument.
pub type RawMemory = [u8; 8];

#[expect(clippy::missing_errors_doc, reason = "each fails if the driver does")]
impl<'a> Raw<'a> {
    /// Makes a queue on the first device of `context`.
    pub fn new(context: &'a Context) -> Result<Self> {
        let queue = match context.device().dialect() {
            Dialect::OpenCl => Queue::OpenCl(opencl::Queue::new(context)?),
            Dialect::Cuda => Queue::Cuda(cuda::Queue::new(context)?),
        };
        Ok(Self {
            context,
            queue,
            allocations: RefCell::default(),
        })
    }

    /// The `cl_device_id` of an OpenCL context.
    pub fn opencl_device(context: &Context) -> Result<*mut c_void> {
        opencl::device(context)
    }

    /// Prefixes `source` with the macros that let one source serve both dialects: `KERNEL`,
    /// `GLOBAL`, `IN_PLACE`, `FN`, `NOINLINE`, `WAIT` and `ID`.
    pub fn source(context: &Context, source: &str) -> String {
        let macros = match context.device().dialect() {
            Dialect::OpenCl => opencl::MACROS,
            Dialect::Cuda => cuda::MACROS,
        };
        format!("{macros}{source}")
    }

    /// Compiles CUDA to PTX for any GPU that takes large parameters. The driver then compiles the
    /// PTX for the GPU that is present.
    pub fn ptx(source: &str) -> Result<cudarc::nvrtc::Ptx> {
        cuda::ptx(source)
    }

    /// Builds `source` with the macros of [`source`](Self::source), and returns its kernel `run`.
    pub fn kernel(&self, source: &str) -> Result<RawKernel> {
        let source = Self::source(self.context, source);
        match self.queue {
            Queue::OpenCl(_) => opencl::build(self.context, &source),
            Queue::Cuda(_) => cuda::build("compute_75", &source, &[]),
        }
    }

    /// Like [`kernel`](Self::kernel), for a CUDA source that NVRTC compiles with `flags`.
    pub fn cuda_kernel(&self, source: &str, flags: &[&str]) -> Result<RawKernel> {
        match self.queue {
            Queue::OpenCl(_) => Err("a kernel in CUDA needs a CUDA device".into()),
            Queue::Cuda(_) => cuda::build("compute_75", &Self::source(self.context, source), flags),
        }
    }

    /// Tells the driver which allocations `kernel` may reach through pointers inside its arguments,
    /// if the driver needs to be told.
    pub fn list(&self, kernel: RawKernel, addresses: &[u64]) -> Result {
        match &self.queue {
            Queue::OpenCl(queue) => queue.list_svm(self.context, kernel, addresses),
            Queue::Cuda(_) => Ok(()),
        }
    }

    /// Allocates device memory that holds `bytes`.
    pub fn memory(&self, bytes: &[u8]) -> Result<RawMemory> {
        let memory = match self.queue {
            Queue::OpenCl(_) => opencl::allocate(self.context, bytes.len())?,
            Queue::Cuda(_) => cuda::allocate(bytes.len())?,
        };
        self.allocations.borrow_mut().push(memory);
        // SAFETY: the sizes agree, and the wait follows.
        unsafe { self.upload(memory, bytes) }?;
        self.finish()?;
        Ok(memory)
    }

    /// Starts a copy from pageable memory.
    ///
    /// # Safety
    ///
    /// `to` must be large enough, and `from` must stay unchanged until the next
    /// [`finish`](Self::finish).
    pub unsafe fn upload(&self, to: RawMemory, from: &[u8]) -> Result {
        // SAFETY: the caller vouches for both ranges.
        dispatch!(self, queue => unsafe { queue.upload(to, from) })
    }

    /// Copies to pageable memory, and waits.
    ///
    /// # Safety
    ///
    /// `from` must be large enough.
    pub unsafe fn download(&self, to: &mut [u8], from: RawMemory) -> Result {
        // SAFETY: the caller vouches for the source, and the wait follows.
        dispatch!(self, queue => unsafe { queue.download(to, from) })?;
        self.finish()
    }

    /// Starts a copy of `len` bytes on the device.
    ///
    /// # Safety
    ///
    /// `to` and `from` must be different allocations, each of at least `len` bytes.
    pub unsafe fn copy(&self, to: RawMemory, from: RawMemory, len: usize) -> Result {
        // SAFETY: the caller vouches for both ranges.
        dispatch!(self, queue => unsafe { queue.copy(to, from, len) })
    }

    /// Starts setting `count` words to `value`.
    ///
    /// # Safety
    ///
    /// `to` must be large enough.
    pub unsafe fn fill(&self, to: RawMemory, value: u32, count: usize) -> Result {
        // SAFETY: the caller vouches for the range.
        dispatch!(self, queue => unsafe { queue.fill(to, value, count) })
    }

    /// Starts `groups` groups. Each has 256 work-items, unless the kernel has its own size.
    ///
    /// # Safety
    ///
    /// `args` must match the kernel's parameters, and running the kernel on them must be sound.
    #[inline]
    pub unsafe fn launch<const N: usize>(
        &self,
        kernel: RawKernel,
        groups: usize,
        args: [&[u8]; N],
    ) -> Result {
        // SAFETY: the caller vouches for the launch.
        dispatch!(self, queue => unsafe { queue.launch(kernel, groups, args) })
    }

    /// Waits for all the work that has been started.
    pub fn finish(&self) -> Result {
        dispatch!(self, queue => queue.finish())
    }
}

impl Drop for Raw<'_> {
    fn drop(&mut self) {
        let _ = self.finish();
        for memory in self.allocations.take() {
            // SAFETY: this `Raw` allocated the memory, and its queue is idle.
            dispatch!(self, queue => unsafe { queue.free(memory) });
        }
    }
}

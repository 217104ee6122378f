//! What a back end must do. Each part is implemented in the file of its name.
//!
//! A `device` is a position among the context's devices. Every unsafe method needs its handles and
//! memory to come from this driver and to be alive. What else it needs is written beside it.

use std::ffi::c_void;
use std::time::Duration;

use super::{
    Callback, Compile, Hint, Images, KernelInfo, Launch, Memory, Node, Place, Programs, RawEvent,
    RawGraph, RawKernel, RawObject, RawProgram, RawQueue, Storage,
};
use crate::error::Result;

/// One open context of a driver. Any threads may call it at once.
pub(crate) trait Driver:
    Compile + Programs + Kernels + Memories + Queues + Send + Sync
{
}

impl<T: Compile + Programs + Kernels + Memories + Queues + Send + Sync> Driver for T {}

/// # Safety
///
/// A queue runs its commands in order, and work is reported as finished only when the device has
/// stopped touching its memory.
pub(crate) unsafe trait Queues {
    /// The driver's own handle of the context.
    fn native_context(&self) -> *mut c_void;
    fn create_queue(&self, device: usize, timed: bool) -> Result<RawQueue>;
    /// Work that is queued still runs.
    unsafe fn destroy_queue(&self, queue: RawQueue);
    /// Sends the queued commands to the device, and does not wait for them.
    unsafe fn flush(&self, queue: RawQueue) -> Result<()>;
    /// Waits for all that was queued before the call.
    unsafe fn finish(&self, queue: RawQueue) -> Result<()>;

    /// An event for all that is queued so far. That work will start without a further call.
    unsafe fn record(&self, queue: RawQueue, timed: bool) -> Result<RawEvent>;
    unsafe fn release_event(&self, event: RawEvent);
    unsafe fn is_done(&self, event: RawEvent) -> Result<bool>;
    unsafe fn wait(&self, event: RawEvent) -> Result<()>;
    /// Holds back what is queued later until `event`, which may be released at once.
    unsafe fn queue_after(&self, queue: RawQueue, event: RawEvent) -> Result<()>;
    /// Calls `done` once the event has finished or failed, perhaps on a thread of the driver's.
    /// `done` must not panic, block or call a driver.
    unsafe fn notify(&self, event: RawEvent, done: Callback) -> Result<()>;
    /// Both events are timed and finished.
    unsafe fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration>;
}

/// # Safety
///
/// A command touches only the ranges that it is given, and one that blocks has ended on return.
pub(crate) unsafe trait Memories {
    /// Uninitialised memory of a sort that the device has, or `None` when there is no room.
    fn allocate(&self, device: usize, storage: Storage, bytes: usize) -> Result<Option<Memory>>;
    /// An object over host memory, or `None` from a driver that has no such thing. The range is not
    /// empty, and is valid for as long as commands use the object.
    unsafe fn wrap_host(&self, start: *mut u8, bytes: usize) -> Result<Option<RawObject>>;
    /// No command still uses the memory.
    unsafe fn free(&self, memory: Memory);
    /// Both ranges are in bounds, disjoint and not empty, and stay valid until the copy has run.
    /// An object is copied only to or from the host or another object.
    unsafe fn copy(
        &self,
        queue: RawQueue,
        to: Place,
        from: Place,
        bytes: usize,
        blocking: bool,
    ) -> Result<()>;
    /// The driver's images, if it has such things.
    fn images(&self) -> Option<&dyn Images> {
        None
    }
    /// Whether [`fill`](Self::fill) works on such memory.
    fn fills(&self, _storage: Storage) -> bool {
        true
    }
    /// The range is memory that the driver [fills](Self::fills), in bounds and not empty. It and
    /// its start are multiples of the pattern, which has 1, 2 or 4 bytes.
    unsafe fn fill(&self, queue: RawQueue, to: Place, pattern: &[u8], bytes: usize) -> Result<()>;
    /// The range is shared memory, in bounds and not empty.
    unsafe fn hint(&self, queue: RawQueue, address: u64, bytes: usize, hint: Hint) -> Result<()>;
}

/// # Safety
///
/// A launch copies its arguments before it returns, and concurrent launches of one kernel each get
/// their own.
pub(crate) unsafe trait Kernels {
    /// `None` if the program has no such kernel.
    unsafe fn create_kernel(
        &self,
        program: RawProgram,
        name: &str,
    ) -> Result<Option<(RawKernel, KernelInfo)>>;
    unsafe fn destroy_kernel(&self, kernel: RawKernel);
    /// The driver's graphs, if it has any that are worth using.
    fn graphs(&self) -> Option<&dyn Graphs>;
    /// Whether a launch must list the allocations that it reaches through stored pointers.
    fn lists_addresses(&self) -> bool;
    /// The arguments fit the kernel, running it is sound, and its memory lives until it has run.
    unsafe fn launch(&self, queue: RawQueue, launch: &Launch<'_>) -> Result<()>;
}

/// One graph is used by one thread at a time.
///
/// # Safety
///
/// A graph runs its nodes in order, and an update does not reach launches that are already queued.
pub(crate) unsafe trait Graphs {
    /// Whether a graph may hold a [`Node::Stage`] or a [`Node::Write`].
    fn can_stage(&self) -> bool;
    /// There is a node, and each is as a launch or a copy must be.
    unsafe fn create_graph(&self, nodes: &[Node<'_>]) -> Result<RawGraph>;
    /// Node `index` is no copy, and nor is `node`. Its kernel is still alive.
    unsafe fn update_graph(&self, graph: RawGraph, index: usize, node: &Node<'_>) -> Result<()>;
    /// Running each node is sound, and its memory lives until it has run.
    unsafe fn launch_graph(&self, queue: RawQueue, graph: RawGraph) -> Result<()>;
    /// Launches that are queued still run.
    unsafe fn destroy_graph(&self, graph: RawGraph);
}

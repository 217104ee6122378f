//! The traits that a back end implements. Each back end has one file for each trait.
//!
//! A `device` argument is a position among the context's devices. Every unsafe method requires that
//! its handles and memory come from this driver and are alive. A method's own comment gives any
//! further requirement, with the word "must".

use std::ffi::c_void;
use std::time::Duration;

use super::{
    Callback, Compile, Dependency, Hint, Images, KernelInfo, Launch, Memory, Node, Place, Programs,
    RawEvent, RawGraph, RawKernel, RawObject, RawProgram, RawQueue, Storage,
};
use crate::error::Result;

/// One open context of a driver. Any number of threads may call it at once.
pub(crate) trait Driver: Compile + Programs + Kernels + Memories + Queues {}

impl<T: Compile + Programs + Kernels + Memories + Queues> Driver for T {}

/// In-order queues, and the events that mark points in them.
///
/// # Safety
///
/// A queue must run its commands in order. Work may be reported as finished only when the device
/// has stopped touching its memory.
pub(crate) unsafe trait Queues {
    /// The driver's own handle of the context.
    fn native_context(&self) -> *mut c_void;
    /// Creates an in-order queue. Only the events of a `timed` queue can be timed.
    fn create_queue(&self, device: usize, timed: bool) -> Result<RawQueue>;
    /// Releases the queue. Work that is already queued still runs.
    unsafe fn destroy_queue(&self, queue: RawQueue);
    /// Sends the queued commands to the device, and does not wait for them.
    unsafe fn flush(&self, queue: RawQueue) -> Result<()>;
    /// Waits for every command that was queued before the call.
    unsafe fn finish(&self, queue: RawQueue) -> Result<()>;

    /// Records an event behind every command that is queued so far. Those commands will start
    /// without a further flush.
    unsafe fn record(&self, queue: RawQueue, timed: bool) -> Result<RawEvent>;
    unsafe fn release_event(&self, event: RawEvent);
    /// Whether the commands before the event have finished. Fails if one of them has failed.
    unsafe fn is_done(&self, event: RawEvent) -> Result<bool>;
    /// Blocks until the commands before the event have finished.
    unsafe fn wait(&self, event: RawEvent) -> Result<()>;
    /// Makes later commands on `queue` wait for `event`. The event may be released at once.
    unsafe fn queue_after(&self, queue: RawQueue, event: RawEvent) -> Result<()>;
    /// Calls `done` once the event has finished or failed, perhaps on a thread of the driver's.
    /// `done` must not panic, block or call a driver.
    unsafe fn notify(&self, event: RawEvent, done: Callback) -> Result<()>;
    /// The time between two events, which must both be timed and finished.
    unsafe fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration>;
}

/// Allocations, and the commands that copy and fill them.
///
/// # Safety
///
/// A command must touch only the ranges that it is given. A blocking command must have ended when
/// its call returns.
pub(crate) unsafe trait Memories {
    /// Allocates uninitialised memory, in a `storage` that the device supports. Returns `None` when
    /// there is no room.
    fn allocate(&self, device: usize, storage: Storage, bytes: usize) -> Result<Option<Memory>>;
    /// Makes a buffer object over host memory, or returns `None` if the driver has no such objects.
    /// The range must not be empty, and must stay valid for as long as commands use the object.
    unsafe fn wrap_host(&self, start: *mut u8, bytes: usize) -> Result<Option<RawObject>>;
    /// Frees memory, which must no longer be in use by any command.
    unsafe fn free(&self, memory: Memory);
    /// Queues a copy. Both ranges must be in bounds, disjoint and not empty, and must stay valid
    /// until the copy has run. If one end is a buffer object, the other must be the host or another
    /// buffer object.
    unsafe fn copy(
        &self,
        queue: RawQueue,
        to: Place,
        from: Place,
        bytes: usize,
        blocking: bool,
    ) -> Result<()>;
    /// The driver's support for images, if it has any.
    fn images(&self) -> Option<&dyn Images> {
        None
    }
    /// Whether [`fill`](Self::fill) works on such memory.
    fn fills(&self, _storage: Storage) -> bool {
        true
    }
    /// Queues a fill with a pattern of 1, 2 or 4 bytes. The range must be in bounds, not empty, and
    /// in memory that the driver [fills](Self::fills). Its start and its length must be multiples
    /// of the pattern's size.
    unsafe fn fill(&self, queue: RawQueue, to: Place, pattern: &[u8], bytes: usize) -> Result<()>;
    /// Passes on a hint about a range, which must be shared memory, in bounds and not empty.
    unsafe fn hint(&self, queue: RawQueue, address: u64, bytes: usize, hint: Hint) -> Result<()>;
}

/// Kernels and their launches.
///
/// # Safety
///
/// A launch must copy its arguments before it returns. Concurrent launches of one kernel must each
/// get their own arguments.
pub(crate) unsafe trait Kernels {
    /// Creates the kernel whose symbol is `name`, or returns `None` if the program has no such
    /// kernel. The program must outlive the kernel.
    unsafe fn create_kernel(
        &self,
        program: RawProgram,
        name: &str,
    ) -> Result<Option<(RawKernel, KernelInfo)>>;
    unsafe fn destroy_kernel(&self, kernel: RawKernel);
    /// The driver's support for graphs, if its graphs are faster than plain launches.
    fn graphs(&self) -> Option<&dyn Graphs>;
    /// Whether a launch must list the allocations that it reaches through stored pointers.
    fn lists_addresses(&self) -> bool;
    /// How many groups of `items` work-items, each with `group_bytes` more group memory than the
    /// kernel declares, the device can hold at once. The device must have cooperative launches.
    unsafe fn resident_groups(
        &self,
        kernel: RawKernel,
        items: usize,
        group_bytes: usize,
    ) -> Result<usize>;
    /// Queues a launch. The arguments must fit the kernel, running the kernel must be sound, and
    /// the memory that it uses must live until it has run.
    unsafe fn launch(&self, queue: RawQueue, launch: &Launch<'_>) -> Result<()>;
}

/// Sets of commands that are built once and launched many times. A graph must be used by only
/// one thread at a time.
///
/// # Safety
///
/// A graph must keep to its dependencies, and count as one command of its queue. An update must not
/// affect launches of the graph that are already queued.
pub(crate) unsafe trait Graphs {
    /// Whether a graph may hold a [`Node::Stage`] or a [`Node::Write`].
    fn can_stage(&self) -> bool;
    /// Builds a graph of at least one node. Each node must meet the requirements of
    /// [`Kernels::launch`], [`Memories::copy`] or [`Memories::fill`]. Each dependency must lead
    /// from an earlier node to a later one, and the list must be sorted by the later node.
    unsafe fn create_graph(
        &self,
        nodes: &[Node<'_>],
        dependencies: &[Dependency],
    ) -> Result<RawGraph>;
    /// Replaces node `index` with `node`, which must be of the same variant. Two launches must
    /// agree in `is_cooperative` and `starts_early`, and the kernels of both must still be alive.
    /// The driver may refuse to update a copy or a fill.
    unsafe fn update_graph(&self, graph: RawGraph, index: usize, node: &Node<'_>) -> Result<()>;
    /// Queues the graph. Running each node must be sound, and the memory that a node uses must live
    /// until the node has run.
    unsafe fn launch_graph(&self, queue: RawQueue, graph: RawGraph) -> Result<()>;
    /// Releases the graph. Launches of it that are already queued still run.
    unsafe fn destroy_graph(&self, graph: RawGraph);
}

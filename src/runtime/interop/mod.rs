//! Shares contexts, queues and memory with opencl3, cudarc and code that calls the drivers
//! directly.
//!
//! devcopy orders only the work that it knows of. So memory is *adopted*, after which devcopy alone
//! uses it, or *lent*, for commands that other code puts on one of devcopy's queues.

#[cfg(feature = "cudarc")]
mod cuda;
#[cfg(feature = "opencl")]
mod opencl;

use std::ffi::c_void;
use std::slice;
use std::sync::atomic::Ordering;

use super::allocation::{Allocation, Claim, Use};
use super::context::Context;
use super::memory::View;
use super::queue::Queue;
use super::submission::{QueueInner, SpareUses, pack};
use crate::backend::Place;
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::pack::ArgBlock;

/// The driver's own address or handle for a view's first element. Use it to call another library,
/// such as cuBLAS, on devcopy's memory.
///
/// ```
/// use devcopy::{Context, NativeMemory};
///
/// let context = Context::new()?;
/// let buffer = context.buffer::<f32>(4)?;
/// context.queue()?.lend(buffer.view(), |view, _stream| {
///     // Another library would queue its work on `_stream` here.
///     if let NativeMemory::Address(address) = view.native() {
///         assert_eq!(Some(address), buffer.address());
///     }
/// })?;
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [working beside other crates](crate::manual::interop).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NativeMemory {
    /// A `CUdeviceptr`, or an SVM or USM pointer.
    Address(u64),
    /// A place in a `cl_mem`.
    Object {
        /// The `cl_mem`. It is not retained for you.
        handle: *mut c_void,
        /// The distance in bytes from its start.
        offset: usize,
    },
}

impl<T, M, L> View<'_, T, M, L> {
    /// The driver's address or handle for this memory. Use the result inside [`Queue::lend`].
    pub fn native(&self) -> NativeMemory {
        match self.region().place() {
            Place::Object(object, offset) => NativeMemory::Object {
                handle: object.0,
                offset,
            },
            _ => NativeMemory::Address(self.region().address),
        }
    }
}

impl Context {
    /// The `cl_context` or `CUcontext`. It lives as long as this context does.
    pub fn native(&self) -> *mut c_void {
        self.inner().driver().native_context()
    }
}

impl Queue {
    /// Lets other code queue commands on `views`, ordered as a launch with those views would be.
    ///
    /// `views` is a view, or anything `DeviceCopy` that holds views. `enqueue` receives `views` and
    /// this queue's `cl_command_queue` or `CUstream`. The closure's calls into the driver are
    /// sound, as far as devcopy is concerned, if they
    ///
    /// - touch devcopy's memory only through those views, as each allows, and leave valid elements;
    /// - put all such work on that queue before `enqueue` returns; and
    /// - release or destroy none of the handles.
    ///
    /// OpenCL does not let two queues use one allocation while either writes it. So until `enqueue`
    /// returns, no other queue may use another part of a view's allocation. On NVIDIA's OpenCL
    /// small buffers share an allocation, while each [`Usm`](crate::Usm) has its own.
    ///
    /// Until `enqueue` returns, a replay that conflicts with the views fails with [`Error::InUse`].
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the queue is out of order, and [`Error::Foreign`] if a view is of
    /// another context.
    pub fn lend<V: DeviceCopy, R>(
        &self,
        views: V,
        enqueue: impl FnOnce(&V, *mut c_void) -> R,
    ) -> Result<R> {
        let queue = self.inner();
        let [stream] = &queue.streams[..] else {
            return Err(Error::Invalid("only an in-order queue can be lent".into()));
        };
        let values = slice::from_ref(&views);
        let needs = pack(
            &queue.context,
            values,
            &mut ArgBlock::new(),
            &mut SpareUses::default(),
        );
        let _loan = Loan::begin(queue, &needs.uses);
        queue.order(&needs.uses)?;
        Ok(enqueue(&views, stream.raw.0))
    }

    /// A queue over another library's in-order queue, which `keeper` keeps alive.
    #[cfg(any(feature = "opencl", feature = "cudarc"))]
    fn adopted(
        context: &Context,
        raw: crate::backend::RawQueue,
        device: usize,
        keeper: super::ordering::Keeper,
    ) -> Self {
        let stream = context.inner().streams.adopt(raw, device, keeper);
        Self::new(QueueInner::new(context.inner(), vec![stream]))
    }
}

/// Claims memory for as long as other code may queue commands on it.
struct Loan<'a> {
    queue: &'a QueueInner,
    uses: &'a [Use<'a>],
}

impl<'a> Loan<'a> {
    fn begin(queue: &'a QueueInner, uses: &'a [Use<'a>]) -> Self {
        queue.loans.fetch_add(1, Ordering::Relaxed);
        let loan = Self { queue, uses };
        for (allocation, claim) in loan.claims() {
            allocation.claim(claim);
        }
        loan
    }

    fn claims(&self) -> impl Iterator<Item = (&Allocation, Claim)> {
        let reached = self.uses.iter().flat_map(|used| used.with_reached());
        reached.map(|Use { region, writes, .. }| (region.allocation, Claim::Loan { writes }))
    }
}

impl Drop for Loan<'_> {
    /// Stamps the memory again, behind the other code's commands. This runs even after a panic.
    fn drop(&mut self) {
        // The error can be ignored. Either the same call failed at the start of the loan, and
        // `lend` returns that error, or the context is lost, which every later call reports.
        let _ = self.queue.order(self.uses);
        for (allocation, claim) in self.claims() {
            allocation.claims.end(claim);
        }
        self.queue.loans.fetch_sub(1, Ordering::Relaxed);
    }
}

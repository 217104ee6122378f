//! Working beside opencl3, cudarc and the raw drivers.
//!
//! devcopy orders only the work that it knows of. So memory is *adopted*, after which devcopy alone
//! uses it, or *lent*, for commands that other code puts on one of devcopy's queues.

#[cfg(feature = "cudarc")]
mod cuda;
mod external;
#[cfg(feature = "opencl")]
mod opencl;

use std::ffi::c_void;
use std::slice;

pub use external::ExternalBuffer;

use super::memory::{Claim, Tracker};
use super::{Context, Queue, View};
use crate::backend::Place;
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::pack::ArgBlock;

/// Where the driver has a view's first element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// The driver's name for this memory. Use it inside [`Queue::lend`].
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
        self.driver().native_context()
    }
}

impl Queue {
    /// Lets other code queue commands on `views`, ordered as a launch of them would be.
    ///
    /// `views` is a view, or anything `DeviceCopy` that holds views. `enqueue` gets it back, with
    /// this queue's `cl_command_queue` or `CUstream`. Its calls into the driver are sound, as far
    /// as devcopy is concerned, if they
    ///
    /// - touch devcopy's memory only through those views, as each allows, and leave valid elements;
    /// - put all such work on that queue before `enqueue` returns; and
    /// - release or destroy none of the handles.
    ///
    /// Until `enqueue` returns, a replay that conflicts with the views is refused.
    ///
    /// # Errors
    ///
    /// If the queue is out of order, or a view is of another context.
    pub fn lend<V: DeviceCopy, R>(
        &self,
        views: V,
        enqueue: impl FnOnce(&V, *mut c_void) -> R,
    ) -> Result<R> {
        /// Stamps the views when the other code's commands are all queued, even after a panic.
        struct Return<'a>(&'a dyn Fn());

        impl Drop for Return<'_> {
            fn drop(&mut self) {
                (self.0)();
            }
        }

        let [lane] = &self.lanes[..] else {
            return Err(Error::Invalid("only an in-order queue can be lent".into()));
        };
        let mut tracker = Tracker::new(self.context(), Vec::new());
        tracker.pack(slice::from_ref(&views), &mut ArgBlock::new());
        let stamp = || self.submit(&tracker.uses, |_| Ok(())).map(drop);
        let loans = || {
            let uses = tracker.uses.iter().flat_map(|used| used.with_reached());
            uses.map(|used| {
                (
                    used.region.allocation,
                    Claim::Loan {
                        writes: used.writes,
                    },
                )
            })
        };
        loans().for_each(|(allocation, loan)| allocation.claim(loan));
        let give_back = || {
            // This fails only as the first did, or in a context that is lost, which every later
            // call reports.
            let _ = stamp();
            loans().for_each(|(allocation, loan)| allocation.claims.end(loan));
        };
        let _return = Return(&give_back);
        stamp()?;
        Ok(enqueue(&views, lane.raw.0))
    }
}

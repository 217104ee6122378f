//! One piece of device memory, and all that the runtime knows about its use.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::{mem, ptr};

use super::claims::{Claim, Claims};
use super::heap::Origin;
use super::{ContextInner, MAX_ALIGN, Moment, Region, Request};
use crate::backend::{Memory, Storage};
use crate::error::{Error, Limit, Owner, Result};
use crate::runtime::ordering::{AccessClock, Stream};

/// Stamping the allocation for a launch touches only the first cache line of `clock`. Making a view
/// reads `start`, `bytes` and `claims`, so those lie together.
#[repr(C)]
pub(crate) struct Allocation {
    /// The allocation's own clock, which the fast path stamps. A part of a slab never takes that
    /// path, so all other code asks [`ordering_clock`](Self::ordering_clock).
    pub clock: AccessClock,
    pub memory: Memory,
    /// The address of the first byte in use. It lies past the start of `memory` in a part of a
    /// slab, and may do so for alignment.
    pub start: u64,
    pub bytes: usize,
    pub claims: Claims,
    pub context: Arc<ContextInner>,
    /// The position of the device that the allocation was made for.
    pub device: usize,
    /// For a table, the allocations that its own views point to.
    pub targets: Box<[TableTarget]>,
    /// The number of [captures](Self::capture) that have not been released.
    captures: AtomicUsize,
    /// Whether a [split](Self::note_split) has captured the allocation permanently.
    is_split: AtomicBool,
    /// The context's count of runs when the host last wrote the memory.
    written_in: AtomicU64,
    /// Whether only `device` may use the memory.
    is_private: bool,
    /// Whether the memory stands for a slice that a scope has borrowed.
    pub is_lent: bool,
    /// Whether the memory is an OpenCL object whose flags forbid copies to the host, or from it.
    pub(super) is_closed_to_host: bool,
    origin: Origin,
    this: Weak<Self>,
}

/// An allocation that the views in a table point to.
pub(crate) struct TableTarget {
    pub allocation: Arc<Allocation>,
    /// Whether any of those views writes.
    pub writes: bool,
}

impl Allocation {
    /// Uninitialised memory from the heap. The caller writes all of it before anyone can read it.
    pub fn new(context: &Arc<ContextInner>, request: Request) -> Result<Arc<Self>> {
        let bytes = request.bytes as u64;
        let (memory, origin) = match context.slabs.take(context, &request)? {
            Some(part) => (part.slab().memory, Origin::Slab(part)),
            None => Self::own_memory(context, &request)?,
        };
        context.allocated_bytes.fetch_add(bytes, Ordering::Relaxed);
        Ok(Self::from_memory(context, memory, origin, request))
    }

    /// A block of the heap that has room for `request`.
    fn own_memory(context: &ContextInner, request: &Request) -> Result<(Memory, Origin)> {
        let info = context.info(request.device);
        // The largest alignment that this storage supports, and the alignment that the driver gives
        // without being asked.
        let (max_align, natural_align) = match request.storage {
            Storage::Object => (info.base_align, info.base_align),
            Storage::Addressed(_) => (MAX_ALIGN, 64),
            Storage::Pinned => (MAX_ALIGN, 1),
        };
        Limit::Alignment.check(request.align, max_align)?;
        let slack = if request.align > natural_align {
            request.align
        } else {
            0
        };
        let no_room = || Error::OutOfMemory {
            kernel: None,
            bytes: request.bytes as u128,
            largest: info.largest_allocation,
        };
        let largest = info.largest_allocation as usize;
        let needed = request.bytes.checked_add(slack);
        let needed = needed.filter(|&needed| needed <= largest);
        let needed = needed.ok_or_else(no_room)?;
        let take = || {
            context
                .heap
                .take(request.storage, request.device, needed, largest)
        };
        let (memory, capacity) = match take()? {
            // A run keeps the buffers that its closure has dropped, which plain code would reuse.
            None if context.streams.shed_held() => take()?,
            taken => taken,
        }
        .ok_or_else(no_room)?;
        Ok((memory, Origin::Heap { capacity }))
    }

    /// Takes over `memory`, which holds the bytes of `request` from its first aligned address on.
    pub(super) fn from_memory(
        context: &Arc<ContextInner>,
        memory: Memory,
        origin: Origin,
        request: Request,
    ) -> Arc<Self> {
        // Three kinds of allocation never take the fast path. Private memory must be checked
        // against the queue's device. A table's targets must be stamped too. An OpenCL object from
        // outside the heap must be refused wherever the kernel needs an address.
        let needs_more_than_a_stamp = request.is_private && context.devices.len() > 1
            || !request.targets.is_empty()
            || memory.storage == Storage::Object && matches!(origin, Origin::Driver);
        let part_start = match &origin {
            Origin::Slab(part) => Some(part.start()),
            _ => None,
        };
        let allocation = Arc::new_cyclic(|this| Self {
            clock: AccessClock::new(context.link.key),
            memory,
            start: part_start.unwrap_or(memory.address.next_multiple_of(request.align as u64)),
            bytes: request.bytes,
            claims: Claims::default(),
            context: Arc::clone(context),
            device: request.device,
            targets: request.targets,
            captures: AtomicUsize::new(0),
            is_split: AtomicBool::new(false),
            written_in: AtomicU64::new(0),
            is_private: request.is_private,
            is_lent: request.is_lent,
            is_closed_to_host: request.is_closed_to_host,
            origin,
            this: this.clone(),
        });
        if needs_more_than_a_stamp {
            allocation.clock.close_fast_path();
        }
        // No borrow keeps the uses of two parts of a slab apart.
        if part_start.is_some() {
            allocation.capture();
        }
        context.index.insert(&allocation);
        allocation
    }

    /// The clock that orders the allocation's uses, which is its slab's if it has one.
    #[inline]
    pub fn ordering_clock(&self) -> &AccessClock {
        match &self.origin {
            Origin::Slab(part) => &part.slab().clock,
            _ => &self.clock,
        }
    }

    /// Whether the allocation [stands for a program's variables](Self::of_variables).
    pub fn is_variables(&self) -> bool {
        matches!(self.origin, Origin::Program)
    }

    #[inline]
    pub fn whole(&self) -> Region<'_> {
        Region {
            allocation: self,
            address: self.start,
            bytes: self.bytes,
        }
    }

    /// A new `Arc` that shares ownership of the allocation.
    pub fn to_arc(&self) -> Arc<Self> {
        self.this
            .upgrade()
            .expect("an allocation that is borrowed is alive")
    }

    #[inline]
    pub fn belongs_to(&self, context: &ContextInner) -> bool {
        ptr::eq(&*self.context, context)
    }

    /// Fails with [`Error::Foreign`] unless the allocation is of `context`. `name` names the memory
    /// in the error.
    #[inline]
    pub fn check_context(&self, context: &ContextInner, name: impl Fn() -> String) -> Result<()> {
        if self.belongs_to(context) {
            return Ok(());
        }
        Err(Error::Foreign {
            kernel: None,
            what: name(),
            owner: Owner::Context,
        })
    }

    /// Fails with [`Error::Foreign`] unless the device at position `device` of `context` may use
    /// the memory. `name` names the memory in the error.
    #[inline]
    pub fn check_reachable(
        &self,
        context: &ContextInner,
        device: usize,
        name: impl Fn() -> String,
    ) -> Result<()> {
        self.check_context(context, &name)?;
        if self.is_private && self.device != device {
            return Err(Error::Foreign {
                kernel: None,
                what: name(),
                owner: Owner::Device,
            });
        }
        Ok(())
    }

    /// Blocks until the host may read the memory or, if `writes`, also write it.
    pub fn wait(&self, writes: bool) -> Result<()> {
        if writes {
            self.note_host_write();
        }
        // Every stream is waited for even after an error, because the memory may be a borrowed
        // slice.
        let waited = self
            .running(writes)
            .map(|(stream, _)| stream.finish())
            .fold(Ok(()), Result::and);
        self.context.collect();
        waited.and(self.context.link.check())
    }

    /// Notes that the memory gets contents that no command on a user's queue gives it.
    pub fn note_host_write(&self) {
        let runs = self.context.runs.load(Ordering::Relaxed);
        self.written_in.store(runs, Ordering::Relaxed);
    }

    /// Whether the host has made or written the contents since `moment`.
    #[inline]
    pub fn is_written_since(&self, moment: Moment) -> bool {
        self.written_in.load(Ordering::Relaxed) >= moment.runs
    }

    /// The streams that a read or a write must wait for, each with the number of its conflicting
    /// command.
    fn running(&self, writes: bool) -> impl Iterator<Item = (Arc<Stream>, u64)> {
        self.ordering_clock()
            .conflicts(writes)
            .filter_map(|stamp| Some((self.context.streams.running(stamp)?, stamp.number)))
    }

    /// Fails unless a recording of `context` may keep the allocation. `name` names the memory in
    /// the error.
    #[inline]
    pub fn check_capture(&self, context: &ContextInner, name: impl Fn() -> String) -> Result<()> {
        self.check_context(context, &name)?;
        if self.is_lent {
            return Err(Error::Invalid(format!(
                "{} is lent only until its scope ends, so it cannot be kept",
                name()
            )));
        }
        Ok(())
    }

    /// Notes that the memory may now be used without a borrow, as a recording uses it.
    ///
    /// Until each capture is released, every use of the memory takes the context's capture lock.
    pub fn capture(&self) {
        self.captures.fetch_add(1, Ordering::AcqRel);
        self.clock.close_fast_path();
    }

    pub fn release_capture(&self) {
        self.captures.fetch_sub(1, Ordering::AcqRel);
        self.clock.reopen_fast_path();
    }

    #[inline]
    pub fn is_captured(&self) -> bool {
        self.captures.load(Ordering::Acquire) > 0
    }

    /// Notes that threads may now write different parts of the memory at once.
    ///
    /// OpenCL does not let two queues write one allocation at the same time, and no borrow keeps
    /// such threads apart. So on OpenCL the allocation counts as captured from now on.
    pub fn note_split(&self) {
        let must_take_turns = self
            .context
            .has_quirk(|quirks| quirks.forbids_concurrent_writes);
        if must_take_turns
            && !self.is_split.load(Ordering::Relaxed)
            && !self.is_split.swap(true, Ordering::Relaxed)
        {
            self.capture();
        }
    }

    /// Begins a map or a loan. Until the claim ends, a replay that conflicts with it is refused.
    pub fn claim(&self, claim: Claim) {
        let _between_replays = self.is_captured().then(|| self.context.lock_captured());
        self.claims.begin(claim);
    }

    /// Notes that safe code is about to get a slice that lies in the memory itself.
    pub fn note_map_in_place(&self) {
        self.context.index.note_map_in_place();
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.context.index.remove(self);
        // The origin is taken first. A part of a slab then reads its own clock, which is empty, and
        // so does not wait for the slab's commands or send those that a run holds back.
        let origin = mem::replace(&mut self.origin, Origin::Driver);
        let running: Vec<_> = self.running(true).collect();
        self.context.heap.retire(self, origin, &running);

        // A chain of tables is dropped in a loop. If each table dropped the next, a long chain
        // would overflow the stack.
        let mut targets = mem::take(&mut self.targets).into_vec();
        while let Some(target) = targets.pop() {
            if let Some(mut last_owner) = Arc::into_inner(target.allocation) {
                targets.extend(mem::take(&mut last_owner.targets));
            }
        }
    }
}

//! Allocations over memory that does not come from the heap: images, lent slices, the buffers of
//! other libraries, and the variables of programs.

use std::sync::Arc;

use bytemuck::Pod;

use super::heap::{Origin, made_up_address};
use super::{Allocation, ContextInner, MAX_ALIGN, Request, find_anywhere};
use crate::backend::{Memory, MemoryKind, RawObject, Storage};
use crate::error::Result;
use crate::runtime::ordering::{Stamp, StreamClock};

impl Allocation {
    /// Takes over one reference to an OpenCL buffer or image of `bytes`.
    pub fn of_object(
        context: &Arc<ContextInner>,
        object: RawObject,
        bytes: usize,
        is_closed_to_host: bool,
    ) -> Arc<Self> {
        let memory = Memory {
            storage: Storage::Object,
            address: made_up_address(bytes),
            object,
        };
        let request = Request {
            is_closed_to_host,
            ..Request::new(Storage::Object, 0, bytes)
        };
        Self::adopt(context, memory, Origin::Driver, request)
    }

    /// Device memory that lives as long as `keeper`.
    #[cfg(feature = "cudarc")]
    pub fn kept_by(
        context: &Arc<ContextInner>,
        address: u64,
        bytes: usize,
        keeper: crate::runtime::ordering::Keeper,
    ) -> Arc<Self> {
        let memory = Memory {
            storage: Storage::Addressed(MemoryKind::Device),
            address,
            object: RawObject::NULL,
        };
        let request = Request::new(memory.storage, 0, bytes);
        Self::adopt(context, memory, Origin::Kept { _keeper: keeper }, request)
    }

    /// Stands for all variables of a program, which the commands `last_uses` may still be writing.
    ///
    /// The variables lie wherever the driver has put them. So the allocation is empty and starts at
    /// address zero, and the region of a variable lies beyond its end. Nothing borrows the
    /// variables, so the allocation is captured for good.
    pub fn of_variables(context: &Arc<ContextInner>, last_uses: &[Stamp]) -> Arc<Self> {
        // Some drivers are given the address of each allocation that a launch uses. An object is
        // left out of that list, so those drivers never see the address zero.
        let storage = if context.driver().lists_addresses() {
            Storage::Object
        } else {
            Storage::Addressed(MemoryKind::Device)
        };
        let memory = Memory {
            storage,
            address: 0,
            object: RawObject::NULL,
        };
        let request = Request::new(storage, 0, 0);
        let allocation = Self::from_memory(context, memory, Origin::Program, request);
        allocation.capture();
        // A stream may be named twice, and its stamp must only grow.
        let mut last_uses = last_uses.to_vec();
        last_uses.sort_unstable_by_key(|last| last.number);
        for last in last_uses {
            let clock = StreamClock::new(context.link.key, last.stream);
            allocation.clock.stamp(&clock.command(last.number), true);
        }
        allocation
    }

    /// An allocation that initially holds the values in `host`. The allocation wraps `host` itself
    /// if the driver allows that, and is otherwise a copy.
    ///
    /// # Safety
    ///
    /// `host` is valid, and the host leaves it alone, for as long as commands use the allocation.
    pub unsafe fn lending<T: Pod>(
        context: &Arc<ContextInner>,
        host: *mut [T],
    ) -> Result<Arc<Self>> {
        let request = Request {
            is_lent: true,
            ..Request::array::<T>(context, host.len())?
        };
        let start = host.cast::<u8>();
        // An object over SVM must be released before the SVM is freed. That cannot be promised,
        // because the buffer that owns this allocation may be forgotten.
        let may_wrap = request.bytes > 0 && find_anywhere(start.addr() as u64).is_none();
        let wrapped = if may_wrap {
            // SAFETY: the caller vouches for the range, which is not empty.
            unsafe { context.driver().wrap_host(start, request.bytes) }?
        } else {
            None
        };
        let Some(object) = wrapped else {
            let copy = Self::new(context, request)?;
            // SAFETY: the caller vouches for the slice, and no command uses it yet.
            let values = unsafe { &*host };
            copy.whole().upload_bytes(bytemuck::cast_slice(values))?;
            return Ok(copy);
        };
        // The made-up address is only as aligned as the real one, so that a cast's alignment check
        // gives the answer that holds for the real address.
        let skew = start.addr() % MAX_ALIGN;
        let memory = Memory {
            storage: Storage::Object,
            address: made_up_address(skew + request.bytes) + skew as u64,
            object,
        };
        Ok(Self::adopt(context, memory, Origin::Driver, request))
    }

    fn adopt(
        context: &Arc<ContextInner>,
        memory: Memory,
        origin: Origin,
        request: Request,
    ) -> Arc<Self> {
        // This memory counts against the heap's bound once it is dropped. So adopting memory waits
        // for room, as allocating does.
        context.heap.make_room(|_| false);
        Self::from_memory(context, memory, origin, request)
    }
}

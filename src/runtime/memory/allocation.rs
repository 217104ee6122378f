//! One piece of device memory, and all that the runtime knows about its use.

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use bytemuck::Pod;

use super::Region;
use super::claims::{Claim, Claims};
use super::heap::with_address;
use super::locate::find_anywhere;
use crate::backend::{Memory, MemoryKind, RawObject, Storage, lock};
use crate::error::{Error, Limit, Result};
use crate::runtime::queue::{Lane, Stamps};
use crate::runtime::{Context, Queue};

/// The largest alignment of any type or allocation.
pub(crate) const MAX_ALIGN: usize = 1 << 16;

/// A usual launch reads only the first cache line of `stamps`.
#[repr(C)]
pub(crate) struct Allocation {
    pub stamps: Stamps,
    pub context: Context,
    /// The position of the device that it was made for.
    pub device: usize,
    /// How many recordings hold it, plus one if it is split.
    captures: AtomicUsize,
    /// Whether parts of it have been given out for writing, on a driver that needs those to take
    /// turns.
    split: AtomicBool,
    /// For a table, the allocations that its own views point to, and whether the views write them.
    pub targets: Box<[(Arc<Allocation>, bool)]>,
    /// Whether only that device may use it.
    exclusive: bool,
    pub memory: Memory,
    /// The first byte in use, which alignment may put past the start of `memory`.
    pub start: u64,
    pub bytes: usize,
    /// Making a view reads this, so it lies beside `start` and `bytes`.
    pub claims: Claims,
    origin: Origin,
    /// Whether it is an object whose flags forbid copies to the host, or from it.
    pub closed_to_host: bool,
    /// Whether it stands for a slice that a scope has borrowed.
    lent: bool,
    this: Weak<Self>,
}

/// Where the memory came from, and so where it goes.
pub(crate) enum Origin {
    /// The context's heap gave this many bytes.
    Heap(usize),
    /// The driver frees it, and it is not reused.
    Driver,
    /// It lives as long as this value.
    #[cfg_attr(
        not(feature = "cudarc"),
        expect(dead_code, reason = "only cudarc's memory has an owner")
    )]
    Owner { _value: Box<dyn Any + Send + Sync> },
}

pub(crate) struct Request {
    pub storage: Storage,
    pub device: usize,
    pub bytes: usize,
    pub align: usize,
    pub exclusive: bool,
    pub lent: bool,
    pub closed_to_host: bool,
    pub targets: Box<[(Arc<Allocation>, bool)]>,
}

impl Request {
    pub fn new(storage: Storage, device: usize, bytes: usize) -> Self {
        Self {
            storage,
            device,
            bytes,
            align: 1,
            exclusive: false,
            lent: false,
            closed_to_host: false,
            targets: Box::default(),
        }
    }

    /// Room for a functor that a kernel on `device` is given a pointer to.
    pub fn functor(context: &Context, device: usize, bytes: usize, align: usize) -> Self {
        let info = context.devices()[device].0;
        // OpenCL drivers write to a buffer object fastest, but cannot align one further.
        let as_object = info.quirks.writes_objects_fastest
            && (align <= info.base_align || !context.has_addresses());
        let storage = if as_object {
            Storage::Object
        } else {
            Self::buffer_storage(context)
        };
        Self {
            align,
            ..Self::new(storage, device, bytes)
        }
    }

    /// Room for `len` values of `T`, in the memory that suits a buffer best.
    pub fn array<T>(context: &Context, len: usize) -> Result<Self> {
        let storage = Self::buffer_storage(context);
        let bytes = len as u128 * size_of::<T>() as u128;
        let too_many = |_| Error::OutOfMemory {
            bytes,
            largest: context.device().max_allocation_bytes(),
        };
        Ok(Self {
            align: align_of::<T>(),
            ..Self::new(storage, 0, bytes.try_into().map_err(too_many)?)
        })
    }

    /// Memory that all of the context's devices can use.
    fn buffer_storage(context: &Context) -> Storage {
        match context.devices() {
            _ if !context.has_addresses() => Storage::Object,
            [_, _, ..] if context.support(MemoryKind::Shared).is_some() => {
                Storage::Addressed(MemoryKind::Shared)
            }
            _ => Storage::Addressed(MemoryKind::Device),
        }
    }
}

impl Allocation {
    /// Uninitialised memory. The caller writes all of it before anyone can read it.
    pub fn new(context: &Context, request: Request) -> Result<Arc<Self>> {
        let Request {
            storage,
            device,
            bytes,
            align,
            ..
        } = request;
        let info = context.devices()[device].0;
        Limit::Alignment.check(
            align,
            if storage == Storage::Object {
                info.base_align
            } else {
                MAX_ALIGN
            },
        )?;
        // Drivers state an alignment for objects, keep this much for addresses, and promise none
        // for a mapping.
        let kept = if storage == Storage::Pinned { 1 } else { 64 };
        let slack = if storage == Storage::Object || align <= kept {
            0
        } else {
            align
        };
        let no_room = || Error::OutOfMemory {
            bytes: bytes as u128,
            largest: info.largest_allocation,
        };
        let needed = bytes
            .checked_add(slack)
            .filter(|&needed| needed as u64 <= info.largest_allocation);
        let (memory, capacity) = context
            .0
            .heap
            .take(context, storage, device, needed.ok_or_else(no_room)?)?
            .ok_or_else(no_room)?;
        Ok(Self::around(
            context,
            memory,
            Origin::Heap(capacity),
            request,
        ))
    }

    /// Takes over one reference to a buffer or image of `bytes`.
    pub fn of_object(
        context: &Context,
        object: RawObject,
        bytes: usize,
        closed_to_host: bool,
    ) -> Arc<Self> {
        let memory = with_address(
            Memory {
                storage: Storage::Object,
                address: 0,
                object,
            },
            bytes,
        );
        Self::around(
            context,
            memory,
            Origin::Driver,
            Request {
                closed_to_host,
                ..Request::new(Storage::Object, 0, bytes)
            },
        )
    }

    /// Device memory that lives as long as `owner`.
    #[cfg(feature = "cudarc")]
    pub fn kept_by(
        context: &Context,
        address: u64,
        bytes: usize,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Arc<Self> {
        let memory = Memory {
            storage: Storage::Addressed(MemoryKind::Device),
            address,
            object: RawObject::NULL,
        };
        Self::around(
            context,
            memory,
            Origin::Owner { _value: owner },
            Request::new(memory.storage, 0, bytes),
        )
    }

    /// Memory that starts with the values in `host`, and that lies there if the driver allows.
    ///
    /// # Safety
    ///
    /// `host` is valid, and the host leaves it alone, for as long as commands use the allocation.
    pub unsafe fn lending<T: Pod>(context: &Context, host: *mut [T]) -> Result<Arc<Self>> {
        let request = Request {
            lent: true,
            ..Request::array::<T>(context, host.len())?
        };
        let start = host.cast::<u8>();
        let bytes = request.bytes;
        // An object over SVM would have to go before that is freed, and this one can be forgotten.
        let may_wrap = bytes > 0 && find_anywhere(start.addr() as u64).is_none();
        // SAFETY: the caller vouches for the range, which is not empty.
        let wrapped = may_wrap
            .then(|| unsafe { context.driver().wrap_host(start, bytes) })
            .transpose()?;
        let Some(object) = wrapped.flatten() else {
            let allocation = Self::new(context, request)?;
            // SAFETY: the caller vouches for the slice, and nothing uses it yet.
            return allocation
                .whole()
                .upload_bytes(bytemuck::cast_slice(unsafe { &*host }))
                .map(|()| allocation);
        };
        // The made-up address is only as aligned as the real one, so that casts are judged rightly.
        let skew = start.addr() % MAX_ALIGN;
        let memory = with_address(
            Memory {
                storage: Storage::Object,
                address: 0,
                object,
            },
            skew + bytes,
        );
        Ok(Self::around(
            context,
            Memory {
                address: memory.address + skew as u64,
                ..memory
            },
            Origin::Driver,
            request,
        ))
    }

    /// `memory` holds the bytes of `request` from its first address with that alignment.
    fn around(context: &Context, memory: Memory, origin: Origin, request: Request) -> Arc<Self> {
        let Request {
            device,
            bytes,
            align,
            exclusive,
            lent,
            closed_to_host,
            targets,
            ..
        } = request;
        if !matches!(origin, Origin::Heap(_)) {
            context.0.heap.make_room(&context.0.link, |_| false);
        }
        let allocation = Arc::new_cyclic(|this| Self {
            stamps: Stamps::new(
                context.0.key,
                if matches!(memory.storage, Storage::Addressed(_)) {
                    memory.address
                } else {
                    0
                },
            ),
            context: context.clone(),
            device,
            captures: AtomicUsize::new(0),
            split: AtomicBool::new(false),
            targets,
            exclusive,
            memory,
            start: memory.address.next_multiple_of(align as u64),
            bytes,
            claims: Claims::default(),
            origin,
            closed_to_host,
            lent,
            this: this.clone(),
        });
        let has_no_address =
            memory.storage == Storage::Object && matches!(allocation.origin, Origin::Driver);
        if exclusive && context.devices().len() > 1
            || !allocation.targets.is_empty()
            || has_no_address
        {
            allocation.stamps.set_unusual(true);
        }
        context.0.heap.index.insert(&allocation);
        allocation
    }

    #[inline]
    pub fn whole(&self) -> Region<'_> {
        Region {
            allocation: self,
            address: self.start,
            bytes: self.bytes,
        }
    }

    pub fn share(&self) -> Arc<Self> {
        self.this
            .upgrade()
            .expect("an allocation that is borrowed is alive")
    }

    /// What the allocation belongs to that `queue` does not, if anything.
    #[inline]
    pub fn refuses(&self, queue: &Queue) -> Option<crate::Owner> {
        if self.context != *queue.context() {
            Some(crate::Owner::Context)
        } else {
            (self.exclusive && self.device != queue.position()).then_some(crate::Owner::Device)
        }
    }

    /// A queue for what the user has named none for.
    pub fn service_queue(&self) -> Result<Queue> {
        Queue::for_service(&self.context, self.device)
    }

    /// Blocks until the host may read the memory, or also write it.
    pub fn wait(&self, writes: bool) -> Result<()> {
        let link = &self.context.0.link;
        // Every lane is waited for, whatever an earlier one said: the memory may be a borrowed
        // slice.
        let waited = self
            .running(writes)
            .map(|(lane, _)| lane.finish())
            .fold(Ok(()), Result::and);
        link.collect();
        waited.and(link.check())
    }

    /// The lanes that a read or a write must wait for, each with the number of its conflicting
    /// command.
    fn running(&self, writes: bool) -> impl Iterator<Item = (Arc<Lane>, u64)> {
        let lanes = &self.context.0.lanes;
        self.stamps
            .conflicts(writes)
            .filter_map(|(index, number)| Some((lanes.running(index, number)?, number)))
    }

    #[inline]
    pub fn is_captured(&self) -> bool {
        self.captures.load(Ordering::Acquire) > 0
    }

    /// Whether a recording of `context` may keep the allocation. `name` is for the error.
    #[inline]
    pub fn check_capture(&self, context: &Context, name: impl FnOnce() -> String) -> Result<()> {
        if self.context != *context {
            Err(Error::Foreign {
                what: name(),
                owner: crate::Owner::Context,
            })
        } else if self.lent {
            Err(Error::Invalid(format!(
                "{} is lent only until its scope ends, so it cannot be kept",
                name()
            )))
        } else {
            Ok(())
        }
    }

    /// Counts a recording that takes hold of the allocation, or lets go.
    pub fn set_captured(&self, captured: bool) {
        self.captures
            .fetch_add(if captured { 1 } else { usize::MAX }, Ordering::AcqRel);
        self.stamps.set_unusual(captured);
    }

    /// Notes that threads may now write its parts at once, with no borrow between them.
    ///
    /// OpenCL does not let two queues write one allocation at a time, so from now on its uses take
    /// the context's lock, as those of captured memory do.
    pub fn set_split(&self) {
        let must_take_turns = self
            .context
            .has_quirk(|quirks| quirks.forbids_concurrent_writes);
        if must_take_turns
            && !self.split.load(Ordering::Relaxed)
            && !self.split.swap(true, Ordering::Relaxed)
        {
            self.set_captured(true);
        }
    }

    /// Begins a map or a loan. From now on no replay that conflicts is queued, until the claim is
    /// ended.
    pub fn claim(&self, claim: Claim) {
        let _between_replays = self.is_captured().then(|| lock(&self.context.0.captured));
        self.claims.begin(claim);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let shared = &self.context.0;
        shared.heap.index.remove(self);
        let running: Vec<_> = self.running(true).collect();
        let origin = std::mem::replace(&mut self.origin, Origin::Driver);
        shared.heap.retire(self, origin, &running);

        // A loop drops a chain of tables, which would overflow the stack if each dropped the next.
        let mut targets = std::mem::take(&mut self.targets).into_vec();
        while let Some((target, _)) = targets.pop() {
            if let Some(mut last_held) = Arc::into_inner(target) {
                targets.extend(std::mem::take(&mut last_held.targets));
            }
        }
    }
}

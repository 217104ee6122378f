//! A queue's pool of host memory, into which values are packed on their way to the device.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Call, Chain, QueueInner, Receipt, Work};
use crate::backend::{Class, MemoryKind, Node, Place, Storage, host_pointer};
use crate::error::Result;
use crate::runtime::allocation::{Allocation, Region, Request, Use};
use crate::runtime::ordering::{Fence, Stream};

/// The most host memory, and the most slots, in one queue's pool.
const MAX_BYTES: usize = 128 << 20;
const MAX_SLOTS: usize = 64;
/// The size of a slot is a power of two, and at least this.
const MIN_SLOT_BYTES: usize = 4096;

/// To learn when slots are free again, the pool records a fence after this many slots or bytes.
const SLOTS_PER_FENCE: usize = 4;
const BYTES_PER_FENCE: usize = 1 << 20;

/// What a slot holds. A slot is reused only for the same purpose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SlotPurpose {
    /// The source of a copy into a buffer.
    Transfer,
    /// A functor of this alignment, which a kernel reads.
    Functor { align: usize },
}

/// Host memory for one command at a time.
pub(super) struct Slot {
    host: Arc<Allocation>,
    /// The device memory from which a GPU reads a functor. A CPU reads `host` itself.
    device: Option<Arc<Allocation>>,
    purpose: SlotPurpose,
    /// The graph that stages a functor from this slot and launches its kernel.
    chain: Option<Chain>,
    /// The stream and the number of the last command that used the slot.
    last_use: Option<(Arc<Stream>, u64)>,
}

impl Slot {
    fn new(queue: &QueueInner, bytes: usize, purpose: SlotPurpose) -> Result<Self> {
        let context = &queue.context;
        let position = queue.device();
        let on_host = |storage, align| {
            let request = Request {
                align,
                ..Request::new(storage, position, bytes)
            };
            Allocation::new(context, request)
        };
        let kernels_read_the_host = context.info(position).class == Class::Cpu
            && context.support(MemoryKind::Host).is_some();
        let (host, device) = match purpose {
            SlotPurpose::Transfer => (on_host(Storage::Pinned, 1)?, None),
            SlotPurpose::Functor { align } if kernels_read_the_host => {
                (on_host(Storage::Addressed(MemoryKind::Host), align)?, None)
            }
            SlotPurpose::Functor { align } => {
                let host = on_host(Storage::Pinned, align)?;
                let request = Request::functor(context, position, bytes, align);
                (host, Some(Allocation::new(context, request)?))
            }
        };
        Ok(Self {
            host,
            device,
            purpose,
            chain: None,
            last_use: None,
        })
    }

    /// The start of the slot's host memory, into which the caller packs. Nothing else touches these
    /// bytes while the slot is out of the pool.
    #[inline]
    pub fn start(&self) -> *mut u8 {
        host_pointer(self.host.start)
    }

    pub fn host(&self) -> Region<'_> {
        self.host.whole()
    }

    /// Whether a functor is copied to the device from where it is packed.
    #[inline]
    pub fn is_copied(&self) -> bool {
        self.device.is_some()
    }

    /// Where a kernel finds the functor.
    pub fn functor_place(&self) -> Place {
        self.device.as_ref().unwrap_or(&self.host).whole().place()
    }

    /// The work that brings the slot's functor to its kernel and runs `call`. The slot's own memory
    /// is added to `uses`.
    #[inline]
    pub fn launch<'a>(&'a mut self, call: Call<'a>, uses: &mut Vec<Use<'a>>) -> Work<'a> {
        let host = self.host.whole();
        uses.push(host.reading());
        let Some(device) = self.device.as_ref().map(|device| device.whole()) else {
            return Work::Launch(call);
        };
        uses.push(device.writing());
        let to = device.place();
        let from = host.place();
        // Building a graph can wait for the device, which a host that is running ahead must not do.
        // So a slot gets its chain only when it is used again.
        if self.last_use.is_none() || !Chain::is_available(&self.host.context, call.grid) {
            return Work::CopyAndLaunch { to, from, call };
        }
        // A `Node::Stage` may round `bytes` up to a multiple of 16. That stays within the slot,
        // whose size is such a multiple.
        let bytes = call.function.layout.size.max(1);
        Work::Chain {
            chain: &mut self.chain,
            send: Node::Stage { to, from, bytes },
            call,
        }
    }

    /// Whether the slot's last command is known to have finished. The driver is not asked.
    fn is_free(&self) -> bool {
        self.last_use
            .as_ref()
            .is_none_or(|(stream, number)| stream.has_finished(*number))
    }
}

/// A queue's slots, and the fences that tell when the slots are free again.
#[derive(Default)]
pub(super) struct Staging {
    /// The least recently used slot is first.
    slots: VecDeque<Slot>,
    /// The oldest fence is first.
    fences: VecDeque<Fence>,
    slots_since_fence: usize,
    bytes_since_fence: usize,
}

impl Staging {
    /// Lends `submit` a slot of at least `bytes` that the device is done with. `submit` packs the
    /// slot and submits one command that uses it. The host waits only when the pool is used up.
    #[inline]
    pub fn with_slot<'q>(
        &mut self,
        queue: &'q QueueInner,
        bytes: usize,
        purpose: SlotPurpose,
        submit: impl FnOnce(&mut Slot) -> Result<Receipt<'q>>,
    ) -> Result<Receipt<'q>> {
        let slot_bytes = bytes.max(MIN_SLOT_BYTES).next_power_of_two();
        let mut slot = self.take(queue, slot_bytes, purpose)?;
        // After an error the slot is dropped. Its stamps tell the heap whether a command uses it.
        let receipt = submit(&mut slot)?;
        slot.last_use = Some((Arc::clone(receipt.stream), receipt.number));
        self.slots.push_back(slot);

        self.slots_since_fence += 1;
        self.bytes_since_fence += bytes;
        let wants_fence = self.slots_since_fence >= SLOTS_PER_FENCE
            || self.bytes_since_fence >= BYTES_PER_FENCE
            || queue.streams.len() > 1;
        if wants_fence {
            // If the driver cannot make a fence, a full pool waits for the whole stream instead.
            self.fences.extend(receipt.stream.fence().ok());
            self.slots_since_fence = 0;
            self.bytes_since_fence = 0;
        }
        Ok(receipt)
    }

    /// Takes a free slot that fits, or else makes a new slot if the pool has room. To make room,
    /// this function drops a free slot that does not fit, and waits only if no slot is free.
    fn take(&mut self, queue: &QueueInner, bytes: usize, purpose: SlotPurpose) -> Result<Slot> {
        let fits = |slot: &Slot| slot.host.bytes == bytes && slot.purpose == purpose;
        loop {
            self.fences.retain(|fence| !fence.is_passed());
            let position = self
                .slots
                .iter()
                .position(|slot| fits(slot) && slot.is_free());
            if let Some(slot) = position.and_then(|position| self.slots.remove(position)) {
                return Ok(slot);
            }
            if self.fences.front().map_or(Ok(false), Fence::is_done)? {
                continue;
            }
            let held: usize = self.slots.iter().map(|slot| slot.host.bytes).sum();
            let has_room = self.slots.len() < MAX_SLOTS && held + bytes <= MAX_BYTES;
            if has_room || self.slots.is_empty() {
                return Slot::new(queue, bytes, purpose);
            }
            if let Some(misfit) = self.slots.iter().position(Slot::is_free) {
                self.slots.remove(misfit);
            } else if let Some(fence) = self.fences.front() {
                fence.wait()?;
            } else if let Some((stream, number)) = &self.slots[0].last_use {
                stream.wait_for(*number)?;
            }
        }
    }
}

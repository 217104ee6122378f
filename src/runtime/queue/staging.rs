//! A queue's pool of host memory that values are packed into on their way to the device.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use super::chain::Chain;
use super::{Lane, Marker, Queue, Queued, Staged, Use};
use crate::backend::{Class, MemoryKind, Node, Place, Storage, host_pointer};
use crate::error::Result;
use crate::runtime::memory::{Allocation, Region, Request};

/// The most host memory, and the most slots, in one queue's pool.
const MAX_BYTES: usize = 128 << 20;
const MAX_SLOTS: usize = 64;

/// A marker is queued after this many slots, or this many bytes, to learn when they are free.
const SLOTS_A_MARKER: usize = 4;
const BYTES_A_MARKER: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The source of a copy into a buffer.
    Transfer,
    /// A functor of this alignment, which a kernel reads.
    Functor { align: usize },
}

pub(crate) struct Slot {
    host: Arc<Allocation>,
    /// Where a GPU reads a functor from. A CPU reads `host` itself.
    device: Option<Arc<Allocation>>,
    purpose: Purpose,
    chain: RefCell<Option<Chain>>,
    /// The last command to use it.
    last: Option<(Arc<Lane>, u64)>,
}

impl Slot {
    fn new(queue: &Queue, bytes: usize, purpose: Purpose) -> Result<Self> {
        let context = queue.context();
        let info = queue.device().0;
        let align = if let Purpose::Functor { align } = purpose {
            align
        } else {
            1
        };
        let allocate = |storage| {
            Allocation::new(
                context,
                Request {
                    align,
                    ..Request::new(storage, queue.position(), bytes)
                },
            )
        };
        let (host, device) = match purpose {
            Purpose::Transfer => (allocate(Storage::Pinned)?, None),
            Purpose::Functor { .. }
                if info.class == Class::Cpu && context.support(MemoryKind::Host).is_some() =>
            {
                (allocate(Storage::Addressed(MemoryKind::Host))?, None)
            }
            Purpose::Functor { .. } => {
                let device = Request::functor(context, queue.position(), bytes, align);
                (
                    allocate(Storage::Pinned)?,
                    Some(Allocation::new(context, device)?),
                )
            }
        };
        Ok(Self {
            host,
            device,
            purpose,
            chain: RefCell::default(),
            last: None,
        })
    }

    /// Where to pack. Nothing else touches these bytes while the slot is out of the pool.
    #[inline]
    pub fn start(&self) -> *mut u8 {
        host_pointer(self.host.start)
    }

    pub fn host(&self) -> Region<'_> {
        self.host.whole()
    }

    pub fn uses(&self) -> impl Iterator<Item = Use<'_>> {
        let device = self.device.as_ref().map(|device| device.whole().writing());
        [self.host().reading()].into_iter().chain(device)
    }

    /// Whether the functor is sent on from where it is packed.
    #[inline]
    pub fn travels(&self) -> bool {
        self.device.is_some()
    }

    /// Where a kernel finds the functor.
    pub fn place(&self) -> Place {
        self.device.as_ref().unwrap_or(&self.host).whole().place()
    }

    /// Sends the functor, if it has to travel, and launches its kernel.
    ///
    /// # Safety
    ///
    /// `lane` comes from submitting a command with the slot's [`uses`](Self::uses), the slot holds
    /// the functor, and the launch is as the driver requires.
    #[inline]
    pub unsafe fn launch(&self, lane: &Lane, staged: Staged<'_>) -> Result<()> {
        let driver = &lane.link.driver;
        if self.travels() {
            let to = self.place();
            let from = self.host().place();
            // Making a graph can wait for the device, which a host that is running ahead must not.
            let has_come_round = self.last.is_some();
            if let Some(graphs) = driver
                .graphs()
                .filter(|graphs| has_come_round && graphs.can_stage())
            {
                let send = Node::Stage {
                    to,
                    from,
                    bytes: staged.function.layout.size.max(1),
                };
                // SAFETY: both places are this slot's, of one size that is a power of two from 4
                // KiB up. The caller vouches for the launch.
                return unsafe {
                    Chain::launch(&mut self.chain.borrow_mut(), graphs, lane, send, staged)
                };
            }
            // SAFETY: both places are this slot's, and hold the functor.
            unsafe { lane.copy(to, from, staged.function.layout.size) }?;
        }
        // SAFETY: the caller vouches for the launch.
        unsafe { driver.launch(lane.raw, &staged.launch) }
    }

    fn is_free(&self) -> bool {
        self.last
            .as_ref()
            .is_none_or(|(lane, number)| lane.has_passed(*number))
    }
}

#[derive(Default)]
pub(crate) struct Staging {
    /// The least recently used first.
    slots: VecDeque<Slot>,
    markers: VecDeque<Marker>,
    /// The slots and bytes used since the last marker.
    unmarked: (usize, usize),
}

impl Staging {
    /// Lends `fill` a slot of at least `bytes` that the device is done with. `fill` packs it and
    /// queues one command that uses it. The host waits only when the pool is used up.
    #[inline]
    pub fn with_slot<'q>(
        &mut self,
        queue: &'q Queue,
        bytes: usize,
        purpose: Purpose,
        fill: impl FnOnce(&Slot) -> Result<Queued<'q>>,
    ) -> Result<Queued<'q>> {
        let mut slot = self.take(queue, bytes.max(4096).next_power_of_two(), purpose)?;
        // After an error the slot is dropped: its stamps know whether a copy was queued.
        let queued = fill(&slot)?;
        slot.last = Some((Arc::clone(queued.lane), queued.number));
        self.slots.push_back(slot);

        self.unmarked = (self.unmarked.0 + 1, self.unmarked.1 + bytes);
        if self.unmarked.0 >= SLOTS_A_MARKER
            || self.unmarked.1 >= BYTES_A_MARKER
            || queue.lanes.len() > 1
        {
            // Without the marker, a full pool waits for the whole lane instead.
            self.markers.extend(queued.lane.mark().ok());
            self.unmarked = (0, 0);
        }
        Ok(queued)
    }

    fn take(&mut self, queue: &Queue, bytes: usize, purpose: Purpose) -> Result<Slot> {
        loop {
            self.markers.retain(|marker| !marker.is_passed());
            let fits =
                |slot: &Slot| slot.host.bytes == bytes && slot.purpose == purpose && slot.is_free();
            if let Some(slot) = self
                .slots
                .iter()
                .position(fits)
                .and_then(|index| self.slots.remove(index))
            {
                return Ok(slot);
            }
            if self.markers.front().map_or(Ok(false), Marker::is_done)? {
                continue;
            }
            let held: usize = self.slots.iter().map(|slot| slot.host.bytes).sum();
            if self.slots.is_empty() || self.slots.len() < MAX_SLOTS && held + bytes <= MAX_BYTES {
                return Slot::new(queue, bytes, purpose);
            }
            if let Some(misfit) = self.slots.iter().position(Slot::is_free) {
                self.slots.remove(misfit);
            } else if let Some(marker) = self.markers.front() {
                marker.wait()?;
            } else if let Some((lane, _)) = &self.slots[0].last {
                lane.finish()?;
            }
        }
    }
}

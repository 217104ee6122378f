//! Allocations, copies and fills. The handle of a buffer object is the address of its block.

use std::{ptr, slice};

use super::blocks::Blocks;
use super::judge::{Position, Verdict, require};
use super::machine::{Machine, Work};
use super::{Call, Fault, Host, enter, failure};
use crate::backend::{
    Hint, Images, Memories, Memory, Place, RawObject, RawQueue, Storage, host_pointer,
};
use crate::error::Result;

/// One end of a copy.
#[derive(Clone, Copy)]
pub(super) enum End {
    /// An address in one of the driver's blocks.
    Block(u64),
    /// An address in memory that the driver did not allocate, and that the judge does not watch.
    Caller(u64),
}

/// A command that moves bytes.
#[derive(Clone)]
pub(super) enum Transfer {
    Copy { to: End, from: End, bytes: usize },
    Write { to: End, bytes: Vec<u8> },
}

impl Transfer {
    pub fn copy(blocks: &Blocks, to: Place, from: Place, bytes: usize) -> Verdict<Self> {
        require(bytes > 0, "a copy is not empty")?;
        let distance = address(to).abs_diff(address(from));
        require(distance >= bytes as u64, "the ends of a copy are disjoint")?;
        let mixes_kinds = matches!(
            (to, from),
            (Place::Object(..), Place::Address(_)) | (Place::Address(_), Place::Object(..))
        );
        require(!mixes_kinds, "no copy joins an object and an address")?;
        Ok(Self::Copy {
            to: End::at(blocks, to)?,
            from: End::at(blocks, from)?,
            bytes,
        })
    }

    pub fn write(blocks: &Blocks, to: Place, bytes: Vec<u8>) -> Verdict<Self> {
        require(!bytes.is_empty(), "a write is not empty")?;
        let to = End::at(blocks, to)?;
        Ok(Self::Write { to, bytes })
    }

    pub fn run(self, blocks: &mut Blocks, position: &Position) -> Verdict {
        let (to, bytes) = match self {
            Self::Copy { to, from, bytes } => (to, from.read(blocks, position, bytes)?),
            Self::Write { to, bytes } => (to, bytes),
        };
        to.write(blocks, position, &bytes)
    }
}

impl End {
    fn at(blocks: &Blocks, place: Place) -> Verdict<Self> {
        let address = address(place);
        if matches!(place, Place::Host(_)) && blocks.start_of(address).is_none() {
            return Ok(Self::Caller(address));
        }
        blocks.live_start_of(address).map(|_| Self::Block(address))
    }

    fn read(self, blocks: &mut Blocks, position: &Position, bytes: usize) -> Verdict<Vec<u8>> {
        match self {
            Self::Block(address) => blocks.read(position, address, bytes),
            Self::Caller(address) => {
                // SAFETY: the caller of `copy` keeps the range valid until the copy has run.
                Ok(unsafe { slice::from_raw_parts(host_pointer(address), bytes) }.to_vec())
            }
        }
    }

    fn write(self, blocks: &mut Blocks, position: &Position, bytes: &[u8]) -> Verdict {
        match self {
            Self::Block(address) => blocks.write(position, address, bytes),
            Self::Caller(address) => {
                // SAFETY: the caller of `copy` keeps the range valid until the copy has run.
                unsafe { host_pointer(address).copy_from(bytes.as_ptr(), bytes.len()) };
                Ok(())
            }
        }
    }
}

/// Where the bytes of `place` lie in the host's memory.
pub(super) fn address(place: Place) -> u64 {
    match place {
        Place::Host(pointer) => pointer.expose_provenance() as u64,
        Place::Address(address) => address,
        Place::Object(object, offset) => (object.0.addr() + offset) as u64,
    }
}

impl Machine {
    pub fn fill(&self, to: Place, pattern: &[u8], bytes: usize) -> Verdict<Transfer> {
        let period = pattern.len();
        let is_filled = matches!(to, Place::Object(..)) || !self.profile.has_svm();
        require(is_filled, "the driver fills such memory")?;
        require([1, 2, 4].contains(&period), "a pattern has 1, 2 or 4 bytes")?;
        let fits = bytes.is_multiple_of(period) && address(to).is_multiple_of(period as u64);
        require(fits, "a fill starts and ends at a multiple of its pattern")?;
        Transfer::write(&self.blocks, to, pattern.repeat(bytes / period))
    }

    pub fn allocate(&mut self, storage: Storage, bytes: usize) -> Verdict<Option<Memory>> {
        let is_supported = match storage {
            Storage::Addressed(kind) => self.profile.device().support(kind).is_some(),
            Storage::Object => !self.profile.is_cuda(),
            Storage::Pinned => true,
        };
        require(is_supported, "the device has such memory")?;
        if storage != Storage::Pinned && self.blocks.device_bytes + bytes > self.capacity {
            return Ok(None);
        }
        let start = self.blocks.allocate(storage, bytes)?;
        let (address, object) = match storage {
            Storage::Object => (0, RawObject(ptr::without_provenance_mut(start as usize))),
            _ => (start, RawObject::NULL),
        };
        Ok(Some(Memory {
            storage,
            address,
            object,
        }))
    }
}

// SAFETY: a transfer touches only its own ranges, and a blocking copy waits for its queue.
unsafe impl Memories for Host {
    fn allocate(&self, _device: usize, storage: Storage, bytes: usize) -> Result<Option<Memory>> {
        self.call(Call::Allocate, |machine| machine.allocate(storage, bytes))
    }

    /// The object is a copy of the host's memory, as it may be in OpenCL.
    unsafe fn wrap_host(&self, start: *mut u8, bytes: usize) -> Result<Option<RawObject>> {
        if self.profile.is_cuda() {
            return Ok(None);
        }
        self.call(Call::WrapHost, |machine| {
            let Some(memory) = machine.allocate(Storage::Object, bytes)? else {
                return Ok(None);
            };
            let copy = host_pointer(address(memory.place(0)));
            // SAFETY: the caller vouches for the range, and the new block is as long.
            unsafe { copy.copy_from_nonoverlapping(start, bytes) };
            Ok(Some(memory.object))
        })
    }

    unsafe fn free(&self, memory: Memory) {
        self.release(Call::Free, |machine| {
            if machine.calls.strikes(Fault::Omit(Call::Free)) {
                return Ok(());
            }
            machine.blocks.free(address(memory.place(0)), &machine.seen)
        });
    }

    unsafe fn copy(
        &self,
        queue: RawQueue,
        to: Place,
        from: Place,
        bytes: usize,
        blocking: bool,
    ) -> Result<()> {
        let enqueue = |machine: &mut Machine| {
            let copy = Transfer::copy(&machine.blocks, to, from, bytes)?;
            machine.enqueue(queue, Work::Transfer(copy))
        };
        if !blocking {
            return self.call(Call::Copy, enqueue);
        }
        let queued = self.call(Call::BlockingCopy, |machine| {
            enqueue(machine)?;
            machine.flush(queue)
        })?;
        if enter(&self.machine).calls.strikes(Fault::AbandonCopy) {
            return Err(failure("a planted failure of the wait"));
        }
        self.wait_for(&queued)
    }

    fn images(&self) -> Option<&dyn Images> {
        (!self.profile.is_cuda()).then_some(self)
    }

    fn fills(&self, storage: Storage) -> bool {
        storage == Storage::Object || !self.profile.has_svm()
    }

    unsafe fn fill(&self, queue: RawQueue, to: Place, pattern: &[u8], bytes: usize) -> Result<()> {
        self.call(Call::Fill, |machine| {
            let fill = machine.fill(to, pattern, bytes)?;
            machine.enqueue(queue, Work::Transfer(fill))
        })
    }

    unsafe fn hint(&self, queue: RawQueue, address: u64, bytes: usize, _: Hint) -> Result<()> {
        self.call(Call::Hint, |machine| {
            require(bytes > 0, "the range of a hint is not empty")?;
            machine.queue_handles.get(queue.0)?;
            machine.blocks.live_start_of(address).map(drop)
        })
    }
}

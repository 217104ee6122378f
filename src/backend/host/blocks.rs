//! The memory that the simulated driver has allocated. Every access by a command is judged here.

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::slice;

use super::clock::Clock;
use super::judge::{History, Position, Rule, Verdict, require};
use crate::backend::{MemoryKind, Storage, host_pointer};

/// What every block is aligned to.
pub(super) const ALIGN: usize = 256;

/// New memory holds this byte, so that a missing fill does not read as zeros.
const UNWRITTEN: u8 = 0xa5;

/// The host's writes make no call of the driver, so they are found by comparison with a copy. Only
/// this many bytes at the start of a block are compared, which is where packing starts.
const WATCHED_BYTES: usize = 16 << 10;

/// One allocation. It keeps its memory after it is freed, so no later block gets its address.
struct Block {
    start: u64,
    layout: Layout,
    storage: Storage,
    is_freed: bool,
    history: History,
}

impl Block {
    fn watched_bytes(&self) -> &[u8] {
        let len = self.layout.size().min(WATCHED_BYTES);
        // SAFETY: the block owns these bytes, and they are initialised. Only one thread of a
        // simulation runs at a time, so nothing writes them meanwhile.
        unsafe { slice::from_raw_parts(host_pointer(self.start), len) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `Blocks::allocate` got this address for this layout.
        unsafe { alloc::dealloc(host_pointer(self.start), self.layout) };
    }
}

pub(super) struct Blocks {
    /// By first address.
    all: BTreeMap<u64, Block>,
    /// The watched bytes of each live block that the host can write, as the judge last saw them.
    copies: BTreeMap<u64, Vec<u8>>,
    /// Whether accesses to different parts of one block conflict, as they do in OpenCL.
    parts_conflict: bool,
    /// The bytes of all live blocks that are not pinned host memory.
    pub device_bytes: usize,
}

impl Blocks {
    pub fn new(parts_conflict: bool) -> Self {
        Self {
            all: BTreeMap::new(),
            copies: BTreeMap::new(),
            parts_conflict,
            device_bytes: 0,
        }
    }

    /// Returns the address of a new block.
    pub fn allocate(&mut self, storage: Storage, bytes: usize) -> Verdict<u64> {
        require(bytes > 0, "an allocation is not empty")?;
        let layout = Layout::from_size_align(bytes, ALIGN).expect("the size fits the device");
        // SAFETY: the size is not zero.
        let pointer = unsafe { alloc::alloc(layout) };
        if pointer.is_null() {
            alloc::handle_alloc_error(layout);
        }
        // SAFETY: the new memory has that many bytes.
        unsafe { pointer.write_bytes(UNWRITTEN, bytes) };
        let start = pointer.expose_provenance() as u64;
        let block = Block {
            start,
            layout,
            storage,
            is_freed: false,
            history: History::default(),
        };
        let on_device_alone = [Storage::Object, Storage::Addressed(MemoryKind::Device)];
        if !on_device_alone.contains(&storage) {
            self.copies.insert(start, block.watched_bytes().to_vec());
        }
        if storage != Storage::Pinned {
            self.device_bytes += bytes;
        }
        self.all.insert(start, block);
        Ok(start)
    }

    /// Frees the block at `start`, for a host that has `seen` those commands finish. A command that
    /// has yet to run is caught when it touches the block.
    pub fn free(&mut self, start: u64, seen: &Clock) -> Verdict {
        let Some(block) = self.all.get_mut(&start).filter(|block| !block.is_freed) else {
            return Err(Rule::DeadHandle.broken(format!("{start:#x} is no live allocation")));
        };
        block.is_freed = true;
        self.copies.remove(&start);
        if block.storage != Storage::Pinned {
            self.device_bytes -= block.layout.size();
        }
        block.history.require_idle(seen, Rule::FreedInUse)
    }

    /// The number of blocks that have not been freed.
    pub fn live(&self) -> usize {
        self.all.values().filter(|block| !block.is_freed).count()
    }

    /// The size of the live block that `address` lies in.
    pub fn size_at(&self, address: u64) -> Verdict<usize> {
        Ok(self.all[&self.live_start_of(address)?].layout.size())
    }

    /// The first address of the block, live or freed, that `address` lies in.
    pub fn start_of(&self, address: u64) -> Option<u64> {
        let (&start, block) = self.all.range(..=address).next_back()?;
        (address - start < block.layout.size() as u64).then_some(start)
    }

    /// The first address of the live block that `address` lies in.
    pub fn live_start_of(&self, address: u64) -> Verdict<u64> {
        self.start_of(address)
            .filter(|start| !self.all[start].is_freed)
            .ok_or_else(|| Rule::DeadHandle.broken(format!("{address:#x} is in no allocation")))
    }

    /// Reads `bytes` at `address` for the running command at `position`.
    pub fn read(&mut self, position: &Position, address: u64, bytes: usize) -> Verdict<Vec<u8>> {
        self.access(position, address, bytes, false)?;
        // SAFETY: the range lies in a block, whose bytes are initialised.
        Ok(unsafe { slice::from_raw_parts(host_pointer(address), bytes) }.to_vec())
    }

    /// Writes `bytes` at `address` for the running command at `position`.
    pub fn write(&mut self, position: &Position, address: u64, bytes: &[u8]) -> Verdict {
        let start = self.access(position, address, bytes.len(), true)?;
        // SAFETY: the range lies in a block, and `bytes` does not.
        unsafe { host_pointer(address).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        if let Some(copy) = self.copies.get_mut(&start) {
            copy.copy_from_slice(self.all[&start].watched_bytes());
        }
        Ok(())
    }

    /// Judges what the host has written since the last call. The host has `queued` that many
    /// commands, and has `seen` those finish.
    pub fn notice_host_writes(&mut self, seen: &Clock, queued: u64) -> Verdict {
        for (start, copy) in &mut self.copies {
            let block = self.all.get_mut(start).expect("each copy is of a block");
            if copy != block.watched_bytes() {
                copy.copy_from_slice(block.watched_bytes());
                block.history.host_write(seen, queued)?;
            }
        }
        Ok(())
    }

    /// Judges an access, and returns the first address of its block.
    fn access(
        &mut self,
        position: &Position,
        address: u64,
        bytes: usize,
        writes: bool,
    ) -> Verdict<u64> {
        let command = position.id;
        let Some(block) = self.start_of(address).and_then(|at| self.all.get_mut(&at)) else {
            return Err(Rule::DeadHandle.broken(format!("{command:?} follows {address:#x}")));
        };
        if block.is_freed {
            return Err(Rule::FreedInUse.broken(format!("{command:?} runs after the free")));
        }
        let offset = (address - block.start) as usize;
        let size = block.layout.size();
        require(bytes <= size - offset, "an access is in bounds")?;
        let judged = if self.parts_conflict {
            0..size
        } else {
            offset..offset + bytes
        };
        block.history.access(position, judged, writes)?;
        Ok(block.start)
    }
}

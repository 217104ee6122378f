//! Implements [`Memories`] with the CUDA driver: allocations, copies, fills and hints.

use std::ptr::null_mut;

use super::Cuda;
use super::api::{CU, unless};
use super::types::*;
use crate::backend::{
    Advice, Hint, Memories, Memory, MemoryKind, Place, Queues, RawObject, RawQueue, Storage,
    host_pointer,
};
use crate::error::Result;

/// The device number that stands for the host in advice.
const CU_DEVICE_CPU: CUdevice = -1;

// SAFETY: each command is the CUDA call of the same meaning, on the ranges given.
unsafe impl Memories for Cuda {
    fn allocate(&self, _device: usize, storage: Storage, bytes: usize) -> Result<Option<Memory>> {
        let _entered = self.enter()?;
        let mut address = 0;
        let allocated = match storage {
            Storage::Addressed(MemoryKind::Host) | Storage::Pinned => {
                let mut pointer = null_mut();
                // SAFETY: `pointer` is valid for a write.
                unsafe { CU.cuMemHostAlloc(&raw mut pointer, bytes, CU_MEMHOSTALLOC_DEVICEMAP) }
                    .map(|()| address = pointer.expose_provenance() as u64)
            }
            // SAFETY: `address` is valid for a write.
            Storage::Addressed(MemoryKind::Shared) => unsafe {
                CU.cuMemAllocManaged(&raw mut address, bytes, CU_MEM_ATTACH_GLOBAL)
            },
            // SAFETY: `address` is valid for a write.
            Storage::Addressed(MemoryKind::Device) => unsafe {
                CU.cuMemAlloc_v2(&raw mut address, bytes)
            },
            Storage::Object => unreachable!("every CUDA device has addresses"),
        };
        let allocated = unless(CUDA_ERROR_OUT_OF_MEMORY, allocated)?;
        Ok(allocated.map(|()| Memory {
            storage,
            address,
            object: RawObject::NULL,
        }))
    }

    /// CUDA could register the range, but it registers whole pages. It would then refuse any other
    /// slice that lies in one of those pages.
    unsafe fn wrap_host(&self, _start: *mut u8, _bytes: usize) -> Result<Option<RawObject>> {
        Ok(None)
    }

    unsafe fn free(&self, memory: Memory) {
        let _entered = self.enter();
        let _ = match memory.storage {
            // SAFETY: `cuMemHostAlloc` gave this address, and no command uses it.
            Storage::Addressed(MemoryKind::Host) | Storage::Pinned => unsafe {
                CU.cuMemFreeHost(host_pointer(memory.address).cast())
            },
            // SAFETY: `cuMemAlloc_v2` or `cuMemAllocManaged` gave this address, and no command
            // uses the memory.
            _ => unsafe { CU.cuMemFree_v2(memory.address) },
        };
    }

    unsafe fn copy(
        &self,
        queue: RawQueue,
        to: Place,
        from: Place,
        bytes: usize,
        blocking: bool,
    ) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the caller vouches for both ranges. Addresses are unified, so the driver knows
        // the direction.
        unsafe { CU.cuMemcpyAsync(address(to), address(from), bytes, queue.0.cast()) }?;
        if blocking {
            // SAFETY: the stream is alive.
            unsafe { self.finish(queue) }?;
        }
        Ok(())
    }

    unsafe fn fill(&self, queue: RawQueue, to: Place, pattern: &[u8], bytes: usize) -> Result<()> {
        let _entered = self.enter()?;
        let to = address(to);
        let count = bytes / pattern.len();
        let stream = queue.0.cast();
        match *pattern {
            // SAFETY: the caller vouches for the range.
            [a] => unsafe { CU.cuMemsetD8Async(to, a, count, stream) },
            // SAFETY: the caller vouches for the range and its alignment.
            [a, b] => unsafe { CU.cuMemsetD16Async(to, u16::from_ne_bytes([a, b]), count, stream) },
            // SAFETY: as above.
            [a, b, c, d] => unsafe {
                CU.cuMemsetD32Async(to, u32::from_ne_bytes([a, b, c, d]), count, stream)
            },
            _ => unreachable!("a pattern has 1, 2 or 4 bytes"),
        }
    }

    unsafe fn hint(&self, queue: RawQueue, address: u64, bytes: usize, hint: Hint) -> Result<()> {
        // Without concurrent access, the driver moves all managed memory at each launch and refuses
        // hints.
        let support = self.info.support(MemoryKind::Shared);
        if !support.is_some_and(|support| support.concurrent) {
            return Ok(());
        }
        let _entered = self.enter()?;
        let device = self.device();
        // SAFETY: the range is managed memory.
        let advise = |advice, device| unsafe { CU.cuMemAdvise(address, bytes, advice, device) };
        match hint {
            // SAFETY: the range is managed memory, and the stream is alive.
            Hint::Prefetch => unsafe {
                CU.cuMemPrefetchAsync(address, bytes, device, queue.0.cast())
            },
            Hint::Advise(Advice::ReadMostly) => advise(CU_MEM_ADVISE_SET_READ_MOSTLY, device),
            Hint::Advise(Advice::PreferDevice) => {
                advise(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, device)
            }
            Hint::Advise(Advice::PreferHost) => {
                advise(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, CU_DEVICE_CPU)
            }
            Hint::Advise(Advice::Reset) => {
                advise(CU_MEM_ADVISE_UNSET_READ_MOSTLY, device)?;
                advise(CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, device)
            }
        }
    }
}

/// The address of `place` in the address space that the host and the device have in common.
pub(super) fn address(place: Place) -> u64 {
    match place {
        Place::Host(pointer) => pointer.expose_provenance() as u64,
        Place::Address(address) => address,
        Place::Object(..) => unreachable!("CUDA has no objects"),
    }
}

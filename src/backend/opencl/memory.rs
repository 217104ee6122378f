//! Implements [`Memories`] with OpenCL: allocations, copies, fills and hints.
//!
//! Memory that has an address comes from Intel's [`usm`](super::usm) extension where the context
//! has it, and otherwise from shared virtual memory (SVM). Other memory is a buffer object.

use std::ffi::c_void;
use std::ptr::{null, null_mut, with_exposed_provenance_mut};
use std::sync::atomic::Ordering;

use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MAP_FAILURE, CL_MEM_OBJECT_ALLOCATION_FAILURE,
    CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_SUCCESS,
};
use opencl3::memory::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR,
    CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET, CL_MEM_READ_WRITE, CL_MEM_SVM_FINE_GRAIN_BUFFER,
    CL_MEM_USE_HOST_PTR,
};
use opencl3::types::CL_BLOCKING;

use super::api::{call, cl, cl_enqueue, cl_new, number, unless};
use super::{OpenCl, device_id, mapping_host_memory};
use crate::backend::{
    Granularity, Hint, Images, Memories, Memory, MemoryKind, Place, Queues, RawObject, RawQueue,
    Storage, host_pointer,
};
use crate::error::Result;

/// The errors with which drivers report that an allocation does not fit.
pub(super) const OUT_OF_MEMORY: &[i32] = &[
    CL_MEM_OBJECT_ALLOCATION_FAILURE,
    CL_OUT_OF_RESOURCES,
    CL_OUT_OF_HOST_MEMORY,
    CL_INVALID_BUFFER_SIZE,
    CL_MAP_FAILURE,
];

// SAFETY: each command is the OpenCL call of the same meaning, on the ranges given.
unsafe impl Memories for OpenCl {
    fn allocate(&self, device: usize, storage: Storage, bytes: usize) -> Result<Option<Memory>> {
        let allocated = match storage {
            Storage::Addressed(kind) => self
                .allocate_addressed(device, kind, bytes)
                .map(|pointer| (pointer, RawObject::NULL)),
            Storage::Object => self
                .allocate_buffer(CL_MEM_READ_WRITE, bytes)
                .map(|buffer| (null_mut(), buffer)),
            Storage::Pinned => mapping_host_memory(&self.devices, || self.allocate_pinned(bytes)),
        };
        let Some((pointer, object)) = unless(OUT_OF_MEMORY, allocated)? else {
            return Ok(None);
        };
        // SVM has no status, and reports a lack of memory with a null pointer.
        if pointer.is_null() && object == RawObject::NULL {
            return Ok(None);
        }
        Ok(Some(Memory {
            storage,
            address: pointer.expose_provenance() as u64,
            object,
        }))
    }

    unsafe fn wrap_host(&self, start: *mut u8, bytes: usize) -> Result<Option<RawObject>> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
        // SAFETY: the context is alive, and the caller vouches for the range.
        let buffer = unsafe { cl_new!(clCreateBuffer(self.context, flags, bytes, start.cast())) };
        unless(OUT_OF_MEMORY, buffer.map(RawObject))
    }

    unsafe fn free(&self, memory: Memory) {
        // An object over the memory must be released first.
        self.release_idle_images();
        let pointer = host_pointer(memory.address).cast();
        match (memory.storage, &self.usm) {
            // SAFETY: this is a USM allocation of this context, and no command uses it.
            (Storage::Addressed(_), Some(usm)) => unsafe { usm.free(self.context, pointer) },
            // SAFETY: this is an SVM allocation of this context, and no command uses it.
            (Storage::Addressed(_), None) => unsafe { self.free_svm(pointer) },
            // SAFETY: the caller gives the buffer up.
            (Storage::Object, _) => unsafe { release(memory.object) },
            (Storage::Pinned, _) => mapping_host_memory(&self.devices, || {
                // SAFETY: `allocate_pinned` returned this pair, and no command uses the memory.
                unsafe { self.free_pinned(pointer, memory.object) }
            }),
        }
    }

    unsafe fn copy(
        &self,
        queue: RawQueue,
        to: Place,
        from: Place,
        bytes: usize,
        blocking: bool,
    ) -> Result<()> {
        let block = u32::from(blocking);
        match (to, from) {
            // SAFETY: the caller vouches for both ranges.
            (Place::Object(to, to_offset), Place::Object(from, from_offset)) => unsafe {
                cl_enqueue!(clEnqueueCopyBuffer(
                    queue.0,
                    from.0,
                    to.0,
                    from_offset,
                    to_offset,
                    bytes
                ))
            },
            (Place::Object(to, offset), from) => {
                let from = pointer(from);
                // SAFETY: the caller vouches for both ranges, and that the source is on the host.
                unsafe {
                    cl_enqueue!(clEnqueueWriteBuffer(
                        queue.0, to.0, block, offset, bytes, from
                    ))
                }
            }
            (to, Place::Object(from, offset)) => {
                let to = pointer(to);
                // SAFETY: the caller vouches for both ranges, and that the target is on the host.
                unsafe {
                    cl_enqueue!(clEnqueueReadBuffer(
                        queue.0, from.0, block, offset, bytes, to
                    ))
                }
            }
            (to, from) => {
                let to = pointer(to);
                let from = pointer(from);
                match &self.usm {
                    // SAFETY: the caller vouches for both ranges.
                    Some(usm) => unsafe { usm.copy(queue, to, from, bytes, blocking) },
                    // SAFETY: the caller vouches for both ranges.
                    None => unsafe {
                        cl_enqueue!(clEnqueueSVMMemcpy(queue.0, block, to, from, bytes))
                    },
                }
            }
        }?;
        // A copy between buffers cannot block. In OpenCL 1.2, a blocking write to a buffer may
        // return as soon as it has read the host's bytes.
        if blocking && matches!(to, Place::Object(..)) {
            // SAFETY: the queue is alive.
            unsafe { self.finish(queue) }?;
        }
        Ok(())
    }

    fn images(&self) -> Option<&dyn Images> {
        Some(self)
    }

    /// SVM is never filled by the driver. After an SVM fill, NVIDIA's driver never frees the queue
    /// or its context, which hold 0.5 GiB of device memory.
    fn fills(&self, storage: Storage) -> bool {
        storage == Storage::Object || self.usm.is_some()
    }

    unsafe fn fill(&self, queue: RawQueue, to: Place, pattern: &[u8], bytes: usize) -> Result<()> {
        match (to, &self.usm) {
            (Place::Object(to, offset), _) => {
                let size = pattern.len();
                let pattern = pattern.as_ptr().cast();
                // SAFETY: the caller vouches for the range. The driver copies the pattern at once.
                unsafe {
                    cl_enqueue!(clEnqueueFillBuffer(
                        queue.0, to.0, pattern, size, offset, bytes
                    ))
                }
            }
            // SAFETY: the caller vouches for the range.
            (to, Some(usm)) => unsafe { usm.fill(queue, pointer(to), pattern, bytes) },
            (_, None) => unreachable!("SVM is not filled here"),
        }
    }

    /// Only a prefetch of USM has an effect. The USM extension defines no advice, and SVM moves by
    /// itself to the device of a kernel that lists it.
    unsafe fn hint(&self, queue: RawQueue, address: u64, bytes: usize, hint: Hint) -> Result<()> {
        let start = host_pointer(address).cast();
        match (hint, &self.usm) {
            // SAFETY: the caller vouches for the range.
            (Hint::Prefetch, Some(usm)) => unsafe { usm.prefetch(queue, start, bytes) },
            _ => Ok(()),
        }
    }
}

impl OpenCl {
    /// Allocates USM or SVM. The result may be null if memory has run out.
    fn allocate_addressed(
        &self,
        device: usize,
        kind: MemoryKind,
        bytes: usize,
    ) -> Result<*mut c_void> {
        let Some(usm) = &self.usm else {
            return self.allocate_svm(kind, bytes);
        };
        // SAFETY: the context is alive, and the device is one of its devices.
        unsafe { usm.allocate(self.context, device_id(self.devices[device]), kind, bytes) }
    }

    fn allocate_svm(&self, kind: MemoryKind, bytes: usize) -> Result<*mut c_void> {
        let flags = match self.support(kind).map(|support| support.granularity) {
            Some(Granularity::Fine) => CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER,
            _ => CL_MEM_READ_WRITE,
        };
        let allocate = || {
            let mut pointer = null_mut();
            let svm_alloc = |api: &cl3::OpenCl| {
                pointer = api.clSVMAlloc(self.context, flags, bytes, 0)?;
                Some(CL_SUCCESS)
            };
            // SAFETY: the context is alive, and its devices have SVM of this granularity.
            unsafe { call("clSVMAlloc", svm_alloc) }.map(|()| pointer)
        };
        #[cfg(target_os = "linux")]
        if self.has_quirk(|quirks| quirks.unmaps_svm_too_early) {
            return super::nvidia::allocate_svm(bytes, allocate);
        }
        allocate()
    }

    /// # Safety
    ///
    /// `pointer` came from [`allocate_svm`](Self::allocate_svm), and is not used again.
    unsafe fn free_svm(&self, pointer: *mut c_void) {
        // The count makes kernels drop their cached lists of SVM pointers.
        self.frees.fetch_add(1, Ordering::Release);
        // Raw pointers cannot be sent to another thread, but their addresses can.
        let context = self.context.expose_provenance();
        let address = pointer.expose_provenance();
        let free = || {
            let [context, pointer] = [context, address].map(with_exposed_provenance_mut);
            let svm_free = |api: &cl3::OpenCl| api.clSVMFree(context, pointer).map(|_| CL_SUCCESS);
            // SAFETY: the caller gives the allocation up.
            let _ = unsafe { call("clSVMFree", svm_free) };
        };
        #[cfg(target_os = "linux")]
        if self.has_quirk(|quirks| quirks.unmaps_svm_too_early) {
            // SAFETY: the caller gives the allocation up.
            return unsafe { super::nvidia::free_svm(address, free) };
        }
        free();
    }

    fn allocate_buffer(&self, flags: u64, bytes: usize) -> Result<RawObject> {
        // SAFETY: the context is alive, and no host memory is given.
        unsafe { cl_new!(clCreateBuffer(self.context, flags, bytes, null_mut())) }.map(RawObject)
    }

    /// Returns pinned memory, and the buffer that owns it.
    ///
    /// OpenCL has no call for pinned memory. The way to get some is to map a buffer that is
    /// allocated on the host. The buffer stays mapped, and commands use only the pointer.
    fn allocate_pinned(&self, bytes: usize) -> Result<(*mut c_void, RawObject)> {
        let buffer = self.allocate_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let access = CL_MAP_READ | CL_MAP_WRITE;
        // SAFETY: the range is the whole of a live buffer, and the call blocks.
        let mapped = unsafe {
            cl_new!(clEnqueueMapBuffer(
                self.service.0,
                buffer.0,
                CL_BLOCKING,
                access,
                0,
                bytes,
                0,
                null(),
                null_mut()
            ))
        };
        if mapped.is_err() {
            // SAFETY: the buffer has not left this function.
            unsafe { release(buffer) };
        }
        mapped.map(|pointer| (pointer, buffer))
    }

    /// # Safety
    ///
    /// The arguments came from [`allocate_pinned`](Self::allocate_pinned), and are not used again.
    unsafe fn free_pinned(&self, pointer: *mut c_void, buffer: RawObject) {
        let queue = self.service;
        // SAFETY: the pointer is the buffer's mapping, which nothing uses any more.
        let _ = unsafe { cl_enqueue!(clEnqueueUnmapMemObject(queue.0, buffer.0, pointer)) };
        // SAFETY: the queue is alive.
        let _ = unsafe { self.finish(queue) };
        // SAFETY: the caller gives the buffer up.
        unsafe { release(buffer) };
    }
}

/// The pointer to a place that is not in a buffer object.
fn pointer(place: Place) -> *mut c_void {
    match place {
        Place::Host(pointer) => pointer.cast(),
        Place::Address(address) => host_pointer(address).cast(),
        Place::Object(..) => unreachable!("objects are matched first"),
    }
}

/// Releases one reference to a memory object. Queued commands keep their own references.
///
/// # Safety
///
/// The caller owns that reference, and gives it up.
unsafe fn release(object: RawObject) {
    // SAFETY: the caller owns the reference.
    let _ = unsafe { cl!(clReleaseMemObject(object.0)) };
}

/// The memory objects that were created for one launch. Dropping this releases them, the newest
/// first.
#[derive(Default)]
pub(super) struct Temporaries(Vec<RawObject>);

impl Temporaries {
    /// Takes over the reference that creating `object` has given, and returns the object.
    pub fn add(&mut self, object: RawObject) -> RawObject {
        self.0.push(object);
        object
    }
}

impl Drop for Temporaries {
    fn drop(&mut self) {
        for &object in self.0.iter().rev() {
            // SAFETY: this gives up the reference that `add` took over.
            unsafe { release(object) };
        }
    }
}

/// Creates a sub-buffer for a range of `buffer`.
///
/// An adopted buffer may itself be a sub-buffer. Sub-buffers do not nest, so the range is then cut
/// from its parent.
///
/// # Safety
///
/// The buffer is alive, and the range lies in it.
pub(super) unsafe fn sub_buffer(
    buffer: RawObject,
    offset: usize,
    bytes: usize,
) -> Result<RawObject> {
    let query = |property| {
        // SAFETY: the buffer is alive, and `number` gives room for `size` bytes.
        number::<usize>(|size, out, needed| unsafe {
            cl!(clGetMemObjectInfo(buffer.0, property, size, out, needed))
        })
    };
    let (root, origin) = match query(CL_MEM_ASSOCIATED_MEMOBJECT)? {
        0 => (buffer.0, offset),
        parent => (
            with_exposed_provenance_mut(parent),
            query(CL_MEM_OFFSET)? + offset,
        ),
    };
    let region = [origin, bytes];
    let region = region.as_ptr().cast();
    // SAFETY: a region is an origin and a size, and this region lies in `root`. A sub-buffer keeps
    // its parent alive, although Intel refuses the handle of a parent that the user has released.
    unsafe {
        cl_new!(clCreateSubBuffer(
            root,
            0,
            CL_BUFFER_CREATE_TYPE_REGION,
            region
        ))
    }
    .map(RawObject)
}

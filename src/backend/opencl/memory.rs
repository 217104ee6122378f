//! Allocations and transfers.

use std::ffi::c_void;
use std::ptr::{null, null_mut, with_exposed_provenance_mut};
use std::sync::atomic::Ordering;

use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_INVALID_VALUE, CL_MAP_FAILURE, CL_MEM_OBJECT_ALLOCATION_FAILURE,
    CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
};
use opencl3::memory::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR,
    CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET, CL_MEM_READ_WRITE, CL_MEM_SVM_FINE_GRAIN_BUFFER,
    CL_MEM_USE_HOST_PTR,
};

use super::api::{call, check, cl, cl_new, number, unless};
use super::{OpenCl, device_id};
use crate::backend::{
    Granularity, Hint, Images, Memories, Memory, MemoryKind, Place, Queues, RawObject, RawQueue,
    Storage, host_pointer,
};
use crate::error::Result;

pub(super) const NO_ROOM: &[i32] = &[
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
                .allocate_object(0, bytes)
                .map(|object| (null_mut(), object)),
            Storage::Pinned => self.allocate_pinned(bytes),
        };
        let memory =
            unless(NO_ROOM, allocated)?.filter(|&made| made != (null_mut(), RawObject::NULL));
        Ok(memory.map(|(pointer, object)| Memory {
            storage,
            address: pointer.expose_provenance() as u64,
            object,
        }))
    }

    unsafe fn wrap_host(&self, start: *mut u8, bytes: usize) -> Result<Option<RawObject>> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
        // SAFETY: the context is alive, and the caller vouches for the range.
        unless(
            NO_ROOM,
            unsafe { cl_new!(clCreateBuffer(self.context, flags, bytes, start.cast())) }
                .map(RawObject),
        )
    }

    unsafe fn free(&self, memory: Memory) {
        let pointer = host_pointer(memory.address).cast();
        match (memory.storage, &self.usm) {
            (Storage::Addressed(_), Some(usm)) => {
                // SAFETY: the pointer is an allocation of this context that no command uses.
                unsafe { (usm.free)(self.context, pointer) };
            }
            (Storage::Addressed(_), None) => {
                self.frees.fetch_add(1, Ordering::Release);
                // SAFETY: as above.
                let _ = unsafe {
                    call("clSVMFree", |api| {
                        api.clSVMFree(self.context, pointer).map(|_| 0)
                    })
                };
            }
            // SAFETY: the caller gives the object up.
            (Storage::Object, _) => unsafe { release(memory.object) },
            (Storage::Pinned, _) => {
                let queue = self.service;
                let object = memory.object;
                // SAFETY: the pointer is the buffer's mapping, which nothing uses any more.
                let _ = unsafe {
                    cl!(clEnqueueUnmapMemObject(
                        queue.0,
                        object.0,
                        pointer,
                        0,
                        null(),
                        null_mut()
                    ))
                };
                // SAFETY: the queue is alive.
                let _ = unsafe { self.finish(queue) };
                // SAFETY: the caller gives the object up.
                unsafe { release(object) };
            }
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
        let queue = queue.0;
        let block = u32::from(blocking);
        match (to, from, &self.usm) {
            (Place::Object(to, to_at), Place::Object(from, from_at), _) => {
                // SAFETY: the caller vouches for both ranges.
                unsafe {
                    cl!(clEnqueueCopyBuffer(
                        queue,
                        from.0,
                        to.0,
                        from_at,
                        to_at,
                        bytes,
                        0,
                        null(),
                        null_mut()
                    ))
                }?;
                // SAFETY: the queue is alive.
                if blocking {
                    unsafe { cl!(clFinish(queue)) }
                } else {
                    Ok(())
                }
            }
            (Place::Object(to, at), from, _) => {
                let from = pointer(from);
                // SAFETY: the caller vouches for both ranges, and for the source being on the host.
                unsafe {
                    cl!(clEnqueueWriteBuffer(
                        queue,
                        to.0,
                        block,
                        at,
                        bytes,
                        from,
                        0,
                        null(),
                        null_mut()
                    ))
                }?;
                // SAFETY: the queue is alive. OpenCL 1.2 blocks only until it has taken the host's
                // bytes.
                if blocking {
                    unsafe { cl!(clFinish(queue)) }
                } else {
                    Ok(())
                }
            }
            // SAFETY: the caller vouches for both ranges, and for the target being on the host.
            (to, Place::Object(from, at), _) => unsafe {
                cl!(clEnqueueReadBuffer(
                    queue,
                    from.0,
                    block,
                    at,
                    bytes,
                    pointer(to),
                    0,
                    null(),
                    null_mut()
                ))
            },
            (to, from, Some(usm)) => {
                // SAFETY: the caller vouches for both ranges.
                let status = unsafe {
                    (usm.copy)(
                        queue,
                        block,
                        pointer(to),
                        pointer(from),
                        bytes,
                        0,
                        null(),
                        null_mut(),
                    )
                };
                check("clEnqueueMemcpyINTEL", status)
            }
            // SAFETY: the caller vouches for both ranges.
            (to, from, None) => unsafe {
                cl!(clEnqueueSVMMemcpy(
                    queue,
                    block,
                    pointer(to),
                    pointer(from),
                    bytes,
                    0,
                    null(),
                    null_mut()
                ))
            },
        }
    }

    fn images(&self) -> Option<&dyn Images> {
        Some(self)
    }

    /// NVIDIA's fill of SVM keeps its queue and context for good, and 0.5 GiB of device memory with
    /// them.
    fn fills(&self, storage: Storage) -> bool {
        storage == Storage::Object || self.usm.is_some()
    }

    unsafe fn fill(&self, queue: RawQueue, to: Place, pattern: &[u8], bytes: usize) -> Result<()> {
        let queue = queue.0;
        let size = pattern.len();
        let pattern = pattern.as_ptr();
        match (to, &self.usm) {
            // SAFETY: the caller vouches for the range. The driver copies the pattern at once.
            (Place::Object(to, at), _) => unsafe {
                cl!(clEnqueueFillBuffer(
                    queue,
                    to.0,
                    pattern.cast(),
                    size,
                    at,
                    bytes,
                    0,
                    null(),
                    null_mut()
                ))
            },
            (to, Some(usm)) => {
                // SAFETY: as above.
                let status = unsafe {
                    (usm.fill)(
                        queue,
                        pointer(to),
                        pattern,
                        size,
                        bytes,
                        0,
                        null(),
                        null_mut(),
                    )
                };
                check("clEnqueueMemFillINTEL", status)
            }
            (_, None) => unreachable!("SVM is not filled here"),
        }
    }

    /// The extension defines no advice, and SVM moves by itself to the kernel that lists it.
    unsafe fn hint(&self, queue: RawQueue, address: u64, bytes: usize, hint: Hint) -> Result<()> {
        let (Hint::Prefetch, Some(migrate)) = (hint, self.usm.as_ref().and_then(|usm| usm.migrate))
        else {
            return Ok(());
        };
        // SAFETY: the caller vouches for the range.
        let status = unsafe {
            migrate(
                queue.0,
                host_pointer(address).cast(),
                bytes,
                0,
                0,
                null(),
                null_mut(),
            )
        };
        // Intel's CPU runtime, which has nowhere to move memory to, refuses the flags for a
        // prefetch.
        unless(
            &[CL_INVALID_VALUE],
            check("clEnqueueMigrateMemINTEL", status),
        )
        .map(drop)
    }
}

impl OpenCl {
    /// Null when there is no room.
    fn allocate_addressed(
        &self,
        device: usize,
        kind: MemoryKind,
        bytes: usize,
    ) -> Result<*mut c_void> {
        let Some(usm) = &self.usm else {
            let is_fine = self
                .support(kind)
                .is_some_and(|support| support.granularity == Granularity::Fine);
            let grain = if is_fine {
                CL_MEM_SVM_FINE_GRAIN_BUFFER
            } else {
                0
            };
            let mut pointer = null_mut();
            let allocate = |api: &cl3::OpenCl| {
                pointer = api.clSVMAlloc(self.context, CL_MEM_READ_WRITE | grain, bytes, 0)?;
                Some(0)
            };
            // SAFETY: the context is alive, and its devices have SVM of that grain.
            return unsafe { call("clSVMAlloc", allocate) }.map(|()| pointer);
        };
        let context = self.context;
        let id = device_id(self.devices[device]);
        let mut status = 0;
        let pointer = match kind {
            // SAFETY: the context is alive, and there are no properties.
            MemoryKind::Host => unsafe {
                (usm.host_alloc)(context, null(), bytes, 0, &raw mut status)
            },
            // SAFETY: as above, and the device is the context's.
            MemoryKind::Device => unsafe {
                (usm.device_alloc)(context, id, null(), bytes, 0, &raw mut status)
            },
            // SAFETY: as above.
            MemoryKind::Shared => unsafe {
                (usm.shared_alloc)(context, id, null(), bytes, 0, &raw mut status)
            },
        };
        check("a USM allocation", status).map(|()| pointer)
    }

    fn allocate_object(&self, flags: u64, bytes: usize) -> Result<RawObject> {
        // SAFETY: the context is alive, and no host memory is given.
        unsafe {
            cl_new!(clCreateBuffer(
                self.context,
                CL_MEM_READ_WRITE | flags,
                bytes,
                null_mut()
            ))
        }
        .map(RawObject)
    }

    /// A buffer that stays mapped, and that no command ever names, is how OpenCL gives pinned
    /// memory.
    fn allocate_pinned(&self, bytes: usize) -> Result<(*mut c_void, RawObject)> {
        let object = self.allocate_object(CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let queue = self.service.0;
        let access = CL_MAP_READ | CL_MAP_WRITE;
        // SAFETY: the range is the whole of a live buffer, and the call blocks.
        let mapped = unsafe {
            cl_new!(clEnqueueMapBuffer(
                queue,
                object.0,
                1,
                access,
                0,
                bytes,
                0,
                null(),
                null_mut()
            ))
        };
        // SAFETY: nobody else has the buffer.
        mapped
            .map(|pointer| (pointer, object))
            .inspect_err(|_| unsafe { release(object) })
    }
}

fn pointer(place: Place) -> *mut c_void {
    match place {
        Place::Host(pointer) => pointer.cast(),
        Place::Address(address) => host_pointer(address).cast(),
        Place::Object(..) => unreachable!("objects are matched first"),
    }
}

/// # Safety
///
/// The caller gives up one reference to the memory object. Commands that use it keep their own.
pub(super) unsafe fn release(object: RawObject) {
    // SAFETY: the caller has that reference.
    let _ = unsafe { cl!(clReleaseMemObject(object.0)) };
}

/// Sub-buffers do not nest, so part of one that has been adopted is cut from its parent.
///
/// # Safety
///
/// The buffer is alive, and the range lies in it.
pub(super) unsafe fn sub_buffer(
    buffer: RawObject,
    offset: usize,
    bytes: usize,
) -> Result<RawObject> {
    let query = |what| {
        // SAFETY: the buffer is alive, and `number` gives room for `size` bytes.
        number::<usize>(|size, out, needed| unsafe {
            cl!(clGetMemObjectInfo(buffer.0, what, size, out, needed))
        })
    };
    let (whole, region) = match query(CL_MEM_ASSOCIATED_MEMOBJECT)? {
        0 => (buffer.0, [offset, bytes]),
        parent => (
            with_exposed_provenance_mut(parent),
            [query(CL_MEM_OFFSET)? + offset, bytes],
        ),
    };
    // SAFETY: a region is an origin and a size, and this one lies in the buffer. A part keeps its
    // parent alive, though Intel refuses the handle of one that the user has released.
    unsafe {
        cl_new!(clCreateSubBuffer(
            whole,
            0,
            CL_BUFFER_CREATE_TYPE_REGION,
            region.as_ptr().cast()
        ))
    }
    .map(RawObject)
}

//! Implements [`Kernels`] with OpenCL: creates kernels, sets their arguments and launches them.

use std::ffi::CString;
use std::ptr::{from_ref, null};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use bytemuck::Pod;
use opencl3::kernel::{
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE,
    CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_KERNEL_PRIVATE_MEM_SIZE,
    CL_KERNEL_WORK_GROUP_SIZE,
};
use opencl3::types::{CL_TRUE, cl_kernel};

use super::api::{cl, cl_enqueue, number};
use super::memory::{Temporaries, sub_buffer};
use super::objects::{Object, Objects};
use super::usm::INDIRECT_ACCESS;
use super::{OpenCl, device_id};
use crate::backend::{
    Arg, DeviceInfo, Graphs, KernelInfo, Kernels, Launch, RawKernel, RawObject, RawProgram,
    RawQueue, host_pointer, lock,
};
use crate::error::Result;

/// The target of a [`RawKernel`].
struct Function {
    program: RawProgram,
    name: CString,
    /// A `cl_kernel` stores its arguments, so a launch holds this lock from before it sets the
    /// first argument until it has been enqueued.
    objects: Mutex<Objects>,
}

impl Object {
    fn query<T: Pod>(&self, device: &DeviceInfo, property: u32) -> Result<T> {
        let device = device_id(device);
        // SAFETY: the kernel is alive, and `number` gives room for `size` bytes.
        number(|size, out, needed| unsafe {
            cl!(clGetKernelWorkGroupInfo(
                self.0, device, property, size, out, needed
            ))
        })
    }

    /// The kernel's limits on all of `devices`. Its use of memory is that on the first device.
    fn info(&self, devices: &[&DeviceInfo]) -> Result<KernelInfo> {
        let mut group_size = usize::MAX;
        for device in devices {
            group_size = group_size.min(self.query(device, CL_KERNEL_WORK_GROUP_SIZE)?);
        }
        let first = devices[0];
        let required: [usize; 3] = self.query(first, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?;
        let required_group = (required[0] > 0).then_some(required);
        if let Some(group) = required_group {
            // NVIDIA reports 256 even for a kernel that it has built for a larger, required group.
            group_size = group_size.max(group.iter().product());
        }
        let multiple: usize = self.query(first, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)?;
        Ok(KernelInfo {
            group_size,
            group_memory: self.query::<u64>(first, CL_KERNEL_LOCAL_MEM_SIZE)? as usize,
            private_memory: self.query::<u64>(first, CL_KERNEL_PRIVATE_MEM_SIZE)? as usize,
            required_group,
            group_multiple: (multiple > 0).then_some(multiple),
            ..KernelInfo::default()
        })
    }
}

// SAFETY: a lock keeps the arguments of concurrent launches apart.
unsafe impl Kernels for OpenCl {
    unsafe fn create_kernel(
        &self,
        program: RawProgram,
        name: &str,
    ) -> Result<Option<(RawKernel, KernelInfo)>> {
        // SAFETY: the program is alive, and built.
        let Some((kernel, name)) = (unsafe { self.find_kernel(program, name) })? else {
            return Ok(None);
        };
        let info = kernel.info(&self.devices)?;
        let function = Box::new(Function {
            program,
            name,
            objects: Mutex::default(),
        });
        Ok(Some((RawKernel(Box::into_raw(function).cast()), info)))
    }

    unsafe fn destroy_kernel(&self, kernel: RawKernel) {
        // SAFETY: `create_kernel` leaked this box, and the caller gives it up.
        drop(unsafe { Box::from_raw(kernel.0.cast::<Function>()) });
    }

    /// OpenCL's command buffers are not used. GPUs lack them, and on CPUs they are no faster than
    /// plain launches.
    fn graphs(&self) -> Option<&dyn Graphs> {
        None
    }

    fn lists_addresses(&self) -> bool {
        self.has_svm
    }

    unsafe fn resident_groups(&self, _: RawKernel, _: usize, _: usize) -> Result<usize> {
        unreachable!("OpenCL has no cooperative launches")
    }

    unsafe fn launch(&self, queue: RawQueue, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: `create_kernel` leaked this box, and it is alive.
        let function = unsafe { &*launch.kernel.0.cast::<Function>() };
        let mut objects = lock(&function.objects);
        // SAFETY: a program outlives its kernels.
        let create = || unsafe { self.create_object(function) };
        let frees = self.frees.load(Ordering::Acquire);
        // SAFETY: the caller vouches for the addresses.
        let kernel = unsafe { objects.find(launch, frees, create) }?;
        let mut made = Temporaries::default();
        let mut has_buffer_images = false;
        for (index, arg) in (0..).zip(launch.args) {
            has_buffer_images |= matches!(arg, Arg::BufferImage(_));
            // SAFETY: we hold the lock, and the caller vouches for the argument.
            unsafe { self.set_arg(kernel, index, arg, &mut made) }?;
        }
        if has_buffer_images {
            // SAFETY: we hold the lock, and the caller vouches for the launch.
            return unsafe { self.launch_with_buffer_images(queue, kernel, launch, made) };
        }
        // SAFETY: every argument is set, and the caller vouches for running the kernel.
        unsafe { enqueue(queue, kernel, launch) }
    }
}

/// Enqueues `kernel` over the range of `launch`.
///
/// # Safety
///
/// Every argument is set, and the caller vouches for running the kernel.
#[inline]
pub(super) unsafe fn enqueue(
    queue: RawQueue,
    kernel: cl_kernel,
    launch: &Launch<'_>,
) -> Result<()> {
    let range = [0, 1, 2].map(|axis| launch.groups[axis] * launch.group[axis]);
    let axes = launch.dimensions as u32;
    let offset = launch.offset.map_or(null(), |offset| offset.as_ptr());
    let range = range.as_ptr();
    let group = launch.group.as_ptr();
    // SAFETY: each array has an element for each axis, and the caller vouches for the rest.
    unsafe {
        cl_enqueue!(clEnqueueNDRangeKernel(
            queue.0, kernel, axes, offset, range, group
        ))
    }
}

impl OpenCl {
    /// Creates a `cl_kernel` that may follow pointers into every USM allocation.
    ///
    /// # Safety
    ///
    /// The function's program is alive.
    #[cold]
    unsafe fn create_object(&self, function: &Function) -> Result<Object> {
        // SAFETY: the caller vouches for the program.
        let mut object = unsafe { Object::new(function.program, &function.name) }?;
        for (kind, flag) in INDIRECT_ACCESS {
            if self.usm.is_some() && self.support(kind).is_some() {
                // SAFETY: the value of each flag is a `cl_bool`.
                unsafe { object.set_info(flag, &CL_TRUE) }?;
            }
        }
        Ok(object)
    }

    /// Sets one argument. The memory objects that this creates are added to `made`.
    ///
    /// # Safety
    ///
    /// The caller holds the kernel's lock, and `arg` is alive and fits the parameter.
    #[inline]
    pub(super) unsafe fn set_arg(
        &self,
        kernel: cl_kernel,
        index: u32,
        arg: &Arg,
        made: &mut Temporaries,
    ) -> Result<()> {
        let handle = |object: &RawObject| (size_of::<RawObject>(), from_ref(&object.0).cast());
        let object;
        let (size, value): (usize, *const u8) = match arg {
            Arg::Bytes(bytes, size) => (*size, *bytes),
            Arg::Word(word) => (size_of::<u64>(), from_ref(word).cast()),
            Arg::Group(bytes) => (*bytes, null()),
            Arg::Object(given) => handle(given),
            Arg::Sampler(sampling) => {
                object = self.sampler(*sampling)?;
                handle(&object)
            }
            Arg::Address(0) => handle(&RawObject::NULL),
            Arg::Address(address) => {
                let pointer = host_pointer(*address).cast();
                return match &self.usm {
                    // SAFETY: the address lies in a live USM allocation.
                    Some(usm) => unsafe { usm.set_arg(kernel, index, pointer) },
                    // SAFETY: the address lies in a live SVM allocation.
                    None => unsafe { cl!(clSetKernelArgSVMPointer(kernel, index, pointer)) },
                };
            }
            Arg::Part {
                object: buffer,
                offset,
                bytes,
            } => {
                // SAFETY: the range lies in a live buffer.
                object = made.add(unsafe { sub_buffer(*buffer, *offset, *bytes) }?);
                handle(&object)
            }
            // `launch_with_buffer_images` makes an object of each, and sets that.
            Arg::BufferImage(_) => return Ok(()),
        };
        // SAFETY: the value has that size, and the driver copies it at once.
        unsafe { cl!(clSetKernelArg(kernel, index, size, value.cast())) }
    }
}

//! Kernels and launches.

use std::ffi::CString;
use std::ptr::{from_ref, null, null_mut};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use bytemuck::Pod;
use opencl3::kernel::{
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_PRIVATE_MEM_SIZE,
    CL_KERNEL_WORK_GROUP_SIZE,
};
use opencl3::types::cl_kernel;

use super::api::{check, cl, number};
use super::memory::{release, sub_buffer};
use super::objects::{Object, Objects};
use super::usm::INDIRECT_ACCESS;
use super::{OpenCl, device_id};
use crate::backend::{
    Arg, DeviceInfo, Graphs, KernelInfo, Kernels, Launch, MemoryKind, RawKernel, RawObject,
    RawProgram, RawQueue, host_pointer, lock,
};
use crate::error::Result;

/// What a [`RawKernel`] points to.
///
/// Arguments are state of a kernel object, so a launch holds the lock from the first to the
/// enqueue.
struct Function {
    program: RawProgram,
    name: CString,
    objects: Mutex<Objects>,
}

impl Object {
    fn query<T: Pod>(&self, device: &DeviceInfo, what: u32) -> Result<T> {
        // SAFETY: the kernel is alive, and `number` gives room for `size` bytes.
        number(|size, out, needed| unsafe {
            cl!(clGetKernelWorkGroupInfo(
                self.0,
                device_id(device),
                what,
                size,
                out,
                needed
            ))
        })
    }
}

/// Sub-buffers that were made for one launch.
#[derive(Default)]
struct Parts(Vec<RawObject>);

impl Drop for Parts {
    fn drop(&mut self) {
        // SAFETY: we made each of them.
        self.0.iter().for_each(|&part| unsafe { release(part) });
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
        let first = self.devices[0];
        let mut group_size = usize::MAX;
        for device in &self.devices {
            group_size = group_size.min(kernel.query(device, CL_KERNEL_WORK_GROUP_SIZE)?);
        }
        let required: [usize; 3] = kernel.query(first, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?;
        let required_group = (required[0] > 0).then_some(required);
        let info = KernelInfo {
            // NVIDIA reports 256 even for a kernel that it has built for a larger, required group.
            group_size: required_group
                .map_or(group_size, |group| group_size.max(group.iter().product())),
            group_memory: kernel.query::<u64>(first, CL_KERNEL_LOCAL_MEM_SIZE)? as usize,
            private_memory: kernel.query::<u64>(first, CL_KERNEL_PRIVATE_MEM_SIZE)? as usize,
            required_group,
        };
        let function = Function {
            program,
            name,
            objects: Mutex::default(),
        };
        Ok(Some((
            RawKernel(Box::into_raw(Box::new(function)).cast()),
            info,
        )))
    }

    unsafe fn destroy_kernel(&self, kernel: RawKernel) {
        // SAFETY: `create_kernel` leaked this box, and the caller gives it up.
        drop(unsafe { Box::from_raw(kernel.0.cast::<Function>()) });
    }

    /// Command buffers are absent on GPUs, and no faster than plain launches on CPUs.
    fn graphs(&self) -> Option<&dyn Graphs> {
        None
    }

    fn lists_addresses(&self) -> bool {
        self.has_svm
    }

    unsafe fn launch(&self, queue: RawQueue, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: `create_kernel` leaked this box, and it is alive.
        let function = unsafe { &*launch.kernel.0.cast::<Function>() };
        let mut objects = lock(&function.objects);
        // SAFETY: a program outlives its kernels.
        let make = || unsafe { self.kernel_object(function) };
        // SAFETY: the caller vouches for the addresses.
        let kernel = unsafe { objects.find(launch, self.frees.load(Ordering::Acquire), make) }?;
        let mut parts = Parts::default();
        for (index, arg) in (0..).zip(launch.args) {
            // SAFETY: we hold the lock, and the caller vouches for the argument.
            unsafe { self.set_arg(kernel, index, arg, &mut parts) }?;
        }
        let range = [0, 1, 2].map(|axis| launch.groups[axis] * launch.group[axis]);
        let axes = launch.dimensions as u32;
        let range = range.as_ptr();
        let group = launch.group.as_ptr();
        // SAFETY: every argument is set, and the caller vouches for running the kernel.
        unsafe {
            cl!(clEnqueueNDRangeKernel(
                queue.0,
                kernel,
                axes,
                null(),
                range,
                group,
                0,
                null(),
                null_mut()
            ))
        }
    }
}

impl OpenCl {
    /// # Safety
    ///
    /// The function's program is alive.
    #[cold]
    unsafe fn kernel_object(&self, function: &Function) -> Result<Object> {
        // SAFETY: the caller vouches for the program.
        let mut object = unsafe { Object::new(function.program, &function.name) }?;
        let is_usm =
            |&(kind, _): &(MemoryKind, u32)| self.usm.is_some() && self.support(kind).is_some();
        for (_, flag) in INDIRECT_ACCESS.into_iter().filter(is_usm) {
            // SAFETY: each flag is a `cl_bool`.
            unsafe { object.set_info(flag, &1_u32) }?;
        }
        Ok(object)
    }

    /// # Safety
    ///
    /// The caller holds the kernel's lock, and `arg` is alive and fits the parameter.
    #[inline]
    unsafe fn set_arg(
        &self,
        kernel: cl_kernel,
        index: u32,
        arg: &Arg,
        parts: &mut Parts,
    ) -> Result<()> {
        let handle = |object: &RawObject| (size_of::<RawObject>(), from_ref(&object.0).cast());
        let sampler;
        let (size, value): (usize, *const u8) = match arg {
            Arg::Bytes(bytes, size) => (*size, *bytes),
            Arg::Word(word) => (size_of::<u64>(), from_ref(word).cast()),
            Arg::Group(bytes) => (*bytes, null()),
            Arg::Object(object) => handle(object),
            Arg::Sampler(sampling) => {
                sampler = self.sampler(*sampling)?;
                handle(&sampler)
            }
            Arg::Address(0) => handle(&RawObject::NULL),
            Arg::Address(address) => {
                let pointer = host_pointer(*address).cast();
                return match &self.usm {
                    // SAFETY: the address lies in a live USM allocation.
                    Some(usm) => check("clSetKernelArgMemPointerINTEL", unsafe {
                        (usm.set_arg)(kernel, index, pointer)
                    }),
                    // SAFETY: the address lies in a live SVM allocation.
                    None => unsafe { cl!(clSetKernelArgSVMPointer(kernel, index, pointer)) },
                };
            }
            Arg::Part {
                object,
                offset,
                bytes,
            } => {
                // SAFETY: the range lies in a live buffer.
                parts
                    .0
                    .push(unsafe { sub_buffer(*object, *offset, *bytes) }?);
                handle(&parts.0[parts.0.len() - 1])
            }
        };
        // SAFETY: the value has that size, and the driver copies it at once.
        unsafe { cl!(clSetKernelArg(kernel, index, size, value.cast())) }
    }
}

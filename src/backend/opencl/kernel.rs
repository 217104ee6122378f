//! Kernels and launches.

use std::ffi::{CStr, CString};
use std::ptr::{from_ref, null, null_mut};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use bytemuck::Pod;
use opencl3::error_codes::CL_INVALID_KERNEL_NAME;
use opencl3::kernel::{
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_EXEC_INFO_SVM_PTRS, CL_KERNEL_LOCAL_MEM_SIZE,
    CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE,
};
use opencl3::memory::CL_BUFFER_CREATE_TYPE_REGION;
use opencl3::types::cl_kernel;

use super::api::{check, cl, cl_new, number, unless};
use super::memory::release;
use super::usm::INDIRECT_ACCESS;
use super::{OpenCl, device_id};
use crate::backend::{
    Arg, DeviceInfo, Graphs, KernelInfo, Kernels, Launch, RawKernel, RawObject, RawProgram, RawQueue,
    host_pointer, lock,
};
use crate::error::Result;

/// What a [`RawKernel`] points to.
///
/// Arguments are state of a kernel object, so a launch holds the lock from the first to the enqueue.
struct Function {
    program: RawProgram,
    name: CString,
    /// The one that was used last comes first.
    objects: Mutex<Vec<Kernel>>,
}

/// Enough for a kernel that is launched on each tensor of a model in turn.
const MOST_OBJECTS: usize = 256;

/// A kernel object, which serves one pattern of arguments and one list of SVM pointers for all its life.
///
/// On NVIDIA, a parameter that has once been given an SVM pointer takes nothing else, and replacing the
/// list while launches are queued can crash the driver.
struct Kernel {
    raw: cl_kernel,
    /// Which arguments are addresses.
    pattern: Vec<bool>,
    listed: Vec<u64>,
    /// The context's count of frees when it was listed. After another, an address may mean other memory.
    frees: u64,
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: this gives up our reference. Queued launches keep their own.
        let _ = unsafe { cl!(clReleaseKernel(self.raw)) };
    }
}

fn pattern(launch: &Launch<'_>) -> impl Iterator<Item = bool> {
    launch.args.iter().map(|arg| matches!(arg, Arg::Address(1..)))
}

impl Kernel {
    #[inline]
    fn suits(&self, launch: &Launch<'_>, frees: u64) -> bool {
        self.frees == frees
            && self.listed == launch.addresses
            && self.pattern.iter().copied().eq(pattern(launch))
    }

    fn query<T: Pod>(&self, device: &DeviceInfo, what: u32) -> Result<T> {
        // SAFETY: the kernel is alive, and `number` gives room for `size` bytes.
        number(|size, out, needed| unsafe {
            cl!(clGetKernelWorkGroupInfo(self.raw, device_id(device), what, size, out, needed))
        })
    }

    /// # Safety
    ///
    /// `value` is valid for `what`.
    unsafe fn set_info<T: ?Sized>(&mut self, what: u32, value: &T) -> Result<()> {
        // SAFETY: the size is that of the value, which the driver copies at once.
        unsafe { cl!(clSetKernelExecInfo(self.raw, what, size_of_val(value), from_ref(value).cast())) }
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
        let Ok(name) = CString::new(name) else { return Ok(None) };
        // SAFETY: the program is built.
        let created = unsafe { self.kernel_object(program, &name) };
        let Some(kernel) = unless(&[CL_INVALID_KERNEL_NAME], created)? else { return Ok(None) };
        let first = self.devices[0];
        let mut group_size = usize::MAX;
        for device in &self.devices {
            group_size = group_size.min(kernel.query(device, CL_KERNEL_WORK_GROUP_SIZE)?);
        }
        let required: [usize; 3] = kernel.query(first, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?;
        let required_group = (required[0] > 0).then_some(required);
        let info = KernelInfo {
            // NVIDIA reports 256 even for a kernel that it has built for a larger, required group.
            group_size: required_group.map_or(group_size, |group| group_size.max(group.iter().product())),
            group_memory: kernel.query::<u64>(first, CL_KERNEL_LOCAL_MEM_SIZE)? as usize,
            private_memory: kernel.query::<u64>(first, CL_KERNEL_PRIVATE_MEM_SIZE)? as usize,
            required_group,
        };
        let function = Function { program, name, objects: Mutex::new(vec![kernel]) };
        Ok(Some((RawKernel(Box::into_raw(Box::new(function)).cast()), info)))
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
        let frees = if launch.addresses.is_empty() { 0 } else { self.frees.load(Ordering::Acquire) };
        if !objects[0].suits(launch, frees) {
            // SAFETY: the caller vouches for the addresses.
            unsafe { self.bring_to_front(function, &mut objects, launch, frees) }?;
        }
        let (kernel, mut parts) = (&mut objects[0], Parts::default());
        for (index, arg) in (0..).zip(launch.args) {
            // SAFETY: we hold the lock, and the caller vouches for the argument.
            unsafe { self.set_arg(kernel.raw, index, arg, &mut parts) }?;
        }
        let range = [0, 1, 2].map(|axis| launch.groups[axis] * launch.group[axis]);
        let (axes, range, group) = (launch.dimensions as u32, range.as_ptr(), launch.group.as_ptr());
        // SAFETY: every argument is set, and the caller vouches for running the kernel.
        unsafe {
            cl!(clEnqueueNDRangeKernel(
                queue.0,
                kernel.raw,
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
    /// The program is built.
    unsafe fn kernel_object(&self, program: RawProgram, name: &CStr) -> Result<Kernel> {
        // SAFETY: the program is built, and the name ends in a NUL.
        let raw = unsafe { cl_new!(clCreateKernel(program.0, name.as_ptr())) }?;
        let mut kernel = Kernel { raw, pattern: Vec::new(), listed: Vec::new(), frees: 0 };
        for flag in INDIRECT_ACCESS.into_iter().filter(|_| self.usm.is_some()) {
            // SAFETY: each flag is a `cl_bool`.
            unsafe { kernel.set_info(flag, &1_u32) }?;
        }
        Ok(kernel)
    }

    /// Makes the first of the function's objects one that suits `launch`.
    ///
    /// # Safety
    ///
    /// The launch's addresses are those of live SVM allocations.
    unsafe fn bring_to_front(
        &self,
        function: &Function,
        objects: &mut Vec<Kernel>,
        launch: &Launch<'_>,
        frees: u64,
    ) -> Result<()> {
        if let Some(position) = objects.iter().position(|kernel| kernel.suits(launch, frees)) {
            objects[..=position].rotate_right(1);
            return Ok(());
        }
        // SAFETY: the function's other objects keep the program alive.
        let mut kernel = unsafe { self.kernel_object(function.program, &function.name) }?;
        if !launch.addresses.is_empty() {
            // SAFETY: the caller vouches for them.
            unsafe { kernel.set_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, launch.addresses) }?;
        }
        (kernel.pattern, kernel.listed, kernel.frees) =
            (pattern(launch).collect(), launch.addresses.into(), frees);
        objects.truncate(MOST_OBJECTS - 1);
        objects.insert(0, kernel);
        Ok(())
    }

    /// # Safety
    ///
    /// The caller holds the kernel's lock, and `arg` is alive and fits the parameter.
    #[inline]
    unsafe fn set_arg(&self, kernel: cl_kernel, index: u32, arg: &Arg, parts: &mut Parts) -> Result<()> {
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
            Arg::Part { object, offset, bytes } => {
                let region = [*offset, *bytes];
                // SAFETY: a region is an origin and a size, and this one lies in the buffer.
                let part = unsafe {
                    cl_new!(clCreateSubBuffer(
                        object.0,
                        0,
                        CL_BUFFER_CREATE_TYPE_REGION,
                        region.as_ptr().cast()
                    ))
                }?;
                parts.0.push(RawObject(part));
                handle(&parts.0[parts.0.len() - 1])
            }
        };
        // SAFETY: the value has that size, and the driver copies it at once.
        unsafe { cl!(clSetKernelArg(kernel, index, size, value.cast())) }
    }
}

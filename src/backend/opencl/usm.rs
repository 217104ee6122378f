//! Intel's unified shared memory extension. Loaders do not export it, so it is looked up here.

use std::ffi::{CStr, c_void};
use std::mem::transmute_copy;

use opencl3::device::Device;
use opencl3::types::{
    cl_command_queue, cl_context, cl_device_id, cl_event, cl_kernel, cl_platform_id,
};

use super::api::call;
use crate::backend::{MemoryKind, MemorySupport};

/// The `clSetKernelExecInfo` flags that let a kernel reach any host, device and shared allocation.
pub const INDIRECT_ACCESS: [(MemoryKind, u32); 3] = [
    (MemoryKind::Host, 0x4200),
    (MemoryKind::Device, 0x4201),
    (MemoryKind::Shared, 0x4202),
];

type Pointer = *mut c_void;
type AllocateOn = unsafe extern "system" fn(
    cl_context,
    cl_device_id,
    *const u64,
    usize,
    u32,
    *mut i32,
) -> Pointer;
type Waits = *const cl_event;
type Signal = *mut cl_event;

pub struct Usm {
    pub host_alloc:
        unsafe extern "system" fn(cl_context, *const u64, usize, u32, *mut i32) -> Pointer,
    pub device_alloc: AllocateOn,
    pub shared_alloc: AllocateOn,
    pub free: unsafe extern "system" fn(cl_context, Pointer) -> i32,
    pub set_arg: unsafe extern "system" fn(cl_kernel, u32, Pointer) -> i32,
    pub copy: unsafe extern "system" fn(
        cl_command_queue,
        u32,
        Pointer,
        Pointer,
        usize,
        u32,
        Waits,
        Signal,
    ) -> i32,
    pub fill: unsafe extern "system" fn(
        cl_command_queue,
        Pointer,
        *const u8,
        usize,
        usize,
        u32,
        Waits,
        Signal,
    ) -> i32,
    pub migrate: Option<
        unsafe extern "system" fn(cl_command_queue, Pointer, usize, u64, u32, Waits, Signal) -> i32,
    >,
}

impl Usm {
    /// `None` if the device has no USM.
    pub fn load(device: Device) -> Option<Self> {
        device
            .extensions()
            .ok()?
            .split(' ')
            .find(|name| *name == "cl_intel_unified_shared_memory")?;
        let platform = device.platform().ok()?;
        macro_rules! function {
            ($name:literal) => {
                // SAFETY: the platform is the device's, and each field has the extension's
                // signature.
                unsafe { resolve(platform, $name) }
            };
        }
        Some(Self {
            host_alloc: function!(c"clHostMemAllocINTEL")?,
            device_alloc: function!(c"clDeviceMemAllocINTEL")?,
            shared_alloc: function!(c"clSharedMemAllocINTEL")?,
            // A kernel with indirect access counts as using every allocation, so the driver must
            // wait.
            free: function!(c"clMemBlockingFreeINTEL")?,
            set_arg: function!(c"clSetKernelArgMemPointerINTEL")?,
            copy: function!(c"clEnqueueMemcpyINTEL")?,
            fill: function!(c"clEnqueueMemFillINTEL")?,
            migrate: function!(c"clEnqueueMigrateMemINTEL"),
        })
    }
}

/// The host, device and shared memory of a device that has USM.
pub fn kinds(device: Device) -> Option<[Option<MemorySupport>; 3]> {
    const CAPABILITIES: [u32; 3] = [0x4190, 0x4191, 0x4192];
    const ACCESS: u64 = 1;
    const CONCURRENT: u64 = 4;
    Usm::load(device)?;
    let [host, on_device, shared] = CAPABILITIES.map(|query| {
        let bits = u64::from_ne_bytes(device.get_data(query).ok()?.try_into().ok()?);
        (bits & ACCESS != 0).then_some(MemorySupport::fine(bits & CONCURRENT != 0))
    });
    Some([host, on_device.and(Some(MemorySupport::COARSE)), shared])
}

/// # Safety
///
/// `platform` is valid, and `F` is the function pointer type of `name`.
unsafe fn resolve<F>(platform: cl_platform_id, name: &CStr) -> Option<F> {
    let mut address = std::ptr::null_mut();
    let look_up = |api: &cl3::OpenCl| {
        address = api.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr())?;
        Some(0)
    };
    // SAFETY: the platform is valid and the name ends in a NUL.
    unsafe { call("clGetExtensionFunctionAddressForPlatform", look_up) }.ok()?;
    // SAFETY: the address is that of the function, whose type the caller vouches for.
    (!address.is_null()).then(|| unsafe { transmute_copy(&address) })
}

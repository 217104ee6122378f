//! Calls Intel's extension for unified shared memory (USM).
//!
//! OpenCL loaders do not export the extension's functions, so they are looked up in the platform.

use std::ffi::{CStr, c_void};
use std::mem::transmute_copy;
use std::ptr::{null, null_mut};

use opencl3::device::Device;
use opencl3::error_codes::CL_INVALID_VALUE;
use opencl3::types::{
    cl_command_queue, cl_context, cl_device_id, cl_event, cl_kernel, cl_platform_id,
};

use super::api::{call, check, unless};
use crate::backend::{MemoryKind, MemorySupport, RawQueue};
use crate::error::Result;

/// For each kind of memory, the `clSetKernelExecInfo` flag that lets a kernel follow pointers into
/// any allocation of that kind.
pub const INDIRECT_ACCESS: [(MemoryKind, u32); 3] = [
    (MemoryKind::Host, 0x4200),
    (MemoryKind::Device, 0x4201),
    (MemoryKind::Shared, 0x4202),
];

type Pointer = *mut c_void;

type HostAllocFn = unsafe extern "system" fn(
    context: cl_context,
    properties: *const u64,
    bytes: usize,
    align: u32,
    status: *mut i32,
) -> Pointer;

type DeviceAllocFn = unsafe extern "system" fn(
    context: cl_context,
    device: cl_device_id,
    properties: *const u64,
    bytes: usize,
    align: u32,
    status: *mut i32,
) -> Pointer;

type FreeFn = unsafe extern "system" fn(context: cl_context, allocation: Pointer) -> i32;

type SetArgFn = unsafe extern "system" fn(kernel: cl_kernel, index: u32, value: Pointer) -> i32;

type CopyFn = unsafe extern "system" fn(
    queue: cl_command_queue,
    blocking: u32,
    to: Pointer,
    from: Pointer,
    bytes: usize,
    wait_count: u32,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> i32;

type FillFn = unsafe extern "system" fn(
    queue: cl_command_queue,
    to: Pointer,
    pattern: *const u8,
    pattern_size: usize,
    bytes: usize,
    wait_count: u32,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> i32;

type MigrateFn = unsafe extern "system" fn(
    queue: cl_command_queue,
    start: Pointer,
    bytes: usize,
    flags: u64,
    wait_count: u32,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> i32;

/// The functions of the extension, for one platform.
///
/// Every unsafe method needs its handles to be alive and to belong to that platform.
pub struct Usm {
    host_alloc: HostAllocFn,
    device_alloc: DeviceAllocFn,
    shared_alloc: DeviceAllocFn,
    free: FreeFn,
    set_arg: SetArgFn,
    copy: CopyFn,
    fill: FillFn,
    migrate: Option<MigrateFn>,
}

impl Usm {
    /// Looks up the functions. Returns `None` if the device has no USM.
    pub fn load(device: Device) -> Option<Self> {
        let extensions = device.extensions().ok()?;
        let is_usm = |name| name == "cl_intel_unified_shared_memory";
        if !extensions.split(' ').any(is_usm) {
            return None;
        }
        let platform = device.platform().ok()?;
        macro_rules! function {
            ($name:literal) => {
                // SAFETY: the platform is the device's, and each field has the signature that the
                // extension specifies.
                unsafe { resolve(platform, $name) }
            };
        }
        Some(Self {
            host_alloc: function!(c"clHostMemAllocINTEL")?,
            device_alloc: function!(c"clDeviceMemAllocINTEL")?,
            shared_alloc: function!(c"clSharedMemAllocINTEL")?,
            // A kernel with indirect access counts as using every allocation, so a free must wait
            // for such kernels.
            free: function!(c"clMemBlockingFreeINTEL")?,
            set_arg: function!(c"clSetKernelArgMemPointerINTEL")?,
            copy: function!(c"clEnqueueMemcpyINTEL")?,
            fill: function!(c"clEnqueueMemFillINTEL")?,
            migrate: function!(c"clEnqueueMigrateMemINTEL"),
        })
    }

    /// Allocates memory with the default properties and alignment.
    ///
    /// # Safety
    ///
    /// `device` is one of the context's devices.
    pub unsafe fn allocate(
        &self,
        context: cl_context,
        device: cl_device_id,
        kind: MemoryKind,
        bytes: usize,
    ) -> Result<Pointer> {
        let mut status = 0;
        let out = &raw mut status;
        let pointer = match kind {
            // SAFETY: the context is alive, and `out` is valid for a write.
            MemoryKind::Host => unsafe { (self.host_alloc)(context, null(), bytes, 0, out) },
            // SAFETY: as above, and the device is one of the context's.
            MemoryKind::Device => unsafe {
                (self.device_alloc)(context, device, null(), bytes, 0, out)
            },
            // SAFETY: as above.
            MemoryKind::Shared => unsafe {
                (self.shared_alloc)(context, device, null(), bytes, 0, out)
            },
        };
        check("a USM allocation", status).map(|()| pointer)
    }

    /// # Safety
    ///
    /// `allocation` came from [`allocate`](Self::allocate) in `context`, and is not used again.
    pub unsafe fn free(&self, context: cl_context, allocation: Pointer) {
        // SAFETY: the caller gives the allocation up.
        unsafe { (self.free)(context, allocation) };
    }

    /// # Safety
    ///
    /// `value` points into a live allocation, and no other thread uses `kernel` meanwhile.
    #[inline]
    pub unsafe fn set_arg(&self, kernel: cl_kernel, index: u32, value: Pointer) -> Result<()> {
        // SAFETY: the caller vouches for the kernel and the pointer.
        let status = unsafe { (self.set_arg)(kernel, index, value) };
        check("clSetKernelArgMemPointerINTEL", status)
    }

    /// # Safety
    ///
    /// The two ranges are disjoint, and stay valid until the copy has run.
    pub unsafe fn copy(
        &self,
        queue: RawQueue,
        to: Pointer,
        from: Pointer,
        bytes: usize,
        blocking: bool,
    ) -> Result<()> {
        let blocking = blocking.into();
        // SAFETY: the caller vouches for both ranges, and the wait list is empty.
        let status =
            unsafe { (self.copy)(queue.0, blocking, to, from, bytes, 0, null(), null_mut()) };
        check("clEnqueueMemcpyINTEL", status)
    }

    /// # Safety
    ///
    /// The range stays valid until the fill has run. Its start and its length are multiples of the
    /// pattern's size.
    pub unsafe fn fill(
        &self,
        queue: RawQueue,
        to: Pointer,
        pattern: &[u8],
        bytes: usize,
    ) -> Result<()> {
        let size = pattern.len();
        let pattern = pattern.as_ptr();
        // SAFETY: the caller vouches for the range. The driver copies the pattern at once.
        let status =
            unsafe { (self.fill)(queue.0, to, pattern, size, bytes, 0, null(), null_mut()) };
        check("clEnqueueMemFillINTEL", status)
    }

    /// Moves a range to the queue's device. This does nothing if the driver cannot move memory.
    ///
    /// # Safety
    ///
    /// The range lies in a live shared allocation.
    pub unsafe fn prefetch(&self, queue: RawQueue, start: Pointer, bytes: usize) -> Result<()> {
        let Some(migrate) = self.migrate else {
            return Ok(());
        };
        // SAFETY: the caller vouches for the range, and the wait list is empty.
        let status = unsafe { migrate(queue.0, start, bytes, 0, 0, null(), null_mut()) };
        let migrated = check("clEnqueueMigrateMemINTEL", status);
        // Intel's CPU runtime has nowhere to move memory to, and refuses the flags of a prefetch.
        unless(&[CL_INVALID_VALUE], migrated).map(drop)
    }
}

/// A device's support for host, device and shared memory, in that order. Returns `None` if the
/// device has no USM.
pub fn kinds(device: Device) -> Option<[Option<MemorySupport>; 3]> {
    /// The queries for the capabilities of each kind, and two of the bits in their answers.
    const QUERIES: [u32; 3] = [0x4190, 0x4191, 0x4192];
    const ACCESS: u64 = 1;
    const CONCURRENT_ACCESS: u64 = 4;
    Usm::load(device)?;
    let [host, on_device, shared] = QUERIES.map(|query| {
        let bits = u64::from_ne_bytes(device.get_data(query).ok()?.try_into().ok()?);
        (bits & ACCESS != 0).then_some(MemorySupport::fine(bits & CONCURRENT_ACCESS != 0))
    });
    // The host cannot touch device memory, whatever the other bits say.
    Some([host, on_device.and(Some(MemorySupport::COARSE)), shared])
}

/// Looks up the extension function `name`.
///
/// # Safety
///
/// `platform` is valid, and `F` is the function pointer type of `name`.
unsafe fn resolve<F>(platform: cl_platform_id, name: &CStr) -> Option<F> {
    let mut address = null_mut();
    let look_up = |api: &cl3::OpenCl| {
        address = api.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr())?;
        Some(0)
    };
    // SAFETY: the platform is valid, and the name ends in a NUL.
    unsafe { call("clGetExtensionFunctionAddressForPlatform", look_up) }.ok()?;
    // SAFETY: the address is that of the function, and the caller vouches for its type.
    (!address.is_null()).then(|| unsafe { transmute_copy(&address) })
}

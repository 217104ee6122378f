//! The OpenCL back end. Each file has a twin under `cuda/`, except for what only OpenCL has or
//! needs.

mod api;
mod device;
mod image;
mod kernel;
mod memory;
mod objects;
mod options;
mod pocl;
mod program;
mod queue;
mod turns;
mod usm;

use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::atomic::AtomicU64;

use cl3::context::CL_CONTEXT_PLATFORM;
pub(crate) use device::devices;
use opencl3::device::Device;
use opencl3::types::{cl_context, cl_device_id};

use self::api::{cl, cl_new};
use self::image::Samplers;
use self::usm::Usm;
use super::{DeviceInfo, MemoryKind, MemorySupport, Queues, RawQueue};
use crate::error::Result;

pub(crate) struct OpenCl {
    context: cl_context,
    devices: Vec<&'static DeviceInfo>,
    /// How addresses are had: from this if it is present, and otherwise from SVM, if at all.
    usm: Option<Usm>,
    /// For mapping pinned memory, which must not wait behind other work.
    service: RawQueue,
    /// Whether addresses are those of SVM.
    has_svm: bool,
    /// How many SVM allocations have been freed.
    frees: AtomicU64,
    samplers: Samplers,
}

// SAFETY: every OpenCL call is thread-safe except setting kernel arguments, which takes a lock
// here.
unsafe impl Send for OpenCl {}
// SAFETY: as above.
unsafe impl Sync for OpenCl {}

impl OpenCl {
    pub fn open(devices: &[&'static DeviceInfo]) -> Result<Self> {
        let ids: Vec<_> = devices.iter().map(|info| device_id(info)).collect();
        let properties = [CL_CONTEXT_PLATFORM, devices[0].platform_id as isize, 0];
        // SAFETY: the driver listed these devices of that platform, and there are as many as
        // stated.
        let context = unsafe {
            cl_new!(clCreateContext(
                properties.as_ptr(),
                ids.len() as u32,
                ids.as_ptr(),
                None,
                null_mut()
            ))
        }?;
        Self::owning(context, devices)
    }

    /// # Safety
    ///
    /// `context` is alive, and `devices` are its devices.
    pub unsafe fn sharing(context: cl_context, devices: &[&'static DeviceInfo]) -> Result<Self> {
        // SAFETY: the context is alive.
        unsafe { cl!(clRetainContext(context)) }?;
        Self::owning(context, devices)
    }

    /// Takes over one reference to `context`.
    fn owning(context: cl_context, devices: &[&'static DeviceInfo]) -> Result<Self> {
        // Few drivers let another device reach USM, and all let it reach SVM.
        let usm = if let [only] = devices {
            Usm::load(Device::new(device_id(only)))
        } else {
            None
        };
        let has_addresses =
            DeviceInfo::joint_support(devices.iter().copied(), MemoryKind::Device).is_some();
        let mut this = Self {
            context,
            devices: devices.to_vec(),
            has_svm: usm.is_none() && has_addresses,
            usm,
            service: RawQueue(null_mut()),
            frees: AtomicU64::new(0),
            samplers: Samplers::default(),
        };
        if devices.iter().any(|device| device.quirks.repeats_loads) {
            pocl::keep_loads()?;
        }
        this.service = this.create_queue(0, false)?;
        Ok(this)
    }

    fn support(&self, kind: MemoryKind) -> Option<MemorySupport> {
        DeviceInfo::joint_support(self.devices.iter().copied(), kind)
    }
}

fn device_id(info: &DeviceInfo) -> cl_device_id {
    with_exposed_provenance_mut(info.id)
}

impl Drop for OpenCl {
    fn drop(&mut self) {
        self.samplers.release();
        if !self.service.0.is_null() {
            // SAFETY: the queue is ours, and is not used again.
            unsafe { self.destroy_queue(self.service) };
        }
        // SAFETY: this gives up our reference.
        let _ = unsafe { cl!(clReleaseContext(self.context)) };
    }
}

//! The OpenCL back end.
//!
//! A file that has a twin of the same name under `cuda/` does the same job. The other files are for
//! what only OpenCL has or needs.

mod api;
mod bitcode;
mod buffer_image;
mod build;
mod compiler;
mod constructors;
mod device;
#[cfg(target_os = "linux")]
mod environment;
#[cfg(fuzzing)]
mod fuzzing;
mod held;
mod image;
mod includes;
mod kernel;
mod memory;
mod metadata;
#[cfg(target_os = "linux")]
mod nvidia;
mod objects;
mod options;
mod parameters;
mod pocl;
mod program;
mod queue;
mod reuse;
#[cfg(target_os = "linux")]
mod seccomp;
mod turns;
mod usm;
mod variables;

use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::atomic::AtomicU64;

use cl3::context::CL_CONTEXT_PLATFORM;
pub(crate) use device::devices;
use opencl3::device::Device;
use opencl3::types::{cl_context, cl_device_id};

use self::api::{cl, cl_new};
use self::held::HeldImages;
use self::image::Samplers;
use self::usm::Usm;
use super::{DeviceInfo, MemoryKind, MemorySupport, Queues, Quirks, RawQueue};
use crate::error::Result;

/// One reference to a `cl_context`.
pub(crate) struct OpenCl {
    context: cl_context,
    devices: Vec<&'static DeviceInfo>,
    /// Intel's USM extension. Where it is present, memory that has an address comes from it.
    usm: Option<Usm>,
    /// A private queue for mapping pinned memory, which must not wait behind other work.
    service: RawQueue,
    /// Whether memory that has an address comes from SVM. False with USM, and without addresses.
    has_svm: bool,
    /// How many SVM allocations have been freed.
    frees: AtomicU64,
    samplers: Samplers,
    held_images: HeldImages,
}

// SAFETY: every OpenCL call is thread-safe except setting a kernel's arguments, and `kernel.rs`
// holds a lock for that.
unsafe impl Send for OpenCl {}
// SAFETY: as above.
unsafe impl Sync for OpenCl {}

impl OpenCl {
    /// Creates a context on `devices`, which are of one platform.
    pub fn open(devices: &[&'static DeviceInfo]) -> Result<Self> {
        let ids: Vec<_> = devices.iter().map(|info| device_id(info)).collect();
        let properties = [CL_CONTEXT_PLATFORM, devices[0].platform_id as isize, 0];
        // SAFETY: the driver listed these devices under this platform, and the count is that of
        // the array.
        let create = || unsafe {
            cl_new!(clCreateContext(
                properties.as_ptr(),
                ids.len() as u32,
                ids.as_ptr(),
                None,
                null_mut()
            ))
        };
        Self::owning(mapping_host_memory(devices, create)?, devices)
    }

    /// Takes a further reference to a context that other code has created.
    ///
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
        // Few drivers let one device reach another's USM, so a context of several uses SVM.
        let usm = if let [only] = devices {
            Usm::load(Device::new(device_id(only)))
        } else {
            None
        };
        let mut this = Self {
            context,
            devices: devices.to_vec(),
            has_svm: false,
            usm,
            service: RawQueue(null_mut()),
            frees: AtomicU64::new(0),
            samplers: Samplers::default(),
            held_images: HeldImages::default(),
        };
        this.has_svm = this.usm.is_none() && this.support(MemoryKind::Device).is_some();
        if this.has_quirk(|quirks| quirks.repeats_loads) {
            pocl::keep_loads()?;
        }
        #[cfg(target_os = "linux")]
        if this.has_svm && this.has_quirk(|quirks| quirks.unmaps_svm_too_early) {
            nvidia::check_support()?;
        }
        this.service = this.create_queue(0, false)?;
        Ok(this)
    }

    /// Whether any device of the context has a quirk.
    fn has_quirk(&self, quirk: fn(&Quirks) -> bool) -> bool {
        self.devices.iter().any(|device| quirk(&device.quirks))
    }

    /// The support for `kind` that all devices of the context have.
    fn support(&self, kind: MemoryKind) -> Option<MemorySupport> {
        DeviceInfo::joint_support(self.devices.iter().copied(), kind)
    }
}

/// Makes a `call` in which the driver of `devices` maps or unmaps host memory of its own. On
/// NVIDIA's driver, the call waits until no other thread allocates or frees SVM.
#[cfg_attr(
    not(target_os = "linux"),
    expect(unused_variables, reason = "only Linux has the fault")
)]
fn mapping_host_memory<R>(devices: &[&DeviceInfo], call: impl FnOnce() -> R) -> R {
    #[cfg(target_os = "linux")]
    if devices[0].quirks.unmaps_svm_too_early {
        return nvidia::excluding_svm_calls(call);
    }
    call()
}

fn device_id(info: &DeviceInfo) -> cl_device_id {
    with_exposed_provenance_mut(info.id)
}

impl Drop for OpenCl {
    fn drop(&mut self) {
        // The runtime has waited for all work.
        self.release_images(|_| true);
        self.samplers.release();
        if !self.service.0.is_null() {
            // SAFETY: the queue is ours, and is not used again.
            unsafe { self.destroy_queue(self.service) };
        }
        // SAFETY: this gives up our reference.
        let release = || unsafe { cl!(clReleaseContext(self.context)) };
        let _ = mapping_host_memory(&self.devices, release);
    }
}

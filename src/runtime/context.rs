use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::Device;
use super::link::Link;
use super::memory::Heap;
use super::queue::Lanes;
use crate::backend::{self, DeviceInfo, Driver, MemoryKind, MemorySupport, Quirks};
use crate::error::{Error, Result};

/// A device, or several of one platform, opened for work.
///
/// Queues, memory and kernels belong to the context that made them, and keep it alive. A clone is
/// another handle to the same context. When the last holder goes, the context waits for its work.
#[derive(Clone)]
pub struct Context(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub link: Arc<Link>,
    pub devices: Vec<Device>,
    pub lanes: Lanes,
    pub heap: Heap,
    /// Held while work is queued on memory that a recording has captured. Borrows keep all other
    /// conflicting uses apart in time, but a replay borrows nothing.
    pub captured: Mutex<()>,
    /// Tells its allocations from those of other contexts. The low half is zero.
    pub key: u64,
    /// Whether the driver may hold a command back until its queue is flushed.
    pub needs_flush: bool,
}

impl Context {
    /// Opens the device that `DEVCOPY_DEVICE` names, or else the best one.
    ///
    /// # Errors
    ///
    /// If there is no such device, or its driver cannot open it.
    pub fn new() -> Result<Self> {
        Self::on(&[Device::preferred()?])
    }

    /// Opens `devices`, which must [share a platform](Device::shares_platform). The first is the
    /// default.
    ///
    /// # Errors
    ///
    /// If there is none, one is named twice, their platforms differ, or the driver cannot open
    /// them.
    pub fn on(devices: &[Device]) -> Result<Self> {
        let first = devices
            .first()
            .ok_or_else(|| Error::Invalid("a context needs a device".into()))?;
        for (index, device) in devices.iter().enumerate() {
            if devices[..index].contains(device) {
                return Err(Error::Invalid(format!("{device} is named twice")));
            }
            if !device.shares_platform(first) {
                return Err(Error::Unsupported(format!(
                    "{first} and {device} cannot share a context"
                )));
            }
        }
        let infos: Vec<_> = devices.iter().map(|device| device.0).collect();
        Ok(Self::around(backend::open(&infos)?, devices.to_vec()))
    }

    pub(crate) fn around(driver: Box<dyn Driver>, devices: Vec<Device>) -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new_cyclic(|this| Shared {
            needs_flush: devices.iter().any(|device| device.0.quirks.needs_flush),
            link: Arc::new(Link::new(driver, this.clone())),
            heap: Heap::new(devices[0].memory_bytes()),
            devices,
            lanes: Lanes::default(),
            captured: Mutex::default(),
            key: OPENED.fetch_add(1 << 32, Ordering::Relaxed),
        }))
    }

    /// The process-wide context, for libraries that cannot pass one around.
    ///
    /// The first call that succeeds opens it, as [`new`](Self::new) would. It is never closed.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn global() -> Result<&'static Self> {
        static GLOBAL: OnceLock<Context> = OnceLock::new();
        match GLOBAL.get() {
            Some(context) => Ok(context),
            None => Self::new().map(|context| GLOBAL.get_or_init(|| context)),
        }
    }

    /// The default device.
    pub fn device(&self) -> Device {
        self.0.devices[0]
    }

    /// All of its devices.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// The position of `device` among this context's.
    pub(crate) fn position(&self, device: Device) -> Result<usize> {
        let found = self.devices().iter().position(|own| *own == device);
        found
            .ok_or_else(|| Error::Invalid(format!("{device} is not one of this context's devices")))
    }

    /// The tightest value of a limit among the devices.
    pub(crate) fn limit<T: Ord>(&self, of: impl Fn(&DeviceInfo) -> T) -> T {
        self.devices()[1..]
            .iter()
            .fold(of(self.device().0), |least, device| least.min(of(device.0)))
    }

    /// Whether any of the devices has a quirk. One build serves them all, so it must answer the
    /// quirks of each.
    pub(crate) fn has_quirk(&self, quirk: impl Fn(&Quirks) -> bool) -> bool {
        self.devices().iter().any(|device| quirk(&device.0.quirks))
    }

    /// The support for `kind` that all the devices have.
    pub(crate) fn support(&self, kind: MemoryKind) -> Option<MemorySupport> {
        DeviceInfo::joint_support(self.devices().iter().map(|device| device.0), kind)
    }

    pub(crate) fn has_addresses(&self) -> bool {
        self.support(MemoryKind::Device).is_some()
    }

    #[inline]
    pub(crate) fn driver(&self) -> &dyn Driver {
        &*self.0.link.driver
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.lanes.finish_all();
        self.heap.release_all(&self.link);
    }
}

impl PartialEq for Context {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Context {}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.devices()).finish()
    }
}

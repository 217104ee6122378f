//! The public `Context`, which opens devices and owns the state that their work shares.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};
use std::{fmt, ptr};

use super::allocation::ContextInner;
use super::device::Device;
use crate::backend::{self, Driver};
use crate::error::{Error, Result};

/// An open device, on which you make queues, memory and kernels. It stands in for a `CUcontext` or
/// a `cl_context`.
///
/// ```
/// use devcopy::Context;
///
/// let context = Context::new()?;
/// let queue = context.queue()?;
/// let mut buffer = context.buffer::<u32>(3)?;
/// queue.fill(&mut buffer, &7)?;
/// assert_eq!(buffer.to_vec()?, [7, 7, 7]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// [`new`](Self::new) opens the best device. [`on`](Self::on) opens the device of your choice, or
/// several devices of one OpenCL platform.
///
/// Queues, memory and kernels belong to the context that made them, and keep it alive. A clone is
/// another handle to the same context, and compares and hashes as equal. When the last of all these
/// is dropped, the context waits for its work.
///
/// The manual has more under [devices](crate::manual::devices).
#[derive(Clone)]
#[repr(transparent)]
pub struct Context(Arc<ContextInner>);

impl Context {
    /// Opens the device that `DEVCOPY_DEVICE` names, or else the best one.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] or [`Error::UnknownDevice`] if there is no such device, and
    /// otherwise those of [`on`](Self::on).
    pub fn new() -> Result<Self> {
        Self::on(&[Device::preferred()?])
    }

    /// Opens `devices`, which must [share a platform](Device::shares_platform). The first is the
    /// default device.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if `devices` is empty or names a device twice.
    /// - [`Error::Unsupported`] if the platforms differ, or if the system rules out the workaround
    ///   for a fault of the driver.
    /// - [`Error::Driver`] if the driver cannot open the devices.
    pub fn on(devices: &[Device]) -> Result<Self> {
        check_devices(devices)?;
        let infos: Vec<_> = devices.iter().map(|device| device.0).collect();
        Ok(Self::around(backend::open(&infos)?, devices.to_vec()))
    }

    /// The process-wide context, for libraries that cannot pass a context around.
    ///
    /// The first call that succeeds opens it, as [`new`](Self::new) would. It is never closed.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new).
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

    /// All of the context's devices.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// A context over `driver`, which has been opened on `devices`.
    pub(crate) fn around(driver: Box<dyn Driver>, devices: Vec<Device>) -> Self {
        Self(Arc::new(ContextInner::new(driver, devices)))
    }

    /// Views a lower layer's `Arc<ContextInner>` as the public type, without cloning the `Arc`.
    #[inline]
    pub(crate) fn from_inner(inner: &Arc<ContextInner>) -> &Self {
        // SAFETY: `Context` is transparent over that type, and has no invariant of its own.
        unsafe { &*ptr::from_ref(inner).cast() }
    }

    #[inline]
    pub(crate) fn inner(&self) -> &Arc<ContextInner> {
        &self.0
    }
}

/// Fails unless `devices` can be the devices of one context.
pub(super) fn check_devices(devices: &[Device]) -> Result<()> {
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
    Ok(())
}

impl PartialEq for Context {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Context {}

impl Hash for Context {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.devices()).finish()
    }
}

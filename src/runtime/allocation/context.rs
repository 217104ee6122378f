//! The state that all memory, queues and kernels of one context share.

use std::any::Any;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};

use super::heap::Heap;
use super::index::Index;
use super::slab::Slabs;
use crate::backend::{DeviceInfo, Driver, Images, MemoryKind, MemorySupport, Quirks, lock};
use crate::declare::image::ImageKind;
use crate::error::{Error, Result};
use crate::runtime::device::Device;
use crate::runtime::ordering::{Link, StreamPool};

/// The state behind the public `Context`. Every allocation, queue and kernel holds it.
pub(crate) struct ContextInner {
    pub link: Arc<Link>,
    /// There is at least one device, and the first is the default.
    pub devices: Vec<Device>,
    pub streams: Arc<StreamPool>,
    /// The allocations that are alive.
    pub(super) index: Arc<Index>,
    /// The memory of the allocations that have been dropped.
    pub(super) heap: Arc<Heap>,
    pub(super) slabs: Slabs,
    capture_lock: Mutex<()>,
    /// How many runs of recordings have begun. The count dates the host's writes.
    pub(super) runs: AtomicU64,
    /// The bytes of all allocations that have ever been made.
    pub(super) allocated_bytes: AtomicU64,
    /// The table of programs, whose type belongs to a higher layer.
    pub programs: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl ContextInner {
    pub fn new(driver: Box<dyn Driver>, devices: Vec<Device>) -> Self {
        let needs_flush = devices.iter().any(|device| device.0.quirks.needs_flush);
        let link = Arc::new(Link::new(driver, needs_flush));
        Self {
            streams: Arc::new(StreamPool::new(&link)),
            index: Index::new(),
            heap: Arc::new(Heap::new(&link, devices[0].memory_bytes())),
            slabs: Slabs::default(),
            capture_lock: Mutex::default(),
            runs: AtomicU64::new(0),
            allocated_bytes: AtomicU64::new(0),
            programs: OnceLock::new(),
            devices,
            link,
        }
    }

    #[inline]
    pub fn driver(&self) -> &dyn Driver {
        &*self.link.driver
    }

    /// What the driver says about the device at `position`.
    pub fn info(&self, position: usize) -> &'static DeviceInfo {
        self.devices[position].0
    }

    /// The position of `device` among the context's devices.
    pub fn position(&self, device: Device) -> Result<usize> {
        let found = self.devices.iter().position(|own| *own == device);
        found
            .ok_or_else(|| Error::Invalid(format!("{device} is not one of this context's devices")))
    }

    /// The smallest value that `of` gives for any of the context's devices.
    pub fn limit<T: Ord>(&self, of: impl Fn(&DeviceInfo) -> T) -> T {
        let others = self.devices[1..].iter().map(|device| of(device.0));
        others.fold(of(self.info(0)), T::min)
    }

    /// Whether any of the devices has a quirk. One build serves all devices, so it must allow for
    /// the quirks of each.
    pub fn has_quirk(&self, quirk: impl Fn(&Quirks) -> bool) -> bool {
        self.devices.iter().any(|device| quirk(&device.0.quirks))
    }

    /// The support for `kind` that all the devices have.
    pub fn support(&self, kind: MemoryKind) -> Option<MemorySupport> {
        DeviceInfo::joint_support(self.devices.iter().map(|device| device.0), kind)
    }

    /// Whether buffers have addresses that a kernel can follow. If not, buffers are OpenCL `cl_mem`
    /// objects.
    pub fn has_addresses(&self) -> bool {
        self.support(MemoryKind::Device).is_some()
    }

    /// The driver's image functions. Fails with [`Error::Unsupported`] unless every device has
    /// images.
    pub fn images(&self) -> Result<&dyn Images> {
        let lacking = self.devices.iter().find(|device| !device.has_images());
        match (self.driver().images(), lacking) {
            (Some(images), None) => Ok(images),
            _ => Err(Error::Unsupported(format!(
                "{} has no images or samplers, which are OpenCL's: use a `Buffer`",
                lacking.unwrap_or(&self.devices[0])
            ))),
        }
    }

    /// The largest extent that all the devices allow for an image of `kind`.
    pub fn image_extent(&self, kind: ImageKind) -> [usize; 3] {
        let largest = |info: &DeviceInfo| {
            info.images
                .map_or([0; 3], |images| images.extents[kind as usize])
        };
        [0, 1, 2].map(|axis| self.limit(|info| largest(info)[axis]))
    }

    /// The alignment in bytes that all the devices accept for the start of a sub-buffer.
    pub fn base_align(&self) -> usize {
        self.limit(|info| Reverse(info.base_align)).0
    }

    /// Takes the lock under which [captured](super::Allocation::capture) memory is used.
    ///
    /// Borrows keep conflicting uses of all other memory apart in time, but a replay borrows
    /// nothing.
    pub fn lock_captured(&self) -> MutexGuard<'_, ()> {
        lock(&self.capture_lock)
    }

    /// Counts a new run of a recording, and returns the moment at which the run begins.
    pub fn begin_run(&self) -> Moment {
        Moment {
            runs: self.runs.fetch_add(1, Ordering::Relaxed) + 1,
            allocated_bytes: self.allocated_bytes.load(Ordering::Relaxed),
        }
    }

    /// Whether the bytes that all threads have allocated since `moment` exceed the heap's bound. If
    /// so, the count of bytes in `moment` restarts, so that the next call measures from now.
    #[inline]
    pub fn has_allocated_past_bound(&self, moment: &mut Moment) -> bool {
        let allocated_bytes = self.allocated_bytes.load(Ordering::Relaxed);
        let is_past = allocated_bytes - moment.allocated_bytes > self.heap.max_bytes as u64;
        if is_past {
            moment.allocated_bytes = allocated_bytes;
        }
        is_past
    }

    /// Releases the dropped memory that the heap will not keep, and the dropped adopted queues, if
    /// their work has finished.
    ///
    /// The runtime calls this whenever the user has waited for work. The call costs two loads
    /// unless there is something to release.
    pub fn collect(&self) {
        self.heap.collect();
        self.streams.collect();
    }

    pub fn collector(&self) -> Collector {
        Collector {
            heap: Arc::downgrade(&self.heap),
            streams: Arc::downgrade(&self.streams),
        }
    }

    /// Frees all memory that is kept for reuse, and waits for its last uses if need be.
    pub fn trim(&self) {
        self.heap.release_all();
        self.collect();
    }
}

/// The values of a context's counters when a run began.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moment {
    pub(super) runs: u64,
    allocated_bytes: u64,
}

impl Drop for ContextInner {
    fn drop(&mut self) {
        self.streams.finish_all();
        self.heap.release_all();
    }
}

/// Does what [`ContextInner::collect`] does, for an event, which may outlive its context.
///
/// A weak handle to the context itself would not do. A thread that polls an event could become the
/// context's last holder, and would then have to wait for all of the context's work.
#[derive(Clone)]
pub(crate) struct Collector {
    heap: Weak<Heap>,
    streams: Weak<StreamPool>,
}

impl Collector {
    pub fn collect(&self) {
        if let Some(heap) = self.heap.upgrade() {
            heap.collect();
        }
        if let Some(streams) = self.streams.upgrade() {
            streams.collect();
        }
    }
}

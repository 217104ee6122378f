//! USM: device, pinned host or managed memory that a kernel reaches by a plain pointer.
//!
//! USM is short for unified shared memory, and is unrelated to CUDA's `__shared__`. SVM (shared
//! virtual memory) is OpenCL's own form of it.
//!
//! | Kind | OpenCL with Intel's extension | OpenCL with SVM | CUDA |
//! |---|---|---|---|
//! | [`Host`] | host | fine-grained | pinned |
//! | [`Device`] | device | coarse-grained | device |
//! | [`Shared`] | shared | the finest there is | managed |
//!
//! ```
//! use devcopy::{Context, MemoryKind, usm};
//!
//! let context = Context::new()?;
//! if context.device().memory(MemoryKind::Shared).is_some() {
//!     let mut counts = context.usm(usm::Shared).zeroed::<u32>(4)?;
//!     counts.map_mut()?[1] = 7;
//!     assert_eq!(*counts.map()?, [0, 7, 0, 0]);
//! }
//! # Ok::<(), devcopy::Error>(())
//! ```
//!
//! The manual has more under [USM](crate::manual::usm).

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use bytemuck::{AnyBitPattern, Pod, Zeroable};

use super::{Buffer, Global, GlobalMut, GlobalOut, Map, MapMut, MapOut};
use crate::backend::{MemoryKind, Storage};
use crate::error::{Error, Refused, Result};
use crate::layout::DeviceCopy;
use crate::pack::Unpack;
use crate::runtime::allocation::Request;
use crate::runtime::context::Context;
use crate::runtime::device;

/// Pinned host memory, as from `cudaHostAlloc`, which the device reads over the bus. Use it with an
/// [`Allocator`].
#[derive(Clone, Copy, Debug)]
pub struct Host;

/// Memory on one device, as from `cudaMalloc`. The host reaches it only by copies. Use it with an
/// [`Allocator`].
#[derive(Clone, Copy, Debug)]
pub struct Device;

/// Managed memory, as from `cudaMallocManaged`, which moves to wherever it is used. [`Usm`] has an
/// example.
///
/// The name is OpenCL's and SYCL's. For CUDA's `__shared__`, see [`Local`](crate::Local).
#[derive(Clone, Copy, Debug)]
pub struct Shared;

/// [`Host`], [`Device`] or [`Shared`].
pub trait Kind: sealed::Sealed {}

/// A [`Kind`] that the host can use as a slice.
#[diagnostic::on_unimplemented(
    message = "the host cannot dereference device memory",
    label = "copy it with `to_vec`"
)]
pub trait HostAccessible: Kind {}

impl HostAccessible for Host {}
impl HostAccessible for Shared {}

mod sealed {
    pub trait Sealed {
        const KIND: super::MemoryKind;
    }
}

macro_rules! kinds {
    ($($kind:ident),*) => {$(
        impl Kind for $kind {}

        impl sealed::Sealed for $kind {
            const KIND: MemoryKind = MemoryKind::$kind;
        }
    )*};
}

kinds!(Host, Device, Shared);

/// An array in memory of the kind `M`: pinned [`Host`] memory, [`Device`] memory, or managed
/// ([`Shared`]) memory. It is owned, ordered and freed as a [`Buffer`] is.
///
/// ```
/// use devcopy::{Context, MemoryKind, usm};
///
/// let context = Context::new()?;
/// if context.device().memory(MemoryKind::Shared).is_some() {
///     // This stands in for `cudaMallocManaged`.
///     let mut counts = context.usm(usm::Shared).zeroed::<u32>(3)?;
///     context.queue()?.fill(&mut counts, &7)?;
///     counts.map_mut()?[0] += 1;
///     assert_eq!(*counts.map()?, [8, 7, 7]);
/// }
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// A `Usm` dereferences to a `Buffer` for reading, and has a buffer's methods for writing.
///
/// The manual has more under [USM](crate::manual::usm).
pub struct Usm<T, M> {
    /// Users never get `&mut` to this buffer, because they could swap in memory of another kind.
    pub(super) buffer: Buffer<T>,
    kind: PhantomData<M>,
}

/// Allocates a [`Usm`] of the kind `M`, with a choice of device and alignment. An allocator comes
/// from [`Context::usm`].
///
/// ```
/// use devcopy::{Context, MemoryKind, usm};
///
/// let context = Context::new()?;
/// if context.device().memory(MemoryKind::Device).is_some() {
///     let weights = context.usm(usm::Device).aligned(4096).copy_of(&[0.5_f32, 1.5])?;
///     assert_eq!(weights.address() % 4096, 0);
///     assert_eq!(weights.to_vec()?, [0.5, 1.5]);
/// }
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [USM](crate::manual::usm).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Allocator<'a, M> {
    context: &'a Context,
    device: device::Device,
    align: usize,
    kind: PhantomData<M>,
}

impl Context {
    /// Starts an allocation of the given kind, for the default device.
    pub fn usm<M: Kind>(&self, _kind: M) -> Allocator<'_, M> {
        Allocator {
            context: self,
            device: self.device(),
            align: 1,
            kind: PhantomData,
        }
    }
}

impl<M: Kind> Allocator<'_, M> {
    /// Allocates for another of the context's devices. If the kind is [`Device`], only that device
    /// can use the allocation.
    pub fn on(self, device: device::Device) -> Self {
        Self { device, ..self }
    }

    /// Aligns to `align` bytes, a power of two up to 65,536, if the elements need less.
    pub fn aligned(self, align: usize) -> Self {
        Self { align, ..self }
    }

    /// An array of `len` zeros.
    ///
    /// # Errors
    ///
    /// - [`Error::Unsupported`] if the device has no memory of this kind.
    /// - [`Error::OutOfMemory`] if the device has no room.
    /// - [`Error::Invalid`] or [`Error::OverLimit`] if the alignment is not a power of two, or is
    ///   too large.
    /// - [`Error::Invalid`] if the device is not one of the context's.
    pub fn zeroed<T: DeviceCopy + Zeroable>(&self, len: usize) -> Result<Usm<T, M>> {
        Buffer::zeroed(self.context, self.request::<T>(len)?).map(|buffer| Usm {
            buffer,
            kind: PhantomData,
        })
    }

    /// An array that holds a copy of `data`.
    ///
    /// # Errors
    ///
    /// Those of [`zeroed`](Self::zeroed).
    pub fn copy_of<T: DeviceCopy>(&self, data: &[T]) -> Result<Usm<T, M>> {
        let buffer = Buffer::holding(self.context, self.request::<T>(data.len())?, data)?;
        Ok(Usm {
            buffer,
            kind: PhantomData,
        })
    }

    fn request<T>(&self, len: usize) -> Result<Request> {
        if self.context.inner().support(M::KIND).is_none() {
            let lacking = match self.context.devices() {
                [only] => only.to_string(),
                _ => "a context of these devices".into(),
            };
            return Err(Error::Unsupported(format!(
                "{lacking} has no {} memory: use a `Buffer`",
                M::KIND
            )));
        }
        if !self.align.is_power_of_two() {
            return Err(Error::Invalid(format!(
                "an alignment of {} is no power of two",
                self.align
            )));
        }
        Ok(Request {
            storage: Storage::Addressed(M::KIND),
            device: self.context.inner().position(self.device)?,
            align: self.align.max(align_of::<T>()),
            is_private: M::KIND == MemoryKind::Device,
            may_share: false,
            ..Request::array::<T>(self.context.inner(), len)?
        })
    }
}

impl<T, M> Usm<T, M> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// The context that the memory belongs to.
    pub fn context(&self) -> &Context {
        self.buffer.context()
    }

    /// The device that the memory was allocated for.
    pub fn device(&self) -> device::Device {
        self.context().devices()[self.buffer.allocation.device]
    }

    /// The address of the first element.
    pub fn address(&self) -> u64 {
        self.region().address
    }

    /// A view for a kernel to read.
    #[inline]
    pub fn view(&self) -> Global<'_, T> {
        self.buffer.view()
    }

    /// A view for a kernel to read and write.
    #[inline]
    pub fn view_mut(&mut self) -> GlobalMut<'_, T> {
        self.buffer.view_mut()
    }

    /// A view for a kernel to write.
    #[inline]
    pub fn view_out(&mut self) -> GlobalOut<'_, T> {
        self.buffer.view_out()
    }

    /// The same memory as a buffer. Nothing is copied.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }

    /// Copies all elements to the host, once the commands that write them have finished.
    ///
    /// # Errors
    ///
    /// Those of [`Buffer::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>>
    where
        T: Unpack,
    {
        self.buffer.to_vec()
    }

    /// Writes `data` from element `start` on, once the commands that use the memory have finished.
    ///
    /// # Errors
    ///
    /// Those of [`Buffer::write`].
    pub fn write(&mut self, start: usize, data: &[T]) -> Result<()>
    where
        T: DeviceCopy,
    {
        self.buffer.write(start, data)
    }

    /// Lends the elements for reading, once the commands that write them have finished.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if work failed on the device.
    pub fn map(&self) -> Result<Map<'_, T>>
    where
        T: DeviceCopy + AnyBitPattern,
        M: HostAccessible,
    {
        self.buffer.map(..)
    }

    /// Lends the elements for reading and writing, once the commands that use them have finished.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if work failed on the device.
    pub fn map_mut(&mut self) -> Result<MapMut<'_, T>>
    where
        T: DeviceCopy + Pod,
        M: HostAccessible,
    {
        self.buffer.map_mut(..)
    }

    /// Lends the elements for writing alone, once the commands that use them have finished.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if work failed on the device.
    pub fn map_out(&mut self) -> Result<MapOut<'_, T>>
    where
        T: DeviceCopy + Pod,
        M: HostAccessible,
    {
        self.buffer.map_out(..)
    }
}

impl<T, M> Deref for Usm<T, M> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.buffer
    }
}

/// Converts a buffer that already lies in memory of the kind `M`. Nothing is copied.
///
/// A buffer lies in device memory, or in managed memory if its context has several devices that
/// support managed memory. If the kind is not `M`, the buffer is given back with
/// [`Error::Unsupported`].
impl<T, M: Kind> TryFrom<Buffer<T>> for Usm<T, M> {
    type Error = Refused<Buffer<T>>;

    fn try_from(buffer: Buffer<T>) -> Result<Self, Self::Error> {
        let reason = match buffer.allocation.memory.storage {
            Storage::Addressed(kind) if kind == M::KIND => {
                return Ok(Self {
                    buffer,
                    kind: PhantomData,
                });
            }
            Storage::Addressed(kind) => {
                format!("the buffer is in {kind} memory, not {}: copy it", M::KIND)
            }
            _ => format!("{} has no SVM or USM", buffer.context().device()),
        };
        Err(Refused {
            value: buffer,
            error: Error::Unsupported(reason),
        })
    }
}

impl<T, M: Kind> fmt::Debug for Usm<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Usm")
            .field("kind", &M::KIND)
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}

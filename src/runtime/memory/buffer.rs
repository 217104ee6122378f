//! `Buffer`, the usual owner of device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use bytemuck::{AnyBitPattern, Zeroable};

use super::access::{Access, Mode, ReadWrite, Readable, Writable};
use super::view::write_view;
use super::{Global, GlobalMut, GlobalOut, View};
use crate::backend::Storage;
use crate::error::{Refused, Result};
use crate::layout::{DeviceCopy, Field, Kind, Layout, Name, Param, Role, Sink};
use crate::pack::Unpack;
use crate::runtime::allocation::{Allocation, Region, Request};
use crate::runtime::context::Context;
use crate::runtime::observe;
use crate::runtime::ordering::Duty;
use crate::runtime::submission::QueueInner;

/// An array in device memory. It stands in for `cudaMalloc`, `cudaMemcpy` and `cudaFree`.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let mut buffer = context.buffer_from(&[1.0_f32, 2.0, 3.0])?;
/// buffer.write(1, &[20.0])?;
/// assert_eq!(buffer.to_vec()?, [1.0, 20.0, 3.0]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// `H` says what the host may do with the buffer, and `K` what kernels may do. Each is one of the
/// types in [`access`](super::access). A buffer's elements are always initialised. Reading and
/// writing wait for the commands that they must follow, and a buffer may be dropped at any time:
/// its memory is freed after its last use.
///
/// A kernel gets a buffer through a [view](Self::view). A functor may also own a buffer. The kernel
/// then sees a [`GlobalMut`], or a [`Global`] if kernels may not write the buffer.
///
/// The manual has more under [buffers and views](crate::manual::memory).
#[repr(C)]
pub struct Buffer<T, H = ReadWrite, K = ReadWrite> {
    // These three fields match those of a view, because a kernel sees an owned buffer as a view.
    address: u64,
    len: usize,
    pub(super) allocation: Owned,
    #[expect(
        clippy::type_complexity,
        reason = "no `T` is held, so neither `Send` nor `Drop` depends on it"
    )]
    types: PhantomData<fn() -> (T, H, K)>,
}

/// A buffer's hold on its allocation. A recording may keep the allocation after the buffer is gone,
/// but a map cannot. So dropping an `Owned` ends the claims of forgotten maps.
#[repr(transparent)]
pub(super) struct Owned(Arc<Allocation>);

impl Deref for Owned {
    type Target = Allocation;

    #[inline]
    fn deref(&self) -> &Allocation {
        &self.0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.claims.end_forgotten_maps(true);
    }
}

impl Context {
    /// A buffer that holds a copy of `data`. Padding and ignored fields are zero in the copy.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the device has no room. The context is
    /// still usable afterwards.
    pub fn buffer_from<T: DeviceCopy>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::holding(self, Request::array::<T>(self.inner(), data.len())?, data)
    }

    /// A buffer of `len` zeros. The device writes the zeros, and the host does not wait for the
    /// device.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the device has no room. The context is
    /// still usable afterwards.
    pub fn buffer<T: DeviceCopy + Zeroable>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeroed(self, Request::array::<T>(self.inner(), len)?)
    }

    /// A buffer of `len` copies of `value`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the device has no room. The context is
    /// still usable afterwards.
    pub fn buffer_filled<T: DeviceCopy>(&self, len: usize, value: &T) -> Result<Buffer<T>> {
        let request = Request::array::<T>(self.inner(), len)?;
        let buffer = Buffer::over(Allocation::new(self.inner(), request)?);
        buffer.service_queue()?.fill(buffer.region(), value)?;
        Ok(buffer)
    }
}

impl<T: DeviceCopy> Buffer<T> {
    /// A new buffer that holds a copy of `data`. `request` must be for as many bytes as `data` has.
    pub(super) fn holding(context: &Context, request: Request, data: &[T]) -> Result<Self> {
        let buffer = Self::over(Allocation::new(context.inner(), request)?);
        let _operation = observe::wait("write");
        buffer.region().upload(data).map(|()| buffer)
    }

    /// A new buffer for `request`, full of zeros.
    pub(super) fn zeroed(context: &Context, request: Request) -> Result<Self>
    where
        T: Zeroable,
    {
        let buffer = Self::over(Allocation::new(context.inner(), request)?);
        buffer.service_queue()?.zero(buffer.region())?;
        Ok(buffer)
    }

    /// A new buffer for an algorithm's intermediate results.
    ///
    /// It is zeroed only so that no earlier contents of the memory can leak. Nothing relies on the
    /// zeros, so a run in which the buffer is made can still be replayed.
    #[cfg(feature = "trace")]
    pub(crate) fn scratch(context: &Context, len: usize) -> Result<Self> {
        let request = Request::array::<T>(context.inner(), len)?;
        let buffer = Self::over(Allocation::new(context.inner(), request)?);
        buffer.lease_queue()?.zero(buffer.region())?;
        Ok(buffer)
    }

    /// A queue on which to fill a new buffer, for which the user has named no queue.
    fn service_queue(&self) -> Result<QueueInner> {
        self.allocation.note_host_write();
        self.lease_queue()
    }

    fn lease_queue(&self) -> Result<QueueInner> {
        QueueInner::lease(
            &self.allocation.context,
            self.allocation.device,
            Duty::Service,
            1,
        )
    }

    /// Permanently narrows the host's access to `H`, and the access of kernels to `K`.
    ///
    /// ```
    /// use devcopy::access::{NoAccess, ReadOnly};
    /// # let context = devcopy::Context::new()?;
    /// let weights = context.buffer_from(&[0.25_f32; 4])?.restrict::<NoAccess, ReadOnly>();
    /// assert_eq!(weights.view().len(), 4);
    /// # Ok::<(), devcopy::Error>(())
    /// ```
    pub fn restrict<H: Access, K: Access>(self) -> Buffer<T, H, K> {
        Buffer::over(self.allocation.to_arc())
    }
}

/// Stops the build unless values of `T` can lie in memory that a kernel may overwrite.
pub(super) const fn assert_element<T: DeviceCopy>() {
    let layout = T::LAYOUT;
    assert_has_size::<T>();
    assert!(
        !layout.holds.pointers,
        "a buffer cannot hold views, which a kernel could overwrite: use a `Table`"
    );
    assert!(
        !layout.holds.group_memory,
        "group memory exists only during a launch, so a buffer cannot hold it"
    );
}

/// Stops the build if `T` has no size. That is the only rule for an element that accepts any bytes,
/// because such a type holds no views.
pub(super) const fn assert_has_size<T>() {
    assert!(
        size_of::<T>() > 0,
        "the elements of a buffer must have a size"
    );
}

/// Stops the build unless the host may store a `T` directly in memory that a device reads. Such a
/// store would show the device the type's padding and ignored fields.
pub(crate) const fn assert_all_sent<T: DeviceCopy>() {
    assert!(
        T::LAYOUT.dense,
        "the device would see this type's ignored fields: send it with `write`"
    );
}

impl<T: DeviceCopy, H, K> Buffer<T, H, K> {
    /// A buffer over all of `allocation`. The caller ensures that the allocation is aligned for
    /// `T`, and holds valid values before it is read.
    pub(crate) fn over(allocation: Arc<Allocation>) -> Self {
        const { assert_element::<T>() };
        Self::over_any(allocation)
    }
}

impl<T, H, K> Buffer<T, H, K> {
    /// Like [`over`](Self::over), but the caller also ensures that `T` is fit to be an element.
    fn over_any(allocation: Arc<Allocation>) -> Self {
        let len = allocation.whole().len::<T>();
        Self {
            address: allocation.start,
            len,
            allocation: Owned(allocation),
            types: PhantomData,
        }
    }

    /// The same bytes as elements of another type. Nothing is copied. Neither type need be
    /// `DeviceCopy`, so this also makes the buffer for a field with `#[device_copy(as = ..)]`.
    ///
    /// # Errors
    ///
    /// Gives the buffer back, with [`Error::Cast`](crate::Error::Cast), if its size or alignment
    /// does not suit `U`.
    #[expect(
        clippy::result_large_err,
        reason = "a cast is rare, and gives the buffer back"
    )]
    pub fn cast<U: AnyBitPattern>(self) -> Result<Buffer<U, H, K>, Refused<Self>>
    where
        T: AnyBitPattern,
    {
        const { assert_has_size::<U>() };
        match self.region().check_cast::<U>() {
            Ok(()) => Ok(Buffer::over_any(self.allocation.to_arc())),
            Err(error) => Err(Refused { value: self, error }),
        }
    }

    /// Whether anything but this buffer keeps its memory, as a recording may.
    #[cfg(feature = "trace")]
    pub(crate) fn is_kept_elsewhere(&self) -> bool {
        Arc::strong_count(&self.allocation.0) > 1
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The context that the buffer belongs to.
    pub fn context(&self) -> &Context {
        Context::from_inner(&self.allocation.context)
    }

    /// The address at which kernels see the buffer. Returns `None` if the buffer is an OpenCL
    /// object, as it is on a device without SVM or USM.
    pub fn address(&self) -> Option<u64> {
        (self.allocation.memory.storage != Storage::Object).then_some(self.address)
    }

    /// All of the buffer. The borrow proves that no map can still write.
    #[inline]
    pub(crate) fn region(&self) -> Region<'_> {
        self.allocation.claims.end_forgotten_maps(false);
        self.allocation.whole()
    }

    /// All of the buffer. The borrow proves that no map is still in use.
    #[inline]
    pub(crate) fn region_mut(&mut self) -> Region<'_> {
        self.allocation.claims.end_forgotten_maps(true);
        self.allocation.whole()
    }

    /// A view for a kernel to read.
    #[inline]
    pub fn view(&self) -> Global<'_, T>
    where
        K: Readable,
    {
        View::over(self.region())
    }

    /// A view for a kernel to read and write.
    #[inline]
    pub fn view_mut(&mut self) -> GlobalMut<'_, T>
    where
        K: Readable + Writable,
    {
        View::over(self.region_mut())
    }

    /// A view for a kernel to write.
    #[inline]
    pub fn view_out(&mut self) -> GlobalOut<'_, T>
    where
        K: Writable,
    {
        View::over(self.region_mut())
    }

    /// Copies all elements to the host, once the commands that write them have finished.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`](crate::Error::Lost) if work failed on the device, and
    /// [`Error::Unpack`](crate::Error::Unpack) if an element is not a valid `T`.
    pub fn to_vec(&self) -> Result<Vec<T>>
    where
        T: Unpack,
        H: Readable,
    {
        let _operation = observe::wait("read");
        self.region().to_vec()
    }

    /// Fills `out` from element `start` on, once the commands that write the buffer have finished.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds) if the buffer is too short, and the errors
    /// of [`to_vec`](Self::to_vec).
    pub fn read(&self, start: usize, out: &mut [T]) -> Result<()>
    where
        T: Unpack,
        H: Readable,
    {
        let _operation = observe::wait("read");
        self.region().span::<T>(start, out.len())?.download(out)
    }

    /// Writes `data` from element `start` on, once the commands that use the buffer have finished.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds) if the buffer is too short, and
    /// [`Error::Lost`](crate::Error::Lost) if work failed on the device.
    pub fn write(&mut self, start: usize, data: &[T]) -> Result<()>
    where
        T: DeviceCopy,
        H: Writable,
    {
        let _operation = observe::wait("write");
        self.region_mut().span::<T>(start, data.len())?.upload(data)
    }
}

// SAFETY: the fields are a view's, and are written as one. The buffer is held by value.
unsafe impl<T: DeviceCopy, H, K: Access + Mode> DeviceCopy for Buffer<T, H, K> {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Struct {
        name: Name {
            base: "Buffer",
            params: &[Param::of::<T>("T")],
        },
        fields: &[Field {
            name: "view",
            offset: 0,
            layout: View::<T, K>::LAYOUT,
        }],
        role: Role::Transparent,
    });

    #[inline]
    unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
        // SAFETY: the caller lends the value. The copy is never dropped.
        let this = std::mem::ManuallyDrop::new(unsafe { this.read_unaligned() });
        // SAFETY: `out` has room for a buffer, which is as large as a view.
        unsafe { write_view(this.region(), this.len, K::WRITES, out, sink) }
    }
}

impl<T, H, K> fmt::Debug for Buffer<T, H, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

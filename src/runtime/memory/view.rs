//! Borrowed device memory, as a functor holds it.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::ptr::NonNull;

use bytemuck::AnyBitPattern;

use super::access::{AnyLen, Len, Length, Mode, ReadOnly, ReadWrite, SharedWrite, WriteOnly};
use super::buffer::assert_has_size;
use crate::error::{Error, Result};
use crate::layout::{DeviceCopy, Field, Kind, Layout, Name, Param, Reach, Role, Sink};
use crate::runtime::allocation::{Allocation, Region};

/// Elements that a kernel reads. Like `&[T]`, it is `Copy`.
pub type Global<'a, T> = View<'a, T, ReadOnly>;
/// Elements that a kernel reads and writes. Like `&mut [T]`, it is the only view of them.
pub type GlobalMut<'a, T> = View<'a, T, ReadWrite>;
/// Elements that a kernel only writes.
pub type GlobalOut<'a, T> = View<'a, T, WriteOnly>;
/// Elements that a kernel reads and writes through views that alias on purpose. Like `&[Cell<T>]`,
/// it is `Copy` and stays on one thread. A launch that has such a view is ordered as a writer.
pub type GlobalShared<'a, T> = View<'a, T, SharedWrite>;
/// Exactly `N` elements that a kernel reads.
pub type GlobalArray<'a, T, const N: usize> = View<'a, T, ReadOnly, Len<N>>;
/// Exactly `N` elements that a kernel reads and writes.
pub type GlobalArrayMut<'a, T, const N: usize> = View<'a, T, ReadWrite, Len<N>>;
/// One value that a kernel reads.
pub type GlobalOne<'a, T> = GlobalArray<'a, T, 1>;
/// One value that a kernel reads and writes.
pub type GlobalOneMut<'a, T> = GlobalArrayMut<'a, T, 1>;

/// A borrow of device memory: a pointer and a length. Pass a view where a CUDA kernel takes a
/// pointer.
///
/// The type is usually written as [`Global`], which is like `&[T]`, or [`GlobalMut`], which is like
/// `&mut [T]`. `M` says what a kernel may do, and `L` may fix the length.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let mut buffer = context.buffer_from(&[1, 2, 3, 4])?;
/// let (front, back) = buffer.view_mut().split_at(2)?;
/// assert_eq!(back.len(), 2);
/// context.queue()?.copy(front.view(), back)?;
/// assert_eq!(buffer.to_vec()?, [1, 2, 1, 2]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// In C a view has the members `ptr` and `len`. A view takes 24 bytes of a functor, and the device
/// sees the last 8 as zeros. `Option<View>` has the same form, and `None` is null and empty.
///
/// The manual has more under [buffers and views](crate::manual::memory).
#[repr(C)]
pub struct View<'a, T, M, L = AnyLen> {
    address: u64,
    len: usize,
    allocation: &'a Allocation,
    shape: PhantomData<fn() -> (T, L)>,
    mode: PhantomData<M>,
}

impl<T, M: Copy, L> Clone for View<'_, T, M, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, M: Copy, L> Copy for View<'_, T, M, L> {}

impl<'a, T, M, L> View<'a, T, M, L> {
    /// The caller holds the borrow that `M` calls for, and `region` holds as many valid `T`s as `L`
    /// says.
    #[inline]
    pub(crate) fn over(region: Region<'a>) -> Self {
        Self {
            address: region.address,
            len: region.len::<T>(),
            allocation: region.allocation,
            shape: PhantomData,
            mode: PhantomData,
        }
    }

    #[inline]
    pub(crate) fn region(&self) -> Region<'a> {
        Region {
            allocation: self.allocation,
            address: self.address,
            bytes: self.len * size_of::<T>(),
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Reborrows the view for a shorter lifetime, after which the original view can be used again.
    #[inline]
    pub fn reborrow(&mut self) -> View<'_, T, M, L> {
        View::over(self.region())
    }

    /// A view of the elements in `range`, which may start at any element.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`] if the range does not lie within the view.
    pub fn range(self, range: impl RangeBounds<usize>) -> Result<View<'a, T, M>> {
        self.region().range::<T>(range).map(View::over)
    }

    /// Splits the view into the elements before `middle`, and the rest.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`] if `middle` is past the end.
    pub fn split_at(self, middle: usize) -> Result<(View<'a, T, M>, View<'a, T, M>)>
    where
        M: Mode,
    {
        let front = self.region().range::<T>(..middle)?;
        let back = self.region().range::<T>(middle..)?;
        if M::WRITES {
            self.allocation.note_split();
        }
        Ok((View::over(front), View::over(back)))
    }

    /// The same view, with its length in its type.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`] unless the view has exactly `N` elements.
    pub fn array<const N: usize>(self) -> Result<View<'a, T, M, Len<N>>> {
        if self.len != N {
            return Err(Error::LengthMismatch {
                what: "the view",
                expected: N,
                found: self.len,
            });
        }
        Ok(View::over(self.region()))
    }

    /// The element at `index`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`] if there is no such element.
    pub fn one(self, index: usize) -> Result<View<'a, T, M, Len<1>>> {
        self.range(index..=index)?.array()
    }

    /// The same bytes as elements of another type. Neither type need be `DeviceCopy`, so this also
    /// makes the view for a field with `#[device_copy(as = ..)]` or `#[device_copy(opaque)]`.
    ///
    /// # Errors
    ///
    /// [`Error::Cast`] if the view's size or alignment does not suit `U`.
    pub fn cast<U: AnyBitPattern>(self) -> Result<View<'a, U, M>>
    where
        T: AnyBitPattern,
    {
        const { assert_has_size::<T>() };
        const { assert_has_size::<U>() };
        self.region()
            .check_cast::<U>()
            .map(|()| View::over(self.region()))
    }
}

impl<'a, T, L> View<'a, T, ReadWrite, L> {
    /// Two views that one launch, or two, may write at once: the elements before `middle`, and the
    /// rest.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`] if `middle` is past the end.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(GlobalMut<'_, T>, GlobalMut<'_, T>)> {
        self.reborrow().split_at(middle)
    }

    /// A view of the same elements for reading.
    #[inline]
    pub fn view(&self) -> View<'_, T, ReadOnly, L> {
        View::over(self.region())
    }

    /// Turns the view into one that a kernel only writes.
    pub fn into_out(self) -> View<'a, T, WriteOnly, L> {
        View::over(self.region())
    }

    /// Turns the view into a `Copy` view, whose copies may all write the same elements. See
    /// [`GlobalShared`].
    pub fn into_shared(self) -> View<'a, T, SharedWrite, L> {
        View::over(self.region())
    }
}

impl<T: DeviceCopy, M: Mode, L: Length> View<'_, T, M, L> {
    /// The parameters of the view's name in C. The length counts only if it is fixed.
    const PARAMS: &'static [Param; 2] = &[
        Param::of::<T>("T"),
        Param::constant(
            "N",
            if let Some(len) = L::FIXED {
                len as i128
            } else {
                0
            },
        ),
    ];
}

// SAFETY: the description is that of the first two fields. The third field is hidden from the
// device, and is given to the sink.
unsafe impl<T: DeviceCopy, M: Mode, L: Length> DeviceCopy for View<'_, T, M, L> {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Struct {
        name: Name {
            base: M::VIEW,
            params: Self::PARAMS.split_at(1 + L::FIXED.is_some() as usize).0,
        },
        fields: &[
            Field {
                name: "ptr",
                offset: 0,
                layout: &Layout::pointer::<(T, M)>(Kind::Pointer {
                    target: || T::LAYOUT,
                    writable: M::WRITES,
                })
                .leading_to_writes(M::THROUGH),
            },
            Field {
                name: "len",
                offset: 8,
                layout: u64::LAYOUT,
            },
            Field {
                name: "host",
                offset: 16,
                layout: &Layout::of::<u64>(Kind::Ignored),
            },
        ],
        role: Role::View,
    });

    #[inline]
    unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
        // SAFETY: the caller lends the value, which has no destructor.
        let this = unsafe { this.read_unaligned() };
        // SAFETY: `out` has room for a view.
        unsafe { write_view(this.region(), this.len, M::WRITES, out, sink) }
    }
}

// SAFETY: `Layout::of` checks that the option is as large as a view. The option holds its view by
// value, and is written as a view.
unsafe impl<T: DeviceCopy, M: Mode, L: Length> DeviceCopy for Option<View<'_, T, M, L>> {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Struct {
        name: Name {
            base: "Option",
            params: &[Param::of::<View<T, M, L>>("T")],
        },
        fields: &[Field {
            name: "view",
            offset: 0,
            layout: View::<T, M, L>::LAYOUT,
        }],
        role: Role::Transparent,
    });

    #[inline]
    unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
        // SAFETY: the caller lends the value, which has no destructor.
        match unsafe { this.read_unaligned() } {
            // SAFETY: `out` has room for a view.
            Some(view) => unsafe { write_view(view.region(), view.len, M::WRITES, out, sink) },
            // SAFETY: `out` has room for `Self`.
            None => unsafe { out.write_bytes(0, size_of::<Self>()) },
        }
    }
}

/// Writes a view of the `len` elements in `region`, and reports the view to `sink`.
///
/// # Safety
///
/// `out` is valid for writes of 24 bytes.
#[inline]
pub(super) unsafe fn write_view(
    region: Region<'_>,
    len: usize,
    writes: bool,
    out: *mut u8,
    sink: &mut impl Sink,
) {
    // SAFETY: the caller vouches for the room.
    unsafe {
        out.cast::<[u64; 3]>()
            .write_unaligned([region.address, len as u64, 0])
    };
    let owner = Some(NonNull::from(region.allocation).cast());
    sink.pointer(
        out,
        Reach {
            owner,
            address: region.address,
            bytes: region.bytes as u64,
            writes,
        },
    );
}

impl<T, M, L> fmt::Debug for View<'_, T, M, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

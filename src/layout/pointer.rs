//! Bare device pointers, for structs that already exist in C.

use core::fmt;
use core::marker::PhantomData;

use static_assertions::{assert_eq_size, assert_impl_all, assert_not_impl_any};

use super::{DeviceCopy, Kind, Layout, Reach, Sink};

/// A device address that a kernel reads through: C's `const T *`. It may be null.
///
/// A pointer has no length, so prefer a view if you write the kernel yourself. Make a pointer from
/// a view with `into`, or with [`from_address`](Self::from_address). Like `&T`, it is `Copy`.
/// `DevicePtr<()>` is `const void *`.
///
/// ```
/// use devcopy::{DeviceCopy, DevicePtr, Dialect, declare};
///
/// #[derive(DeviceCopy)]
/// #[repr(C)]
/// struct Layer<'a> {
///     bias: DevicePtr<'a, f32>,
/// }
///
/// let layer = Layer { bias: DevicePtr::null() };
/// assert!(layer.bias.is_null());
/// assert!(declare::<Layer>(Dialect::Cuda).contains("const float *bias;"));
/// ```
#[repr(transparent)]
pub struct DevicePtr<'a, T> {
    address: u64,
    borrow: PhantomData<fn() -> (&'a (), T)>,
}

/// A device address that a kernel reads and writes through: C's `T *`. It may be null.
///
/// Like `&mut T`, it has exclusive access to its memory. See also [`DevicePtr`].
///
/// ```
/// use devcopy::{ArgBlock, DevicePtrMut};
///
/// // A kernel's optional output, which this launch leaves out.
/// let out = DevicePtrMut::<f32>::null();
/// assert!(out.as_const().is_null());
/// assert_eq!(ArgBlock::new().pack(&out).as_bytes(), [0; 8]);
/// ```
#[repr(transparent)]
pub struct DevicePtrMut<'a, T> {
    address: u64,
    borrow: PhantomData<fn() -> (&'a mut (), T)>,
}

macro_rules! pointer {
    ($Pointer:ident, writes: $writes:literal, $aliasing_rule:literal) => {
        impl<T> $Pointer<'_, T> {
            /// Wraps `address`. The caller must borrow the memory for the pointer's lifetime.
            pub(crate) const fn at(address: u64) -> Self {
                Self {
                    address,
                    borrow: PhantomData,
                }
            }

            /// The null pointer.
            pub const fn null() -> Self {
                Self::at(0)
            }

            /// Wraps a CUDA device pointer, or an OpenCL SVM or USM pointer.
            ///
            /// # Safety
            ///
            /// `address` is zero, or points to valid, aligned `T`s that the device can reach. They
            /// stay allocated for the pointer's lifetime, and until every launch that was given the
            /// pointer has finished.
            #[doc = $aliasing_rule]
            pub const unsafe fn from_address(address: u64) -> Self {
                Self::at(address)
            }

            /// The address, which is zero for the null pointer.
            pub const fn address(&self) -> u64 {
                self.address
            }

            /// Whether this is the null pointer.
            pub const fn is_null(&self) -> bool {
                self.address == 0
            }
        }

        // SAFETY: the type's only bytes are a device address, which is reported to the sink unless
        // it is null.
        unsafe impl<T: DeviceCopy> DeviceCopy for $Pointer<'_, T> {
            const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Pointer {
                target: || T::LAYOUT,
                writable: $writes,
            });

            #[inline]
            unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
                // SAFETY: the caller lends the value, which is one `u64`.
                let address = unsafe { this.cast::<u64>().read_unaligned() };
                // SAFETY: `out` has room for the value.
                unsafe { out.cast::<u64>().write_unaligned(address) };
                if address != 0 {
                    let reach = Reach {
                        owner: None,
                        address,
                        bytes: 0,
                        writes: $writes,
                    };
                    sink.pointer(out, reach);
                }
            }
        }

        impl<T> Default for $Pointer<'_, T> {
            fn default() -> Self {
                Self::null()
            }
        }

        impl<T> fmt::Debug for $Pointer<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({:#x})", stringify!($Pointer), self.address)
            }
        }
    };
}

pointer!(DevicePtr, writes: false, " During that time, nothing writes them.");
pointer!(DevicePtrMut, writes: true, " During that time, nothing else reads or writes them.");

impl<T> Clone for DevicePtr<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DevicePtr<'_, T> {}

impl<T> DevicePtrMut<'_, T> {
    /// Copies the pointer with a shorter lifetime. `self` can be used again when the copy is gone.
    pub const fn reborrow(&mut self) -> DevicePtrMut<'_, T> {
        DevicePtrMut::at(self.address)
    }

    /// A pointer to the same memory for reading.
    pub const fn as_const(&self) -> DevicePtr<'_, T> {
        DevicePtr::at(self.address)
    }
}

assert_impl_all!(DevicePtr<f32>: Send, Sync, Copy);
assert_impl_all!(DevicePtrMut<f32>: Send, Sync);
assert_not_impl_any!(DevicePtrMut<f32>: Clone);
assert_eq_size!(DevicePtr<f32>, DevicePtrMut<f32>, u64);

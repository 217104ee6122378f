//! Wrappers that send types of other crates, which bytemuck or zerocopy know to be plain bytes.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::form::check_form;
use super::unpack::check_length;
use super::{AnyBits, Unpack, UnpackError};
use crate::layout::{DeviceCopy, Field, Kind, Layout, Name, Param, Role};

/// Sends a foreign type that is bytemuck's `Pod`.
///
/// C sees the type `As`, which must have `T`'s size and alignment, no padding and no invalid
/// values. Without `As`, C sees a struct with the one member `bytes`. A field needs no wrapper:
/// `#[device_copy(as = As)]` does the same.
///
/// ```
/// use devcopy::{Dialect, ViaBytemuck, declare, vector::cuda::Float3};
/// # #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// # #[repr(C)]
/// # struct Vec3([f32; 3]);
///
/// #[derive(devcopy::DeviceCopy)]
/// #[repr(C)]
/// struct Ray {
///     origin: ViaBytemuck<Vec3, Float3>,
/// }
///
/// assert!(declare::<Ray>(Dialect::Cuda).contains("float3 origin;"));
/// ```
#[repr(transparent)]
pub struct ViaBytemuck<T, As = ()>(pub T, PhantomData<fn() -> As>);

/// Sends a foreign type that is zerocopy's `IntoBytes`, `FromBytes` and `Immutable`.
///
/// `As` is the type that C sees, as for [`ViaBytemuck`].
///
/// ```
/// use devcopy::{ArgBlock, ViaZerocopy};
/// use zerocopy::{FromBytes, Immutable, IntoBytes};
///
/// #[derive(FromBytes, Immutable, IntoBytes)]
/// #[repr(C)]
/// struct Rgb([u8; 3]);
///
/// let colour = ViaZerocopy::<Rgb, [u8; 3]>::new(Rgb([1, 2, 3]));
/// assert_eq!(ArgBlock::new().pack(&colour).as_bytes(), [1, 2, 3]);
/// ```
#[repr(transparent)]
pub struct ViaZerocopy<T, As = ()>(pub T, PhantomData<fn() -> As>);

/// Describes a bridged `T`. It is a separate type so that the array of bytes in that description
/// does not share the identity of `T`.
#[repr(transparent)]
struct Bytes<T, As>(T, PhantomData<As>);

impl<T, As: Unpack> Bytes<T, As> {
    /// The fields of the wrapper if no `As` is given.
    const OPAQUE: &'static [Field] = &[Field {
        name: "bytes",
        offset: 0,
        layout: &Layout::of::<Self>(Kind::Array {
            element: u8::LAYOUT,
            len: size_of::<T>(),
        }),
    }];
    /// The fields of the wrapper if `As` is given.
    const SHAPED: &'static [Field] = &[Field {
        name: "0",
        offset: 0,
        layout: As::LAYOUT,
    }];

    const fn kind(name: Name) -> Kind {
        if size_of::<As>() == 0 {
            return Kind::Struct {
                name,
                fields: Self::OPAQUE,
                role: Role::Record,
            };
        }
        if let Some(mistake) = check_form::<T, As>() {
            panic!("{}", mistake.as_str());
        }
        Kind::Struct {
            name,
            fields: Self::SHAPED,
            role: Role::Transparent,
        }
    }
}

macro_rules! bridge {
    ($Via:ident, $($bound:tt)*) => {
        impl<T, As> $Via<T, As> {
            /// Wraps `value`.
            pub const fn new(value: T) -> Self {
                Self(value, PhantomData)
            }
        }

        // SAFETY: by the bound, all of `T`'s bytes are initialised and none changes behind a
        // reference. Any bytes are a valid `T`, so a `T` owns nothing on the host.
        unsafe impl<T: $($bound)*, As: Unpack> DeviceCopy for $Via<T, As> {
            const LAYOUT: &'static Layout = &Layout::of::<Self>(Bytes::<T, As>::kind(Name {
                base: stringify!($Via),
                params: &[Param::of::<T>("T")],
            }));
        }

        impl<T: $($bound)*, As: Unpack> Unpack for $Via<T, As> {
            // SAFETY: by the bound, any bytes are a valid `T`.
            const ANY_BITS: Option<AnyBits<Self>> = unsafe { AnyBits::of_parts(&[]) };

            fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
                check_length::<Self>(bytes)?;
                // SAFETY: there are enough bytes, and by the bound any bytes are a valid `T`.
                Ok(unsafe { bytes.as_ptr().cast::<Self>().read_unaligned() })
            }
        }

        // SAFETY: the wrapper is `repr(transparent)` over a `T`, and zeros are a valid `T`.
        unsafe impl<T: $($bound)*, As> Zeroable for $Via<T, As> {}
        // SAFETY: the wrapper is `repr(transparent)` over a `T`, which has no padding, cells or
        // invalid values.
        unsafe impl<T: $($bound)* + Copy + 'static, As: 'static> Pod for $Via<T, As> {}

        impl<T: Clone, As> Clone for $Via<T, As> {
            fn clone(&self) -> Self {
                Self::new(self.0.clone())
            }
        }

        impl<T: Copy, As> Copy for $Via<T, As> {}

        impl<T: Default, As> Default for $Via<T, As> {
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T: PartialEq, As> PartialEq for $Via<T, As> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<T: Eq, As> Eq for $Via<T, As> {}

        impl<T: fmt::Debug, As> fmt::Debug for $Via<T, As> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl<T, As> From<T> for $Via<T, As> {
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }

        impl<T, As> Deref for $Via<T, As> {
            type Target = T;

            fn deref(&self) -> &T {
                &self.0
            }
        }

        impl<T, As> DerefMut for $Via<T, As> {
            fn deref_mut(&mut self) -> &mut T {
                &mut self.0
            }
        }
    };
}

bridge!(ViaBytemuck, Pod);
bridge!(ViaZerocopy, IntoBytes + FromBytes + Immutable);

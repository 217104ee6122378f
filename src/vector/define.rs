//! The macro that defines one vector type.

/// The number whose bits are all zero. Unlike `Default`, this works in a constant.
pub(super) const fn zero<T: zerocopy::FromZeros>() -> T {
    // SAFETY: by the bound, zeros are a valid `T`.
    unsafe { core::mem::zeroed() }
}

/// Defines a vector type of `$N` lanes. `$prefix` goes before the type's name in C. `$spare` is a
/// private field that pads three lanes to the size of four.
macro_rules! vector {
    (
        $prefix:literal $Vector:ident: [$T:ty; $N:literal] as $scalar:ident,
        $(align $align:literal,)?
        ($($lane:ident)* $(; $spare:ident)?)
    ) => {
        #[doc = concat!(
            $N, " lanes of `", stringify!($T), "`", $(", with an alignment of ", $align,)? "."
        )]
        #[derive(Clone, Copy, Default)]
        #[repr(C $(, align($align))?)]
        pub struct $Vector {
            $(
                #[doc = concat!("The lane that C calls `", stringify!($lane), "`.")]
                pub $lane: $T,
            )*
            $($spare: $T,)?
        }

        impl $Vector {
            /// The vector of these lanes.
            #[inline]
            pub const fn from_array([$($lane),*]: [$T; $N]) -> Self {
                Self { $($lane,)* $($spare: $crate::vector::define::zero())? }
            }

            /// The lanes, in order.
            #[inline]
            pub const fn to_array(self) -> [$T; $N] {
                [$(self.$lane),*]
            }
        }

        impl From<[$T; $N]> for $Vector {
            #[inline]
            fn from(lanes: [$T; $N]) -> Self {
                Self::from_array(lanes)
            }
        }

        impl From<$Vector> for [$T; $N] {
            #[inline]
            fn from(vector: $Vector) -> Self {
                vector.to_array()
            }
        }

        impl PartialEq for $Vector {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.to_array() == other.to_array()
            }
        }

        impl core::fmt::Debug for $Vector {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_tuple(stringify!($Vector)).field(&self.to_array()).finish()
            }
        }

        static_assertions::assert_eq_size!(
            $Vector,
            [$T; [$(stringify!($lane),)* $(stringify!($spare))?].len()]
        );

        // SAFETY: every field is a number.
        unsafe impl bytemuck::Zeroable for $Vector {}
        // SAFETY: every field is a number, and the assertion above leaves no room for padding.
        unsafe impl bytemuck::Pod for $Vector {}

        // SAFETY: the type is `Pod`, and its lanes are in order.
        unsafe impl $crate::DeviceCopy for $Vector {
            const LAYOUT: &'static $crate::layout::Layout =
                &$crate::layout::Layout::of::<Self>($crate::layout::Kind::Vector {
                    name: $crate::layout::Name {
                        base: concat!($prefix, stringify!($Vector)),
                        params: &[],
                    },
                    element: $crate::layout::Scalar::$scalar,
                    lanes: $N,
                });
        }

        impl $crate::Unpack for $Vector {
            const ANY_BITS: Option<$crate::pack::AnyBits<Self>> =
                $crate::pack::AnyBits::BY_BYTEMUCK;

            #[inline]
            fn unpack(bytes: &[u8]) -> Result<Self, $crate::UnpackError> {
                $crate::pack::derived::read_any_bits(bytes)
            }
        }
    };
}

pub(super) use vector;

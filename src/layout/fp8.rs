//! CUDA's 8-bit floats.

use core::cmp::Ordering;
use core::fmt;

use super::{DeviceCopy, Kind, Layout, Scalar};

const SIGN: u8 = 0x80;
/// The NaN that a conversion gives, in both formats.
const NAN: u8 = 0x7f;

/// What tells the two formats apart. Each has a sign, an exponent and a mantissa, as IEEE 754 does.
struct Format {
    mantissa_bits: u32,
    /// The exponent of the least normal number.
    min_exponent: i32,
    /// The bits of the greatest finite number.
    max: u8,
    /// Whether the bits after `max` are an infinity. All other greater magnitudes are NaNs.
    has_infinity: bool,
}

impl Format {
    const fn encode(&self, value: f64) -> u8 {
        if value.is_nan() {
            return NAN;
        }
        let sign = if value.is_sign_negative() { SIGN } else { 0 };
        let magnitude = value.abs().min(self.decode(self.max));
        let mut exponent = (magnitude.to_bits() >> 52) as i32 - 1023;
        if exponent < self.min_exponent {
            exponent = self.min_exponent;
        }
        // The magnitude in units of the last place. It includes the leading 1 of a normal number,
        // so that rounding up carries into the exponent.
        let exact = magnitude * power_of_two(self.mantissa_bits as i32 - exponent);
        let mut units = exact as u8;
        let rest = exact - units as f64;
        if rest > 0.5 || (rest == 0.5 && units % 2 == 1) {
            units += 1;
        }
        sign | ((((exponent - self.min_exponent) as u8) << self.mantissa_bits) + units)
    }

    const fn decode(&self, bits: u8) -> f64 {
        let unsigned = bits & !SIGN;
        let magnitude = if unsigned <= self.max {
            let steps = (unsigned >> self.mantissa_bits).saturating_sub(1);
            let units = unsigned - (steps << self.mantissa_bits);
            let exponent = self.min_exponent + steps as i32;
            units as f64 * power_of_two(exponent - self.mantissa_bits as i32)
        } else if self.has_infinity && unsigned == self.max + 1 {
            f64::INFINITY
        } else {
            return f64::NAN;
        };
        if bits & SIGN == 0 {
            magnitude
        } else {
            -magnitude
        }
    }
}

const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

macro_rules! fp8 {
    ($(#[$doc:meta])* $Fp8:ident: $format:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $Fp8(u8);

        impl $Fp8 {
            const FORMAT: Format = $format;

            /// The greatest finite number.
            pub const MAX: Self = Self(Self::FORMAT.max);

            /// The number that has these bits.
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits)
            }

            /// The bits of the number.
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// Rounds to nearest, ties to even. As in CUDA's constructors, a magnitude above
            /// [`MAX`](Self::MAX) becomes `MAX`, even an infinite one. A NaN stays one.
            pub const fn from_f32(value: f32) -> Self {
                Self::from_f64(value as f64)
            }

            /// Rounds once, as [`from_f32`](Self::from_f32) does.
            pub const fn from_f64(value: f64) -> Self {
                Self(Self::FORMAT.encode(value))
            }

            /// The exact value.
            pub const fn to_f32(self) -> f32 {
                Self::FORMAT.decode(self.0) as f32
            }
        }

        impl From<$Fp8> for f32 {
            fn from(value: $Fp8) -> Self {
                value.to_f32()
            }
        }

        impl PartialEq for $Fp8 {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $Fp8 {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Debug for $Fp8 {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
            }
        }

        impl fmt::Display for $Fp8 {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), f)
            }
        }

        // SAFETY: the type is transparent over a `u8`.
        unsafe impl bytemuck::Zeroable for $Fp8 {}
        // SAFETY: the type is transparent over a `u8`, and any bits are valid.
        unsafe impl bytemuck::Pod for $Fp8 {}

        // SAFETY: the type is one byte, whose bits are those of the scalar.
        unsafe impl DeviceCopy for $Fp8 {
            const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Scalar(Scalar::$Fp8));
        }
    };
}

fp8! {
    /// CUDA's `__nv_fp8_e4m3`: 4 bits of exponent and 3 of mantissa. It reaches 448, and has no
    /// infinity.
    ///
    /// ```
    /// use devcopy::Fp8E4M3;
    ///
    /// assert_eq!(Fp8E4M3::from_f32(0.3).to_f32(), 0.3125);
    /// assert_eq!(Fp8E4M3::from_f32(1e9).to_f32(), 448.0);
    /// ```
    Fp8E4M3: Format { mantissa_bits: 3, min_exponent: -6, max: 0x7e, has_infinity: false }
}

fp8! {
    /// CUDA's `__nv_fp8_e5m2`: 5 bits of exponent and 2 of mantissa, which are the upper byte of an
    /// `f16`. It reaches 57,344, and has infinities.
    ///
    /// ```
    /// use devcopy::Fp8E5M2;
    ///
    /// assert_eq!(Fp8E5M2::from_f32(1.3).to_f32(), 1.25);
    /// assert_eq!(Fp8E5M2::MAX.to_f32(), 57_344.0);
    /// ```
    Fp8E5M2: Format { mantissa_bits: 2, min_exponent: -14, max: 0x7b, has_infinity: true }
}

//! The numbers, and `bool`.

use half::{bf16, f16};

use super::fp8::{Fp8E4M3, Fp8E5M2};
use super::{DeviceCopy, Layout};

/// A type that has no parts. Each variant stands for the Rust type of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant is named after its type")]
pub enum Scalar {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
    U128,
    I128,
    Fp8E4M3,
    Fp8E5M2,
}

impl Scalar {
    /// The unsigned integer of the host's width.
    pub const USIZE: Self = if usize::BITS == 64 {
        Self::U64
    } else {
        Self::U32
    };
    /// The signed integer of the host's width.
    pub const ISIZE: Self = if isize::BITS == 64 {
        Self::I64
    } else {
        Self::I32
    };

    pub(crate) const fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 | Self::Fp8E4M3 | Self::Fp8E5M2 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
            Self::U128 | Self::I128 => 16,
        }
    }

    /// The layout of the Rust type that has this scalar's name.
    pub(crate) const fn layout(self) -> &'static Layout {
        match self {
            Self::Bool => bool::LAYOUT,
            Self::U8 => u8::LAYOUT,
            Self::I8 => i8::LAYOUT,
            Self::U16 => u16::LAYOUT,
            Self::I16 => i16::LAYOUT,
            Self::U32 => u32::LAYOUT,
            Self::I32 => i32::LAYOUT,
            Self::U64 => u64::LAYOUT,
            Self::I64 => i64::LAYOUT,
            Self::U128 => u128::LAYOUT,
            Self::I128 => i128::LAYOUT,
            Self::Fp8E4M3 => Fp8E4M3::LAYOUT,
            Self::Fp8E5M2 => Fp8E5M2::LAYOUT,
            Self::F16 => f16::LAYOUT,
            Self::Bf16 => bf16::LAYOUT,
            Self::F32 => f32::LAYOUT,
            Self::F64 => f64::LAYOUT,
        }
    }

    /// Whether this is a float of 8 or 16 bits, which neither dialect has without a header or an
    /// extension.
    pub(crate) const fn is_narrow_float(self) -> bool {
        matches!(self, Self::Fp8E4M3 | Self::Fp8E5M2 | Self::F16 | Self::Bf16)
    }

    /// The name of the Rust type, if generated C declares a type of that name.
    pub(crate) const fn declared_name(self) -> Option<&'static str> {
        Some(match self {
            Self::U128 => "u128",
            Self::I128 => "i128",
            Self::Fp8E4M3 => "Fp8E4M3",
            Self::Fp8E5M2 => "Fp8E5M2",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            _ => return None,
        })
    }

    /// The least and the greatest value of an integer of up to 64 bits. `None` for any other
    /// scalar.
    pub(crate) const fn range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some((0, (1 << bits) - 1)),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                Some((-1 << (bits - 1), (1 << (bits - 1)) - 1))
            }
            _ => None,
        }
    }

    /// Reads this scalar from the start of `bytes`. A float or a `u128` is read as its bits.
    #[inline(always)]
    pub(crate) fn read(self, bytes: &[u8]) -> i128 {
        use bytemuck::pod_read_unaligned as read;
        let bytes = &bytes[..self.size()];
        match self {
            Self::Bool | Self::U8 | Self::Fp8E4M3 | Self::Fp8E5M2 => read::<u8>(bytes).into(),
            Self::U16 | Self::F16 | Self::Bf16 => read::<u16>(bytes).into(),
            Self::U32 | Self::F32 => read::<u32>(bytes).into(),
            Self::U64 | Self::F64 => read::<u64>(bytes).into(),
            Self::I8 => read::<i8>(bytes).into(),
            Self::I16 => read::<i16>(bytes).into(),
            Self::I32 => read::<i32>(bytes).into(),
            Self::I64 => read::<i64>(bytes).into(),
            Self::U128 | Self::I128 => read::<i128>(bytes),
        }
    }
}

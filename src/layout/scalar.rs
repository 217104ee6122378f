//! The numbers, and `bool`.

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
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The least and the greatest value of an integer. `None` for any other scalar.
    pub(crate) const fn range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some((0, (1 << bits) - 1)),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                Some((-1 << (bits - 1), (1 << (bits - 1)) - 1))
            }
            Self::Bool | Self::F16 | Self::Bf16 | Self::F32 | Self::F64 => None,
        }
    }

    /// Reads this scalar from the start of `bytes`. A float is read as its bits.
    #[inline(always)]
    pub(crate) fn read(self, bytes: &[u8]) -> i128 {
        use bytemuck::pod_read_unaligned as read;
        let bytes = &bytes[..self.size()];
        match self {
            Self::Bool | Self::U8 => read::<u8>(bytes).into(),
            Self::U16 | Self::F16 | Self::Bf16 => read::<u16>(bytes).into(),
            Self::U32 | Self::F32 => read::<u32>(bytes).into(),
            Self::U64 | Self::F64 => read::<u64>(bytes).into(),
            Self::I8 => read::<i8>(bytes).into(),
            Self::I16 => read::<i16>(bytes).into(),
            Self::I32 => read::<i32>(bytes).into(),
            Self::I64 => read::<i64>(bytes).into(),
        }
    }
}

//! Vector types with OpenCL's layout, in both dialects.
//!
//! A vector is aligned to its size, and three lanes take the room of four. The lanes are `x`, `y`,
//! `z` and `w`, or `s0` to `sf` where there are 8 or 16, in Rust and in C. For structs that already
//! exist in CUDA C++, see [`cuda`].
//!
//! ```
//! use devcopy::vector::Float3;
//!
//! let up = Float3::from([0.0, 1.0, 0.0]);
//! assert_eq!((up.y, size_of::<Float3>(), align_of::<Float3>()), (1.0, 16, 16));
//! ```

pub mod cuda;
mod define;

use define::vector;
use half::f16;

/// Defines the five vector types of one number. Each name is followed by its alignment, which the
/// vectors of three and four lanes have in common.
macro_rules! widths {
    (
        $T:ty as $scalar:ident:
        $V2:ident $a2:literal,
        $V3:ident $V4:ident $a4:literal,
        $V8:ident $a8:literal,
        $V16:ident $a16:literal
    ) => {
        vector!("" $V2: [$T; 2] as $scalar, align $a2, (x y));
        vector!("" $V3: [$T; 3] as $scalar, align $a4, (x y z; _spare));
        vector!("" $V4: [$T; 4] as $scalar, align $a4, (x y z w));
        vector!("" $V8: [$T; 8] as $scalar, align $a8, (s0 s1 s2 s3 s4 s5 s6 s7));
        vector!(
            "" $V16: [$T; 16] as $scalar, align $a16,
            (s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 sa sb sc sd se sf)
        );
    };
}

widths!(i8 as I8: Char2 2, Char3 Char4 4, Char8 8, Char16 16);
widths!(u8 as U8: Uchar2 2, Uchar3 Uchar4 4, Uchar8 8, Uchar16 16);
widths!(i16 as I16: Short2 4, Short3 Short4 8, Short8 16, Short16 32);
widths!(u16 as U16: Ushort2 4, Ushort3 Ushort4 8, Ushort8 16, Ushort16 32);
widths!(i32 as I32: Int2 8, Int3 Int4 16, Int8 32, Int16 64);
widths!(u32 as U32: Uint2 8, Uint3 Uint4 16, Uint8 32, Uint16 64);
widths!(i64 as I64: Long2 16, Long3 Long4 32, Long8 64, Long16 128);
widths!(u64 as U64: Ulong2 16, Ulong3 Ulong4 32, Ulong8 64, Ulong16 128);
widths!(f16 as F16: Half2 4, Half3 Half4 8, Half8 16, Half16 32);
widths!(f32 as F32: Float2 8, Float3 Float4 16, Float8 32, Float16 64);
widths!(f64 as F64: Double2 16, Double3 Double4 32, Double8 64, Double16 128);

//! Vector types with CUDA's layout, in both dialects.
//!
//! CUDA differs from OpenCL in two cases. A vector of three lanes has no padding and the alignment
//! of one lane, so `float3` has 12 bytes. A vector of four 64-bit lanes is aligned to 16 bytes. The
//! other types here are re-exports of those in [`vector`](super).
//!
//! `Long` and `Ulong` are CUDA's `longlong` and `ulonglong`. `Half2` is `__half2`, and the vectors
//! of other narrow floats are named as CUDA's are: `Bfloat162` is `__nv_bfloat162`, and `Fp8x4E4M3`
//! is `__nv_fp8x4_e4m3`.
//!
//! ```
//! use devcopy::vector::cuda::Float3;
//!
//! let up = Float3::from([0.0, 1.0, 0.0]);
//! assert_eq!((up.y, size_of::<Float3>(), align_of::<Float3>()), (1.0, 12, 4));
//! ```

use half::bf16;

use super::define::vector;
pub use super::{
    Char2, Char4, Double2, Float2, Float4, Half2, Int2, Int4, Long2, Short2, Short4, Uchar2,
    Uchar4, Uint2, Uint4, Ulong2, Ushort2, Ushort4,
};
use crate::layout::fp8::{Fp8E4M3, Fp8E5M2};

vector!("Cuda" Char3: [i8; 3] as I8, (x y z));
vector!("Cuda" Uchar3: [u8; 3] as U8, (x y z));
vector!("Cuda" Short3: [i16; 3] as I16, (x y z));
vector!("Cuda" Ushort3: [u16; 3] as U16, (x y z));
vector!("Cuda" Int3: [i32; 3] as I32, (x y z));
vector!("Cuda" Uint3: [u32; 3] as U32, (x y z));
vector!("Cuda" Long3: [i64; 3] as I64, (x y z));
vector!("Cuda" Ulong3: [u64; 3] as U64, (x y z));
vector!("Cuda" Float3: [f32; 3] as F32, (x y z));
vector!("Cuda" Double3: [f64; 3] as F64, (x y z));
vector!("Cuda" Long4: [i64; 4] as I64, align 16, (x y z w));
vector!("Cuda" Ulong4: [u64; 4] as U64, align 16, (x y z w));
vector!("Cuda" Double4: [f64; 4] as F64, align 16, (x y z w));
vector!("" Bfloat162: [bf16; 2] as Bf16, align 4, (x y));
vector!("" Fp8x2E4M3: [Fp8E4M3; 2] as Fp8E4M3, align 2, (x y));
vector!("" Fp8x4E4M3: [Fp8E4M3; 4] as Fp8E4M3, align 4, (x y z w));
vector!("" Fp8x2E5M2: [Fp8E5M2; 2] as Fp8E5M2, align 2, (x y));
vector!("" Fp8x4E5M2: [Fp8E5M2; 4] as Fp8E5M2, align 4, (x y z w));

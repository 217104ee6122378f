//! Names the Rust type for a C type that needs a header or an extension.

use half::{bf16, f16};

use crate::declare::Dialect;
use crate::layout::fp8::{Fp8E4M3, Fp8E5M2};
use crate::layout::{DeviceCopy, Layout};
use crate::vector::cuda::{Bfloat162, Fp8x2E4M3, Fp8x2E5M2, Fp8x4E4M3, Fp8x4E5M2};
use crate::vector::{Half2, Half3, Half4, Half8, Half16};

/// The types that both dialects may have.
const COMMON: [&Layout; 8] = [
    f16::LAYOUT,
    Half2::LAYOUT,
    Half3::LAYOUT,
    Half4::LAYOUT,
    Half8::LAYOUT,
    Half16::LAYOUT,
    u128::LAYOUT,
    i128::LAYOUT,
];

/// The types for which OpenCL has only integers.
const CUDA_ONLY: [&Layout; 8] = [
    bf16::LAYOUT,
    Bfloat162::LAYOUT,
    Fp8E4M3::LAYOUT,
    Fp8x2E4M3::LAYOUT,
    Fp8x4E4M3::LAYOUT,
    Fp8E5M2::LAYOUT,
    Fp8x2E5M2::LAYOUT,
    Fp8x4E5M2::LAYOUT,
];

/// The Rust type for the narrow float, vector of them, or 128-bit integer that C calls `name`.
pub(super) fn of(dialect: Dialect, name: &str) -> Option<&'static Layout> {
    let mut known = COMMON.iter().chain(dialect.pick(&[][..], &CUDA_ONLY));
    known
        .find(|layout| dialect.built_in(layout).as_deref() == Some(name))
        .copied()
}

//! The signatures of candle's `unary.cu`.

use devcopy::{DeviceCopy, Global, GlobalMut};
use half::{bf16, f16};

use super::Signature;

/// The operations that every floating-point type has, apart from copying.
const OPERATIONS: &str = "neg recip exp log sin cos tanh erf ceil floor round normcdf abs sqr sqrt \
                          gelu gelu_erf relu silu sign sigmoid";

/// The operations that also take a number.
const WITH_PARAMETER: [&str; 2] = ["elu", "powf"];

#[derive(DeviceCopy)]
#[repr(C)]
pub struct Unary<'a, T: DeviceCopy> {
    pub numel: u64,
    pub num_dims: u64,
    /// The extents of the input and then its strides, or `None` if the input is contiguous.
    pub info: Option<Global<'a, u64>>,
    /// `None` for an operation in place.
    pub inp: Option<Global<'a, T>>,
    pub out: GlobalMut<'a, T>,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct UnaryWith<'a, T: DeviceCopy> {
    numel: u64,
    num_dims: u64,
    info: Option<Global<'a, u64>>,
    param: T,
    inp: Option<Global<'a, T>>,
    out: GlobalMut<'a, T>,
}

/// CUDA's `__nv_fp8_e4m3`.
#[derive(DeviceCopy)]
#[repr(C)]
struct Fp8 {
    #[device_copy(c_name = "__x")]
    bits: u8,
}

/// The kernels that the file has for the compute capability `architecture`.
pub fn unary(architecture: usize) -> Vec<Signature> {
    let mut all = vec![
        Signature::new::<Unary<u8>>("ucopy_u8"),
        Signature::new::<Unary<u32>>("ucopy_u32"),
        Signature::new::<Unary<i64>>("ucopy_i64"),
    ];
    all.extend(of_type::<f32>("f32", "f32"));
    all.extend(of_type::<f64>("f64", "f64"));
    if architecture >= 53 {
        all.extend(of_type::<f16>("f16", "f16"));
    }
    if architecture >= 80 {
        all.extend(of_type::<bf16>("bf16", "bf16"));
    }
    if architecture >= 89 {
        all.extend(of_type::<Fp8>("fp8_e4m3", "f8_e4m3"));
    }
    all
}

/// The kernels for `T`. Their names end in `suffix`, and that of the copy in `copy_suffix`.
fn of_type<T: DeviceCopy + 'static>(suffix: &str, copy_suffix: &str) -> Vec<Signature> {
    let name = |operation| format!("u{operation}_{suffix}");
    let copy = format!("ucopy_{copy_suffix}");
    let plain = OPERATIONS.split(' ').map(name).chain([copy]);
    let with_parameter = WITH_PARAMETER.map(name).map(Signature::new::<UnaryWith<T>>);
    let plain = plain.map(Signature::new::<Unary<T>>);
    plain.chain(with_parameter).collect()
}

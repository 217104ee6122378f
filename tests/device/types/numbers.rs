//! Scalars, vectors and 16-bit floats.

use std::num::{NonZero, Wrapping};

use devcopy::vector::*;
use devcopy::{Context, DeviceCopy, Global, GlobalMut, Options};
use half::{bf16, f16};

use super::assert_reads;
use crate::harness::{Outcome, load};

tests![
    scalars_and_their_wrappers,
    every_vector_has_its_layout,
    half_floats_convert_as_on_the_host
];

fn scalars_and_their_wrappers(context: &Context) -> Outcome {
    assert_reads(
        context,
        || {
            (
                true,
                usize::MAX >> 1,
                -3_isize,
                'é',
                Wrapping(-4_i8),
                NonZero::<u16>::MAX,
                NonZero::new(0_u32),
            )
        },
        &[
            ("X._0", 1),
            ("X._1", i64::MAX),
            ("X._2", -3),
            ("X._3", 0xe9),
            ("X._4", -4),
            ("X._5", 0xffff),
            ("X._6", 0),
        ],
    )
}

/// The generated assertions check the size and alignment of each, and the kernel reads its last
/// lane.
fn every_vector_has_its_layout(context: &Context) -> Outcome {
    /// A row of vectors, whose lanes count from 1.
    macro_rules! row {
        ($T:ty: $($Vector:ty)*) => {
            ($(<$Vector>::from_array(std::array::from_fn(|lane| (lane + 1) as $T)),)*)
        };
    }
    let last_lanes = [
        ("y", 2),
        ("z", 3),
        ("w", 4),
        ("s7", 8),
        ("sf", 16),
        ("z", 3),
        ("w", 4),
    ];
    let mut reads = Vec::new();
    let rows = if context.device().has_doubles() {
        10
    } else {
        9
    };
    for row in 0..rows {
        let lanes = last_lanes.iter().enumerate();
        reads.extend(
            lanes.map(|(column, (lane, value))| (format!("X._{row}._{column}.{lane}"), *value)),
        );
    }
    let value = || {
        (
            row!(i8: Char2 Char3 Char4 Char8 Char16 cuda::Char3 cuda::Char4),
            row!(u8: Uchar2 Uchar3 Uchar4 Uchar8 Uchar16 cuda::Uchar3 cuda::Uchar4),
            row!(i16: Short2 Short3 Short4 Short8 Short16 cuda::Short3 cuda::Short4),
            row!(u16: Ushort2 Ushort3 Ushort4 Ushort8 Ushort16 cuda::Ushort3 cuda::Ushort4),
            row!(i32: Int2 Int3 Int4 Int8 Int16 cuda::Int3 cuda::Int4),
            row!(u32: Uint2 Uint3 Uint4 Uint8 Uint16 cuda::Uint3 cuda::Uint4),
            row!(i64: Long2 Long3 Long4 Long8 Long16 cuda::Long3 cuda::Long4),
            row!(u64: Ulong2 Ulong3 Ulong4 Ulong8 Ulong16 cuda::Ulong3 cuda::Ulong4),
            row!(f32: Float2 Float3 Float4 Float8 Float16 cuda::Float3 cuda::Float4),
            row!(f64: Double2 Double3 Double4 Double8 Double16 cuda::Double3 cuda::Double4),
        )
    };
    let reads: Vec<_> = reads
        .iter()
        .map(|(expression, value)| (expression.as_str(), *value))
        .collect();
    if context.device().has_doubles() {
        return assert_reads(context, value, &reads);
    }
    let without_doubles = || {
        let (a, b, c, d, e, f, g, h, i, _) = value();
        (a, b, c, d, e, f, g, h, i)
    };
    assert_reads(context, without_doubles, &reads)
}

fn half_floats_convert_as_on_the_host(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Scale<'a> {
        input: Global<'a, f32>,
        out: GlobalMut<'a, (f16, bf16)>,
        by: (f16, bf16),
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        ulong i = global_id(0);
        f->out.ptr[i]._0 = f16_from_float(f->input.ptr[i] * f16_to_float(f->by._0));
        f->out.ptr[i]._1 = bf16_from_float(f->input.ptr[i] * bf16_to_float(f->by._1));
    }";
    // Among them are ties for each format, an overflow and a subnormal result.
    let values = [
        0.1,
        -3.0,
        2049.0,
        2051.0,
        257.0,
        259.0,
        1e6,
        1e-6,
        f32::INFINITY,
        f32::NAN,
    ];
    let input = context.buffer_from(&values)?;
    let mut out = context.buffer_from(&[Default::default(); 10])?;
    let functor = Scale {
        input: input.view(),
        out: out.view_mut(),
        by: (f16::from_f32(2.0), bf16::from_f32(0.5)),
    };
    load::<Scale>(context, source, &Options::new())?.launch(
        &context.queue()?,
        values.len(),
        functor,
    )?;
    let expected = values.map(|value| (f16::from_f32(value * 2.0), bf16::from_f32(value * 0.5)));
    // As text, a NaN equals a NaN.
    assert_eq!(format!("{:?}", out.to_vec()?), format!("{expected:?}"));
    Ok(())
}

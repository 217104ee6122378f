//! Scalars, vectors and narrow floats.

use std::num::{NonZero, Wrapping};

use devcopy::vector::*;
use devcopy::{Context, DeviceCopy, Fp8E4M3, Fp8E5M2, Global, GlobalMut, Options, bf16, f16};

use super::assert_reads;
use crate::harness::{Outcome, load};

tests![
    scalars_and_their_wrappers,
    every_vector_has_its_layout,
    half_floats_convert_as_on_the_host,
    fp8_converts_as_on_the_host,
    vectors_of_narrow_floats_have_their_layout,
    integers_of_128_bits_go_and_come_back,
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

fn fp8_converts_as_on_the_host(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Round<'a> {
        input: Global<'a, f32>,
        narrow: GlobalMut<'a, (Fp8E4M3, Fp8E5M2)>,
        wide: GlobalMut<'a, [f32; 2]>,
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        ulong i = global_id(0);
        f->narrow.ptr[i]._0 = Fp8E4M3_from_float(f->input.ptr[i]);
        f->narrow.ptr[i]._1 = Fp8E5M2_from_float(f->input.ptr[i]);
        Fp8E4M3 e4m3 = { (uchar)i };
        Fp8E5M2 e5m2 = { (uchar)i };
        f->wide.ptr[i][0] = Fp8E4M3_to_float(e4m3);
        f->wide.ptr[i][1] = Fp8E5M2_to_float(e5m2);
    }";
    // These are all numbers and ties of both formats, and their neighbours among the `f32`s.
    let values: Vec<_> = (0..1024)
        .map(|index| f16::from_bits(index << 6).to_f32())
        .flat_map(|value| [value.next_down(), value, value.next_up()])
        .collect();
    let input = context.buffer_from(&values)?;
    let mut narrow = context.buffer_from(&vec![Default::default(); values.len()])?;
    let mut wide = context.buffer(values.len())?;
    let functor = Round {
        input: input.view(),
        narrow: narrow.view_mut(),
        wide: wide.view_mut(),
    };
    let kernel = load::<Round>(context, source, &Options::new())?;
    kernel.launch(&context.queue()?, values.len(), functor)?;
    for (&value, (e4m3, e5m2)) in values.iter().zip(narrow.to_vec()?) {
        assert_eq!(
            e4m3.to_bits(),
            Fp8E4M3::from_f32(value).to_bits(),
            "{value}"
        );
        assert_eq!(
            e5m2.to_bits(),
            Fp8E5M2::from_f32(value).to_bits(),
            "{value}"
        );
    }
    for (bits, found) in (0..=u8::MAX).zip(wide.to_vec()?) {
        let expected = [
            Fp8E4M3::from_bits(bits).to_f32(),
            Fp8E5M2::from_bits(bits).to_f32(),
        ];
        assert_eq!(format!("{found:?}"), format!("{expected:?}"));
    }
    Ok(())
}

fn vectors_of_narrow_floats_have_their_layout(context: &Context) -> Outcome {
    /// A tuple of vectors, whose lanes count from 1.
    macro_rules! counting {
        ($($Vector:ty: $T:ty),*) => {
            ($(<$Vector>::from_array(std::array::from_fn(|lane| {
                <$T>::from_f32(lane as f32 + 1.0)
            }))),*)
        };
    }
    let value = || {
        counting!(
            Half2: f16, Half3: f16, Half4: f16, Half8: f16, Half16: f16, cuda::Bfloat162: bf16,
            cuda::Fp8x2E4M3: Fp8E4M3, cuda::Fp8x4E4M3: Fp8E4M3,
            cuda::Fp8x2E5M2: Fp8E5M2, cuda::Fp8x4E5M2: Fp8E5M2
        )
    };
    let reads = [
        ("f16_to_float(X._0.y)", 2),
        ("f16_to_float(X._1.z)", 3),
        ("f16_to_float(X._2.w)", 4),
        ("f16_to_float(X._3.s7)", 8),
        ("f16_to_float(X._4.sf)", 16),
        ("bf16_to_float(X._5.y)", 2),
        ("Fp8E4M3_to_float(X._6.y)", 2),
        ("Fp8E4M3_to_float(X._7.w)", 4),
        ("Fp8E5M2_to_float(X._8.y)", 2),
        ("Fp8E5M2_to_float(X._9.w)", 4),
    ];
    assert_reads(context, value, &reads)
}

fn integers_of_128_bits_go_and_come_back(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Upper<'a> {
        out: GlobalMut<'a, u128>,
        sign: GlobalMut<'a, i64>,
        unsigned_value: u128,
        signed_value: i128,
    }

    let source = "#ifdef DEVCOPY_CUDA
         #define HIGH(x) (slong)(x >> 64)
         #else
         #define HIGH(x) x.high
         #endif
         DEVCOPY_KERNEL(test) {
             DEVCOPY_FUNCTOR(f);
             u128 copy = f->unsigned_value;
             f->out.ptr[1] = copy;
             f->sign.ptr[0] = HIGH(f->signed_value);
         }";
    let mut out = context.buffer(2)?;
    let mut sign = context.buffer(1)?;
    let functor = Upper {
        out: out.view_mut(),
        sign: sign.view_mut(),
        unsigned_value: (7 << 100) + 5,
        signed_value: -3 << 64,
    };
    load::<Upper>(context, source, &Options::new())?.launch(&context.queue()?, 1, functor)?;
    assert_eq!(out.to_vec()?, [0, (7 << 100) + 5]);
    assert_eq!(sign.to_vec()?, [-3]);
    Ok(())
}

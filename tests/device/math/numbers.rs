//! Constants, 64-bit numbers and packed structs.

use std::{f32, f64};

use devcopy::vector::{Float3, Float4, cuda};
use devcopy::{Context, DeviceCopy, GlobalMut, Options};

use crate::harness::{Outcome, load};

tests![constants_and_packed_structs_match_rust];

/// The generic parameters become the macro `N` and the type `T`, which must not upset the header.
#[derive(DeviceCopy)]
#[repr(C)]
struct Numbers<'a, T, const N: usize> {
    words: GlobalMut<'a, u64>,
    packed: GlobalMut<'a, cuda::Float3>,
    wide: GlobalMut<'a, Float4>,
    padded: Float3,
    cell: Cell,
    factors: [T; N],
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Cell {
    tag: u8,
    x: i32,
    y: i32,
    z: i32,
}

/// The header comes twice, and first from another header.
const SOURCE: &str = "
#include <shapes.h>
#include \"devcopy/math.h\"
DEVCOPY_FN float3 twice(float3 v) { return 2 * v; }
DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    DEVCOPY_SHARED Point shared;
    Point own;
    uint next = 0;
    store3(own, twice(f->padded));
    store3(shared, load3(own) + load3(f->packed.ptr[next++]));
    store3(f->packed.ptr[next++], load3(shared));
    store3(f->packed.ptr[next++], convert_float3(load3(f->cell) * 2));
    store3(f->packed.ptr[next++], f->padded);
    float3 listed = {1, 2, 3};
    f->wide.ptr[0] = make_float4(listed + load3(f->wide.ptr[0]), next);

    DEVCOPY_GLOBAL ulong *out = f->words.ptr;
    ulong a = f->factors[0], b = f->factors[1];
    WORDS
}";

const SHAPES: &str = "#include <devcopy/math.h>\ntypedef struct { float x, y, z; } Point;";

const FACTORS: [u64; 2] = [0xfedc_ba98_7654_3210, 0x0123_4567_89ab_cdef];

/// Pairs the name of each constant with its value in both precisions.
macro_rules! constants {
    ($($name:literal $constant:ident,)*) => {
        [$(($name, f32::consts::$constant, f64::consts::$constant)),*]
    };
}

/// Expressions, each with the word that it must give.
fn words(has_doubles: bool) -> Vec<(String, u64)> {
    let [a, b] = FACTORS;
    let float = |name: &str, value: f32| (format!("as_uint({name})"), value.to_bits().into());
    let double = |name: &str, value: f64| (format!("as_ulong({name})"), value.to_bits());
    let integers: [(_, i128); 22] = [
        ("DEVCOPY_DOUBLES", has_doubles.into()),
        ("SCHAR_MIN", i8::MIN.into()),
        ("SCHAR_MAX", i8::MAX.into()),
        ("UCHAR_MAX", u8::MAX.into()),
        ("SHRT_MIN", i16::MIN.into()),
        ("SHRT_MAX", i16::MAX.into()),
        ("USHRT_MAX", u16::MAX.into()),
        ("INT_MIN", i32::MIN.into()),
        ("INT_MAX", i32::MAX.into()),
        ("UINT_MAX", u32::MAX.into()),
        ("LLONG_MIN", i64::MIN.into()),
        ("LLONG_MAX", i64::MAX.into()),
        ("ULLONG_MAX", u64::MAX.into()),
        ("isnan(NAN) != 0", 1),
        (
            "mul_hi(a, b)",
            ((u128::from(a) * u128::from(b)) >> 64) as i128,
        ),
        (
            "mul_hi(as_long(a), as_long(b))",
            (i128::from(a as i64) * i128::from(b)) >> 64,
        ),
        ("popcount(a)", a.count_ones().into()),
        ("clz(b)", b.leading_zeros().into()),
        ("clamp(a, (ulong)1, b)", b.into()),
        ("clamp(as_long(a), (slong)-5, as_long(b))", -5),
        ("convert_long(-3e10f)", -3e10_f32 as i128),
        ("convert_ulong(1e19f)", 1e19_f32 as i128),
    ];
    let mut words = Vec::from(integers.map(|(text, value)| (text.into(), value as u64)));
    words.extend([
        float("FLT_MAX", f32::MAX),
        float("FLT_MIN", f32::MIN_POSITIVE),
        float("FLT_EPSILON", f32::EPSILON),
        float("INFINITY", f32::INFINITY),
    ]);
    if has_doubles {
        words.extend([
            double("DBL_MAX", f64::MAX),
            double("DBL_MIN", f64::MIN_POSITIVE),
            double("DBL_EPSILON", f64::EPSILON),
            double("as_double(b) * 2", f64::from_bits(b) * 2.0),
        ]);
    }
    let constants = constants![
        "M_E" E, "M_LOG2E" LOG2_E, "M_LOG10E" LOG10_E, "M_LN2" LN_2, "M_LN10" LN_10, "M_PI" PI,
        "M_PI_2" FRAC_PI_2, "M_PI_4" FRAC_PI_4, "M_1_PI" FRAC_1_PI, "M_2_PI" FRAC_2_PI,
        "M_2_SQRTPI" FRAC_2_SQRT_PI, "M_SQRT2" SQRT_2, "M_SQRT1_2" FRAC_1_SQRT_2,
    ];
    for (name, single, wide) in constants {
        words.push(float(&format!("{name}_F"), single));
        words.extend(has_doubles.then(|| double(name, wide)));
    }
    words
}

fn constants_and_packed_structs_match_rust(context: &Context) -> Outcome {
    let expected = words(context.device().has_doubles());
    let store = |(text, _): &(String, u64)| format!("*out++ = (ulong)({text});\n");
    let source = SOURCE.replace("WORDS", &String::from_iter(expected.iter().map(store)));
    let options = Options::new().header("shapes.h", SHAPES).group(1);
    let kernel = load::<Numbers<u64, 2>>(context, &source, &options)?;

    let mut words = context.buffer(expected.len())?;
    let mut packed = context.buffer_from(&[cuda::Float3::from([10.0, 20.0, 30.0]); 5])?;
    let mut wide = context.buffer_from(&[Float4::from([0.5; 4])])?;
    let functor = Numbers {
        words: words.view_mut(),
        packed: packed.view_mut(),
        wide: wide.view_mut(),
        padded: Float3::from([1.0, 2.0, 3.0]),
        cell: Cell {
            tag: 9,
            x: -4,
            y: 5,
            z: 6,
        },
        factors: FACTORS,
    };
    kernel.launch(&context.queue()?, 1, functor)?;

    for (actual, (text, expected)) in words.to_vec()?.into_iter().zip(expected) {
        assert_eq!(actual, expected, "{text}");
    }
    let stored = [
        [10.0, 20.0, 30.0],
        [12.0, 24.0, 36.0],
        [-8.0, 10.0, 12.0],
        [1.0, 2.0, 3.0],
        [10.0, 20.0, 30.0],
    ];
    assert_eq!(packed.to_vec()?, stored.map(cuda::Float3::from));
    assert_eq!(wide.to_vec()?, [Float4::from([1.5, 2.5, 3.5, 4.0])]);
    Ok(())
}

//! The 8-bit floats, held against their definitions.

use devcopy::{Fp8E4M3, Fp8E5M2, f16};

#[test]
fn e4m3_has_the_values_of_its_definition() {
    for bits in 0..=u8::MAX {
        let exponent = i32::from(bits >> 3 & 15);
        let fraction = f32::from(bits & 7) / 8.0;
        let magnitude = match exponent {
            0 => fraction / 64.0,
            _ => (1.0 + fraction) * 2_f32.powi(exponent - 7),
        };
        let found = Fp8E4M3::from_bits(bits).to_f32();
        match bits {
            0x7f | 0xff => assert!(found.is_nan()),
            ..0x80 => assert_eq!(found.to_bits(), magnitude.to_bits()),
            _ => assert_eq!(found.to_bits(), (-magnitude).to_bits()),
        }
    }
    assert_eq!(Fp8E4M3::MAX.to_f32(), 448.0);
}

#[test]
fn e5m2_is_the_upper_byte_of_an_f16() {
    for bits in 0..=u8::MAX {
        let expected = f16::from_bits(u16::from(bits) << 8).to_f32();
        // As text, a NaN equals a NaN, and the zeros differ.
        assert_eq!(Fp8E5M2::from_bits(bits).to_string(), expected.to_string());
    }
    assert_eq!(Fp8E5M2::MAX.to_f32(), 57344.0);
}

/// Tries each number of a format, each tie, and the `f64`s on both sides of each tie.
fn assert_rounds(max: u8, decode: fn(u8) -> f32, encode: fn(f64) -> u8) {
    for (sign, factor) in [(0, 1.0), (0x80, -1.0)] {
        let expect =
            |value: f64, bits: u8| assert_eq!(encode(factor * value), sign | bits, "{value}");
        for below in 0..max {
            let tie = f64::from(decode(below)).midpoint(decode(below + 1).into());
            expect(decode(below).into(), below);
            expect(tie.next_down(), below);
            expect(tie, below.next_multiple_of(2));
            expect(tie.next_up(), below + 1);
        }
        expect(f64::from_bits(1), 0);
        for great in [decode(max).into(), 1e6, f64::MAX, f64::INFINITY] {
            expect(great, max);
        }
    }
    assert!(decode(encode(f64::NAN)).is_nan());
}

#[test]
fn conversions_round_to_even_and_saturate() {
    assert_rounds(
        0x7e,
        |bits| Fp8E4M3::from_bits(bits).to_f32(),
        |value| Fp8E4M3::from_f64(value).to_bits(),
    );
    assert_rounds(
        0x7b,
        |bits| Fp8E5M2::from_bits(bits).to_f32(),
        |value| Fp8E5M2::from_f64(value).to_bits(),
    );
}

//! The expressions that `lanes.rs` evaluates, each with its meaning in Rust.
//!
//! In an expression, `a` and `c` are elements of a view, `b` is a variable, and `s` is the first
//! lane of `b`. It may change `r`, the element that takes its value, and the variable `v`. `$V` is
//! the operands' type, `$N` their number of lanes, and `FILL` makes a `$V` out of one number.
//! `ONE` has the type of a lane, and `REVERSED` lists the lanes of a vector from last to first.

use std::array::from_fn;
use std::fmt::Debug;

/// The lanes of `a`, `b` and `c`. A type with fewer lanes takes the first ones.
pub type Operands<T> = [[T; 4]; 3];

/// How hard some operands are. A case is held to all operands up to its own level.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Plain,
    /// Zeros, and numbers whose squares overflow or vanish.
    Extreme,
    NotFinite,
}

/// Gives the lane `i` of a result from the lanes of `a`, `b` and `c`.
type Meaning<T> = fn(&[T], &[T], &[T], usize) -> T;

pub struct Case<T> {
    pub text: &'static str,
    /// The numbers of lanes that the expression is evaluated for.
    pub widths: &'static [usize],
    pub level: Level,
    pub meaning: Meaning<T>,
}

/// An element type of vectors.
pub trait Lane: Copy + Debug + Default {
    const NAME: &str;
    fn operands() -> Vec<(Level, Operands<Self>)>;
    fn cases() -> Vec<Case<Self>>;
    fn is_close_to(self, expected: Self) -> bool;
}

const ALL: &[usize] = &[1, 2, 3, 4];
const VECTORS: &[usize] = &[2, 3, 4];
const SPATIAL: &[usize] = &[3, 4];
/// For functions that are slow to build. Three lanes are those whose types differ most.
const THREE: &[usize] = &[3];

/// Lists cases whose meaning depends on one lane of `a`, `b` and `c`, and on `s`.
macro_rules! lane_wise {
    (|$a:ident, $b:ident, $c:ident, $s:ident| $($widths:ident $level:ident {
        $($text:literal => $meaning:expr,)*
    })*) => {
        vec![$($(Case::<Self> {
            text: $text,
            widths: $widths,
            level: Level::$level,
            #[allow(unused_variables, reason = "few cases use every operand")]
            meaning: |a, b, c, i| {
                let [$a, $b, $c, $s] = [a[i], b[i], c[i], b[0]];
                $meaning
            },
        },)*)*]
    };
}

/// Lists cases whose meaning depends on several lanes.
macro_rules! across_lanes {
    (|$a:ident, $b:ident, $i:ident| $($widths:ident $level:ident {
        $($text:literal => $meaning:expr,)*
    })*) => {
        [$($(Case::<Self> {
            text: $text,
            widths: $widths,
            level: Level::$level,
            #[allow(unused_variables, reason = "few cases use every operand")]
            meaning: |$a, $b, _, $i| $meaning,
        },)*)*]
    };
}

/// The cases that hold for every element type.
macro_rules! common_cases {
    () => {{
        let mut cases = lane_wise!(|a, b, c, s|
            VECTORS NotFinite {
                "s > 1 ? +a : b" => if s > 1 as Self { a } else { b },
                "FILL(s)" => s,
                "select(a, b, a < c)" => if a < c { b } else { a },
                "convert_$V(a == b)" => -i8::from(a == b) as Self,
                "convert_$V(a != b)" => -i8::from(a != b) as Self,
                "convert_$V(a < s)" => -i8::from(a < s) as Self,
                "convert_$V(a <= b)" => -i8::from(a <= b) as Self,
                "convert_$V(s > a)" => -i8::from(s > a) as Self,
                "convert_$V(a >= b)" => -i8::from(a >= b) as Self,
            }
            ALL Extreme {
                "(v = a, v)" => a,
                "min(a, b)" => a.min(b),
                "max(a, s)" => a.max(s),
                "clamp(a, min(b, c), max(b, c))" => a.clamp(b.min(c), b.max(c)),
            }
            VECTORS Extreme {
                "clamp(a, ONE, 3 * ONE)" => a.clamp(1 as Self, 3 as Self),
            }
        );
        cases.extend(across_lanes!(|a, b, i|
            VECTORS NotFinite {
                "FILL(any(a > b))" => u8::from(a.iter().zip(b).any(|(a, b)| a > b)) as Self,
                "FILL(all(a > b))" => u8::from(a.iter().zip(b).all(|(a, b)| a > b)) as Self,
                "make_$V(REVERSED(a))" => a[a.len() - 1 - i],
            }
        ));
        cases
    }};
}

macro_rules! real {
    ($T:ty, $name:literal) => {
        impl Lane for $T {
            const NAME: &str = $name;

            fn operands() -> Vec<(Level, Operands<Self>)> {
                let a = [2.5, -0.5, 0.75, -3.5];
                let b = [2.0, 0.25, -4.0, -3.5];
                let c = [0.25, 0.5, 1.0, 0.125];
                let scaled = |factor: Self| {
                    let scale = |lanes: [Self; 4]| from_fn(|i| lanes[i] * factor);
                    [scale(a), scale(b), c]
                };
                let special = [Self::NAN, Self::INFINITY, -0.0, Self::NEG_INFINITY];
                vec![
                    (Level::Plain, [a, b, c]),
                    (Level::Plain, [[7.0, 1.5, 3.0, 9.0], c, [0.75, 0.0, 0.5, 0.25]]),
                    (Level::Extreme, [[0.0, -0.0, 0.0, 0.0], b, c]),
                    (Level::Extreme, scaled(Self::MAX / 64.0)),
                    (Level::Extreme, scaled(Self::MIN_POSITIVE * 64.0)),
                    (Level::NotFinite, [special, b, c]),
                    (Level::NotFinite, [a, special, c]),
                ]
            }

            fn cases() -> Vec<Case<Self>> {
                fn length(lanes: impl IntoIterator<Item = $T>) -> $T {
                    lanes.into_iter().fold(0.0, <$T>::hypot)
                }
                let mut cases = common_cases!();
                cases.extend(lane_wise!(|a, b, c, s|
                    VECTORS NotFinite {
                        "a + b" => a + b,
                        "a - c" => a - c,
                        "a * c" => a * c,
                        "a / b" => a / b,
                        "-a" => -a,
                        "2 * a + s" => 2.0 * a + s,
                        "(s - a) / 4" => (s - a) / 4.0,
                        "(r = b, r += a, r -= s, r *= c, r /= 2, r)" => (b + a - s) * c / 2.0,
                        "(v = a, v += s, v -= b, v *= 2, v /= b, v)" => (a + s - b) * 2.0 / b,
                        "fmin(a, b)" => a.min(b),
                        "fmax(a, s)" => a.max(s),
                    }
                    ALL NotFinite {
                        "sign(a)" => if a == 0.0 || a.is_nan() { 0.0 } else { a.signum() },
                        "fabs(a)" => a.abs(),
                    }
                    ALL Plain {
                        "mix(a, b, c)" => a + (b - a) * c,
                        "mix(a, b, ONE / 4)" => a + (b - a) / 4.0,
                        "mad(a, b, c)" => a * b + c,
                        "step(b, a)" => if a < b { 0.0 } else { 1.0 },
                        "smoothstep(ONE - 1, 2 * ONE, a)" => {
                            let t = (a / 2.0).clamp(0.0, 1.0);
                            t * t * (3.0 - 2.0 * t)
                        },
                        "degrees(a)" => a.to_degrees(),
                        "radians(a)" => a.to_radians(),
                        "convert_$V(convert_int$N(a))" => a.trunc(),
                        "convert_$V(convert_uint$N(fabs(a)))" => a.abs().trunc(),
                        "convert_$V(convert_float$N(a + ONE / 0x40000000))" => {
                            (a + 1.0 / 1_073_741_824.0) as f32 as Self
                        },
                    }
                    THREE NotFinite {
                        "floor(a)" => a.floor(),
                        "ceil(a)" => a.ceil(),
                        "trunc(a)" => a.trunc(),
                        "round(a)" => a.round(),
                        "rint(a)" => a.round_ties_even(),
                        "sqrt(a)" => a.sqrt(),
                        "rsqrt(a)" => a.sqrt().recip(),
                    }
                    THREE Extreme {
                        "copysign(c, a)" => c.copysign(a),
                        "hypot(a, b)" => a.hypot(b),
                    }
                    THREE Plain {
                        "fma(a, b, c)" => a.mul_add(b, c),
                        "fmod(a, b)" => a % b,
                        "cbrt(a)" => a.cbrt(),
                        "pow(fabs(a), b)" => a.abs().powf(b),
                        "exp(a)" => a.exp(),
                        "exp2(a)" => a.exp2(),
                        "log(a)" => a.ln(),
                        "log2(a)" => a.log2(),
                        "log10(a)" => a.log10(),
                        "sin(a)" => a.sin(),
                        "cos(a)" => a.cos(),
                        "tan(a)" => a.tan(),
                        "asin(c)" => c.asin(),
                        "acos(c)" => c.acos(),
                        "atan(a)" => a.atan(),
                        "atan2(a, b)" => a.atan2(b),
                        "sinh(a)" => a.sinh(),
                        "cosh(a)" => a.cosh(),
                        "tanh(a)" => a.tanh(),
                    }
                ));
                cases.extend(across_lanes!(|a, b, i|
                    ALL Plain {
                        "FILL(dot(a, b))" => a.iter().zip(b).map(|(a, b)| a * b).sum(),
                    }
                    ALL Extreme {
                        "FILL(length(a))" => length(a.iter().copied()),
                        "FILL(distance(a, b))" => length(a.iter().zip(b).map(|(a, b)| a - b)),
                        "normalize(a)" => match length(a.iter().copied()) {
                            0.0 => 0.0,
                            length => a[i] / length,
                        },
                    }
                    ALL Plain {
                        "normalize(copysign(FILL(ONE * INFINITY), a))" => {
                            (a.len() as Self).sqrt().recip().copysign(a[i])
                        },
                    }
                    SPATIAL Plain {
                        "cross(a, b)" => {
                            let [j, k] = [(i + 1) % 3, (i + 2) % 3];
                            if i == 3 { 0.0 } else { a[j] * b[k] - a[k] * b[j] }
                        },
                    }
                ));
                cases
            }

            /// OpenCL allows the least exact of these functions an error of 16 units.
            fn is_close_to(self, expected: Self) -> bool {
                let error = ((self - expected) / expected).abs();
                self == expected
                    || self.is_nan() && expected.is_nan()
                    || error <= 16.0 * Self::EPSILON
            }
        }
    };
}
real!(f32, "float");
real!(f64, "double");

macro_rules! integer {
    ($T:ty, $name:literal) => {
        impl Lane for $T {
            const NAME: &str = $name;

            fn operands() -> Vec<(Level, Operands<Self>)> {
                let cast = |lanes: [i32; 4]| lanes.map(|lane| lane as Self);
                let b = [5, -3, 33, -9];
                let c = [2, 40, -6, 31];
                let ends = [Self::MIN, Self::MAX, 0, !0];
                vec![
                    (Level::Plain, [[17, -20, 33, -9], b, c].map(cast)),
                    (Level::Plain, [[90, 80, 70, 60], [1, 2, 3, 4], c].map(cast)),
                    (Level::Extreme, [ends, cast(b), ends]),
                    (Level::Extreme, [ends, [Self::MAX - 1; 4], [1; 4]]),
                ]
            }

            fn cases() -> Vec<Case<Self>> {
                let mut cases = common_cases!();
                cases.extend(lane_wise!(|a, b, c, s|
                    VECTORS Plain {
                        "a + b" => a.wrapping_add(b),
                        "s - c" => s.wrapping_sub(c),
                        "a * c * 3" => a.wrapping_mul(c).wrapping_mul(3),
                        "-a" => a.wrapping_neg(),
                        "(r = b, r += a, r -= s, r *= c, r /= 2, r %= b, r)" => {
                            b.wrapping_add(a).wrapping_sub(s).wrapping_mul(c) / 2 % b
                        },
                    }
                    VECTORS Extreme {
                        "a / b" => a / b,
                        "a % s" => a % s,
                        "(a & b) | (~a ^ c)" => (a & b) | (!a ^ c),
                        "a << b" => a.wrapping_shl(b as u32),
                        "a >> c" => a.wrapping_shr(c as u32),
                        "(v = a, v &= c, v |= 6, v ^= b, v <<= 3, v >>= 1, v)" => {
                            ((a & c | 6) ^ b) << 3 >> 1
                        },
                        "as_$V(abs(a))" => a.abs_diff(0) as Self,
                    }
                    ALL Extreme {
                        "mul_hi(a, b)" => ((i128::from(a) * i128::from(b)) >> 32) as Self,
                        "popcount(a)" => a.count_ones() as Self,
                        "clz(a)" => a.leading_zeros() as Self,
                        "as_$V(convert_float$N(a))" => (a as f32).to_bits() as Self,
                    }
                    ALL Plain {
                        "convert_$V(as_float$N(0x42000000 | (a & 255) << 15))" => {
                            f32::from_bits(0x4200_0000 | (a as u32 & 255) << 15) as Self
                        },
                    }
                ));
                cases
            }

            fn is_close_to(self, expected: Self) -> bool {
                self == expected
            }
        }
    };
}
integer!(i32, "int");
integer!(u32, "uint");

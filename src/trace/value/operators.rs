//! Operators and comparisons, spelled so that C defines them for every operand.

use std::ops;

use super::{Bits, Integer, Number, Primitive, Val, val};
use crate::layout::Scalar;
use crate::trace::coverage::Operation;
use crate::trace::spelling::c_type;

/// Completes a template in which `(WIDE)` precedes each operand, so that the result wraps.
///
/// C promotes small integers to `int`, and signed overflow is undefined. `WIDE` becomes an unsigned
/// type of at least 32 bits, whose arithmetic wraps, and the result is cast back to `scalar`.
fn wrapping_template(scalar: Scalar, template: &str) -> String {
    let result = c_type(scalar);
    let wide = if scalar.size() == 8 { "ulong" } else { "uint" };
    if result == wide {
        return template.replace("(WIDE)", "");
    }
    let template = template.replace("WIDE", wide);
    if scalar.size() >= 4 {
        format!("({result})({template})")
    } else {
        format!("({result})devcopy_wide({template})")
    }
}

impl<T: Primitive> Val<T> {
    pub(super) const IS_FLOAT: bool = matches!(T::SCALAR, Scalar::F32 | Scalar::F64);

    pub(super) const IS_SIGNED_INTEGER: bool = matches!(T::SCALAR.range(), Some((..0, _)));

    /// Records `+`, `-` or `*`. Integers wrap.
    #[track_caller]
    fn arithmetic(self, operator: char, other: Self) -> Self {
        if Self::IS_FLOAT {
            return self.binary(&format!("$0 {operator} $1"), other);
        }
        let identity = if operator == '*' { 1 } else { 0 };
        if other.constant_bits() == Some(identity) {
            return self;
        }
        if self.constant_bits() == Some(identity) {
            return if operator == '-' {
                other.negated()
            } else {
                other
            };
        }
        let bound = match operator {
            '+' => self.upper_bound().checked_add(other.upper_bound()),
            '*' => self.upper_bound().checked_mul(other.upper_bound()),
            _ => None,
        };
        let template = wrapping_template(T::SCALAR, &format!("(WIDE)$0 {operator} (WIDE)$1"));
        let operation: Operation = match operator {
            '+' => |[a, b, _]| a + b,
            '-' => |[a, b, _]| a - b,
            _ => |[a, b, _]| a.wrapping_mul(b),
        };
        self.exact(&template, other, operation)
            .with_upper_bound(bound)
    }

    /// Records `-self`. Integers wrap.
    #[track_caller]
    fn negated(self) -> Self {
        let template = match T::SCALAR {
            Scalar::F32 | Scalar::F64 => "-$0".into(),
            // NVIDIA's assembler takes an absolute value to be positive, even that of the least
            // integer. The hidden zero keeps the compiler from recognising one.
            integer @ (Scalar::I32 | Scalar::I64) => {
                wrapping_template(integer, "(WIDE)devcopy_wide(0) - (WIDE)$0")
            }
            integer => wrapping_template(integer, "-(WIDE)$0"),
        };
        Self::compute(&template, &[self.leaf()]).on_host(&[self.leaf()], |[a, ..]| -a)
    }

    /// Records `/` or `%`.
    #[track_caller]
    fn divide(self, operator: char, other: Self) -> Self {
        if Self::IS_FLOAT {
            let template = match operator {
                '/' => "$0 / $1",
                _ => "fmod($0, $1)",
            };
            return self.binary(template, other);
        }
        let operation: Operation = match operator {
            '/' => |[a, b, _]| a.checked_div(b).unwrap_or(0),
            _ => |[a, b, _]| a.checked_rem(b).unwrap_or(a),
        };
        if let Some(divisor) = other.constant_bits()
            && divisor as i64 > 0
        {
            let bound = match operator {
                '/' => self.upper_bound() / divisor,
                _ => divisor - 1,
            };
            let result = self.exact(&format!("$0 {operator} $1"), other, operation);
            return result.with_upper_bound(Some(bound));
        }
        // A compiler may divide before it tests the condition, so the divisor itself is replaced by
        // 1 wherever the division could trap.
        let template = match (operator, Self::IS_SIGNED_INTEGER) {
            ('/', false) => "$1 == 0 ? 0 : $0 / ($1 + ($1 == 0))".into(),
            (_, false) => "$1 == 0 ? $0 : $0 % ($1 + ($1 == 0))".into(),
            ('/', true) => {
                let negated = wrapping_template(T::SCALAR, "-(WIDE)$0");
                format!("$1 == 0 ? 0 : $1 == -1 ? {negated} : $0 / ($1 == 0 || $1 == -1 ? 1 : $1)")
            }
            (_, true) => "$1 == 0 ? $0 : $0 % ($1 == 0 || $1 == -1 ? 1 : $1)".into(),
        };
        self.exact(&template, other, operation)
    }

    /// Records `&`, `|` or `^`.
    #[track_caller]
    fn bitwise(self, operator: char, other: Self) -> Self {
        let template = match (T::SCALAR, operator) {
            (Scalar::Bool, '&' | '|') => format!("$0 {operator}{operator} $1"),
            _ => format!("$0 {operator} $1"),
        };
        let operation: Operation = match operator {
            '&' => |[a, b, _]| a & b,
            '|' => |[a, b, _]| a | b,
            _ => |[a, b, _]| a ^ b,
        };
        self.exact(&template, other, operation)
    }

    /// Records `<<` or `>>`. The count is taken modulo the width of `T`.
    #[track_caller]
    fn shift(self, operator: &str, count: Val<u32>) -> Self {
        let mask = 8 * T::SCALAR.size() - 1;
        let template = match operator {
            "<<" => wrapping_template(T::SCALAR, &format!("(WIDE)$0 << ($1 & {mask})")),
            _ => format!("$0 >> ($1 & {mask})"),
        };
        let operation: Operation = match operator {
            "<<" => |[a, count, mask]| a << (count & mask),
            _ => |[a, count, mask]| a >> (count & mask),
        };
        let operands = [self.leaf(), count.leaf(), val(mask).leaf()];
        Self::compute(&template, &operands[..2]).on_host(&operands, operation)
    }
}

macro_rules! comparisons {
    ($($method:ident $operator:tt),*) => {
        impl<T: Primitive> Val<T> {$(
            #[doc = concat!("Computes `self ", stringify!($operator), " other` on the device.")]
            ///
            /// This is a method because Rust's own operator must return a `bool` on the host.
            #[track_caller]
            pub fn $method(self, other: impl Into<Self>) -> Val<bool> {
                let template = concat!("$0 ", stringify!($operator), " $1");
                self.exact(template, other.into(), |[a, b, _]| (a $operator b).into())
            }
        )*}
    };
}

comparisons!(eq ==, ne !=, lt <, le <=, gt >, ge >=);

/// Implements each operator and its assigning form for the `Val<T>` whose `T` meets a bound.
macro_rules! binary_operators {
    ($(
        $Bound:ident, $Right:ty: $Operator:ident $method:ident, $Assign:ident $assign:ident
            => $record:ident($symbol:literal);
    )*) => {$(
        impl<T: $Bound, R: Into<Val<$Right>>> ops::$Operator<R> for Val<T> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: R) -> Self {
                self.$record($symbol, other.into())
            }
        }

        impl<T: $Bound, R: Into<Val<$Right>>> ops::$Assign<R> for Val<T> {
            #[track_caller]
            fn $assign(&mut self, other: R) {
                *self = self.$record($symbol, other.into());
            }
        }
    )*};
}

binary_operators! {
    Number, T: Add add, AddAssign add_assign => arithmetic('+');
    Number, T: Sub sub, SubAssign sub_assign => arithmetic('-');
    Number, T: Mul mul, MulAssign mul_assign => arithmetic('*');
    Number, T: Div div, DivAssign div_assign => divide('/');
    Number, T: Rem rem, RemAssign rem_assign => divide('%');
    Bits, T: BitAnd bitand, BitAndAssign bitand_assign => bitwise('&');
    Bits, T: BitOr bitor, BitOrAssign bitor_assign => bitwise('|');
    Bits, T: BitXor bitxor, BitXorAssign bitxor_assign => bitwise('^');
    Integer, u32: Shl shl, ShlAssign shl_assign => shift("<<");
    Integer, u32: Shr shr, ShrAssign shr_assign => shift(">>");
}

/// Implements the arithmetic operators with a constant on the left, as in `2.0 * x`.
macro_rules! constant_on_the_left {
    ($($number:ty)*) => {
        $(constant_on_the_left!($number: Add add, Sub sub, Mul mul, Div div, Rem rem);)*
    };
    ($number:ty: $($Operator:ident $method:ident),*) => {$(
        impl ops::$Operator<Val<$number>> for $number {
            type Output = Val<$number>;

            #[track_caller]
            fn $method(self, other: Val<$number>) -> Val<$number> {
                ops::$Operator::$method(val(self), other)
            }
        }
    )*};
}

constant_on_the_left!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

impl<T: Number> ops::Neg for Val<T> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        self.negated()
    }
}

impl<T: Bits> ops::Not for Val<T> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        let (template, operation): (_, Operation) = match T::SCALAR {
            Scalar::Bool => ("!$0", |[a, ..]| a ^ 1),
            _ => ("~$0", |[a, ..]| !a),
        };
        Self::compute(template, &[self.leaf()]).on_host(&[self.leaf()], operation)
    }
}

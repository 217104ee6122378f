//! Operators, comparisons and casts, spelled so that C defines them for every operand.

use std::ops;

use super::{Bits, Integer, Number, Primitive, Val, c_type, literal, val};
use crate::layout::Scalar;

fn is_signed(scalar: Scalar) -> bool {
    scalar.range().is_some_and(|(least, _)| least < 0)
}

/// An `expression` over operands that are cast to `WIDE`, as a `scalar`.
///
/// C promotes small integers to `int`, where overflow is undefined. `WIDE` is unsigned, and so
/// wraps.
fn wrapped(scalar: Scalar, expression: &str) -> String {
    let own = c_type(scalar);
    let wide = if scalar.size() == 8 { "ulong" } else { "uint" };
    match scalar.size() {
        _ if own == wide => expression.replace("(WIDE)", ""),
        4.. => format!("({own})({})", expression.replace("WIDE", wide)),
        _ => format!("({own})devcopy_wide({})", expression.replace("WIDE", wide)),
    }
}

impl<T: Primitive> Val<T> {
    fn binary<U: Primitive>(self, template: &str, other: Val<impl Primitive>) -> Val<U> {
        Val::compute(template, &[self.leaf(), other.leaf()])
    }

    /// `operator` is `+`, `-` or `*`.
    fn wrapping(self, operator: char, other: Self) -> Self {
        let neutral = Some(u64::from(operator == '*'));
        match T::SCALAR {
            Scalar::F32 | Scalar::F64 => self.binary(&format!("$0 {operator} $1"), other),
            _ if other.known() == neutral => self,
            _ if self.known() == neutral && operator != '-' => other,
            scalar => {
                let most = match operator {
                    '+' => self.most().checked_add(other.most()),
                    '*' => self.most().checked_mul(other.most()),
                    _ => None,
                };
                self.binary(
                    &wrapped(scalar, &format!("(WIDE)$0 {operator} (WIDE)$1")),
                    other,
                )
                .at_most(most)
            }
        }
    }

    /// `operator` is `/` or `%`. No division is left that could trap, even if it is computed early.
    fn divide(self, operator: char, other: Self) -> Self {
        let template = match (operator, is_signed(T::SCALAR)) {
            ('%', _) if T::SCALAR.range().is_none() => "fmod($0, $1)".into(),
            _ if T::SCALAR.range().is_none() => "$0 / $1".into(),
            _ if other.known().is_some_and(|bits| bits as i64 > 0) => {
                let most = if operator == '/' {
                    self.most() / other.most()
                } else {
                    other.most() - 1
                };
                return self
                    .binary(&format!("$0 {operator} $1"), other)
                    .at_most(Some(most));
            }
            ('/', false) => "$1 == 0 ? 0 : $0 / ($1 + ($1 == 0))".into(),
            (_, false) => "$1 == 0 ? $0 : $0 % ($1 + ($1 == 0))".into(),
            ('/', true) => {
                let negated = wrapped(T::SCALAR, "-(WIDE)$0");
                format!("$1 == 0 ? 0 : $1 == -1 ? {negated} : $0 / ($1 == 0 || $1 == -1 ? 1 : $1)")
            }
            (_, true) => "$1 == 0 ? $0 : $0 % ($1 == 0 || $1 == -1 ? 1 : $1)".into(),
        };
        self.binary(&template, other)
    }

    fn logic(self, operator: char, other: Self) -> Self {
        let twice = (T::SCALAR == Scalar::Bool && operator != '^').then_some(operator);
        self.binary(
            &format!("$0 {operator}{} $1", String::from_iter(twice)),
            other,
        )
    }

    /// `operator` is `<<` or `>>`.
    fn shift(self, operator: &str, by: Val<u32>) -> Self {
        let count = format!("($1 & {})", 8 * T::SCALAR.size() - 1);
        match operator {
            "<<" => self.binary(&wrapped(T::SCALAR, &format!("(WIDE)$0 << {count}")), by),
            _ => self.binary(&format!("$0 >> {count}"), by),
        }
    }

    /// Converts as `as` does. A float saturates to an integer, and NaN becomes 0.
    pub fn cast<U: Number>(self) -> Val<U> {
        let to = c_type(U::SCALAR);
        let template = match (T::SCALAR, U::SCALAR.range()) {
            (from @ (Scalar::F32 | Scalar::F64), Some((least, most))) => {
                // Both bounds are 0 or a power of two, so they are exact.
                let [low, high] = [least, most + 1].map(|bound| match from {
                    Scalar::F32 => literal(from, (bound as f32).to_bits().into()),
                    _ => literal(from, (bound as f64).to_bits()),
                });
                let [least, most] = [least, most].map(|bound| literal(U::SCALAR, bound as u64));
                // The value is in range there, so a narrow type gets the same number by way of
                // `int`.
                let within = format!("({})$0", if U::SCALAR.size() < 4 { "int" } else { to });
                format!("$0 >= {high} ? {most} : $0 >= {low} ? {within} : $0 < {low} ? {least} : 0")
            }
            (from, _) if from == U::SCALAR => return Val::of(self.leaf()),
            (from, range) => {
                let is_narrow = from != Scalar::Bool && from.size().min(U::SCALAR.size()) < 4;
                let operand = if is_narrow {
                    "devcopy_wide((int)$0)"
                } else {
                    "$0"
                };
                match range {
                    Some(_) => format!("({to}){operand}"),
                    None => format!("devcopy_to_{to}({operand})"),
                }
            }
        };
        Val::compute(&template, &[self.leaf()])
    }
}

macro_rules! comparisons {
    ($($method:ident $operator:literal),*) => {
        impl<T: Primitive> Val<T> {$(
            #[doc = concat!("`self ", $operator, " other`. Rust's own operator could give only a `bool` of the host.")]
            pub fn $method(self, other: impl Into<Self>) -> Val<bool> {
                self.binary(concat!("$0 ", $operator, " $1"), other.into())
            }
        )*}
    };
}

comparisons!(eq "==", ne "!=", lt "<", le "<=", gt ">", ge ">=");

macro_rules! operators {
    ($($bound:ident, $right:ty: $trait:ident $method:ident, $assign:ident $assign_method:ident => $how:ident($symbol:literal);)*) => {$(
        impl<T: $bound, R: Into<Val<$right>>> ops::$trait<R> for Val<T> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.$how($symbol, other.into())
            }
        }

        impl<T: $bound, R: Into<Val<$right>>> ops::$assign<R> for Val<T> {
            fn $assign_method(&mut self, other: R) {
                *self = self.$how($symbol, other.into());
            }
        }
    )*};
}

operators! {
    Number, T: Add add, AddAssign add_assign => wrapping('+');
    Number, T: Sub sub, SubAssign sub_assign => wrapping('-');
    Number, T: Mul mul, MulAssign mul_assign => wrapping('*');
    Number, T: Div div, DivAssign div_assign => divide('/');
    Number, T: Rem rem, RemAssign rem_assign => divide('%');
    Bits, T: BitAnd bitand, BitAndAssign bitand_assign => logic('&');
    Bits, T: BitOr bitor, BitOrAssign bitor_assign => logic('|');
    Bits, T: BitXor bitxor, BitXorAssign bitxor_assign => logic('^');
    Integer, u32: Shl shl, ShlAssign shl_assign => shift("<<");
    Integer, u32: Shr shr, ShrAssign shr_assign => shift(">>");
}

/// A constant on the left, as in `2.0 * x`.
macro_rules! constant_first {
    ($($number:ty)*) => {
        $(constant_first!($number: Add add, Sub sub, Mul mul, Div div, Rem rem);)*
    };
    ($number:ty: $($trait:ident $method:ident),*) => {$(
        impl ops::$trait<Val<$number>> for $number {
            type Output = Val<$number>;

            fn $method(self, other: Val<$number>) -> Val<$number> {
                ops::$trait::$method(val(self), other)
            }
        }
    )*};
}

constant_first!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

impl<T: Number> ops::Neg for Val<T> {
    type Output = Self;

    fn neg(self) -> Self {
        let template = T::SCALAR
            .range()
            .map_or("-$0".into(), |_| wrapped(T::SCALAR, "-(WIDE)$0"));
        Self::compute(&template, &[self.leaf()])
    }
}

impl<T: Bits> ops::Not for Val<T> {
    type Output = Self;

    fn not(self) -> Self {
        Self::compute(
            if T::SCALAR == Scalar::Bool {
                "!$0"
            } else {
                "~$0"
            },
            &[self.leaf()],
        )
    }
}

impl<T: Number> Val<T> {
    /// The lesser of the two. If one is NaN, the other.
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.binary(
            T::SCALAR
                .range()
                .map_or("fmin($0, $1)", |_| "$0 < $1 ? $0 : $1"),
            other.into(),
        )
    }

    /// The greater of the two. If one is NaN, the other.
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.binary(
            T::SCALAR
                .range()
                .map_or("fmax($0, $1)", |_| "$0 > $1 ? $0 : $1"),
            other.into(),
        )
    }

    /// `self.max(least).min(most)`.
    pub fn clamp(self, least: impl Into<Self>, most: impl Into<Self>) -> Self {
        self.max(least).min(most)
    }

    /// The absolute value. The least signed integer stays as it is.
    pub fn abs(self) -> Self {
        match T::SCALAR {
            Scalar::F32 | Scalar::F64 => Self::compute("fabs($0)", &[self.leaf()]),
            scalar if is_signed(scalar) => self.binary("$0 < 0 ? $1 : $0", -self),
            _ => self,
        }
    }
}

impl<T: Integer> Val<T> {
    /// The bits, and zeros above them.
    fn widened(self) -> Val<u64> {
        let wide = self.cast::<u64>();
        let size = T::SCALAR.size();
        if size == 8 {
            wide
        } else {
            wide & ((1 << (8 * size)) - 1)
        }
    }

    /// The number of bits that are set.
    pub fn count_ones(self) -> Val<u32> {
        Val::compute("(uint)devcopy_count_ones($0)", &[self.widened().leaf()])
    }

    /// The number of zeros above the highest bit that is set.
    pub fn leading_zeros(self) -> Val<u32> {
        let surplus = 64 - 8 * T::SCALAR.size() as u32;
        Val::<u32>::compute("(uint)devcopy_leading_zeros($0)", &[self.widened().leaf()]) - surplus
    }
}

//! The operators that treat each number of a vector, a matrix or a complex number alike.

use crate::trace::value::map_leaves;
use crate::trace::{Number, Val, Value};

/// Applies `change` to each scalar of `value`. All of them must be `T`s.
pub(super) fn each<T: Number, V: Value>(value: V, change: impl Fn(Val<T>) -> Val<T>) -> V {
    map_leaves(value, |leaf| change(Val::from_leaf(leaf)).leaf())
}

/// Implements `+=`, `-=`, `*=` and `/=` wherever the plain operator returns `Self`.
macro_rules! assigning_operators {
    (
        @ [$($generics:tt)*] $Type:ty:
        $Operator:ident $method:ident $Assign:ident $assign:ident
    ) => {
        impl<$($generics)*, Other> std::ops::$Assign<Other> for $Type
        where
            Self: std::ops::$Operator<Other, Output = Self> + Copy,
        {
            fn $assign(&mut self, other: Other) {
                *self = std::ops::$Operator::$method(*self, other);
            }
        }
    };
    ($generics:tt $Type:ty) => {
        assigning_operators!(@ $generics $Type: Add add AddAssign add_assign);
        assigning_operators!(@ $generics $Type: Sub sub SubAssign sub_assign);
        assigning_operators!(@ $generics $Type: Mul mul MulAssign mul_assign);
        assigning_operators!(@ $generics $Type: Div div DivAssign div_assign);
    };
}

/// Implements `number * value`, where the number is a `Val<T>` or a float literal, and the type
/// has only `Val<T>`s as its scalars.
macro_rules! number_on_the_left {
    ($Type:ident $(, $N:ident)*) => {
        impl<T: $crate::trace::Number $(, const $N: usize)*>
            std::ops::Mul<$Type<Val<T> $(, $N)*>> for Val<T>
        {
            type Output = $Type<Val<T> $(, $N)*>;

            fn mul(self, value: Self::Output) -> Self::Output {
                $crate::trace::types::lanes::each(value, |lane: Self| self * lane)
            }
        }

        number_on_the_left!(@ f32, $Type $(, $N)*);
        number_on_the_left!(@ f64, $Type $(, $N)*);
    };
    (@ $Float:ty, $Type:ident $(, $N:ident)*) => {
        impl<$(const $N: usize),*> std::ops::Mul<$Type<Val<$Float> $(, $N)*>> for $Float {
            type Output = $Type<Val<$Float> $(, $N)*>;

            fn mul(self, value: Self::Output) -> Self::Output {
                $crate::trace::val(self) * value
            }
        }
    };
}

/// Implements sums, differences, negation and scaling for a type that has only `Val<T>`s as its
/// scalars, and whose product with its own kind is not lane by lane.
macro_rules! linear_operators {
    ($Type:ident $(, $N:ident)*) => {
        linear_operators!(@ pairwise Add add, $Type $(, $N)*);
        linear_operators!(@ pairwise Sub sub, $Type $(, $N)*);
        linear_operators!(@ scaling Mul mul, $Type $(, $N)*);
        linear_operators!(@ scaling Div div, $Type $(, $N)*);
        number_on_the_left!($Type $(, $N)*);
        assigning_operators!([V $(, const $N: usize)*] $Type<V $(, $N)*>);

        impl<T: Number $(, const $N: usize)*> std::ops::Neg for $Type<Val<T> $(, $N)*> {
            type Output = Self;

            fn neg(self) -> Self {
                $crate::trace::types::lanes::each(self, |lane: Val<T>| -lane)
            }
        }
    };
    (@ pairwise $Operator:ident $method:ident, $Type:ident $(, $N:ident)*) => {
        impl<T: Number $(, const $N: usize)*> std::ops::$Operator for $Type<Val<T> $(, $N)*> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                $crate::trace::value::zip_leaves(self, other, |left, right| {
                    let [left, right] = [left, right].map(Val::<T>::from_leaf);
                    std::ops::$Operator::$method(left, right).leaf()
                })
            }
        }
    };
    (@ scaling $Operator:ident $method:ident, $Type:ident $(, $N:ident)*) => {
        impl<T: Number, Factor: Into<Val<T>> $(, const $N: usize)*> std::ops::$Operator<Factor>
            for $Type<Val<T> $(, $N)*>
        {
            type Output = Self;

            fn $method(self, factor: Factor) -> Self {
                let factor: Val<T> = factor.into();
                let scale = |lane: Val<T>| std::ops::$Operator::$method(lane, factor);
                $crate::trace::types::lanes::each(self, scale)
            }
        }
    };
}

pub(super) use {assigning_operators, linear_operators, number_on_the_left};

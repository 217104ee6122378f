//! The symbol of every vector type, and its arithmetic.

use std::ops::{self, Add, Deref, DerefMut, Index, IndexMut, Mul, Sub};

use half::{bf16, f16};

use super::impl_value;
use super::lanes::{assigning_operators, number_on_the_left};
use crate::layout::Kind;
use crate::layout::fp8::{Fp8E4M3, Fp8E5M2};
use crate::trace::{Float, Number, Place, Primitive, Sym, Trace, Val, Value};
use crate::vector::{self, cuda};

/// The symbol of a vector of `N` lanes, such as a `Float4`, a glam `Vec3` or an nalgebra `SVector`.
///
/// The lanes are `v[0]`, `v[1]` and so on, and also `v.x` to `v.w` if there are two to four.
/// Operators work lane by lane, and a number as the right operand stands for all lanes.
///
/// ```
/// use devcopy::trace::{Traced, types::Vector, val};
/// use devcopy::{GlobalMut, vector::Float3};
///
/// // Projects each direction onto the ground.
/// let traced = Traced::<GlobalMut<Float3>>::new(|directions| {
///     directions.iter_mut().for_each(|mut v| *v = Vector([v.x, v.y, val(0.0)]).normalize());
/// })?;
/// assert!(traced.to_string().contains("sqrt("));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [types in Rust kernels](crate::manual::traced_types).
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Vector<V, const N: usize>(pub [V; N]);

impl<V: Copy, const N: usize> Vector<V, N> {
    /// The vector that has `lane` in every lane.
    pub fn splat(lane: V) -> Self {
        Self([lane; N])
    }

    /// Applies `change` to each lane.
    pub fn map<U>(self, change: impl FnMut(V) -> U) -> Vector<U, N> {
        Vector(self.0.map(change))
    }

    /// Combines each lane with the same lane of `other`.
    pub fn zip_map<W: Copy, U>(
        self,
        other: Vector<W, N>,
        mut combine: impl FnMut(V, W) -> U,
    ) -> Vector<U, N> {
        Vector(std::array::from_fn(|lane| combine(self[lane], other[lane])))
    }

    /// Adds the lanes, from the first to the last.
    pub fn sum(self) -> V
    where
        V: Add<Output = V>,
    {
        const { assert!(N > 0, "a vector without lanes has no sum") };
        self.0[1..].iter().fold(self[0], |sum, &lane| sum + lane)
    }

    /// The dot product.
    pub fn dot(self, other: Self) -> V
    where
        V: Add<Output = V> + Mul<Output = V>,
    {
        self.zip_map(other, V::mul).sum()
    }
}

impl<V: Copy + Sub<Output = V> + Mul<Output = V>> Vector<V, 3> {
    /// The cross product.
    pub fn cross(self, other: Self) -> Self {
        let planes = [(1, 2), (2, 0), (0, 1)];
        Self(planes.map(|(i, j)| self[i] * other[j] - self[j] * other[i]))
    }
}

impl<T: Number, const N: usize> Vector<Val<T>, N> {
    /// The lesser number in each lane.
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.zip_map(other.into(), Val::min)
    }

    /// The greater number in each lane.
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.zip_map(other.into(), Val::max)
    }

    /// The absolute value of each lane.
    pub fn abs(self) -> Self {
        self.map(Val::abs)
    }

    /// Converts each lane as `as` does.
    pub fn cast<U: Number>(self) -> Vector<Val<U>, N> {
        self.map(Val::cast)
    }

    /// The square of the Euclidean length.
    pub fn length_squared(self) -> Val<T> {
        self.dot(self)
    }
}

impl<T: Float, const N: usize> Vector<Val<T>, N> {
    /// The Euclidean length.
    pub fn length(self) -> Val<T> {
        self.length_squared().sqrt()
    }

    /// The vector of length 1 in the same direction. A vector of zeros gives NaNs.
    pub fn normalize(self) -> Self {
        self * self.length_squared().rsqrt()
    }
}

impl<V, const N: usize> From<[V; N]> for Vector<V, N> {
    fn from(lanes: [V; N]) -> Self {
        Self(lanes)
    }
}

impl<V: Copy, const N: usize> From<V> for Vector<V, N> {
    fn from(lane: V) -> Self {
        Self::splat(lane)
    }
}

impl<T: Primitive, const N: usize> From<T> for Vector<Val<T>, N> {
    fn from(lane: T) -> Self {
        Self::splat(lane.into())
    }
}

impl<V, const N: usize> Index<usize> for Vector<V, N> {
    type Output = V;

    fn index(&self, lane: usize) -> &V {
        &self.0[lane]
    }
}

impl<V, const N: usize> IndexMut<usize> for Vector<V, N> {
    fn index_mut(&mut self, lane: usize) -> &mut V {
        &mut self.0[lane]
    }
}

macro_rules! operators {
    ($($Operator:ident $method:ident),*) => {$(
        impl<V, R: Into<Self>, const N: usize> ops::$Operator<R> for Vector<V, N>
        where
            V: Copy + ops::$Operator<Output = V>,
        {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.zip_map(other.into(), V::$method)
            }
        }
    )*};
    (unary: $($Operator:ident $method:ident),*) => {$(
        impl<V: Copy + ops::$Operator<Output = V>, const N: usize> ops::$Operator for Vector<V, N> {
            type Output = Self;

            fn $method(self) -> Self {
                self.map(V::$method)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div, Rem rem, BitAnd bitand, BitOr bitor, BitXor bitxor);
operators!(unary: Neg neg, Not not);
assigning_operators!([V, const N: usize] Vector<V, N>);
number_on_the_left!(Vector, N);

macro_rules! named_lanes {
    ($($Lanes:ident $N:literal: $($lane:ident)*;)*) => {$(
        #[doc = concat!("The names of the lanes of a [`Vector`] of ", $N, ".")]
        #[derive(Debug)]
        #[repr(C)]
        pub struct $Lanes<V> {
            $(
                #[doc = concat!("The lane `", stringify!($lane), "`.")]
                pub $lane: V,
            )*
        }

        impl<V> Deref for Vector<V, $N> {
            type Target = $Lanes<V>;

            fn deref(&self) -> &$Lanes<V> {
                // SAFETY: a `repr(C)` struct of `N` fields of one type has the layout of an array.
                unsafe { &*self.0.as_ptr().cast() }
            }
        }

        impl<V> DerefMut for Vector<V, $N> {
            fn deref_mut(&mut self) -> &mut $Lanes<V> {
                // SAFETY: a `repr(C)` struct of `N` fields of one type has the layout of an array.
                unsafe { &mut *self.0.as_mut_ptr().cast() }
            }
        }
    )*};
}

named_lanes! {
    Xy 2: x y;
    Xyz 3: x y z;
    Xyzw 4: x y z w;
}

// SAFETY: this is the only field.
impl_value!(unsafe impl[V: Value, const N: usize] Vector<V, N> { 0 });

/// Implements `Trace` for types that are described as vectors of `$T`.
macro_rules! impl_trace_for_vectors {
    ($T:ty: $($Vector:ty),* $(,)?) => {$(
        // SAFETY: each lane is bound once, in order.
        unsafe impl Trace for $Vector {
            type Symbol = Vector<Sym<$T>, { lane_count::<$Vector>() }>;

            fn bind(place: &Place<'_>) -> Self::Symbol {
                Vector(std::array::from_fn(|lane| place.element::<$T>(lane)))
            }
        }
    )*};
}

#[cfg(feature = "glam")]
pub(super) use impl_trace_for_vectors;

pub(super) const fn lane_count<T: crate::layout::DeviceCopy>() -> usize {
    match T::LAYOUT.kind {
        Kind::Vector { lanes, .. } => lanes,
        _ => panic!("the type is not described as a vector"),
    }
}

macro_rules! own_vectors {
    ($($T:ty: $($Vector:ident)*, $($Cuda:ident)*;)*) => {
        $(impl_trace_for_vectors!($T: $(vector::$Vector,)* $(cuda::$Cuda,)*);)*
    };
}

own_vectors! {
    i8: Char2 Char3 Char4 Char8 Char16, Char3;
    u8: Uchar2 Uchar3 Uchar4 Uchar8 Uchar16, Uchar3;
    i16: Short2 Short3 Short4 Short8 Short16, Short3;
    u16: Ushort2 Ushort3 Ushort4 Ushort8 Ushort16, Ushort3;
    i32: Int2 Int3 Int4 Int8 Int16, Int3;
    u32: Uint2 Uint3 Uint4 Uint8 Uint16, Uint3;
    i64: Long2 Long3 Long4 Long8 Long16, Long3 Long4;
    u64: Ulong2 Ulong3 Ulong4 Ulong8 Ulong16, Ulong3 Ulong4;
    f32: Float2 Float3 Float4 Float8 Float16, Float3;
    f64: Double2 Double3 Double4 Double8 Double16, Double3 Double4;
    f16: Half2 Half3 Half4 Half8 Half16, ;
    bf16: , Bfloat162;
    Fp8E4M3: , Fp8x2E4M3 Fp8x4E4M3;
    Fp8E5M2: , Fp8x2E5M2 Fp8x4E5M2;
}

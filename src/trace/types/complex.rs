//! The symbols of complex numbers and quaternions.

use std::ops::{Div, Mul};

use super::lanes::{assigning_operators, linear_operators, number_on_the_left};
use super::{Vector, impl_value};
use crate::trace::{Float, Number, Val, Value};

/// The symbol of num-complex's `Complex`.
///
/// `*` and `/` take a complex or a real number. `*` with a [`Vector`] of two lanes rotates the
/// vector, if the norm is 1.
///
/// ```
/// use devcopy::trace::{Traced, types::Complex};
///
/// // Computes `exp(z * z)`, where each `z` is stored as a pair of floats.
/// let traced = Traced::<devcopy::GlobalMut<[f32; 2]>>::new(|points| {
///     points.iter_mut().for_each(|mut point| {
///         let z = Complex { re: point[0], im: point[1] };
///         let next = (z * z).exp();
///         *point = [next.re, next.im];
///     });
/// })?;
/// assert!(traced.to_string().contains("cos("));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [types in Rust kernels](crate::manual::traced_types).
#[derive(Clone, Copy, Debug)]
pub struct Complex<V> {
    /// The real part.
    pub re: V,
    /// The imaginary part.
    pub im: V,
}

impl<T: Number> Complex<Val<T>> {
    /// The complex conjugate.
    pub fn conj(self) -> Self {
        let im = -self.im;
        Self { im, ..self }
    }

    /// The square of the norm.
    pub fn norm_sqr(self) -> Val<T> {
        self.re * self.re + self.im * self.im
    }
}

impl<T: Float> Complex<Val<T>> {
    /// The number with this norm, at `angle` radians from the positive real axis.
    pub fn from_polar(norm: impl Into<Val<T>>, angle: impl Into<Val<T>>) -> Self {
        let (im, re) = angle.into().sin_cos();
        Self { re, im } * norm
    }

    /// The distance from 0.
    pub fn norm(self) -> Val<T> {
        self.re.hypot(self.im)
    }

    /// The angle from the positive real axis, from -π to π.
    pub fn arg(self) -> Val<T> {
        self.im.atan2(self.re)
    }

    /// Returns `e` to the power of `self`.
    pub fn exp(self) -> Self {
        Self::from_polar(self.re.exp(), self.im)
    }
}

impl<T: Number> Mul for Complex<Val<T>> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}

impl<T: Number> Div for Complex<Val<T>> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        self * other.conj() / other.norm_sqr()
    }
}

impl<T: Number> Mul<Vector<Val<T>, 2>> for Complex<Val<T>> {
    type Output = Vector<Val<T>, 2>;

    fn mul(self, Vector([re, im]): Self::Output) -> Self::Output {
        let product = self * Self { re, im };
        Vector([product.re, product.im])
    }
}

linear_operators!(Complex);

// SAFETY: these are all the fields, in the order in which they are bound.
impl_value!(unsafe impl[V: Value] Complex<V> { re, im });

/// The symbol of a quaternion of glam or nalgebra.
///
/// `*` takes a quaternion or a real number. `*` with a [`Vector`] of three lanes rotates the
/// vector, if the quaternion's length is 1.
///
/// ```
/// use devcopy::GlobalMut;
/// use devcopy::trace::{Traced, types::Quaternion};
/// use devcopy::vector::{Float3, Float4};
///
/// let traced = Traced::<(GlobalMut<Float3>, Float4)>::new(|(points, xyzw)| {
///     let rotation = Quaternion::from(xyzw).normalize();
///     points.iter_mut().for_each(|mut p| *p = rotation * *p);
/// })?;
/// assert!(traced.to_string().contains("sqrt("));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [types in Rust kernels](crate::manual::traced_types).
#[derive(Clone, Copy, Debug)]
pub struct Quaternion<V> {
    /// The factor of `i`.
    pub x: V,
    /// The factor of `j`.
    pub y: V,
    /// The factor of `k`.
    pub z: V,
    /// The real part.
    pub w: V,
}

impl<V> From<Vector<V, 4>> for Quaternion<V> {
    fn from(Vector([x, y, z, w]): Vector<V, 4>) -> Self {
        Self { x, y, z, w }
    }
}

impl<T: Number> Quaternion<Val<T>> {
    /// The conjugate, which is the inverse of a rotation.
    pub fn conjugate(self) -> Self {
        Self { w: self.w, ..-self }
    }

    fn imaginary(self) -> Vector<Val<T>, 3> {
        Vector([self.x, self.y, self.z])
    }
}

impl<T: Float> Quaternion<Val<T>> {
    /// The quaternion of length 1 in the same direction.
    pub fn normalize(self) -> Self {
        Vector([self.x, self.y, self.z, self.w]).normalize().into()
    }
}

impl<T: Number> Mul for Quaternion<Val<T>> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let [left, right] = [self, other].map(Self::imaginary);
        let Vector([x, y, z]) = right * self.w + left * other.w + left.cross(right);
        let w = self.w * other.w - left.dot(right);
        Self { x, y, z, w }
    }
}

impl<T: Number> Mul<Vector<Val<T>, 3>> for Quaternion<Val<T>> {
    type Output = Vector<Val<T>, 3>;

    fn mul(self, vector: Self::Output) -> Self::Output {
        let axis = self.imaginary();
        let normal = axis.cross(vector);
        let twice = normal + normal;
        vector + twice * self.w + axis.cross(twice)
    }
}

linear_operators!(Quaternion);

// SAFETY: these are all the fields, in the order in which they are bound.
impl_value!(unsafe impl[V: Value] Quaternion<V> { x, y, z, w });

//! The symbols of matrices and affine transforms.

use std::ops::{Add, Index, IndexMut, Mul};

use super::lanes::{assigning_operators, linear_operators, number_on_the_left};
use super::{Vector, impl_value};
use crate::trace::{Number, Val, Value};

/// The symbol of a matrix of `R` rows and `C` columns. It holds the columns.
///
/// `m[(row, column)]` is one number. `*` is the matrix product with a matrix or a [`Vector`], and
/// scales by a number.
///
/// ```
/// use devcopy::trace::types::{Matrix, Vector};
/// use devcopy::trace::{Traced, val};
/// use devcopy::{GlobalMut, vector::Float2};
///
/// let shear = Matrix([Vector([val(1.0), val(0.0)]), Vector([val(0.5), val(1.0)])]);
/// let traced = Traced::<GlobalMut<Float2>>::new(|points| {
///     points.iter_mut().for_each(|mut p| *p = shear * *p);
/// })?;
/// assert!(traced.to_string().contains("0.5f"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [types in Rust kernels](crate::manual::traced_types).
#[derive(Clone, Copy, Debug)]
pub struct Matrix<V, const R: usize, const C: usize>(pub [Vector<V, R>; C]);

impl<V: Copy, const R: usize, const C: usize> Matrix<V, R, C> {
    /// The row with this index.
    pub fn row(self, row: usize) -> Vector<V, C> {
        Vector(self.0.map(|column| column[row]))
    }

    /// The column with this index.
    pub fn column(self, column: usize) -> Vector<V, R> {
        self.0[column]
    }

    /// The matrix whose columns are the rows of `self`.
    pub fn transpose(self) -> Matrix<V, C, R> {
        Matrix(std::array::from_fn(|row| self.row(row)))
    }
}

impl<V, const R: usize, const C: usize> Index<(usize, usize)> for Matrix<V, R, C> {
    type Output = V;

    fn index(&self, (row, column): (usize, usize)) -> &V {
        &self.0[column][row]
    }
}

impl<V, const R: usize, const C: usize> IndexMut<(usize, usize)> for Matrix<V, R, C> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut V {
        &mut self.0[column][row]
    }
}

impl<V, const R: usize, const C: usize> Mul<Vector<V, C>> for Matrix<V, R, C>
where
    V: Copy + Add<Output = V> + Mul<Output = V>,
{
    type Output = Vector<V, R>;

    fn mul(self, vector: Vector<V, C>) -> Vector<V, R> {
        Vector(std::array::from_fn(|row| self.row(row).dot(vector)))
    }
}

impl<V, const R: usize, const K: usize, const C: usize> Mul<Matrix<V, K, C>> for Matrix<V, R, K>
where
    V: Copy + Add<Output = V> + Mul<Output = V>,
{
    type Output = Matrix<V, R, C>;

    fn mul(self, other: Matrix<V, K, C>) -> Matrix<V, R, C> {
        Matrix(other.0.map(|column| self * column))
    }
}

linear_operators!(Matrix, R, C);

// SAFETY: this is the only field.
impl_value!(unsafe impl[V: Value, const R: usize, const C: usize] Matrix<V, R, C> { 0 });

/// The symbol of a linear map that is followed by a translation, such as a glam `Affine3A` or an
/// nalgebra `Isometry3`.
///
/// ```
/// use devcopy::trace::Traced;
/// use devcopy::trace::types::{Affine, Complex};
/// use devcopy::{GlobalMut, vector::Float2};
///
/// // Rotates each point by an angle, and then moves it.
/// let traced = Traced::<(GlobalMut<Float2>, f32, Float2)>::new(|(points, angle, translation)| {
///     let motion = Affine { linear: Complex::from_polar(1.0, angle), translation };
///     points.iter_mut().for_each(|mut p| *p = motion.transform_point(*p));
/// })?;
/// assert!(traced.to_string().contains("cos("));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [types in Rust kernels](crate::manual::traced_types).
#[derive(Clone, Copy, Debug)]
pub struct Affine<L, V> {
    /// A [`Matrix`], or a rotation as a [`Quaternion`](super::Quaternion) or a
    /// [`Complex`](super::Complex).
    pub linear: L,
    /// A [`Vector`].
    pub translation: V,
}

impl<L: Mul<V, Output = V>, V: Add<Output = V>> Affine<L, V> {
    /// Returns `linear * point + translation`.
    pub fn transform_point(self, point: V) -> V {
        self.linear * point + self.translation
    }
}

// SAFETY: these are all the fields, in the order in which they are bound.
impl_value!(unsafe impl[L: Value, V: Value] Affine<L, V> { linear, translation });

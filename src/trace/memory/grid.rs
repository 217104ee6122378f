//! [`Grid`], a slice in two dimensions.

use std::fmt;

use super::{Iter, NdSlice, ReadAnywhere, Shareable, Slice, WriteAnywhere};
use crate::trace::debug::check;
use crate::trace::{Element, IntoIndex, Sym, Val, symbol, val};

/// A [`Slice`] that is seen as a matrix with rows of equal width, or a tile of such a matrix. It
/// comes from [`Slice::grid`], and is unrelated to CUDA's grid of blocks.
///
/// ```
/// use devcopy::{Global, GlobalOut, trace::Traced};
///
/// // Transposes a matrix, with one work-item for each element of the output.
/// let traced = Traced::<(Global<f32>, GlobalOut<f32>, usize)>::new(|(from, to, width)| {
///     let from = from.grid(width);
///     let cells = to.grid(from.height()).cells().enumerate_axes();
///     cells.for_each(|([x, y], to)| to.set(from.get(y, x)));
/// })?;
/// assert!(traced.to_string().contains("global_id(1)"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// A grid has the same modes as a slice. It is an [`NdSlice`] with the extents `[height, width]`,
/// whose methods take `x` before `y`. `into` converts a grid to that type.
///
/// The manual has more under [kernels in Rust](crate::manual::kernels_in_rust).
pub struct Grid<T, M>(NdSlice<T, M, 2>);

impl<T, M> fmt::Debug for Grid<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Grid").field(&self.0).finish()
    }
}

impl<T, M: Copy> Clone for Grid<T, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, M: Copy> Copy for Grid<T, M> {}

impl<T, M> From<Grid<T, M>> for NdSlice<T, M, 2> {
    fn from(grid: Grid<T, M>) -> Self {
        grid.0
    }
}

impl<T: Element, M> Slice<T, M> {
    /// Arranges the elements in rows of `width`. An incomplete last row is left out.
    ///
    /// If the slice is writable, `width` must be the same throughout the launch, or the trace is an
    /// error.
    #[track_caller]
    pub fn grid(self, width: impl Into<Val<usize>>) -> Grid<T, M>
    where
        M: Shareable,
    {
        let width = width.into();
        Self::require_launch_constant(width, "the width of a grid");
        let height = self.len() / width;
        Grid(NdSlice::new(self, [height, width], [width, val(1)]))
    }
}

impl<T: Element, M> Grid<T, M> {
    /// The number of elements in a row.
    pub fn width(&self) -> Val<usize> {
        self.0.extents()[1]
    }

    /// The number of rows.
    pub fn height(&self) -> Val<usize> {
        self.0.extents()[0]
    }

    /// Returns the element in column `x` of row `y`, or zeros if there is no such element.
    #[track_caller]
    pub fn get(&self, x: impl IntoIndex, y: impl IntoIndex) -> Sym<T>
    where
        M: ReadAnywhere,
    {
        self.0.get_or(self.checked(x, y), symbol::zeros::<T>())
    }

    /// Returns the element in column `x` of row `y`, or `fallback` if there is no such element.
    #[track_caller]
    pub fn get_or(
        &self,
        x: impl IntoIndex,
        y: impl IntoIndex,
        fallback: impl Into<Sym<T>>,
    ) -> Sym<T>
    where
        M: ReadAnywhere,
    {
        self.0.get_or([y.into_index(), x.into_index()], fallback)
    }

    /// Stores `value` in column `x` of row `y`. Does nothing if there is no such element.
    #[track_caller]
    pub fn set(&self, x: impl IntoIndex, y: impl IntoIndex, value: impl Into<Sym<T>>)
    where
        M: WriteAnywhere,
    {
        self.0.write_if_exists(self.checked(x, y), value.into());
    }

    /// Returns the position of column `x` of row `y`, which checked mode reports if it is out of
    /// range.
    #[track_caller]
    fn checked(&self, x: impl IntoIndex, y: impl IntoIndex) -> [Val<usize>; 2] {
        let [x, y] = [x.into_index(), y.into_index()];
        check::position(&[x, y], &[self.width(), self.height()]);
        [y, x]
    }

    /// Gives the element in column `x` of row `y` to work-item `[x, y]`.
    pub fn cells<'a>(self) -> Iter<'a, M::Item<T>>
    where
        M: Shareable,
    {
        self.0.cells()
    }

    /// Gives row `i` to work-item `i`.
    pub fn rows<'a>(self) -> Iter<'a, Slice<T, M::Part>>
    where
        M: Shareable,
    {
        self.0.rows_along(1)
    }

    /// Cuts the grid into tiles of `[width, height]`, and gives the tile in column `x` of row `y`
    /// to work-item `[x, y]`.
    ///
    /// Tiles at the right and lower edges may be smaller.
    pub fn tiles<'a>(self, [width, height]: [usize; 2]) -> Iter<'a, Grid<T, M::Part>>
    where
        M: Shareable,
    {
        self.0.tiles([height, width]).map(Grid)
    }
}

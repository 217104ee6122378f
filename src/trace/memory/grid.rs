//! [`Grid`], a slice in two dimensions, and the ways to divide a grid among work-items.

use std::fmt;

use super::{Iter, ReadAnywhere, Shareable, Slice, WriteAnywhere, global_id, range};
use crate::runtime::access::ReadOnly;
use crate::trace::control::guarded;
use crate::trace::recorder::Varies;
use crate::trace::{Element, IntoIndex, Sym, Val, select, symbol, val};

/// A [`Slice`] as rows of equal width, or a tile of such rows. It has the same modes as a slice.
pub struct Grid<T, M> {
    /// For `x` and `y` within `size`, element `y * pitch + x` of this slice exists. The slice's own
    /// length is not used.
    cells: Slice<T, M>,
    /// The number of elements from the start of one row to the start of the next.
    pitch: Val<usize>,
    /// The width and the height.
    size: [Val<usize>; 2],
}

impl<T, M> fmt::Debug for Grid<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grid")
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}

impl<T> Clone for Grid<T, ReadOnly> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Grid<T, ReadOnly> {}

impl<T: Element, M: Shareable> Slice<T, M> {
    /// Arranges the elements in rows of `width`. An incomplete last row is left out.
    ///
    /// If the slice is writable, `width` must be the same throughout the launch, or the trace is an
    /// error.
    pub fn grid(self, width: impl Into<Val<usize>>) -> Grid<T, M> {
        let width = width.into();
        Self::require_launch_constant(width, "the width of a grid");
        Grid {
            size: [width, self.len() / width],
            pitch: width,
            cells: self,
        }
    }
}

impl<T: Element, M> Grid<T, M> {
    /// The number of elements in a row.
    pub fn width(&self) -> Val<usize> {
        self.size[0]
    }

    /// The number of rows.
    pub fn height(&self) -> Val<usize> {
        self.size[1]
    }

    /// Returns whether column `x` of row `y` exists, and its index in `cells` if it does.
    fn locate(&self, x: Val<usize>, y: Val<usize>) -> (Val<bool>, Val<usize>) {
        let exists = x.lt(self.width()) & y.lt(self.height());
        (exists, y * self.pitch + x)
    }

    /// Returns the element in column `x` of row `y`, or zeros if there is no such element.
    pub fn get(&self, x: impl IntoIndex, y: impl IntoIndex) -> Sym<T>
    where
        M: ReadAnywhere,
    {
        let (exists, index) = self.locate(x.into_index(), y.into_index());
        self.cells.load_or(exists, index, symbol::zeros::<T>())
    }

    /// Stores `value` in column `x` of row `y`. Does nothing if there is no such element.
    pub fn set(&self, x: impl IntoIndex, y: impl IntoIndex, value: impl Into<Sym<T>>)
    where
        M: WriteAnywhere,
    {
        let (exists, index) = self.locate(x.into_index(), y.into_index());
        let value = value.into();
        guarded(exists, || self.cells.store(index, value, None));
    }
}

impl<T: Element, M: Shareable> Grid<T, M> {
    /// Gives the element in column `x` of row `y` to work-item `[x, y]`.
    pub fn cells<'a>(self) -> Iter<'a, M::Item<T>> {
        let (exists, index) = self.locate(global_id(0), global_id(1));
        Iter::new(is_in_first_plane() & exists, move || {
            self.cells.take_element(index)
        })
    }

    /// Gives row `i` to work-item `i`.
    pub fn rows<'a>(self) -> Iter<'a, Slice<T, M::Part>> {
        let rows = range().filter(|row| row.lt(self.height()));
        rows.map_once(move |row| self.cells.take_part(row * self.pitch, 1, self.width()))
    }

    /// Row `index`, which is empty if there is no such row. The caller must share the row out so
    /// that no two work-items take the same element.
    pub(in crate::trace) fn row(self, index: Val<usize>) -> Slice<T, M> {
        let len = select(index.lt(self.height()), self.width(), val(0));
        self.cells.part(index * self.pitch, 1, len, false)
    }

    /// Cuts the grid into tiles of `[width, height]`, and gives the tile in column `x` of row `y`
    /// to work-item `[x, y]`.
    ///
    /// Tiles at the right and lower edges may be smaller.
    pub fn tiles<'a>(self, tile: [usize; 2]) -> Iter<'a, Grid<T, M::Part>> {
        let corner = [0, 1].map(|axis| global_id(axis).saturating_mul(tile[axis]));
        let (exists, index) = self.locate(corner[0], corner[1]);
        Iter::new(is_in_first_plane() & exists, move || {
            let size = [0, 1].map(|axis| (self.size[axis] - corner[axis]).min(tile[axis]));
            Grid {
                cells: self.cells.take_part(index, 1, val(0)),
                pitch: self.pitch,
                size,
            }
        })
    }
}

/// Whether this work-item is in the range and has a `z` of 0. No two such work-items have the same
/// `x` and `y`.
fn is_in_first_plane() -> Val<bool> {
    Val::named("(in_range() && global_id(2) == 0)", Varies::ByItem)
}

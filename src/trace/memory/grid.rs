use super::{Iter, ReadAnywhere, Shareable, Slice, WriteAnywhere, global_id, range};
use crate::runtime::access::ReadOnly;
use crate::trace::control::guarded;
use crate::trace::recorder::Varies;
use crate::trace::{Element, Sym, Val, symbol};

/// A [`Slice`] as rows of equal width, or a tile of that. Its modes are a slice's.
pub struct Grid<T, M> {
    /// For `x` and `y` inside the size, `y * pitch + x` is an element. The length is not used.
    cells: Slice<T, M>,
    pitch: Val<usize>,
    size: [Val<usize>; 2],
}

impl<T> Clone for Grid<T, ReadOnly> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Grid<T, ReadOnly> {}

impl<T: Element, M: Shareable> Slice<T, M> {
    /// The elements as rows of `width`. A last row that is not whole is left out.
    ///
    /// If the slice can be written, `width` must be the same throughout the launch.
    pub fn grid(self, width: impl Into<Val<usize>>) -> Grid<T, M> {
        let width = self.steady(width.into(), "the width of a grid");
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

    /// Whether there is such an element, and its index if so.
    fn find(&self, x: Val<usize>, y: Val<usize>) -> (Val<bool>, Val<usize>) {
        (x.lt(self.width()) & y.lt(self.height()), y * self.pitch + x)
    }

    /// The element in column `x` of row `y`, or zeros if there is none.
    pub fn get(&self, x: impl Into<Val<usize>>, y: impl Into<Val<usize>>) -> Sym<T>
    where
        M: ReadAnywhere,
    {
        let (exists, index) = self.find(x.into(), y.into());
        self.cells.load_or(exists, index, symbol::zeros::<T>())
    }

    /// Stores `value` in column `x` of row `y`, if there is such an element.
    pub fn set(&self, x: impl Into<Val<usize>>, y: impl Into<Val<usize>>, value: impl Into<Sym<T>>)
    where
        M: WriteAnywhere,
    {
        let (exists, index) = self.find(x.into(), y.into());
        let value = value.into();
        guarded(exists, || self.cells.store(index, value, None));
    }
}

impl<T: Element, M: Shareable> Grid<T, M> {
    /// Hands work-item `[x, y]` the element in column `x` of row `y`.
    pub fn cells<'a>(self) -> Iter<'a, M::Item<T>> {
        let (exists, index) = self.find(global_id(0), global_id(1));
        Iter::new(in_plane() & exists, move || self.cells.hand(index))
    }

    /// Hands work-item `i` row `i`.
    pub fn rows<'a>(self) -> Iter<'a, Slice<T, M::Part>> {
        let rows = range().filter(|row| row.lt(self.height()));
        rows.then(move |row| self.cells.share(row * self.pitch, 1, self.width()))
    }

    /// Cuts the grid into tiles of `[width, height]`, and hands work-item `[x, y]` the tile at that
    /// place.
    ///
    /// Tiles at the right and lower edges may be smaller.
    pub fn tiles<'a>(self, tile: [usize; 2]) -> Iter<'a, Grid<T, M::Part>> {
        let corner = [0, 1].map(|axis| global_id(axis).scaled(tile[axis]));
        let (exists, index) = self.find(corner[0], corner[1]);
        Iter::new(in_plane() & exists, move || {
            let size = [0, 1].map(|axis| (self.size[axis] - corner[axis]).min(tile[axis]));
            Grid {
                cells: self.cells.share(index, 1, 0.into()),
                pitch: self.pitch,
                size,
            }
        })
    }
}

/// Whether this is the one work-item of the range that has its `x` and `y` to itself.
fn in_plane() -> Val<bool> {
    Val::builtin("(in_range() && global_id(2) == 0)", Varies::ByItem)
}

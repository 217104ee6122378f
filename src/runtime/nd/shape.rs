//! The arithmetic of extents and strides.

use std::array;
use std::ops::Range;

use crate::error::{Error, Result};

/// The order in which the elements of a dense array follow each other.
///
/// [`NdBuffer`](crate::NdBuffer) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The last index changes fastest, as in C.
    RowMajor,
    /// The first index changes fastest, as in Fortran.
    ColumnMajor,
}

/// Maps indices to offsets. Strides and offsets count elements.
///
/// The number of elements and the last offset both fit a `usize`. The stride of an axis that no
/// index moves along, because its extent is 1 or the shape is empty, may have any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape<const N: usize> {
    pub extents: [usize; N],
    pub strides: [usize; N],
}

impl<const N: usize> Shape<N> {
    /// Fails if the number of elements or the last offset overflows.
    pub fn new(extents: [usize; N], strides: [usize; N]) -> Result<Self> {
        let shape = Self { extents, strides };
        let len = extents.into_iter().try_fold(1, usize::checked_mul);
        let span = shape.axes().try_fold(1_usize, |span, (extent, stride)| {
            span.checked_add(extent.saturating_sub(1).checked_mul(stride)?)
        });
        if shape.is_empty() || (len.is_some() && span.is_some()) {
            return Ok(shape);
        }
        Err(Error::Invalid(format!(
            "the extents {extents:?} with the strides {strides:?} reach more elements than a \
             `usize` can count"
        )))
    }

    /// The shape whose elements follow each other in `order`, with no gaps.
    pub fn dense(extents: [usize; N], order: Order) -> Result<Self> {
        let mut strides = [0; N];
        let mut stride = 1_usize;
        for axis in fastest_first::<N>(order) {
            strides[axis] = stride;
            stride = stride.saturating_mul(extents[axis]);
        }
        Self::new(extents, strides)
    }

    /// Like [`dense`](Self::dense), and fails unless the shape has `len` elements.
    pub fn filling(len: usize, extents: [usize; N], order: Order) -> Result<Self> {
        let shape = Self::dense(extents, order)?;
        if shape.len() == len {
            return Ok(shape);
        }
        Err(Error::LengthMismatch {
            what: "the memory for these extents",
            expected: shape.len(),
            found: len,
        })
    }

    fn axes(&self) -> impl Iterator<Item = (usize, usize)> + use<N> {
        self.extents.into_iter().zip(self.strides)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.extents.contains(&0)
    }

    #[inline]
    pub fn len(&self) -> usize {
        // The product wraps only if one of its factors is zero.
        self.extents.into_iter().fold(1, usize::wrapping_mul)
    }

    /// The number of elements from the first to the last, with the gaps.
    pub fn span(&self) -> usize {
        if self.is_empty() {
            return 0;
        }
        let reaches = self.axes().map(|(extent, stride)| (extent - 1) * stride);
        1 + reaches.sum::<usize>()
    }

    /// Fails unless each stride is larger than all that the smaller strides reach together.
    ///
    /// That proves that different indices have different offsets. A few interleaved shapes without
    /// an overlap are refused too, because the exact question is as hard as the knapsack problem.
    pub fn check_distinct(&self) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let mut axes: [_; N] = array::from_fn(|axis| (self.strides[axis], self.extents[axis]));
        axes.sort_unstable();
        let mut reach = 0;
        for (stride, extent) in axes.into_iter().filter(|&(_, extent)| extent > 1) {
            if stride <= reach {
                return Err(Error::Overlap {
                    kernel: None,
                    first: format!("one element of the extents {:?}", self.extents),
                    second: format!("another under the strides {:?}", self.strides),
                });
            }
            reach += (extent - 1) * stride;
        }
        Ok(())
    }

    /// The extent of `axis`. Fails if there is no such axis.
    pub fn extent(&self, axis: usize) -> Result<usize> {
        let extent = self.extents.get(axis).copied();
        extent.ok_or_else(|| Error::Invalid(format!("a view of rank {N} has no axis {axis}")))
    }

    /// The part with the `indices` along `axis`, which lie within its extent. The part comes with
    /// the offset of its first element, which is 0 if there is none.
    pub fn part(mut self, axis: usize, indices: Range<usize>) -> (usize, Self) {
        self.extents[axis] = indices.len();
        let start = if self.is_empty() { 0 } else { indices.start };
        (start * self.strides[axis], self)
    }

    /// Every `step`th index along `axis`, from the first on.
    pub fn step(mut self, axis: usize, step: usize) -> Result<Self> {
        let extent = self.extent(axis)?;
        if step == 0 {
            return Err(Error::Invalid("a step must be at least 1".into()));
        }
        self.extents[axis] = extent.div_ceil(step);
        self.strides[axis] = self.strides[axis].saturating_mul(step);
        Ok(self)
    }

    /// The shape whose axis `i` is the axis `source(i)` of this one.
    pub fn with_axes<const M: usize>(&self, source: impl Fn(usize) -> usize) -> Shape<M> {
        Shape {
            extents: array::from_fn(|axis| self.extents[source(axis)]),
            strides: array::from_fn(|axis| self.strides[source(axis)]),
        }
    }

    pub fn permute(self, axes: [usize; N]) -> Result<Self> {
        if (0..N).all(|axis| axes.contains(&axis)) {
            return Ok(self.with_axes(|axis| axes[axis]));
        }
        Err(Error::Invalid(format!(
            "{axes:?} must name each axis of a view of rank {N} once"
        )))
    }

    /// The shape with `extents` that has the same offsets when both are counted through in `order`.
    pub fn reshape<const M: usize>(self, extents: [usize; M], order: Order) -> Result<Shape<M>> {
        let mut reshaped = Shape::filling(self.len(), extents, order)?;
        if self.is_empty() {
            return Ok(reshaped);
        }
        let mut old_axes = fastest_first::<N>(order).filter(|&axis| self.extents[axis] > 1);
        // A run of evenly spaced elements, from which the new axes are cut one after another.
        let mut run = 1;
        let mut stride = 1_usize;
        for axis in fastest_first::<M>(order) {
            while run % extents[axis] != 0 {
                let next = old_axes.next().expect("both shapes are equally long");
                if run == 1 {
                    stride = self.strides[next];
                } else if stride.checked_mul(run) != Some(self.strides[next]) {
                    return Err(Error::Invalid(format!(
                        "no strides give the extents {extents:?} to a view with the extents {:?} \
                         and the strides {:?}: copy the view into a dense array first",
                        self.extents, self.strides
                    )));
                }
                run *= self.extents[next];
            }
            reshaped.strides[axis] = stride;
            run /= extents[axis];
            stride = stride.saturating_mul(extents[axis]);
        }
        Ok(reshaped)
    }

    /// Repeats the elements along new leading axes, and along the axes of extent 1. `M >= N`.
    pub fn broadcast<const M: usize>(self, extents: [usize; M]) -> Result<Shape<M>> {
        let mut strides = [0; M];
        for (axis, (extent, stride)) in (M - N..).zip(self.axes()) {
            if extent == extents[axis] {
                strides[axis] = stride;
            } else if extent != 1 {
                return Err(Error::Invalid(format!(
                    "the extents {:?} cannot be broadcast to {extents:?}: counted from the last, \
                     each must be the same or 1",
                    self.extents
                )));
            }
        }
        Shape::new(extents, strides)
    }
}

/// The axes of a shape of rank `N`, starting with the one whose index changes fastest.
fn fastest_first<const N: usize>(order: Order) -> impl Iterator<Item = usize> {
    (0..N).map(move |position| match order {
        Order::RowMajor => N - 1 - position,
        Order::ColumnMajor => position,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::array::uniform3;
    use proptest::prelude::*;

    use super::*;

    /// The offset of each element, counted through in `order`.
    fn offsets<const N: usize>(shape: &Shape<N>, order: Order) -> Vec<usize> {
        let offset = |mut number: usize| {
            let along = |axis: usize| {
                let index = number % shape.extents[axis];
                number /= shape.extents[axis];
                index * shape.strides[axis]
            };
            fastest_first::<N>(order).map(along).sum()
        };
        (0..shape.len()).map(offset).collect()
    }

    fn shapes() -> impl Strategy<Value = Shape<3>> {
        let strides = prop::sample::select(&[0, 1, 2, 3, 4, 6, 8, 12, 24][..]);
        (uniform3(0..5_usize), uniform3(strides))
            .prop_map(|(extents, strides)| Shape::new(extents, strides).unwrap())
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn the_span_ends_at_the_last_element_and_no_overlap_is_accepted(shape in shapes()) {
            let all = offsets(&shape, Order::RowMajor);
            prop_assert_eq!(shape.span(), all.iter().max().map_or(0, |last| last + 1));
            if shape.check_distinct().is_ok() {
                prop_assert_eq!(BTreeSet::from_iter(&all).len(), all.len());
            }
        }

        #[test]
        fn a_reshape_succeeds_exactly_if_some_strides_give_the_same_offsets(
            shape in shapes(),
            first in 1..9_usize,
            second in 1..5_usize,
            order in prop::sample::select(&[Order::RowMajor, Order::ColumnMajor][..]),
        ) {
            let wanted = offsets(&shape, order);
            let extents = [first, second, wanted.len() / first / second];
            // The only strides that can work are the offsets one step along each axis.
            let dense = Shape::dense(extents, order).unwrap();
            let strides = dense.strides.map(|number| wanted.get(number).copied().unwrap_or(0));
            let is_possible = offsets(&Shape { extents, strides }, order) == wanted;
            match shape.reshape(extents, order) {
                Ok(reshaped) => prop_assert_eq!(offsets(&reshaped, order), wanted),
                Err(error) => prop_assert!(!is_possible, "{error}"),
            }
        }
    }

    #[test]
    fn no_number_wraps_around() {
        let huge = usize::MAX;
        assert!(Shape::dense([1 << 32, 1 << 32], Order::RowMajor).is_err());
        assert!(Shape::new([3], [1 << 63]).is_err());
        assert!(Shape::new([2], [huge]).is_err());
        let one = Shape::new([1], [huge]).unwrap();
        assert!(one.broadcast([huge, huge]).is_err());
        assert_eq!(one.step(0, huge).unwrap().span(), 1);
        assert_eq!(one.part(0, 1..1).0, 0);
        let empty = Shape::dense([huge, huge, 0, huge], Order::ColumnMajor).unwrap();
        let (offset, part) = empty.part(1, 5..9);
        assert_eq!((offset, part.len(), part.span()), (0, 0, 0));
    }
}

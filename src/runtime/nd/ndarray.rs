//! Transfers from and to the arrays of the crate ndarray.

use std::array;

use ndarray::{Array, ArrayRef, Dim, Dimension, ShapeBuilder};

use super::buffer::NdBuffer;
use super::shape::{Order, Shape};
use super::view::GlobalNd;
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::pack::Unpack;
use crate::runtime::allocation::with_capacity;
use crate::runtime::context::Context;
use crate::runtime::queue::Queue;

impl Context {
    /// An array that holds a copy of `array`, which may be any array or view of ndarray.
    ///
    /// A dense array keeps its order of axes, and is sent as it lies. One with gaps, repeats or a
    /// reversed axis becomes row-major.
    ///
    /// # Errors
    ///
    /// Those of [`buffer_from`](Self::buffer_from).
    pub fn nd_buffer_from<T: DeviceCopy + Clone, const N: usize>(
        &self,
        array: &ArrayRef<T, Dim<[usize; N]>>,
    ) -> Result<NdBuffer<T, N>>
    where
        Dim<[usize; N]>: Dimension,
    {
        let extents = array::from_fn(|axis| array.shape()[axis]);
        let is_forward = array.strides().iter().all(|&stride| stride >= 0);
        let (buffer, shape) = match array.as_slice_memory_order() {
            Some(elements) if is_forward => {
                let strides = array::from_fn(|axis| array.strides()[axis].unsigned_abs());
                (self.buffer_from(elements)?, Shape::new(extents, strides)?)
            }
            _ => {
                let shape = Shape::dense(extents, Order::RowMajor)?;
                (self.buffer_from(&gather(array)?)?, shape)
            }
        };
        Ok(NdBuffer { buffer, shape })
    }
}

impl<T: Unpack, const N: usize> NdBuffer<T, N>
where
    Dim<[usize; N]>: Dimension,
{
    /// Copies the array to the host, with its order of axes.
    ///
    /// # Errors
    ///
    /// Those of [`Buffer::to_vec`](crate::Buffer::to_vec).
    pub fn to_ndarray(&self) -> Result<Array<T, Dim<[usize; N]>>> {
        assemble(self.shape, self.buffer.to_vec()?)
    }
}

impl<T: Unpack, const N: usize> GlobalNd<'_, T, N>
where
    Dim<[usize; N]>: Dimension,
{
    /// Copies the elements to a row-major array on the host.
    ///
    /// # Errors
    ///
    /// Those of [`to_vec`](Self::to_vec).
    pub fn to_ndarray(self, queue: &Queue) -> Result<Array<T, Dim<[usize; N]>>> {
        let shape = Shape::dense(self.extents(), Order::RowMajor)?;
        assemble(shape, self.to_vec(queue)?)
    }
}

/// The elements of `array` in row-major order. A broadcast array may have more than the host holds.
fn gather<T: Clone, D: Dimension>(array: &ArrayRef<T, D>) -> Result<Vec<T>> {
    let mut elements = with_capacity(array.len())?;
    elements.extend(array.iter().cloned());
    Ok(elements)
}

/// The host's array for the `elements` of a dense `shape`.
fn assemble<T, D: Dimension, const N: usize>(
    shape: Shape<N>,
    elements: Vec<T>,
) -> Result<Array<T, D>> {
    let dimension = |numbers: [usize; N]| {
        let mut dimension = D::zeros(N);
        (0..N).for_each(|axis| dimension[axis] = numbers[axis]);
        dimension
    };
    // ndarray wants the strides of an empty array to reach nothing.
    let strides = if shape.is_empty() {
        [0; N]
    } else {
        shape.strides
    };
    let layout = dimension(shape.extents).strides(dimension(strides));
    Array::from_shape_vec(layout, elements).map_err(|error| {
        let extents = shape.extents;
        Error::Invalid(format!("ndarray refuses the extents {extents:?}: {error}"))
    })
}

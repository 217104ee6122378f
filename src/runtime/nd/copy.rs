//! Copies between any two layouts: by the driver if both are the same run of memory, and otherwise
//! with a kernel.

use std::array;

use devcopy_derive::DeviceCopy;

use super::shape::{Order, Shape};
use super::view::{GlobalNd, NdView};
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::pack::Unpack;
use crate::runtime::allocation::{Allocation, Region, Request};
use crate::runtime::kernel::{Kernel, KernelCache};
use crate::runtime::memory::access::Writable;
use crate::runtime::memory::{Buffer, Global, GlobalMut, View};
use crate::runtime::observe::Operation;
use crate::runtime::program::Options;
use crate::runtime::queue::{Queue, Queued};
use crate::vector::Uint4;

/// One axis of a copy, with its strides in the source and in the target.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Axis {
    extent: usize,
    from: usize,
    to: usize,
}

/// The loops of a copy between views of rank `N`. The bytes of one element are one more axis.
///
/// [`of_bytes`](Self::of_bytes) gives loops that count bytes, and [`in_words`](Self::in_words)
/// turns them into loops that count wider words.
#[derive(DeviceCopy)]
#[repr(C)]
struct Loops<const N: usize> {
    /// The product of the extents.
    len: usize,
    /// The slowest axis, whose index needs no division.
    outer: Axis,
    /// The other axes, fastest first.
    inner: [Axis; N],
    inner_count: usize,
}

/// The functor of `copy.c`. Only [`Queue::copy_words`] makes one.
#[derive(DeviceCopy)]
#[repr(C)]
struct CopyNd<'a, W, const N: usize> {
    from: Global<'a, W>,
    to: GlobalMut<'a, W>,
    loops: Loops<N>,
}

impl<const N: usize> Loops<N> {
    /// Orders the axes as the target's memory does, and joins those that both views run through
    /// without a gap. The shapes have the same extents, and each element has this `size`.
    fn of_bytes(from: Shape<N>, to: Shape<N>, size: usize) -> Self {
        let mut loops = Self::of_run(size);
        let mut axes: [usize; N] = array::from_fn(|axis| axis);
        axes.sort_unstable_by_key(|&axis| to.strides[axis]);
        for axis in axes {
            if to.extents[axis] > 1 && !to.is_empty() {
                loops.add(Axis {
                    extent: to.extents[axis],
                    from: from.strides[axis] * size,
                    to: to.strides[axis] * size,
                });
            }
        }
        loops
    }

    /// The loops that copy `len` contiguous bytes or words.
    fn of_run(len: usize) -> Self {
        let run = Axis {
            extent: len,
            from: 1,
            to: 1,
        };
        Self {
            len,
            outer: run,
            inner: [run; N],
            inner_count: 0,
        }
    }

    /// Adds an axis that is slower than all others.
    fn add(&mut self, axis: Axis) {
        self.len *= axis.extent;
        let Axis { extent, from, to } = self.outer;
        if (extent * from, extent * to) == (axis.from, axis.to) {
            self.outer.extent *= axis.extent;
            return;
        }
        if extent > 1 {
            self.inner[self.inner_count] = self.outer;
            self.inner_count += 1;
        }
        self.outer = axis;
    }

    /// The same copy in words of `size` bytes, if the fastest axis is a run of such words, and all
    /// other strides are whole words.
    fn in_words(&self, size: usize) -> Option<Self> {
        let words = |bytes: usize| bytes.is_multiple_of(size).then_some(bytes / size);
        let mut axes = self.inner[..self.inner_count].iter().chain([&self.outer]);
        let run = axes.next().filter(|run| run.from == 1 && run.to == 1)?;
        let mut loops = Self::of_run(words(run.extent)?);
        for axis in axes {
            loops.add(Axis {
                extent: axis.extent,
                from: words(axis.from)?,
                to: words(axis.to)?,
            });
        }
        Some(loops)
    }

    /// Whether both views are empty, or one run of memory in the same order.
    fn is_one_run(&self) -> bool {
        self.inner_count == 0 && self.outer.from == 1 && self.outer.to == 1
    }
}

impl Queue {
    /// Copies each element of `from` to the same indices in `to`, whatever their strides are.
    ///
    /// Unless both views are dense and in the same order, this launches a kernel. The context
    /// builds that kernel once for each rank and each width of word that it copies in.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the extents differ.
    /// - [`Error::Foreign`] if either view is of another context.
    /// - The errors of [`Kernel::functor`] and [`Kernel::launch`].
    pub fn copy_nd<T, M: Writable, const N: usize>(
        &self,
        from: GlobalNd<'_, T, N>,
        to: NdView<'_, T, M, N>,
    ) -> Result<Queued<'_>> {
        if from.extents() != to.extents() {
            return Err(Error::Invalid(format!(
                "the source of the copy has the extents {:?}, and its target {:?}",
                from.extents(),
                to.extents()
            )));
        }
        let loops = Loops::of_bytes(from.shape(), to.shape(), size_of::<T>());
        let from = from.data.region();
        let to = to.data.region();
        if loops.is_one_run() {
            return self.inner().copy(from, to).map(Queued);
        }
        // A GPU needs wide words to reach the bandwidth of its memory.
        let widest = [16, 8, 4, 2].into_iter().find_map(|size| {
            let is_aligned = from.is_aligned_to(size) && to.is_aligned_to(size);
            loops.in_words(size).filter(|_| is_aligned).zip(Some(size))
        });
        match widest {
            Some((loops, 16)) => self.copy_words::<Uint4, N>(from, to, loops),
            Some((loops, 8)) => self.copy_words::<u64, N>(from, to, loops),
            Some((loops, 4)) => self.copy_words::<u32, N>(from, to, loops),
            Some((loops, _)) => self.copy_words::<u16, N>(from, to, loops),
            None => self.copy_words::<u8, N>(from, to, loops),
        }
    }

    /// `loops` reach exactly the words of two views that [`copy_nd`](Self::copy_nd) has borrowed.
    fn copy_words<W: DeviceCopy, const N: usize>(
        &self,
        from: Region<'_>,
        to: Region<'_>,
        loops: Loops<N>,
    ) -> Result<Queued<'_>> {
        let kernels = (self.inner().kernels).get_or_init(|| Box::new(KernelCache::new()));
        let kernels: &KernelCache = kernels.downcast_ref().expect("only this file sets it");
        // A `tracing` subscriber may copy too, so it must not be called under the cache's lock.
        let loading = Operation::silent();
        let kernel = kernels.get_or_load(|| {
            let source = include_str!("copy.c");
            let options = Options::new().kept_by_context();
            // SAFETY: in every `CopyNd`, the loops reach only words of the two views. Those of the
            // target are all different, and the borrow of the target keeps the source off them.
            unsafe { Kernel::functor_with(self.context(), source, "copy_nd", &options) }
        })?;
        drop(loading);
        let len = loops.len;
        let functor = CopyNd::<W, N> {
            from: View::over(from),
            to: View::over(to),
            loops,
        };
        Kernel::<CopyNd<W, N>>::launch(kernel, self, len, functor)
    }
}

impl<T: Unpack, const N: usize> GlobalNd<'_, T, N> {
    /// Copies the elements to the host in row-major order, and waits for them. `queue` first
    /// gathers them on the device.
    ///
    /// # Errors
    ///
    /// Those of [`Context::buffer`](crate::Context::buffer), [`Queue::copy_nd`] and
    /// [`Buffer::to_vec`].
    pub fn to_vec(self, queue: &Queue) -> Result<Vec<T>> {
        let context = queue.context().inner();
        let request = Request::array::<T>(context, self.len())?;
        // The copy writes every element before any is read.
        let mut dense = Buffer::<T>::over(Allocation::new(context, request)?);
        let shape = Shape::dense(self.extents(), Order::RowMajor)?;
        queue.copy_nd(self, NdView::over(dense.view_mut(), shape))?;
        dense.to_vec()
    }
}

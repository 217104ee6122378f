//! Copies between layouts, against a model on the host.

use std::array;
use std::fmt::Debug;

use devcopy::vector::Uint8;
use devcopy::{Context, NdView, Order, Unpack};
use fastrand::Rng;

use super::indices;
use crate::harness::{Outcome, is_simulator};

tests!(
    random_layouts_copy_as_the_model_does,
    interleaved_halves_copy_in_a_recording
);

/// The room along each axis of an array from which a random view is cut.
const ROOM: usize = 8;

/// A random way to cut a view with given extents from an array of `ROOM` along each axis.
struct Cut<const N: usize> {
    order: Order,
    axes: [usize; N],
    starts: [usize; N],
    steps: [usize; N],
}

impl<const N: usize> Cut<N> {
    fn new(rng: &mut Rng, extents: [usize; N]) -> Self {
        let mut axes = array::from_fn(|axis| axis);
        if rng.bool() {
            rng.shuffle(&mut axes);
        }
        let steps = extents.map(|extent| rng.usize(1..=ROOM / extent.max(3)));
        Self {
            order: [Order::RowMajor, Order::ColumnMajor][rng.usize(..2)],
            axes,
            starts: array::from_fn(|axis| rng.usize(..=ROOM - extents[axis] * steps[axis])),
            steps,
        }
    }

    fn apply<'a, T, M>(
        &self,
        whole: NdView<'a, T, M, N>,
        extents: [usize; N],
    ) -> devcopy::Result<NdView<'a, T, M, N>> {
        (0..N).try_fold(whole.permute(self.axes)?, |view, axis| {
            let stepped = view.slice(axis, self.starts[axis]..)?;
            stepped
                .step(axis, self.steps[axis])?
                .slice(axis, ..extents[axis])
        })
    }

    /// Where the view's element at `index` lies in the array.
    fn offset(&self, index: [usize; N]) -> usize {
        let along = |axis: usize| {
            let faster_axes = match self.order {
                Order::RowMajor => N - 1 - self.axes[axis],
                Order::ColumnMajor => self.axes[axis],
            };
            (self.starts[axis] + index[axis] * self.steps[axis]) * ROOM.pow(faster_axes as u32)
        };
        (0..N).map(along).sum()
    }
}

fn copy_randomly<T, const N: usize>(context: &Context, element: impl Fn(u32) -> T) -> Outcome
where
    T: Unpack + Clone + PartialEq + Debug,
{
    let queue = context.queue()?;
    let len = ROOM.pow(N as u32) as u32;
    let values: Vec<_> = (0..len).map(&element).collect();
    let source = context.buffer_from(&values)?;
    let mut rng = Rng::with_seed(N as u64);
    for round in 0..if is_simulator(context) { 8 } else { 60 } {
        let extents = array::from_fn(|_| [0, 1, 2, 3, 3, 4, 5, ROOM, ROOM, ROOM][rng.usize(..10)]);
        let from = Cut::new(&mut rng, extents);
        let to = Cut::new(&mut rng, extents);
        let mut expected: Vec<_> = (len..2 * len).map(&element).collect();
        let mut target = context.buffer_from(&expected)?;
        queue.copy_nd(
            from.apply(source.view().shaped([ROOM; N], from.order)?, extents)?,
            to.apply(target.view_mut().shaped([ROOM; N], to.order)?, extents)?,
        )?;
        for index in indices(extents) {
            expected[to.offset(index)] = values[from.offset(index)].clone();
        }
        assert!(target.to_vec()? == expected, "round {round}: {extents:?}");
    }
    Ok(())
}

fn random_layouts_copy_as_the_model_does(context: &Context) -> Outcome {
    copy_randomly::<_, 1>(context, |number| [number as u8, 1, !number as u8])?;
    copy_randomly::<_, 2>(context, |number| u64::from(number) * 0x1_0000_0003)?;
    copy_randomly::<_, 2>(context, |number| {
        Uint8::from([0, 1, 2, 3, 4, 5, 6, 7].map(|k| number + k))
    })?;
    copy_randomly::<_, 3>(context, |number| (number, number % 3 == 0))?;
    copy_randomly::<_, 4>(context, |number| number as u16)
}

fn interleaved_halves_copy_in_a_recording(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let buffer = context.buffer_from(&[1, 2, 0, 0, 3, 4, 0, 0])?;
    let mut matrix = buffer.shaped([2, 4], Order::RowMajor)?;
    let mut recording = context.recording();
    recording.run(&queue, |queue| {
        let (mut left, mut right) = matrix.view_mut().split_at(1, 2)?;
        queue.copy_nd(left.view().transpose(), right.reborrow())?;
        queue.copy_nd(right.view(), left.reborrow()).map(drop)
    })?;
    assert_eq!(matrix.buffer().to_vec()?, [1, 3, 1, 3, 2, 4, 2, 4]);
    recording.replay(&queue)?;
    assert_eq!(matrix.buffer().to_vec()?, [1, 2, 1, 2, 3, 4, 3, 4]);
    Ok(())
}

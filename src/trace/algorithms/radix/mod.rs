//! A stable radix sort, with one round for each byte of the key, from the lowest.
//!
//! A round moves the keys between the data and a second buffer, in three steps:
//!
//! 1. `count` counts how often each *digit*, a value of the byte, occurs in each tile.
//! 2. A scan of those counts, ordered by digit and then by tile, gives each digit of each tile its
//!    range in the output.
//! 3. In `place`, each group sorts its tile by the digit, and writes the keys to their ranges.

mod kernels;
mod rank;

use kernels::{Count, DIGITS, Place};

use super::pass::{Pass, impl_formatting};
use super::scratch::Scratch;
use super::tile::Tile;
use super::{Scan, check_len};
use crate::error::Result;
use crate::runtime::{Context, GlobalMut, Queue, Queued};
use crate::trace::{Element, Number};

/// The `V` of a [`RadixSort`] that sorts keys alone.
#[derive(Debug)]
pub enum NoValues {}

/// Sorts integers or floats in ascending order, like CUB's `DeviceRadixSort`. Each key may have a
/// value of type `V` that moves with it.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let sort = devcopy::trace::RadixSort::<i32>::new(&context)?;
/// let mut keys = context.buffer_from(&[3, -1, 4, 1])?;
/// sort.run(&context.queue()?, keys.view_mut())?;
/// assert_eq!(keys.to_vec()?, [-1, 1, 3, 4]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// Equal keys keep their order. Floats are ordered as by [`f32::total_cmp`].
///
/// `Display` prints the source of the kernels. The manual has more under
/// [algorithms](crate::manual::algorithms).
pub struct RadixSort<K, V = NoValues> {
    tile: Tile,
    count: Pass,
    scan: Scan<usize>,
    place: Pass,
    /// The counts, and then their running totals.
    counts: Scratch<usize>,
    other_keys: Scratch<K>,
    other_values: Scratch<V>,
}

impl<K: Number> RadixSort<K> {
    /// Compiles a sort of keys alone.
    ///
    /// # Errors
    ///
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if a device has no groups of 256 work-items.
    /// - Any other error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn new(context: &Context) -> Result<Self> {
        Self::build::<K>(context, false)
    }

    /// Queues the work that sorts `keys`.
    ///
    /// # Errors
    ///
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room for a second buffer
    ///   as long as `keys`, and for the counts.
    /// - Any error of [`Kernel::launch`](crate::Kernel::launch).
    pub fn run<'q>(&self, queue: &'q Queue, keys: GlobalMut<'_, K>) -> Result<Queued<'q>> {
        self.sort::<K>(queue, keys, None)
    }
}

impl<K: Number, V: Element> RadixSort<K, V> {
    /// Compiles a sort that moves a value with each key.
    ///
    /// # Errors
    ///
    /// Any error of [`new`](RadixSort::new).
    pub fn with_values(context: &Context) -> Result<Self> {
        Self::build::<V>(context, true)
    }

    /// Queues the work that sorts `keys`, and puts `values` in the same order.
    ///
    /// # Errors
    ///
    /// - [`Error::LengthMismatch`](crate::Error::LengthMismatch) unless each key has one value.
    /// - Any error of [`run`](RadixSort::run). The values need a second buffer too.
    pub fn run_with_values<'q>(
        &self,
        queue: &'q Queue,
        keys: GlobalMut<'_, K>,
        values: GlobalMut<'_, V>,
    ) -> Result<Queued<'q>> {
        check_len("the list of values", keys.len(), values.len())?;
        let mut other = self.other_values.reserve(queue, keys.len())?;
        let values = [values.range(..)?, other.view_mut().range(..keys.len())?];
        self.sort(queue, keys, Some(values))
    }
}

impl<K: Number, V> RadixSort<K, V> {
    /// Builds the passes for values of the type `W`, which are ignored unless the sort
    /// `has_values`.
    fn build<W: Element>(context: &Context, has_values: bool) -> Result<Self> {
        let tile = kernels::tile::<K>(context);
        let count = kernels::trace_count::<K>(tile)?;
        let place = kernels::trace_place::<K, W>(tile, has_values)?;
        Ok(Self {
            tile,
            count: Pass::build(context, "radix_count", &[K::LAYOUT], count)?,
            scan: Scan::sum(context)?,
            place: Pass::build(context, "radix_place", &[K::LAYOUT, W::LAYOUT], place)?,
            counts: Scratch::new(),
            other_keys: Scratch::new(),
            other_values: Scratch::new(),
        })
    }

    /// Sorts `keys`. Any `values` are the user's, and a second buffer of the same length.
    fn sort<'q, 'a, W: Element>(
        &self,
        queue: &'q Queue,
        keys: GlobalMut<'_, K>,
        mut values: Option<[GlobalMut<'a, W>; 2]>,
    ) -> Result<Queued<'q>> {
        let len = keys.len();
        let tiles = self.tile.count(len);
        let bins = DIGITS * tiles;
        let mut counts = self.counts.reserve(queue, 2 * bins)?;
        let (mut counts, mut ends) = counts.view_mut().range(..2 * bins)?.split_at(bins)?;
        let mut other = self.other_keys.reserve(queue, len)?;
        let mut keys = [keys.range(..)?, other.view_mut().range(..len)?];

        let mut queued = None;
        for shift in (0..8 * size_of::<K>() as u32).step_by(8) {
            let [from, to] = &mut keys;
            let mut functor: Count<K> = (from.view(), shift, tiles, counts.reborrow().into_out());
            let counted = self
                .count
                .launch(queue, [tiles, DIGITS], &mut functor)?
                .after(queued);
            let scanned = self
                .scan
                .inclusive(queue, counts.view(), ends.reborrow().into_out())?;
            let moved = values
                .as_mut()
                .map(|[from, to]| (from.view(), to.reborrow().into_out()));
            let output = to.reborrow().into_out();
            let mut functor: Place<K, W> = (
                (from.view(), output),
                moved.unzip(),
                shift,
                tiles,
                ends.view(),
            );
            let placed = self
                .place
                .launch(queue, self.tile.range(len), &mut functor)?;
            queued = Some(placed.after(scanned.after(counted)));
            keys.reverse();
            values.iter_mut().for_each(|values| values.reverse());
        }

        // The one round for a key of one byte ends in the second buffers.
        if size_of::<K>() == 1 {
            let [from, to] = keys;
            queued = Some(queue.copy(from.view(), to)?.after(queued));
            if let Some([from, to]) = values {
                queued = Some(queue.copy(from.view(), to)?.after(queued));
            }
        }
        Ok(queued.expect("a key has a byte"))
    }
}

impl<K, V> RadixSort<K, V> {
    fn passes(&self) -> impl Iterator<Item = &Pass> {
        let count = [&self.count].into_iter();
        count.chain(self.scan.passes()).chain([&self.place])
    }
}

impl_formatting!(RadixSort<K, V>);

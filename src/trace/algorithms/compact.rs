//! Stream compaction: copies the values that pass a test, in order.
//!
//! Each group counts the values that its tile keeps, learns from `carry` how many the earlier tiles
//! keep, and writes its own after those.

use std::marker::PhantomData;

use super::carry::{self, Carried};
use super::pass::{Pass, impl_formatting};
use super::scratch::Scratch;
use super::tile::{MaxPerItem, Tile, bytes_of};
use super::totals::TileTotals;
use super::{Indexed, Input, Scan};
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::runtime::{Context, Global, GlobalMut, GlobalOneMut, GlobalOut, Queue, Queued};
use crate::trace::{Element, Sym, Trace, Traced, Val, select, val, when};

/// The input's length and functor, the output, the number of values kept, and what the tiles carry.
type Functor<'a, F, U> = (
    usize,
    F,
    GlobalOut<'a, U>,
    GlobalMut<'a, usize>,
    Carried<'a, usize>,
);

/// Copies the `T`s of a buffer that pass a test, and keeps their order, like `thrust::copy_if`.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let odd = devcopy::trace::Compact::<i32>::new(&context, |x| (x & 1).eq(1))?;
/// let x = context.buffer_from(&[3, 4, 1])?;
/// let mut kept = context.buffer(3)?;
/// let count = odd.run(&context.queue()?, x.view(), kept.view_out())?;
/// assert_eq!(kept.to_vec()?[..count], [3, 1]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// With an [`Indexed`] input, a closure computes each `U`, and says whether to keep it.
///
/// `Display` prints the source of the kernels. The manual has more under
/// [algorithms](crate::manual::algorithms).
pub struct Compact<T, U = T> {
    tile: Tile,
    write: Pass,
    /// The passes that count each tile's values, unless the groups look back.
    counting: Option<Counting>,
    links: Scratch<u64>,
    /// The count, on its way to the host.
    result: Scratch<usize>,
    types: PhantomData<fn() -> (T, U)>,
}

struct Counting {
    count: TileTotals<usize>,
    scan: Scan<usize>,
    /// The counts of the tiles, and then their running totals.
    counts: Scratch<usize>,
}

impl<T: Element> Compact<T> {
    /// Traces and compiles a compaction that copies the elements for which `keep` holds.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn new(context: &Context, keep: impl Fn(Sym<T>) -> Val<bool>) -> Result<Self> {
        Self::build::<Global<T>>(context, T::LAYOUT, |from, index| {
            // SAFETY: the closure runs only for the indices below the input's length. The only
            // `Input` of an element type is a view, whose own length that is.
            let element = unsafe { from.get_existing(index) };
            (keep(element), element)
        })
    }
}

impl<F: Trace, U: Element> Compact<Indexed<F>, U> {
    /// Traces and compiles a compaction in which `choose` says whether an index is kept, and gives
    /// its value. On some devices `choose` runs twice for each index.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn indexed(
        context: &Context,
        choose: impl Fn(&Sym<F>, Val<usize>) -> (Val<bool>, Sym<U>),
    ) -> Result<Self> {
        Self::build::<F>(context, F::LAYOUT, choose)
    }
}

impl<T, U: Element> Compact<T, U> {
    fn build<F: Trace>(
        context: &Context,
        input: &Layout,
        choose: impl Fn(&Sym<F>, Val<usize>) -> (Val<bool>, Sym<U>),
    ) -> Result<Self> {
        let types = &[input, U::LAYOUT][..];
        let looks_back = carry::can_look_back(context);
        // The values stay in registers. Group memory holds their places, or their counts.
        let slot = if looks_back {
            size_of::<u32>()
        } else {
            size_of::<usize>()
        };
        let most = MaxPerItem { gpu: 31, cpu: 7 };
        let tile = Tile::new(context, bytes_of::<U>().max(slot), most);
        let counting = || -> Result<_> {
            let is_kept = |functor: &Sym<F>, index| choose(functor, index).0.cast::<usize>();
            let name = ("compact_count", types);
            Ok(Counting {
                count: TileTotals::new::<F>(context, name, tile, is_kept, |a, b| a + b)?,
                scan: Scan::sum(context)?,
                counts: Scratch::new(),
            })
        };
        let traced = trace_write::<F, U>(tile, looks_back, &choose)?;
        Ok(Self {
            tile,
            write: Pass::build(context, "compact", types, traced)?,
            counting: (!looks_back).then(counting).transpose()?,
            links: Scratch::new(),
            result: Scratch::new(),
            types: PhantomData,
        })
    }

    /// Copies the values that are kept to the start of `to`, waits, and returns their number. The
    /// rest of `to` is left as it was.
    ///
    /// # Errors
    ///
    /// - [`Error::LengthMismatch`] if `to` is too short for those values. It then holds the first.
    /// - Any error of [`run_into`](Self::run_into).
    pub fn run(&self, queue: &Queue, from: impl Input<T>, to: GlobalOut<'_, U>) -> Result<usize> {
        let room = to.len();
        let mut count = self.result.reserve(queue, 1)?;
        self.run_into(queue, from, to, count.view_mut().one(0)?)?;
        let count = count.to_vec()?[0];
        if count > room {
            return Err(Error::LengthMismatch {
                what: "the output",
                expected: count,
                found: room,
            });
        }
        Ok(count)
    }

    /// Like [`run`](Self::run), but does not wait, and stores the number in `count`.
    ///
    /// If that number exceeds the length of `to`, only the values that fit have been copied.
    ///
    /// # Errors
    ///
    /// - [`Error::OutOfMemory`] if there is no room for the counts of the tiles.
    /// - Any error of [`Kernel::launch`](crate::Kernel::launch).
    pub fn run_into<'q>(
        &self,
        queue: &'q Queue,
        from: impl Input<T>,
        to: GlobalOut<'_, U>,
        count: GlobalOneMut<'_, usize>,
    ) -> Result<Queued<'q>> {
        let Indexed(len, functor) = from.into_indexed();
        let count = count.range(..)?;
        let tiles = self.tile.count(len);
        // An empty input gets a group too, which stores the count.
        let range = self.tile.range(len.max(1));
        let write = |functor, carried: Carried<'_, usize>| {
            let mut whole: Functor<_, U> = (len, functor, to, count, carried);
            self.write.launch(queue, range, &mut whole)
        };
        match &self.counting {
            _ if tiles <= 1 => write(functor, (None, None)),
            None => {
                let (mut links, cleared) = carry::clear_links::<usize>(queue, &self.links, tiles)?;
                Ok(write(functor, (Some(links.view_mut()), None))?.after(cleared))
            }
            Some(Counting {
                count,
                scan,
                counts,
            }) => {
                let mut counts = counts.reserve(queue, 2 * tiles)?;
                let (mut counts, mut ends) =
                    counts.view_mut().range(..2 * tiles)?.split_at(tiles)?;
                let output = counts.reborrow().into_out();
                let (counted, functor) =
                    count.launch(queue, Indexed(len, functor), output, None)?;
                let scanned = scan.inclusive(queue, counts.view(), ends.reborrow().into_out())?;
                let written = write(functor, (None, Some(ends.view())))?;
                Ok(written.after(scanned.after(counted)))
            }
        }
    }
}

/// Traces the kernel in which each group writes the values that its tile keeps.
fn trace_write<'a, F: Trace, U: Element>(
    tile: Tile,
    looks_back: bool,
    choose: impl Fn(&Sym<F>, Val<usize>) -> (Val<bool>, Sym<U>),
) -> Result<Traced<Functor<'a, F, U>>> {
    let size = [tile.group_size];
    Traced::<Functor<F, U>>::in_groups(size, |(len, functor, to, count, carried), group| {
        // A flag is all ones if its value is kept. It goes to group memory at once, because
        // registers limit the number of groups on a multiprocessor.
        let flags = group.share_with(tile.per_item, |_| val(0_u32));
        let values = tile.compute::<U>(group, len, |k, index| {
            let (is_kept, value) = choose(&functor, index);
            flags.set(k, select(is_kept, val(u32::MAX), val(0)));
            value
        });

        // Each flag is replaced with its value's place among the values that the tile keeps, or
        // with all ones if the value is dropped. All ones is -1, so subtracting a flag adds 1.
        let run = flags.barrier(group).blocks(group);
        let in_run = (0..tile.per_item).fold(val(0), |sum, k| sum - run.get(k));
        let (mut place, in_tile) = group.exclusive_scan(val(0), in_run, |a, b| a + b);
        for k in 0..tile.per_item {
            let flag = run.get(k);
            run.set(k, place | !flag);
            place -= flag;
        }
        let places = run.barrier(group).stripes(group);

        let in_tile = in_tile.cast::<usize>();
        let ends = carried.1;
        let before =
            carry::earlier_tiles::<usize>(group, looks_back, carried, in_tile, |a, b| a + b);
        let start = select(before.exists, before.total, val(0));
        // If an earlier pass has counted, its count holds, even if `choose` has changed its mind.
        let end = ends.get_or(group.index(), start + in_tile);
        let stop = end.min(to.len());
        let own = to.between(start.min(stop), stop).rebased();
        let room = own.len().cast::<u32>();
        for (k, value) in values.into_iter().enumerate() {
            let place = places.get(k);
            when(place.lt(room), || {
                // SAFETY: the place is in bounds, and the places within a tile differ. The tiles'
                // ranges are consecutive running totals of their counts, from scratch memory that
                // only this call writes, so they do not overlap.
                unsafe { own.set_unchecked(place, value) };
            });
        }

        let is_last_tile = len.le(tile.start(group) + tile.len());
        when(is_last_tile & group.local().eq(0), || {
            // SAFETY: the count has one element, and the launch has no group after the last tile.
            unsafe { count.set_unchecked(0, end) };
        });
    })
}

impl<T, U> Compact<T, U> {
    fn passes(&self) -> impl Iterator<Item = &Pass> {
        let counting = self.counting.iter();
        let counting = counting.flat_map(|it| [&it.count.pass].into_iter().chain(it.scan.passes()));
        counting.chain([&self.write])
    }
}

impl_formatting!(Compact<T, U>);

//! The three states of group memory, which between them rule out races.
//!
//! In a [`Writer`] each slot has one owner, in a [`Reader`] nobody writes, and in [`Atomics`] every
//! access is atomic. Each change of state consumes the old state and takes `&mut Group`, so the
//! whole group makes the change together.

use std::fmt;

use super::slots::{Owners, Slots};
use super::{Group, IntoUniform};
use crate::trace::control::guarded;
use crate::trace::debug::check;
use crate::trace::memory::{Address, access_if, pair_indices};
use crate::trace::{Atomic, IntoIndex, Val, Value, recorder, select, val};

/// The most slots in one piece of group memory. Tracing takes time for each slot of a work-item, so
/// an absurd count is refused before a device is asked.
const MAX_SLOTS: usize = 1 << 18;

/// An array in group memory (`__shared__`) that any work-item of the group may read, and none may
/// write. It comes from [`Writer::barrier`] or [`Atomics::barrier`].
///
/// ```
/// use devcopy::{Global, GlobalOut, trace::Traced};
///
/// // Reverses each run of 64 elements.
/// let traced = Traced::<(Global<f32>, GlobalOut<f32>)>::in_groups([64], |(x, y), group| {
///     let tile = group.share([x.iter().unwrap_or(0.0)]).barrier(group);
///     let mirrored = tile.get(63 - group.local());
///     y.iter_mut().for_each(|y| y.set(mirrored));
/// })?;
/// assert!(traced.to_string().contains("group_barrier()"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [groups](crate::manual::traced_groups).
pub struct Reader<V>(Slots<V>);

/// An array in group memory (`__shared__`) in which each work-item may read and write only its own
/// slots (elements). It comes from [`Group::share`].
///
/// [`barrier`](Self::barrier) stands in for `__syncthreads()`, and gives a [`Reader`] of all the
/// slots.
///
/// ```
/// use devcopy::trace::{Traced, val};
///
/// let traced = Traced::<devcopy::GlobalOut<usize>>::in_groups([64], |y, group| {
///     // The array has 128 slots. Each work-item knows its own two as 0 and 1.
///     let own = group.share([val(0), val(0)]);
///     own.set(1, group.local());
///     let all = own.barrier(group);
///     y.iter_mut().for_each(|y| y.set(all.get(127)));
/// })?;
/// assert!(traced.to_string().contains("[128]"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [groups](crate::manual::traced_groups).
pub struct Writer<V> {
    slots: Slots<V>,
    owners: Owners,
    /// This work-item's number in its group.
    local: Val<usize>,
    group_size: usize,
}

/// An array in group memory (`__shared__`) that any work-item of the group may read and write, but
/// only with atomics. It comes from [`Reader::atomics`].
///
/// ```
/// use devcopy::trace::{Traced, val, when};
/// use devcopy::{Global, GlobalMut};
///
/// // A histogram, in which each group first counts in its own memory. The memory has a fixed
/// // size, here 256 slots, which is enough for any byte.
/// let traced = Traced::<(Global<u8>, GlobalMut<u32>)>::in_groups([256], |(bytes, bins), group| {
///     let counts = group.share([val(0_u32)]).barrier(group).atomics(group);
///     bytes.iter().for_each(|byte| _ = counts.fetch_add(byte, 1));
///     let counts = counts.barrier(group);
///     let bins = bins.into_atomic();
///     let bin = group.local();
///     when(bin.lt(bins.len()), || _ = bins.fetch_add(bin, counts.get(bin)));
/// })?;
/// assert!(traced.to_string().contains("atomic_add"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [groups](crate::manual::traced_groups).
pub struct Atomics<T>(Slots<Val<T>>);

impl Group {
    /// Makes group memory that holds each work-item's `values`, in [stripes](Reader::stripes).
    ///
    /// Every slot starts with a value, so no slot is ever read before it is written. With one value
    /// for each work-item, slot `i` belongs to work-item `i`.
    #[track_caller]
    pub fn share<V: Value, const N: usize>(&mut self, values: [V; N]) -> Writer<V> {
        const { assert!(N > 0, "each work-item shares at least one value") };
        self.share_with(N, |k| values[k])
    }

    /// Like [`share`](Self::share), with the values `value(k)` for each `k` below `count`.
    ///
    /// The trace is an error unless the memory has from 1 to 262,144 slots. `value(0)` is called
    /// even then.
    #[track_caller]
    pub fn share_with<V: Value>(&mut self, count: usize, value: impl Fn(usize) -> V) -> Writer<V> {
        let len = count.saturating_mul(self.size);
        let count = if (1..=MAX_SLOTS).contains(&len) {
            count
        } else {
            recorder::fail(format!(
                "group memory has 1 to {MAX_SLOTS} slots, not {count} for each of {} work-items",
                self.size
            ));
            // A `Writer` must still be returned, and one value gives it its shape.
            1
        };
        let values: Vec<_> = (0..count).map(value).collect();
        let slots = Slots::declare(self, values[0], len);
        let writer = Writer::new(self, slots, Owners::Stripes);
        for (k, value) in values.into_iter().enumerate() {
            writer.slots.store(Owners::Stripes, writer.slot(k), value);
        }
        writer
    }
}

impl<V: Value> Writer<V> {
    fn new(group: &Group, slots: Slots<V>, owners: Owners) -> Self {
        Self {
            slots,
            owners,
            local: group.local,
            // An empty group has already failed the trace, and must not make `count` divide by 0.
            group_size: group.size.max(1),
        }
    }

    /// The number of slots that each work-item owns.
    pub fn count(&self) -> usize {
        self.slots.len / self.group_size
    }

    /// The index that a [`Reader`] would use for this work-item's `k`th slot.
    ///
    /// If the work-item has no such slot, the index is past the end of the memory.
    pub fn slot(&self, k: impl IntoIndex) -> Val<usize> {
        let k = k.into_index();
        let slot = match self.owners {
            Owners::Blocks => self.local * self.count() + k,
            Owners::Pairs(mask) => {
                let pair = k / 2 * self.group_size + self.local;
                let [low, high] = pair_indices(pair, Val::from_leaf(mask));
                select((k & 1).eq(0), low, high)
            }
            _ => self.local + k.times(self.group_size),
        };
        select(k.is_below(self.count()), slot, val(usize::MAX))
    }

    /// Returns the value in this work-item's `k`th slot, or zeros if there is no such slot.
    #[track_caller]
    pub fn get(&self, k: impl IntoIndex) -> V {
        check::index(k.into_index(), self.count());
        self.slots.load(self.owners, self.slot(k), self.slots.zeros)
    }

    /// Stores `value` in this work-item's `k`th slot. Does nothing if there is no such slot.
    #[track_caller]
    pub fn set(&self, k: impl IntoIndex, value: V) {
        check::index(k.into_index(), self.count());
        let slot = self.slot(k);
        let exists = slot.is_below(self.slots.len);
        guarded(exists, || self.slots.store(self.owners, slot, value));
    }

    /// Waits for the whole group, after which any work-item may read any slot.
    #[track_caller]
    pub fn barrier(self, group: &mut Group) -> Reader<V> {
        self.slots.release(group);
        Reader(self.slots)
    }
}

impl<V: Value> Reader<V> {
    /// Returns the value in slot `index`, or zeros if there is no such slot.
    #[track_caller]
    pub fn get(&self, index: impl IntoIndex) -> V {
        check::index(index.into_index(), self.0.len);
        self.get_or(index, self.0.zeros)
    }

    /// Returns the value in slot `index`, or `fallback` if there is no such slot.
    #[track_caller]
    pub fn get_or(&self, index: impl IntoIndex, fallback: V) -> V {
        recorder::locate();
        self.0.load(Owners::Nobody, index.into_index(), fallback)
    }

    /// Waits for the whole group, and makes slot `k * size + local` a work-item's `k`th slot.
    #[track_caller]
    pub fn stripes(self, group: &mut Group) -> Writer<V> {
        self.partition(group, Owners::Stripes)
    }

    /// Waits for the whole group, and makes slot `local * count + k` a work-item's `k`th slot.
    #[track_caller]
    pub fn blocks(self, group: &mut Group) -> Writer<V> {
        self.partition(group, Owners::Blocks)
    }

    /// Waits for the whole group, and gives each work-item pairs of slots whose indices differ in
    /// the bits of `mask`.
    ///
    /// A work-item's slots 0 and 1 are a pair, with the lower index first, as are its slots 2 and
    /// 3. A `mask` of 0 counts as 1.
    #[track_caller]
    pub fn pairs(self, group: &mut Group, mask: impl IntoUniform) -> Writer<V> {
        self.partition(group, Owners::Pairs(mask.into().0.leaf()))
    }

    #[track_caller]
    fn partition(self, group: &mut Group, owners: Owners) -> Writer<V> {
        self.0.release(group);
        Writer::new(group, self.0, owners)
    }

    /// Runs a loop that the whole group takes together, and in which this memory may change state.
    ///
    /// Each pass is given the reader and the index of the pass. It must return a reader of the same
    /// memory, or the trace is an error.
    ///
    /// ```
    /// use devcopy::{GlobalMut, trace::Traced};
    ///
    /// // Rotates the 64 elements of each group by three places, one place in each pass.
    /// Traced::<GlobalMut<u32>>::in_groups([64], |data, group| {
    ///     let own = group.stripes(data, 1);
    ///     let all = group.share([own.get(0)]).barrier(group);
    ///     let all = all.passes(group, 3, |group, all, _| {
    ///         let neighbour = all.get((group.local() + 1) % 64);
    ///         let slots = all.stripes(group);
    ///         slots.set(0, neighbour);
    ///         slots.barrier(group)
    ///     });
    ///     own.set(0, all.get(group.local()));
    /// })?;
    /// # Ok::<(), devcopy::Error>(())
    /// ```
    #[track_caller]
    pub fn passes(
        self,
        group: &mut Group,
        count: impl IntoUniform,
        pass: impl Fn(&mut Group, Self, Val<usize>) -> Self,
    ) -> Self {
        // This barrier precedes the first pass. `Group::repeat` ends each pass with another, which
        // precedes the next pass and the code after the loop.
        let slots = self.0;
        slots.release(group);
        slots.require_barrier();
        group.repeat(count, |group, index| {
            let in_loop = Self(slots.moved_to(group.uniform_block()));
            let returned = pass(group, in_loop, index);
            if !returned.0.is_same_memory(&slots) {
                recorder::fail("a pass gives back other group memory than it was given");
            }
        });
        Self(slots.moved_to(slots.home))
    }
}

impl<T: Atomic> Reader<Val<T>> {
    /// Waits for the whole group, after which any work-item may reach any slot atomically.
    #[track_caller]
    pub fn atomics(self, group: &mut Group) -> Atomics<T> {
        self.0.release(group);
        Atomics(self.0)
    }
}

impl<T: Atomic> Atomics<T> {
    /// Waits for the whole group, after which any work-item may read any slot.
    #[track_caller]
    pub fn barrier(self, group: &mut Group) -> Reader<Val<T>> {
        self.0.release(group);
        // The next access may be atomic too, so no change of owners would ask for this barrier.
        self.0.require_barrier();
        Reader(self.0)
    }

    #[track_caller]
    pub(in crate::trace) fn access(
        &self,
        index: Val<usize>,
        access: impl Fn(&Address) -> Val<T>,
    ) -> Val<T> {
        check::index(index, self.0.len);
        let exists = index.is_below(self.0.len);
        self.0
            .access_atomically(index, |address| access_if(exists, address, access))
    }
}

impl<T> fmt::Debug for Atomics<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Atomics")
            .field("slots", &self.0.len)
            .finish_non_exhaustive()
    }
}

impl<V> fmt::Debug for Reader<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("slots", &self.0.len)
            .finish_non_exhaustive()
    }
}

impl<V> fmt::Debug for Writer<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer")
            .field("slots", &self.slots.len)
            .finish_non_exhaustive()
    }
}

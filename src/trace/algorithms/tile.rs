//! The run of consecutive elements that one group of an algorithm works on.

use crate::backend::Class;
use crate::runtime::{Context, Range};
use crate::trace::control::record_if_else_many;
use crate::trace::group::Prefix;
use crate::trace::value::leaves;
use crate::trace::{Element, Group, Sym, Val, Value, Writer, branch, symbol};

/// The most group memory that a group takes. Several groups then fit on one multiprocessor, so that
/// one group can load while another waits at a barrier.
const MAX_GROUP_BYTES: usize = 36 << 10;
/// Room for this many elements in each work-item is left to the collectives.
const SPARE_PER_ITEM: usize = 3;
const MIN_PER_ITEM: usize = 3;
const MAX_GPU_GROUP_SIZE: usize = 256;
const MAX_CPU_GROUP_SIZE: usize = 32;

/// The most elements for each work-item that suit a kernel.
#[derive(Clone, Copy)]
pub(super) struct MaxPerItem {
    pub gpu: usize,
    /// A kernel is unrolled over its elements, and a CPU gains little for the longer build.
    pub cpu: usize,
}

/// The shape of a tile.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    /// The number of work-items.
    pub group_size: usize,
    /// The number of elements for each work-item.
    ///
    /// It is odd. When each work-item reads its own consecutive elements from group memory, that
    /// keeps neighbouring work-items in different banks.
    pub per_item: usize,
    pub is_for_gpu: bool,
}

impl Tile {
    /// The largest tile that suits all the devices of `context`, where an element takes `bytes`.
    pub fn new(context: &Context, bytes: usize, most: MaxPerItem) -> Self {
        let is_for_gpu = has_only_gpus(context);
        let context = context.inner();
        let (max_group_size, max_per_item) = if is_for_gpu {
            (MAX_GPU_GROUP_SIZE, most.gpu)
        } else {
            (MAX_CPU_GROUP_SIZE, most.cpu)
        };
        let budget = context.limit(|info| info.group_memory / 4 * 3);
        let capacity = budget.min(MAX_GROUP_BYTES) / bytes.max(1);
        // Large elements get a smaller group.
        let fitting = capacity / (MIN_PER_ITEM + SPARE_PER_ITEM);
        let allowed = context.limit(|info| info.group_size).min(max_group_size);
        let group_size = 1 << allowed.min(fitting).max(1).ilog2();
        let per_item = (capacity / group_size).saturating_sub(SPARE_PER_ITEM);
        Self {
            group_size,
            per_item: round_down_to_odd(per_item.clamp(MIN_PER_ITEM, max_per_item)),
            is_for_gpu,
        }
    }

    /// The number of elements in a tile.
    pub fn len(self) -> usize {
        self.group_size * self.per_item
    }

    /// The number of tiles that cover `len` elements.
    pub fn count(self, len: usize) -> usize {
        len.div_ceil(self.len())
    }

    /// The range with one group for each tile of `len` elements.
    pub fn range(self, len: usize) -> Range {
        Range::groups(self.count(len))
    }

    /// The index of the first element of this group's tile.
    pub fn start(self, group: &Group) -> Val<usize> {
        group.index() * self.len()
    }

    /// The number of elements in this group's tile, of `len` elements in all.
    pub fn filled(self, group: &Group, len: Val<usize>) -> Val<u32> {
        len.saturating_sub(self.start(group)).min(self.len()).cast()
    }

    /// Computes `value(k, index)` for each element `k` of this work-item's [stripe](Group::stripes)
    /// of the tile. From the index `len` on, `value` is not run, and the results are zeros.
    pub fn compute<T: Element>(
        self,
        group: &Group,
        len: Val<usize>,
        value: impl Fn(usize, Val<usize>) -> Sym<T>,
    ) -> Vec<Sym<T>> {
        let first = self.start(group) + group.local();
        let index = |k| first + k * self.group_size;
        let unchecked = |k| value(k, index(k));
        let checked = |k| branch(index(k).lt(len), || unchecked(k), symbol::zeros::<T>);
        let with_checks = || (0..self.per_item).map(checked).collect();
        if !self.is_for_gpu {
            return with_checks();
        }
        // Without a branch for each value, a GPU can have all the loads under way at once.
        let without_checks = || (0..self.per_item).map(unchecked).collect();
        let is_full = self.filled(group, len).eq(self.len() as u32);
        record_if_else_many(is_full, without_checks, with_checks)
    }
}

/// The consecutive elements of a tile that one work-item takes from group memory.
///
/// The last tile's runs may be short or empty. A user's operator must not see the slots past their
/// ends, because it may loop or assert on values that the input does not hold.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// The number of the tile's elements from this run's start on, which may be negative.
    rest_of_tile: Val<i32>,
    per_item: usize,
}

impl Run {
    /// This work-item's run, of `len` elements in all the tiles.
    pub fn new(group: &Group, tile: Tile, len: Val<usize>) -> Self {
        let start = (group.local() * tile.per_item).cast::<i32>();
        Self {
            rest_of_tile: tile.filled(group, len).cast::<i32>() - start,
            per_item: tile.per_item,
        }
    }

    /// Whether the run has an element `k`.
    pub fn has(self, k: usize) -> Val<bool> {
        self.rest_of_tile.gt(k as i32)
    }

    /// The total of the run, whose elements are in `slots`.
    pub fn total<V: Value>(self, slots: &Writer<V>, combine: impl Fn(V, V) -> V) -> Prefix<V> {
        let total = (1..self.per_item).fold(slots.get(0), |total, k| {
            let value = slots.get(k);
            branch(self.has(k), || combine(total, value), || total)
        });
        Prefix {
            exists: self.has(0),
            total,
        }
    }
}

pub(super) fn has_only_gpus(context: &Context) -> bool {
    context.inner().limit(|info| info.class == Class::Gpu)
}

/// The greatest odd number that is at most `number`, or else 1.
pub(super) fn round_down_to_odd(number: usize) -> usize {
    number.saturating_sub(1) | 1
}

/// The group memory that a `T` takes. An enum takes that of all its variants.
pub(super) fn bytes_of<T: Element>() -> usize {
    let scalars = leaves(symbol::zeros::<T>());
    scalars.iter().map(|leaf| leaf.scalar.size()).sum()
}

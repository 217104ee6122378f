//! Chooses how many elements each group of an algorithm works on.

use crate::backend::Class;
use crate::runtime::{Context, Range};

/// The most group memory that a tile takes. Several groups then fit on one multiprocessor, so that
/// one group can load while another waits at a barrier.
const MAX_TILE_BYTES: usize = 16 << 10;
const MAX_GPU_GROUP_SIZE: usize = 256;
const MAX_CPU_GROUP_SIZE: usize = 32;
const MAX_PER_ITEM: usize = 16;

/// The shape of the run of elements that one group works on.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    /// The number of work-items, which is a power of two.
    pub group_size: usize,
    /// The number of elements for each work-item, which is at least 2.
    pub per_item: usize,
}

impl Tile {
    /// The largest tile of `T`s that suits all the devices of `context`.
    fn largest<T>(context: &Context) -> Self {
        let bytes = context.inner().limit(|info| info.group_memory / 2);
        let capacity = bytes.min(MAX_TILE_BYTES) / size_of::<T>().max(1);
        let max_group_size = context.inner().limit(|info| match info.class {
            Class::Gpu => info.group_size.min(MAX_GPU_GROUP_SIZE),
            _ => info.group_size.min(MAX_CPU_GROUP_SIZE),
        });
        // Large elements get a smaller group, which leaves room for four in each work-item.
        let group_size = 1 << max_group_size.min(capacity / 4).max(1).ilog2();
        Self {
            group_size,
            per_item: (capacity / group_size).clamp(2, MAX_PER_ITEM),
        }
    }

    /// A tile with an odd number of elements for each work-item.
    ///
    /// When each work-item reads its own consecutive elements from group memory, an odd count keeps
    /// neighbouring work-items in different banks.
    pub fn odd<T>(context: &Context) -> Self {
        let tile = Self::largest::<T>(context);
        let rounded_down = (tile.per_item - 1) | 1;
        Self {
            per_item: rounded_down.max(3),
            ..tile
        }
    }

    /// A tile whose length is a power of two.
    pub fn power_of_two<T>(context: &Context) -> Self {
        let tile = Self::largest::<T>(context);
        Self {
            per_item: 1 << tile.per_item.ilog2(),
            ..tile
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
}

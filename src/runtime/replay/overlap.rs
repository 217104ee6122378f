//! Finds overlaps among views that were set one at a time, which the borrow checker never saw
//! together.

use super::views::Views;
use crate::runtime::allocation::Use;

/// Finds views that conflict.
///
/// Views that came in one value have been compared by the borrow checker, or alias on purpose. A
/// *change* is one call of `Resident::set`, so only views from different changes can conflict.
#[derive(Default)]
pub(super) struct Overlaps {
    /// The number of the last change after which no views conflicted.
    checked: u64,
    /// The addresses of the allocations that later changes reach, sorted.
    touched: Vec<u64>,
    /// All uses of those allocations.
    extents: Vec<Extent>,
}

/// The addresses of one use. No two allocations share an address.
#[derive(Clone, Copy, Default)]
struct Extent {
    start: u64,
    end: u64,
    writes: bool,
    at: usize,
    change: u64,
}

impl Overlaps {
    /// The offsets of two views that overlap while one of them writes. The view that was set
    /// later is first.
    #[inline]
    pub fn find(&mut self, views: &Views) -> Option<[usize; 2]> {
        if self.checked == views.changes() {
            return None;
        }
        self.gather(views);
        let conflict = first_conflict(&mut self.extents);
        if conflict.is_none() {
            self.checked = views.changes();
        }
        conflict
    }

    fn gather(&mut self, views: &Views) {
        let changed = views.uses().filter(|&(_, change)| change > self.checked);
        self.touched.clear();
        self.touched.extend(
            changed
                .flat_map(|(used, _)| used.with_reached())
                .map(|used| used.region.allocation.start),
        );
        self.touched.sort_unstable();

        self.extents.clear();
        for (used, change) in views.uses() {
            for Use { region, writes, at } in used.with_reached() {
                if region.bytes > 0 && self.touched.binary_search(&region.allocation.start).is_ok()
                {
                    let end = region.address + region.bytes as u64;
                    self.extents.push(Extent {
                        start: region.address,
                        end,
                        writes,
                        at,
                        change,
                    });
                }
            }
        }
    }
}

/// Sweeps through the extents in the order of their starts. An extent overlaps an earlier extent if
/// the earlier one ends past its start.
fn first_conflict(extents: &mut [Extent]) -> Option<[usize; 2]> {
    extents.sort_unstable_by_key(|extent| extent.start);
    let mut all = Furthest::default();
    let mut writers = Furthest::default();
    for &extent in &*extents {
        let rival = if extent.writes { &all } else { &writers }.apart_from(extent.change);
        if rival.end > extent.start {
            return Some(if rival.change > extent.change {
                [rival.at, extent.at]
            } else {
                [extent.at, rival.at]
            });
        }
        all.add(extent);
        if extent.writes {
            writers.add(extent);
        }
    }
    None
}

/// `first` is the extent that ends last. `second` is the extent that ends last among those from
/// another change than `first`.
#[derive(Default)]
struct Furthest {
    first: Extent,
    second: Extent,
}

impl Furthest {
    /// The extent that ends last among those from other changes than `change`, or an empty extent
    /// if there is none.
    fn apart_from(&self, change: u64) -> Extent {
        if self.first.change == change {
            self.second
        } else {
            self.first
        }
    }

    fn add(&mut self, extent: Extent) {
        if extent.end > self.first.end {
            self.second = self.apart_from(extent.change);
            self.first = extent;
        } else if extent.end > self.second.end && extent.change != self.first.change {
            self.second = extent;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_sweep_agrees_with_comparing_every_pair(
            drawn in prop::collection::vec((0..40_u64, 1..12_u64, any::<bool>(), 0..3_u64), 0..7)
        ) {
            let extent = |(at, &(start, len, writes, change))| {
                Extent { start, end: start + len, writes, at, change }
            };
            let extents: Vec<_> = drawn.iter().enumerate().map(extent).collect();
            let conflicts = |a: &Extent, b: &Extent| {
                a.change > b.change && (a.writes || b.writes) && a.start < b.end && b.start < a.end
            };
            match first_conflict(&mut extents.clone()) {
                Some([later, earlier]) => {
                    prop_assert!(conflicts(&extents[later], &extents[earlier]));
                }
                None => {
                    prop_assert!(extents.iter().all(|a| extents.iter().all(|b| !conflicts(a, b))));
                }
            }
        }
    }
}

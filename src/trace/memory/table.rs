//! Tables: slices whose elements, called *entries*, hold views.
//!
//! No kernel writes a table, and the host has ensured that no other view overlaps a writable view
//! in one. A table with writable views is consumed by giving each entry to one work-item or to one
//! group, which is then the *holder* of the entry's views.

use super::mode::{IsExclusive, IsReadOnlyTable, IsTable};
use super::{Iter, NdSlice, Shareable, Slice};
use crate::layout::Scalar;
use crate::trace::recorder::{self, Leaf, Varies};
use crate::trace::{Element, IntoIndex, Sym, Trace, Val, place, val};

impl<T: Trace, M> Slice<T, M> {
    /// Returns entry `index` of a [`Table`](crate::Table). If there is no such entry, the numbers
    /// are zeros and the views are empty.
    #[track_caller]
    pub fn entry(&self, index: impl IntoIndex) -> Sym<T>
    where
        M: IsReadOnlyTable,
    {
        let index = self.checked(index);
        self.read_entry(index, Varies::Never)
    }

    /// Gives entry `i` of a [`Table`](crate::Table) to work-item `i`, which writes the entry's
    /// views by way of [`into_own`](Self::into_own).
    pub fn entries<'a>(self) -> Iter<'a, Sym<T>>
    where
        T: 'a,
        M: IsTable,
    {
        Iter::over(vec![self.len()], move |position| {
            self.take_entry(position[0], Varies::ByItem)
        })
    }

    /// Gives entry `index` to a `holder`, for which the caller must ensure that `index` differs
    /// from that of every other holder. Past the end, the entry's views are empty.
    pub(in crate::trace) fn take_entry(self, index: Val<usize>, holder: Varies) -> Sym<T>
    where
        M: IsTable,
    {
        self.require_held_by_launch();
        self.read_entry(index, holder)
    }

    fn read_entry(&self, index: Val<usize>, holder: Varies) -> Sym<T>
    where
        M: IsTable,
    {
        // `Table::view`, the only source of a read-only table, asserts the same.
        const {
            assert!(
                M::IS_EXCLUSIVE || !T::LAYOUT.holds.writable_pointers,
                "the table has views that write: use `view_mut`"
            )
        };
        let exists = self.contains(index);
        let [table, index] = self.address(index);
        place::bind::<T>(|site| {
            // As in the functor, a view of a variant that the enum does not hold is empty.
            let guards = site.guards.iter().filter(|guard| guard.has_views);
            let is_present = guards.fold(exists, |is_present, guard| {
                is_present & Val::<bool>::compute("$0 == $1", &[guard.tag, guard.expected])
            });
            let operands = [table, index, is_present.leaf(), Leaf::zero(site.scalar)];
            let field = site.read("$0[$1]");
            recorder::with(|recorder| {
                if !site.is_pointer {
                    return recorder.read(site.scalar, &format!("$2 ? {field} : $3"), &operands);
                }
                let name = recorder.fresh_name("held");
                let template =
                    format!("DEVCOPY_TYPEOF({field} + 0) const {name} = $2 ? {field} : 0;");
                let (text, varies) = recorder.expand(&template, &operands);
                recorder.statement(&text, &[]);
                let pointer = recorder.leaf(Scalar::U64, name, varies);
                if let Some(node) = recorder.node(pointer) {
                    node.holder = holder;
                }
                pointer
            })
        })
    }
}

impl<T: Element, M> Slice<T, M> {
    /// Makes a writable view in an entry from [`entries`](Self::entries) this work-item's own, to
    /// write at any index. For any other view the trace is an error.
    #[track_caller]
    pub fn into_own(self) -> Slice<T, M::Part>
    where
        M: IsExclusive,
    {
        if self.holder() != Varies::ByItem {
            recorder::fail(
                "`into_own` takes a view that other work-items have too: share it out, or take it \
                 from a table's `entries`",
            );
        }
        self.part(val(0), 1, self.len(), true)
    }

    /// The same elements, for the caller to share out within one group. The result has a pointer
    /// of its own, which no longer counts as that group's view.
    #[track_caller]
    pub(in crate::trace) fn into_row_of_group(self) -> Self
    where
        M: Shareable,
    {
        if M::IS_EXCLUSIVE && self.holder() != Varies::ByGroup {
            recorder::fail(
                "`columns` takes a writable view that other groups have too, or that one work-item \
                 has alone: use `group.rows`, or take the view from `group.entry`",
            );
        }
        self.part(val(0), 1, self.len(), false)
    }
}

impl<T: Element, M, const N: usize> NdSlice<T, M, N> {
    /// See [`Slice::into_own`].
    #[track_caller]
    pub fn into_own(self) -> NdSlice<T, M::Part, N>
    where
        M: IsExclusive,
    {
        recorder::locate();
        self.map_elements(Slice::into_own)
    }
}

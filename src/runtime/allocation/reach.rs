//! Walks from a table to all the allocations that it reaches.
//!
//! A table lists only what its own views point to, so a chain of tables takes linear room. The walk
//! visits each table once, however many paths lead there, and uses no recursion.

use std::cell::Cell;
use std::collections::HashSet;
use std::{ptr, slice};

use super::{Allocation, TableTarget, Use};

thread_local! {
    /// The collections of the last walk through nested tables. Reusing them lets a repeated launch
    /// avoid allocating.
    static SPARE: Cell<Option<Box<Nested>>> = const { Cell::new(None) };
}

impl<'a> Use<'a> {
    /// This use and, if its region is a table, a use of each allocation that the table reaches. An
    /// allocation that several tables point to comes once for each table.
    #[inline]
    pub fn with_reached(self) -> impl Iterator<Item = Use<'a>> {
        let reached = Reached {
            targets: self.region.allocation.targets.iter(),
            nested: None,
        };
        let reached = reached.map(move |target| Use {
            region: target.allocation.whole(),
            writes: target.writes,
            ..self
        });
        [self].into_iter().chain(reached)
    }

    /// Calls `visit` for each of [`with_reached`](Self::with_reached), until it fails. A use that
    /// is no table costs far less in this form.
    #[inline(always)]
    pub fn try_for_each_reached<E>(
        self,
        mut visit: impl FnMut(Self) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.region.allocation.targets.is_empty() {
            visit(self)
        } else {
            self.with_reached().try_for_each(visit)
        }
    }
}

/// Iterates over the targets of a table, and of the tables within that table.
struct Reached<'a> {
    /// The targets of the current table that are still to come.
    targets: slice::Iter<'a, TableTarget>,
    /// `None` until a table within a table is met.
    nested: Option<Box<Nested>>,
}

#[derive(Default)]
struct Nested {
    /// The tables that have been met, in that order and as a set.
    tables: Vec<*const Allocation>,
    met: HashSet<*const Allocation>,
    /// How many of `tables` have been entered.
    entered: usize,
}

impl<'a> Iterator for Reached<'a> {
    type Item = &'a TableTarget;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let target = self.targets.next().or_else(|| self.enter_next_table())?;
        if !target.allocation.targets.is_empty() {
            self.meet(&target.allocation);
        }
        Some(target)
    }
}

impl<'a> Reached<'a> {
    /// Adds `table` to the tables that the walk will enter, unless the walk has met it before.
    fn meet(&mut self, table: &'a Allocation) {
        let spare = || {
            SPARE
                .try_with(Cell::take)
                .ok()
                .flatten()
                .unwrap_or_default()
        };
        let nested = self.nested.get_or_insert_with(spare);
        if nested.met.insert(ptr::from_ref(table)) {
            nested.tables.push(table);
        }
    }

    /// Moves on to the next table, and returns its first target. Every table that was met has at
    /// least one target.
    #[inline]
    fn enter_next_table(&mut self) -> Option<<Self as Iterator>::Item> {
        let nested = self.nested.as_mut()?;
        let table = *nested.tables.get(nested.entered)?;
        nested.entered += 1;
        // SAFETY: the list was empty when this walk took it, and `meet` adds only borrows for `'a`.
        let table: &'a Allocation = unsafe { &*table };
        self.targets = table.targets.iter();
        self.targets.next()
    }
}

impl Drop for Reached<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(nested) = self.nested.take() {
            nested.recycle();
        }
    }
}

impl Nested {
    fn recycle(mut self: Box<Self>) {
        // `clear` would take time for the set's capacity, which is that of the largest walk so far.
        for table in self.tables.drain(..) {
            self.met.remove(&table);
        }
        self.entered = 0;
        // A thread that is ending has no storage left, and no use for the memory.
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }
}

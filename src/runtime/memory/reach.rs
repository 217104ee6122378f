//! Walks from a table to all that it reaches.
//!
//! A table lists only what its own views point to, so a chain of tables takes linear room. The walk
//! visits each table once, however many paths lead there, and uses no recursion.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;
use std::{ptr, slice};

use super::Allocation;
use crate::runtime::queue::Use;

thread_local! {
    /// The memory of the last walk through nested tables, so that a warm launch allocates nothing.
    static SPARE: Cell<Option<Box<Nested>>> = const { Cell::new(None) };
}

impl<'a> Use<'a> {
    /// This use and, if it is of a table, those of all that the table reaches. An allocation that
    /// several tables point to comes once for each.
    #[inline]
    pub fn with_reached(self) -> impl Iterator<Item = Use<'a>> {
        let reached = Reached {
            targets: self.region.allocation.targets.iter(),
            nested: None,
        };
        let reached = reached.map(move |(allocation, writes)| Use {
            region: allocation.whole(),
            writes: *writes,
            ..self
        });
        [self].into_iter().chain(reached)
    }
}

struct Reached<'a> {
    /// What is left of the current table.
    targets: slice::Iter<'a, (Arc<Allocation>, bool)>,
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
    type Item = &'a (Arc<Allocation>, bool);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let target = self.targets.next().or_else(|| self.enter_next_table())?;
        if !target.0.targets.is_empty() {
            self.meet(&target.0);
        }
        Some(target)
    }
}

impl<'a> Reached<'a> {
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

    /// Returns the table's first target. Only tables that have one are met.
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
        // Clearing the set would take as long as the largest walk so far.
        for table in self.tables.drain(..) {
            self.met.remove(&table);
        }
        self.entered = 0;
        // A thread that is ending has no storage left, and no use for the memory.
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }
}

//! The steps of a recording, as the recording keeps them.

use super::capture::Capture;
use super::prepared::Prepared;
use crate::backend::Node;
use crate::runtime::allocation::Use;
use crate::runtime::ordering::Keeper;
use crate::runtime::submission::{AddressList, Grid, Steps};

#[expect(clippy::large_enum_variant, reason = "nearly all entries are launches")]
pub(super) enum Entry {
    Launch(LaunchEntry),
    Copy {
        from: Capture,
        to: Capture,
        /// Holds the program of an end that is a variable.
        _keepers: [Option<Keeper>; 2],
    },
}

pub(super) struct LaunchEntry {
    pub prepared: Prepared,
    pub grid: Grid,
    /// The allocations that this launch reaches.
    pub addresses: AddressList,
    /// Whether the functor has been set since the driver last saw it.
    pub has_changed: bool,
}

impl LaunchEntry {
    pub fn node(&self) -> Node<'_> {
        let call = self.prepared.call(&self.grid);
        Node::Launch(call.to_launch(self.addresses.as_slice()))
    }
}

impl Entry {
    /// Whether the entry has no work. Drivers take no empty commands, so it gets no node.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Launch(launch) => launch.grid.is_empty(),
            Self::Copy { from, .. } => from.as_use().region.bytes == 0,
        }
    }

    /// The entry in the driver's terms, unless it is empty.
    pub fn node(&self) -> Option<Node<'_>> {
        (!self.is_empty()).then(|| match self {
            Self::Launch(launch) => launch.node(),
            Self::Copy { from, to, .. } => Node::Copy {
                to: to.as_use().region.place(),
                from: from.as_use().region.place(),
                bytes: to.as_use().region.bytes,
            },
        })
    }

    fn uses(&self) -> Vec<Use<'_>> {
        match self {
            Self::Launch(launch) => launch.prepared.uses().collect(),
            Self::Copy { from, to, .. } => vec![from.as_use(), to.as_use()],
        }
    }
}

impl Steps for Vec<Entry> {
    fn count(&self) -> usize {
        self.len()
    }

    fn node(&self, index: usize) -> Option<Node<'_>> {
        self[index].node()
    }
}

/// One use of each allocation that `entries` use. A use writes if any entry writes that allocation,
/// and its `at` is the index of the first entry that uses the allocation.
pub(super) fn merge_uses(entries: &[Entry]) -> Vec<Capture> {
    let uses = entries.iter().enumerate().flat_map(|(at, entry)| {
        let uses = entry.uses().into_iter();
        uses.map(move |used| Use { at, ..used })
    });
    Use::merge(uses).iter().map(Capture::new).collect()
}

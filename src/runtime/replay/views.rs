//! Tracks the captured memory behind each view of a kept functor, by the view's offset.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use crate::runtime::allocation::{Capture, Use};

/// The views of a kept functor. The time to replace some views depends on their number, and not on
/// how many other views there are.
#[derive(Default)]
pub(super) struct Views {
    /// In the order of their offsets. A site stays when its view is set to `None`, so that no other
    /// site moves.
    sites: Vec<Site>,
    /// The views for which `sites` has no site yet, by offset and then by their order in the part.
    added: BTreeMap<(usize, usize), Site>,
    /// The number of changes so far. Each call of `replace` is one change.
    changes: u64,
}

/// An offset in the functor at which there is, or has been, a view.
struct Site {
    at: usize,
    capture: Option<Capture>,
    /// The number of the change that brought the view. Zero for a whole functor.
    change: u64,
}

impl Views {
    /// Replaces all views.
    #[inline]
    pub fn store(&mut self, uses: &[Use<'_>]) {
        let try_update = |(site, used): (&mut Site, &Use<'_>)| {
            site.at = used.at;
            site.change = 0;
            site.capture
                .as_mut()
                .is_some_and(|capture| capture.try_update(used))
        };
        let is_same = self.added.is_empty()
            && self.sites.len() == uses.len()
            && self.sites.iter_mut().zip(uses).all(try_update);
        if !is_same {
            self.sites = uses.iter().map(|used| Site::new(used, 0)).collect();
            self.added.clear();
        }
    }

    /// Replaces the views whose offsets are in `part` with `uses`, which are in the order of their
    /// offsets.
    pub fn replace(&mut self, part: Range<usize>, uses: &[Use<'_>]) {
        self.changes += 1;
        while let Some((&key, _)) = self.added.range((part.start, 0)..(part.end, 0)).next() {
            self.added.remove(&key);
        }
        let [first, end] =
            [part.start, part.end].map(|at| self.sites.partition_point(|site| site.at < at));
        let mut sites = self.sites[first..end].iter_mut().peekable();
        for (order, used) in uses.iter().enumerate() {
            while let Some(skipped) = sites.next_if(|site| site.at < used.at) {
                skipped.capture = None;
            }
            let new = Site::new(used, self.changes);
            match sites.next_if(|site| site.at == used.at) {
                Some(site) => *site = new,
                None => drop(self.added.insert((used.at, order), new)),
            }
        }
        sites.for_each(|skipped| skipped.capture = None);
    }

    /// Moves the added views into `sites`, after which [`uses`](Self::uses) is in the order of the
    /// offsets.
    #[inline]
    pub fn sort(&mut self) {
        if !self.added.is_empty() {
            self.sites.extend(mem::take(&mut self.added).into_values());
            self.sites.sort_by_key(|site| site.at);
        }
    }

    /// The number of the latest change.
    #[inline]
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// The use of each view, with the number of the change that brought it. The views must be
    /// [sorted](Self::sort).
    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = (Use<'_>, u64)> + Clone {
        debug_assert!(self.added.is_empty());
        self.sites
            .iter()
            .filter_map(|site| Some((site.capture.as_ref()?.as_use(), site.change)))
    }
}

impl Site {
    fn new(used: &Use<'_>, change: u64) -> Self {
        Self {
            at: used.at,
            capture: Some(Capture::new(used)),
            change,
        }
    }
}

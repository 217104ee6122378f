//! The memory that a kept functor's views hold, by the views' offsets.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use super::capture::Capture;
use crate::runtime::allocation::Use;

/// The views of a kept functor. Replacing some of them takes time for those alone, however many
/// others there are.
#[derive(Default)]
pub(super) struct Views {
    /// In the order of their offsets. A place stays when its view is set to `None`, so that no
    /// other place moves.
    places: Vec<Place>,
    /// The views for which `places` has no place yet, by offset and then by their order in the
    /// part.
    added: BTreeMap<(usize, usize), Place>,
    /// How many parts have been replaced.
    changes: u64,
}

/// An offset in the functor at which there is, or has been, a view.
struct Place {
    at: usize,
    capture: Option<Capture>,
    /// The number of the change that brought the view. Zero for a whole functor.
    change: u64,
}

impl Views {
    /// Replaces all views, and returns whether they now use other allocations.
    #[inline]
    pub fn store(&mut self, uses: &[Use<'_>]) -> bool {
        let try_update = |(place, used): (&mut Place, &Use<'_>)| {
            place.at = used.at;
            place.change = 0;
            place
                .capture
                .as_mut()
                .is_some_and(|capture| capture.try_update(used))
        };
        let is_same = self.added.is_empty()
            && self.places.len() == uses.len()
            && self.places.iter_mut().zip(uses).all(try_update);
        if !is_same {
            self.places = uses.iter().map(|used| Place::new(used, 0)).collect();
            self.added.clear();
        }
        !is_same
    }

    /// Replaces the views whose offsets are in `part` with `uses`, which are in the order of their
    /// offsets.
    pub fn replace(&mut self, part: Range<usize>, uses: &[Use<'_>]) {
        self.changes += 1;
        while let Some((&key, _)) = self.added.range((part.start, 0)..(part.end, 0)).next() {
            self.added.remove(&key);
        }
        let [first, end] =
            [part.start, part.end].map(|at| self.places.partition_point(|place| place.at < at));
        let mut places = self.places[first..end].iter_mut().peekable();
        for (order, used) in uses.iter().enumerate() {
            while let Some(skipped) = places.next_if(|place| place.at < used.at) {
                skipped.capture = None;
            }
            let new = Place::new(used, self.changes);
            match places.next_if(|place| place.at == used.at) {
                Some(place) => *place = new,
                None => drop(self.added.insert((used.at, order), new)),
            }
        }
        places.for_each(|skipped| skipped.capture = None);
    }

    /// Gives the added views their places, after which [`uses`](Self::uses) is in the order of the
    /// offsets.
    #[inline]
    pub fn sort(&mut self) {
        if !self.added.is_empty() {
            self.places.extend(mem::take(&mut self.added).into_values());
            self.places.sort_by_key(|place| place.at);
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
        self.places
            .iter()
            .filter_map(|place| Some((place.capture.as_ref()?.as_use(), place.change)))
    }
}

impl Place {
    fn new(used: &Use<'_>, change: u64) -> Self {
        Self {
            at: used.at,
            capture: Some(Capture::new(used)),
            change,
        }
    }
}

//! Stamps a launch's usual allocations while its functor is packed, so that each is visited once.

use super::Lane;
use super::stamps::{Front, Stamps};

/// A head start on the next command of an in-order queue, whose lock is held as long as this is.
pub(crate) struct Stamper<'a> {
    lane: &'a Lane,
    front: Front,
    /// The addresses of what has been stamped, if the driver wants them.
    listed: Option<&'a mut Vec<u64>>,
}

impl<'a> Stamper<'a> {
    #[inline]
    pub(super) fn new(lane: &'a Lane, front: Front, mut listed: Option<&'a mut Vec<u64>>) -> Self {
        listed.iter_mut().for_each(|listed| listed.clear());
        Self {
            lane,
            front,
            listed,
        }
    }

    /// Returns whether that was all that the use needs. If not, it must be among the command's
    /// uses.
    #[inline(always)]
    pub fn stamp(&mut self, stamps: &Stamps, writes: bool) -> bool {
        let Some(first) = stamps.try_mark(&self.front, writes) else {
            return false;
        };
        if let (Some(listed), true) = (&mut self.listed, first) {
            listed.push(stamps.listed_as);
        }
        true
    }

    #[inline]
    pub fn listed(&self) -> &[u64] {
        self.listed.as_ref().map_or(&[], |listed| listed)
    }
}

impl Drop for Stamper<'_> {
    /// Stamps bear the number even if the launch was refused, so no other command may take it.
    #[inline]
    fn drop(&mut self) {
        self.lane.publish(self.front.number);
    }
}

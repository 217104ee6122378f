//! Device memory without types: who owns it, who is using it, and when it can be freed.
//!
//! Every buffer, table, image and staging slot is backed by an [`Allocation`], and every view by a
//! [`Region`]. An allocation carries the clock by which the `ordering` layer orders its uses. A
//! dropped allocation's memory goes to the [`Heap`](heap::Heap), which reuses or frees the memory
//! once those uses have finished.

mod capture;
mod claims;
mod context;
mod foreign;
mod heap;
mod host;
mod index;
mod reach;
mod record;
mod region;
mod request;
mod retired;
mod slab;

pub(crate) use capture::Capture;
pub(crate) use claims::Claim;
pub(crate) use context::{Collector, ContextInner, Moment};
pub(crate) use host::{unpack_all, with_capacity};
pub(crate) use index::find_anywhere;
pub(crate) use record::{Allocation, TableTarget};
pub(crate) use region::{Region, Use, within};
pub(crate) use request::{MAX_ALIGN, Request};

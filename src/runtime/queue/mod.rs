//! Queues, the ordering between them, and ways to wait.

mod chain;
mod download;
mod event;
mod fill;
mod handle;
mod lane;
mod lanes;
mod marker;
mod order;
mod per_thread;
mod scope;
mod staging;
mod stamper;
mod stamps;
mod transfer;
mod waker;

pub(crate) use chain::{Chain, Staged};
pub use download::Download;
pub use event::{Event, Queued};
pub(crate) use handle::State;
pub use handle::{Queue, QueueBuilder};
pub(crate) use lane::{Duty, Lane};
pub(crate) use lanes::Lanes;
pub(crate) use marker::Marker;
pub(crate) use order::{Command, Use};
pub use scope::Scope;
pub(crate) use staging::{Purpose, Slot};
pub(crate) use stamper::Stamper;
pub(crate) use stamps::Stamps;

static_assertions::assert_impl_all!(Queue: Send, Sync);
static_assertions::assert_impl_all!(Event: Send, Sync, Unpin);
static_assertions::assert_impl_all!(Download<f32>: Send, Sync, Unpin);

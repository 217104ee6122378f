//! The queue that users hold, its transfers, and the ways to wait for its work.

mod builder;
mod download;
mod event;
mod handle;
mod per_thread;
mod queued;
mod scope;
mod transfer;
mod waker;

pub use builder::QueueBuilder;
pub use download::Download;
pub use event::Event;
pub use handle::Queue;
pub use queued::Queued;
pub use scope::Scope;

static_assertions::assert_impl_all!(Queue: Send, Sync);
static_assertions::assert_impl_all!(Queued: Send, Sync);
static_assertions::assert_impl_all!(Event: Send, Sync, Unpin);
static_assertions::assert_impl_all!(Download<f32>: Send, Sync, Unpin);

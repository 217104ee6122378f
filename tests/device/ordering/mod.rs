//! What waits for what: queues, events, futures, threads and frees.

mod allocations;
mod durations;
mod events;
mod model;
#[cfg(feature = "trace")]
mod passes;
mod queues;
mod scaling;
mod threads;

pub use allocations::allocated_bytes;

//! What waits for what: queues, events, futures, threads and frees.

mod allocations;
mod durations;
mod events;
mod model;
#[cfg(feature = "trace")]
mod passes;
mod queues;
mod threads;

//! What waits for what: queues, events, futures, threads and frees.

mod allocations;
mod events;
mod model;
mod queues;
mod threads;

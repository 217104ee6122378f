//! Tests of the runtime on the [host back end](crate::backend::host), which need no driver.
//!
//! All but `contexts` use the public API alone. Each is deterministic, and a failure names its
//! profile and seed. Besides a test's own assertions, the back end's judge must find no broken rule
//! in any run. `DEVCOPY_SEED_FACTOR=100` runs a hundred times as many seeds.

mod contexts;
mod cooperative;
mod dependencies;
mod events;
mod failures;
mod graphs;
mod heap;
mod judge;
mod kernel_cache;
mod kernels;
mod model;
mod ordering;
mod pacing;
mod rig;
mod runs;
mod slabs;
mod staging;
mod threads;
mod variables;

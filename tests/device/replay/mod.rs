//! Recordings and resident functors.

mod recordings;
mod residents;
mod runs;

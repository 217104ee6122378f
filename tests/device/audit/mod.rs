//! Safe code that goes looking for undefined behaviour, a wrong result or a hang.

mod alignment;
mod includes;
mod lending;
#[cfg(feature = "trace")]
mod names;
#[cfg(feature = "trace")]
mod nesting;
mod wakers;
mod writers;

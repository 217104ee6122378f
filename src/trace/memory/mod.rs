//! Global memory.
//!
//! A view that can be written is not `Copy`, and every way to write it consumes it. So a kernel
//! shares it out among its work-items in one way, and nothing else reads it meanwhile.

mod atomic;
mod grid;
mod iter;
mod mode;
mod slice;

pub use atomic::{Atomic, AtomicInteger};
pub use grid::Grid;
pub use iter::{Iter, global_id, once, range};
pub use mode::{Mut, Out, Own, ReadAnywhere, Shareable, WriteAnywhere};
pub use slice::Slice;
pub(super) use slice::pair;

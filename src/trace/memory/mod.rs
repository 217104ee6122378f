//! Global memory, as a kernel sees it.
//!
//! A writable [`Slice`] is not `Copy`, and every way to share it out consumes it. So a kernel
//! divides the slice among its work-items in exactly one way, and nothing else reads it meanwhile.

mod atomic;
mod element;
mod grid;
mod iter;
mod mode;
mod nd;
mod partition;
mod position;
mod slice;
mod table;
mod views;

pub(super) use atomic::{Address, access_if};
pub use atomic::{Atomic, AtomicInteger};
pub use element::{Mut, Out};
pub use grid::Grid;
pub use iter::{Iter, global_id, once, range};
pub(super) use mode::IsTable;
pub use mode::{Own, ReadAnywhere, Shareable, SliceMode, WriteAnywhere};
pub use nd::NdSlice;
pub(super) use partition::pair_indices;
pub use slice::Slice;

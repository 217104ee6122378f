//! Work that is prepared once and run many times.

mod by_hand;
mod field;
mod overlap;
mod prepared;
mod recording;
mod resident;
mod views;

pub use by_hand::Step;
pub use field::FieldPath;
pub use recording::Recording;
pub use resident::{Resident, UnsafeResident};

static_assertions::assert_impl_all!(Recording: Send, Sync);
static_assertions::assert_impl_all!(Resident<super::memory::GlobalMut<f32>>: Send, Sync);

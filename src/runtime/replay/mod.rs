//! Work that is prepared once and run many times.

mod capture;
mod entry;
mod field;
mod overlap;
mod prepared;
mod recording;
mod resident;
mod views;

pub use field::FieldPath;
pub use recording::{Recording, Step};
pub use resident::{Resident, UnsafeResident};

static_assertions::assert_impl_all!(Recording: Send, Sync);
static_assertions::assert_impl_all!(Resident<super::memory::GlobalMut<f32>>: Send, Sync);

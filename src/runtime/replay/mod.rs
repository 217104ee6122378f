//! Work that is prepared once and run many times.

mod capture;
mod field;
mod overlap;
mod prepared;
mod recording;
mod resident;
mod views;

pub use field::FieldPath;
pub use recording::{Recording, Step};
pub use resident::Resident;

static_assertions::assert_impl_all!(Recording: Send, Sync);
static_assertions::assert_impl_all!(Resident<crate::GlobalMut<f32>>: Send, Sync);

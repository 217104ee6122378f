//! What a type looks like to a device.
//!
//! The derive writes these descriptions. You need this module only to implement
//! [`DeviceCopy`](trait@DeviceCopy) by hand.

mod builtin;
mod description;
mod device_copy;
mod name;
mod scalar;
mod sink;
pub(crate) mod write;

pub use description::{Field, Kind, Layout, Role};
pub use device_copy::DeviceCopy;
pub(crate) use name::{Argument, Identity};
pub use name::{Name, Param};
pub use scalar::Scalar;
pub use sink::{Reach, Sink};

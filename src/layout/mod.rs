//! Descriptions of how a type is laid out for a device.
//!
//! The derive writes these descriptions. You need this module only to implement
//! [`DeviceCopy`](trait@DeviceCopy) by hand.
//!
//! ```
//! use devcopy::DeviceCopy;
//! use devcopy::layout::{Kind, Scalar};
//!
//! let Kind::Array { element, len } = <[f32; 3]>::LAYOUT.kind() else {
//!     unreachable!();
//! };
//! assert_eq!(len, 3);
//! assert!(matches!(element.kind(), Kind::Scalar(Scalar::F32)));
//! ```

mod builtin;
pub(crate) mod c_name;
mod code;
mod description;
mod device_copy;
pub(crate) mod fp8;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(miri)))]
mod masked;
mod name;
pub(crate) mod opaque;
mod pointer;
mod scalar;
mod sink;
mod summary;
pub(crate) mod tuple;
pub(crate) mod variant;
mod walk;
pub(crate) mod write;

pub use description::{Field, Kind, Layout, Role};
pub use device_copy::DeviceCopy;
pub(crate) use name::{Argument, Identity, TypeKey};
pub use name::{Name, Param};
pub use pointer::{DevicePtr, DevicePtrMut};
pub use scalar::Scalar;
pub use sink::{Reach, Sink};
pub(crate) use tuple::for_each_tuple;
pub use variant::Variant;

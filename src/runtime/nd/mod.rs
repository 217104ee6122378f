//! Arrays of any rank: extents and strides over the memory of a buffer or a view.
//!
//! | File | Job |
//! |---|---|
//! | `shape.rs` | The arithmetic of extents and strides. It knows no memory. |
//! | `view.rs`, `buffer.rs` | The borrowing type and the owning type. |
//! | `copy.rs` | Copies between layouts. |
//! | `ndarray.rs` | Transfers from and to that crate's arrays. |

mod buffer;
mod copy;
#[cfg(feature = "ndarray")]
mod ndarray;
mod shape;
mod view;

pub use buffer::NdBuffer;
pub use shape::Order;
use static_assertions::{assert_impl_all, assert_not_impl_any};
pub use view::{GlobalNd, GlobalNdMut, NdView};

assert_impl_all!(NdBuffer<f32, 2>: Send, Sync);
assert_impl_all!(GlobalNd<f32, 2>: Send, Sync, Copy);
assert_impl_all!(GlobalNdMut<f32, 2>: Send, Sync);
assert_not_impl_any!(GlobalNdMut<f32, 2>: Clone);

//! The typed memory that users hold: owners, the views that borrow from them, and maps.

pub mod access;
mod buffer;
mod external;
mod local;
mod locate;
mod map;
mod opaque;
mod operand;
mod pointer;
mod table;
pub mod usm;
mod variable;
mod view;

pub use buffer::Buffer;
pub(crate) use buffer::assert_all_sent;
pub use external::ExternalBuffer;
pub use local::Local;
pub use locate::{Location, locate};
pub use map::{Map, MapMut, MapOut};
pub use operand::{DeviceArray, Source, Target};
use static_assertions::{assert_eq_size, assert_impl_all, assert_not_impl_any};
pub use table::Table;
pub use usm::Usm;
pub use variable::Variable;
pub(crate) use variable::assert_variable;
pub use view::{
    Global, GlobalArray, GlobalArrayMut, GlobalMut, GlobalOne, GlobalOneMut, GlobalOut,
    GlobalShared, View,
};

assert_impl_all!(Buffer<f32>: Send, Sync);
assert_impl_all!(Usm<f32, usm::Shared>: Send, Sync);
assert_impl_all!(Variable<f32>: Send, Sync);
assert_impl_all!(Global<f32>: Send, Sync, Copy);
assert_impl_all!(GlobalMut<f32>: Send, Sync);
assert_impl_all!(GlobalShared<f32>: Copy);
assert_not_impl_any!(Buffer<f32>: Clone);
assert_not_impl_any!(GlobalMut<f32>: Clone);
assert_not_impl_any!(GlobalOut<f32>: Clone);
assert_not_impl_any!(GlobalShared<f32>: Send, Sync);
assert_eq_size!(Global<f32>, Option<Global<f32>>, Buffer<f32>, [u64; 3]);

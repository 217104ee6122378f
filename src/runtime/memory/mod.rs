//! Memory. One [`Allocation`] lies beneath every owner, and one [`Region`] beneath every view.

pub mod access;
mod allocation;
mod buffer;
mod claims;
mod heap;
mod host;
mod local;
mod locate;
mod map;
mod operand;
mod pointer;
mod reach;
mod region;
mod retired;
mod stream;
mod table;
mod tracker;
pub mod usm;
mod view;

pub(crate) use allocation::{Allocation, MAX_ALIGN, Request};
pub use buffer::Buffer;
pub(crate) use buffer::assert_all_sent;
pub(crate) use claims::Claim;
pub(crate) use heap::Heap;
pub(crate) use host::{unpack_all, with_capacity};
pub use local::Local;
pub use locate::{Location, locate};
pub use map::{Map, MapMut, MapOut};
pub use operand::{Source, Target};
pub(crate) use region::Region;
use static_assertions::{assert_eq_size, assert_impl_all, assert_not_impl_any};
pub use table::Table;
pub(crate) use tracker::{LongRuns, Tracker, recycle};
pub use usm::Usm;
pub use view::{
    Global, GlobalArray, GlobalArrayMut, GlobalMut, GlobalOne, GlobalOneMut, GlobalOut,
    GlobalShared, View,
};

assert_impl_all!(Buffer<f32>: Send, Sync);
assert_impl_all!(Usm<f32, usm::Shared>: Send, Sync);
assert_impl_all!(Global<f32>: Send, Sync, Copy);
assert_impl_all!(GlobalMut<f32>: Send, Sync);
assert_impl_all!(GlobalShared<f32>: Copy);
assert_not_impl_any!(Buffer<f32>: Clone);
assert_not_impl_any!(GlobalMut<f32>: Clone);
assert_not_impl_any!(GlobalOut<f32>: Clone);
assert_not_impl_any!(GlobalShared<f32>: Send, Sync);
assert_eq_size!(Global<f32>, Option<Global<f32>>, Buffer<f32>, [u64; 3]);

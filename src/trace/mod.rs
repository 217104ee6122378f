#![doc = include_str!("../../docs/kernels-in-rust.md")]

// A closure becomes a kernel in four stages.
//
// 1. `symbol` gives the closure a symbol for each field of the functor, from the field's `place`.
//    `types` has the symbols that are more than numbers.
// 2. Each operation on a symbol (`value`, `control`, `memory` and `group`) appends lines of C to
//    the thread's `recorder`.
// 3. `listing` drops the unused lines and prints the others.
// 4. `kernel` adds `helpers.h` and the workarounds in `mesa`, and builds the source. The argument
//    that every such kernel is sound is in `Traced::build`.
//
// `coverage` watches stage 2, and gives the kernel a rule for its range. `debug` records messages
// in stage 2, and gives the kernel the means to send them to the host.
//
// `algorithms` is written in the traced language, as a user's code would be.

mod algorithms;
mod control;
mod coverage;
mod debug;
mod fast_math;
mod group;
mod kernel;
mod listing;
mod memory;
mod mesa;
mod place;
mod recorder;
mod spelling;
mod symbol;
pub mod types;
mod unsafe_kernel;
mod value;
mod words;

pub use algorithms::{
    Compact, Indexed, Input, Map, NoValues, RadixSort, Reduce, Scan, Scatter, Sort,
};
pub use control::{
    Break, branch, breakable, fold, repeat, repeat_in_batches, select, when, while_loop,
};
#[doc(hidden)]
pub use debug::{fail as __fail, is_checked as __is_checked, print_line as __print_line};
pub use debug::{kernel_assert, kernel_debug_assert, kernel_println};
pub use devcopy_derive::Trace;
pub use group::{Atomics, Group, Reader, Uniform, Writer};
pub use kernel::Traced;
pub use memory::{
    Atomic, AtomicInteger, Grid, Iter, Mut, NdSlice, Out, Own, ReadAnywhere, Shareable, Slice,
    SliceMode, WriteAnywhere, global_id, once, range,
};
#[doc(hidden)]
pub use place::Place;
#[doc(hidden)]
pub use symbol::zeros;
pub use symbol::{Element, Sym, Trace, constant};
pub use types::enums::{Enum, Variant};
pub use unsafe_kernel::UnsafeTraced;
#[doc(hidden)]
pub use value::Visitor;
pub use value::{Bits, Float, Integer, Number, Primitive, PrivateArray, Val, Value, pick, val};
pub use value::{IntoIndex, Literal, lit};

static_assertions::assert_not_impl_any!(Val<f32>: Send, Sync);
static_assertions::assert_not_impl_any!(Group: Clone, Send);
static_assertions::assert_not_impl_any!(Sym<crate::runtime::GlobalMut<f32>>: Clone, Send);
static_assertions::assert_not_impl_any!(Reader<Val<f32>>: Clone, Send);
static_assertions::assert_not_impl_any!(Writer<Val<f32>>: Clone, Send);
static_assertions::assert_impl_all!(Scan<f32>: Send, Sync);

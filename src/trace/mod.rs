//! Kernels that are written as Rust closures, with no C and no `unsafe`, for CUDA and OpenCL.
//!
//! [`Kernel::trace`](crate::Kernel::trace) calls your closure once, on the host, with *symbols*:
//! placeholders for the values that only the device will have. Each operation on a symbol is
//! recorded, and the record becomes the kernel's C source. This is called *tracing*.
//!
//! ```
//! use devcopy::{Context, Global, GlobalMut, Kernel};
//!
//! type Saxpy<'a> = (f32, Global<'a, f32>, GlobalMut<'a, f32>);
//!
//! let context = Context::new()?;
//! let saxpy = Kernel::<Saxpy>::trace(&context, |(alpha, x, y)| {
//!     // Work-item (thread) `i` gets element `i` of both views.
//!     y.iter_mut().zip(x).for_each(|(mut y, x)| *y += alpha * x);
//! })?;
//!
//! let x = context.buffer_from(&[1.0, 2.0])?;
//! let mut y = context.buffer_from(&[0.5, 0.5])?;
//! saxpy.run(&context.queue()?, (2.0, x.view(), y.view_mut()))?;
//! assert_eq!(y.to_vec()?, [2.5, 4.5]);
//! # Ok::<(), devcopy::Error>(())
//! ```
//!
//! | To | Use | In the manual |
//! |---|---|---|
//! | trace a kernel, and set its options | [`Traced`], [`UnsafeTraced`] | [Kernels in Rust] |
//! | give each work-item its elements | [`Slice`], [`Iter`], [`Grid`] | [Kernels in Rust] |
//! | compute with numbers | [`Val`], [`val`], [`PrivateArray`] | [Control flow] |
//! | branch and loop | [`select`], [`branch`], [`repeat`], [`fold`] | [Control flow] |
//! | use structs, enums and vectors | [`Trace`](macro@Trace), [`Sym`], [`types`] | [Types] |
//! | work on N-dimensional views | [`NdSlice`] | [Views] |
//! | use `__shared__` memory and barriers | [`Group`], [`Writer`], [`Reader`] | [Groups] |
//! | print and assert | [`kernel_println!`], [`kernel_assert!`] | [Debugging] |
//! | map, reduce or scan a buffer | [`Map`], [`Reduce`], [`Scan`] | [Algorithms] |
//! | filter or sort | [`Compact`], [`Scatter`], [`RadixSort`], [`Sort`] | [Algorithms] |
//!
//! [Kernels in Rust]: crate::manual::kernels_in_rust
//! [Control flow]: crate::manual::traced_control
//! [Types]: crate::manual::traced_types
//! [Views]: crate::manual::traced_views
//! [Groups]: crate::manual::traced_groups
//! [Debugging]: crate::manual::traced_debugging
//! [Algorithms]: crate::manual::algorithms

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
#[cfg(fuzzing)]
mod fuzzing;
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
/// Lets a kernel in Rust use your own struct or enum.
///
/// ```
/// use devcopy::trace::{Sym, Trace, Traced};
/// use devcopy::{DeviceCopy, GlobalMut};
///
/// #[derive(DeviceCopy, Trace)]
/// #[repr(C)]
/// struct Point {
///     x: f32,
///     y: f32,
/// }
///
/// // Turns each point by 90 degrees. `Sym<Point>` has the same fields, each a `Val<f32>`.
/// let traced = Traced::<GlobalMut<Point>>::new(|points| {
///     points.iter_mut().for_each(|mut p| *p = Sym::<Point> { x: -p.y, y: p.x });
/// })?;
/// assert!(traced.to_string().contains(".x = -"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [types in Rust kernels](crate::manual::traced_types).
///
/// # What is derived
pub use devcopy_derive::Trace;
pub use group::{Atomics, Group, IntoUniform, Reader, Uniform, Writer};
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

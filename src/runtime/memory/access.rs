//! Types that say who may read and write memory. These types are the parameters of
//! [`Buffer`](crate::Buffer) and [`View`](crate::View), so a forbidden access does not compile.
//!
//! ```
//! use devcopy::access::{ReadOnly, WriteOnly};
//! use devcopy::{Buffer, Context};
//!
//! let context = Context::new()?;
//! // The host may only write this buffer, and kernels may only read it.
//! let mut input: Buffer<u32, WriteOnly, ReadOnly> = context.buffer(2)?.restrict();
//! input.write(0, &[1, 2])?;
//!
//! let mut output = context.buffer(2)?;
//! context.queue()?.copy(input.view(), &mut output)?;
//! assert_eq!(output.to_vec()?, [1, 2]);
//! # Ok::<(), devcopy::Error>(())
//! ```
//!
//! The manual has more under [buffers and views](crate::manual::memory).

use std::marker::PhantomData;

/// Neither reading nor writing.
#[derive(Clone, Copy, Debug)]
pub enum NoAccess {}

/// Reading alone.
#[derive(Clone, Copy, Debug)]
pub enum ReadOnly {}

/// Writing alone.
#[derive(Debug)]
pub enum WriteOnly {}

/// Reading and writing.
#[derive(Debug)]
pub enum ReadWrite {}

/// Reading and writing through views that may alias. Like `&Cell`, such views stay on one thread.
#[derive(Clone, Copy, Debug)]
pub struct SharedWrite(PhantomData<*const ()>);

/// Reading a [`Table`](crate::Table), and writing through the views in it.
///
/// The table may hold [`SharedWrite`] views, so a view with this mode stays on one thread. The
/// table itself may move between threads.
#[derive(Debug)]
pub struct WriteThrough(PhantomData<*const ()>);

/// What the host or a kernel may do with a buffer.
pub trait Access: sealed::Sealed {}

/// An [`Access`] that allows reading.
#[diagnostic::on_unimplemented(
    message = "memory with `{Self}` access cannot be read",
    label = "not readable"
)]
pub trait Readable: Access {}

/// An [`Access`] that allows writing.
#[diagnostic::on_unimplemented(
    message = "memory with `{Self}` access cannot be written",
    label = "not writable"
)]
pub trait Writable: Access {}

impl Access for NoAccess {}
impl Access for ReadOnly {}
impl Access for WriteOnly {}
impl Access for ReadWrite {}
impl Readable for ReadOnly {}
impl Readable for ReadWrite {}
impl Writable for WriteOnly {}
impl Writable for ReadWrite {}

/// What a kernel may do through a view.
pub trait Mode: sealed::Sealed {}

impl Mode for ReadOnly {}
impl Mode for WriteOnly {}
impl Mode for ReadWrite {}
impl Mode for SharedWrite {}
impl Mode for WriteThrough {}

/// The length of a view that is known only at run time.
#[derive(Clone, Copy, Debug)]
pub enum AnyLen {}

/// The length of a view that has exactly `N` elements.
#[derive(Clone, Copy, Debug)]
pub enum Len<const N: usize> {}

/// [`AnyLen`] or [`Len`].
pub trait Length: sealed::Length {}

impl Length for AnyLen {}
impl<const N: usize> Length for Len<N> {}

pub(crate) mod sealed {
    use super::{AnyLen, Len, NoAccess, ReadOnly, ReadWrite, SharedWrite, WriteOnly, WriteThrough};

    pub trait Sealed {
        /// The name in C of a view with this mode.
        const VIEW: &str;
        const READS: bool;
        const WRITES: bool;
        /// Whether a view of this mode writes through the views that it points to.
        const THROUGH: bool;
    }

    macro_rules! modes {
        ($($mode:ty: $view:literal, $reads:literal, $writes:literal, $through:literal;)*) => {$(
            impl Sealed for $mode {
                const VIEW: &str = $view;
                const READS: bool = $reads;
                const WRITES: bool = $writes;
                const THROUGH: bool = $through;
            }
        )*};
    }

    modes! {
        NoAccess: "", false, false, false;
        ReadOnly: "Global", true, false, false;
        WriteOnly: "GlobalOut", false, true, false;
        ReadWrite: "GlobalMut", true, true, false;
        SharedWrite: "GlobalShared", true, true, false;
        WriteThrough: "GlobalThrough", true, false, true;
    }

    pub trait Length {
        const FIXED: Option<usize>;
    }

    impl Length for AnyLen {
        const FIXED: Option<usize> = None;
    }

    impl<const N: usize> Length for Len<N> {
        const FIXED: Option<usize> = Some(N);
    }
}

//! The modes of a [`Slice`](super::Slice), which say what a kernel may do with its elements.

use std::marker::PhantomData;

use super::element::Single;
use super::{Mut, Out};
use crate::runtime::access::{ReadOnly, ReadWrite, SharedWrite, WriteOnly};
use crate::trace::{Element, Sym};

/// The mode of a slice that one work-item has to itself. `M` is the mode of the whole view.
///
/// Like a `&[Cell<T>]`, such a slice is `Copy`.
#[derive(Debug)]
pub struct Own<M>(PhantomData<M>);

impl<M> Clone for Own<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Own<M> {}

/// The mode of any slice.
pub trait SliceMode: sealed::Sealed + 'static {}

impl<M: sealed::Sealed + 'static> SliceMode for M {}

/// The mode of a slice that can be shared out among work-items.
pub trait Shareable: SliceMode + Sized {
    /// The mode of one work-item's part of the slice.
    type Part: 'static;
    /// What a work-item is given for one element: the element's value, a [`Mut`] or an [`Out`].
    type Item<T: Element>;

    /// Makes the item for `element`.
    #[doc(hidden)]
    fn item<T: Element>(element: Single<T>) -> Self::Item<T>;
}

/// The mode of a slice that can be read at any index.
#[diagnostic::on_unimplemented(
    message = "a slice in the mode `{Self}` cannot be read at any index",
    label = "other work-items may be writing it, or it is write-only",
    note = "take this work-item's share with `iter_mut`, or give up writing with `into_read`"
)]
pub trait ReadAnywhere: sealed::Sealed {}

/// The mode of a slice that can be written at any index.
#[diagnostic::on_unimplemented(
    message = "a slice in the mode `{Self}` cannot be written at any index",
    label = "not this work-item's own",
    note = "take this work-item's share with `iter_mut`, `rows` or `tiles`, or use `into_atomic`"
)]
pub trait WriteAnywhere: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        /// Whether the slice is writable, and has yet to be shared out among the work-items.
        const IS_EXCLUSIVE: bool = false;
    }
}

impl sealed::Sealed for ReadWrite {
    const IS_EXCLUSIVE: bool = true;
}

impl sealed::Sealed for WriteOnly {
    const IS_EXCLUSIVE: bool = true;
}

impl sealed::Sealed for ReadOnly {}
impl sealed::Sealed for SharedWrite {}
impl<M> sealed::Sealed for Own<M> {}

impl ReadAnywhere for ReadOnly {}
impl ReadAnywhere for Own<ReadWrite> {}
impl WriteAnywhere for Own<ReadWrite> {}
impl WriteAnywhere for Own<WriteOnly> {}

impl Shareable for ReadOnly {
    type Part = Self;
    type Item<T: Element> = Sym<T>;

    fn item<T: Element>(element: Single<T>) -> Sym<T> {
        element.load()
    }
}

impl Shareable for ReadWrite {
    type Part = Own<Self>;
    type Item<T: Element> = Mut<T>;

    fn item<T: Element>(element: Single<T>) -> Mut<T> {
        Mut::new(element)
    }
}

impl Shareable for WriteOnly {
    type Part = Own<Self>;
    type Item<T: Element> = Out<T>;

    fn item<T: Element>(element: Single<T>) -> Out<T> {
        Out(element)
    }
}

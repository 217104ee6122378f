//! The modes of a [`Slice`](super::Slice), which say what a kernel may do with its elements.

use std::marker::PhantomData;

use super::element::Single;
use super::{Mut, Out};
use crate::runtime::access::{ReadOnly, ReadWrite, SharedWrite, WriteOnly, WriteThrough};
use crate::trace::{Element, Sym};

/// The mode of a slice that one work-item has to itself, such as its row of a
/// [`Grid`](super::Grid). `M` is the mode of the whole view.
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
#[diagnostic::on_unimplemented(
    message = "a slice in the mode `{Self}` cannot be shared out among work-items",
    label = "not a `Global`, a `GlobalMut` or a `GlobalOut`",
    note = "a work-item's own part has `get` and `set`, and an atomic slice has `fetch_add` and \
            the like"
)]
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
    note = "for a `GlobalMut`, take this work-item's share with `iter_mut`, `rows` or `tiles`, or \
            give up writing with `into_read`",
    note = "a `GlobalOut` is never read: make the field a `GlobalMut`"
)]
pub trait ReadAnywhere: sealed::Sealed {}

/// The mode of a slice that can be written at any index.
#[diagnostic::on_unimplemented(
    message = "a slice in the mode `{Self}` cannot be written at any index",
    label = "not this work-item's own",
    note = "take this work-item's share with `iter_mut`, `rows` or `tiles`, or use `into_atomic`",
    note = "a `Global` is never written: make the field a `GlobalMut` or a `GlobalOut`"
)]
pub trait WriteAnywhere: sealed::Sealed {}

// Other crates cannot name the next traits. A method has one of them in its own `where` clause,
// because only there does rustc print the trait's message, which says what to do.

#[diagnostic::on_unimplemented(
    message = "`iter` is for a read-only slice, and this one has the mode `{Self}`",
    label = "not a `Global`",
    note = "for a `GlobalMut` or a `GlobalOut`, call `iter_mut`",
    note = "to only read a `GlobalMut`, call `into_read` first",
    note = "to go through a work-item's own part, call `get` inside `repeat` or `fold`"
)]
pub trait IsReadOnly: sealed::Sealed {}

#[diagnostic::on_unimplemented(
    message = "a slice in the mode `{Self}` cannot be shared out for writing",
    label = "not a `GlobalMut` or a `GlobalOut`",
    note = "for a `Global`, call `iter`, or make the field a `GlobalMut`",
    note = "to go through a work-item's own part, call `set` inside `repeat`"
)]
pub trait IsExclusive: Shareable {}

#[diagnostic::on_unimplemented(
    message = "a slice in the mode `{Self}` cannot change its mode",
    label = "not a `GlobalMut`",
    note = "make the field a `GlobalMut`, and change its mode before you share it out"
)]
pub trait IsReadWrite: sealed::Sealed {}

#[diagnostic::on_unimplemented(
    message = "a view in the mode `{Self}` must be shared out before a work-item takes a row of it",
    label = "two work-items could take the same row",
    note = "share it out with `rows_along`, or call `into_read` or `into_atomic` first"
)]
pub trait MayAlias: sealed::Sealed {}

#[diagnostic::on_unimplemented(
    message = "a slice in the mode `{Self}` has no atomics",
    label = "not an atomic slice",
    note = "call `into_atomic` on a `GlobalMut` before you share it out, or make the field a \
            `GlobalShared`"
)]
pub trait IsAtomic: sealed::Sealed {}

#[diagnostic::on_unimplemented(
    message = "a slice in the mode `{Self}` is no table",
    label = "not from `Table::view` or `Table::view_mut`"
)]
pub trait IsTable: SliceMode {}

#[diagnostic::on_unimplemented(
    message = "a slice in the mode `{Self}` has no entries that any work-item may take",
    label = "not from `Table::view`",
    note = "share out a table with writable views by `entries` or `group.entry`"
)]
pub trait IsReadOnlyTable: IsTable {}

impl IsTable for ReadOnly {}
impl IsTable for WriteThrough {}
impl IsReadOnlyTable for ReadOnly {}
impl IsAtomic for SharedWrite {}
impl IsReadOnly for ReadOnly {}
impl IsExclusive for ReadWrite {}
impl IsExclusive for WriteOnly {}
impl IsReadWrite for ReadWrite {}
impl MayAlias for ReadOnly {}
impl MayAlias for SharedWrite {}
impl<M> MayAlias for Own<M> {}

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

impl sealed::Sealed for WriteThrough {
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
        element.read()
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

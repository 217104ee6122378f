//! What a kernel may do with a slice, and what it is handed for one element.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::Slice;
use crate::runtime::access::{ReadOnly, ReadWrite, WriteOnly};
use crate::trace::{Element, Sym};

/// The mode of a slice that one work-item has to itself. `M` is that of the view that it came from.
#[derive(Debug)]
pub struct Own<M>(PhantomData<M>);

/// The mode of a slice that can be shared out among work-items.
pub trait Shareable: sealed::Sealed + Sized + 'static {
    /// The mode of a work-item's share.
    type Part: 'static;
    /// What a work-item is handed for one element: its value, a [`Mut`] or an [`Out`].
    type Item<T: Element>;

    /// `element` is one element, which exists.
    #[doc(hidden)]
    fn hand<T: Element>(element: sealed::One<T>) -> Self::Item<T>;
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

pub(super) mod sealed {
    pub trait Sealed {
        const WRITES: bool = true;
    }

    pub struct One<T>(pub(in crate::trace) super::Slice<T, ()>);
}

impl sealed::Sealed for ReadOnly {
    const WRITES: bool = false;
}

impl sealed::Sealed for ReadWrite {}
impl sealed::Sealed for WriteOnly {}
impl<M> sealed::Sealed for Own<M> {}

impl ReadAnywhere for ReadOnly {}
impl ReadAnywhere for Own<ReadWrite> {}
impl WriteAnywhere for Own<ReadWrite> {}
impl WriteAnywhere for Own<WriteOnly> {}

impl Shareable for ReadOnly {
    type Part = Self;
    type Item<T: Element> = Sym<T>;

    fn hand<T: Element>(element: sealed::One<T>) -> Sym<T> {
        element.0.load(0.into())
    }
}

impl Shareable for ReadWrite {
    type Part = Own<Self>;
    type Item<T: Element> = Mut<T>;

    fn hand<T: Element>(element: sealed::One<T>) -> Mut<T> {
        let value = element.0.load(0.into());
        Mut {
            element: element.0,
            loaded: value,
            value,
        }
    }
}

impl Shareable for WriteOnly {
    type Part = Own<Self>;
    type Item<T: Element> = Out<T>;

    fn hand<T: Element>(element: sealed::One<T>) -> Out<T> {
        Out(element.0)
    }
}

/// An element that this work-item alone reads and writes. Use it as a `&mut Sym<T>`.
///
/// The scalars that have changed are stored when it is dropped.
pub struct Mut<T: Element> {
    element: Slice<T, ()>,
    loaded: Sym<T>,
    value: Sym<T>,
}

impl<T: Element> Deref for Mut<T> {
    type Target = Sym<T>;

    fn deref(&self) -> &Sym<T> {
        &self.value
    }
}

impl<T: Element> DerefMut for Mut<T> {
    fn deref_mut(&mut self) -> &mut Sym<T> {
        &mut self.value
    }
}

impl<T: Element> Drop for Mut<T> {
    fn drop(&mut self) {
        self.element.store(0.into(), self.value, Some(self.loaded));
    }
}

/// An element that this work-item alone writes. If it is not set, it keeps what it held.
pub struct Out<T>(Slice<T, ()>);

impl<T: Element> Out<T> {
    /// Stores `value`. This may be done inside a branch.
    pub fn set(&self, value: impl Into<Sym<T>>) {
        self.0.store(0.into(), value.into(), None);
    }
}

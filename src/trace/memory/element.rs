//! One element of a writable slice, which one work-item has to itself.

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::Slice;
use crate::trace::recorder;
use crate::trace::{Element, Sym, val};

/// A slice of exactly one element, which is known to exist.
///
/// The type is public only because [`Shareable`](super::Shareable) mentions it. Other crates can
/// neither name it nor make one.
#[derive(Debug)]
pub struct Single<T>(pub(super) Slice<T, ()>);

impl<T: Element> Single<T> {
    pub(super) fn read(&self) -> Sym<T> {
        self.0.read(val(0))
    }
}

/// An element of a `GlobalMut` that this work-item alone reads and writes. Use it as a
/// `&mut Sym<T>`.
///
/// It comes from [`Slice::iter_mut`], and [`Iter`](super::Iter) has an example. The scalars that
/// have changed are stored when the `Mut` is dropped.
pub struct Mut<T: Element> {
    element: Single<T>,
    /// The value that is still in memory.
    loaded: Sym<T>,
    value: Sym<T>,
    /// The first line of the kernel that follows the load.
    since: usize,
}

impl<T: Element> Mut<T> {
    pub(super) fn new(element: Single<T>) -> Self {
        let loaded = element.read();
        Self {
            element,
            loaded,
            value: loaded,
            since: recorder::with(|recorder| recorder.next_line()),
        }
    }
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
        if recorder::with(|recorder| recorder.may_have_left_since(self.since)) {
            recorder::fail("a `Break` would skip the store of a `Mut`: drop the `Mut` before it");
        }
        self.element.0.write(val(0), self.value, Some(self.loaded));
    }
}

impl<T: Element> fmt::Debug for Mut<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mut").finish_non_exhaustive()
    }
}

/// An element of a `GlobalOut` that this work-item alone writes. An element that is not set keeps
/// its old value.
///
/// It comes from [`Slice::iter_mut`], and [`Slice`] has an example.
pub struct Out<T>(pub(super) Single<T>);

impl<T: Element> Out<T> {
    /// Stores `value`. This may be done inside a branch.
    pub fn set(&self, value: impl Into<Sym<T>>) {
        let Single(element) = &self.0;
        element.write(val(0), value.into(), None);
    }
}

impl<T> fmt::Debug for Out<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Out").finish_non_exhaustive()
    }
}

//! [`Slice`], and the loads and stores that reach its elements.

use std::fmt;
use std::marker::PhantomData;

use super::mode::{IsExclusive, IsReadOnly, IsReadWrite};
use super::{Iter, ReadAnywhere, WriteAnywhere};
use crate::layout::Scalar;
use crate::runtime::access::{ReadOnly, ReadWrite, WriteOnly};
use crate::trace::control::guarded;
use crate::trace::debug::check;
use crate::trace::recorder::{self, Leaf, Varies};
use crate::trace::symbol::{self, Place};
use crate::trace::types::element;
use crate::trace::{Element, IntoIndex, Sym, Trace, Val, select, val};

/// A view of global memory, or a part of a view, as a kernel in Rust sees it. It stands in for a
/// pointer parameter, and checks every index.
///
/// ```
/// use devcopy::{Global, GlobalOut, trace::Traced};
///
/// // Computes `y[i] = x[i + 1] - x[i]`. A read past the end gives the fallback.
/// let traced = Traced::<(Global<f32>, GlobalOut<f32>)>::new(|(x, y)| {
///     let items = y.iter_mut().enumerate();
///     items.for_each(|(i, y)| y.set(x.get_or(i + 1, 0.5) - x.get(i)));
/// })?;
/// assert!(traced.to_string().contains("0.5f"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// To write a slice, first *share it out*: a call such as [`iter_mut`](Self::iter_mut) consumes the
/// slice, and gives each work-item a part of its own. The mode `M` says what is allowed.
///
/// | `M` | Comes from | Allows |
/// |---|---|---|
/// | `ReadOnly` | `Global` | Reading at any index. The slice is `Copy`. |
/// | `ReadWrite`, `WriteOnly` | `GlobalMut`, `GlobalOut` | Sharing out among work-items, once. |
/// | [`Own`](super::Own) | sharing out | Writing at any index, and reading unless write-only. |
/// | `SharedWrite` | `GlobalShared`, [`into_atomic`] | Atomics at any index. The slice is `Copy`. |
/// | `WriteThrough` | `Table::view_mut` | Sharing out the entries, once. |
///
/// [`into_atomic`]: Self::into_atomic
///
/// The manual has more under [views in Rust kernels](crate::manual::traced_views).
pub struct Slice<T, M> {
    /// The view's pointer. The slice may be used only inside the block that made this leaf.
    pointer: Leaf,
    /// For each `i` below `len`, `start + i * stride` is an index of the view.
    start: Val<usize>,
    stride: Val<usize>,
    len: Val<usize>,
    /// The length of the longest part that was shared out with this one, or else `len`. All the
    /// work-items may run the same code, so checked mode accepts any index below this limit.
    limit: Val<usize>,
    types: PhantomData<(*const T, M)>,
}

impl<T, M: Copy> Clone for Slice<T, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, M: Copy> Copy for Slice<T, M> {}

impl<T, M> fmt::Debug for Slice<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slice")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

impl<T, M> Slice<T, M> {
    /// The number of elements.
    pub fn len(&self) -> Val<usize> {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> Val<bool> {
        self.len.eq(0)
    }
}

// `T: Element` is a bound of each method, because only there does rustc print the trait's advice.
impl<T: Trace, M> Slice<T, M> {
    /// Returns the element at `index`, or zeros if there is no such element.
    #[track_caller]
    pub fn get(&self, index: impl IntoIndex) -> Sym<T>
    where
        T: Element,
        M: ReadAnywhere,
    {
        self.get_or(self.checked(index), symbol::zeros::<T>())
    }

    /// Returns the element at `index`, or `fallback` if there is no such element.
    #[track_caller]
    pub fn get_or(&self, index: impl IntoIndex, fallback: impl Into<Sym<T>>) -> Sym<T>
    where
        T: Element,
        M: ReadAnywhere,
    {
        recorder::locate();
        let index = index.into_index();
        self.load_or(self.contains(index), index, fallback.into())
    }

    /// Stores `value` at `index`. Does nothing if there is no such element.
    #[track_caller]
    pub fn set(&self, index: impl IntoIndex, value: impl Into<Sym<T>>)
    where
        T: Element,
        M: WriteAnywhere,
    {
        let index = self.checked(index);
        let value = value.into();
        guarded(self.contains(index), || self.write(index, value, None));
    }

    /// Gives the value of element `i` to work-item `i`.
    pub fn iter<'a>(self) -> Iter<'a, Sym<T>>
    where
        T: Element,
        M: IsReadOnly,
    {
        self.into_mode::<ReadOnly>().into()
    }

    /// Gives element `i` to work-item `i`: as a [`Mut`](super::Mut), or as an [`Out`](super::Out)
    /// if the slice is write-only.
    pub fn iter_mut<'a>(self) -> Iter<'a, M::Item<T>>
    where
        T: Element,
        M: IsExclusive,
    {
        self.into()
    }
}

// These methods serve tables too, whose entries are no `Element`s.
impl<T, M> Slice<T, M> {
    /// Returns `index`, which checked mode reports if it is out of range.
    #[track_caller]
    pub(super) fn checked(&self, index: impl IntoIndex) -> Val<usize> {
        recorder::locate();
        let index = index.into_index();
        check::index_below(index, self.limit, self.len);
        index
    }

    /// The same part, among whose siblings the longest has `limit` elements.
    pub(in crate::trace) fn with_limit(self, limit: impl Into<Val<usize>>) -> Self {
        let limit = limit.into();
        Self { limit, ..self }
    }

    /// The bounds check of every access at an index of the user's.
    pub(super) fn contains(&self, index: Val<usize>) -> Val<bool> {
        index.is_index_of(self.len)
    }

    /// The elements from `start` to `end`, which must be in order and at most the length.
    pub(in crate::trace) fn between(&self, start: Val<usize>, end: Val<usize>) -> Self {
        let len = if end.upper_bound() <= u32::MAX.into() {
            (end.cast::<u32>() - start.cast::<u32>()).into_index()
        } else {
            end - start
        };
        recorder::with(|recorder| {
            let formulas = &mut recorder.coverage.formulas;
            formulas.define_ceiling(len.leaf(), self.len.leaf());
        });
        Self {
            start: self.view_index(start),
            len,
            limit: len,
            ..*self
        }
    }

    /// Who alone has the view, if the mode is exclusive: the whole launch (`Never`), one group or
    /// one work-item.
    pub(in crate::trace) fn holder(&self) -> Varies {
        recorder::with(|recorder| {
            let node = recorder.node(self.pointer);
            node.map_or(Varies::Never, |node| node.holder)
        })
    }

    /// The whole of the view that lies at `place` in the functor.
    pub(super) fn bind(place: &Place<'_>) -> Self {
        let pointer = place.leaf(".ptr", Scalar::U64);
        let len = Val::from_leaf(place.leaf(".len", Scalar::U64));
        Self {
            pointer,
            start: val(0),
            stride: val(1),
            len,
            limit: len,
            types: PhantomData,
        }
    }

    /// The `len` elements at `start + i * stride`, for use inside the innermost block only.
    ///
    /// The caller must ensure that in this block those elements exist, and may be used as the mode
    /// `N` allows. If the part `is_writable`, a value that is read from it never counts as uniform.
    pub(super) fn part<N>(
        &self,
        start: Val<usize>,
        stride: impl Into<Val<usize>>,
        len: Val<usize>,
        is_writable: bool,
    ) -> Slice<T, N> {
        let pointer = recorder::with(|recorder| {
            let (text, varies) = recorder.spell(self.pointer);
            let varies = if is_writable { Varies::ByItem } else { varies };
            recorder.leaf(Scalar::U64, text, varies)
        });
        Slice {
            pointer,
            start: self.view_index(start),
            stride: self.stride.times(stride),
            len,
            limit: len,
            types: PhantomData,
        }
    }

    /// The same elements, reached from a new pointer to the first of them. That saves a GPU an
    /// addition in each access.
    pub(in crate::trace) fn rebased(self) -> Self {
        // An empty slice may start anywhere, but the new pointer must stay in the view.
        let start = select(self.len.gt(0), self.start, val(0));
        let pointer = recorder::with(|recorder| {
            let name = recorder.fresh_name("p");
            let template = format!("DEVCOPY_TYPEOF($0 + 0) const {name} = $0 + $1;");
            let (text, varies) = recorder.expand(&template, &[self.pointer, start.leaf()]);
            recorder.statement(&text, &[]);
            recorder.leaf(Scalar::U64, name, varies)
        });
        Self {
            pointer,
            start: val(0),
            ..self
        }
    }

    /// The same elements in another mode.
    pub(super) fn into_mode<N>(self) -> Slice<T, N> {
        Slice {
            pointer: self.pointer,
            start: self.start,
            stride: self.stride,
            len: self.len,
            limit: self.limit,
            types: PhantomData,
        }
    }

    /// Converts an index of this slice into an offset from its pointer.
    fn view_index(&self, index: Val<usize>) -> Val<usize> {
        self.start + index.times(self.stride)
    }

    /// The operands with which the template `$0[$1]` is element `index`.
    pub(super) fn address(&self, index: Val<usize>) -> [Leaf; 2] {
        [self.pointer, self.view_index(index).leaf()]
    }
}

impl<T: Element, M> Slice<T, M> {
    /// Reads element `index`, which must exist, and which no other work-item may write.
    pub(super) fn read(&self, index: Val<usize>) -> Sym<T> {
        element::load::<T>(self.address(index))
    }

    /// Like [`read`](Self::read) where `exists` holds, and returns `fallback` elsewhere.
    pub(super) fn load_or(&self, exists: Val<bool>, index: Val<usize>, fallback: Sym<T>) -> Sym<T> {
        element::load_or::<T>(self.address(index), exists, fallback)
    }

    /// Writes element `index`, which must exist and be this work-item's own.
    ///
    /// If the element's `old` value is known, only the scalars that differ from it are stored.
    pub(super) fn write(&self, index: Val<usize>, value: Sym<T>, old: Option<Sym<T>>) {
        element::store::<T>(self.address(index), value, old);
    }

    /// Gives up writing, so that any work-item may read any element.
    pub fn into_read(self) -> Slice<T, ReadOnly>
    where
        M: IsReadWrite,
    {
        self.into_mode()
    }

    /// Gives up reading.
    pub fn into_out(self) -> Slice<T, WriteOnly>
    where
        M: IsReadWrite,
    {
        self.into_mode()
    }
}

impl<T: Element> Slice<T, ReadOnly> {
    /// Reads the element at `index`, without a bounds check.
    ///
    /// # Safety
    ///
    /// In every launch, wherever this read runs, `index` must be below the length.
    pub(in crate::trace) unsafe fn get_existing(&self, index: Val<usize>) -> Sym<T> {
        self.read(index)
    }
}

impl<T: Element> Slice<T, ReadWrite> {
    /// Reads the element at `index`, without a bounds check.
    ///
    /// # Safety
    ///
    /// For every functor value and every range, wherever this read runs, `index` must be below the
    /// length. No other work-item may write that element during the launch.
    ///
    /// In an [`UnsafeTraced`](crate::trace::UnsafeTraced), each launch promises that instead.
    #[track_caller]
    pub unsafe fn get_unchecked(&self, index: impl IntoIndex) -> Sym<T> {
        let index = self.checked(index);
        let element = self.part::<()>(index, 1, val(1), true);
        if check::is_wanted() {
            return element.load_or(self.contains(index), val(0), symbol::zeros::<T>());
        }
        element.read(val(0))
    }
}

impl<T: Element, M: IsExclusive> Slice<T, M> {
    /// Stores `value` at `index`, without a bounds check. The index may be any number, such as one
    /// that is made of [`global_id`](super::global_id)s.
    ///
    /// # Safety
    ///
    /// For every functor value and every range, wherever this store runs, `index` must be below the
    /// length. No other work-item may read or write that element during the launch.
    ///
    /// In an [`UnsafeTraced`](crate::trace::UnsafeTraced), each launch promises that instead.
    #[track_caller]
    pub unsafe fn set_unchecked(&self, index: impl IntoIndex, value: impl Into<Sym<T>>) {
        let index = self.checked(index);
        let value = value.into();
        let exists = if check::is_wanted() {
            self.contains(index)
        } else {
            val(true)
        };
        guarded(exists, || self.write(index, value, None));
    }
}

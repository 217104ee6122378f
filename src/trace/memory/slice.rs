use std::marker::PhantomData;

use super::mode::sealed::One;
use super::{Iter, Mut, Out, ReadAnywhere, Shareable, WriteAnywhere, once, range};
use crate::layout::Scalar;
use crate::runtime::access::{Access, Length, ReadOnly, ReadWrite, WriteOnly};
use crate::runtime::{Buffer, View, access};
use crate::trace::control::guarded;
use crate::trace::recorder::{self, Leaf, Varies};
use crate::trace::symbol::{self, Place};
use crate::trace::value::{leaves, zip};
use crate::trace::{Element, Sym, Trace, Val, val};

/// Elements in global memory: a view, or a part of one.
///
/// | `M` | Comes from | Allows |
/// |---|---|---|
/// | `ReadOnly` | `Global` | Reading at any index. It is `Copy`. |
/// | `ReadWrite`, `WriteOnly` | `GlobalMut`, `GlobalOut` | Sharing it out among the work-items, once. |
/// | [`Own`](super::Own) | sharing out | Writing at any index, and reading unless it is write-only. |
/// | `SharedWrite` | `GlobalShared`, [`into_atomic`](Self::into_atomic) | Atomic updates at any index. It is `Copy`. |
pub struct Slice<T, M> {
    /// Its block is the one in which the slice may be used.
    pointer: Leaf,
    /// For each `i` below `len`, `start + i * stride` is an index of the view.
    start: Val<usize>,
    stride: usize,
    len: Val<usize>,
    types: PhantomData<(*const T, M)>,
}

impl<T, M: Copy> Clone for Slice<T, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, M: Copy> Copy for Slice<T, M> {}

impl<T: Element, M> Slice<T, M> {
    pub(super) fn bind(place: &Place<'_>) -> Self {
        let pointer = place.leaf(".ptr", Scalar::U64);
        let len = Val::of(place.leaf(".len", Scalar::U64));
        Self {
            pointer,
            start: val(0),
            stride: 1,
            len,
            types: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> Val<usize> {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> Val<bool> {
        self.len.eq(0)
    }

    /// The elements `start + i * step`, for use inside the innermost block only.
    ///
    /// The caller sees to it that in this block `len` of them exist, and may be used as `N` allows.
    pub(in crate::trace) fn part<N>(
        &self,
        start: Val<usize>,
        step: usize,
        len: Val<usize>,
        own: bool,
    ) -> Slice<T, N> {
        let pointer = recorder::with(|recorder| {
            let (text, varies) = recorder.fill("$0", &[self.pointer]);
            recorder.name(Scalar::U64, text, if own { Varies::ByItem } else { varies })
        });
        Slice {
            pointer,
            start: self.place_of(start),
            stride: self.stride.wrapping_mul(step),
            len,
            types: PhantomData,
        }
    }

    /// The same elements from a pointer to the first, which saves a GPU an addition for each
    /// access.
    ///
    /// If there is no first element, `start` is 0.
    pub(in crate::trace) fn rebased(self) -> Self {
        let pointer = recorder::with(|recorder| {
            let name = recorder.fresh("p");
            let operands = [self.pointer, self.start.leaf()];
            let (text, varies) = recorder.fill(
                &format!("DEVCOPY_TYPEOF($0 + 0) const {name} = $0 + $1;"),
                &operands,
            );
            recorder.statement(&text, &[]);
            recorder.name(Scalar::U64, name, varies)
        });
        Self {
            pointer,
            start: val(0),
            ..self
        }
    }

    /// All the elements, in another mode.
    pub(super) fn into_mode<N>(self) -> Slice<T, N> {
        let Self {
            pointer,
            start,
            stride,
            len,
            ..
        } = self;
        Slice {
            pointer,
            start,
            stride,
            len,
            types: PhantomData,
        }
    }

    fn place_of(&self, index: Val<usize>) -> Val<usize> {
        self.start + index.times(self.stride)
    }

    /// The pointer and the index of an element, as operands `$0[$1]`.
    pub(super) fn address(&self, index: Val<usize>) -> [Leaf; 2] {
        [self.pointer, self.place_of(index).leaf()]
    }

    /// The element exists, and no other work-item writes it.
    pub(super) fn load(&self, index: Val<usize>) -> Sym<T> {
        let address = self.address(index);
        symbol::bind::<T>(|path, scalar| {
            recorder::with(|to| to.read(scalar, &format!("$0[$1]{path}"), &address))
        })
    }

    /// Like [`load`](Self::load) where `exists` holds.
    pub(super) fn load_or(&self, exists: Val<bool>, index: Val<usize>, fallback: Sym<T>) -> Sym<T> {
        let [pointer, index] = self.address(index);
        let mut paths = symbol::paths::<T>().into_iter();
        zip(fallback, fallback, |fallback, _| {
            let template = format!("$2 ? $0[$1]{} : $3", paths.next().unwrap_or_default());
            recorder::with(|to| {
                to.read(
                    fallback.scalar,
                    &template,
                    &[pointer, index, exists.leaf(), fallback],
                )
            })
        })
    }

    /// The element exists, and is this work-item's own. Scalars that it is known to hold are not
    /// stored again.
    pub(super) fn store(&self, index: Val<usize>, value: Sym<T>, holds: Option<Sym<T>>) {
        let [pointer, index] = self.address(index);
        let held = holds.map(leaves).unwrap_or_default();
        for (at, (path, leaf)) in symbol::paths::<T>()
            .into_iter()
            .zip(leaves(value))
            .enumerate()
        {
            if held.get(at) != Some(&leaf) {
                recorder::with(|to| {
                    to.statement(&format!("$0[$1]{path} = $2;"), &[pointer, index, leaf])
                });
            }
        }
    }

    /// The element at `index`, or zeros if there is none.
    pub fn get(&self, index: impl Into<Val<usize>>) -> Sym<T>
    where
        M: ReadAnywhere,
    {
        self.get_or(index, symbol::zeros::<T>())
    }

    /// The element at `index`, or `fallback` if there is none.
    pub fn get_or(&self, index: impl Into<Val<usize>>, fallback: impl Into<Sym<T>>) -> Sym<T>
    where
        M: ReadAnywhere,
    {
        let index = index.into();
        self.load_or(index.lt(self.len), index, fallback.into())
    }

    /// Stores `value` at `index`, if there is such an element.
    pub fn set(&self, index: impl Into<Val<usize>>, value: impl Into<Sym<T>>)
    where
        M: WriteAnywhere,
    {
        let index = index.into();
        let value = value.into();
        guarded(index.lt(self.len), || self.store(index, value, None));
    }
}

impl<T: Element, M: Shareable> Slice<T, M> {
    /// A share that exists in this block, and that no other work-item is given.
    pub(in crate::trace) fn share(
        &self,
        start: Val<usize>,
        step: usize,
        len: Val<usize>,
    ) -> Slice<T, M::Part> {
        self.part(start, step, len, M::WRITES)
    }

    /// Like [`share`](Self::share), for one element.
    pub(in crate::trace) fn hand(&self, index: Val<usize>) -> M::Item<T> {
        M::hand(One(self.part(index, 1, val(1), M::WRITES)))
    }

    fn each<'a>(self) -> Iter<'a, M::Item<T>> {
        range()
            .filter(|item| item.lt(self.len))
            .then(move |item| self.hand(item))
    }

    /// Hands all the elements to the first work-item, for a step that it alone runs.
    pub fn whole<'a>(self) -> Iter<'a, Slice<T, M::Part>> {
        once().then(move |()| self.share(val(0), 1, self.len))
    }

    /// Hands each work-item two elements, whose indices differ in the bits of `mask`. The lower
    /// comes first.
    ///
    /// Work-item `i` gets the `i`th such pair, if both elements exist. A `mask` of 0 counts as 1.
    /// It must be the same throughout the launch.
    pub fn pairs<'a>(self, mask: impl Into<Val<usize>>) -> Iter<'a, (M::Item<T>, M::Item<T>)> {
        let mask = self.steady(mask.into(), "the mask of `pairs`");
        let pairs = range().filter(|item| item.lt(self.len) & pair(item, mask)[1].lt(self.len));
        pairs.then(move |item| pair(item, mask).map(|index| self.hand(index)).into())
    }

    /// A number by which the slice is shared out. If it differed between work-items, their shares
    /// could overlap.
    pub(super) fn steady(&self, number: Val<usize>, what: &str) -> Val<usize> {
        if M::WRITES {
            let why = "may differ between work-items: make it of constants, lengths and integers of the functor";
            number.require(Varies::Never, &format!("{what} {why}"));
        }
        number
    }
}

/// The indices of one pair. Pairs with different numbers below `2^63` have no index in common.
///
/// The lower is the number with a 0 put in at the mask's highest bit.
pub(in crate::trace) fn pair(number: Val<usize>, mask: Val<usize>) -> [Val<usize>; 2] {
    let mask = mask.max(1);
    let low = number + (number & (val(usize::MAX) << (63 - mask.leading_zeros())));
    [low, low ^ mask]
}

impl<T: Element> Slice<T, ReadOnly> {
    /// Hands work-item `i` the value of element `i`.
    pub fn iter<'a>(self) -> Iter<'a, Sym<T>> {
        self.each()
    }
}

impl<T: Element> Slice<T, WriteOnly> {
    /// Hands work-item `i` element `i`.
    pub fn iter_mut<'a>(self) -> Iter<'a, Out<T>> {
        self.each()
    }
}

impl<T: Element> Slice<T, ReadWrite> {
    /// Hands work-item `i` element `i`.
    pub fn iter_mut<'a>(self) -> Iter<'a, Mut<T>> {
        self.each()
    }

    /// Gives up writing, to read at any index.
    pub fn into_read(self) -> Slice<T, ReadOnly> {
        self.into_mode()
    }

    /// Gives up reading.
    pub fn into_out(self) -> Slice<T, WriteOnly> {
        self.into_mode()
    }

    /// Reads at an index that is not checked.
    ///
    /// # Safety
    ///
    /// As for [`set_unchecked`](Self::set_unchecked), except that other work-items may read the
    /// element too.
    pub unsafe fn get_unchecked(&self, index: Val<usize>) -> Sym<T> {
        self.part::<()>(index, 1, val(1), true).load(val(0))
    }

    /// Writes at an index that is not checked, such as one made of
    /// [`global_id`](super::global_id)s.
    ///
    /// # Safety
    ///
    /// For every functor value and every range, wherever this runs `index` is below the length,
    /// and no other work-item reads or writes that element during the launch.
    pub unsafe fn set_unchecked(&self, index: Val<usize>, value: impl Into<Sym<T>>) {
        self.store(index, value.into(), None);
    }
}

impl<T: Element, M: Shareable> From<Slice<T, M>> for Iter<'_, M::Item<T>> {
    fn from(slice: Slice<T, M>) -> Self {
        slice.each()
    }
}

// SAFETY: a view is bound once, in the mode that it has.
unsafe impl<T: Element, M: Shareable + access::Mode, L: Length> Trace for View<'_, T, M, L> {
    type Symbol = Slice<T, M>;

    fn bind(place: &Place<'_>) -> Slice<T, M> {
        Slice::bind(place)
    }
}

// SAFETY: in C it is that view, and `None` is empty.
unsafe impl<T: Element, M: Shareable + access::Mode, L: Length> Trace
    for Option<View<'_, T, M, L>>
{
    type Symbol = Slice<T, M>;

    fn bind(place: &Place<'_>) -> Slice<T, M> {
        Slice::bind(place)
    }
}

// SAFETY: in C it is a view in the mode `K`.
unsafe impl<T: Element, H, K: Shareable + access::Mode + Access> Trace for Buffer<T, H, K> {
    type Symbol = Slice<T, K>;

    fn bind(place: &Place<'_>) -> Slice<T, K> {
        Slice::bind(place)
    }
}

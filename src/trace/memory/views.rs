//! The host types whose symbol is a [`Slice`] or an [`NdSlice`]: views and buffers.

use super::{NdSlice, Shareable, Slice};
use crate::runtime::access::{Access, Length, Mode, SharedWrite, WriteThrough};
use crate::runtime::{Buffer, NdView, View};
use crate::trace::symbol::Place;
use crate::trace::{Element, Trace};

// SAFETY: the view is bound once, as a slice of the same mode. If `T` holds views, this is a
// table, which no method writes.
unsafe impl<T: Trace, M: Shareable + Mode, L: Length> Trace for View<'_, T, M, L> {
    type Symbol = Slice<T, M>;

    fn bind(place: &Place<'_>) -> Slice<T, M> {
        Slice::bind(place)
    }
}

// SAFETY: in C an optional view is the view itself, and `None` is an empty view.
unsafe impl<T: Trace, M: Shareable + Mode, L: Length> Trace for Option<View<'_, T, M, L>> {
    type Symbol = Slice<T, M>;

    fn bind(place: &Place<'_>) -> Slice<T, M> {
        Slice::bind(place)
    }
}

// SAFETY: the table is bound once, as a slice that hands out each entry at most once.
unsafe impl<T: Trace, L: Length> Trace for View<'_, T, WriteThrough, L> {
    type Symbol = Slice<T, WriteThrough>;

    fn bind(place: &Place<'_>) -> Self::Symbol {
        Slice::bind(place)
    }
}

// SAFETY: in C a buffer is a view in the mode `K`.
unsafe impl<T: Element, H, K: Shareable + Mode + Access> Trace for Buffer<T, H, K> {
    type Symbol = Slice<T, K>;

    fn bind(place: &Place<'_>) -> Slice<T, K> {
        Slice::bind(place)
    }
}

// SAFETY: each field is bound once. An `NdView` has the invariant that an `NdSlice` needs.
unsafe impl<'a, T: Element, M: Mode, const N: usize> Trace for NdView<'a, T, M, N>
where
    View<'a, T, M>: Trace<Symbol = Slice<T, M>>,
{
    type Symbol = NdSlice<T, M, N>;

    fn bind(place: &Place<'_>) -> Self::Symbol {
        NdSlice::new(
            place.field::<View<'a, T, M>>("data"),
            place.field::<[usize; N]>("extents"),
            place.field::<[usize; N]>("strides"),
        )
    }
}

macro_rules! impl_trace_for_shared_view {
    ($($number:ty),*) => {$(
        // SAFETY: a slice in this mode allows only atomic updates.
        unsafe impl<L: Length> Trace for View<'_, $number, SharedWrite, L> {
            type Symbol = Slice<$number, SharedWrite>;

            fn bind(place: &Place<'_>) -> Self::Symbol {
                Slice::bind(place)
            }
        }
    )*};
}

// Shared views may alias, even with different element types. Atomics of different widths on the
// same bytes would be a race, so only 32-bit elements are allowed.
impl_trace_for_shared_view!(u32, i32, f32);

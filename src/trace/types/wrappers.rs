//! The types that C sees as another type, or does not see at all.

use std::cmp::Reverse;
use std::marker::{PhantomData, PhantomPinned};
use std::mem::ManuallyDrop;
use std::num::{Saturating, Wrapping};

use bytemuck::Pod;

use super::impl_value;
use crate::layout::DeviceCopy;
use crate::pack::{HostOnly, ViaBytemuck, ViaZerocopy};
use crate::runtime::{Buffer, NdView, View};
use crate::trace::{Place, Sym, Trace, Value, Visitor};

macro_rules! impl_trace_for_unsent {
    ($([$($generics:tt)*] $Type:ty),*) => {$(
        // SAFETY: there is nothing to bind.
        unsafe impl<$($generics)*> Trace for $Type {
            type Symbol = ();

            fn bind(_: &Place<'_>) {}
        }
    )*};
}

impl_trace_for_unsent!([] (), [] PhantomPinned, [T: ?Sized] PhantomData<T>, [T] HostOnly<T>);

// The symbol keeps the wrapper, so that a `Saturating` is never taken for a number that wraps.
macro_rules! impl_trace_for_wrapper {
    ($($Wrapper:ident $wrap:expr),*) => {$(
        // SAFETY: the one field is bound once.
        unsafe impl<T: Trace> Trace for $Wrapper<T> {
            type Symbol = $Wrapper<Sym<T>>;

            fn bind(place: &Place<'_>) -> Self::Symbol {
                $wrap(place.field::<T>("0"))
            }
        }
    )*};
}

impl_trace_for_wrapper!(
    Wrapping Wrapping, Saturating Saturating, Reverse Reverse, ManuallyDrop ManuallyDrop::new
);

// SAFETY: each of these wrappers has one field.
impl_value!(unsafe impl[V: Value] Wrapping<V> { 0 });
impl_value!(unsafe impl[V: Value] Saturating<V> { 0 });
impl_value!(unsafe impl[V: Value] Reverse<V> { 0 });

// SAFETY: the one field is visited once.
unsafe impl<V: Value> Value for ManuallyDrop<V> {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        V::visit(self, visitor);
    }
}

macro_rules! impl_trace_for_bridge {
    ($($Via:ident),*) => {$(
        // SAFETY: in C the wrapper is its form, which is bound once.
        unsafe impl<T, As: Trace> Trace for $Via<T, As>
        where
            Self: DeviceCopy,
        {
            type Symbol = Sym<As>;

            fn bind(place: &Place<'_>) -> Sym<As> {
                const {
                    assert!(
                        size_of::<As>() > 0,
                        "a kernel in Rust cannot look into bytes: give the wrapper a form, `As`"
                    )
                };
                place.field::<As>("0")
            }
        }
    )*};
}

impl_trace_for_bridge!(ViaBytemuck, ViaZerocopy);

/// The type of a field that may have `#[device_copy(as = Form)]`.
///
/// [`Place::field`] checks that the field is indeed sent as a `Sent`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither `Pod` nor a view of a `Pod` type",
    label = "`as` needs `bytemuck::Pod` for the field's type, or for the element of a view"
)]
pub trait WithForm<Form> {
    /// The type as which the field is sent.
    type Sent;
}

impl<T: Pod, Form> WithForm<Form> for T {
    type Sent = Form;
}

impl<'a, T, M, L, Form> WithForm<Form> for View<'a, T, M, L> {
    type Sent = View<'a, Form, M, L>;
}

impl<'a, T, M, const N: usize, Form> WithForm<Form> for NdView<'a, T, M, N> {
    type Sent = NdView<'a, Form, M, N>;
}

impl<T, H, K, Form> WithForm<Form> for Buffer<T, H, K> {
    type Sent = Buffer<Form, H, K>;
}

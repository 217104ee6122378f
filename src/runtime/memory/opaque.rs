//! Lets the options `opaque` and `as` apply to the elements of a view, a buffer or group memory.

use bytemuck::Pod;

use super::access::{Access, Length, Mode};
use super::{Buffer, Local, View};
use crate::layout::DeviceCopy;
use crate::layout::opaque::{Elements, Opaque, OpaqueField};

// SAFETY: a view is `repr(C)` and holds no `T`, and `Opaque` is transparent.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Pod, M: Mode, L: Length> OpaqueField<Elements> for View<'a, T, M, L> {
    type Element = T;
    type Sent = View<'a, Opaque<T>, M, L>;
    type SentAs<C: DeviceCopy + 'static> = View<'a, C, M, L>;
}

// SAFETY: as for a view. Both options are as large as their views, so in both `None` is the one
// invalid value of a view: a null reference to the allocation.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Pod, M: Mode, L: Length> OpaqueField<Elements> for Option<View<'a, T, M, L>> {
    type Element = T;
    type Sent = Option<View<'a, Opaque<T>, M, L>>;
    type SentAs<C: DeviceCopy + 'static> = Option<View<'a, C, M, L>>;
}

// SAFETY: a buffer is `repr(C)` and holds no `T`, and `Opaque` is transparent.
#[diagnostic::do_not_recommend]
unsafe impl<T: Pod, H, K: Access + Mode> OpaqueField<Elements> for Buffer<T, H, K> {
    type Element = T;
    type Sent = Buffer<Opaque<T>, H, K>;
    type SentAs<C: DeviceCopy + 'static> = Buffer<C, H, K>;
}

// SAFETY: a `Local` is `repr(C)` and holds no `T`, and `Opaque` is transparent.
#[diagnostic::do_not_recommend]
unsafe impl<T: Pod> OpaqueField<Elements> for Local<T> {
    type Element = T;
    type Sent = Local<Opaque<T>>;
    type SentAs<C: DeviceCopy + 'static> = Local<C>;
}

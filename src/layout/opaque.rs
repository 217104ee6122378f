//! Plain data whose inside C does not see: what `#[device_copy(opaque)]` makes of a type.
//!
//! The derive describes and writes an opaque field as if it had another type: [`Opaque<T>`] for a
//! `T`, and a view of `Opaque<T>` for a view of `T`. That type has an identity of its own, so no
//! check of an opaque `T` is ever taken for a check of `T`.

use bytemuck::Pod;

use super::{DeviceCopy, DevicePtr, DevicePtrMut, Field, Kind, Layout, Name, Param, Role};

impl Layout {
    /// Whether only the size and the alignment of this type are compared with C. Transparent
    /// wrappers make no difference.
    pub(crate) fn is_opaque(&'static self) -> bool {
        matches!(
            self.peeled().kind,
            Kind::Struct {
                role: Role::Opaque,
                ..
            }
        )
    }
}

/// The bound that the derive puts on an opaque type. It is equivalent to `Pod`.
///
/// # Safety
///
/// Do not implement this trait. Derived code relies on the blanket impl being the only one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent as plain bytes, because it is not `Pod`",
    label = "with `opaque` or `as`, all bytes are sent: derive `bytemuck::Pod` for it"
)]
pub unsafe trait OpaqueType: Sized {
    /// The one field that describes the type.
    const FIELDS: &'static [Field];
}

/// The bound that the derive puts on a type parameter that an opaque field uses. It is equivalent
/// to `Pod`, which derived code cannot name.
pub trait OpaqueParam: Pod {}

impl<T: Pod> OpaqueParam for T {}

/// Gives the array of a `T`'s bytes an identity that differs from that of `T`.
#[repr(transparent)]
struct Bytes<T>(T);

// SAFETY: this is the blanket impl. All bytes of a `Pod` type are initialised.
#[diagnostic::do_not_recommend]
unsafe impl<T: Pod> OpaqueType for T {
    const FIELDS: &'static [Field] = &[Field {
        name: "bytes",
        offset: 0,
        layout: &Layout::of::<Bytes<T>>(Kind::Array {
            element: u8::LAYOUT,
            len: size_of::<T>(),
        }),
    }];
}

/// The bytes of a `T`. No value of this type is ever made.
#[derive(Debug)]
#[repr(transparent)]
pub struct Opaque<T>(T);

// SAFETY: all bytes of a `Pod` type are initialised, and none changes behind a reference. Any bytes
// are a valid `T`, so a `T` owns nothing on the host.
unsafe impl<T: OpaqueType> DeviceCopy for Opaque<T> {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Struct {
        name: Name {
            base: "Opaque",
            params: &[Param::of::<T>("T")],
        },
        fields: T::FIELDS,
        role: Role::Opaque,
    });
}

/// The type of a field that may be marked opaque, or be given a C form.
///
/// rustc infers `How`, which is `Whole` or `Elements`. Without that parameter the impls would
/// overlap, as bytemuck may one day make any `Option` a `Pod`.
///
/// # Safety
///
/// The bytes of any `Self` are a valid `Sent`, which reaches the same memory in the same way. They
/// are also a valid `SentAs<C>`, if `C` has the size and the alignment of `Element` and accepts any
/// bytes. `Element` is `Pod`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither `Pod` nor a view of a `Pod` type",
    label = "with `opaque` or `as`, all bytes are sent: derive `bytemuck::Pod` for the field's \
             type, or for the element of a view or pointer"
)]
pub unsafe trait OpaqueField<How> {
    /// The field's own type, or the element of a view or a pointer.
    type Element;
    /// The type as which the field is described and written if it is opaque.
    type Sent: DeviceCopy;
    /// The type as which the field is described and written if `C` is the form of its `Element`.
    type SentAs<C: DeviceCopy + 'static>: DeviceCopy;
}

/// Says that a field's own bytes are opaque.
#[derive(Debug)]
pub enum Whole {}

/// Says that a field points to opaque elements.
#[derive(Debug)]
pub enum Elements {}

// SAFETY: `Opaque` is transparent.
unsafe impl<T: OpaqueType> OpaqueField<Whole> for T {
    type Element = T;
    type Sent = Opaque<T>;
    type SentAs<C: DeviceCopy + 'static> = C;
}

// SAFETY: a pointer is only an address, and `Opaque` is transparent.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Pod> OpaqueField<Elements> for DevicePtr<'a, T> {
    type Element = T;
    type Sent = DevicePtr<'a, Opaque<T>>;
    type SentAs<C: DeviceCopy + 'static> = DevicePtr<'a, C>;
}

// SAFETY: a pointer is only an address, and `Opaque` is transparent.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Pod> OpaqueField<Elements> for DevicePtrMut<'a, T> {
    type Element = T;
    type Sent = DevicePtrMut<'a, Opaque<T>>;
    type SentAs<C: DeviceCopy + 'static> = DevicePtrMut<'a, C>;
}

//! The macro that does for a struct of another crate what the derives do for one's own.

use crate::layout::{Kind, Layout};

/// Describes the struct `T`, and panics if it is larger than its fields and its alignment explain.
/// A field that a later release of its crate adds is then a compile error.
pub(super) const fn describe<T>(kind: Kind) -> Layout {
    let Kind::Struct {
        fields: [.., last], ..
    } = kind
    else {
        panic!("a record is a struct with fields")
    };
    assert!(
        last.end().next_multiple_of(align_of::<T>()) == size_of::<T>(),
        "this type has other fields than devcopy knows of"
    );
    Layout::of::<T>(kind)
}

/// Implements `DeviceCopy` and `Unpack` for a struct, field by field.
///
/// The brackets hold the generics of the impls, and the parameters that the name in C is made of.
/// A field that `offset_of!` cannot reach states its offset.
///
/// # Safety
///
/// The listed fields are all of the struct's fields that have a size, in order and with their true
/// types and offsets. Any valid fields make a value that safe code may hold.
macro_rules! record {
    (@offset $field:ident) => { core::mem::offset_of!(Self, $field) };
    (@offset $field:ident $offset:expr) => { $offset };
    (
        unsafe impl[$($generics:tt)*] $Type:ty as $role:ident $base:ident[$($param:expr),*] {
            $($field:ident: $Field:ty $(= $offset:expr)?),* $(,)?
        }
    ) => {
        const _: () = {
            use core::mem::MaybeUninit;

            use $crate::foreign::record::describe;
            use $crate::layout::write::{FieldWrite, Member};
            use $crate::layout::{DeviceCopy, Field, Kind, Layout, Name, Role, Sink};
            use $crate::pack::derived::Received;
            use $crate::pack::{AnyBits, Unpack, UnpackError, check_length};

            #[expect(non_camel_case_types, reason = "the variants are named as the fields are")]
            enum Position {
                $($field),*
            }

            // SAFETY: by the macro's contract the description is true. Each field is written once,
            // and all bytes around the fields are zeroed.
            unsafe impl<$($generics)*> DeviceCopy for $Type
            where
                $($Field: Member<{ Position::$field as usize }>),*
            {
                const LAYOUT: &'static Layout = &describe::<Self>(Kind::Struct {
                    name: Name { base: stringify!($base), params: &[$($param),*] },
                    fields: &[$(Field {
                        name: stringify!($field),
                        offset: record!(@offset $field $($offset)?),
                        layout: <$Field as Member<{ Position::$field as usize }>>::LAYOUT,
                    }),*],
                    role: Role::$role,
                });

                #[inline]
                unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
                    $({
                        const POSITION: usize = Position::$field as usize;
                        let plan = const {
                            FieldWrite::of_field(<Self as DeviceCopy>::LAYOUT, 0, POSITION)
                        };
                        // SAFETY: the plan is this field's, and the caller's ranges hold a `Self`.
                        unsafe { <$Field as Member<POSITION>>::write(plan, this.cast(), out, sink) }
                    })*
                    let tail = const { FieldWrite::of_tail(<Self as DeviceCopy>::LAYOUT, 0) };
                    // SAFETY: `out` has room for a `Self`.
                    unsafe { tail.zero_gap(out) };
                }
            }

            impl<$($generics)*> Unpack for $Type
            where
                Self: DeviceCopy,
                $($Field: Received<{ Position::$field as usize }>),*
            {
                const ANY_BITS: Option<AnyBits<Self>> = {
                    let parts = [$(
                        <$Field as Received<{ Position::$field as usize }>>::ANY_BITS
                    ),*];
                    // SAFETY: by the macro's contract, any valid fields make a valid value.
                    unsafe { AnyBits::of_parts(&parts) }
                };

                #[inline]
                fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
                    check_length::<Self>(bytes)?;
                    $(let $field = <$Field as Received<{ Position::$field as usize }>>::read(
                        bytes,
                        record!(@offset $field $($offset)?),
                        concat!(".", stringify!($field)),
                    )?;)*
                    let mut value = MaybeUninit::<Self>::uninit();
                    $(
                        let offset = record!(@offset $field $($offset)?);
                        let place = value.as_mut_ptr().wrapping_byte_add(offset).cast::<$Field>();
                        // SAFETY: by the macro's contract, a field of this type lies there.
                        unsafe { place.write_unaligned($field) };
                    )*
                    // SAFETY: every field that has a size has been written.
                    Ok(unsafe { value.assume_init() })
                }
            }
        };
    };
}

pub(super) use record;

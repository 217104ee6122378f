//! The trait for types that can be sent to a device.

use super::{Layout, Sink};

/// A type whose values may be sent to a device as a bitwise copy.
///
/// Derive this trait. The type need not be `Copy`, and may have a destructor: the device's copy is
/// only storage, and no `Drop`, `Clone` or constructor ever runs for it. A field marked
/// `#[device_ignore]` may have any type. Such a field keeps its place in the struct and arrives as
/// zeros, as all padding does.
///
/// ```
/// use devcopy::{ArgBlock, DeviceCopy};
///
/// #[derive(DeviceCopy)]
/// #[repr(C)]
/// struct Batch {
///     count: u8,
///     #[device_ignore]
///     label: Box<u8>,
/// }
///
/// let mut block = ArgBlock::new();
/// block.push(&Batch { count: 7, label: Box::new(1) });
/// assert_eq!(block.as_bytes(), [7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
/// ```
///
/// This trait only lets values go to a device. Reading them back takes a separate trait,
/// [`Unpack`](trait@crate::Unpack).
///
/// # Safety
///
/// An implementation by hand must keep all of these rules.
///
/// 1. **The description is true.** [`LAYOUT`](Self::LAYOUT) is `Layout::of::<Self>(..)`, and each
///    part that it lists lies at that offset with that type. Counterexample: `(u8, u32)` described
///    with the `u8` first, which Rust does not promise.
/// 2. **What is described is initialised,** in every value of the type. Counterexample:
///    `MaybeUninit<u32>` described as a scalar.
/// 3. **What is described cannot change behind `&Self`.** Counterexample: `AtomicU32` described as
///    a scalar. Describe such a part as [`Kind::Ignored`](super::Kind::Ignored), which is never
///    read.
/// 4. **No host address is sent.** Counterexample: `Box<f32>` described as a pointer.
/// 5. **[`write_parts`](Self::write_parts) defines every byte:** described parts get their value
///    and all others zero. Counterexample: a `memcpy` of `#[repr(C)] struct S(u8, u32)`.
/// 6. **Every view is written by its own `write_parts`, once,** and only a view that `Self` holds
///    by value. That is how a launch keeps memory alive and orders work on it. Counterexample: a
///    `GlobalMut` behind an `Rc`, which two functors could then both write through.
/// 7. **A subtype has the same description.** Counterexample: different impls for
///    `S<for<'a> fn(&'a u8)>` and `S<fn(&'static u8)>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent to a device",
    label = "not `DeviceCopy`",
    note = "keep the field on the host with `#[device_ignore]`, or put its data in a `Buffer` and \
            send a view (`Global`, `GlobalMut`)",
    note = "a type of your own needs `#[derive(DeviceCopy)]` and `#[repr(C)]`",
    note = "for a type of glam, nalgebra or num-complex, enable devcopy's feature of that name",
    note = "for a `Pod` type of another crate, state its C form on the field with \
            `#[device_copy(as = Type)]`, and `cast` a buffer of that form to it"
)]
pub unsafe trait DeviceCopy: Sized {
    /// The type as a device sees it.
    const LAYOUT: &'static Layout;

    /// Writes the device form of `*this` to `out`, and reports its views to `sink`.
    ///
    /// The default is one `memcpy`, and compiles only for a type without padding, ignored bytes or
    /// views.
    ///
    /// # Safety
    ///
    /// `this` points to a value that is borrowed for the call. `out` is valid for writes of
    /// `size_of::<Self>()` bytes and does not overlap the value. Neither pointer need be aligned.
    #[inline]
    unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
        const {
            assert!(
                Self::LAYOUT.plain,
                "a type with padding, ignored bytes or views must implement `write_parts`"
            )
        };
        let _ = sink;
        // SAFETY: the caller guarantees that both ranges are valid and do not overlap.
        unsafe { out.copy_from_nonoverlapping(this.cast(), size_of::<Self>()) }
    }
}

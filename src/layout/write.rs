//! Writing the device form of a value. Every choice here is made at compile time.

use super::{DeviceCopy, Field, Kind, Layout, Sink};

/// Writes `len` consecutive values: one `memcpy` for plain data, and one pass otherwise.
///
/// # Safety
///
/// As for [`DeviceCopy::write_parts`], for all `len` values.
#[inline]
pub(crate) unsafe fn write_values<T: DeviceCopy>(
    values: *const T,
    len: usize,
    out: *mut u8,
    sink: &mut impl Sink,
) {
    if T::LAYOUT.plain {
        // SAFETY: the caller vouches for both ranges, and a plain type has no byte to hide.
        unsafe { out.copy_from_nonoverlapping(values.cast(), len * size_of::<T>()) };
    } else {
        for index in 0..len {
            let (value, out) = (values.wrapping_add(index), out.wrapping_add(index * size_of::<T>()));
            // SAFETY: element `index` lies in both of the caller's ranges.
            unsafe { T::write_parts(value, out, sink) };
        }
    }
}

/// `DeviceCopy`, as asked of field `INDEX` of a derived struct.
///
/// The derive cannot bound fields by `DeviceCopy` itself: rustc finds `View<'a, T>: Trait` and
/// `View<'b, T>: Trait` in one `where` clause ambiguous. The index keeps the bounds apart.
pub trait Member<const INDEX: usize>: Sized + sealed::Sent<INDEX> {
    /// The layout of the field's type.
    const LAYOUT: &'static Layout;

    /// Zeroes the gap before the field, and writes the field.
    ///
    /// # Safety
    ///
    /// `field` points to field `INDEX` of an `Owner`, and may reach all of that value. The value
    /// and `out` are as [`DeviceCopy::write_parts`] requires of the whole `Owner`.
    unsafe fn write<Owner: DeviceCopy, S: Sink>(field: *const Self, out: *mut u8, sink: &mut S);
}

mod sealed {
    /// Keeps safe code from implementing `Member` with a false layout.
    pub trait Sent<const INDEX: usize> {}
    impl<T: super::DeviceCopy, const INDEX: usize> Sent<INDEX> for T {}
}

impl<T: DeviceCopy, const INDEX: usize> Member<INDEX> for T {
    const LAYOUT: &'static Layout = <T as DeviceCopy>::LAYOUT;

    #[inline(always)]
    unsafe fn write<Owner: DeviceCopy, S: Sink>(field: *const Self, out: *mut u8, sink: &mut S) {
        let Step { offset, gap, run } = const { Step::to(fields(Owner::LAYOUT), INDEX) };
        let out = out.wrapping_add(offset);
        // SAFETY: the gap lies between the previous sent field and this one, inside the owner.
        unsafe { out.wrapping_sub(gap).write_bytes(0, gap) };
        if <T as DeviceCopy>::LAYOUT.plain {
            // SAFETY: the run covers only plain fields of the owner, starting with this one.
            unsafe { out.copy_from_nonoverlapping(field.cast(), run) };
        } else {
            // SAFETY: the field lies inside the owner, at the same offset in both ranges.
            unsafe { T::write_parts(field, out, sink) };
        }
    }
}

/// Zeroes what follows the last sent field of the struct `T`.
///
/// # Safety
///
/// `out` is valid for writes of `size_of::<T>()` bytes.
#[inline(always)]
pub unsafe fn write_tail<T: DeviceCopy>(out: *mut u8) {
    let end = const { last_sent_end(fields(T::LAYOUT)) };
    // SAFETY: `Layout::of` has checked that the fields end inside `T`.
    unsafe { out.wrapping_add(end).write_bytes(0, size_of::<T>() - end) };
}

/// The work that falls to one field.
struct Step {
    offset: usize,
    /// Bytes to zero before the field.
    gap: usize,
    /// Bytes to copy for a plain field. The first of several adjacent ones copies them all.
    run: usize,
}

impl Step {
    const fn to(fields: &[Field], index: usize) -> Self {
        let (before, mut rest) = fields.split_at(index);
        let offset = rest[0].offset;
        if !rest[0].is_sent() {
            return Self { offset, gap: 0, run: 0 };
        }
        let gap = offset - last_sent_end(before);
        if gap == 0 && matches!(last_sent(before), Some(previous) if previous.layout.plain) {
            return Self { offset, gap, run: 0 };
        }
        let mut end = offset;
        while let [field, later @ ..] = rest {
            if field.is_sent() {
                if !field.layout.plain || field.offset != end {
                    break;
                }
                end = field.end();
            }
            rest = later;
        }
        Self { offset, gap, run: end - offset }
    }
}

const fn fields(layout: &Layout) -> &'static [Field] {
    match layout.kind {
        Kind::Struct { fields, .. } => fields,
        _ => panic!("only a struct has fields"),
    }
}

const fn last_sent(mut fields: &[Field]) -> Option<&Field> {
    while let [earlier @ .., field] = fields {
        if field.is_sent() {
            return Some(field);
        }
        fields = earlier;
    }
    None
}

const fn last_sent_end(fields: &[Field]) -> usize {
    match last_sent(fields) {
        Some(field) => field.end(),
        None => 0,
    }
}

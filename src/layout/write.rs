//! Writing the device form of a value. Every choice here is made at compile time.

use core::slice;

use super::{DeviceCopy, Field, Kind, Layout, Sink};

/// From this length on, a run of plain bytes is the sink's to copy.
pub(crate) const LONG_RUN: usize = 2048;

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
    if const { T::LAYOUT.plain } {
        // SAFETY: the caller vouches for both ranges, and a plain type has no byte to hide.
        unsafe { copy_run(values.cast(), out, len * size_of::<T>(), sink) };
    } else {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(miri)))]
        // SAFETY: the caller vouches for both ranges.
        let done = unsafe { super::masked::write_some(values, len, out) };
        #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2", not(miri))))]
        let done = 0;
        for index in done..len {
            let value = values.wrapping_add(index);
            let out = out.wrapping_add(index * size_of::<T>());
            // SAFETY: element `index` lies in both of the caller's ranges.
            unsafe { T::write_parts(value, out, sink) };
        }
    }
}

/// # Safety
///
/// As for [`Sink::long_run`].
#[inline(always)]
unsafe fn copy_run(from: *const u8, to: *mut u8, len: usize, sink: &mut impl Sink) {
    if len < LONG_RUN {
        // SAFETY: the caller vouches for both ranges.
        unsafe { to.copy_from_nonoverlapping(from, len) }
    } else {
        // SAFETY: as above.
        unsafe { sink.long_run(from, to, len) }
    }
}

/// `DeviceCopy`, as asked of field `INDEX` of a derived type.
///
/// The derive cannot bound fields by `DeviceCopy` itself: rustc finds `View<'a, T>: Trait` and
/// `View<'b, T>: Trait` in one `where` clause ambiguous. The index keeps the bounds apart.
///
/// # Safety
///
/// The one implementation is here.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent to a device",
    label = "mark the field `#[device_ignore]`, send its data as a view (`Global`, `GlobalMut`), or derive `DeviceCopy` for its type"
)]
pub unsafe trait Member<const INDEX: usize>: Sized {
    /// The layout of the field's type.
    const LAYOUT: &'static Layout;

    /// Zeroes the gap before the field, and writes the field.
    ///
    /// # Safety
    ///
    /// `step` is that of a field of this type, which the value at `owner` has. `owner` and `out`
    /// are as [`DeviceCopy::write_parts`] requires of that whole value.
    unsafe fn write<S: Sink>(step: FieldWrite, owner: *const u8, out: *mut u8, sink: &mut S);
}

// SAFETY: this is that implementation.
#[diagnostic::do_not_recommend]
unsafe impl<T: DeviceCopy, const INDEX: usize> Member<INDEX> for T {
    const LAYOUT: &'static Layout = <T as DeviceCopy>::LAYOUT;

    #[inline(always)]
    unsafe fn write<S: Sink>(step: FieldWrite, owner: *const u8, out: *mut u8, sink: &mut S) {
        // SAFETY: the caller vouches for the step and the room.
        unsafe { step.zero_gap(out) };
        let field = owner.wrapping_add(step.offset);
        let out = out.wrapping_add(step.offset);
        if const { <T as DeviceCopy>::LAYOUT.plain } {
            // SAFETY: the run covers only plain fields of the owner, starting with this one.
            unsafe { copy_run(field, out, step.run, sink) };
        } else if const { !matches!(<T as DeviceCopy>::LAYOUT.kind, Kind::Ignored) } {
            // SAFETY: the field lies inside the owner, at the same offset in both ranges.
            unsafe { T::write_parts(field.cast(), out, sink) };
        }
    }
}

/// Copies the tag of the enum `T`, and returns it.
///
/// # Safety
///
/// As for [`DeviceCopy::write_parts`].
#[inline(always)]
pub unsafe fn write_tag<T: DeviceCopy>(this: *const T, out: *mut u8) -> i128 {
    let tag = const { T::LAYOUT.as_enum().0 };
    // SAFETY: an enum starts with its tag, which is initialised and cannot change while it is
    // borrowed.
    let bytes = unsafe { slice::from_raw_parts(this.cast::<u8>(), tag.size()) };
    // SAFETY: `out` has room for a `T`.
    unsafe { out.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    tag.read(bytes)
}

/// The work that falls to one field of a struct or variant. A struct has only variant 0.
#[derive(Clone, Copy, Debug)]
pub struct FieldWrite {
    pub(crate) offset: usize,
    /// Bytes to zero before the field.
    gap: usize,
    /// Bytes to copy for a plain field. The first of several adjacent ones copies them all.
    run: usize,
}

impl FieldWrite {
    /// The step to the field at `position`.
    pub const fn to(owner: &Layout, variant: usize, position: usize) -> Self {
        let (fields, base, start) = fields(owner, variant);
        let (before, mut rest) = fields.split_at(position);
        let offset = base + rest[0].offset;
        if !rest[0].is_sent() {
            return Self {
                offset,
                gap: 0,
                run: 0,
            };
        }
        let gap = match last_sent(before) {
            Some(previous) if previous.layout.plain && base + previous.end() == offset => {
                return Self {
                    offset,
                    gap: 0,
                    run: 0,
                };
            }
            Some(previous) => offset - (base + previous.end()),
            None => offset - start,
        };
        let mut end = offset;
        while let [field, later @ ..] = rest {
            if field.is_sent() {
                if !field.layout.plain || base + field.offset != end {
                    break;
                }
                end = base + field.end();
            }
            rest = later;
        }
        Self {
            offset,
            gap,
            run: end - offset,
        }
    }

    /// The step past the last field. Its gap reaches to the end of the owner.
    pub const fn to_end(owner: &Layout, variant: usize) -> Self {
        let (fields, base, start) = fields(owner, variant);
        let end = if let Some(last) = last_sent(fields) {
            base + last.end()
        } else {
            start
        };
        Self {
            offset: owner.size,
            gap: owner.size - end,
            run: 0,
        }
    }

    /// Zeroes what lies between the previous sent field and this one.
    ///
    /// # Safety
    ///
    /// `out` is valid for writes of the owner.
    #[inline(always)]
    pub unsafe fn zero_gap(self, out: *mut u8) {
        // SAFETY: `Layout::of` has checked that the fields are in order, and inside the owner.
        unsafe {
            out.wrapping_add(self.offset - self.gap)
                .write_bytes(0, self.gap)
        };
    }
}

/// The fields, where their offsets count from, and the end of the tag.
const fn fields(owner: &Layout, variant: usize) -> (&'static [Field], usize, usize) {
    match owner.kind {
        Kind::Struct { fields, .. } => (fields, 0, 0),
        Kind::Enum {
            tag,
            payload,
            variants,
            ..
        } => (variants[variant].fields, payload, tag.size()),
        _ => panic!("only structs and enums are written field by field"),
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

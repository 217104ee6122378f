//! Writes the device form of a value. What to copy and what to zero is decided at compile time.

use core::slice;

use super::{DeviceCopy, Field, Kind, Layout, Sink};

/// A run of at least this many plain bytes is copied by [`Sink::long_run`].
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
        // SAFETY: the caller's ranges are valid, and every byte of a plain type is sent.
        unsafe { copy_run(values.cast(), out, len * size_of::<T>(), sink) };
    } else {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(miri)))]
        // SAFETY: the caller guarantees that both ranges are valid and do not overlap.
        let done = unsafe { super::masked::write_prefix(values, len, out) };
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

/// Copies a run of plain bytes, through the sink if the run is long.
///
/// # Safety
///
/// As for [`Sink::long_run`].
#[inline(always)]
unsafe fn copy_run(from: *const u8, to: *mut u8, len: usize, sink: &mut impl Sink) {
    if len < LONG_RUN {
        // SAFETY: the caller guarantees that both ranges are valid and do not overlap.
        unsafe { to.copy_from_nonoverlapping(from, len) }
    } else {
        // SAFETY: this function has the same contract as `long_run`.
        unsafe { sink.long_run(from, to, len) }
    }
}

/// The bound that the derive puts on the type of field `INDEX`. It is equivalent to `DeviceCopy`.
///
/// The derive cannot bound fields by `DeviceCopy` itself: rustc finds `View<'a, T>: Trait` and
/// `View<'b, T>: Trait` in one `where` clause ambiguous. The index makes each bound distinct.
///
/// # Safety
///
/// Do not implement this trait. Derived code relies on the blanket impl being the only one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent to a device",
    label = "mark the field `#[device_ignore]`, send its data as a view (`Global`, \
             `GlobalMut`), or derive `DeviceCopy` for its type",
    note = "for a type of glam, nalgebra or num-complex, enable devcopy's feature of that name",
    note = "for a `Pod` type of another crate, state its C form on the field with \
            `#[device_copy(as = Type)]`, or mark the field `#[device_copy(opaque)]`"
)]
pub unsafe trait Member<const INDEX: usize>: Sized {
    /// The layout of the field's type.
    const LAYOUT: &'static Layout;

    /// Zeroes the gap before the field, and writes the field.
    ///
    /// # Safety
    ///
    /// The value at `owner` has a field of this type, and `plan` was made for that field. `owner`
    /// and `out` meet the requirements of [`DeviceCopy::write_parts`] for that whole value.
    unsafe fn write<S: Sink>(plan: FieldWrite, owner: *const u8, out: *mut u8, sink: &mut S);
}

// SAFETY: this is the blanket impl, which forwards to `DeviceCopy`.
#[diagnostic::do_not_recommend]
unsafe impl<T: DeviceCopy, const INDEX: usize> Member<INDEX> for T {
    const LAYOUT: &'static Layout = <T as DeviceCopy>::LAYOUT;

    #[inline(always)]
    unsafe fn write<S: Sink>(plan: FieldWrite, owner: *const u8, out: *mut u8, sink: &mut S) {
        // SAFETY: the plan is for a field of the owner, and `out` has room for the owner.
        unsafe { plan.zero_gap(out) };
        let field = owner.wrapping_add(plan.offset);
        let out = out.wrapping_add(plan.offset);
        if const { <T as DeviceCopy>::LAYOUT.plain } {
            // SAFETY: the run covers only plain fields of the owner, starting with this one.
            unsafe { copy_run(field, out, plan.run, sink) };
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

/// The plan for writing one field of a struct or variant: the bytes to zero, and the bytes to copy.
///
/// The constructors take the index of a variant. For a struct, that index is 0.
#[derive(Clone, Copy, Debug)]
pub struct FieldWrite {
    /// The field's offset from the start of its owner.
    pub(crate) offset: usize,
    /// The number of bytes to zero before the field.
    gap: usize,
    /// The number of bytes to copy for a plain field. Of several adjacent plain fields, the first
    /// copies them all, and the others copy nothing.
    run: usize,
}

impl FieldWrite {
    /// The plan for the field at `position`.
    pub const fn of_field(owner: &Layout, variant: usize, position: usize) -> Self {
        let body = Body::of(owner, variant);
        let (earlier, from_here) = body.fields.split_at(position);
        let field = &from_here[0];
        let offset = body.base + field.offset;
        let continues_run = match last_sent(earlier) {
            Some(previous) => previous.layout.plain && previous.end() == field.offset,
            None => false,
        };
        if !field.is_sent() || continues_run {
            return Self {
                offset,
                gap: 0,
                run: 0,
            };
        }
        Self {
            offset,
            gap: offset - body.written_after(earlier),
            run: plain_run(from_here),
        }
    }

    /// The plan for the bytes after the last sent field. Its gap reaches to the end of the owner.
    pub const fn of_tail(owner: &Layout, variant: usize) -> Self {
        let body = Body::of(owner, variant);
        Self {
            offset: owner.size,
            gap: owner.size - body.written_after(body.fields),
            run: 0,
        }
    }

    /// Zeroes the bytes between the previous sent field and this field.
    ///
    /// # Safety
    ///
    /// `out` is valid for writes of the whole owner.
    #[inline(always)]
    pub unsafe fn zero_gap(self, out: *mut u8) {
        let gap_start = out.wrapping_add(self.offset - self.gap);
        // SAFETY: `Layout::of` has checked that the fields are in order, and inside the owner.
        unsafe { gap_start.write_bytes(0, self.gap) };
    }
}

/// The fields of a struct or of one variant, and their place in the owner.
struct Body {
    fields: &'static [Field],
    /// The offset that the fields' own offsets count from.
    base: usize,
    /// The size of an enum's tag, which is written before any field. Zero for a struct.
    tag_size: usize,
}

impl Body {
    const fn of(owner: &Layout, variant: usize) -> Self {
        match owner.kind {
            Kind::Struct { fields, .. } => Self {
                fields,
                base: 0,
                tag_size: 0,
            },
            Kind::Enum {
                tag,
                payload,
                variants,
                ..
            } => Self {
                fields: variants[variant].fields,
                base: payload,
                tag_size: tag.size(),
            },
            _ => panic!("only structs and enums are written field by field"),
        }
    }

    /// The offset up to which the owner is written, once the tag and the `earlier` fields are.
    const fn written_after(&self, earlier: &[Field]) -> usize {
        match last_sent(earlier) {
            Some(field) => self.base + field.end(),
            None => self.tag_size,
        }
    }
}

/// The number of bytes in the adjacent plain fields that `fields` starts with.
const fn plain_run(mut fields: &[Field]) -> usize {
    let start = fields[0].offset;
    let mut end = start;
    while let [field, later @ ..] = fields {
        if field.is_sent() {
            if !field.layout.plain || field.offset != end {
                break;
            }
            end = field.end();
        }
        fields = later;
    }
    end - start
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

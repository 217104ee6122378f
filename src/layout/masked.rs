//! Arrays of small padded structs, copied 16 bytes at a time through a mask.
//!
//! Written field by field, an array of `{u8, u32}` takes eight times as long as a `memcpy`. Loading
//! padding as an integer is undefined behaviour in Rust, even if it is then cleared, so the load
//! and the mask are in assembly.

use core::arch::asm;
use core::arch::x86_64::__m128i;

use super::{DeviceCopy, Kind, Layout};

/// The bytes in an SSE register.
const CHUNK: usize = 16;

/// The shortest and the longest mask. A type has no mask unless some length in this range is a
/// whole number of both values and chunks.
const MIN_BYTES: usize = 4 * CHUNK;
const MAX_BYTES: usize = 16 * CHUNK;

/// Ones over the data of some consecutive values, and zeros over their padding.
struct Mask {
    bytes: [u8; MAX_BYTES],
    /// The bytes in use: a whole number of values and of chunks. Zero if the type has no mask.
    len: usize,
}

impl Mask {
    const fn of(layout: &Layout) -> Self {
        let mut mask = Self {
            bytes: [0; MAX_BYTES],
            len: 0,
        };
        let mut len = 0;
        while layout.size > 0 && len + layout.size <= MAX_BYTES && mask.mark(layout, len) {
            len += layout.size;
            if len >= MIN_BYTES && len.is_multiple_of(CHUNK) {
                mask.len = len;
                break;
            }
        }
        mask
    }

    /// Sets the mask over the data of a value at `start`. Returns false if the value has a part
    /// that a fixed mask cannot handle: a view, an ignored field or an enum that is not plain.
    const fn mark(&mut self, layout: &Layout, start: usize) -> bool {
        let mut index = 0;
        match layout.kind {
            _ if layout.plain => {
                while index < layout.size {
                    self.bytes[start + index] = 0xff;
                    index += 1;
                }
                true
            }
            Kind::Array { element, len } => {
                while index < len && self.mark(element, start + index * element.size) {
                    index += 1;
                }
                index == len
            }
            Kind::Struct { fields, .. } => {
                while index < fields.len()
                    && self.mark(fields[index].layout, start + fields[index].offset)
                {
                    index += 1;
                }
                index == fields.len()
            }
            Kind::Ignored => layout.padding_type.is_some(),
            _ => false,
        }
    }
}

/// Writes the longest prefix of the `len` values that whole masks cover, and returns its length.
///
/// # Safety
///
/// As for [`DeviceCopy::write_parts`], for all `len` values.
#[inline]
pub(super) unsafe fn write_prefix<T: DeviceCopy>(
    values: *const T,
    len: usize,
    out: *mut u8,
) -> usize {
    let mask = const { &Mask::of(T::LAYOUT) };
    if mask.len == 0 {
        return 0;
    }
    let (mask_chunks, _) = mask.bytes[..mask.len].as_chunks::<CHUNK>();
    let rounds = len * size_of::<T>() / mask.len;
    for round in 0..rounds {
        for (index, mask_chunk) in mask_chunks.iter().enumerate() {
            let offset = round * mask.len + index * CHUNK;
            let from = values.cast::<u8>().wrapping_add(offset);
            let to = out.wrapping_add(offset).cast::<[u8; CHUNK]>();
            // SAFETY: the chunk lies inside the values, and the mask keeps only their data.
            let bytes = unsafe { load_masked(from, *mask_chunk) };
            // SAFETY: `out` is as long as the values, so the chunk lies inside it too.
            unsafe { to.write_unaligned(bytes) };
        }
    }
    rounds * mask.len / size_of::<T>()
}

/// Loads a chunk, with zeros wherever `mask` is zero. The result does not depend on the bytes that
/// are masked out.
///
/// # Safety
///
/// `from` is valid for reads of a chunk, and the bytes that are kept are initialised.
#[inline(always)]
unsafe fn load_masked(from: *const u8, mask: [u8; CHUNK]) -> [u8; CHUNK] {
    let mask: __m128i = bytemuck::cast(mask);
    let bytes: __m128i;
    // SAFETY: the caller guarantees that the read is valid, and the target has SSE2.
    unsafe {
        asm!(
            "movdqu {bytes}, [{from}]",
            "pand {bytes}, {mask}",
            from = in(reg) from,
            mask = in(xmm_reg) mask,
            bytes = out(xmm_reg) bytes,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    bytemuck::cast(bytes)
}

//! Arrays of small padded structs, copied 16 bytes at a time through a mask.
//!
//! Field by field, `{u8, u32}` takes eight times as long as a `memcpy`. Rust cannot load padding
//! and then clear it, so those two instructions are assembly.

use core::arch::asm;
use core::arch::x86_64::__m128i;

use super::{DeviceCopy, Kind, Layout};

const LANE: usize = 16;

/// The most bytes that the mask may take to repeat.
const MAX_BYTES: usize = 16 * LANE;

/// Ones over the data of some consecutive values, and zeros over their padding.
struct Mask {
    bytes: [u8; MAX_BYTES],
    /// A whole number of values and of lanes. Zero if the type is not to be written this way.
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
            if len >= 4 * LANE && len.is_multiple_of(LANE) {
                mask.len = len;
                break;
            }
        }
        mask
    }

    /// Marks the data of a value at `start`. False if it has more than data and padding.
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
            _ => false,
        }
    }
}

/// Writes as many of the first `len` values as can be written this way, and returns how many.
///
/// # Safety
///
/// As for [`DeviceCopy::write_parts`], for all `len` values.
#[inline]
pub(super) unsafe fn write_some<T: DeviceCopy>(
    values: *const T,
    len: usize,
    out: *mut u8,
) -> usize {
    let mask = const { &Mask::of(T::LAYOUT) };
    if mask.len == 0 {
        return 0;
    }
    let rounds = len * size_of::<T>() / mask.len;
    for round in 0..rounds {
        for (lane, bits) in mask.bytes[..mask.len]
            .as_chunks::<LANE>()
            .0
            .iter()
            .enumerate()
        {
            let at = round * mask.len + lane * LANE;
            // SAFETY: the lane lies inside the values, and the mask keeps only their data.
            let bytes = unsafe { load(values.cast::<u8>().wrapping_add(at), *bits) };
            // SAFETY: it lies as far inside `out`.
            unsafe {
                out.wrapping_add(at)
                    .cast::<[u8; LANE]>()
                    .write_unaligned(bytes)
            };
        }
    }
    rounds * mask.len / size_of::<T>()
}

/// The bytes at `from` that `mask` keeps, and zeros for the others, on which the result does not
/// depend.
///
/// # Safety
///
/// `from` is valid for reads of a lane, and the bytes that are kept are initialised.
#[inline(always)]
unsafe fn load(from: *const u8, mask: [u8; LANE]) -> [u8; LANE] {
    let mask: __m128i = bytemuck::cast(mask);
    let bytes: __m128i;
    // SAFETY: the caller vouches for the read, and the target has SSE2.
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

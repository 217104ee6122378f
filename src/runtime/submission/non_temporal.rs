//! Copies plain bytes into a staging slot, with non-temporal stores if the run is long.
//!
//! A staging slot is out of the cache by the time its turn comes again, and an ordinary store would
//! first read the cache line that it overwrites. A non-temporal store skips that read.

/// Shorter runs are faster through the cache.
const MIN_BYTES: usize = 512 << 10;

/// Copies `len` bytes, and bypasses the cache if there are at least `MIN_BYTES`.
///
/// # Safety
///
/// As for [`std::ptr::copy_nonoverlapping`], and the bytes are initialised.
#[inline(always)]
pub(super) unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
    let done = if len >= MIN_BYTES {
        // SAFETY: the caller vouches for both ranges, which are long.
        unsafe { copy_lines(from, to, len) }
    } else {
        0
    };
    // SAFETY: the rest of the bytes lie in the same two ranges.
    unsafe {
        to.wrapping_add(done)
            .copy_from_nonoverlapping(from.wrapping_add(done), len - done)
    };
}

/// Copies all but a short end of the range with non-temporal stores, and returns the number of
/// bytes copied.
///
/// # Safety
///
/// As for [`copy`], and the range is longer than a cache line.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(miri)))]
unsafe fn copy_lines(from: *const u8, to: *mut u8, len: usize) -> usize {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

    const LINE: usize = 64;
    let head = to.addr().wrapping_neg() % LINE;
    let end = len - (len - head) % LINE;
    // SAFETY: the range is longer than a line.
    unsafe { to.copy_from_nonoverlapping(from, head) };
    for at in (head..end).step_by(LINE) {
        // SAFETY: the line lies in the source, and is initialised.
        let line = unsafe {
            from.wrapping_add(at)
                .cast::<[__m128i; 4]>()
                .read_unaligned()
        };
        for (index, quarter) in line.into_iter().enumerate() {
            // SAFETY: the quarter lies in the target and is aligned. `_mm_sfence` comes before any
            // other access.
            unsafe { _mm_stream_si128(to.wrapping_add(at + 16 * index).cast(), quarter) };
        }
    }
    // SAFETY: the target has SSE2.
    unsafe { _mm_sfence() };
    end
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2", not(miri))))]
unsafe fn copy_lines(_from: *const u8, _to: *mut u8, _len: usize) -> usize {
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_the_run_is_copied_wherever_it_starts_and_ends() {
        let from: Vec<u8> = (0..MIN_BYTES + 200)
            .map(|at| (at % 251) as u8 + 1)
            .collect();
        for (start, len) in (0..64).map(|start| (start, MIN_BYTES + start * 7 % 65)) {
            let mut to = vec![0; from.len()];
            // SAFETY: both vectors are longer than `start + len`.
            unsafe { copy(from[3..].as_ptr(), to[start..].as_mut_ptr(), len) };
            assert!(to[start..][..len] == from[3..][..len]);
            assert!(
                to[..start]
                    .iter()
                    .chain(&to[start + len..])
                    .all(|&byte| byte == 0)
            );
        }
    }
}

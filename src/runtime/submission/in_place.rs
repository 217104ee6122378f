//! Launches a functor that is mostly plain data without copying that data first.
//!
//! The driver copies a launch's parameters. Packing them first would be a second copy, which costs
//! a sixth of a launch near the parameter limit. So only the bytes around the *bulk*, the functor's
//! longest run of plain bytes, are packed. The packed bytes are swapped into the functor while the
//! driver reads it, and are swapped back afterwards. A launch has the functor by `&mut`, so this is
//! no more than `mem::swap` could do.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use crate::layout::write::LONG_RUN;
use crate::layout::{Kind, Layout};

/// The offsets of the plain bytes that make up nearly all of a large `functor`, if there are any.
pub(super) const fn bulk(functor: &Layout) -> Option<Range<usize>> {
    let (start, end) = longest_run(functor);
    if end - start >= LONG_RUN && end - start >= functor.size / 8 * 7 {
        Some(start..end)
    } else {
        None
    }
}

/// The start and the end of the longest run of adjacent plain fields. A field that is not plain is
/// searched only if it takes more than half of the struct.
const fn longest_run(layout: &Layout) -> (usize, usize) {
    let Kind::Struct { mut fields, .. } = layout.kind else {
        return (0, 0);
    };
    let mut longest = (0, 0);
    let mut run = (0, 0);
    while let [field, rest @ ..] = fields {
        if field.layout.plain {
            let continues_run = run.1 == field.offset;
            let start = if continues_run { run.0 } else { field.offset };
            run = (start, field.end());
        } else if field.layout.size > layout.size / 2 {
            let (start, end) = longest_run(field.layout);
            run = (field.offset + start, field.offset + end);
        }
        if run.1 - run.0 > longest.1 - longest.0 {
            longest = run;
        }
        fields = rest;
    }
    longest
}

/// While this guard lives, a functor's memory holds the packed form, and is not a valid value of
/// the functor's type.
pub(super) struct InPlace {
    functor: *mut MaybeUninit<u8>,
    packed: *mut MaybeUninit<u8>,
    /// The bytes before the bulk, and the bytes after it.
    around: [Range<usize>; 2],
}

impl InPlace {
    /// Swaps the packed bytes into `functor`. `packed` holds the packed form of `functor`, except
    /// for the bytes of `run`, which is the functor's [`bulk`].
    ///
    /// # Safety
    ///
    /// Both pointers are valid for reads and writes of an `F`, the two ranges are disjoint, and
    /// `run` lies within an `F`. The guard must be dropped. Until then, nothing but the launch
    /// touches either range.
    #[inline]
    pub unsafe fn new<F>(functor: *mut F, packed: *mut u8, run: Range<usize>) -> Self {
        let around = [0..run.start, run.end..size_of::<F>()];
        let mut this = Self {
            functor: functor.cast(),
            packed: packed.cast(),
            around,
        };
        this.exchange();
        this
    }

    #[inline]
    fn exchange(&mut self) {
        for part in &self.around {
            let [functor, packed] =
                [self.functor, self.packed].map(|start| start.wrapping_add(part.start));
            // SAFETY: the part lies in both ranges, which only this guard touches. `MaybeUninit`
            // keeps padding and provenance.
            unsafe { ptr::swap_nonoverlapping(functor, packed, part.len()) };
        }
    }
}

impl Drop for InPlace {
    #[inline]
    fn drop(&mut self) {
        self.exchange();
    }
}

#[cfg(test)]
mod tests {
    use super::bulk;
    use crate::{DeviceCopy, Global, HostOnly};

    #[derive(DeviceCopy)]
    #[device_copy(crate = crate)]
    #[repr(C)]
    struct Three<A, B, C>(A, B, C);

    #[test]
    fn the_bulk_is_one_run_of_plain_fields() {
        type Bytes<const N: usize> = [u8; N];
        assert_eq!(
            bulk(Three::<Global<u8>, Bytes<2000>, Bytes<100>>::LAYOUT),
            Some(24..2124)
        );
        assert_eq!(
            bulk(Three::<u8, Three<u8, [u32; 600], HostOnly<u32>>, u8>::LAYOUT),
            Some(8..2408)
        );
        assert_eq!(
            bulk(Three::<Bytes<3000>, HostOnly<u8>, Bytes<3000>>::LAYOUT),
            None
        );
        assert_eq!(bulk(Three::<Bytes<3001>, u16, Bytes<3000>>::LAYOUT), None);
        assert_eq!(bulk(Three::<Global<u8>, Bytes<2000>, ()>::LAYOUT), None);
    }
}

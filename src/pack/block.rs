//! The buffer that values are packed into.

use alloc::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use core::ptr::NonNull;
use core::{fmt, slice};

use super::Packed;
use crate::layout::write::write_values;
use crate::layout::{DeviceCopy, Reach, Sink};

/// Reusable, aligned bytes that hold the device form of values.
///
/// Every byte is defined: padding, ignored fields and the gaps between values are zero. A block
/// keeps its memory when cleared, so packing allocates only while it grows.
///
/// ```
/// let mut block = devcopy::ArgBlock::new();
/// assert_eq!(block.push(&1_u8), 0);
/// assert_eq!(block.push(&0x0202_u16), 2);
/// assert_eq!(block.as_bytes(), [1, 0, 2, 2]);
/// ```
///
/// A view is packed as its address and length. The block does not keep the buffer alive.
pub struct ArgBlock {
    start: NonNull<u8>,
    /// How many bytes from `start` are initialised.
    len: usize,
    /// The size and alignment that `start` was allocated with. The size is zero until the block
    /// first allocates.
    storage: Layout,
}

// SAFETY: the block owns its bytes, and they are never used as the values they came from.
unsafe impl Send for ArgBlock {}
// SAFETY: `&ArgBlock` only reads.
unsafe impl Sync for ArgBlock {}

impl ArgBlock {
    /// Copies are fastest into memory that starts on a cache line.
    const MIN_ALIGN: usize = 64;

    /// An empty block. It does not allocate.
    pub const fn new() -> Self {
        Self {
            start: NonNull::dangling(),
            len: 0,
            storage: Layout::new::<()>(),
        }
    }

    /// Appends `value` at the next multiple of its alignment, and returns that offset.
    #[inline]
    pub fn push<T: DeviceCopy>(&mut self, value: &T) -> usize {
        self.extend(slice::from_ref(value), &mut Untracked::default())
    }

    /// Appends `value` at `offset`, which need not be aligned, with zeros before it.
    ///
    /// This lays out a CUDA parameter list. Take the offsets from `cuFuncGetParamInfo`: for
    /// parameters aligned to more than 16 bytes, they differ from the offsets that
    /// [`push`](Self::push) would choose.
    ///
    /// # Errors
    ///
    /// [`OffsetError`] if the block already reaches past `offset`, or `offset` is past 1 MiB.
    #[inline]
    pub fn push_at<T: DeviceCopy>(&mut self, offset: usize, value: &T) -> Result<(), OffsetError> {
        if !(self.len..=MAX_OFFSET).contains(&offset) {
            return Err(OffsetError {
                offset,
                len: self.len,
            });
        }
        self.extend_at(offset, slice::from_ref(value), &mut Untracked::default());
        Ok(())
    }

    /// Replaces the contents with `value`, and borrows them as a type with `T`'s size and
    /// alignment.
    ///
    /// This suits driver APIs that take an argument by reference and measure it themselves.
    #[inline]
    pub fn pack<T: DeviceCopy>(&mut self, value: &T) -> &Packed<T> {
        self.clear();
        self.push(value);
        // SAFETY: `push` has aligned the block for `T` and initialised `size_of::<T>()` bytes at
        // its start. They stay borrowed, and `Packed` is never moved out of a reference.
        unsafe { self.start.cast().as_ref() }
    }

    /// The packed bytes. They start at an address that is aligned for every value in them.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: the first `len` bytes are allocated and initialised.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }

    #[inline]
    pub(crate) fn as_mut_ptr(&mut self) -> *mut u8 {
        self.start.as_ptr()
    }

    /// Empties the block, and keeps its memory.
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Appends `values` as an array, reporting their views to `sink`, and returns their offset.
    #[inline]
    pub(crate) fn extend<T: DeviceCopy>(&mut self, values: &[T], sink: &mut impl Sink) -> usize {
        let offset = self.len.next_multiple_of(align_of::<T>());
        self.extend_at(offset, values, sink);
        offset
    }

    /// Appends zeros up to `offset`, and then `values`. `offset` must be at least `self.len`.
    #[inline]
    fn extend_at<T: DeviceCopy>(&mut self, offset: usize, values: &[T], sink: &mut impl Sink) {
        let end = offset.saturating_add(size_of_val(values));
        self.reserve(end, align_of::<T>());
        let start = self.start.as_ptr();
        if offset > self.len {
            let gap = start.wrapping_add(self.len);
            // SAFETY: the gap ends at `offset`, inside the storage.
            unsafe { gap.write_bytes(0, offset - self.len) };
        }
        let out = start.wrapping_add(offset);
        // SAFETY: `values` is borrowed. The block owns its storage, which reaches to `end`.
        unsafe { write_values(values.as_ptr(), values.len(), out, sink) };
        self.len = end;
    }

    /// Makes the storage at least `size` bytes long, and aligned to `align`.
    #[inline]
    pub(crate) fn reserve(&mut self, size: usize, align: usize) {
        if size > self.storage.size() || align > self.storage.align() {
            self.grow(size, align);
        }
    }

    #[cold]
    fn grow(&mut self, size: usize, align: usize) {
        let capacity = self.storage.size();
        let size = if size > capacity {
            size.max(capacity.saturating_mul(2))
        } else {
            capacity
        };
        let align = align.max(self.storage.align()).max(Self::MIN_ALIGN);
        let storage =
            Layout::from_size_align(size.max(Self::MIN_ALIGN), align).expect("capacity overflow");
        // SAFETY: the size is not zero.
        let start = unsafe { alloc(storage) };
        let start = NonNull::new(start).unwrap_or_else(|| handle_alloc_error(storage));
        // SAFETY: the new allocation is no smaller than the old, which holds `len` bytes.
        unsafe { start.copy_from_nonoverlapping(self.start, self.len) };
        *self = Self {
            start,
            len: self.len,
            storage,
        };
    }
}

impl Drop for ArgBlock {
    fn drop(&mut self) {
        if self.storage.size() > 0 {
            // SAFETY: `grow` allocated `start` with this layout.
            unsafe { dealloc(self.start.as_ptr(), self.storage) };
        }
    }
}

impl Default for ArgBlock {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for ArgBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArgBlock")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

/// No driver takes parameters that reach this far.
const MAX_OFFSET: usize = 1 << 20;

/// Why [`ArgBlock::push_at`] refused an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "offset {offset} is not between {len}, where the block ends, and {MAX_OFFSET}: push \
     parameters in order, each with the size that the kernel gives it"
)]
pub struct OffsetError {
    offset: usize,
    len: usize,
}

/// The sink for packing outside a launch. It ignores pointers, and only lays out group memory.
#[derive(Default)]
pub(crate) struct Untracked {
    /// The group memory reserved so far. It saturates instead of overflowing.
    pub group_bytes: u64,
}

impl Sink for Untracked {
    #[inline]
    fn pointer(&mut self, _: *mut u8, _: Reach) {}

    fn group_memory(&mut self, bytes: u64, align: u64) -> u64 {
        let offset = self
            .group_bytes
            .checked_next_multiple_of(align)
            .unwrap_or(u64::MAX);
        self.group_bytes = offset.saturating_add(bytes);
        offset
    }
}

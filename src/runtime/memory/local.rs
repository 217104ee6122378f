//! Group memory whose size is chosen at launch.

use std::fmt;
use std::marker::PhantomData;

use super::buffer::assert_element;
use crate::declare::entry::GROUP_ALIGN;
use crate::layout::{DeviceCopy, Field, Kind, Layout, Name, Param, Role, Sink};

/// Group memory whose size is chosen at launch: CUDA's `extern __shared__`, or an OpenCL `__local`
/// parameter.
///
/// ```
/// use devcopy::{Context, GlobalMut, Kernel, Local, Options};
///
/// // Swaps each pair of neighbours, by way of group memory.
/// type Swap<'a> = (GlobalMut<'a, u32>, Local<u32>);
/// let source = "DEVCOPY_KERNEL(swap_pairs) {
///     DEVCOPY_FUNCTOR(f);
///     if (f->_1.len < 2) return;
///     bool is_inside = global_id(0) < f->_0.len;
///     group_ptr(f->_1)[local_id(0)] = is_inside ? f->_0.ptr[global_id(0)] : 0;
///     group_barrier();
///     if (is_inside) f->_0.ptr[global_id(0)] = group_ptr(f->_1)[1 - local_id(0)];
/// }";
/// let context = Context::new()?;
/// let options = Options::new().group(2);
/// // SAFETY: every index is checked, and a whole group either returns or reaches the barrier.
/// let swap = unsafe { Kernel::<Swap>::functor_with(&context, source, "swap_pairs", &options) }?;
///
/// let mut x = context.buffer_from(&[1, 2, 3, 4])?;
/// swap.launch(&context.queue()?, 4, (x.view_mut(), Local::new(2)))?;
/// assert_eq!(x.to_vec()?, [2, 1, 4, 3]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// Each group gets `len` elements of its own, which hold no values until the kernel writes them. A
/// functor kernel reaches the field `tile` with `group_ptr(f->tile)` and `f->tile.len`. A launch
/// that asks for more than the device has is refused with
/// [`Error::OverLimit`](crate::Error::OverLimit).
///
/// The manual has more under [launches](crate::manual::launches).
#[repr(C)]
pub struct Local<T> {
    /// Only the packed copy holds a value here: the offset into the launch's group memory.
    _offset: u64,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: DeviceCopy> Local<T> {
    /// Room for `len` elements in each group.
    pub const fn new(len: usize) -> Self {
        const { assert_element::<T>() };
        const {
            assert!(
                align_of::<T>() <= GROUP_ALIGN,
                "group memory is aligned to at most 128 bytes"
            )
        };
        Self {
            _offset: 0,
            len,
            element: PhantomData,
        }
    }

    /// The same room for elements of a type that need not be `DeviceCopy`, for a field with
    /// `#[device_copy(as = ..)]`. The two types must have the same size and alignment.
    pub const fn cast<U: bytemuck::Pod>(self) -> Local<U> {
        const {
            assert!(
                size_of::<T>() == size_of::<U>() && align_of::<T>() == align_of::<U>(),
                "group memory can be cast only to a type of the same size and alignment"
            )
        };
        Local {
            _offset: 0,
            len: self.len,
            element: PhantomData,
        }
    }
}

// SAFETY: both fields are described and written, and there is nothing else.
unsafe impl<T: DeviceCopy> DeviceCopy for Local<T> {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Struct {
        name: Name {
            base: "Local",
            params: &[Param::of::<T>("T")],
        },
        fields: &[
            Field {
                name: "at",
                offset: 0,
                layout: &Layout::pointer::<Self>(Kind::GroupOffset {
                    target: || T::LAYOUT,
                }),
            },
            Field {
                name: "len",
                offset: 8,
                layout: u64::LAYOUT,
            },
        ],
        role: Role::View,
    });

    unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
        // SAFETY: the caller lends the value, which has no destructor.
        let len = unsafe { this.read_unaligned() }.len as u64;
        let offset = sink.group_memory(
            len.saturating_mul(size_of::<T>() as u64),
            align_of::<T>() as u64,
        );
        // SAFETY: `out` has room for `Self`.
        unsafe { out.cast::<[u64; 2]>().write_unaligned([offset, len]) };
    }
}

impl<T> Clone for Local<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Local<T> {}

impl<T> fmt::Debug for Local<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("len", &self.len).finish()
    }
}

//! Caches several `cl_kernel` objects for one kernel.
//!
//! NVIDIA's driver has two faults that rule out a single object. A parameter that has once been
//! given an SVM pointer accepts nothing else. Replacing a kernel's list of SVM pointers while its
//! launches are queued can crash the driver. So each object keeps one pattern of pointer arguments,
//! and one list of SVM pointers, for its whole life.

use std::collections::VecDeque;
use std::ffi::CStr;
use std::ptr::from_ref;

use opencl3::kernel::CL_KERNEL_EXEC_INFO_SVM_PTRS;
use opencl3::types::cl_kernel;

use super::api::{cl, cl_new};
use crate::backend::{Arg, Launch, RawProgram};
use crate::error::Result;

/// The size of the cache. It is enough for a kernel that is launched on each tensor of a model in
/// turn.
const MAX_OBJECTS: usize = 256;

/// One reference to a `cl_kernel`.
pub(super) struct Object(pub cl_kernel);

impl Object {
    /// Creates an object for the kernel `name`.
    ///
    /// # Safety
    ///
    /// The program is alive and has been built.
    pub unsafe fn new(program: RawProgram, name: &CStr) -> Result<Self> {
        // SAFETY: the program is built, and the name ends in a NUL.
        unsafe { cl_new!(clCreateKernel(program.0, name.as_ptr())) }.map(Self)
    }

    /// Calls `clSetKernelExecInfo`.
    ///
    /// # Safety
    ///
    /// `value` is a valid value for `property`.
    pub unsafe fn set_info<T: ?Sized>(&mut self, property: u32, value: &T) -> Result<()> {
        let size = size_of_val(value);
        let value = from_ref(value).cast();
        // SAFETY: the size is that of the value, which the driver copies at once.
        unsafe { cl!(clSetKernelExecInfo(self.0, property, size, value)) }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: this gives up our reference. Queued launches keep their own.
        let _ = unsafe { cl!(clReleaseKernel(self.0)) };
    }
}

/// The objects of one kernel.
#[derive(Default)]
pub(super) struct Objects {
    /// Ordered from the oldest to the newest.
    entries: VecDeque<Entry>,
    /// The position of the entry that was used last.
    last_used: usize,
    /// The context's count of freed SVM allocations, as of the last search.
    frees: u64,
}

struct Entry {
    object: Object,
    /// The list of SVM pointers that the object was given.
    addresses: Vec<u64>,
    /// The [`digest`] of `addresses`.
    digest: u64,
    /// Whether each argument is a pointer.
    pattern: Vec<bool>,
}

impl Entry {
    #[inline]
    fn suits(&self, launch: &Launch<'_>) -> bool {
        self.addresses == launch.addresses && self.pattern.iter().copied().eq(pattern(launch))
    }
}

impl Objects {
    /// Returns an object that suits `launch`. If the cache has none, `create` makes a new one.
    ///
    /// `frees` is the context's current count of freed SVM allocations.
    ///
    /// # Safety
    ///
    /// Each of the launch's addresses is that of a live SVM allocation.
    #[inline]
    pub unsafe fn find(
        &mut self,
        launch: &Launch<'_>,
        frees: u64,
        create: impl FnOnce() -> Result<Object>,
    ) -> Result<cl_kernel> {
        if self.frees != frees {
            // An address in an old list may now belong to another allocation.
            self.entries.retain(|entry| entry.addresses.is_empty());
            self.last_used = 0;
            self.frees = frees;
        }
        if let Some(entry) = self.entries.get(self.last_used)
            && entry.suits(launch)
        {
            return Ok(entry.object.0);
        }
        self.last_used = match self.search_others(launch) {
            Some(position) => position,
            // SAFETY: the caller vouches for the addresses.
            None => unsafe { self.insert(create()?, launch) }?,
        };
        Ok(self.entries[self.last_used].object.0)
    }

    /// The position of an entry that suits `launch`, other than the one that was used last.
    ///
    /// A loop repeats its launches in the same order, so the search starts after that entry.
    fn search_others(&self, launch: &Launch<'_>) -> Option<usize> {
        let digest = digest(launch.addresses);
        let later = self.last_used + 1..self.entries.len();
        later.chain(0..self.last_used).find(|&position| {
            let entry = &self.entries[position];
            entry.digest == digest && entry.suits(launch)
        })
    }

    /// Dedicates `object` to launches like `launch`, and returns its position. If the cache is
    /// full, the oldest entry is dropped.
    ///
    /// # Safety
    ///
    /// Each of the launch's addresses is that of a live SVM allocation.
    unsafe fn insert(&mut self, mut object: Object, launch: &Launch<'_>) -> Result<usize> {
        if !launch.addresses.is_empty() {
            // SAFETY: the caller vouches for the addresses.
            unsafe { object.set_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, launch.addresses) }?;
        }
        if self.entries.len() == MAX_OBJECTS {
            self.entries.pop_front();
        }
        self.entries.push_back(Entry {
            object,
            addresses: launch.addresses.into(),
            digest: digest(launch.addresses),
            pattern: pattern(launch).collect(),
        });
        Ok(self.entries.len() - 1)
    }
}

/// Whether each argument of `launch` is a pointer other than null.
#[inline]
fn pattern(launch: &Launch<'_>) -> impl Iterator<Item = bool> {
    let args = launch.args.iter();
    args.map(|arg| matches!(arg, Arg::Address(1..)))
}

/// A cheap hash, with which a search skips most entries without reading their lists.
fn digest(addresses: &[u64]) -> u64 {
    addresses.iter().copied().fold(0, u64::wrapping_add)
}

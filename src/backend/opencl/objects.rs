//! The driver's objects for one kernel.
//!
//! On NVIDIA, a parameter that has once been given an SVM pointer takes nothing else, and replacing
//! the list of SVM pointers while launches are queued can crash the driver. So an object serves one
//! pattern of arguments and one list for all its life.

use std::collections::VecDeque;
use std::ffi::CStr;
use std::ptr::from_ref;

use opencl3::kernel::CL_KERNEL_EXEC_INFO_SVM_PTRS;
use opencl3::types::cl_kernel;

use super::api::{cl, cl_new};
use crate::backend::{Arg, Launch, RawProgram};
use crate::error::Result;

/// Enough for a kernel that is launched on each tensor of a model in turn.
const MAX_OBJECTS: usize = 256;

/// One reference to a `cl_kernel`.
pub(super) struct Object(pub cl_kernel);

impl Object {
    /// # Safety
    ///
    /// The program is alive, and built.
    pub unsafe fn new(program: RawProgram, name: &CStr) -> Result<Self> {
        // SAFETY: the program is built, and the name ends in a NUL.
        unsafe { cl_new!(clCreateKernel(program.0, name.as_ptr())) }.map(Self)
    }

    /// # Safety
    ///
    /// `value` is valid for `what`.
    pub unsafe fn set_info<T: ?Sized>(&mut self, what: u32, value: &T) -> Result<()> {
        // SAFETY: the size is that of the value, which the driver copies at once.
        unsafe {
            cl!(clSetKernelExecInfo(
                self.0,
                what,
                size_of_val(value),
                from_ref(value).cast()
            ))
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: this gives up our reference. Queued launches keep their own.
        let _ = unsafe { cl!(clReleaseKernel(self.0)) };
    }
}

#[derive(Default)]
pub(super) struct Objects {
    /// The oldest first.
    entries: VecDeque<Entry>,
    /// The position of the one that was used last.
    last: usize,
    /// The context's count of frees when the lists were given. After another, an address may mean
    /// other memory.
    frees: u64,
}

struct Entry {
    object: Object,
    /// Tells most lists apart without a look at them.
    digest: u64,
    listed: Vec<u64>,
    /// Which arguments are addresses.
    pattern: Vec<bool>,
}

impl Objects {
    /// An object that suits `launch`, which `make` gives if there is none.
    ///
    /// # Safety
    ///
    /// The launch's addresses are those of live SVM allocations, after so many `frees`.
    #[inline]
    pub unsafe fn find(
        &mut self,
        launch: &Launch<'_>,
        frees: u64,
        make: impl FnOnce() -> Result<Object>,
    ) -> Result<cl_kernel> {
        if self.frees != frees {
            self.entries.retain(|entry| entry.listed.is_empty());
            (self.last, self.frees) = (0, frees);
        }
        let pattern = || {
            launch
                .args
                .iter()
                .map(|arg| matches!(arg, Arg::Address(1..)))
        };
        let digest = launch
            .addresses
            .iter()
            .fold(0, |digest: u64, &address| digest.wrapping_add(address));
        let suits = |entry: &Entry| {
            entry.digest == digest
                && entry.listed == launch.addresses
                && entry.pattern.iter().copied().eq(pattern())
        };
        // A loop meets its lists in the same order each time, so the search starts where the last
        // ended.
        let mut positions = (self.last..self.entries.len()).chain(0..self.last);
        if let Some(position) = positions.find(|&position| suits(&self.entries[position])) {
            self.last = position;
            return Ok(self.entries[position].object.0);
        }

        let mut object = make()?;
        if !launch.addresses.is_empty() {
            // SAFETY: the caller vouches for them.
            unsafe { object.set_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, launch.addresses) }?;
        }
        if self.entries.len() == MAX_OBJECTS {
            self.entries.pop_front();
        }
        self.last = self.entries.len();
        self.entries.push_back(Entry {
            object,
            digest,
            listed: launch.addresses.into(),
            pattern: pattern().collect(),
        });
        Ok(self.entries[self.last].object.0)
    }
}

//! Owns device code that a driver has loaded.

use std::sync::Arc;

use crate::backend::RawProgram;
use crate::runtime::ordering::Link;

/// A CUDA module or an OpenCL program. Dropping it unloads the code.
pub(crate) struct Module {
    link: Arc<Link>,
    raw: RawProgram,
}

impl Module {
    /// Takes ownership of `raw`.
    ///
    /// # Safety
    ///
    /// `raw` is a live program of `link`'s driver, and nothing else destroys it. Every kernel that
    /// is created from the program is destroyed before the module is dropped.
    pub unsafe fn new(link: Arc<Link>, raw: RawProgram) -> Self {
        Self { link, raw }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: by the contract of `new`, the program is ours and its kernels are destroyed.
        unsafe { self.link.driver.destroy_program(self.raw) };
    }
}

//! Owns device code that a driver has loaded.

use std::sync::{Arc, Mutex};

use super::variables::Order;
use crate::backend::{LoadedProgram, RawProgram, Variables};
use crate::runtime::ordering::Link;

/// A CUDA module or an OpenCL program. Dropping it unloads the code.
///
/// A context may hold a module. The module holds the context in turn only for as long as a kernel
/// or a variable of the module does.
pub(crate) struct Module {
    link: Arc<Link>,
    pub raw: RawProgram,
    /// What the module's kernels may do with its variables.
    pub variables: Variables,
    pub(super) order: Mutex<Order>,
}

impl Module {
    /// Takes over `program`.
    ///
    /// # Safety
    ///
    /// `program` is of `link`'s driver. Every kernel that is created from the program is destroyed
    /// before the module is dropped.
    pub unsafe fn new(link: Arc<Link>, program: LoadedProgram<'_>) -> Self {
        Self {
            link,
            variables: program.variables(),
            raw: program.into_raw(),
            order: Mutex::default(),
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: by the contract of `new`, the program is ours and its kernels are destroyed.
        unsafe { self.link.driver.destroy_program(self.raw) };
    }
}

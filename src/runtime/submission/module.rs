//! Owns device code that a driver has loaded.

use std::sync::{Arc, Mutex};

use super::SourceText;
use super::variables::Order;
use crate::backend::{LoadedProgram, RawProgram, Variables};
use crate::check::Parameters;
use crate::error::Result;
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
    /// What the code was compiled from, unless it was loaded as a binary.
    pub source: Option<SourceText>,
    pub(super) order: Mutex<Order>,
}

impl Module {
    /// Takes over `program`.
    ///
    /// # Safety
    ///
    /// `program` is of `link`'s driver. Every kernel that is created from the program is destroyed
    /// before the module is dropped.
    pub unsafe fn new(
        link: Arc<Link>,
        program: LoadedProgram<'_>,
        source: Option<SourceText>,
    ) -> Self {
        Self {
            source,
            link,
            variables: program.variables(),
            raw: program.into_raw(),
            order: Mutex::default(),
        }
    }

    /// The symbols of the module's kernels. Empty if the driver cannot list them.
    pub fn kernel_names(&self) -> Vec<String> {
        // SAFETY: the program lives as long as `self`.
        unsafe { self.link.driver.kernel_names(self.raw) }
    }

    /// What the driver knows about the parameters of the kernel `symbol`, if there is such a
    /// kernel.
    pub fn parameters(&self, symbol: &str) -> Result<Option<Parameters>> {
        // SAFETY: the program lives as long as `self`.
        unsafe { self.link.driver.parameters(self.raw, symbol) }
    }

    /// The address and the size of the variable `symbol`, if there is such a variable.
    pub fn find_variable(&self, symbol: &str) -> Result<Option<(u64, usize)>> {
        // SAFETY: the program lives as long as `self`.
        unsafe { self.link.driver.find_variable(self.raw, symbol) }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: by the contract of `new`, the program is ours and its kernels are destroyed.
        unsafe { self.link.driver.destroy_program(self.raw) };
    }
}

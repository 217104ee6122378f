//! Code that a driver has loaded: a CUDA module or an OpenCL program.

use std::mem::ManuallyDrop;

use super::{Driver, RawProgram};
use crate::check::Parameters;
use crate::error::{Error, Result};

/// The part of a [`Driver`] that loads and inspects programs. Every `program` argument must be a
/// live program of this driver.
///
/// # Safety
///
/// Destroying a program must not disturb launches of its kernels that are already queued.
pub(crate) unsafe trait Programs {
    /// Loads `binary`, which must be exactly what a compiler wrote: drivers follow the offsets in
    /// it unchecked. For `packs_tightly`, see [`Hazards`](super::Hazards).
    unsafe fn load(&self, binary: &[u8], packs_tightly: bool) -> Result<RawProgram>;
    /// The program's binary for the first device, as [`load`](Self::load) takes it. Only OpenCL
    /// can give a binary back.
    unsafe fn binary(&self, program: RawProgram) -> Result<Vec<u8>>;
    /// Unloads the program. All of its kernels must have been destroyed.
    unsafe fn destroy_program(&self, program: RawProgram);
    /// The symbols of the program's kernels. Empty if the driver cannot list them.
    unsafe fn kernel_names(&self, program: RawProgram) -> Vec<String>;
    /// What the driver knows about the parameters of the kernel `symbol`. `None` if the program
    /// has no such kernel.
    unsafe fn parameters(&self, program: RawProgram, symbol: &str) -> Result<Option<Parameters>>;
}

/// Owns a program while it is being inspected, and offers [`Programs`] as safe methods.
pub(crate) struct LoadedProgram<'a> {
    driver: &'a dyn Driver,
    raw: RawProgram,
}

impl<'a> LoadedProgram<'a> {
    /// Takes ownership of `raw`.
    ///
    /// # Safety
    ///
    /// `raw` is a live program of `driver` that has no kernels yet, and nothing else destroys it.
    pub unsafe fn new(driver: &'a dyn Driver, raw: RawProgram) -> Self {
        Self { driver, raw }
    }

    /// Loads `binary`. For `packs_tightly`, see [`Hazards`](super::Hazards).
    ///
    /// # Safety
    ///
    /// `binary` is exactly what a compiler wrote.
    pub unsafe fn load(driver: &'a dyn Driver, binary: &[u8], packs_tightly: bool) -> Result<Self> {
        // SAFETY: the caller vouches for the binary.
        let raw = unsafe { driver.load(binary, packs_tightly) }?;
        // SAFETY: the driver has just made the program.
        Ok(unsafe { Self::new(driver, raw) })
    }

    /// The driver's handle, which is valid for as long as `self` lives.
    pub fn raw(&self) -> RawProgram {
        self.raw
    }

    /// Gives up ownership. The caller must destroy the program.
    pub fn into_raw(self) -> RawProgram {
        ManuallyDrop::new(self).raw
    }

    /// The program's binary for the context's first device.
    pub fn binary(&self) -> Result<Vec<u8>> {
        // SAFETY: the program lives as long as `self`.
        unsafe { self.driver.binary(self.raw) }
    }

    /// The symbols of the program's kernels, sorted. Empty if the driver cannot list them.
    pub fn kernel_names(&self) -> Vec<String> {
        // SAFETY: the program lives as long as `self`.
        let mut names = unsafe { self.driver.kernel_names(self.raw) };
        names.sort();
        names
    }

    /// What the driver knows about the parameters of the kernel `symbol`.
    ///
    /// Returns [`Error::UnknownKernel`] if there is no such kernel. That error lists the user's
    /// kernels, and leaves out the ones that this crate generates.
    pub fn parameters(&self, symbol: &str) -> Result<Parameters> {
        // SAFETY: the program lives as long as `self`.
        let parameters = unsafe { self.driver.parameters(self.raw, symbol) }?;
        parameters.ok_or_else(|| {
            let mut available = self.kernel_names();
            available.retain(|name| !name.starts_with("devcopy"));
            Error::UnknownKernel {
                name: symbol.into(),
                available,
            }
        })
    }
}

impl Drop for LoadedProgram<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is ours. Whoever creates a kernel from it takes it with `into_raw`.
        unsafe { self.driver.destroy_program(self.raw) };
    }
}

//! Code that a driver has loaded: a CUDA module or an OpenCL program.

use std::mem::ManuallyDrop;

use super::{Driver, RawProgram, Variables};
use crate::check::Parameters;
use crate::error::Result;

/// The part of a [`Driver`] that loads and inspects programs. Every `program` argument must be a
/// live program of this driver.
///
/// # Safety
///
/// Destroying a program must not disturb the commands that are already queued: launches of its
/// kernels, and copies to or from its variables.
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
    /// What the kernels may do with variables, as far as the program and the `binary` that it was
    /// loaded from tell.
    unsafe fn variables(&self, program: RawProgram, binary: &[u8]) -> Variables;
    /// The address and the size of the variable `symbol`, or `None` if the host can reach no such
    /// variable.
    unsafe fn find_variable(
        &self,
        program: RawProgram,
        symbol: &str,
    ) -> Result<Option<(u64, usize)>>;
}

/// Owns a program while it is being inspected, and offers [`Programs`] as safe methods.
pub(crate) struct LoadedProgram<'a> {
    driver: &'a dyn Driver,
    raw: RawProgram,
    variables: Variables,
}

impl<'a> LoadedProgram<'a> {
    /// Takes ownership of `raw`, whose kernels count as writing variables.
    ///
    /// # Safety
    ///
    /// `raw` is a live program of `driver` that has no kernels yet, and nothing else destroys it.
    pub unsafe fn new(driver: &'a dyn Driver, raw: RawProgram) -> Self {
        Self {
            driver,
            raw,
            variables: Variables::Writable,
        }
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
        let program = unsafe { Self::new(driver, raw) };
        // SAFETY: the program is alive.
        Ok(program.with_variables(unsafe { driver.variables(raw, binary) }))
    }

    /// Replaces what is known about the program's variables. Whoever has built the program from a
    /// source passes [`BuildReport::variables`](super::BuildReport::variables) here.
    pub fn with_variables(mut self, variables: Variables) -> Self {
        self.variables = variables;
        self
    }

    /// What the kernels may do with variables.
    pub fn variables(&self) -> Variables {
        self.variables
    }

    /// The driver's handle, which is valid for as long as `self` lives.
    #[cfg_attr(
        not(feature = "opencl"),
        expect(dead_code, reason = "only OpenCL inspects its builds")
    )]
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

    /// What the driver knows about the parameters of the kernel `symbol`, if it can create that
    /// kernel.
    #[cfg_attr(
        not(feature = "opencl"),
        expect(dead_code, reason = "only OpenCL inspects its builds")
    )]
    pub fn parameters(&self, symbol: &str) -> Result<Option<Parameters>> {
        // SAFETY: the program lives as long as `self`.
        unsafe { self.driver.parameters(self.raw, symbol) }
    }
}

impl Drop for LoadedProgram<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is ours. Whoever creates a kernel from it takes it with `into_raw`.
        unsafe { self.driver.destroy_program(self.raw) };
    }
}

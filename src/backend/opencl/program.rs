//! Loads and inspects OpenCL programs.

use std::ffi::CString;
use std::ptr::null_mut;

use opencl3::error_codes::CL_INVALID_KERNEL_NAME;
use opencl3::program::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_KERNEL_NAMES, CL_PROGRAM_NUM_KERNELS,
};

use super::api::{cl, cl_new, number, text, unless};
use super::build::{Draft, Goal};
use super::objects::Object;
use super::options::UNOPTIMISED;
use super::parameters::parameters;
use super::{OpenCl, device_id};
use crate::backend::{LoadedProgram, Programs, RawProgram, Variables, ptx};
use crate::check::Parameters;
use crate::check::declared::POCL_PREFIX;
use crate::error::{Limit, Result};

// SAFETY: OpenCL keeps a program alive for its queued launches.
unsafe impl Programs for OpenCl {
    unsafe fn load(&self, binary: &[u8], packs_tightly: bool) -> Result<RawProgram> {
        let is_ptx = self.has_quirk(|quirks| quirks.assembles_ptx);
        let mended = is_ptx.then(|| ptx::mend(binary)).flatten();
        let binaries = vec![mended.as_deref().unwrap_or(binary); self.devices.len()];
        // SAFETY: the caller vouches for the binary, and mending keeps PTX valid.
        unsafe { self.load_each(&binaries, packs_tightly) }.map(LoadedProgram::into_raw)
    }

    unsafe fn binary(&self, program: RawProgram) -> Result<Vec<u8>> {
        // SAFETY: the program is alive.
        unsafe { self.binaries(program) }.map(|mut binaries| binaries.swap_remove(0))
    }

    unsafe fn destroy_program(&self, program: RawProgram) {
        // SAFETY: this gives up the caller's reference. Queued launches keep their own.
        let _ = unsafe { cl!(clReleaseProgram(program.0)) };
    }

    unsafe fn variables(&self, program: RawProgram, binary: &[u8]) -> Variables {
        // SAFETY: the program is alive, and built.
        unsafe { self.variables_of_binary(program, binary) }
    }

    /// OpenCL gives the host no access to variables.
    unsafe fn find_variable(&self, _: RawProgram, _: &str) -> Result<Option<(u64, usize)>> {
        Ok(None)
    }

    unsafe fn kernel_names(&self, program: RawProgram) -> Vec<String> {
        let query = |what| {
            // SAFETY: the program is alive, and `number` and `text` pass `size` bytes at `out`.
            move |size, out, needed| unsafe {
                cl!(clGetProgramInfo(program.0, what, size, out, needed))
            }
        };
        // NVIDIA's driver crashes on the query for names if the program has no kernels.
        if !matches!(number::<usize>(query(CL_PROGRAM_NUM_KERNELS)), Ok(1..)) {
            return Vec::new();
        }
        let names = text(query(CL_PROGRAM_KERNEL_NAMES));
        names.split_terminator(';').map(String::from).collect()
    }

    unsafe fn parameters(&self, program: RawProgram, symbol: &str) -> Result<Option<Parameters>> {
        // SAFETY: the program is alive, and built.
        let found = unsafe { self.find_kernel(program, symbol) }?;
        found.map(|(kernel, _)| parameters(&kernel)).transpose()
    }
}

impl OpenCl {
    /// Makes an object for the kernel `symbol`, and also returns the driver's name for the kernel.
    /// `None` if the program has no such kernel.
    ///
    /// # Safety
    ///
    /// The program is alive, and built.
    pub(super) unsafe fn find_kernel(
        &self,
        program: RawProgram,
        symbol: &str,
    ) -> Result<Option<(Object, CString)>> {
        let find = |name: &str| {
            let Ok(name) = CString::new(name) else {
                return Ok(None);
            };
            // SAFETY: the caller vouches for the program.
            let created = unsafe { Object::new(program, &name) };
            let kernel = unless(&[CL_INVALID_KERNEL_NAME], created)?;
            Ok(kernel.map(|kernel| (kernel, name)))
        };
        match find(symbol) {
            Ok(None) if self.has_quirk(|quirks| quirks.renames_builtins) => {
                find(&format!("{POCL_PREFIX}{symbol}"))
            }
            found => found,
        }
    }

    /// The program's binary for each device of the context.
    ///
    /// # Safety
    ///
    /// The program is alive.
    pub(super) unsafe fn binaries(&self, program: RawProgram) -> Result<Vec<Vec<u8>>> {
        // The driver makes a file for each kernel, whether or not the kernel has been loaded.
        let limits = self.devices.iter().map(|info| info.quirks.max_symbol_bytes);
        if let Some(max_bytes) = limits.flatten().min() {
            // SAFETY: the program is alive.
            for name in unsafe { self.kernel_names(program) } {
                let fits = Limit::KernelName.check(name.len(), max_bytes);
                fits.map_err(|error| error.in_kernel(&name))?;
            }
        }
        let mut sizes = vec![0_usize; self.devices.len()];
        let bytes = size_of_val(&sizes[..]);
        let out = sizes.as_mut_ptr().cast();
        // SAFETY: the program is alive, and there is room for a size for each of its devices.
        unsafe {
            cl!(clGetProgramInfo(
                program.0,
                CL_PROGRAM_BINARY_SIZES,
                bytes,
                out,
                null_mut()
            ))
        }?;
        let mut binaries: Vec<_> = sizes.iter().map(|&size| vec![0_u8; size]).collect();
        let mut starts: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        let out = starts.as_mut_ptr().cast();
        // SAFETY: there is a pointer for each device, to as many bytes as the driver asked for.
        unsafe {
            cl!(clGetProgramInfo(
                program.0,
                CL_PROGRAM_BINARIES,
                bytes,
                out,
                null_mut()
            ))
        }?;
        Ok(binaries)
    }

    /// Replaces `program` with a mended one, if its PTX has instructions that NVIDIA's assembler
    /// gets wrong. Any other program is returned as it is.
    pub(super) fn mend<'a>(
        &'a self,
        program: LoadedProgram<'a>,
        packs_tightly: bool,
    ) -> Result<LoadedProgram<'a>> {
        if !self.has_quirk(|quirks| quirks.assembles_ptx) {
            return Ok(program);
        }
        // SAFETY: a `LoadedProgram` is alive, and built.
        let mut binaries = unsafe { self.binaries(program.raw()) }?;
        let mut is_changed = false;
        for binary in &mut binaries {
            if let Some(mended) = ptx::mend(binary) {
                *binary = mended;
                is_changed = true;
            }
        }
        if !is_changed {
            return Ok(program);
        }
        let binaries: Vec<_> = binaries.iter().map(Vec::as_slice).collect();
        // SAFETY: the driver wrote one binary for each device, and mending keeps PTX valid.
        unsafe { self.load_each(&binaries, packs_tightly) }
    }

    /// Makes a program from `binaries`.
    ///
    /// # Safety
    ///
    /// There is one binary for each device of the context, and each is valid for its driver to
    /// parse.
    pub(super) unsafe fn load_each(
        &self,
        binaries: &[&[u8]],
        packs_tightly: bool,
    ) -> Result<LoadedProgram<'_>> {
        let devices: Vec<_> = self.devices.iter().map(|info| device_id(info)).collect();
        let lens: Vec<_> = binaries.iter().map(|binary| binary.len()).collect();
        let starts: Vec<_> = binaries.iter().map(|binary| binary.as_ptr()).collect();
        // SAFETY: each device has a binary of the stated length, and the caller vouches for its
        // contents.
        let handle = unsafe {
            cl_new!(clCreateProgramWithBinary(
                self.context,
                devices.len() as u32,
                devices.as_ptr(),
                lens.as_ptr(),
                starts.as_ptr(),
                null_mut()
            ))
        }?;
        let must_not_optimise = packs_tightly && self.has_quirk(|quirks| quirks.assembles_ptx);
        let flags = must_not_optimise.then_some(UNOPTIMISED);
        // SAFETY: the driver has just made the program.
        let draft = unsafe { Draft::new(self, handle) };
        match draft.run(Goal::Kernels, flags) {
            Ok(()) => Ok(draft.into_program()),
            Err(error) => Err(draft.explain(error, flags)),
        }
    }
}

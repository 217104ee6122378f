//! Compiling.

use std::borrow::Cow;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use opencl3::error_codes::{
    CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS,
    CL_INVALID_KERNEL_NAME,
};
use opencl3::kernel::{
    CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_READ_ONLY,
    CL_KERNEL_ARG_ACCESS_WRITE_ONLY, CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_GLOBAL,
    CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME,
    CL_KERNEL_ARG_TYPE_CONST, CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_TYPE_QUALIFIER,
    CL_KERNEL_NUM_ARGS,
};
use opencl3::program::{
    CL_BUILD_ERROR, CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG,
    CL_PROGRAM_BUILD_STATUS, CL_PROGRAM_KERNEL_NAMES,
};
use opencl3::types::cl_program;

use super::api::{cl, cl_new, number, text, unless};
use super::objects::Object;
use super::options::{BuildOptions, UNOPTIMISED};
use super::{OpenCl, device_id};
use crate::backend::{Parameters, Programs, RawProgram, Source, ptx};
use crate::declare::signature::{Declared, Space};
use crate::error::{Error, Result};

// SAFETY: OpenCL keeps a program alive for its queued launches.
unsafe impl Programs for OpenCl {
    fn build(&self, source: &Source<'_>) -> Result<RawProgram> {
        let options = BuildOptions::new(source, &self.devices)?;
        let text = [&options.preamble, source.text].concat();
        let start = text.as_ptr().cast();
        let len = text.len();
        // SAFETY: there is one string, of that length.
        let program = unsafe {
            cl_new!(clCreateProgramWithSource(
                self.context,
                1,
                &raw const start,
                &raw const len
            ))
        }?;
        // SAFETY: the program is new.
        let program = unsafe { self.finish_program(program, Some(&options.flags), &text) }?;
        if !self.devices[0].quirks.assembles_ptx {
            return Ok(program);
        }
        // SAFETY: the program is built.
        let mended = unsafe { self.mend(program, source.packs_tightly) }.transpose();
        // SAFETY: nobody else has the program.
        mended
            .inspect(|_| unsafe { self.destroy_program(program) })
            .unwrap_or(Ok(program))
    }

    unsafe fn load(&self, binary: &[u8], packs_tightly: bool) -> Result<RawProgram> {
        // SAFETY: the caller vouches for the binary.
        unsafe { self.load_each(&vec![binary; self.devices.len()], packs_tightly) }
    }

    unsafe fn binary(&self, program: RawProgram) -> Result<Vec<u8>> {
        // SAFETY: the program is alive.
        unsafe { self.binaries(program) }.map(|mut binaries| binaries.swap_remove(0))
    }

    unsafe fn destroy_program(&self, program: RawProgram) {
        // SAFETY: this gives up the caller's reference. Queued launches keep their own.
        let _ = unsafe { cl!(clReleaseProgram(program.0)) };
    }

    unsafe fn kernel_names(&self, program: RawProgram) -> Vec<String> {
        // SAFETY: the program is alive, and `text` passes `size` bytes at `out`.
        let names = text(|size, out, needed| unsafe {
            cl!(clGetProgramInfo(
                program.0,
                CL_PROGRAM_KERNEL_NAMES,
                size,
                out,
                needed
            ))
        });
        names.split_terminator(';').map(String::from).collect()
    }

    unsafe fn parameters(&self, program: RawProgram, symbol: &str) -> Result<Option<Parameters>> {
        let Ok(symbol) = CString::new(symbol) else {
            return Ok(None);
        };
        // SAFETY: the program is built.
        let created = unsafe { Object::new(program, &symbol) };
        let Some(kernel) = unless(&[CL_INVALID_KERNEL_NAME], created)? else {
            return Ok(None);
        };
        let count = number::<u32>(|size, out, needed| {
            // SAFETY: the kernel is alive, and `number` passes `size` bytes at `out`.
            unsafe {
                cl!(clGetKernelInfo(
                    kernel.0,
                    CL_KERNEL_NUM_ARGS,
                    size,
                    out,
                    needed
                ))
            }
        })?;
        let all: Option<_> = (0..count).map(|index| declared(&kernel, index)).collect();
        Ok(Some(all.map_or(
            Parameters::Counted(count as usize),
            Parameters::Declared,
        )))
    }
}

impl OpenCl {
    /// The binary for each device.
    ///
    /// # Safety
    ///
    /// The program is alive, and built.
    unsafe fn binaries(&self, program: RawProgram) -> Result<Vec<Vec<u8>>> {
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

    /// Another build of `program`, if its PTX has instructions that NVIDIA's assembler gets wrong.
    ///
    /// # Safety
    ///
    /// The program is alive, and built.
    unsafe fn mend(&self, program: RawProgram, packs_tightly: bool) -> Result<Option<RawProgram>> {
        // SAFETY: the caller vouches for the program.
        let binaries = unsafe { self.binaries(program) }?;
        let binaries: Vec<_> = binaries.iter().map(Vec::as_slice).collect();
        let is_at_risk = binaries
            .iter()
            .any(|binary| ptx::widen_negations(binary).is_some());
        // SAFETY: the driver wrote the binaries.
        is_at_risk
            .then(|| unsafe { self.load_each(&binaries, packs_tightly) })
            .transpose()
    }

    /// Makes a program of one binary for each device.
    ///
    /// # Safety
    ///
    /// Each binary is all that a compiler wrote.
    unsafe fn load_each(&self, binaries: &[&[u8]], packs_tightly: bool) -> Result<RawProgram> {
        let is_ptx = self.devices[0].quirks.assembles_ptx;
        let mend = |binary| {
            is_ptx
                .then(|| ptx::widen_negations(binary))
                .flatten()
                .map_or(binary.into(), Cow::Owned)
        };
        let binaries: Vec<Cow<'_, [u8]>> = binaries.iter().copied().map(mend).collect();
        let devices: Vec<_> = self
            .devices
            .iter()
            .map(|device| device_id(device))
            .collect();
        let lens: Vec<_> = binaries.iter().map(|binary| binary.len()).collect();
        let starts: Vec<_> = binaries.iter().map(|binary| binary.as_ptr()).collect();
        // SAFETY: each device has a binary of that length, and the caller vouches for what is in
        // it.
        let program = unsafe {
            cl_new!(clCreateProgramWithBinary(
                self.context,
                devices.len() as u32,
                devices.as_ptr(),
                lens.as_ptr(),
                starts.as_ptr(),
                null_mut()
            ))
        }?;
        // SAFETY: the program is new.
        unsafe {
            self.finish_program(
                program,
                (is_ptx && packs_tightly).then_some(UNOPTIMISED),
                "",
            )
        }
    }

    /// Builds `program`, or releases it. Without options, a binary keeps those that it was built
    /// with.
    ///
    /// # Safety
    ///
    /// The program is alive, and nobody else has it.
    unsafe fn finish_program(
        &self,
        program: cl_program,
        options: Option<&CStr>,
        source: &str,
    ) -> Result<RawProgram> {
        let flags = options.map_or(null(), CStr::as_ptr);
        // SAFETY: the program is alive, any options end in a NUL, and the call blocks.
        let Err(error) =
            (unsafe { cl!(clBuildProgram(program, 0, null(), flags, None, null_mut())) })
        else {
            return Ok(RawProgram(program));
        };
        let query = |device, what| {
            // SAFETY: the program is alive, and both readers pass `size` bytes at `out`.
            move |size, out, needed| unsafe {
                cl!(clGetProgramBuildInfo(
                    program,
                    device_id(device),
                    what,
                    size,
                    out,
                    needed
                ))
            }
        };
        let has_failed = |device| {
            matches!(
                number(query(device, CL_PROGRAM_BUILD_STATUS)),
                Ok(CL_BUILD_ERROR)
            )
        };
        let device = self
            .devices
            .iter()
            .copied()
            .find(|&device| has_failed(device))
            .unwrap_or(self.devices[0]);
        let log = text(query(device, CL_PROGRAM_BUILD_LOG));
        // SAFETY: nobody else has the program.
        unsafe { self.destroy_program(RawProgram(program)) };
        let log = match error {
            // Mesa reports a bad option as a failed build, and does not name the option.
            Error::Driver {
                code: CL_BUILD_PROGRAM_FAILURE,
                ..
            } if !log.contains("create Clang invocation") => log,
            // AMD answers with the code that belongs to compiling without linking.
            Error::Driver {
                code:
                    CL_BUILD_PROGRAM_FAILURE | CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS,
                ..
            } => {
                format!("invalid options {:?}\n{log}", options.unwrap_or_default())
            }
            other => return Err(other),
        };
        Err(Error::Build {
            device: device.name.clone(),
            log,
            program: source.into(),
        })
    }
}

/// `None` if the driver has not kept the declarations, as many do not for a binary.
fn declared(kernel: &Object, index: u32) -> Option<Declared> {
    let query = |what| {
        // SAFETY: the kernel is alive, and both readers pass `size` bytes at `out`.
        move |size, out, needed| unsafe {
            cl!(clGetKernelArgInfo(kernel.0, index, what, size, out, needed))
        }
    };
    let space = match number::<u32>(query(CL_KERNEL_ARG_ADDRESS_QUALIFIER)).ok()? {
        CL_KERNEL_ARG_ADDRESS_GLOBAL => Space::Global,
        CL_KERNEL_ARG_ADDRESS_CONSTANT => Space::Constant,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Group,
        _ => Space::Private,
    };
    let qualifiers = number::<u64>(query(CL_KERNEL_ARG_TYPE_QUALIFIER)).ok()?;
    let spelling =
        Some(text(query(CL_KERNEL_ARG_TYPE_NAME))).filter(|spelling| !spelling.is_empty())?;
    let name = text(query(CL_KERNEL_ARG_NAME));
    // Only an image is in global memory without being a pointer.
    if space == Space::Global && !spelling.ends_with('*') {
        let access = match number::<u32>(query(CL_KERNEL_ARG_ACCESS_QUALIFIER)).ok()? {
            CL_KERNEL_ARG_ACCESS_READ_ONLY => "read_only",
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY => "write_only",
            _ => "read_write",
        };
        let image = format!("{access} {}", spelling.rsplit(' ').next()?);
        return Some(Declared::reported(name, &image, Space::Opaque, false));
    }
    let space = if spelling == "sampler_t" {
        Space::Opaque
    } else {
        space
    };
    let is_const = qualifiers & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0;
    Some(Declared::reported(name, &spelling, space, is_const))
}

//! Compiling.

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use opencl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS, CL_INVALID_KERNEL_NAME};
use opencl3::kernel::{
    CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
    CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_LOCAL,
    CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_CONST, CL_KERNEL_ARG_TYPE_NAME,
    CL_KERNEL_ARG_TYPE_QUALIFIER, CL_KERNEL_NUM_ARGS,
};
use opencl3::program::{
    CL_BUILD_ERROR, CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG,
    CL_PROGRAM_BUILD_STATUS, CL_PROGRAM_KERNEL_NAMES,
};
use opencl3::types::cl_program;

use super::api::{cl, cl_new, number, text, unless};
use super::objects::Object;
use super::{OpenCl, device_id};
use crate::backend::{DeviceInfo, Parameters, Programs, RawProgram, Source};
use crate::declare::signature::{Declared, Space};
use crate::error::{Error, Result};

// SAFETY: OpenCL keeps a program alive for its queued launches.
unsafe impl Programs for OpenCl {
    fn build(&self, source: &Source<'_>) -> Result<RawProgram> {
        let options = options(source, self.devices[0])?;
        let (start, len) = (source.text.as_ptr().cast(), source.text.len());
        // SAFETY: there is one string, of that length.
        let program =
            unsafe { cl_new!(clCreateProgramWithSource(self.context, 1, &raw const start, &raw const len)) }?;
        // SAFETY: the program is new.
        unsafe { self.finish_program(program, Some(&options), source.text) }
    }

    unsafe fn load(&self, binary: &[u8]) -> Result<RawProgram> {
        let devices: Vec<_> = self.devices.iter().map(|device| device_id(device)).collect();
        let (lens, starts) = (vec![binary.len(); devices.len()], vec![binary.as_ptr(); devices.len()]);
        let (count, devices) = (devices.len() as u32, devices.as_ptr());
        // SAFETY: each device has a binary of that length, and the caller vouches for what is in it.
        let program = unsafe {
            cl_new!(clCreateProgramWithBinary(
                self.context,
                count,
                devices,
                lens.as_ptr(),
                starts.as_ptr(),
                null_mut()
            ))
        }?;
        // SAFETY: the program is new.
        unsafe { self.finish_program(program, None, "") }
    }

    unsafe fn binary(&self, program: RawProgram) -> Result<Vec<u8>> {
        let mut sizes = vec![0_usize; self.devices.len()];
        let (bytes, out) = (size_of_val(&sizes[..]), sizes.as_mut_ptr().cast());
        // SAFETY: the program is alive, and there is room for a size for each of its devices.
        unsafe { cl!(clGetProgramInfo(program.0, CL_PROGRAM_BINARY_SIZES, bytes, out, null_mut())) }?;
        let mut binaries: Vec<_> = sizes.iter().map(|&size| vec![0_u8; size]).collect();
        let mut starts: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        let out = starts.as_mut_ptr().cast();
        // SAFETY: there is a pointer for each device, to as many bytes as the driver asked for.
        unsafe { cl!(clGetProgramInfo(program.0, CL_PROGRAM_BINARIES, bytes, out, null_mut())) }?;
        Ok(binaries.swap_remove(0))
    }

    unsafe fn destroy_program(&self, program: RawProgram) {
        // SAFETY: this gives up the caller's reference. Queued launches keep their own.
        let _ = unsafe { cl!(clReleaseProgram(program.0)) };
    }

    unsafe fn kernel_names(&self, program: RawProgram) -> Vec<String> {
        // SAFETY: the program is alive, and `text` passes `size` bytes at `out`.
        let names = text(|size, out, needed| unsafe {
            cl!(clGetProgramInfo(program.0, CL_PROGRAM_KERNEL_NAMES, size, out, needed))
        });
        names.split_terminator(';').map(String::from).collect()
    }

    unsafe fn parameters(&self, program: RawProgram, symbol: &str) -> Result<Option<Parameters>> {
        let Ok(symbol) = CString::new(symbol) else { return Ok(None) };
        // SAFETY: the program is built.
        let created = unsafe { Object::new(program, &symbol) };
        let Some(kernel) = unless(&[CL_INVALID_KERNEL_NAME], created)? else { return Ok(None) };
        let count = number::<u32>(|size, out, needed| {
            // SAFETY: the kernel is alive, and `number` passes `size` bytes at `out`.
            unsafe { cl!(clGetKernelInfo(kernel.0, CL_KERNEL_NUM_ARGS, size, out, needed)) }
        })?;
        let all: Option<_> = (0..count).map(|index| declared(&kernel, index)).collect();
        Ok(Some(all.map_or(Parameters::Counted(count as usize), Parameters::Declared)))
    }
}

impl OpenCl {
    /// Builds `program`, or releases it. Without options, a binary keeps those that it was built with.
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
        let Err(error) = (unsafe { cl!(clBuildProgram(program, 0, null(), flags, None, null_mut())) }) else {
            return Ok(RawProgram(program));
        };
        let query = |device, what| {
            // SAFETY: the program is alive, and both readers pass `size` bytes at `out`.
            move |size, out, needed| unsafe {
                cl!(clGetProgramBuildInfo(program, device_id(device), what, size, out, needed))
            }
        };
        let has_failed =
            |device| matches!(number(query(device, CL_PROGRAM_BUILD_STATUS)), Ok(CL_BUILD_ERROR));
        let device =
            self.devices.iter().copied().find(|&device| has_failed(device)).unwrap_or(self.devices[0]);
        let log = text(query(device, CL_PROGRAM_BUILD_LOG));
        // SAFETY: nobody else has the program.
        unsafe { self.destroy_program(RawProgram(program)) };
        let log = match error {
            Error::Driver { code: CL_BUILD_PROGRAM_FAILURE, .. } => log,
            Error::Driver { code: CL_INVALID_BUILD_OPTIONS, .. } => {
                format!("invalid options {:?}\n{log}", options.unwrap_or_default())
            }
            other => return Err(other),
        };
        Err(Error::Build { device: device.name.clone(), log, program: source.into() })
    }
}

/// `None` if the driver has not kept the declarations, as many do not for a binary.
fn declared(kernel: &Object, index: u32) -> Option<Declared> {
    let query = |what| {
        // SAFETY: the kernel is alive, and both readers pass `size` bytes at `out`.
        move |size, out, needed| unsafe { cl!(clGetKernelArgInfo(kernel.0, index, what, size, out, needed)) }
    };
    let space = match number::<u32>(query(CL_KERNEL_ARG_ADDRESS_QUALIFIER)).ok()? {
        CL_KERNEL_ARG_ADDRESS_GLOBAL => Space::Global,
        CL_KERNEL_ARG_ADDRESS_CONSTANT => Space::Constant,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Group,
        _ => Space::Private,
    };
    let qualifiers = number::<u64>(query(CL_KERNEL_ARG_TYPE_QUALIFIER)).ok()?;
    let spelling = Some(text(query(CL_KERNEL_ARG_TYPE_NAME))).filter(|spelling| !spelling.is_empty())?;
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
    let space = if spelling == "sampler_t" { Space::Opaque } else { space };
    let is_const = qualifiers & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0;
    Some(Declared::reported(name, &spelling, space, is_const))
}

fn options(source: &Source<'_>, device: &DeviceInfo) -> Result<CString> {
    let mut options = source.flags.to_vec();
    let sets_level = options.iter().any(|flag| flag.contains("-cl-nv-opt-level"));
    if source.packs_tightly && device.platform.contains("NVIDIA") && !sets_level {
        options.push("-cl-nv-opt-level=0".into());
    }
    // Drivers differ in their default, and later versions change what a bare pointer means.
    if !options.iter().any(|flag| flag.contains("-cl-std=")) {
        options.push("-cl-std=CL1.2".into());
        // PoCL 7 then hides the image functions behind a macro of OpenCL C 3.0.
        if device.image_extent.is_some() && device.platform.contains("PoCL") {
            options.push("-D__opencl_c_images=1".into());
        }
    }
    for path in source.includes {
        let path = if path.as_os_str().is_empty() { ".".into() } else { path.to_string_lossy() };
        if path.contains(|letter: char| letter == '"' || letter.is_control()) {
            return Err(Error::Invalid(format!(
                "OpenCL cannot be given the folder {path:?}: its name holds a quote or a control character"
            )));
        }
        options.push(if path.contains(' ') { format!("-I \"{path}\"") } else { format!("-I {path}") });
    }
    CString::new(options.join(" ")).map_err(|_| Error::Invalid("a build option holds a NUL".into()))
}

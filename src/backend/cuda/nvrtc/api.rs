//! The functions of NVRTC that this crate calls, under the names in `nvrtc.h`.

#![expect(non_camel_case_types, reason = "the names are NVIDIA's")]

use std::ffi::c_char;

use crate::backend::cuda::library::functions;
use crate::error::Error;

#[repr(C)]
pub struct _nvrtcProgram([u8; 0]);
pub type nvrtcProgram = *mut _nvrtcProgram;

pub const NVRTC_ERROR_OUT_OF_MEMORY: i32 = 1;

/// The names of the statuses that every supported NVRTC has, by number.
pub const STATUSES: [&str; 12] = [
    "NVRTC_SUCCESS",
    "NVRTC_ERROR_OUT_OF_MEMORY",
    "NVRTC_ERROR_PROGRAM_CREATION_FAILURE",
    "NVRTC_ERROR_INVALID_INPUT",
    "NVRTC_ERROR_INVALID_PROGRAM",
    "NVRTC_ERROR_INVALID_OPTION",
    "NVRTC_ERROR_COMPILATION",
    "NVRTC_ERROR_BUILTIN_OPERATION_FAILURE",
    "NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION",
    "NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION",
    "NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID",
    "NVRTC_ERROR_INTERNAL_ERROR",
];

functions! {
    /// The functions of one NVRTC library. A process may load several.
    pub struct Api {
        fn nvrtcVersion(major: *mut i32, minor: *mut i32);
        fn nvrtcGetNumSupportedArchs(count: *mut i32);
        fn nvrtcGetSupportedArchs(architectures: *mut i32);

        fn nvrtcCreateProgram(
            program: *mut nvrtcProgram, text: *const c_char, name: *const c_char,
            header_count: i32, headers: *const *const c_char, header_names: *const *const c_char,
        );
        fn nvrtcDestroyProgram(program: *mut nvrtcProgram);
        fn nvrtcAddNameExpression(program: nvrtcProgram, name: *const c_char);
        fn nvrtcCompileProgram(program: nvrtcProgram, count: i32, options: *const *const c_char);

        fn nvrtcGetLoweredName(
            program: nvrtcProgram, name: *const c_char, symbol: *mut *const c_char,
        );
        fn nvrtcGetProgramLogSize(program: nvrtcProgram, bytes: *mut usize);
        fn nvrtcGetProgramLog(program: nvrtcProgram, log: *mut c_char);
        fn nvrtcGetCUBINSize(program: nvrtcProgram, bytes: *mut usize);
        fn nvrtcGetCUBIN(program: nvrtcProgram, cubin: *mut c_char);
        fn nvrtcGetPTXSize(program: nvrtcProgram, bytes: *mut usize);
        fn nvrtcGetPTX(program: nvrtcProgram, ptx: *mut c_char);
    }
}

impl Api {
    #[cold]
    fn failed(&self, call: &'static str, code: i32) -> Error {
        let name = STATUSES
            .get(code as usize)
            .copied()
            .unwrap_or("an unknown error");
        Error::Driver {
            kernel: None,
            call,
            code,
            name: name.into(),
        }
    }

    #[cold]
    fn missing(call: &str) -> Error {
        Error::Unsupported(format!("the NVRTC library has no `{call}`"))
    }
}

//! Builds a file of a code base with the driver's own API, as a C host does.

use std::env;
use std::ffi::CStr;
use std::path::PathBuf;

use devcopy::Context;
use devcopy_bench::{Result, Target, plain};

use crate::code_base::File;

/// NVRTC has no standard headers. These hold just what candle's `unary.cu` takes from them.
const STANDARD_HEADERS: [(&CStr, &CStr); 3] = [
    (
        c"stdint.h",
        c"#pragma once
        typedef unsigned char uint8_t;
        typedef short int16_t;
        typedef int int32_t;
        typedef unsigned uint32_t;
        typedef long long int64_t;
        typedef unsigned long long uintptr_t;",
    ),
    (
        c"math.h",
        c"#define M_2_SQRTPI 1.1283791670955126\n#define M_SQRT1_2 0.7071067811865476",
    ),
    (c"cmath", c""),
];

/// The inner error is the log of a driver that refuses the file.
pub fn opencl(context: &Context, file: &File) -> Result<std::result::Result<(), String>> {
    plain::opencl(context, &file.text, &file.command_line())
}

pub fn cuda(target: &Target, file: &File) -> Result {
    let mut flags = file.command_line();
    flags.push(format!("-I{}", toolkit_headers()?.display()));
    plain::cuda(target.context(), &file.text, &flags, &STANDARD_HEADERS)
}

/// The folder of `cuda_fp16.h`: beside a folder of the library path, or in a toolkit.
fn toolkit_headers() -> Result<PathBuf> {
    let libraries = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    env::split_paths(&libraries)
        .map(|folder| folder.join(".."))
        .chain(env::var_os("CUDA_HOME").map(PathBuf::from))
        .chain(["/usr/local/cuda", "/usr"].map(PathBuf::from))
        .map(|prefix| prefix.join("include"))
        .find(|folder| folder.join("cuda_fp16.h").is_file())
        .ok_or_else(|| "a plain build needs the toolkit's headers: set `CUDA_HOME`".into())
}

//! Says how to go on when NVRTC refuses a source for want of a header or of nvcc.

use super::toolkit::{Part, Toolkit};
use crate::backend::cuda::Version;

/// The starts of the names of the toolkit's headers for device code.
const TOOLKIT_HEADERS: [(Part, &str); 3] = [
    (
        Part::Runtime,
        "cooperative_groups cuComplex.h cuda_awbarrier cuda_bf16.h cuda_fp16.h cuda_fp4.h \
         cuda_fp6.h cuda_fp8.h cuda_pipeline math_constants.h mma.h",
    ),
    (Part::Compiler, "crt/"),
    (Part::Libraries, "cub/ cuda/ nv/"),
];

/// The standard headers that `cuda/std` makes available.
const FORWARDED_HEADERS: &str = "array complex functional iterator tuple";

/// Headers that only host code can use.
const HOST_HEADERS: &str = "any atomic bitset cctype cerrno chrono condition_variable csignal \
    ctype.h deque dirent.h dlfcn.h errno.h exception fcntl.h filesystem fstream future iomanip \
    ios iosfwd iostream istream list map memory mpi.h mutex numeric omp.h optional \
    ostream pthread.h queue random regex set signal.h sstream stack stdexcept string string_view \
    thread typeinfo unistd.h unordered_map unordered_set variant vector windows.h";

/// The starts of the names of more such headers.
const HOST_LIBRARIES: &str = "ATen/ c10/ cub/device/ cublas cudnn cufft curand.h cusolver \
    cusparse nccl nvToolsExt nvml nvtx3/ pybind11/ sys/ thrust/ torch/";

/// What the standard headers declare only for host code.
const HOST_NAMES: &str = "FILE abort atof atoi calloc exit fclose fflush fopen fprintf fread \
    fwrite getenv memcmp memmove putchar puts rand realloc snprintf sprintf srand stderr stdout \
    strcmp strcpy strlen time";

/// Puts advice before NVRTC's `log`, if its errors call for any.
pub(super) fn with_advice(
    log: String,
    version: Version,
    toolkit: impl Fn() -> &'static Toolkit,
) -> String {
    // The checks' own text may miss a name too, such as that of a kernel.
    let is_generated =
        |line: &str| line.starts_with("devcopy") || line.starts_with("__nv_name_map");
    let mut errors = log
        .lines()
        .filter(|line| line.contains("error: ") && !is_generated(line));
    let advice = errors.find_map(|error| match need_of_nvcc(error) {
        Some(reason) => Some(format!(
            "This source needs nvcc, because {reason}, and NVRTC compiles only device code. Put \
             the host code under `#ifndef __CUDACC_RTC__`, or have `devcopy-import --nvcc` build \
             the file, or build it yourself for `Kernel::binary`. docs/import.md and \
             docs/ahead-of-time.md show how."
        )),
        None => need_of_toolkit(missing_header(error)?, version, toolkit()),
    });
    match advice {
        Some(advice) => format!("{advice}\n\n{log}"),
        None => log,
    }
}

/// Why the source cannot do without nvcc, if `error` shows that.
fn need_of_nvcc(error: &str) -> Option<String> {
    if let Some(header) = missing_header(error) {
        let is_host = is_among(HOST_HEADERS, header) || starts_as(HOST_LIBRARIES, header);
        return is_host.then(|| format!("it reaches the host's header <{header}>"));
    }
    if let Some(name) = quoted_after(error, "error: identifier ") {
        let api_name = name.strip_prefix("cuda");
        let is_api = api_name.is_some_and(|rest| rest.starts_with(char::is_uppercase));
        let is_host = is_api || is_among(HOST_NAMES, name);
        return is_host.then(|| format!("it uses `{name}`, which belongs to the host"));
    }
    if error.contains("not allowed in JIT mode") {
        return Some("it holds host code".into());
    }
    let launches = error.contains("kernel launch");
    launches.then(|| "it launches a kernel with `<<<...>>>`".into())
}

/// How to install `header`, if the toolkit has it.
fn need_of_toolkit(header: &str, version: Version, toolkit: &Toolkit) -> Option<String> {
    let mut parts = TOOLKIT_HEADERS.iter();
    let part = match parts.find(|(_, names)| starts_as(names, header)) {
        Some((part, _)) => *part,
        None if is_among(FORWARDED_HEADERS, header) => Part::Libraries,
        None => return None,
    };
    if toolkit.has(part) {
        return Some(format!(
            "The headers of CUDA {version} in {:?} have no <{header}>. It may belong to another \
             version of CUDA.",
            toolkit.folders
        ));
    }
    let (packages, suffix) = match version.0 {
        ..13 => (["runtime", "nvcc", "cccl"], format!("-cu{}", version.0)),
        _ => (["runtime", "crt", "cccl"], String::new()),
    };
    let packages = packages.map(|name| format!("\"nvidia-cuda-{name}{suffix}=={version}.*\""));
    Some(format!(
        "<{header}> needs headers of the CUDA toolkit that were not found for NVRTC {version}. \
         Install that toolkit, and set CUDA_HOME if its folder is unusual. Or install the headers \
         alone, beside NVRTC, with `pip install {}`.",
        packages.join(" ")
    ))
}

fn missing_header(error: &str) -> Option<&str> {
    quoted_after(error, "open source file ")
}

fn quoted_after<'a>(error: &'a str, words: &str) -> Option<&'a str> {
    let (_, rest) = error.split_once(words)?;
    Some(rest.strip_prefix('"')?.split_once('"')?.0)
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

fn starts_as(starts: &str, name: &str) -> bool {
    starts.split(' ').any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advice(header: &str, version: Version) -> String {
        let log = format!("source(1): catastrophic error: cannot open source file \"{header}\"");
        let advised = with_advice(log.clone(), version, || Box::leak(Box::default()));
        advised.strip_suffix(&log).unwrap().into()
    }

    #[test]
    fn a_missing_toolkit_header_names_the_packages_for_that_nvrtc() {
        let old = advice("crt/mma.h", Version(12, 4));
        assert!(old.contains("\"nvidia-cuda-nvcc-cu12==12.4.*\""), "{old}");
        let new = advice("cuda/std/limits", Version(13, 0));
        assert!(new.contains("\"nvidia-cuda-cccl==13.0.*\""), "{new}");
        assert_eq!(advice("cuda_utils.cuh", Version(13, 0)), "");
    }
}

//! The code bases: their files, and the macros and flags that their own hosts give to each.

use std::fs;
use std::path::{Path, PathBuf};

use devcopy::{Device, Dialect, Options};
use devcopy_bench::{Result, Target};

use devcopy_import::Import;

#[derive(Clone, Copy)]
pub enum CodeBase {
    Darktable,
    Ggml,
    Candle,
    GgmlCuda,
}

/// A source, and how its host builds it.
pub struct File {
    pub text: String,
    dialect: Dialect,
    includes: Vec<PathBuf>,
    /// Flags and macros, as on a command line.
    arguments: String,
}

impl CodeBase {
    pub const ALL: [Self; 4] = [Self::Darktable, Self::Ggml, Self::Candle, Self::GgmlCuda];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|one| one.name() == name)
    }

    /// The name on the command line, which is also that of the folder.
    pub fn name(self) -> &'static str {
        match self {
            Self::Darktable => "darktable",
            Self::Ggml => "ggml",
            Self::Candle => "candle",
            Self::GgmlCuda => "ggml-cuda",
        }
    }

    pub fn dialect(self) -> Dialect {
        match self {
            Self::Darktable | Self::Ggml => Dialect::OpenCl,
            Self::Candle | Self::GgmlCuda => Dialect::Cuda,
        }
    }

    /// The names of the sources, sorted. `corpus` is the folder that holds all the code bases.
    pub fn file_names(self, corpus: &Path) -> Result<Vec<String>> {
        let folder = corpus.join(self.name());
        let extension = match self.dialect() {
            Dialect::OpenCl => "cl",
            Dialect::Cuda => "cu",
        };
        let root = glob::Pattern::escape(&folder.to_string_lossy());
        let mut names = Vec::new();
        for path in glob::glob(&format!("{root}/**/*.{extension}"))? {
            names.push(path?.strip_prefix(&folder)?.to_string_lossy().into_owned());
        }
        if names.is_empty() {
            return Err(format!("{folder:?} holds no `.{extension}` file").into());
        }
        Ok(names)
    }

    /// Reads the source `name`, and works out its options for `target`.
    pub fn file(self, corpus: &Path, name: &str, target: &Target) -> Result<File> {
        let path = corpus.join(self.name()).join(name);
        let text =
            fs::read_to_string(&path).map_err(|error| format!("cannot read {path:?}: {error}"))?;
        let own_folder = path.parent().unwrap_or(corpus).to_owned();
        let device = || target.context().map(|c| c.device()).ok_or("no device");
        let (includes, arguments) = match self {
            Self::Darktable => (vec![own_folder], darktable_arguments(device()?)),
            Self::Ggml => (Vec::new(), ggml_arguments(device()?, name)),
            // nvcc looks beside the file by itself. It also gets `-O3`, which is for host code, and
            // `--expt-relaxed-constexpr`, which NVRTC has no need of and does not take.
            Self::Candle => (vec![own_folder], "-std=c++17".into()),
            Self::GgmlCuda => (
                vec![own_folder, corpus.into(), corpus.join("ggml-include")],
                "-std=c++17 --use_fast_math".into(),
            ),
        };
        Ok(File {
            text,
            dialect: self.dialect(),
            includes,
            arguments,
        })
    }

    /// Whether `file` holds host code, as told without a compiler.
    pub fn has_host_code(self, file: &File) -> bool {
        match self {
            Self::Darktable | Self::Ggml => false,
            Self::Candle => file.text.contains("<<<"),
            // Each file reaches `common.cuh`, which declares the host's classes.
            Self::GgmlCuda => true,
        }
    }
}

impl File {
    /// The options for devcopy.
    pub fn options(&self) -> Options {
        let mut options = self.includes.iter().fold(Options::new(), Options::include);
        for argument in self.arguments.split_whitespace() {
            options = match argument.strip_prefix("-D").and_then(|d| d.split_once('=')) {
                Some((name, value)) => options.define(name, value),
                None => options.flag(self.dialect, argument),
            };
        }
        options
    }

    /// The same options, for the importer. Clang is told which extensions `device` has.
    pub fn import(&self, device: Option<Device>) -> Import {
        let mut import = self.includes.iter().fold(Import::new(), Import::include);
        for argument in self.arguments.split_whitespace() {
            import = match argument.strip_prefix("-D").and_then(|d| d.split_once('=')) {
                Some((name, value)) => import.define(name, value),
                None => import.flag(argument),
            };
        }
        let Some(device) = device.filter(|_| self.dialect == Dialect::OpenCl) else {
            return import;
        };
        let present = device.extensions().map(|name| format!("-D{name}"));
        let absent = [
            "cl_khr_fp16",
            "cl_khr_fp64",
            "cl_khr_subgroups",
            "cl_intel_subgroups",
        ];
        let absent = absent
            .into_iter()
            .filter(|name| !device.has_extension(name));
        // OpenCL C 3.1 is newer than Debian 12's Clang.
        let version = self
            .arguments
            .contains("CL3.1")
            .then(|| "-cl-std=CL3.0".into());
        let flags = present
            .chain(absent.map(|name| format!("-U{name}")))
            .chain(version);
        flags.fold(import, Import::reader_flag)
    }

    /// The same options, for the driver's own API.
    pub fn command_line(&self) -> Vec<String> {
        let includes = self
            .includes
            .iter()
            .map(|one| format!("-I{}", one.display()));
        let arguments = self.arguments.split_whitespace().map(String::from);
        arguments.chain(includes).collect()
    }
}

fn is_from(device: Device, vendor: &str) -> bool {
    device.vendor().to_uppercase().contains(vendor)
}

/// darktable names the device's vendor in a macro.
fn darktable_arguments(device: Device) -> String {
    let vendor = if is_from(device, "NVIDIA") {
        "-DNVIDIA_SM_20=1 -DNVIDIA=1"
    } else if is_from(device, "ADVANCED MICRO") {
        "-DAMD=1"
    } else if is_from(device, "INTEL") {
        "-DINTEL=1"
    } else {
        "-DUNKNOWN=1"
    };
    format!("-w -cl-fast-relaxed-math {vendor}")
}

/// ggml asks for the newest language that the device has. Where its host builds a file in several
/// variants, this is one of them.
fn ggml_arguments(device: Device, name: &str) -> String {
    let stem = name.trim_end_matches(".cl");
    let starts_as = |starts: &[&str]| starts.iter().any(|start| stem.starts_with(start));
    let is_intel = is_from(device, "INTEL");
    let math = match stem {
        "div" => "-cl-finite-math-only",
        "gemm_noshuffle_q6_k_f32" => "-cl-fast-relaxed-math",
        _ if starts_as(&["gemm_moe", "gemv_moe", "moe_reorder", "moe_sort"]) => {
            "-cl-fast-relaxed-math"
        }
        _ if starts_as(&["gemv_noshuffle", "gemm_noshuffle_q6_k_f32_tiled"]) => "",
        _ => "-cl-unsafe-math-optimizations -cl-finite-math-only -cl-fast-relaxed-math",
    };
    let macros = match stem {
        "conv2d" => "-DUSE_FP16=1".into(),
        "gated_delta_net" => format!(
            "-DS_V=16 -DKDA=0 -DSUBGROUP_SIZE={} -DLANES_PER_COLUMN=16 -DCOLS_PER_LANE_GROUP=1 \
             -DUSE_QCOM_SUBGROUP_SHUFFLE=0 -DSUBGROUPS_PER_WG=1",
            if is_intel { 32 } else { 64 }
        ),
        "gemm_moe_q8_1_dp4a" => "-DMOE_QT=80".into(),
        "gemm_noshuffle_q4_k_q8_1_dp4a" => "-DTILESIZE_N=32".into(),
        "gemv_noshuffle_q4_0_f32_spec" => {
            "-DLINE_STRIDE_A=2048 -DBLOCK_STRIDE_A=16384 -DSIMDGROUP_WIDTH=64".into()
        }
        "mul_mm_f16_f32_kq_kqv" => "-DKQV=1".into(),
        _ if starts_as(&["flash_attn_f", "flash_attn_pre"]) => format!(
            "-DDK=64 -DDV=64 -DBLOCK_M=64 -DBLOCK_N=32 -DFA_K_LDS_T=1 {}",
            if is_intel { "-DFA_SG=32" } else { "" }
        ),
        _ if stem.ends_with("_32b_trans")
            || starts_as(&[
                "gemv_noshuffle_q1_0",
                "gemv_noshuffle_q4_0",
                "gemv_noshuffle_q8_0",
            ]) =>
        {
            "-DSIMDGROUP_WIDTH=64".into()
        }
        _ => String::new(),
    };
    let (major, minor) = device.opencl_c_version().unwrap_or((1, 2));
    format!("-cl-std=CL{major}.{minor} -cl-mad-enable {math} {macros}")
}

//! Measures how long a file takes to import, beside one plain build of it.
//!
//! `importing [ROUNDS]` takes the file of the benchmark `loading`, with one kernel, with its usual
//! kernels, and with ten times as many. OpenCL is built on the device that `DEVCOPY_DEVICE` names,
//! and CUDA by NVRTC and by the nvcc that `NVCC` names, for `sm_90`. No sample is a hit in a cache.

#[path = "loading/file.rs"]
#[expect(dead_code, reason = "only `loading` needs the signatures")]
mod file;

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use devcopy::{Context, Dialect};
use devcopy_bench::{Report, Result, Timing, plain};
use devcopy_import::Import;

const THRUST_EXAMPLE: &str = include_str!("../../../examples/thrust/median.cu");

/// A way to build a file.
#[derive(Clone, Copy)]
enum Compiler<'a> {
    OpenCl(&'a Context),
    Nvrtc,
    Nvcc(&'a Path),
}

impl Compiler<'_> {
    /// Builds `path`, whose content is `source`, as a host without devcopy would.
    fn build(self, path: &Path, source: &str) -> Result {
        let folder = path.parent().ok_or("the file has no folder")?;
        let include = format!("-I{}", folder.display());
        match self {
            Self::OpenCl(context) => Ok(plain::opencl(context, source, &[include])??),
            Self::Nvrtc => plain::cuda(None, source, &[include], &[]),
            Self::Nvcc(nvcc) => {
                let mut command = Command::new(nvcc);
                command.args(["-c", "-arch=sm_90"]).arg(path);
                let status = command.current_dir(folder).status()?;
                Ok(status.success().then_some(()).ok_or("nvcc has failed")?)
            }
        }
    }

    fn import(self, path: &Path) -> Result {
        let mut import = Import::new().file(path);
        if let Self::Nvcc(nvcc) = self {
            import = import.nvcc([90]).compiler(nvcc);
        }
        Ok(import.generate(path.with_extension("rs"))?.write()?)
    }

    fn dialect(self) -> Dialect {
        match self {
            Self::OpenCl(_) => Dialect::OpenCl,
            Self::Nvrtc | Self::Nvcc(_) => Dialect::Cuda,
        }
    }
}

fn race(report: &mut Report, case: &str, by: Compiler<'_>, source: &str, rounds: usize) -> Result {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(file::HEADER_NAME), file::HEADER)?;
    let is_opencl = by.dialect() == Dialect::OpenCl;
    let path = folder
        .path()
        .join(if is_opencl { "file.cl" } else { "file.cu" });
    let mut samples = [Vec::new(), Vec::new()];
    for round in 0..rounds {
        let source = format!("{source}\ntypedef int unique{};\n", fastrand::u64(..));
        fs::write(&path, &source)?;
        for way in [round % 2, 1 - round % 2] {
            let start = Instant::now();
            match way {
                0 => by.build(&path, &source),
                _ => by.import(&path),
            }?;
            samples[way].push(start.elapsed().as_secs_f64());
        }
    }
    report.record(case, 0, Timing::Batch, &["plain build", "import"], &samples);
    Ok(())
}

fn main() -> Result {
    let rounds = env::args().nth(1).map_or(Ok(3), |text| text.parse())?;
    let context = Context::new()?;
    let nvcc = env::var_os("NVCC").ok_or("set `NVCC` to the path of nvcc")?;
    let nvcc = Compiler::Nvcc(nvcc.as_ref());
    let mut compilers = vec![("NVRTC", Compiler::Nvrtc), ("nvcc", nvcc)];
    if context.device().dialect() == Dialect::OpenCl {
        println!("{} [{}]", context.device(), context.device().platform());
        compilers.insert(0, ("OpenCL", Compiler::OpenCl(&context)));
    }
    let mut report = Report::default();
    for (name, compiler) in compilers {
        for count in [1, file::KERNELS, 10 * file::KERNELS] {
            // The last kernel of eight takes two structs.
            let kernels = file::first_kernels(count.max(8)).skip(8_usize.saturating_sub(count));
            let source = file::source(compiler.dialect(), kernels);
            race(
                &mut report,
                &format!("{name}, {count}"),
                compiler,
                &source,
                rounds,
            )?;
        }
    }
    race(&mut report, "nvcc, thrust", nvcc, THRUST_EXAMPLE, rounds)
}

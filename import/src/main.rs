//! The command `devcopy-import`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::{Parser, ValueEnum};
use devcopy_import::{Dialect, Error, Import};

const WHAT_C_CANNOT_SAY: &str = "What C cannot say";
const COMPILING: &str = "Compiling";

const AFTER_HELP: &str = "\
A PLACE is KERNEL.PARAMETER or STRUCT.MEMBER with the names that C has, or only the part after the \
dot. Places and patterns may hold * and ?.

Examples:
  devcopy-import kernels/blur.cl -I include -D RADIUS=4 -o src/blur.rs
  devcopy-import kernels/*.cl --read-only 'src*' -o src/kernels
  devcopy-import sim.cu --nvcc 80,90 --instantiate 'advance<float>' -o src/sim.rs

OpenCL C is read with Clang, and CUDA C++ with NVRTC or nvcc. The environment variables CLANG and \
NVCC name those programs.";

/// Turns a CUDA or OpenCL file into Rust for devcopy: a signature for each kernel, the types that
/// the kernels reach, and `Kernels::load`, which loads them all with one build.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP, max_term_width = 100)]
struct Arguments {
    /// The sources: .cl for OpenCL C, and .cu or .cuh for CUDA C++
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A file that ends in .rs, or else a folder that gets a module for each source
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write nothing, and fail if the output is out of date
    #[arg(long)]
    check: bool,
    /// Import only the kernels that match
    #[arg(short, long, value_name = "PATTERN")]
    kernel: Vec<String>,
    /// Add a derive to each type that holds no pointer, such as bytemuck::Zeroable
    #[arg(long, value_name = "PATH")]
    derive: Vec<String>,
    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,

    /// Add a folder in which #include looks
    #[arg(short = 'I', long, value_name = "DIR", help_heading = COMPILING)]
    include: Vec<PathBuf>,
    /// Define a macro, as 1 if it has no value
    #[arg(short = 'D', long, value_name = "NAME=VALUE", help_heading = COMPILING)]
    define: Vec<String>,
    /// Pass an option to the compiler that builds the kernels, such as -cl-std=CL2.0
    #[arg(long, allow_hyphen_values = true, help_heading = COMPILING)]
    flag: Vec<String>,
    /// Pass an option only to the compiler that reads the types, such as a macro of the device's
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true, help_heading = COMPILING)]
    reader_flag: Vec<String>,
    /// Build CUDA now with nvcc, for compute capabilities such as 80,90. Host code is then allowed
    #[arg(long, value_name = "CAPABILITIES", help_heading = COMPILING)]
    #[arg(value_delimiter = ',', value_parser = capability)]
    nvcc: Vec<u32>,
    /// The language of the sources, whatever their names are
    #[arg(long, help_heading = COMPILING)]
    dialect: Option<Language>,

    /// Instantiate a template, such as 'advance<float, 3>'
    #[arg(long, value_name = "NAME", help_heading = WHAT_C_CANNOT_SAY)]
    instantiate: Vec<String>,
    /// Kernels only read through this pointer, although it lacks const
    #[arg(long, value_name = "PLACE", help_heading = WHAT_C_CANNOT_SAY)]
    read_only: Vec<String>,
    /// This pointer may be null
    #[arg(long, value_name = "PLACE", help_heading = WHAT_C_CANNOT_SAY)]
    nullable: Vec<String>,
    /// Only the host uses this member, and kernels see zeros
    #[arg(long, value_name = "PLACE", help_heading = WHAT_C_CANNOT_SAY)]
    host_only: Vec<String>,
    /// This void * points to a C type such as float4, or to a Rust number such as f16
    #[arg(long, value_name = "PLACE=TYPE", value_parser = pair, help_heading = WHAT_C_CANNOT_SAY)]
    element: Vec<(String, String)>,
    /// This image has pixels of a Rust type other than [f32; 4]
    #[arg(long, value_name = "PLACE=TYPE", value_parser = pair, help_heading = WHAT_C_CANNOT_SAY)]
    pixel: Vec<(String, String)>,
    /// Use an existing Rust type for a C type, as in vec3=crate::Vec3
    #[arg(long, value_name = "C=RUST", value_parser = pair, help_heading = WHAT_C_CANNOT_SAY)]
    rust_type: Vec<(String, String)>,
    /// Import a struct or a union as bytes
    #[arg(long, value_name = "C_TYPE", help_heading = WHAT_C_CANNOT_SAY)]
    opaque: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    Opencl,
    Cuda,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (left, right) = text.split_once('=').ok_or("it has no `=`")?;
    Ok((left.trim().into(), right.trim().into()))
}

fn capability(text: &str) -> Result<u32, &'static str> {
    let number = text.trim().trim_start_matches("sm_").parse();
    number.map_err(|_| "write a compute capability like 90 or sm_90")
}

impl Arguments {
    fn import(&self) -> Import {
        let mut import = self.files.iter().fold(Import::new(), Import::file);
        import = self.kernel.iter().fold(import, Import::kernel);
        import = self.derive.iter().fold(import, Import::derive);
        import = self.include.iter().fold(import, Import::include);
        import = self.flag.iter().fold(import, Import::flag);
        import = self.reader_flag.iter().fold(import, Import::reader_flag);
        import = self.instantiate.iter().fold(import, Import::instantiate);
        import = self.read_only.iter().fold(import, Import::read_only);
        import = self.nullable.iter().fold(import, Import::nullable);
        import = self.host_only.iter().fold(import, Import::host_only);
        import = self.opaque.iter().fold(import, Import::opaque);
        for definition in &self.define {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            import = import.define(name, value);
        }
        for (place, element) in &self.element {
            import = import.element(place, element);
        }
        for (place, pixel) in &self.pixel {
            import = import.pixel(place, pixel);
        }
        for (c_name, path) in &self.rust_type {
            import = import.rust_type(c_name, path);
        }
        if !self.nvcc.is_empty() {
            import = import.nvcc(self.nvcc.iter().copied());
        }
        match self.dialect {
            Some(Language::Opencl) => import.dialect(Dialect::OpenCl),
            Some(Language::Cuda) => import.dialect(Dialect::Cuda),
            None => import,
        }
    }

    fn run(&self) -> Result<(), Error> {
        let total = self.files.len();
        let done = AtomicUsize::new(0);
        let bindings = self.import().generate_with_progress(&self.output, |file| {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            if total > 1 && !self.quiet {
                eprintln!("[{done}/{total}] {}", file.display());
            }
        })?;
        for skipped in bindings.skipped() {
            eprintln!("warning: {skipped}");
        }
        if self.check {
            bindings.check()?;
        } else {
            bindings.write()?;
        }
        if !self.quiet {
            let count = bindings.kernels().len();
            let noun = if count == 1 { "kernel" } else { "kernels" };
            let state = if self.check {
                "is up to date with"
            } else {
                "has"
            };
            eprintln!("{} {state} {count} {noun}", self.output.display());
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    match Arguments::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

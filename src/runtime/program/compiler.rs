//! Checking and building without loading.

use super::Options;
use super::job::{Built, Job, Target};
use crate::backend::{Source, compile_cuda};
use crate::check::questions;
use crate::declare::{Dialect, fingerprint};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::Context;

/// A device compiler. It holds C against Rust, and builds binaries, without loading anything.
///
/// CUDA's needs no GPU, so a test can check CUDA kernels on any machine that has NVRTC.
///
/// The compiler runs in this process, and reads the files that a source includes. Nothing that it
/// builds is run.
#[derive(Clone, Debug)]
pub struct Compiler(Target);

/// A kernel that is built ahead of time, for [`Kernel::binary`](crate::Kernel::binary).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Binary {
    /// An OpenCL program binary, a cubin or PTX.
    pub bytes: Vec<u8>,
    /// What the kernel is called in it.
    pub symbol: String,
}

impl Context {
    /// The compiler that builds this context's kernels.
    pub fn compiler(&self) -> Compiler {
        Compiler(Target::of(self))
    }

    /// Whether the type that `source` calls `c_name` matches `T`, field by field and at any depth.
    ///
    /// ```no_run
    /// #[derive(devcopy::DeviceCopy)]
    /// #[repr(C)]
    /// struct Body {
    ///     mass: f32,
    ///     id: i32,
    /// }
    ///
    /// let context = devcopy::Context::new()?;
    /// context.check_struct::<Body>("typedef struct { float mass; int id; } body_t;", "body_t")?;
    /// # Ok::<(), devcopy::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`](crate::Error::Mismatch) if it does not. Others if the source does not
    /// build or has no such type.
    pub fn check_struct<T: DeviceCopy>(&self, source: &str, c_name: &str) -> Result<()> {
        self.compiler()
            .check_struct::<T>(source, c_name, &Options::new())
    }
}

impl Compiler {
    /// NVRTC, for the compute capability `architecture`, such as 90 for `sm_90`.
    ///
    /// # Errors
    ///
    /// If NVRTC is not installed, or cannot build for that architecture.
    pub fn cuda(architecture: usize) -> Result<Self> {
        let device = format!("sm_{architecture}");
        compile_cuda(&Source::default(), architecture, &device, &[])?;
        Ok(Self(Target::Nvrtc {
            architecture,
            device,
        }))
    }

    /// The language that it takes.
    pub fn dialect(&self) -> Dialect {
        self.0.dialect()
    }

    /// Like [`Context::check_struct`], with includes, defines and flags.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn check_struct<T: DeviceCopy>(
        &self,
        source: &str,
        c_name: &str,
        options: &Options,
    ) -> Result<()> {
        Job {
            target: &self.0,
            source,
            options,
        }
        .confirm_type(T::LAYOUT, c_name)
    }

    /// Whether the kernel `name` has the signature `A`, as
    /// [`Kernel::existing`](crate::Kernel::existing) checks it.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`](crate::Error::Mismatch) if it does not. Others if the source does not
    /// build or has no such kernel.
    pub fn check_kernel<A: DeviceCopy>(
        &self,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<()> {
        Job {
            target: &self.0,
            source,
            options,
        }
        .confirm_kernel(A::LAYOUT, name)
        .map(drop)
    }

    /// Checks the kernel `name` against the signature `A`, and builds it with its fingerprint.
    ///
    /// # Errors
    ///
    /// As for [`check_kernel`](Self::check_kernel).
    pub fn binary<A: DeviceCopy>(
        &self,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<Binary> {
        let options = &mut options.for_reading(A::LAYOUT);
        options.is_ahead_of_time = true;
        let job = Job {
            target: &self.0,
            source,
            options,
        };
        let dialect = self.dialect();
        // The fingerprint is tied to the symbol, which C++ has only once it is built.
        let symbol = match job.confirm_kernel(A::LAYOUT, name)?.built {
            Built::Program(_) => name.into(),
            Built::Module(module) => module.symbols.concat(),
        };
        let marker =
            fingerprint::define_marker(dialect, &fingerprint::marker(dialect, A::LAYOUT, &symbol));
        // The questions take back some macros, so `name` means what it meant to the checks.
        let bytes = match job.run(&(questions(dialect) + &marker), &[name])? {
            Built::Program(program) => program.binary()?,
            Built::Module(module) => module.binary,
        };
        Ok(Binary { bytes, symbol })
    }
}

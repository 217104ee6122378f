//! Rust signatures for every kernel of one file of darktable, and of one file of candle.

pub mod candle;
mod darktable;

use std::any::Any;

use devcopy::{Compiler, Context, DeviceCopy, Options, Program, Result, UnsafeKernel};
use devcopy_bench::Target;

use crate::code_base::CodeBase;

/// An `UnsafeKernel` of any signature.
type Loaded = Box<dyn Any>;

/// The name of a kernel, and the generic calls that have been instantiated for its Rust type.
pub struct Signature {
    name: String,
    take: fn(&Program, &str) -> Result<Loaded>,
    load: fn(&Context, &str, &str, &Options) -> Result<Loaded>,
    announce: fn(Options, String) -> Options,
    check: fn(&Compiler, &str, &str, &Options) -> Result<()>,
}

/// The name of the code base's file that has signatures, and those of the kernels that the file has
/// on `target`.
pub fn of(code_base: CodeBase, target: &Target) -> Option<(&'static str, Vec<Signature>)> {
    match code_base {
        CodeBase::Darktable => Some(("basic.cl", darktable::basic())),
        CodeBase::Candle => Some(("unary.cu", candle::unary(target.architecture()))),
        CodeBase::Ggml | CodeBase::GgmlCuda => None,
    }
}

impl Signature {
    fn new<A: DeviceCopy + 'static>(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            take: |program, name| Ok(Box::new(program.kernel::<A>(name)?)),
            load: |context, source, name, options| {
                let kernel = UnsafeKernel::<A>::existing_with(context, source, name, options)?;
                Ok(Box::new(kernel))
            },
            announce: Options::kernel::<A>,
            check: Compiler::check_kernel::<A>,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Takes the kernel from `program`.
    pub fn take(&self, program: &Program) -> Result<Loaded> {
        (self.take)(program, &self.name)
    }

    /// Loads the kernel by a call of its own.
    pub fn load(&self, context: &Context, source: &str, options: &Options) -> Result<Loaded> {
        (self.load)(context, source, &self.name, options)
    }

    /// Checks all of `signatures` in one call, without loading anything.
    pub fn check_all(
        signatures: &[Self],
        compiler: &Compiler,
        source: &str,
        mut options: Options,
    ) -> Result<()> {
        let (first, others) = signatures.split_first().expect("a file has kernels");
        for other in others {
            options = (other.announce)(options, other.name.clone());
        }
        (first.check)(compiler, source, &first.name, &options)
    }
}

//! The `main` of a program that loads imported files. `corpus import` writes such a program.

use devcopy::{Context, Dialect, Options};

use crate::{Result, Target};

/// One module that the importer has written.
#[derive(Clone, Copy, Debug)]
pub struct Module {
    /// The name of its source.
    pub file: &'static str,
    /// Its `SOURCE`. `None` if nvcc has built it, and has checked its signatures in that build.
    pub source: Option<&'static str>,
    /// Its `Kernels::options`.
    pub options: fn() -> Options,
    /// Calls its `Kernels::load`.
    pub load: fn(&Context) -> devcopy::Result<()>,
    /// The number of its kernels.
    pub kernels: usize,
}

/// Loads each of `modules`, and prints one line for each: the number of kernels that have loaded,
/// the file, and the error if there was one.
pub fn load_all(dialect: Dialect, modules: &[Module]) -> Result {
    let target = Target::open(dialect)??;
    for module in modules {
        let loaded = match (&target, module.source) {
            (Target::Device(context), _) => (module.load)(context),
            (Target::Nvrtc(_), None) => Ok(()),
            // The options name all the kernels, and so all are checked beside this one.
            (Target::Nvrtc(compiler), Some(source)) => {
                let source = format!("{source}\n__global__ void first(int) {{}}");
                compiler.check_kernel::<(i32,)>(&source, "first", &(module.options)())
            }
        };
        match loaded {
            Ok(()) => println!("{} {}", module.kernels, module.file),
            Err(error) => println!("0 {}: {:?}", module.file, error.to_string()),
        }
    }
    Ok(())
}

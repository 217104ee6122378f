//! Loads and launches imported kernels, on the device that `DEVCOPY_DEVICE` names.
//!
//! The modules in `generated/` are the importer's output for the files in `../sources/`, so rustc,
//! clippy and rustfmt see that output. The test `command` keeps them current.

#[macro_use]
#[path = "../../../tests/device/harness.rs"]
#[expect(dead_code, reason = "the device suite uses the rest")]
mod harness;

mod cuda;
mod hinted;
mod opencl;

mod generated {
    pub mod cuda;
    pub mod folder;
    pub mod hinted;
    pub mod opencl;
}

use devcopy::{Compiler, Context, Dialect};
use generated::cuda as zoo;
use generated::folder::make;
use harness::{Outcome, require};

tests![
    nvrtc_confirms_each_cuda_signature,
    a_kernel_for_recent_gpus_is_optional,
    a_device_of_the_other_dialect_is_refused,
    an_edit_asks_for_a_new_import,
];

fn main() -> std::process::ExitCode {
    harness::run()
}

/// This needs no GPU. The options name the other kernels, so they are checked too.
fn nvrtc_confirms_each_cuda_signature(_: &Context) -> Outcome {
    let compiler = Compiler::cuda(90);
    require(compiler.is_ok(), "NVRTC")?;
    let (compiler, options) = (compiler?, zoo::Kernels::options());
    compiler.check_kernel::<zoo::Recent>(zoo::SOURCE, "recent", &options)?;
    compiler.check_variable::<zoo::Point>(zoo::SOURCE, "origin", &options)?;
    compiler.check_variable::<[i32; 2]>(zoo::SOURCE, "table", &options)?;

    let swapped = options.kernel::<zoo::AdvanceInt2>("sim::advance<float, 3>");
    let checked = compiler.check_kernel::<zoo::Weigh>(zoo::SOURCE, "weigh", &swapped);
    harness::refused(checked, &["does not match"]);
    Ok(())
}

fn a_device_of_the_other_dialect_is_refused(context: &Context) -> Outcome {
    match context.device().dialect() {
        Dialect::OpenCl => harness::refused(zoo::Kernels::load(context), &["need a CUDA device"]),
        Dialect::Cuda => harness::refused(make::Kernels::load(context), &["need an OpenCL device"]),
    };
    Ok(())
}

/// Options stand for the edits: of a type, to include a new header, and of a kernel's name.
fn an_edit_asks_for_a_new_import(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::OpenCl, "OpenCL")?;
    let options = make::Kernels::options;
    for (options, words) in [
        (options().define("float", "int"), "does not match"),
        (options().header("real.h", "#include \"new.h\""), "new.h"),
        (options().define("make", "renamed"), "no kernel"),
    ] {
        let loaded = make::Kernels::load_with(context, &options);
        harness::refused(loaded, &[words, "import it again", "make.rs"]);
    }
    Ok(())
}

fn a_kernel_for_recent_gpus_is_optional(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::Cuda, "CUDA")?;
    let is_recent = context.device().compute_capability() >= Some((8, 9));
    assert_eq!(zoo::Kernels::load(context)?.recent.is_some(), is_recent);
    Ok(())
}

//! Kernels and structs that were written without this crate in mind.

macro_rules! structs {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* })*) => {$(
        #[derive(DeviceCopy)]
        #[repr(C)]
        struct $name { $($(#[$meta])* $field: $type),* }
    )*};
}

mod binaries;
mod bindgen;
#[cfg(feature = "cuda")]
mod block;
mod decoys;
mod exact;
mod exported;
mod launches;
mod members;
mod narrow;
mod opaque;
mod programs;
mod regressions;
mod signatures;
mod sources;
mod structs;
mod templates;
mod tiles;

use devcopy::{Compiler, Context, DeviceCopy, Dialect, Error, Kernel, Options};

use crate::harness::{Outcome, is_cuda_checked, refused, require};

/// The device's compiler, and NVRTC too if `DEVCOPY_CHECK_CUDA` is on.
pub fn compilers(context: &Context) -> Outcome<Vec<Compiler>> {
    let mut compilers = vec![context.compiler()];
    if cfg!(feature = "cuda") && is_cuda_checked() && !is_cuda(context) {
        compilers.push(Compiler::cuda(80)?);
    }
    Ok(compilers)
}

/// The compiler for `dialect` among the [`compilers`]. If there is none, the test is skipped.
pub fn compiler(context: &Context, dialect: Dialect) -> Outcome<Compiler> {
    let found = compilers(context)?
        .into_iter()
        .find(|compiler| compiler.dialect() == dialect);
    require(found.is_some(), &format!("a compiler for {dialect}"))?;
    Ok(found.unwrap())
}

fn is_cuda(context: &Context) -> bool {
    context.device().dialect() == Dialect::Cuda
}

/// Translates OpenCL C into `dialect`, line for line. Only the few words listed here are
/// translated.
pub fn spelled(dialect: Dialect, source: &str) -> String {
    let cuda = [
        ("kernel void", "extern \"C\" __global__ void"),
        (
            "get_global_id(0)",
            "(blockIdx.x * blockDim.x + threadIdx.x)",
        ),
        (
            "get_global_id(1)",
            "(blockIdx.y * blockDim.y + threadIdx.y)",
        ),
        ("global ", ""),
        ("restrict ", "__restrict__ "),
        ("atomic_add(", "atomicAdd("),
        ("uchar ", "unsigned char "),
        ("ushort ", "unsigned short "),
        ("uint ", "unsigned "),
        ("ulong ", "unsigned long long "),
    ];
    let words = if dialect == Dialect::Cuda {
        &cuda[..]
    } else {
        &[]
    };
    words
        .iter()
        .fold(source.into(), |source, (from, to)| source.replace(from, to))
}

/// Loads the kernel `test`.
fn load<A: DeviceCopy>(
    context: &Context,
    source: &str,
    options: &Options,
) -> Result<Kernel<A>, Error> {
    let source = spelled(context.device().dialect(), source);
    // SAFETY: each of these kernels stays in bounds and is free of races for the launches that its
    // test makes, and none leaves its test.
    unsafe { Kernel::existing_with(context, &source, "test", options) }
}

/// Checks an empty kernel `test` with these `parameters`. The declarations in `types` come before
/// it.
fn check_kernel<A: DeviceCopy>(
    compiler: &Compiler,
    types: &str,
    parameters: &str,
) -> Result<(), Error> {
    let source = spelled(
        compiler.dialect(),
        &format!("{types}\nkernel void test({parameters}) {{}}"),
    );
    compiler.check_kernel::<A>(&source, "test", &Options::new())
}

/// Checks the type `S`.
fn check_struct<T: DeviceCopy>(compiler: &Compiler, source: &str) -> Result<(), Error> {
    compiler.check_struct::<T>(&spelled(compiler.dialect(), source), "S", &Options::new())
}

/// Asserts that `result` is a mismatch at the field `at`, with a table, and says all of `words`.
#[track_caller]
fn differs<T>(result: Result<T, Error>, at: &str, words: &[&str]) {
    let error = refused(result, words);
    let is_as_expected = match &error {
        Error::Mismatch(found) => found.field == at && found.table.contains("device"),
        _ => false,
    };
    assert!(
        is_as_expected,
        "expected a mismatch at `{at}`, but: {error}"
    );
}

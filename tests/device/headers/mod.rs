//! Headers on disk and from memory, the standard ones under NVRTC, and the CUDA toolkit's.

mod given;
mod standard;
mod toolkit;

use std::fs;
use std::path::PathBuf;

use devcopy::{Compiler, Context, Dialect, GlobalMut, Kernel, Options};
use tempfile::TempDir;

use crate::existing::{compiler, compilers, spelled};
use crate::harness::{Outcome, require};

/// The signature of every kernel here.
type Args<'a> = (GlobalMut<'a, f32>,);

/// A temporary folder of headers. Its name has a space.
struct Folder(TempDir);

impl Folder {
    fn new(files: &[(&str, &str)]) -> Outcome<Self> {
        let folder = Self(TempDir::with_prefix("my headers")?);
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap())?;
            fs::write(folder.path(name), text)?;
        }
        Ok(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

fn nvrtc(context: &Context) -> Outcome<Compiler> {
    compiler(context, Dialect::Cuda)
}

/// Runs the kernel `test` with `threads` work-items in one group, on `len` zeros.
fn run(
    context: &Context,
    source: &str,
    options: &Options,
    threads: usize,
    len: usize,
) -> Outcome<Vec<f32>> {
    let options = options.clone().group(threads);
    // SAFETY: each caller's kernel writes within `len` floats, and is free of races.
    let kernel = unsafe { Kernel::<Args>::existing_with(context, source, "test", &options) }?;
    let queue = context.queue()?;
    let mut out = context.buffer_from(&vec![0.0_f32; len])?;
    kernel.launch(&queue, threads, (out.view_mut(),))?;
    Ok(out.to_vec()?)
}

/// Runs a CUDA source as [`run`] does, and skips the test on any other device.
fn run_cuda(context: &Context, source: &str, threads: usize, len: usize) -> Outcome<Vec<f32>> {
    require(context.device().dialect() == Dialect::Cuda, "CUDA")?;
    run(context, source, &Options::new(), threads, len)
}

/// Asserts that `head` makes the constant `VALUE` equal `expected`, for each compiler and in a run.
fn assert_value(context: &Context, head: &str, options: &Options, expected: u16) -> Outcome {
    for compiler in compilers(context)? {
        let source =
            format!("{head}\ntypedef char S[VALUE == {expected} ? 1 : -1];\ntypedef int T;");
        compiler.check_struct::<i32>(&source, "T", options)?;
    }
    assert_eq!(value(context, head, options)?, f32::from(expected));
    Ok(())
}

/// The value that a kernel finds for `VALUE` after `head`.
fn value(context: &Context, head: &str, options: &Options) -> Outcome<f32> {
    let kernel = "kernel void test(global float *out) { *out = VALUE; }";
    let source = format!("{head}\n{}", spelled(context.device().dialect(), kernel));
    Ok(run(context, &source, options, 1, 1)?[0])
}

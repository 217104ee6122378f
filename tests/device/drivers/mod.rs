//! Correct programs that some driver gets wrong, or that need what some device lacks.

mod aligned;
mod assembler;
mod choice;
mod constructors;
mod loads;
mod names;
pub mod quiet;
mod sources;
mod starting;
mod threads;
mod types;

use devcopy::{Context, DeviceCopy, Dialect, GlobalMut, Kernel, Options};

use crate::harness::Outcome;

/// Runs an existing kernel `test`, which takes `global uint *out` and then `argument`, and returns
/// `out`.
fn run_existing<A: DeviceCopy>(
    kernel: &Kernel<(GlobalMut<'static, u32>, A)>,
    context: &Context,
    argument: A,
    start: &[u32],
) -> Outcome<Vec<u32>> {
    let kernel: &Kernel<(GlobalMut<u32>, A)> = kernel;
    let mut out = context.buffer_from(start)?;
    kernel.launch(&context.queue()?, 16, (out.view_mut(), argument))?;
    Ok(out.to_vec()?)
}

/// Loads the existing kernel `test` from `source`, for one group of 16.
fn load_existing<A: DeviceCopy>(
    context: &Context,
    source: &str,
    options: Options,
) -> Outcome<Kernel<A>> {
    let source = spelled(context, source);
    // SAFETY: each of these kernels stays in bounds and is free of races for one group and its
    // test's buffer.
    Ok(unsafe { Kernel::existing_with(context, &source, "test", &options.group(16)) }?)
}

/// `source` in the context's dialect.
fn spelled(context: &Context, source: &str) -> String {
    let dialect = context.device().dialect();
    let source = crate::existing::spelled(dialect, source);
    match dialect {
        Dialect::OpenCl => source,
        Dialect::Cuda => source
            .replace("local ", "__shared__ ")
            .replace("barrier(CLK_LOCAL_MEM_FENCE)", "__syncthreads()"),
    }
}

//! What a host chooses for each launch, and the queries that it chooses by.

mod cooperative;
mod early;
mod groups;
mod offsets;
mod queries;

use devcopy::{Context, DeviceCopy, Dialect, Error, Limit, Options, Result, UnsafeKernel};

fn is_cuda(context: &Context) -> bool {
    context.device().dialect() == Dialect::Cuda
}

/// Loads the kernel `test` from the source that suits the device.
fn load<A: DeviceCopy>(
    context: &Context,
    [opencl, cuda]: [&str; 2],
    options: &Options,
) -> Result<UnsafeKernel<A>> {
    let source = if is_cuda(context) { cuda } else { opencl };
    UnsafeKernel::existing_with(context, source, "test", options)
}

/// Asserts that `result` is over `expected`, and returns what was asked and what is allowed.
#[track_caller]
fn over<T>(result: Result<T>, expected: Limit) -> [usize; 2] {
    match result.map(drop) {
        Err(Error::OverLimit {
            limit,
            asked,
            allowed,
            ..
        }) if limit == expected => [asked as usize, allowed as usize],
        other => panic!("expected a launch over {expected:?}, but: {other:?}"),
    }
}

//! Kernels written in Rust, against plain Rust.

mod algorithms;
mod arithmetic;
mod expressions;
mod folding;
mod groups;
mod inputs;
mod iterators;
mod limits;
mod smuggling;

use devcopy::trace::{Element, Map, Sym};
use devcopy::{Context, Unpack};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, TestCaseError, TestRunner};

use crate::harness::{Outcome, Stop};

/// What the device makes of each input.
fn mapped<T: Element, U: Element + Unpack + bytemuck::Zeroable>(
    context: &Context,
    inputs: &[T],
    change: impl Fn(Sym<T>) -> Sym<U>,
) -> Outcome<Vec<U>> {
    let from = context.buffer_from(inputs)?;
    let mut to = context.buffer::<U>(inputs.len())?;
    Map::<T, U>::new(context, change)?.run(&context.queue()?, from.view(), to.view_out())?;
    Ok(to.to_vec()?)
}

/// Runs `check` on so many random values.
fn for_random<S: Strategy>(
    cases: u32,
    strategy: S,
    check: impl FnMut(S::Value) -> Outcome,
) -> Outcome {
    let check = std::cell::RefCell::new(check);
    let config = Config {
        cases,
        failure_persistence: None,
        max_shrink_iters: cases,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&strategy, |value| {
        check.borrow_mut()(value)
            .map_err(|(Stop::Failed(why) | Stop::Skipped(why))| TestCaseError::fail(why))
    });
    result.map_err(|error| Stop::Failed(error.to_string()))
}

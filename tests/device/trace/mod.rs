//! Checks kernels that are written in Rust against the same computation on the host.

mod algorithms;
mod arrays;
mod atomics;
mod casts;
mod checked;
mod collectives;
mod enums;
mod floats;
mod folding;
mod groups;
mod inputs;
mod integers;
mod iterators;
mod limits;
mod loops;
mod messages;
mod narrow;
mod nd;
mod options;
mod ranges;
mod slices;
mod smuggling;
mod sorts;
mod symbols;
mod tables;
mod vectors;

use std::cell::RefCell;

use devcopy::trace::{Element, Map, Sym};
use devcopy::{Context, Unpack};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, TestCaseError, TestRunner};

use crate::harness::{Outcome, Stop};

/// Applies `change` to each input on the device, and returns the results.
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

/// Runs `check` on `cases` random values, and shrinks a value that fails.
fn for_random<S: Strategy>(
    cases: u32,
    strategy: S,
    check: impl FnMut(S::Value) -> Outcome,
) -> Outcome {
    let check = RefCell::new(check);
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

//! The event of an algorithm covers all of its passes.

use std::time::Duration;

use devcopy::Context;
use devcopy::trace::{Reduce, Scan, Sort};

use super::durations::{commands, timed_queues};
use crate::gate::Gate;
use crate::harness::{Outcome, is_simulator};

tests![algorithms_time_every_pass];
tests![alone: the_end_of_an_algorithm_comes_after_its_first_pass];

/// More than any tile holds, and fewer than a tile of tiles. A simulator's tiles are small.
const LEN: usize = 5000;

fn algorithms_time_every_pass(context: &Context) -> Outcome {
    let len = if is_simulator(context) { 600 } else { LEN };
    let sort = Sort::<u32>::new(context, |a, b| a.lt(b))?;
    let mut reduce = Reduce::<u32>::sum(context)?;
    let mut scan = Scan::<u32>::sum(context)?;
    let from = context.buffer(len)?;
    let mut to = context.buffer(len)?;
    for queue in timed_queues(context)? {
        assert_eq!(commands(sort.run(&queue, to.view_mut().range(..2)?)?)?, 1);
        assert!(commands(sort.run(&queue, to.view_mut())?)? >= 3);
        assert_eq!(
            commands(reduce.reduce_into(&queue, from.view(), to.view_mut().one(0)?)?)?,
            2
        );
        assert_eq!(
            commands(scan.inclusive(&queue, from.view(), to.view_out())?)?,
            3
        );
        assert_eq!(
            commands(scan.exclusive(&queue, 1, from.view(), to.view_out())?)?,
            4
        );
    }
    Ok(())
}

/// Only the first pass of a reduction reads the input, so only that pass waits for the gate itself.
fn the_end_of_an_algorithm_comes_after_its_first_pass(context: &Context) -> Outcome {
    let held = context.queue()?;
    let queue = context.queue_builder().out_of_order().build()?;
    let mut reduce = Reduce::<u32>::sum(context)?;
    let mut from = context.buffer_from(&[1; LEN])?;
    let mut to = context.buffer(1)?;
    reduce
        .reduce_into(&queue, from.view(), to.view_mut().one(0)?)?
        .wait()?;

    let gate = Gate::close(&held, from.view_mut())?;
    held.fill(&mut from, &0)?;
    let reduced = reduce
        .reduce_into(&queue, from.view(), to.view_mut().one(0)?)?
        .event()?;
    std::thread::sleep(Duration::from_millis(20));
    assert!(!reduced.is_done()?);
    gate.open();
    assert_eq!(to.to_vec()?, [0]);
    Ok(())
}

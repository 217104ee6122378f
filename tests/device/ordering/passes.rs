//! The event of an algorithm covers all of its passes.

use devcopy::Context;
use devcopy::trace::{Reduce, Scan, Sort};

use super::durations::{commands, timed_queues};
use crate::harness::{Outcome, is_simulator};

tests![algorithms_time_every_pass];

/// More than any tile holds, and fewer than a tile of tiles. A simulator's tiles are small.
const LEN: usize = 10_000;

fn algorithms_time_every_pass(context: &Context) -> Outcome {
    let len = if is_simulator(context) { 600 } else { LEN };
    let sort = Sort::<u32>::new(context, |a, b| a.lt(b))?;
    let reduce = Reduce::<u32>::sum(context)?;
    let scan = Scan::<u32>::sum(context)?;
    // A scan either reduces its tiles and scans their totals first, or clears its links.
    let scan_passes = if scan.to_string().contains("scan_totals") {
        3
    } else {
        2
    };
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
            scan_passes
        );
        assert_eq!(
            commands(scan.exclusive(&queue, 1, from.view(), to.view_out())?)?,
            scan_passes + 1
        );
    }
    Ok(())
}

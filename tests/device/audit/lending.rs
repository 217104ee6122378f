//! Views that are lent to other code.

use devcopy::Context;

use crate::harness::{Outcome, refused};

tests![no_replay_comes_between_the_commands_of_other_code];

fn no_replay_comes_between_the_commands_of_other_code(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let other = context.queue()?;
    let mut recording = context.recording();
    let from = context.buffer_from(&[2_u32])?;
    let mut to = context.buffer_from(&[1])?;
    recording.copy(&from, &mut to)?;
    refused(
        queue.lend(to.view(), |_, _| recording.replay(&other).map(drop))?,
        &["lent"],
    );
    assert_eq!(to.to_vec()?, [1]);
    queue.lend(from.view(), |_, _| recording.replay(&other).map(drop))??;
    assert_eq!(to.to_vec()?, [2]);
    Ok(())
}

//! Replays borrow nothing, so they can come between the steps of any other use.

use std::thread;
use std::time::Duration;

use devcopy::Context;

use crate::gate::Gate;
use crate::harness::Outcome;

tests![alone: a_read_waits_for_a_replay_whose_recording_is_gone];

fn a_read_waits_for_a_replay_whose_recording_is_gone(context: &Context) -> Outcome {
    let pause = || thread::sleep(Duration::from_millis(100));
    // A read looks at the queues in the order in which they were made.
    let replaying = context.queue()?;
    let writing = context.queue()?;
    let mut x = context.buffer_from(&[1_u32])?;
    let two = context.buffer_from(&[2])?;
    let mut recording = context.recording();
    recording.copy(&two, &mut x)?;
    // The driver's form of the recording is built before anything is held up.
    recording.replay(&replaying)?.wait()?;
    writing.fill(&mut x, &1)?.wait()?;

    let late = Gate::close(&replaying, ())?;
    let early = Gate::close(&writing, x.view_mut())?;
    thread::scope(|scope| {
        let read = scope.spawn(|| x.to_vec());
        pause();
        recording.replay(&replaying)?;
        drop(recording);
        early.open();
        pause();
        late.open();
        assert_eq!(read.join().expect("the read ends")?, [2]);
        Ok(())
    })
}

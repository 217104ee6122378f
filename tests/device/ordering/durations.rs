//! The event of an operation that takes several commands covers all of them.

use std::time::Duration;

use devcopy::access::{NoAccess, ReadWrite};
use devcopy::{Context, DeviceCopy, Options, Queue, Queued, Result, field};

use crate::harness::{Outcome, is_simulator, load};
use crate::kernels::{Mix, Mixer};
use crate::memory::interop::{opencl3_buffer, opencl3_context};

tests![
    transfers_time_every_command,
    replays_time_the_functors_that_they_send,
    an_event_outlives_its_context
];
tests![alone:
    a_fill_times_the_copy_from_its_temporary,
    a_long_write_lasts_longer_than_one_piece,
];

/// A write travels in pieces of this many bytes.
const PIECE: usize = 4 << 20;

pub fn timed_queues(context: &Context) -> Result<[Queue; 2]> {
    let timed = context.queue_builder().timed();
    Ok([timed.clone().build()?, timed.out_of_order().build()?])
}

/// The number of commands whose times make up the duration of `queued`. It is read from the `Debug`
/// text of the event.
pub fn commands(queued: Queued<'_>) -> Outcome<usize> {
    let event = queued.event()?;
    event.duration()?;
    Ok(format!("{event:?}")
        .replace(|letter: char| !letter.is_ascii_digit(), "")
        .parse()?)
}

/// The shortest of several runs, as a busy machine only ever adds time.
fn shortest<'q>(mut run: impl FnMut() -> Result<Queued<'q>>) -> Result<Duration> {
    (0..7).try_fold(Duration::MAX, |least, _| {
        Ok(least.min(run()?.event()?.duration()?))
    })
}

fn transfers_time_every_command(context: &Context) -> Outcome {
    let data = vec![1_u8; 2 * PIECE + 1];
    let mut buffer = context.buffer_from(&data)?;
    for queue in timed_queues(context)? {
        assert_eq!(commands(queue.write(&mut buffer, 0, &data[..PIECE])?)?, 1);
        assert_eq!(commands(queue.write(&mut buffer, 0, &data)?)?, 3);
        let mut host = [2_u8; 8];
        queue.scope(|scope| {
            let lent = scope.lend(&mut host)?;
            // A copy from a buffer object to an address passes through the host.
            let expected = if lent.address().is_none() && buffer.address().is_some() {
                2
            } else {
                1
            };
            let copied = queue.copy(lent.view(), buffer.view_mut().range(..8)?)?;
            assert_eq!(commands(copied).ok(), Some(expected));
            Ok(())
        })?;
    }
    Ok(())
}

fn a_fill_times_the_copy_from_its_temporary(ours: &Context) -> Outcome {
    let theirs = opencl3_context(ours)?;
    let context = Context::from_opencl3(&theirs)?;
    let closed = opencl3_buffer(&theirs, opencl3::memory::CL_MEM_HOST_NO_ACCESS, &[1_u64; 3])?;
    // SAFETY: the buffer is initialised and idle, and nothing else has it.
    let mut closed = unsafe { context.adopt_opencl3_buffer::<_, NoAccess, ReadWrite>(closed) }?;
    for queue in timed_queues(&context)? {
        assert_eq!(commands(queue.fill(closed.view_mut(), &3)?)?, 2);
    }
    Ok(())
}

fn an_event_outlives_its_context(context: &Context) -> Outcome {
    let event = {
        let context = Context::on(&[context.device()])?;
        let queue = context.queue_builder().timed().build()?;
        queue
            .write(&mut context.buffer(PIECE)?, 0, &vec![1_u8; PIECE])?
            .event()?
    };
    assert!(event.is_done()? && event.duration()? > Duration::ZERO);
    Ok(())
}

fn replays_time_the_functors_that_they_send(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Wide([u32; 8192]);

    let mixer = Mixer::with(context, Options::new().staged())?;
    let wide = load::<Wide>(
        context,
        "DEVCOPY_KERNEL(test) {}",
        &Options::new().staged().group(1),
    )?;
    let mut buffer = context.buffer(1)?;
    for queue in timed_queues(context)? {
        let mut recording = context.recording();
        for salt in 0..2 {
            let step = recording.launch(&mixer.0, 1)?;
            recording.set(
                step,
                Mix {
                    from: None,
                    to: buffer.view_mut(),
                    salt,
                },
            )?;
        }
        assert_eq!(commands(recording.replay(&queue)?)?, 3);
        assert_eq!(commands(recording.replay(&queue)?)?, 1);

        let resident = wide.resident()?;
        resident.store(Wide([0; 8192]))?;
        resident.launch(&queue, 1)?;
        // The changes are too far apart to travel together, though one may travel with the launch.
        for index in [0, 4000, 8000] {
            resident.set(field!(Wide, 0).at(index)?, 1)?;
        }
        assert!(matches!(commands(resident.launch(&queue, 1)?)?, 3 | 4));
        assert_eq!(commands(resident.launch(&queue, 1)?)?, 1);
    }
    Ok(())
}

fn a_long_write_lasts_longer_than_one_piece(context: &Context) -> Outcome {
    // The last piece is one byte.
    let data = vec![1_u8; if is_simulator(context) { 4 } else { 16 } * PIECE + 1];
    let mut buffer = context.buffer_from(&data)?;
    for queue in timed_queues(context)? {
        let piece = shortest(|| queue.write(&mut buffer, 0, &data[..PIECE]))?;
        let whole = shortest(|| queue.write(&mut buffer, 0, &data))?;
        assert!(
            whole > piece,
            "all pieces took {whole:?}, and one {piece:?}"
        );
    }
    Ok(())
}

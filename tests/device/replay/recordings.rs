use devcopy::{Context, MemoryKind, Options, usm};

use crate::gate::Gate;
use crate::harness::{Outcome, both_transports, refused, require};
use crate::kernels::{Mix, Mixer, mix_on_host};

tests![
    replays_match_the_host_as_functors_and_buffers_change,
    a_recording_keeps_what_it_uses_alive,
    copies_of_every_kind_of_memory_are_recorded,
    a_copy_past_4_gib_is_recorded,
    a_mapped_buffer_stops_a_replay,
    mistakes_leave_a_recording_as_it_was,
    a_replay_is_ordered_against_another_thread,
];
tests![alone: queued_replays_keep_their_functors];

fn replays_match_the_host_as_functors_and_buffers_change(context: &Context) -> Outcome {
    let queue = context.queue()?;
    for options in both_transports(Options::new()) {
        let mixer = Mixer::with(context, options)?;
        let mut recording = context.recording();
        recording.replay(&queue)?;
        let inputs = [
            context.buffer_from(&[1, 2])?,
            context.buffer_from(&[10, 20])?,
        ];
        let mut x = context.buffer(2)?;
        let mut copy = context.buffer(2)?;
        let mut expected = [0; 2];
        // Commands that are empty take no place in a graph.
        let idle = recording.launch(&mixer.0, 0)?;
        recording.copy(x.view().range(..0)?, copy.view_mut().range(..0)?)?;
        let mut steps = vec![recording.launch(&mixer.0, 2)?];
        for round in 0..4 {
            recording.set(
                idle,
                Mix {
                    from: None,
                    to: x.view_mut(),
                    salt: 99,
                },
            )?;
            for (&step, salt) in steps.iter().zip(round..) {
                let input = &inputs[salt as usize % 2];
                recording.set(
                    step,
                    Mix {
                        from: Some(input.view()),
                        to: x.view_mut(),
                        salt,
                    },
                )?;
                mix_on_host(&input.to_vec()?, &mut expected, salt);
            }
            recording.replay(&queue)?;
            assert_eq!(x.to_vec()?, expected);
            if round == 1 {
                steps.push(recording.launch(&mixer.0, 2)?);
                recording.copy(&x, &mut copy)?;
            }
        }
        assert_eq!(copy.to_vec()?, expected);
    }
    Ok(())
}

fn a_recording_keeps_what_it_uses_alive(context: &Context) -> Outcome {
    let mut recording = context.recording();
    let mut out = context.buffer(1)?;
    let step = recording.launch(&Mixer::with(context, Options::new().staged())?.0, 1)?;
    recording.set(
        step,
        Mix {
            from: Some(context.buffer_from(&[5])?.view()),
            to: out.view_mut(),
            salt: 0,
        },
    )?;
    let _would_reuse_it = context.buffer_from(&[9_u32])?;
    recording.replay(&context.queue()?)?;
    recording.replay(&context.queue()?)?;
    drop(recording);
    assert_eq!(out.to_vec()?, [20]);
    Ok(())
}

fn copies_of_every_kind_of_memory_are_recorded(context: &Context) -> Outcome {
    let has = |kind| context.device().memory(kind).is_some();
    require(has(MemoryKind::Shared), "shared memory")?;
    let shared = || {
        context
            .usm(usm::Shared)
            .zeroed(2)
            .map(devcopy::Usm::into_buffer)
    };
    let mut stops = vec![
        context.buffer_from(&[1, 2])?,
        shared()?,
        shared()?,
        context.buffer(2)?,
    ];
    if has(MemoryKind::Host) {
        stops.extend([context.usm(usm::Host).zeroed(2)?.into_buffer(), shared()?]);
    }
    let mut recording = context.recording();
    for stop in 1..stops.len() {
        let (from, to) = stops.split_at_mut(stop);
        recording.copy(&from[stop - 1], &mut to[0])?;
    }
    recording.replay(&context.queue()?)?;
    assert_eq!(stops[stops.len() - 1].to_vec()?, [1, 2]);
    Ok(())
}

fn a_copy_past_4_gib_is_recorded(context: &Context) -> Outcome {
    const LEN: usize = (1 << 30) + 1;
    require(context.device().name().contains("NVIDIA"), "a GPU")?;
    require(
        context.device().memory_bytes() >= 32 << 30,
        "32 GiB of memory",
    )?;
    let from = context.buffer_filled(LEN, &7_u32)?;
    let mut to = context.buffer(LEN)?;
    let mut last = [0];
    let mut recording = context.recording();
    recording.copy(&from, &mut to)?;
    recording.replay(&context.queue()?)?;
    to.read(LEN - 1, &mut last)?;
    assert_eq!(last, [7]);
    Ok(())
}

fn a_mapped_buffer_stops_a_replay(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let mut recording = context.recording();
    let mut from = context.buffer_from(&[1_u8])?;
    let mut to = context.buffer(1)?;
    recording.copy(&from, &mut to)?;
    let target = to.map_mut(..)?;
    refused(recording.replay(&queue), &["step 0", "mapped"]);
    drop(target);
    let mut writing = from.map_mut(..)?;
    writing[0] = 2;
    refused(recording.replay(&queue), &["mapped"]);
    drop(writing);
    let _reading_what_is_only_read = from.map(..)?;
    recording.replay(&queue)?;
    assert_eq!(to.to_vec()?, [2]);
    Ok(())
}

fn mistakes_leave_a_recording_as_it_was(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let other = Context::on(&[context.device()])?;
    let mut recording = context.recording();
    let mut own = context.buffer(1)?;
    let mut foreign = other.buffer(1)?;
    refused(other.recording().launch(&mixer.0, 1), &["another context"]);
    refused(recording.launch(&mixer.0, [1, 1]), &["dimensions"]);
    refused(recording.copy(&foreign, &mut own), &["another context"]);
    let step = recording.launch(&mixer.0, 1)?;
    refused(recording.replay(&queue), &["`test`", "not been given"]);
    recording.set(
        step,
        Mix {
            from: None,
            to: own.view_mut(),
            salt: 4,
        },
    )?;

    let stray = context.recording().launch(&mixer.0, 1)?;
    refused(
        recording.set(
            stray,
            Mix {
                from: None,
                to: own.view_mut(),
                salt: 0,
            },
        ),
        &["another recording"],
    );
    refused(
        recording.set(
            step,
            Mix {
                from: None,
                to: foreign.view_mut(),
                salt: 0,
            },
        ),
        &["`to`", "another context"],
    );
    refused(
        recording.replay(&other.queue()?),
        &["the recording", "another context"],
    );
    recording.replay(&queue)?;
    assert_eq!(own.to_vec()?, [4]);
    Ok(())
}

/// Both threads do the same to the buffer, so the result is known unless two launches overlap.
fn a_replay_is_ordered_against_another_thread(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let mut recording = context.recording();
    let mut buffer = context.buffer(64)?;
    let step = recording.launch(&mixer.0, 64)?;
    recording.set(
        step,
        Mix {
            from: None,
            to: buffer.view_mut(),
            salt: 1,
        },
    )?;
    let queue = context.queue()?;
    let other = context.queue()?;
    std::thread::scope(|scope| {
        let replays = scope.spawn(|| (0..100).try_for_each(|_| recording.replay(&other).map(drop)));
        (0..100).try_for_each(|_| mixer.salt(&queue, buffer.view_mut(), 1).map(drop))?;
        replays.join().expect("it returns")
    })?;
    let mut expected = [0; 64];
    (0..200).for_each(|_| mix_on_host(&[], &mut expected, 1));
    assert_eq!(buffer.to_vec()?, expected);
    Ok(())
}

fn queued_replays_keep_their_functors(context: &Context) -> Outcome {
    for options in both_transports(Options::new()) {
        let mixer = Mixer::with(context, options)?;
        let queue = context.queue()?;
        let mut recording = context.recording();
        let step = recording.launch(&mixer.0, 1)?;
        let mut buffer = context.buffer_from(&[0])?;
        let mut replay = |salt| {
            recording.set(
                step,
                Mix {
                    from: None,
                    to: buffer.view_mut(),
                    salt,
                },
            )?;
            recording.replay(&queue)
        };
        replay(0)?.wait()?;
        let gate = Gate::close(&queue, ())?;
        [1, 0, 2]
            .into_iter()
            .try_for_each(|salt| replay(salt).map(drop))?;
        gate.open();
        assert_eq!(buffer.to_vec()?, [11]);
    }
    Ok(())
}

//! A closure that a recording runs gives what it gives on a plain queue.

use std::time::Duration;

use devcopy::{
    Buffer, Context, DeviceCopy, Dialect, GlobalMut, Options, Program, Queue, Result, usm,
};

use crate::harness::{Outcome, both_transports, is_simulator, refused, require};
use crate::kernels::{Mixer, mix_on_host};
use crate::ordering::allocated_bytes;

tests![
    runs_match_the_host_as_arguments_ranges_and_buffers_change,
    unrelated_launches_fork_and_join,
    fills_of_any_element_are_run_and_replayed,
    uploads_downloads_and_temporaries_work_in_a_run,
    existing_kernels_and_variables_work_in_a_run,
    a_timed_queue_times_the_commands_of_a_run,
    a_warm_run_allocates_nothing,
    a_long_run_takes_linear_memory,
];
#[cfg(feature = "trace")]
tests![
    algorithms_are_run_and_replayed,
    a_replay_does_not_disturb_another_call_of_its_algorithm,
];

fn runs_match_the_host_as_arguments_ranges_and_buffers_change(context: &Context) -> Outcome {
    let queues = [
        context.queue()?,
        context.queue_builder().out_of_order().build()?,
    ];
    for options in both_transports(Options::new()) {
        let mixer = Mixer::with(context, options)?;
        let mut expected = [[1, 2, 3], [4, 5, 6], [0; 3]];
        let mut buffers = expected.map(|values| context.buffer_from(&values).expect("a buffer"));
        let mut recording = context.recording();
        for round in 0..8 {
            let len = 1 + round % 3;
            let salt = round as u32;
            let [x, y, z] = &mut buffers;
            recording.run(&queues[round % 2], |queue| {
                mixer.salt(queue, x.view_mut().range(..len)?, salt)?;
                queue.fill(z.view_mut().range(len..)?, &salt)?;
                mixer.mix(queue, x.view(), y.view_mut())?;
                queue.copy(y.view().range(..len)?, z.view_mut().range(..len)?)?;
                Ok(())
            })?;
            recording.replay(&queues[0])?;
            let [x, y, z] = &mut expected;
            for _ in 0..2 {
                mix_on_host(&[], &mut x[..len], salt);
                z[len..].fill(salt);
                mix_on_host(x, y, 0);
                z[..len].copy_from_slice(&y[..len]);
            }
            buffers.rotate_left(1);
            expected.rotate_left(1);
        }
        for (buffer, expected) in buffers.iter().zip(expected) {
            assert_eq!(buffer.to_vec()?, expected);
        }
    }
    Ok(())
}

/// Every part of one buffer is mixed from the same input, which is then mixed from all of them.
fn unrelated_launches_fork_and_join(context: &Context) -> Outcome {
    let len = if is_simulator(context) { 2 } else { 4096 };
    const PARTS: usize = 70;
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let mut expected_input: Vec<_> = (0..len as u32).collect();
    let mut expected_parts = vec![0; PARTS * len];
    let mut input = context.buffer_from(&expected_input)?;
    let mut parts = context.buffer(PARTS * len)?;
    let mut recording = context.recording();
    let ranges = (0..PARTS).map(|part| part * len..(part + 1) * len);
    for _ in 0..4 {
        recording.run(&queue, |queue| {
            for range in ranges.clone() {
                mixer.mix(queue, input.view(), parts.view_mut().range(range.clone())?)?;
                mix_on_host(&expected_input, &mut expected_parts[range], 0);
            }
            for range in ranges.clone().rev() {
                mixer.mix(queue, parts.view().range(range.clone())?, input.view_mut())?;
                mix_on_host(&expected_parts[range], &mut expected_input, 0);
            }
            Ok(())
        })?;
    }
    assert!(input.to_vec()? == expected_input && parts.to_vec()? == expected_parts);
    Ok(())
}

fn fills_of_any_element_are_run_and_replayed(context: &Context) -> Outcome {
    fn check<T>(context: &Context, [first, second]: [T; 2]) -> Outcome
    where
        T: DeviceCopy + devcopy::Unpack + Copy + PartialEq + std::fmt::Debug,
    {
        // Longer than two seeds, and no power of two.
        let len = 40_000 / size_of::<T>();
        let queue = context.queue()?;
        let mut buffers = vec![context.buffer_filled(len, &first)?];
        let shared = context.usm(usm::Shared).copy_of(&vec![first; len]);
        buffers.extend(shared.ok().map(devcopy::Usm::into_buffer));
        let mut by_runs = context.recording();
        for buffer in &mut buffers {
            let mut by_hand = context.recording();
            by_hand.fill(buffer.view_mut().range(1..)?, &second)?;
            for value in [second, first, second, first] {
                by_runs.run(&queue, |queue| queue.fill(&mut *buffer, &value).map(drop))?;
                assert!(buffer.to_vec()? == vec![value; len], "{value:?}");
            }
            by_hand.replay(&queue)?;
            let filled = buffer.to_vec()?;
            assert!(filled[0] == first && filled[1..] == vec![second; len - 1]);
            by_runs.replay(&queue)?;
            assert!(buffer.to_vec()? == vec![first; len]);
        }
        Ok(())
    }
    check(context, [0_u8, 7])?;
    check(context, [0x0102_u16, 0x0303])?;
    check(context, [0x0102_0304_u32, 0])?;
    check(context, [1_u64, 2])?;
    check(context, [(1_u8, 2_u32), (3, 4)])
}

fn uploads_downloads_and_temporaries_work_in_a_run(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let mut x = context.buffer::<u32>(2)?;
    let mut expected = [0; 2];
    let mut recording = context.recording();
    for round in 0..5 {
        let (halfway, download) = recording.run(&queue, |queue| {
            let mut temporary = context.buffer(2)?;
            queue.write(&mut temporary, 1, &[round])?;
            mixer.mix(queue, temporary.view(), x.view_mut())?;
            drop(temporary);
            let halfway = x.to_vec()?;
            mixer.salt(queue, x.view_mut(), halfway[1])?;
            Ok((halfway, queue.read(&x, ..)?))
        })?;
        mix_on_host(&[0, round], &mut expected, 0);
        assert_eq!(halfway, expected);
        mix_on_host(&[], &mut expected, halfway[1]);
        assert_eq!(download.wait()?, expected);
        refused(
            recording.replay(&queue),
            &["cannot be replayed", "from the host"],
        );
    }
    let mut output = [0; 2];
    recording.run(&queue, |queue| {
        mixer.salt(queue, x.view_mut(), 1)?;
        queue.scope(|scope| scope.read(&x, 0, &mut output).map(drop))
    })?;
    mix_on_host(&[], &mut expected, 1);
    assert_eq!(output, expected);
    Ok(())
}

/// The launches share no buffer, so only the variable orders them.
fn existing_kernels_and_variables_work_in_a_run(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::Cuda, "CUDA")?;
    let source = "__device__ int state; __global__ void next(int *out) { *out = state *= 2; }";
    let queue = context.queue()?;
    let mut outputs: [Buffer<i32>; 6] = [(); 6].map(|()| context.buffer(1).expect("a buffer"));
    let mut recording = context.recording();
    let program = Program::new(context, source)?;
    let next = program.kernel::<(GlobalMut<i32>,)>("next")?;
    for first in 1..5 {
        recording.run(&queue, |queue| {
            // SAFETY: the kernel takes no index from the variable.
            queue.fill(&mut unsafe { program.variable_mut("state") }?, &first)?;
            for out in &mut outputs {
                // SAFETY: one work-item writes the one element.
                unsafe { next.launch(queue, 1, (out.view_mut(),)) }?;
            }
            Ok(())
        })?;
        let results = outputs.iter().map(|out| Ok(out.to_vec()?[0]));
        let results = results.collect::<Result<Vec<_>>>()?;
        assert_eq!(results, [2, 4, 8, 16, 32, 64].map(|factor| factor * first));
    }
    refused(recording.replay(&queue), &["`unsafe` launch"]);
    Ok(())
}

fn a_timed_queue_times_the_commands_of_a_run(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let queue = context.queue_builder().timed().build()?;
    let mut x = context.buffer_from(&[1])?;
    let mut recording = context.recording();
    let event = recording.run(&queue, |queue| mixer.salt(queue, x.view_mut(), 2)?.event())?;
    assert!(event.duration()? > Duration::ZERO);
    assert_eq!(x.to_vec()?, [5]);
    refused(recording.replay(&queue), &["timed queue"]);
    Ok(())
}

fn a_warm_run_allocates_nothing(context: &Context) -> Outcome {
    for options in both_transports(Options::new()) {
        let mixer = Mixer::with(context, options)?;
        let queue = context.queue()?;
        let mut buffers = [context.buffer(2)?, context.buffer(2)?];
        let mut pairs = context.buffer(3)?;
        let mut recording = context.recording();
        // The arguments, the buffers and the number of commands all change from run to run.
        let mut round = |salt: u32| -> Result<usize> {
            buffers.swap(0, 1);
            let [x, y] = &mut buffers;
            let body = |queue: &Queue| {
                queue.fill(&mut *x, &salt)?;
                queue.fill(&mut pairs, &(1_u8, salt))?;
                (0..=salt % 3).try_for_each(|_| mixer.salt(queue, x.view_mut(), salt).map(drop))?;
                queue.copy(&*x, y).map(drop)
            };
            let (ran, bytes) = allocated_bytes(|| recording.run(&queue, body));
            ran.and(queue.finish()).map(|()| bytes)
        };
        assert!(round(0)? > 0, "the first round grows what later ones reuse");
        (1..18).try_for_each(|salt| round(salt).map(drop))?;
        assert_eq!((18..48).map(round).sum::<Result<usize>>()?, 0);
    }
    Ok(())
}

fn a_long_run_takes_linear_memory(context: &Context) -> Outcome {
    require(!is_simulator(context), "a device that is quick enough")?;
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let bytes_for = |launches: usize| -> Outcome<usize> {
        let mut expected = [0; 7];
        let mut x = context.buffer(expected.len())?;
        let mut recording = context.recording();
        let mut body = |queue: &Queue| {
            (0..launches).try_for_each(|launch| {
                let part = launch % 7..=launch % 7;
                mix_on_host(&[], &mut expected[part.clone()], launch as u32);
                mixer
                    .salt(queue, x.view_mut().range(part)?, launch as u32)
                    .map(drop)
            })
        };
        let (ran, bytes) =
            allocated_bytes(|| (0..2).try_for_each(|_| recording.run(&queue, &mut body)));
        ran?;
        assert_eq!(x.to_vec()?, expected);
        Ok(bytes)
    };
    // Vectors grow by doubling, so the lengths differ by a power of two.
    assert!(bytes_for(10_000)? <= 9 * bytes_for(1250)?);
    Ok(())
}

/// Two threads use the same algorithms, each in a recording of its own.
#[cfg(feature = "trace")]
fn algorithms_are_run_and_replayed(context: &Context) -> Outcome {
    use devcopy::trace::{Compact, Map, RadixSort, Reduce, Scan, Scatter, Sort};

    let len = if is_simulator(context) { 20 } else { 20_000 };
    let radix = RadixSort::<u8>::new(context)?;
    let scatter = Scatter::<u8, u32>::new(context)?;
    let widen = Map::<u8, u32>::new(context, |byte| byte.cast())?;
    let sort = Sort::<u32>::new(context, |a, b| a.lt(b))?;
    let scan = Scan::<u32>::sum(context)?;
    let reduce = Reduce::<u32>::sum(context)?;
    let odd = Compact::<u32>::new(context, |sum| (sum & 1).eq(1))?;
    let work = |seed: u64| -> Outcome {
        let queue = context.queue()?;
        let backwards = context.buffer_from(&Vec::from_iter((0..len as u32).rev()))?;
        let [mut bytes, mut reversed] = [context.buffer(len)?, context.buffer(len)?];
        let [mut data, mut sums] = [context.buffer(len)?, context.buffer(len)?];
        let mut total = context.buffer(1)?;
        let mut count = context.buffer(1)?;
        let mut recording = context.recording();
        let mut random = fastrand::Rng::with_seed(seed);
        for round in 0..4 {
            let mut values: Vec<_> = (0..len).map(|_| random.u8(..)).collect();
            bytes.write(0, &values)?;
            // Even the first run, in which the algorithms make their scratch memory, is replayed.
            if round % 2 == 1 {
                recording.replay(&queue)?;
            } else {
                recording.run(&queue, |queue| {
                    radix.run(queue, bytes.view_mut())?;
                    scatter.run(queue, bytes.view(), backwards.view(), reversed.view_out())?;
                    widen.run(queue, reversed.view(), data.view_out())?;
                    sort.run(queue, data.view_mut())?;
                    scan.inclusive(queue, data.view(), sums.view_out())?;
                    reduce.reduce_into(queue, sums.view(), total.view_mut().one(0)?)?;
                    odd.run_into(
                        queue,
                        sums.view(),
                        data.view_out(),
                        count.view_mut().one(0)?,
                    )?;
                    Ok(())
                })?;
            }
            values.sort_unstable();
            assert!(reversed.to_vec()?.iter().rev().eq(&values));
            let mut expected: Vec<_> = values.into_iter().map(u32::from).collect();
            (1..len).for_each(|index| expected[index] += expected[index - 1]);
            assert!(sums.to_vec()? == expected);
            let sum = expected.iter().copied().fold(0, u32::wrapping_add);
            assert_eq!(total.to_vec()?, [sum]);
            expected.retain(|sum| sum & 1 == 1);
            assert!(data.to_vec()?[..count.to_vec()?[0]] == expected);
        }
        Ok(())
    };
    if is_simulator(context) {
        return work(0);
    }
    std::thread::scope(|scope| {
        let other = scope.spawn(|| work(1));
        work(0).and(other.join().expect("it does not panic"))
    })
}

/// If the two shared their partial totals, a replay could overwrite those of the plain call.
#[cfg(feature = "trace")]
fn a_replay_does_not_disturb_another_call_of_its_algorithm(context: &Context) -> Outcome {
    const LEN: usize = 20_000;
    require(!is_simulator(context), "a device that is quick enough")?;
    let reduce = devcopy::trace::Reduce::<u32>::sum(context)?;
    let queues = [context.queue()?, context.queue()?];
    let ones = context.buffer_filled(LEN, &1)?;
    let twos = context.buffer_filled(LEN, &2)?;
    let mut total = context.buffer(1)?;
    let mut recording = context.recording();
    recording.run(&queues[0], |queue| {
        reduce
            .reduce_into(queue, ones.view(), total.view_mut().one(0)?)
            .map(drop)
    })?;
    std::thread::scope(|scope| {
        let plain = scope.spawn(|| {
            let totals = (0..500).map(|_| reduce.reduce(&queues[1], twos.view()));
            totals.collect::<Result<Vec<_>>>()
        });
        while !plain.is_finished() {
            recording.replay(&queues[0])?.wait()?;
        }
        assert!(plain.join().expect("it returns")? == [Some(2 * LEN as u32); 500]);
        Ok(())
    })
}

//! Several threads at once, interleaved as each seed decides.

use std::sync::Mutex;

use fastrand::Rng;

use super::kernels::{LargeMix, Mix, SmallMix, mixed};
use super::model::{Kernels, World};
use super::rig::{Rig, on_seeds, passing};
use crate::backend::host::threads::{Task, interleave, pause};
use crate::backend::host::{Call, Profile, Schedule};
use crate::backend::lock;
use crate::{Error, NativeMemory, Result, field, usm};

fn run_all(rig: &Rig, tasks: Vec<Task<'_, Result<()>>>) -> Result<()> {
    interleave(rig.seed, tasks).into_iter().collect()
}

/// Three threads run random programs. They share the queues and the heap, and take turns at the
/// buffers.
fn share_worlds(rig: &Rig) -> Result<()> {
    let mut queues = rig.queues(1 + rig.seed as usize % 5)?;
    if rig.seed.is_multiple_of(3) {
        queues.push(rig.context.queue_builder().out_of_order().build()?);
    }
    let kernels = Kernels::load(&rig.context)?;
    let new_world = |index| World::new(&rig.context, &kernels, 3 * rig.seed + index);
    let worlds = [new_world(0)?, new_world(1)?, new_world(2)?].map(Mutex::new);
    let work = |seed| {
        let mut random = Rng::with_seed(seed);
        (0..25).try_for_each(|_| lock(&worlds[random.usize(..worlds.len())]).step(&queues))
    };
    let tasks = (0..3).map(|seed| Box::new(move || work(seed)) as Task<'_, _>);
    run_all(rig, tasks.collect())?;
    let check = |world: Mutex<World>| world.into_inner().expect("no thread panicked").check();
    worlds.into_iter().try_for_each(check)
}

#[test]
fn threads_that_share_queues_follow_the_model() {
    let counts = on_seeds(&Profile::WITH_SLABS, 12, share_worlds);
    assert!(counts[Call::QueueAfter] > 0 && counts[Call::LaunchGraph] > 0);
}

#[test]
fn threads_read_one_buffer_after_its_writer_and_before_the_next() {
    on_seeds(&Profile::ALL, 20, |rig| {
        let kernel = LargeMix::kernel(&rig.context)?;
        let queue = rig.context.queue()?;
        let mut input = rig.context.buffer::<u32>(1)?;
        kernel.launch(&queue, 1, Mix::new(None, input.view_mut(), 7))?;
        let downloads = Mutex::new(Vec::new());
        let read = || {
            let queue = rig.context.queue()?;
            let mut output = rig.context.buffer::<u32>(1)?;
            kernel.launch(
                &queue,
                1,
                Mix::new(Some(input.view()), output.view_mut(), 0),
            )?;
            let download = queue.read(&output, ..)?;
            lock(&downloads).push(download);
            Ok(())
        };
        run_all(rig, (0..5).map(|_| Box::new(read) as Task<'_, _>).collect())?;
        queue.fill(&mut input, &0)?;
        for download in lock(&downloads).drain(..) {
            assert_eq!(download.wait()?, [7]);
        }
        Ok(())
    });
}

#[test]
fn threads_write_the_parts_of_a_split_buffer() {
    on_seeds(&Profile::ALL, 20, |rig| {
        let kernel = &SmallMix::kernel(&rig.context)?;
        let queues = rig.queues(2)?;
        let mut buffer = rig.context.buffer::<u32>(2)?;
        let (front, back) = buffer.view_mut().split_at(1)?;
        let tasks = queues.iter().zip([front, back]).map(|(queue, mut part)| {
            Box::new(move || {
                for amount in 1..=3 {
                    kernel.launch(queue, 1, Mix::new(None, part.reborrow(), amount))?;
                }
                Ok(())
            }) as Task<'_, _>
        });
        run_all(rig, tasks.collect())?;
        assert_eq!(buffer.to_vec()?, [mixed(mixed(1, 0, 2), 0, 3); 2]);
        Ok(())
    });
}

/// Replays borrow nothing, so only the runtime keeps these three threads apart.
fn replay_beside_launches(rig: &Rig) -> Result<()> {
    let small = SmallMix::adding_kernel(&rig.context)?;
    let large = LargeMix::adding_kernel(&rig.context)?;
    let queues = rig.queues(3)?;
    let mut total = rig.context.buffer::<u32>(1)?;
    let mut recording = rig.context.recording();
    let step = recording.launch(&small, 1)?;
    recording.set(step, Mix::new(None, total.view_mut(), 1))?;
    let resident = large.resident()?;
    resident.store(Mix::new(None, total.view_mut(), 0))?;

    // These two threads drop what they replay, which may end the capture of the buffer.
    let [first, second, third] = [&queues[0], &queues[1], &queues[2]];
    let replay = move || (0..3).try_for_each(|_| recording.replay(first).map(drop));
    let launch_resident = move || {
        for salt in [10, 20, 30] {
            resident.set(field!(LargeMix, salt), salt)?;
            resident.launch(second, 1)?;
        }
        Ok(())
    };
    let launch = || {
        for launched in 1..=3 {
            small.launch(third, 1, Mix::new(None, total.view_mut(), 100))?;
            assert_eq!(total.to_vec()?[0] / 100, launched);
        }
        Ok(())
    };
    run_all(
        rig,
        vec![
            Box::new(replay),
            Box::new(launch_resident),
            Box::new(launch),
        ],
    )?;
    assert_eq!(total.to_vec()?, [363]);
    Ok(())
}

#[test]
fn replays_resident_launches_and_plain_launches_share_a_buffer() {
    on_seeds(&Profile::ALL, 40, replay_beside_launches);
}

#[test]
fn a_seed_always_gives_the_same_run() {
    let run = |seed| {
        let control = passing(Profile::Cuda, Schedule::seeded(seed), seed, share_worlds);
        (control.order(), control.counts())
    };
    for seed in 0..20 {
        assert_eq!(run(seed), run(seed));
    }
}

/// While the read waits for the buffer's writer, the recording may be replayed and then dropped.
#[test]
fn a_read_waits_for_a_replay_whose_recording_is_gone() {
    let values = Mutex::new(Vec::new());
    on_seeds(&[Profile::Cuda, Profile::Objects], 150, |rig| {
        let replaying = rig.context.queue()?;
        let writing = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0_u32])?;
        let two = rig.context.buffer_from(&[2])?;
        let mut recording = rig.context.recording();
        recording.copy(&two, &mut buffer)?;
        // The read looks at the streams in the order of their first use of the buffer. So it has
        // passed the replaying stream by the time it waits for the writing one.
        recording.replay(&replaying)?.wait()?;
        writing.fill(&mut buffer, &1)?;
        let read = || buffer.to_vec().map(|read| lock(&values).extend(read));
        let replay = move || recording.replay(&replaying).map(drop);
        run_all(rig, vec![Box::new(read), Box::new(replay)])
    });
    let mut values = lock(&values);
    values.sort_unstable();
    values.dedup();
    assert_eq!(*values, [1, 2], "the read comes before or after the replay");
}

#[test]
fn a_replay_is_refused_or_comes_wholly_before_or_after_a_map() {
    let refusals = Mutex::new(0);
    let profiles = [Profile::Cuda, Profile::SvmGpu, Profile::SvmCpu];
    on_seeds(&profiles, 40, |rig| {
        let kernel = SmallMix::adding_kernel(&rig.context)?;
        let queue = rig.context.queue()?;
        let mut total = rig.context.usm(usm::Shared).zeroed::<u32>(1)?;
        let resident = kernel.resident()?;
        resident.store(Mix::new(None, total.view_mut(), 1))?;
        let mut launched = 0;
        let launch = || {
            for _ in 0..4 {
                match resident.launch(&queue, 1) {
                    Ok(_) => launched += 1,
                    Err(Error::InUse { .. } | Error::Invalid(_)) => *lock(&refusals) += 1,
                    Err(error) => return Err(error),
                }
            }
            Ok(())
        };
        let map = || {
            for _ in 0..3 {
                let mut map = total.map_mut()?;
                let before = map[0];
                // The other thread gets several chances to launch while the map is open.
                (0..8).for_each(|_| pause());
                map[0] = before + 100;
            }
            Ok(())
        };
        run_all(rig, vec![Box::new(launch), Box::new(map)])?;
        assert_eq!(total.to_vec()?, [300 + launched]);
        Ok(())
    });
    assert!(*lock(&refusals) > 0, "no launch met an open map");
}

#[test]
fn a_replay_is_refused_or_comes_wholly_before_or_after_a_loan() {
    let refusals = Mutex::new(0);
    on_seeds(&[Profile::Cuda, Profile::Objects], 40, |rig| {
        let queues = rig.queues(2)?;
        let source = rig.context.buffer_from(&[1_u32])?;
        let mut buffer = rig.context.buffer_from(&[0])?;
        let mut recording = rig.context.recording();
        recording.copy(&source, &mut buffer)?;
        let replay = || {
            for _ in 0..4 {
                match recording.replay(&queues[0]) {
                    Err(Error::InUse { .. } | Error::Invalid(_)) => *lock(&refusals) += 1,
                    result => drop(result?),
                }
            }
            Ok(())
        };
        let lend = || {
            queues[1].lend(buffer.view_mut(), |view, native| {
                let address = match view.native() {
                    NativeMemory::Address(address) => address,
                    NativeMemory::Object { handle, offset } => (handle.addr() + offset) as u64,
                };
                for _ in 0..3 {
                    rig.control.queue_write(native, address, &[0; 4]);
                    pause();
                }
            })
        };
        run_all(rig, vec![Box::new(replay), Box::new(lend)])
    });
    assert!(*lock(&refusals) > 0, "no replay met a loan");
}

#[test]
#[should_panic(expected = "the threads deadlock")]
fn two_locks_that_are_taken_in_both_orders_are_reported_and_do_not_hang() {
    let locks = [Mutex::new(()), Mutex::new(())];
    let take_both = |first: usize| {
        let _guards = (lock(&locks[first]), lock(&locks[1 - first]));
    };
    for seed in 0..100 {
        interleave(
            seed,
            vec![Box::new(|| take_both(0)), Box::new(|| take_both(1))],
        );
    }
}

//! Every way in which the runtime builds, updates and launches a graph, or does without one.

use super::kernels::{LARGE, LargeMix, Mix, SmallMix, mixed};
use super::rig::{Rig, on_seeds};
use crate::backend::host::{Call, Fault, Profile};
use crate::{Error, Kernel, Result, field};

const WITH_GRAPHS: [Profile; 2] = [Profile::Cuda, Profile::CudaWithoutStager];
const WITHOUT_GRAPHS: [Profile; 3] = [Profile::SvmGpu, Profile::SvmCpu, Profile::Objects];
const WITHOUT_STAGER: [Profile; 4] = [
    Profile::CudaWithoutStager,
    Profile::SvmGpu,
    Profile::SvmCpu,
    Profile::Objects,
];
const GRAPH_CALLS: [Call; 3] = [Call::CreateGraph, Call::UpdateGraph, Call::LaunchGraph];

/// Asserts how often `work` makes each call that queues a command or concerns a graph. A call that
/// `expected` does not name must not be made.
#[track_caller]
pub fn assert_calls<T>(
    rig: &Rig,
    expected: &[(Call, usize)],
    work: impl FnOnce() -> Result<T>,
) -> Result<()> {
    let counts = rig.calls(work)?;
    let watched = [Call::Copy, Call::Launch].into_iter().chain(GRAPH_CALLS);
    let made = watched.map(|call| (call, counts[call]));
    let made: Vec<_> = made.filter(|&(_, count)| count > 0).collect();
    assert_eq!(made, expected);
    Ok(())
}

const PLAIN: &[(Call, usize)] = &[(Call::Launch, 1)];
const COPIED_FIRST: &[(Call, usize)] = &[(Call::Copy, 1), (Call::Launch, 1)];
pub const BUILT: &[(Call, usize)] = &[(Call::CreateGraph, 1), (Call::LaunchGraph, 1)];
pub const RELAUNCHED: &[(Call, usize)] = &[(Call::LaunchGraph, 1)];

pub fn updated(nodes: usize) -> [(Call, usize); 2] {
    [(Call::UpdateGraph, nodes), (Call::LaunchGraph, 1)]
}

/// The value of a zero after each of `amounts` has been mixed into it.
pub fn mixed_in_turn(amounts: impl IntoIterator<Item = u32>) -> u32 {
    let mix = |value, amount| mixed(value, 0, amount);
    amounts.into_iter().fold(0, mix)
}

#[test]
fn a_staging_slot_gets_a_graph_when_it_comes_round() {
    on_seeds(&[Profile::Cuda], 4, |rig| {
        let mix = LargeMix::kernel(&rig.context)?;
        let add = LargeMix::adding_kernel(&rig.context)?;
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0, 0])?;
        let mut launch = |kernel: &Kernel<LargeMix<'static>>, items: usize, amount| {
            let functor = Mix::new(None, buffer.view_mut(), amount);
            kernel.launch(&queue, items, functor)?.wait()
        };
        assert_calls(rig, COPIED_FIRST, || launch(&mix, 2, 1))?;
        assert_calls(rig, BUILT, || launch(&mix, 2, 2))?;
        assert_calls(rig, RELAUNCHED, || launch(&mix, 2, 3))?;
        assert_calls(rig, &updated(1), || launch(&mix, 1, 4))?;
        assert_calls(rig, &[], || launch(&mix, 0, 5))?;
        // The graph goes on naming the kernel that it was built for.
        drop(mix);
        assert_calls(rig, &updated(2), || launch(&add, 1, 6))?;
        assert_calls(rig, RELAUNCHED, || launch(&add, 1, 7))?;
        let expected = [mixed_in_turn(1..=4) + 6 + 7, mixed_in_turn(1..=3)];
        assert_eq!(buffer.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn without_a_stager_a_staged_launch_uses_no_graph() {
    on_seeds(&WITHOUT_STAGER, 4, |rig| {
        let kernel = LargeMix::kernel(&rig.context)?;
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0])?;
        let is_read_in_place = rig.profile == Profile::SvmCpu;
        let expected = if is_read_in_place {
            PLAIN
        } else {
            COPIED_FIRST
        };
        for amount in 1..=3 {
            let functor = Mix::new(None, buffer.view_mut(), amount);
            assert_calls(rig, expected, || kernel.launch(&queue, 1, functor)?.wait())?;
        }
        assert_eq!(buffer.to_vec()?, [mixed_in_turn(1..=3)]);
        Ok(())
    });
}

#[test]
fn a_recording_is_built_once_updated_for_a_functor_and_rebuilt_for_a_step() {
    on_seeds(&WITH_GRAPHS, 8, |rig| {
        let kernel = SmallMix::kernel(&rig.context)?;
        let queues = rig.queues(2)?;
        let mut buffer = rig.context.buffer_from(&[0])?;
        let mut copy = rig.context.buffer_from(&[0])?;
        let mut recording = rig.context.recording();
        let step = recording.launch(&kernel, 1)?;
        recording.set(step, Mix::new(None, buffer.view_mut(), 1))?;
        assert_calls(rig, BUILT, || recording.replay(&queues[0]))?;
        assert_calls(rig, RELAUNCHED, || recording.replay(&queues[1]))?;
        recording.set(step, Mix::new(None, buffer.view_mut(), 2))?;
        assert_calls(rig, &updated(1), || recording.replay(&queues[0]))?;

        recording.copy(&buffer, &mut copy)?;
        assert_calls(rig, BUILT, || recording.replay(&queues[1]))?;
        assert_eq!(rig.control.counts()[Call::DestroyGraph], 1);
        drop(recording);
        assert_eq!(copy.to_vec()?, [mixed_in_turn([1, 1, 2, 2])]);
        Ok(())
    });
}

#[test]
fn empty_steps_get_no_node_and_updates_still_find_theirs() {
    on_seeds(&WITH_GRAPHS, 4, |rig| {
        let kernel = SmallMix::kernel(&rig.context)?;
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0])?;
        let mut recording = rig.context.recording();
        let empty = recording.launch(&kernel, 0)?;
        recording.set(empty, Mix::new(None, buffer.view_mut(), 9))?;
        recording.copy(&rig.context.buffer::<u8>(0)?, &mut rig.context.buffer(0)?)?;
        assert_calls(rig, &[], || recording.replay(&queue))?;

        let steps = [recording.launch(&kernel, 1)?, recording.launch(&kernel, 1)?];
        recording.set(steps[0], Mix::new(None, buffer.view_mut(), 1))?;
        recording.set(steps[1], Mix::new(None, buffer.view_mut(), 2))?;
        assert_calls(rig, BUILT, || recording.replay(&queue))?;
        recording.set(empty, Mix::new(None, buffer.view_mut(), 8))?;
        recording.set(steps[1], Mix::new(None, buffer.view_mut(), 3))?;
        assert_calls(rig, &updated(1), || recording.replay(&queue))?;
        assert_eq!(buffer.to_vec()?, [mixed_in_turn([1, 2, 1, 3])]);
        Ok(())
    });
}

#[test]
fn a_staged_step_is_sent_only_when_it_has_changed() {
    on_seeds(&Profile::ALL, 8, |rig| {
        let kernel = LargeMix::kernel(&rig.context)?;
        let queues = rig.queues(2)?;
        let mut buffer = rig.context.buffer_from(&[0])?;
        let mut recording = rig.context.recording();
        let step = recording.launch(&kernel, 1)?;
        for amount in 1..=3 {
            recording.set(step, Mix::new(None, buffer.view_mut(), amount))?;
            assert_eq!(rig.calls(|| recording.replay(&queues[0]))?[Call::Copy], 1);
            assert_eq!(rig.calls(|| recording.replay(&queues[1]))?[Call::Copy], 0);
        }
        assert_eq!(buffer.to_vec()?, [mixed_in_turn([1, 1, 2, 2, 3, 3])]);
        Ok(())
    });
}

#[test]
fn without_graphs_a_replay_queues_each_step() {
    on_seeds(&WITHOUT_GRAPHS, 4, |rig| {
        let kernel = SmallMix::kernel(&rig.context)?;
        let queue = rig.context.queue()?;
        let mut buffers = [rig.context.buffer(1)?, rig.context.buffer(1)?];
        let mut copy = rig.context.buffer(1)?;
        let mut recording = rig.context.recording();
        let step = recording.launch(&kernel, 1)?;
        recording.copy(&buffers[0], &mut copy)?;
        // The second functor reaches another allocation, which an SVM launch must list.
        for (amount, buffer) in (1..).zip(&mut buffers) {
            recording.set(step, Mix::new(None, buffer.view_mut(), amount))?;
            let expected = [(Call::Copy, 1), (Call::Launch, 1)];
            assert_calls(rig, &expected, || recording.replay(&queue))?;
        }
        assert_eq!([copy.to_vec()?, buffers[1].to_vec()?], [[1], [2]]);
        Ok(())
    });
}

#[test]
fn a_small_change_to_a_resident_functor_travels_in_a_graph_with_its_launch() {
    on_seeds(&[Profile::Cuda], 8, |rig| {
        let resident = LargeMix::kernel(&rig.context)?.resident()?;
        let queues = rig.queues(2)?;
        let mut buffer = rig.context.buffer_from(&[0, 0])?;
        let salt = field!(LargeMix, salt);
        resident.store(Mix::new(None, buffer.view_mut(), 0))?;
        assert_calls(rig, COPIED_FIRST, || resident.launch(&queues[0], 2))?;
        resident.set(salt, 1)?;
        assert_calls(rig, BUILT, || resident.launch(&queues[1], 2))?;
        assert_calls(rig, PLAIN, || resident.launch(&queues[0], 2))?;
        resident.set(salt, 2)?;
        assert_calls(rig, &updated(1), || resident.launch(&queues[1], 2))?;
        resident.set(salt, 3)?;
        assert_calls(rig, &updated(2), || resident.launch(&queues[0], 1))?;

        // Of two changes that lie far apart, one is copied and the other goes in the graph.
        resident.set(salt, 4)?;
        resident.set(field!(LargeMix, weights).at(LARGE - 1)?, 10)?;
        let expected = [&[(Call::Copy, 1)], &updated(1)[..]].concat();
        assert_calls(rig, &expected, || resident.launch(&queues[1], 1))?;
        // A long change does not fit a node, and an empty launch has no graph to carry a change.
        resident.set(field!(LargeMix, weights), [0; LARGE])?;
        assert_calls(rig, COPIED_FIRST, || resident.launch(&queues[0], 1))?;
        resident.set(salt, 5)?;
        assert_calls(rig, &[(Call::Copy, 1)], || resident.launch(&queues[1], 0))?;
        assert_calls(rig, PLAIN, || resident.launch(&queues[0], 1))?;

        let first = mixed_in_turn([0, 1, 1, 2, 3, 14, 4, 5]);
        assert_eq!(buffer.to_vec()?, [first, mixed_in_turn([0, 1, 1, 2])]);
        Ok(())
    });
}

/// The launches write different buffers, so only the functor's own memory can order them.
#[test]
fn a_change_to_a_resident_functor_waits_for_the_launches_that_read_it() {
    on_seeds(&Profile::ALL, 8, |rig| {
        let resident = LargeMix::kernel(&rig.context)?.resident()?;
        let queues = rig.queues(3)?;
        let new_buffer = || rig.context.buffer_from(&[0]);
        let mut buffers = [new_buffer()?, new_buffer()?, new_buffer()?];
        resident.store(Mix::new(None, buffers[0].view_mut(), 0))?;
        for ((salt, queue), buffer) in (1..).zip(&queues).zip(&mut buffers) {
            resident.set(field!(LargeMix, to), buffer.view_mut())?;
            resident.set(field!(LargeMix, salt), salt)?;
            resident.launch(queue, 1)?;
        }
        for (salt, buffer) in (1..).zip(&buffers) {
            assert_eq!(buffer.to_vec()?, [salt]);
        }
        Ok(())
    });
}

#[test]
fn without_a_stager_a_change_to_a_resident_functor_is_copied() {
    on_seeds(&WITHOUT_STAGER, 8, |rig| {
        let resident = LargeMix::kernel(&rig.context)?.resident()?;
        let queues = rig.queues(2)?;
        let mut buffer = rig.context.buffer_from(&[0])?;
        resident.store(Mix::new(None, buffer.view_mut(), 0))?;
        for salt in 1..=2 {
            resident.set(field!(LargeMix, salt), salt)?;
            assert_calls(rig, COPIED_FIRST, || resident.launch(&queues[0], 1))?;
            assert_calls(rig, PLAIN, || resident.launch(&queues[1], 1))?;
        }
        assert_eq!(buffer.to_vec()?, [mixed_in_turn([1, 1, 2, 2])]);
        Ok(())
    });
}

/// Calls `launch` with the amounts from 1 to 4, with each call of a graph refused in turn. A launch
/// that fails must have no effect, and must work when it is tried again. `launch` is also told
/// whether it is being tried again. Returns the value that the launches must leave.
///
/// A caller that `can_do_without` a graph fails only if the graph's launch is refused.
fn survive_a_refusal(
    rig: &Rig,
    can_do_without: bool,
    mut launch: impl FnMut(u32, bool) -> Result<()>,
) -> Result<u32> {
    let refusals = [
        (Call::CreateGraph, 0),
        (Call::UpdateGraph, 0),
        (Call::UpdateGraph, 1),
        (Call::LaunchGraph, 0),
        (Call::LaunchGraph, 1),
    ];
    let (call, skipped) = refusals[rig.seed as usize % refusals.len()];
    rig.control.plant(Fault::Refuse(call), skipped);
    let mut failures = 0;
    for amount in 1..=4 {
        match launch(amount, false) {
            Err(Error::Driver { .. }) => {
                failures += 1;
                launch(amount, true)?;
            }
            result => result?,
        }
    }
    let must_fail = !can_do_without || call == Call::LaunchGraph;
    assert_eq!(failures, usize::from(must_fail), "{call:?} after {skipped}");
    assert!(!rig.control.withdraw_fault(), "{call:?} was never refused");
    Ok(mixed_in_turn(1..=4))
}

#[test]
fn a_staged_launch_survives_a_refused_graph_call() {
    on_seeds(&[Profile::Cuda], 20, |rig| {
        let kernels = [LargeMix::kernel(&rig.context)?, Mix::kernel(&rig.context)?];
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0])?;
        let expected = survive_a_refusal(rig, false, |amount, _| {
            let functor = Mix::new(None, buffer.view_mut(), amount);
            let kernel = &kernels[amount as usize % 2];
            kernel.launch(&queue, 1, functor)?.wait()
        })?;
        assert_eq!(buffer.to_vec()?, [expected]);
        Ok(())
    });
}

#[test]
fn a_recording_survives_a_refused_graph_call() {
    on_seeds(&WITH_GRAPHS, 20, |rig| {
        let small = SmallMix::kernel(&rig.context)?;
        let large = LargeMix::kernel(&rig.context)?;
        let queue = rig.context.queue()?;
        let mut x = rig.context.buffer_from(&[0])?;
        let mut y = rig.context.buffer_from(&[0])?;
        let mut recording = rig.context.recording();
        let first = recording.launch(&small, 1)?;
        let second = recording.launch(&large, 1)?;
        let expected = survive_a_refusal(rig, true, |amount, is_retry| {
            if !is_retry {
                recording.set(first, Mix::new(None, x.view_mut(), amount))?;
                recording.set(second, Mix::new(None, y.view_mut(), amount))?;
            }
            recording.replay(&queue).map(drop)
        })?;
        assert_eq!([x.to_vec()?, y.to_vec()?], [[expected]; 2]);
        Ok(())
    });
}

#[test]
fn a_resident_functor_keeps_its_change_through_a_refused_graph_call() {
    on_seeds(&[Profile::Cuda], 20, |rig| {
        let resident = LargeMix::kernel(&rig.context)?.resident()?;
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0])?;
        resident.store(Mix::new(None, buffer.view_mut(), 0))?;
        resident.launch(&queue, 1)?;
        let expected = survive_a_refusal(rig, false, |amount, is_retry| {
            if !is_retry {
                resident.set(field!(LargeMix, salt), amount)?;
            }
            resident.launch(&queue, 1).map(drop)
        })?;
        assert_eq!(buffer.to_vec()?, [expected]);
        Ok(())
    });
}

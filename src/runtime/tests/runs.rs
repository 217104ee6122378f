//! A recording's run is one submission, and has the outcome of its closure on a plain queue.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use super::graphs::{BUILT, RELAUNCHED, assert_calls, mixed_in_turn, updated};
use super::kernels::{LargeMix, Mix, SmallMix, mixed};
use super::rig::{Rig, lazily, on_seeds};
use crate::backend::host::threads::{Task, interleave};
use crate::backend::host::{Call, Fault, Profile};
use crate::backend::lock;
use crate::{Buffer, Error, Kernel, Queue, Recording, Result, usm};

/// A kernel and a queue, with a buffer of one element for the kernel to mix amounts into.
struct Bench {
    kernel: Kernel<SmallMix<'static>>,
    queue: Queue,
    buffer: Buffer<u32>,
}

impl Bench {
    fn new(rig: &Rig) -> Result<Self> {
        Ok(Self {
            kernel: Mix::kernel(&rig.context)?,
            queue: rig.context.queue()?,
            buffer: rig.context.buffer_from(&[0])?,
        })
    }

    /// Runs one launch for each of `amounts`.
    fn run(&mut self, recording: &mut Recording, amounts: &[u32]) -> Result<()> {
        recording.run(&self.queue, |queue| {
            (amounts.iter())
                .try_for_each(|&amount| mix(&self.kernel, queue, &mut self.buffer, amount))
        })
    }
}

fn mix<const N: usize>(
    kernel: &Kernel<Mix<'static, N>>,
    queue: &Queue,
    to: &mut Buffer<u32>,
    amount: u32,
) -> Result<()> {
    kernel
        .launch(queue, to.len(), Mix::new(None, to.view_mut(), amount))
        .map(drop)
}

#[track_caller]
fn assert_no_replay(recording: &mut Recording, queue: &Queue, words: &str) {
    match recording.replay(queue) {
        Err(Error::NoReplay { reason }) => assert!(reason.contains(words), "{reason}"),
        other => panic!("expected a refusal that says {words:?}, and got {other:?}"),
    }
}

#[test]
fn a_shape_gets_a_graph_at_its_second_run_and_then_only_updates() {
    on_seeds(&[Profile::Cuda], 4, |rig| {
        let mut bench = Bench::new(rig)?;
        let recording = &mut rig.context.recording();
        assert_calls(rig, &[(Call::Launch, 3)], || {
            bench.run(recording, &[1, 2, 3])
        })?;
        assert_calls(rig, BUILT, || bench.run(recording, &[4, 5, 6]))?;
        assert_calls(rig, RELAUNCHED, || bench.run(recording, &[4, 5, 6]))?;
        assert_calls(rig, &updated(1), || bench.run(recording, &[4, 7, 6]))?;
        assert_calls(rig, RELAUNCHED, || recording.replay(&bench.queue))?;
        let amounts = [[1, 2, 3], [4, 5, 6], [4, 5, 6], [4, 7, 6], [4, 7, 6]].concat();
        assert_eq!(bench.buffer.to_vec()?, [mixed_in_turn(amounts)]);

        // Another buffer, and so another range, is an update too.
        bench.buffer = rig.context.buffer_from(&[0, 0])?;
        assert_calls(rig, &updated(3), || bench.run(recording, &[1, 2, 3]))?;
        assert_eq!(bench.buffer.to_vec()?, [mixed_in_turn(1..=3); 2]);
        Ok(())
    });
}

#[test]
fn a_few_shapes_are_kept_and_many_shapes_build_few_graphs() {
    on_seeds(&[Profile::Cuda], 1, |rig| {
        let mut bench = Bench::new(rig)?;
        let mut amounts = Vec::new();
        let mut cycle = |recording: &mut Recording, shapes: u32, rounds: u32| {
            rig.calls(|| {
                (0..shapes * rounds).try_for_each(|round| {
                    let own = vec![round; 1 + (round % shapes) as usize];
                    amounts.extend(&own);
                    bench.run(recording, &own)
                })
            })
        };
        let few = cycle(&mut rig.context.recording(), 8, 4)?;
        assert_eq!([few[Call::CreateGraph], few[Call::LaunchGraph]], [8, 24]);
        let many = cycle(&mut rig.context.recording(), 12, 40)?;
        assert!((9..12).contains(&many[Call::CreateGraph]), "{many:?}");
        assert_eq!(bench.buffer.to_vec()?, [mixed_in_turn(amounts)]);
        Ok(())
    });
}

#[test]
fn copies_and_fills_are_updated_and_a_staged_functor_is_sent_when_it_changes() {
    on_seeds(&[Profile::Cuda], 4, |rig| {
        let kernel = LargeMix::kernel(&rig.context)?;
        let queue = rig.context.queue()?;
        let mut x = rig.context.buffer_from(&[0; 4])?;
        let mut y = rig.context.buffer_from(&[0; 4])?;
        let mut recording = rig.context.recording();
        let mut run = |len: usize, amount| {
            recording.run(&queue, |queue| {
                queue.fill(x.view_mut().range(..len)?, &(len as u32))?;
                mix(&kernel, queue, &mut x, amount)?;
                queue
                    .copy(x.view().range(..len)?, y.view_mut().range(..len)?)
                    .map(drop)
            })
        };
        run(4, 1)?;
        assert_calls(rig, BUILT, || run(4, 1))?;
        assert_calls(rig, &[(Call::Copy, 1), (Call::LaunchGraph, 1)], || {
            run(4, 2)
        })?;
        assert_calls(rig, &updated(2), || run(1, 2))?;
        let old = mixed(4, 0, 2);
        assert_eq!(y.to_vec()?, [mixed(1, 0, 2), old, old, old]);
        Ok(())
    });
}

/// What a closure can do between two launches, given its own queue and the outer queue.
type Interruption = fn(&Rig, &Queue, &Queue, &mut Buffer<u32>) -> Result<()>;

#[test]
fn whatever_needs_a_command_sends_it_first_and_forbids_a_replay() {
    const FIRST: u32 = 5;
    let interruptions: [(Interruption, &str); 10] = [
        (
            |_, _, _, x| x.to_vec().map(|x| assert_eq!(x, [FIRST])),
            "sent early",
        ),
        (
            |_, _, _, x| x.map(..).map(|x| assert_eq!(*x, [FIRST])),
            "sent early",
        ),
        (|_, own, _, _| own.finish(), "sent early"),
        (|_, own, _, _| own.flush(), "sent early"),
        (|_, _, outer, _| outer.finish(), "sent early"),
        (
            |_, own, _, x| own.fill(x, &FIRST)?.event()?.wait(),
            "sent early",
        ),
        (
            |_, _, outer, x| outer.fill(x, &FIRST).map(drop),
            "sent early",
        ),
        (
            |rig, _, _, x| rig.context.queue()?.fill(x, &FIRST).map(drop),
            "sent early",
        ),
        (
            |_, own, _, x| own.read(x, ..)?.wait().map(|x| assert_eq!(x, [FIRST])),
            "host",
        ),
        (|_, own, _, x| own.lend(x.view(), |_, _| ()), "lent"),
    ];
    on_seeds(&Profile::WITH_SLABS, 4, |rig| {
        let Bench { kernel, queue, .. } = Bench::new(rig)?;
        let mut recording = rig.context.recording();
        for (interrupt, reason) in interruptions {
            let mut x = rig.context.buffer_from(&[0])?;
            let before = rig.control.counts();
            recording.run(&queue, |own| {
                mix(&kernel, own, &mut x, FIRST)?;
                let is_held = rig.control.counts() == before;
                assert_eq!(is_held, rig.profile.is_cuda());
                interrupt(rig, own, &queue, &mut x)?;
                let calls = rig.control.counts().since(&before);
                assert_eq!(calls[Call::Launch] + calls[Call::LaunchGraph], 1);
                mix(&kernel, own, &mut x, 6)
            })?;
            assert_no_replay(&mut recording, &queue, reason);
            assert_eq!(x.to_vec()?, [mixed_in_turn([FIRST, 6])]);
        }
        Ok(())
    });
}

#[test]
fn what_was_right_for_one_time_is_one_submission_and_is_not_replayed() {
    on_seeds(&Profile::ALL, 2, |rig| {
        let Bench {
            kernel,
            queue,
            buffer: mut x,
        } = Bench::new(rig)?;
        let resident = kernel.resident()?;
        resident.store(Mix::new(None, x.view_mut(), 3))?;
        let mut recording = rig.context.recording();
        let mut check = |reason, body: &mut dyn FnMut(&Queue) -> Result<()>| {
            recording.run(&queue, |own| {
                let launches = rig.calls(|| body(own))?[Call::Launch];
                assert_eq!(launches == 0, rig.profile.is_cuda(), "{reason}");
                Ok(())
            })?;
            assert_no_replay(&mut recording, &queue, reason);
            Ok::<_, Error>(())
        };
        check("`unsafe`", &mut |own| {
            // SAFETY: the kernel is a safe one.
            unsafe { kernel.0.launch(own, 1, Mix::new(None, x.view_mut(), 1)) }.map(drop)
        })?;
        check("made or wrote", &mut |own| {
            let mut temporary = rig.context.buffer(1)?;
            mix(&kernel, own, &mut temporary, 2)?;
            kernel
                .launch(own, 1, Mix::new(Some(temporary.view()), x.view_mut(), 0))
                .map(drop)
        })?;
        check("resident", &mut |own| resident.launch(own, 1).map(drop))?;
        assert_eq!(x.to_vec()?, [mixed_in_turn(1..=3)]);
        check("made or wrote", &mut |own| {
            x.write(0, &[0])?;
            mix(&kernel, own, &mut x, 4)
        })?;
        assert_eq!(x.to_vec()?, [4]);
        check("from the host", &mut |own| {
            own.write(&mut x, 0, &[1])?;
            mix(&kernel, own, &mut x, 5)
        })?;
        assert_eq!(x.to_vec()?, [mixed(1, 0, 5)]);
        Ok(())
    });
}

#[test]
fn the_commands_before_an_error_or_a_panic_run() {
    on_seeds(&Profile::ALL, 2, |rig| {
        let mut bench = Bench::new(rig)?;
        let mut recording = rig.context.recording();
        let failed: Result<()> = recording.run(&bench.queue, |own| {
            mix(&bench.kernel, own, &mut bench.buffer, 1)?;
            bench
                .kernel
                .launch(own, [1, 1], Mix::new(None, bench.buffer.view_mut(), 9))?;
            unreachable!("the kernel has one dimension")
        });
        assert!(matches!(failed, Err(Error::OverLimit { .. })), "{failed:?}");
        assert_no_replay(&mut recording, &bench.queue, "an error");
        let panicked = catch_unwind(AssertUnwindSafe(|| {
            recording.run::<()>(&bench.queue, |own| {
                mix(&bench.kernel, own, &mut bench.buffer, 2)?;
                resume_unwind(Box::new("planted"))
            })
        }));
        assert!(panicked.is_err());
        assert_no_replay(&mut recording, &bench.queue, "a panic");
        bench.run(&mut recording, &[3])?;
        recording.replay(&bench.queue)?;
        assert_eq!(bench.buffer.to_vec()?, [mixed_in_turn([1, 2, 3, 3])]);
        Ok(())
    });
}

#[test]
fn a_command_that_is_refused_after_its_stamps_leaves_the_run_whole() {
    lazily(&[Profile::SvmCpu], |rig| {
        let mut bench = Bench::new(rig)?;
        let other_device = rig.context.devices()[1];
        let mut private = rig.context.usm(usm::Device).on(other_device).zeroed(1)?;
        let mut recording = rig.context.recording();
        recording.run(&bench.queue, |own| {
            let functor = Mix::new(Some(bench.buffer.view()), private.view_mut(), 9);
            assert!(matches!(
                bench.kernel.launch(own, 1, functor),
                Err(Error::Foreign { .. })
            ));
            bench.buffer.write(0, &[1])?;
            mix(&bench.kernel, own, &mut bench.buffer, 2)
        })?;
        assert_eq!(bench.buffer.to_vec()?, [mixed(1, 0, 2)]);
        Ok(())
    });
}

#[test]
fn a_refusal_by_the_driver_comes_from_the_run_or_else_loses_the_context() {
    lazily(&[Profile::Cuda], |rig| {
        let mut bench = Bench::new(rig)?;
        let mut recording = rig.context.recording();
        rig.control.plant(Fault::Refuse(Call::Launch), 1);
        let refused = bench.run(&mut recording, &[1, 2, 3]);
        assert!(matches!(refused, Err(Error::Driver { .. })), "{refused:?}");
        assert_eq!(bench.buffer.to_vec()?, [1]);

        // The closure has been told that its launch is queued, so it must not read a stale value.
        rig.control.plant(Fault::Refuse(Call::Launch), 0);
        let read = recording.run(&bench.queue, |own| {
            mix(&bench.kernel, own, &mut bench.buffer, 4)?;
            bench.buffer.to_vec()
        });
        assert!(matches!(read, Err(Error::Lost(_))), "{read:?}");
        Ok(())
    });
}

#[test]
fn without_graphs_the_closure_sees_a_refusal_itself() {
    lazily(&[Profile::SvmGpu, Profile::Objects], |rig| {
        let mut bench = Bench::new(rig)?;
        rig.control.plant(Fault::Refuse(Call::Launch), 0);
        let read = rig.context.recording().run(&bench.queue, |own| {
            assert!(mix(&bench.kernel, own, &mut bench.buffer, 1).is_err());
            mix(&bench.kernel, own, &mut bench.buffer, 2)?;
            bench.buffer.to_vec()
        })?;
        assert_eq!(read, [2]);
        Ok(())
    });
}

/// The resident has noted its functor as sent, so its next launch would read another functor.
#[test]
fn a_refusal_that_drops_the_upload_of_a_resident_functor_loses_the_context() {
    lazily(&[Profile::Cuda], |rig| {
        let mut bench = Bench::new(rig)?;
        let resident = LargeMix::kernel(&rig.context)?.resident()?;
        resident.store(Mix::new(None, bench.buffer.view_mut(), 1))?;
        rig.control.plant(Fault::Refuse(Call::Launch), 0);
        let refused = rig.context.recording().run(&bench.queue, |own| {
            mix(&bench.kernel, own, &mut bench.buffer, 2)?;
            resident.launch(own, 1).map(drop)
        });
        assert!(matches!(refused, Err(Error::Lost(_))), "{refused:?}");
        Ok(())
    });
}

#[test]
fn launches_that_go_at_once_share_their_stash() {
    lazily(&[Profile::Cuda], |rig| {
        let kernel = LargeMix::kernel(&rig.context)?;
        let queue = rig.context.queue_builder().timed().build()?;
        let mut x = rig.context.buffer_from(&[0])?;
        let before = rig.control.device_bytes();
        let launch_all =
            |own: &Queue| (0..20).try_for_each(|amount| mix(&kernel, own, &mut x, amount));
        rig.context.recording().run(&queue, launch_all)?;
        assert!(rig.control.device_bytes() - before < 2 * size_of::<LargeMix>());
        assert_eq!(x.to_vec()?, [mixed_in_turn(0..20)]);
        Ok(())
    });
}

#[test]
fn a_run_within_a_run_joins_it() {
    on_seeds(&[Profile::Cuda], 2, |rig| {
        let mut bench = Bench::new(rig)?;
        let [mut outer, mut inner] = [(); 2].map(|()| rig.context.recording());
        outer.run(&bench.queue, |own| {
            mix(&bench.kernel, own, &mut bench.buffer, 1)?;
            inner.run(own, |own| mix(&bench.kernel, own, &mut bench.buffer, 2))
        })?;
        assert_no_replay(&mut inner, &bench.queue, "another recording's run");
        assert_calls(rig, BUILT, || outer.replay(&bench.queue))?;
        assert_eq!(bench.buffer.to_vec()?, [mixed_in_turn([1, 2, 1, 2])]);
        Ok(())
    });
}

#[test]
fn a_recording_takes_its_steps_from_runs_or_by_hand() {
    lazily(&[Profile::Cuda], |rig| {
        let mut bench = Bench::new(rig)?;
        let mut by_hand = rig.context.recording();
        by_hand.fill(&mut bench.buffer, &7)?;
        assert!(matches!(
            bench.run(&mut by_hand, &[1]),
            Err(Error::Invalid(_))
        ));
        let mut by_runs = rig.context.recording();
        bench.run(&mut by_runs, &[1])?;
        assert!(matches!(
            by_runs.fill(&mut bench.buffer, &9),
            Err(Error::Invalid(_))
        ));
        assert!(matches!(
            by_runs.launch(&bench.kernel, 1),
            Err(Error::Invalid(_))
        ));
        by_hand.replay(&bench.queue)?;
        by_runs.replay(&bench.queue)?;
        assert_eq!(bench.buffer.to_vec()?, [mixed(7, 0, 1)]);
        Ok(())
    });
}

#[test]
fn temporary_buffers_take_bounded_memory_and_fit_where_they_fit_plainly() {
    const LEN: usize = 1 << 16;
    for limit in [32 << 20, 3 * LEN * size_of::<u32>()] {
        lazily(&[Profile::Cuda, Profile::Objects], |rig| {
            let Bench {
                kernel,
                queue,
                buffer: mut x,
            } = Bench::new(rig)?;
            rig.control.limit_memory(limit);
            rig.context.recording().run(&queue, |own| {
                for amount in 0..60 {
                    let temporary = rig.context.buffer_filled(LEN, &amount)?;
                    kernel.launch(own, 1, Mix::new(Some(temporary.view()), x.view_mut(), 0))?;
                    assert!(rig.control.device_bytes() < 6 << 20);
                }
                Ok(())
            })?;
            assert_eq!(x.to_vec()?, [mixed_in_turn(0..60)]);
            Ok(())
        });
    }
}

#[test]
fn a_run_of_too_many_commands_is_sent_early_and_is_not_replayed() {
    const MAX_COMMANDS: u32 = 1 << 16;
    lazily(&[Profile::Cuda], |rig| {
        let queue = rig.context.queue()?;
        let mut x = rig.context.buffer_from(&[0])?;
        let mut recording = rig.context.recording();
        recording.run(&queue, |own| {
            (1..=MAX_COMMANDS).try_for_each(|value| own.fill(&mut x, &value).map(drop))
        })?;
        assert_eq!(x.to_vec()?, [MAX_COMMANDS]);
        assert_no_replay(&mut recording, &queue, "too many commands");
        Ok(())
    });
}

#[test]
fn more_staged_launches_than_the_pool_has_slots_run() {
    lazily(&Profile::ALL, |rig| {
        let kernel = LargeMix::kernel(&rig.context)?;
        let queue = rig.context.queue()?;
        let mut x = rig.context.buffer_from(&[0])?;
        let launch_all =
            |own: &Queue| (0..70).try_for_each(|amount| mix(&kernel, own, &mut x, amount));
        rig.context.recording().run(&queue, launch_all)?;
        assert_eq!(x.to_vec()?, [mixed_in_turn(0..70)]);
        Ok(())
    });
}

/// Each thread's commands are held when the other thread takes the buffer over.
#[test]
fn runs_on_two_threads_hand_a_buffer_back_and_forth() {
    on_seeds(&Profile::WITH_SLABS, 24, |rig| {
        let kernel = SmallMix::kernel(&rig.context)?;
        let queues = rig.queues(1 + rig.seed as usize % 2)?;
        let shared = Mutex::new((rig.context.buffer_from(&[0])?, 0..));
        let work = |queue: &Queue| {
            let mut recording = rig.context.recording();
            let launch = |own: &Queue| {
                let (buffer, amounts) = &mut *lock(&shared);
                mix(&kernel, own, buffer, amounts.next().unwrap_or(0))
            };
            (0..3)
                .try_for_each(|_| recording.run(queue, |own| (0..3).try_for_each(|_| launch(own))))
        };
        let task = |queue| Box::new(move || work(queue)) as Task<'_, _>;
        let tasks = queues.iter().cycle().take(2).map(task).collect();
        interleave(rig.seed, tasks)
            .into_iter()
            .collect::<Result<()>>()?;
        assert_eq!(lock(&shared).0.to_vec()?, [mixed_in_turn(0..18)]);
        Ok(())
    });
}

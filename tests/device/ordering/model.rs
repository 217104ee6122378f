//! Random programs over several queues give what running them in order on the host gives.

use devcopy::{Buffer, Context, Download, Options, Queue, Recording, Result, usm};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::harness::{Outcome, is_simulator};
use crate::kernels::{Mix, Mixer, mix_on_host};

tests![random_programs_match_the_host];

const BUFFERS: usize = 4;

#[derive(Clone, Copy, Debug)]
enum Action {
    Launch,
    StagedLaunch,
    LaunchOnHalves,
    Copy,
    Fill,
    Write,
    QueuedWrite,
    Read,
    QueuedRead,
    Map,
    MapMut,
    DropBuffer,
    DropQueue,
    Record,
    Replay,
    Run,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    action: Action,
    queue: usize,
    /// Two different buffers.
    pair: [usize; 2],
    salt: u32,
}

fn step() -> impl Strategy<Value = Step> {
    use Action::*;
    let queued = [
        Launch,
        StagedLaunch,
        LaunchOnHalves,
        Copy,
        Fill,
        QueuedWrite,
        QueuedRead,
        Replay,
        Run,
    ];
    let others = [Write, Read, Map, MapMut, DropBuffer, DropQueue, Record];
    let action = prop_oneof![
        5 => prop::sample::select(queued.to_vec()),
        1 => prop::sample::select(others.to_vec()),
    ];
    (action, 0..3_usize, 0..BUFFERS, 1..BUFFERS, any::<u32>()).prop_map(
        |(action, queue, from, distance, salt)| Step {
            action,
            queue,
            pair: [from, (from + distance) % BUFFERS],
            salt,
        },
    )
}

/// The device's state, beside what the host expects of it.
struct Machine<'a> {
    context: &'a Context,
    mixers: &'a [Mixer; 2],
    queues: Vec<Queue>,
    buffers: Vec<(Buffer<u32>, Vec<u32>)>,
    downloads: Vec<(Download<u32>, Vec<u32>)>,
    recording: Recording,
    recorded: Vec<Step>,
    runner: Recording,
}

impl Machine<'_> {
    fn queue(context: &Context, index: usize) -> Result<Queue> {
        if index == 2 {
            context.queue_builder().out_of_order().build()
        } else {
            context.queue()
        }
    }

    /// A buffer and its expected contents. It is long enough that a command is still running when
    /// the next is queued.
    fn buffer(context: &Context, salt: u32) -> Result<(Buffer<u32>, Vec<u32>)> {
        let len = if is_simulator(context) { 16 } else { 1 << 13 };
        let shared = (salt % 2 == 1)
            .then(|| context.usm(usm::Shared).zeroed(len).ok())
            .flatten();
        Ok((
            shared.map_or_else(|| context.buffer(len), |shared| Ok(shared.into_buffer()))?,
            vec![0; len],
        ))
    }

    fn run(&mut self, step: Step) -> Result<()> {
        let Step {
            action, pair, salt, ..
        } = step;
        let queue = &self.queues[step.queue];
        let [(from, from_host), (to, to_host)] =
            self.buffers.get_disjoint_mut(pair).expect("they differ");
        let len = to.len();
        let at = salt as usize % to.len();
        match action {
            Action::Launch | Action::StagedLaunch => {
                let kernel = &self.mixers[usize::from(matches!(action, Action::StagedLaunch))].0;
                kernel.launch(
                    queue,
                    len,
                    Mix {
                        from: Some(from.view()),
                        to: to.view_mut(),
                        salt,
                    },
                )?;
                mix_on_host(from_host, to_host, salt);
            }
            Action::LaunchOnHalves => {
                let (left, right) = to.view_mut().split_at(at)?;
                let (left_host, right_host) = to_host.split_at_mut(at);
                self.mixers[0].mix(queue, left.view(), right)?;
                mix_on_host(left_host, right_host, 0);
            }
            Action::Copy => queue
                .copy(&*from, to)
                .map(|_| to_host.clone_from(from_host))?,
            Action::Fill => queue
                .fill(to.view_mut().range(at..)?, &salt)
                .map(|_| to_host[at..].fill(salt))?,
            Action::Write => to.write(at, &[salt]).map(|()| to_host[at] = salt)?,
            Action::QueuedWrite => queue.write(to, at, &[salt]).map(|_| to_host[at] = salt)?,
            Action::Read => assert!(from.to_vec()? == *from_host),
            Action::QueuedRead => self
                .downloads
                .push((queue.read(from, ..)?, from_host.clone())),
            Action::Map => assert!(*from.map(at..)? == from_host[at..]),
            Action::MapMut => to
                .map_mut(at..)
                .map(|mut map| [&mut map[0], &mut to_host[at]].map(|first| *first ^= salt))
                .map(drop)?,
            Action::DropBuffer => {
                self.buffers[pair[0]] = Self::buffer(self.context, salt)?;
                (self.recording, self.recorded) = (self.context.recording(), Vec::new());
            }
            Action::DropQueue => self.queues[step.queue] = Self::queue(self.context, step.queue)?,
            Action::Record => {
                let launch = self
                    .recording
                    .launch(&self.mixers[salt as usize % 2].0, len)?;
                self.recording.set(
                    launch,
                    Mix {
                        from: Some(from.view()),
                        to: to.view_mut(),
                        salt,
                    },
                )?;
                self.recorded.push(step);
            }
            Action::Run => {
                self.runner.run(queue, |queue| {
                    queue.fill(from.view_mut().range(at..)?, &salt)?;
                    self.mixers[0].salt(queue, to.view_mut(), salt)?;
                    self.mixers[salt as usize % 2].mix(queue, from.view(), to.view_mut())?;
                    self.mixers[0]
                        .mix(queue, to.view(), from.view_mut())
                        .map(drop)
                })?;
                from_host[at..].fill(salt);
                mix_on_host(&[], to_host, salt);
                mix_on_host(from_host, to_host, 0);
                mix_on_host(to_host, from_host, 0);
            }
            Action::Replay => {
                self.recording.replay(queue)?;
                for &Step { pair, salt, .. } in &self.recorded {
                    let [(_, from), (_, to)] =
                        self.buffers.get_disjoint_mut(pair).expect("they differ");
                    mix_on_host(from, to, salt);
                }
            }
        }
        Ok(())
    }
}

fn random_programs_match_the_host(context: &Context) -> Outcome {
    let mixers = &[
        Mixer::new(context)?,
        Mixer::with(context, Options::new().staged())?,
    ];
    let config = Config {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    TestRunner::new(config).run(&vec(step(), 0..80), |program| {
        let queues = (0..3)
            .map(|index| Machine::queue(context, index))
            .collect::<Result<_>>()?;
        let buffers = (0..BUFFERS as u32)
            .map(|salt| Machine::buffer(context, salt))
            .collect::<Result<_>>()?;
        let downloads = Vec::new();
        let recording = context.recording();
        let recorded = Vec::new();
        let mut machine = Machine {
            context,
            mixers,
            queues,
            buffers,
            downloads,
            recording,
            recorded,
            runner: context.recording(),
        };
        program.into_iter().try_for_each(|step| machine.run(step))?;
        for (buffer, expected) in &machine.buffers {
            prop_assert!(buffer.to_vec()? == *expected);
        }
        for (download, expected) in machine.downloads {
            prop_assert!(download.wait()? == expected);
        }
        Ok(())
    })?;
    Ok(())
}

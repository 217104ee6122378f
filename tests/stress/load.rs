//! Long runs, in which nothing may grow.

use std::process::Command;
use std::{fs, thread};

use devcopy::{Buffer, Context, Options, Queue, Result, field};

use crate::harness::{Outcome, is_simulator, require};
use crate::kernels::{Mix, Mixer, mix_on_host};
use crate::layer::{assert_no_misuse, layer};
use crate::{heap, programs};

tests![alone:
    nothing_grows_through_launches_from_eight_threads,
    allocating_and_freeing_in_a_loop_is_bounded_and_rarely_waits,
    launches_on_one_queue_make_no_event_and_never_wait,
    a_kernel_that_meets_many_buffers_keeps_few_objects,
    closed_contexts_give_their_device_memory_back,
];

/// Makes launches of every sort on a few buffers that come and go, and mirrors each buffer on the
/// host.
fn work(mixers: &[Mixer; 2], queues: [&Queue; 2], seed: u32, launches: u32) -> Result<()> {
    let context = queues[0].context();
    let fresh = |dice: u32| -> Result<(Buffer<u32>, Vec<u32>)> {
        let values = vec![dice; 1 + dice as usize % 8];
        Ok((context.buffer_from(&values)?, values))
    };
    let mut pool = [fresh(1)?, fresh(2)?, fresh(3)?];
    let resident = mixers[1].0.resident()?;
    let mut recording = context.recording();
    let step = recording.launch(&mixers[0].0, 8)?;
    for launch in 0..launches {
        let salt = (seed * launches + launch).wrapping_mul(0x9e37_79b9);
        let dice = salt >> 20;
        let queue = queues[usize::from(launch % 64 >= 56)];
        pool.rotate_left(dice as usize % 3);
        let [(from, from_twin), (to, to_twin), spare] = &mut pool;
        let functor = Mix {
            from: Some(from.view()),
            to: to.view_mut(),
            salt,
        };
        match dice % 32 {
            0 => recording
                .set(step, functor)
                .and_then(|()| recording.replay(queue)),
            1 => {
                resident.store(Mix { salt: 0, ..functor })?;
                resident
                    .set(field!(Mix, salt), salt)
                    .and_then(|()| resident.launch(queue, 8))
            }
            2..6 => mixers[1].0.launch(queue, 8, functor),
            _ => mixers[0].0.launch(queue, 8, functor),
        }?;
        mix_on_host(from_twin, to_twin, salt);
        if launch % 50 == 0 {
            *spare = fresh(dice)?;
        }
        if launch % 250 == 0 || launch + 1 == launches {
            assert_eq!(to.to_vec()?, *to_twin);
        }
    }
    queues.into_iter().try_for_each(Queue::finish)
}

fn nothing_grows_through_launches_from_eight_threads(context: &Context) -> Outcome {
    const ROUNDS: u32 = 10;
    // Other devices are slow to launch. They get a part of the launches, and that part of the
    // slack.
    let is_nvidia = context.device().name().contains("NVIDIA");
    let parts = if is_nvidia { 1 } else { 4 };
    let total = if is_simulator(context) {
        8000
    } else {
        1_000_000 / parts
    };
    let launches = total as u32 / ROUNDS / 8;
    let mixers = &[
        Mixer::new(context)?,
        Mixer::with(context, Options::new().staged())?,
    ];
    let shared = &context.queue()?;
    let mut held = Vec::new();
    for round in 0..ROUNDS {
        thread::scope(|scope| {
            let start = |thread| {
                scope.spawn(move || {
                    work(
                        mixers,
                        [&context.queue()?, shared],
                        round * 8 + thread,
                        launches,
                    )
                })
            };
            (0..8)
                .map(start)
                .collect::<Vec<_>>()
                .into_iter()
                .try_for_each(|thread| thread.join().expect("it returns"))
        })?;
        let pages: usize = fs::read_to_string("/proc/self/statm")?
            .split(' ')
            .nth(1)
            .unwrap_or_default()
            .parse()?;
        let layer = layer();
        held.push([
            heap::held() as usize,
            layer.bytes,
            layer.references().len(),
            pages * 4096,
        ]);
    }
    assert_no_misuse();
    // The first rounds fill the pools. After those, the slack allows the crate at most a byte for
    // each launch, and the driver 48 bytes.
    let most = |rounds: &[[usize; 4]], what: usize| {
        rounds.iter().map(|round| round[what]).max().unwrap_or(0)
    };
    // On NVIDIA's OpenCL, timing decides whether a thread takes another slab or an idle one.
    let has_slabs = context.device().platform().starts_with("NVIDIA CUDA");
    let slab_slack = if has_slabs { 4 * (16 << 20) } else { 0 };
    let measures = [
        ("Rust heap", 512 << 10),
        ("device memory", (4 << 20) + slab_slack),
        ("handles", 1024),
        ("process", 32 << 20),
    ];
    for (what, (name, slack)) in measures.into_iter().enumerate() {
        let early = most(&held[..3], what);
        let late = most(&held[3..], what);
        println!("{name}: at most {early} in the first rounds, and {late} in the rest");
        assert!(late <= early + slack / parts, "the {name} grew: {held:?}");
    }
    Ok(())
}

fn allocating_and_freeing_in_a_loop_is_bounded_and_rarely_waits(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let cap = (context.device().memory_bytes() / 16).min(1 << 30) as usize;
    let run = |count: usize, len: usize| {
        (0..count).try_for_each(|turn| {
            let mut buffer = context.buffer::<u32>(len + turn % 7)?;
            mixer
                .salt(&queue, buffer.view_mut().range(..8)?, 1)
                .map(drop)
        })
    };
    let (waits, before) = {
        let layer = layer();
        (layer.waits, layer.bytes)
    };
    run(1000, 100)?;
    assert_eq!(
        layer().waits,
        waits,
        "the host waits only when the memory that is kept is used up"
    );

    // These buffers add up to four times as much as the heap may keep.
    layer().most_bytes = 0;
    run(128, cap / 32 / size_of::<u32>())?;
    let most = layer().most_bytes - before;
    assert!(most <= cap + cap / 8, "{most} bytes were held at once");
    context.trim();
    assert_eq!(layer().bytes, before);
    Ok(())
}

fn launches_on_one_queue_make_no_event_and_never_wait(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let x = context.buffer(8)?;
    let mut y = context.buffer(8)?;
    let counts = || {
        let layer = layer();
        (layer.events, layer.waits)
    };
    mixer.mix(&queue, x.view(), y.view_mut())?;
    let before = counts();
    for _ in 0..100 {
        mixer.mix(&queue, x.view(), y.view_mut())?;
        queue.copy(&x, &mut y)?;
    }
    assert_eq!(counts(), before);
    mixer
        .mix(&context.queue()?, x.view(), y.view_mut())?
        .wait()?;
    assert!(
        counts().0 > before.0 && counts().1 > before.1,
        "a second queue and a wait are seen"
    );
    Ok(())
}

fn a_kernel_that_meets_many_buffers_keeps_few_objects(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let mut buffers = (0..600)
        .map(|_| context.buffer(1))
        .collect::<Result<Vec<_>>>()?;
    // The first pass needs more kernel objects than the back end keeps. Before the last pass, a
    // free makes all the kept objects stale.
    for pass in 0..3 {
        for buffer in buffers
            .iter_mut()
            .rev()
            .skip(1)
            .take(if pass == 0 { 599 } else { 200 })
        {
            mixer.salt(&queue, buffer.view_mut(), 1)?;
        }
        assert!(
            layer()
                .references()
                .iter()
                .filter(|&&maker| maker == "clCreateKernel")
                .count()
                <= 256
        );
        if pass == 1 {
            drop(context.buffer::<u8>(1)?);
            context.trim();
        }
    }
    assert_eq!([buffers[0].to_vec()?, buffers[598].to_vec()?], [[1], [13]]);
    assert_no_misuse();
    Ok(())
}

/// The layer sees only handles, so this test asks the card for its used memory. Each context takes
/// about 500 MiB there.
fn closed_contexts_give_their_device_memory_back(context: &Context) -> Outcome {
    require(context.device().name().contains("NVIDIA"), "an NVIDIA card")?;
    let used_mib = || -> Outcome<usize> {
        let query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits"];
        let said = String::from_utf8(Command::new("nvidia-smi").args(query).output()?.stdout)?;
        Ok(said
            .lines()
            .map(str::parse::<usize>)
            .sum::<Result<_, _>>()?)
    };
    let work = || {
        let context = Context::on(&[context.device()])?;
        programs::ALL
            .iter()
            .try_for_each(|program| program(&context))
    };
    work()?;
    let before = used_mib()?;
    (0..8).try_for_each(|_| work())?;
    let after = used_mib()?;
    assert!(
        before > 0 && after < before + 256,
        "from {before} MiB to {after}"
    );
    Ok(())
}

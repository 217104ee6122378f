//! Kernels that start before the kernel ahead of them has ended give the results of plain launches.
//!
//! A kernel hardly starts early unless the kernel ahead lets it. So these tests have a slow kernel
//! that lets the next kernel start at once, and only then writes its result.

use devcopy::{
    Buffer, Context, DeviceCopy, Global, GlobalMut, Kernel, Options, Queue, Result, UnsafeKernel,
};

use super::is_cuda;
use crate::harness::{Outcome, load, require};

tests![
    only_kernels_that_wait_first_start_early,
    long_chains_match_the_host,
    chains_in_graphs_match_the_host,
];
#[cfg(feature = "cudarc")]
tests![chains_on_adopted_streams_follow_foreign_kernels];

/// Enough elements for many groups, which then run on different multiprocessors.
const LEN: usize = 1 << 13;

/// Sets `to[i] = from[LEN - 1 - i] * 3 + salt`, so each group reads what another group has written.
#[derive(DeviceCopy)]
#[repr(C)]
struct Flip<'a> {
    from: Global<'a, u32>,
    to: GlobalMut<'a, u32>,
    salt: u32,
}

/// The source of a kernel that runs `before`, and then flips with the expression `read`.
fn flip_source(before: &str, read: &str) -> String {
    format!(
        "DEVCOPY_KERNEL(test) {{
            {before}
            DEVCOPY_FUNCTOR(f);
            const DEVCOPY_GLOBAL uint *from = f->from.ptr + f->from.len - 1 - global_id(0);
            f->to.ptr[global_id(0)] = {read} * 3 + f->salt;
        }}"
    )
}

const SLOW_FLIP: &str = r#"
extern "C" __global__ void test(const unsigned *from, unsigned *to, unsigned salt) {
    asm volatile("griddepcontrol.launch_dependents;");
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    __nanosleep(200000);
    to[i] = ((volatile const unsigned *)from)[gridDim.x * blockDim.x - 1 - i] * 3 + salt;
}"#;

fn has_early_starts(context: &Context) -> bool {
    is_cuda(context) && context.device().compute_capability() >= Some((9, 0))
}

fn only_kernels_that_wait_first_start_early(context: &Context) -> Outcome {
    let starts_early = |before, read, options: Options| {
        let kernel = load::<Flip>(context, &flip_source(before, read), &options);
        kernel.map(|kernel| kernel.attributes().starts_early)
    };
    let expected = has_early_starts(context);
    assert_eq!(starts_early("", "*from", Options::new())?, expected);
    assert!(!starts_early("", "*from", Options::new().staged())?);
    #[cfg(feature = "trace")]
    {
        let add =
            |(x,): devcopy::trace::Sym<(GlobalMut<u32>,)>| x.iter_mut().for_each(|mut x| *x += 1);
        let traced = Kernel::<(GlobalMut<u32>,)>::trace(context, add)?;
        assert_eq!(traced.attributes().starts_early, expected);
    }
    if expected {
        assert!(!starts_early("", "__ldg(from)", Options::new())?);
        assert!(!starts_early(
            "if (blockIdx.x > 99) return;",
            "*from",
            Options::new()
        )?);
        assert!(!Flips::new(context)?.slow.attributes().starts_early);
    }
    Ok(())
}

/// The same operation, as each kind of kernel.
struct Flips {
    early: Kernel<Flip<'static>>,
    staged: Kernel<Flip<'static>>,
    read_only: Kernel<Flip<'static>>,
    slow: UnsafeKernel<(Global<'static, u32>, GlobalMut<'static, u32>, u32)>,
}

impl Flips {
    fn new(context: &Context) -> Outcome<Self> {
        require(has_early_starts(context), "CUDA on sm_90 or later")?;
        let source = flip_source("", "*from");
        let flips = Self {
            early: load(context, &source, &Options::new())?,
            staged: load(context, &source, &Options::new().staged())?,
            read_only: load(context, &flip_source("", "__ldg(from)"), &Options::new())?,
            slow: UnsafeKernel::existing(context, SLOW_FLIP, "test")?,
        };
        assert!(flips.early.attributes().starts_early);
        Ok(flips)
    }

    /// Queues the step `kind` of a chain, and follows it with a kernel that starts early.
    fn step(&self, queue: &Queue, chain: &mut Chain, kind: u8) -> Result<()> {
        match kind {
            0..=2 => chain.flip(|Flip { from, to, salt }| {
                // SAFETY: the range is as long as both views, and is a whole number of groups.
                unsafe { self.slow.launch(queue, LEN, (from, to, salt)) }.map(drop)
            }),
            3 => chain.flip(|flip| self.staged.launch(queue, LEN, flip).map(drop)),
            4 => chain.flip(|flip| self.read_only.launch(queue, LEN, flip).map(drop)),
            5 => {
                let [newest, other] = &mut chain.buffers;
                queue.copy(&*newest, other)?;
                chain.buffers.swap(0, 1);
                Ok(())
            }
            6 => {
                chain.expected[..100].fill(7);
                queue
                    .fill(chain.buffers[0].view_mut().range(..100)?, &7)
                    .map(drop)
            }
            7 => {
                chain.expected[9] = 9;
                queue.write(&mut chain.buffers[0], 9, &[9]).map(drop)
            }
            _ => Ok(()),
        }?;
        chain.flip(|flip| self.early.launch(queue, LEN, flip).map(drop))
    }
}

/// Two buffers, of which the first holds the latest result, and that result on the host.
struct Chain {
    buffers: [Buffer<u32>; 2],
    expected: Vec<u32>,
    salt: u32,
}

impl Chain {
    fn new(context: &Context) -> Result<Self> {
        let expected: Vec<_> = (0..LEN as u32).collect();
        Ok(Self {
            buffers: [context.buffer_from(&expected)?, context.buffer(LEN)?],
            expected,
            salt: 0,
        })
    }

    fn flip(&mut self, launch: impl FnOnce(Flip<'_>) -> Result<()>) -> Result<()> {
        self.salt += 1;
        let [from, to] = &mut self.buffers;
        launch(Flip {
            from: from.view(),
            to: to.view_mut(),
            salt: self.salt,
        })?;
        self.buffers.swap(0, 1);
        self.expected.reverse();
        for value in &mut self.expected {
            *value = value.wrapping_mul(3).wrapping_add(self.salt);
        }
        Ok(())
    }

    #[track_caller]
    fn check(&self) -> Outcome {
        assert!(self.buffers[0].to_vec()? == self.expected);
        Ok(())
    }
}

fn long_chains_match_the_host(context: &Context) -> Outcome {
    let flips = Flips::new(context)?;
    let queues = [
        context.queue()?,
        context.queue()?,
        context.queue_builder().out_of_order().build()?,
        context.queue_builder().timed().build()?,
    ];
    let mut chain = Chain::new(context)?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut queue = &queues[0];
    for _ in 0..20_000 {
        match random.u8(..16) {
            0 => queue = &queues[random.usize(..queues.len())],
            1 => drop(queue.fill(&mut chain.buffers[1], &0)?.event()?),
            _ => {}
        }
        flips.step(queue, &mut chain, random.u8(..12))?;
    }
    chain.check()
}

fn chains_in_graphs_match_the_host(context: &Context) -> Outcome {
    let flips = Flips::new(context)?;
    let queue = context.queue()?;
    let mut chain = Chain::new(context)?;
    let mut recording = context.recording();
    for round in 0..300 {
        let mut random = fastrand::Rng::with_seed(round % 3);
        recording.run(&queue, |queue| {
            (0..40).try_for_each(|_| flips.step(queue, &mut chain, random.u8(..12)))
        })?;
        // A kernel that starts early also follows a whole graph, and comes before one.
        flips.step(&queue, &mut chain, random.u8(..12))?;
    }
    chain.check()
}

#[cfg(feature = "cudarc")]
fn chains_on_adopted_streams_follow_foreign_kernels(context: &Context) -> Outcome {
    use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
    use cudarc::nvrtc::{CompileOptions, compile_ptx_with_opts};
    use devcopy::NativeMemory;

    let flips = Flips::new(context)?;
    let options = CompileOptions {
        arch: Some("compute_90"),
        ..CompileOptions::default()
    };
    let theirs = CudaContext::new(0)?;
    let module = theirs.load_module(compile_ptx_with_opts(SLOW_FLIP, options)?)?;
    let slow = module.load_function("test")?;
    let address = |memory| match memory {
        NativeMemory::Address(address) => address,
        _ => unreachable!("CUDA has addresses"),
    };
    let config = LaunchConfig {
        grid_dim: (LEN as u32 / 256, 1, 1),
        block_dim: (256, 1, 1),
        shared_mem_bytes: 0,
    };
    let mut chain = Chain::new(context)?;
    let mut recording = context.recording();
    for stream in [theirs.new_stream()?, theirs.default_stream()] {
        let queue = context.adopt_cudarc_stream(stream.clone())?;
        let mut step = |queue: &Queue| {
            flips.step(queue, &mut chain, u8::MAX)?;
            chain.flip(|flip| {
                queue.lend(flip, |flip, _| {
                    let from = address(flip.from.native());
                    let to = address(flip.to.native());
                    let mut launch = stream.launch_builder(&slow);
                    launch.arg(&from).arg(&to).arg(&flip.salt);
                    // SAFETY: these are the kernel's parameters, and the views are lent.
                    unsafe { launch.launch(config) }.expect("a launch");
                })
            })?;
            flips.step(queue, &mut chain, u8::MAX)
        };
        for _ in 0..1000 {
            step(&queue)?;
            recording.run(&queue, &mut step)?;
        }
    }
    chain.check()
}

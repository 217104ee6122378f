//! Cooperative launches. A mistake here ends the CUDA context, so most tests run in a child.

use devcopy::{
    Buffer, Compiler, Context, DeviceCopy, Dialect, Error, GlobalMut, LaunchConfig, Limit, Local,
    Options, UnsafeKernel, field,
};

use super::{is_cuda, over};
use crate::harness::{Outcome, both_transports, in_own_process, refused, require};

tests![opencl_has_no_cooperative_launch];
// Another test's kernel may hold a part of the device until its gate opens.
tests![
    alone:
    a_source_that_synchronises_its_grid_is_cooperative,
    a_binary_that_synchronises_its_grid_is_cooperative,
    its_neighbours_keep_plain_launches_of_any_size,
    a_launch_chooses_whether_it_is_cooperative,
    functors_cooperate_when_staged_resident_or_recorded,
    the_toolkits_grid_group_synchronises,
];

/// The size of a group.
const GROUP: usize = 128;

/// `meet` is a barrier for the grid. Like the toolkit's, it traps unless the launch is cooperative.
/// `tally` adds `amount` to `out[1]` for each group, and after the barrier counts in `out[2]` the
/// groups that see the whole sum.
const BARRIER: &str = r#"
__device__ bool has_workspace() {
    unsigned high, low;
    asm("mov.u32 %0, %%envreg1;" : "=r"(high));
    asm("mov.u32 %0, %%envreg2;" : "=r"(low));
    return high | low;
}
__device__ __noinline__ void meet(unsigned *arrived) {
    if (!has_workspace()) __trap();
    __threadfence();
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) {}
    __threadfence();
}
__device__ __noinline__ void tally(unsigned *out, unsigned amount) {
    if (threadIdx.x == 0) {
        atomicAdd(out + 1, amount);
        meet(out);
        if (atomicAdd(out + 1, 0) == gridDim.x * amount) atomicAdd(out + 2, 1);
    }
    __syncthreads();
}"#;

const KERNELS: &str = r#"
extern "C" {
__global__ void meets(unsigned *out, unsigned amount) { if (amount) tally(out, amount); }
__global__ void asks(unsigned *out, unsigned) {
    if (!threadIdx.x) atomicAdd(out + has_workspace(), 1);
}
__global__ void plain(unsigned *out, unsigned) { if (!threadIdx.x) atomicAdd(out, 1); }
}"#;

type Arguments<'a> = (GlobalMut<'a, u32>, u32);
type Tally = UnsafeKernel<Arguments<'static>>;

fn source() -> String {
    [BARRIER, KERNELS].concat()
}

fn on_cuda(context: &Context, name: &str, body: impl FnOnce() -> Outcome) -> Outcome {
    let has_them = context.device().has_cooperative_launches();
    require(has_them, "cooperative launches")?;
    in_own_process(name, body)
}

fn run(
    context: &Context,
    kernel: &Tally,
    config: LaunchConfig,
    amount: u32,
) -> devcopy::Result<Vec<u32>> {
    let mut out = context.buffer(3)?;
    let queue = context.queue()?;
    // SAFETY: the kernels change three numbers, and only atomically.
    unsafe { kernel.launch(&queue, config, (out.view_mut(), amount)) }?;
    out.to_vec()
}

/// What `tally` leaves.
fn tallied(groups: usize, amount: u32) -> [u32; 3] {
    [groups as u32, groups as u32 * amount, groups as u32]
}

/// Checks that the largest resident grid of `kernel` runs, and that one more group is refused.
fn check_meets(context: &Context, kernel: &Tally) -> Outcome {
    assert!(kernel.attributes().is_cooperative);
    let most = kernel.max_resident_groups(GROUP, 0)?;
    assert!(most >= context.device().compute_units());
    let launch = |groups| run(context, kernel, LaunchConfig::grid(groups, GROUP), 3);
    assert_eq!(
        over(launch(most + 1), Limit::ResidentGroups),
        [most + 1, most]
    );
    assert_eq!(launch(most)?, tallied(most, 3));
    assert_eq!(run(context, kernel, 1024.into(), 3)?, tallied(4, 3));
    Ok(())
}

fn a_source_that_synchronises_its_grid_is_cooperative(context: &Context) -> Outcome {
    let name = "a_source_that_synchronises_its_grid_is_cooperative";
    on_cuda(context, name, || {
        for options in [Options::new(), Options::new().flag(Dialect::Cuda, "-G")] {
            let kernel = Tally::existing_with(context, &source(), "meets", &options)?;
            check_meets(context, &kernel)?;
        }
        Ok(())
    })
}

fn a_binary_that_synchronises_its_grid_is_cooperative(context: &Context) -> Outcome {
    let capability = context.device().compute_capability();
    require(capability >= Some((7, 5)), "sm_75 or later")?;
    let name = "a_binary_that_synchronises_its_grid_is_cooperative";
    on_cuda(context, name, || {
        let options = Options::new();
        // No NVRTC knows `sm_79`, so each writes PTX for `compute_75`.
        for (compiler, is_cubin) in [(context.compiler(), true), (Compiler::cuda(79)?, false)] {
            let binary = compiler.binary::<Arguments>(&source(), "meets", &options)?;
            assert_eq!(binary.bytes.starts_with(b"\x7fELF"), is_cubin);
            // SAFETY: the compiler has just written the binary.
            let kernel =
                unsafe { Tally::binary(context, &binary.bytes, &binary.symbol, &options) }?;
            check_meets(context, &kernel)?;
        }
        Ok(())
    })
}

/// More groups than any device holds at once.
const MANY: usize = 1 << 20;

fn its_neighbours_keep_plain_launches_of_any_size(context: &Context) -> Outcome {
    let name = "its_neighbours_keep_plain_launches_of_any_size";
    on_cuda(context, name, || {
        for name in ["asks", "plain"] {
            let kernel = Tally::existing(context, &source(), name)?;
            assert!(!kernel.attributes().is_cooperative);
            let counts = run(context, &kernel, LaunchConfig::grid(MANY, 32), 0)?;
            assert_eq!(counts, [MANY as u32, 0, 0]);
        }
        Ok(())
    })
}

fn a_launch_chooses_whether_it_is_cooperative(context: &Context) -> Outcome {
    let name = "a_launch_chooses_whether_it_is_cooperative";
    on_cuda(context, name, || {
        let asks = Tally::existing(context, &source(), "asks")?;
        let few = LaunchConfig::grid(2, 32);
        let many = LaunchConfig::grid(MANY, 32);
        // The plain launch comes first, as the registers keep the workspace of an earlier launch.
        assert_eq!(run(context, &asks, few, 0)?, [2, 0, 0]);
        assert_eq!(run(context, &asks, few.cooperative(true), 0)?, [0, 2, 0]);
        let refusal = run(context, &asks, many.cooperative(true), 0);
        over(refusal, Limit::ResidentGroups);

        // With an amount of zero, the kernel does not reach its barrier.
        let meets = Tally::existing(context, &source(), "meets")?;
        assert_eq!(run(context, &meets, many.cooperative(false), 0)?, [0; 3]);
        Ok(())
    })
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Meet<'a> {
    out: GlobalMut<'a, u32>,
    amount: u32,
    tile: Local<u8>,
}

/// Enough group memory to lower the number of resident groups.
const TILE_BYTES: usize = 32 << 10;

fn meet(out: &mut Buffer<u32>, amount: u32) -> Meet<'_> {
    Meet {
        out: out.view_mut(),
        amount,
        tile: Local::new(TILE_BYTES),
    }
}

fn functors_cooperate_when_staged_resident_or_recorded(context: &Context) -> Outcome {
    let name = "functors_cooperate_when_staged_resident_or_recorded";
    on_cuda(context, name, || {
        let body = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); tally(f->out.ptr, f->amount); }";
        let source = [BARRIER, body].concat();
        for options in both_transports(Options::new().group(GROUP)) {
            let kernel = UnsafeKernel::functor_with(context, &source, "test", &options)?;
            check_every_path(context, &kernel)?;
        }
        Ok(())
    })
}

fn check_every_path(context: &Context, kernel: &UnsafeKernel<Meet<'static>>) -> Outcome {
    let queue = context.queue()?;
    let most = kernel.max_resident_groups(GROUP, TILE_BYTES)?;
    assert!(most < kernel.max_resident_groups(GROUP, 0)?);
    let mut out = context.buffer(3)?;
    let too_many = LaunchConfig::grid(most + 1, GROUP);
    // SAFETY: the kernel changes three numbers, and only atomically.
    let refusal = unsafe { kernel.launch(&queue, too_many, meet(&mut out, 1)) };
    assert_eq!(over(refusal, Limit::ResidentGroups), [most + 1, most]);

    let config = LaunchConfig::grid(most, GROUP);
    let resident = kernel.resident()?;
    resident.store(meet(&mut out, 0))?;
    let mut recording = context.recording();
    // SAFETY: as above.
    let step = unsafe { recording.launch_unchecked(kernel, config) }?;
    for amount in 1..4 {
        let check = |out: &mut Buffer<u32>, path: &str| -> Outcome {
            assert_eq!(out.to_vec()?, tallied(most, amount), "{path} {amount}");
            Ok(queue.fill(out, &0)?.wait()?)
        };
        // SAFETY: as above.
        unsafe { kernel.launch(&queue, config, meet(&mut out, amount)) }?;
        check(&mut out, "launch")?;

        resident.set(field!(Meet, amount), amount)?;
        // SAFETY: as above.
        unsafe { resident.launch(&queue, config) }?;
        check(&mut out, "resident launch")?;

        recording.set(step, meet(&mut out, amount))?;
        recording.replay(&queue)?;
        check(&mut out, "replay")?;
    }
    Ok(())
}

fn the_toolkits_grid_group_synchronises(context: &Context) -> Outcome {
    require(is_cuda(context), "CUDA")?;
    let source = "#include <cooperative_groups.h>
    using cooperative_groups::this_grid;
    __global__ void meets(unsigned *out, unsigned amount) {
        if (!threadIdx.x) atomicAdd(out, 1), atomicAdd(out + 1, amount);
        this_grid().sync();
        if (!threadIdx.x && atomicAdd(out + 1, 0) == gridDim.x * amount) atomicAdd(out + 2, 1);
    }
    __global__ void ranks(unsigned *out, unsigned) {
        if (this_grid().thread_rank() % 32 == 0) atomicAdd(out, 1);
    }";
    let probe = "#if !__has_include(<cooperative_groups.h>)\n#error\n#endif\nstruct S { int _0; };";
    let compiler = context.compiler();
    let found = compiler.check_struct::<(i32,)>(probe, "S", &Options::new());
    require(found.is_ok(), "the CUDA toolkit's headers")?;
    on_cuda(context, "the_toolkits_grid_group_synchronises", || {
        check_meets(context, &Tally::existing(context, source, "meets")?)?;
        let ranks = Tally::existing(context, source, "ranks")?;
        let counts = run(context, &ranks, LaunchConfig::grid(MANY, 32), 0)?;
        assert_eq!(counts, [MANY as u32, 0, 0]);
        Ok(())
    })
}

fn opencl_has_no_cooperative_launch(context: &Context) -> Outcome {
    require(!is_cuda(context), "OpenCL")?;
    assert!(!context.device().has_cooperative_launches());
    let source = "kernel void test(global uint *out, uint amount) { atomic_add(out, amount); }";
    let kernel = Tally::existing(context, source, "test")?;
    let config = LaunchConfig::new(4).cooperative(true);
    let mut recording = context.recording();
    for refusal in [
        run(context, &kernel, config, 1).map(drop),
        kernel.max_resident_groups(4, 0).map(drop),
        // SAFETY: the recording is never replayed.
        unsafe { recording.launch_unchecked(&kernel, config) }.map(drop),
    ] {
        let error = refused(refusal, &["no cooperative launches", "`test`"]);
        assert!(matches!(error, Error::Unsupported(_)));
    }
    assert_eq!(
        run(context, &kernel, config.cooperative(false), 1)?,
        [4, 0, 0]
    );
    Ok(())
}

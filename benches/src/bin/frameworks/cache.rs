//! What finding a kernel in a `KernelCache` adds to a launch.

use std::hint::black_box;

use devcopy::{Context, DeviceCopy, Kernel, KernelCache, Queue};
use devcopy_bench::{Report, Result, Rival, Timing};

#[derive(DeviceCopy)]
#[repr(C)]
struct Idle<const A: usize, const B: usize>(u32);

/// The last type to enter the cache, which therefore lies deepest.
type Last = Idle<8, 0>;

fn load<F: DeviceCopy>(context: &Context) -> devcopy::Result<Kernel<F>> {
    let source = "DEVCOPY_KERNEL(idle) { DEVCOPY_FUNCTOR(f); }";
    // SAFETY: the kernel does nothing.
    unsafe { Kernel::functor(context, source, "idle") }
}

/// A cache with 65 kernels.
fn full_cache(context: &Context) -> Result<KernelCache> {
    let cache = KernelCache::new();
    macro_rules! fill {
        ($($a:literal)*) => { $(fill!(@ $a: 0 1 2 3 4 5 6 7);)* };
        (@ $a:literal: $($b:literal)*) => {
            $(cache.get_or_load(|| load::<Idle<$a, $b>>(context))?;)*
        };
    }
    fill!(0 1 2 3 4 5 6 7);
    cache.get_or_load(|| load::<Last>(context))?;
    Ok(cache)
}

fn launch(kernel: &Kernel<Last>, queue: &Queue, len: usize) -> Result {
    Ok(kernel.launch(queue, len, Idle(0)).map(drop)?)
}

pub fn run(context: &Context, report: &mut Report) -> Result {
    let queue = &context.queue()?;
    let cache = full_cache(context)?;
    let find = || black_box(&cache).get_or_load(|| load::<Last>(context));
    let held = find()?.clone();
    // An empty range takes all of a launch but the driver's call, whose noise would hide the rest.
    for (case, len, times) in [("an empty launch", 0, 100_000), ("a launch", 1, 2_000)] {
        let mut rivals = [
            Rival::on("held", queue, || launch(black_box(&held), queue, len)),
            Rival::on("from the cache", queue, || launch(find()?, queue, len)),
        ];
        report.race(case, 4, Timing::Batch, times, &mut rivals)?;
    }
    Ok(())
}

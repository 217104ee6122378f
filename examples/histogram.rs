//! Counts two series of samples into one set of bins, through group memory that is sized at launch.
//!
//! Both series hold the same `GlobalShared` view of the bins. Two `GlobalMut`s could not alias.

use devcopy::{Context, DeviceCopy, Global, GlobalShared, Kernel, Local, Options, Result};

#[derive(DeviceCopy)]
#[repr(C)]
struct Series<'a> {
    samples: Global<'a, u16>,
    bins: GlobalShared<'a, u32>,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Count<'a> {
    series: [Series<'a>; 2],
    /// Each group counts here first, so that few additions reach global memory.
    partial: Local<u32>,
}

const SOURCE: &str = "
DEVCOPY_KERNEL(count) {
    DEVCOPY_FUNCTOR(f);
    DEVCOPY_LOCAL uint *partial = group_ptr(f->partial);
    for (int which = 0; which < 2; which++) {
        DEVCOPY_ARG const Series *series = &f->series[which];
        ulong bins = series->bins.len < f->partial.len ? series->bins.len : f->partial.len;
        for (ulong bin = local_id(0); bin < bins; bin += local_size(0)) partial[bin] = 0;
        group_barrier();
        if (global_id(0) < series->samples.len) {
            ushort sample = series->samples.ptr[global_id(0)];
            if (sample < bins) atomic_inc(&partial[sample]);
        }
        group_barrier();
        for (ulong bin = local_id(0); bin < bins; bin += local_size(0)) {
            atomic_add(&series->bins.ptr[bin], partial[bin]);
        }
        group_barrier();
    }
}";

const BINS: usize = 100;

/// Makes up `len` samples, each of which is the number of a bin.
fn samples(len: usize) -> Vec<u16> {
    (0..len).map(|n| (n * n % BINS) as u16).collect()
}

fn main() -> Result<()> {
    let long = samples(3000);
    let short = samples(1777);
    let mut expected = vec![0; BINS];
    for &sample in long.iter().chain(&short) {
        expected[usize::from(sample)] += 1;
    }

    let context = Context::new()?;
    let queue = context.queue()?;
    let inputs = [context.buffer_from(&long)?, context.buffer_from(&short)?];
    let mut bins = context.buffer(BINS)?;

    let options = Options::new().group(64);
    // SAFETY: every index is checked, and concurrent updates of a counter are atomic. Barriers that
    // all work-items reach lie between clearing, counting and adding up.
    let count = unsafe { Kernel::<Count>::functor_with(&context, SOURCE, "count", &options) }?;
    let shared_bins = bins.view_mut().into_shared();
    let functor = Count {
        series: inputs.each_ref().map(|input| Series {
            samples: input.view(),
            bins: shared_bins,
        }),
        partial: Local::new(BINS),
    };
    count.launch(&queue, long.len(), functor)?;

    assert_eq!(bins.to_vec()?, expected);
    let device = context.device();
    let total: u32 = expected.iter().sum();
    println!("{device}: counted {total} samples into {BINS} bins");
    Ok(())
}

//! Two histograms into one set of bins, through group memory that is sized at launch.
//!
//! Both series hold the same `GlobalShared` view, which two `GlobalMut`s could not be.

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

fn main() -> Result<()> {
    let samples = [3000, 1777].map(|len| {
        (0..len)
            .map(|n: usize| (n * n % BINS) as u16)
            .collect::<Vec<_>>()
    });
    let mut expected = vec![0; BINS];
    samples
        .iter()
        .flatten()
        .for_each(|&sample| expected[usize::from(sample)] += 1);

    let context = Context::new()?;
    let queue = context.queue()?;
    let mut bins = context.buffer(BINS)?;
    let inputs = [
        context.buffer_from(&samples[0])?,
        context.buffer_from(&samples[1])?,
    ];
    // SAFETY: every index is checked, every shared counter is changed atomically, and barriers that
    // all work-items reach lie between clearing, counting and adding up.
    let count = unsafe {
        Kernel::<Count>::functor_with(&context, SOURCE, "count", &Options::new().group(64))
    }?;
    let shared = bins.view_mut().into_shared();
    let series = inputs.each_ref().map(|input| Series {
        samples: input.view(),
        bins: shared,
    });
    count.launch(
        &queue,
        3000,
        Count {
            series,
            partial: Local::new(BINS),
        },
    )?;

    assert_eq!(bins.to_vec()?, expected);
    println!(
        "{}: counted {} samples into {BINS} bins",
        context.device(),
        expected.iter().sum::<u32>()
    );
    Ok(())
}

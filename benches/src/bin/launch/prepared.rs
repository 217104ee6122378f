//! Times recordings and resident functors against plain launches.

use devcopy::{Context, Options, field};
use devcopy_bench::{Raw, Report, Result, Rival, Timing};

use crate::latency::{Latency, Plain};

/// Races the replay of 100 recorded launches against 100 raw launches.
pub fn replay(context: &Context, report: &mut Report) -> Result {
    const LAUNCHES: usize = 100;
    let raw = Raw::new(context)?;
    let plain = Plain::new(context, 1);
    let queue = context.queue()?;
    let raw_kernel = raw.kernel(&plain.source)?;
    let raw_out = raw.memory(&[0; 8])?;
    // SAFETY: these are the kernel's parameters, and it writes nothing.
    let raw_launch = || unsafe { raw.launch(raw_kernel, 1, [&plain.bytes, &raw_out]) };
    let one_by_one = || (0..LAUNCHES).try_for_each(|_| raw_launch());

    let kernel = Latency::<1>::kernel(context, &Options::new())?;
    let mut out = context.buffer(1)?;
    let mut changing = context.recording();
    let mut unchanging = context.recording();
    let mut functor = Latency::new(out.view_mut());
    let mut steps = Vec::new();
    for _ in 0..LAUNCHES {
        steps.push(changing.launch(&kernel, 256)?);
        let step = unchanging.launch(&kernel, 256)?;
        unchanging.set(step, &mut *functor)?;
    }
    let change_all = || {
        for &step in &steps {
            functor.index = functor.index.wrapping_add(1);
            changing.set(step, &mut *functor)?;
        }
        Ok(changing.replay(&queue).map(drop)?)
    };
    let mut rivals = vec![
        Rival::new("raw driver", one_by_one, || raw.finish()),
        Rival::on("devcopy, all changed", &queue, change_all),
        Rival::on("devcopy, none changed", &queue, || {
            Ok(unchanging.replay(&queue).map(drop)?)
        }),
    ];
    let bytes = size_of::<Latency<1>>();
    report.race("replay of 100", bytes, Timing::Batch, 40, &mut rivals)
}

/// Races a large resident functor against a small raw launch, and a change of one of its fields
/// against staging the whole functor.
pub fn resident(context: &Context, report: &mut Report) -> Result {
    type Large<'a> = Latency<'a, 30_000>;
    let raw = Raw::new(context)?;
    let small = Plain::new(context, 1);
    let queue = context.queue()?;
    let kernel = Large::kernel(context, &Options::new())?;
    let mut out = context.buffer(1)?;
    let resident = kernel.resident()?;
    let mut functor = Large::new(out.view_mut());
    resident.store(&mut *functor)?;

    let unchanged = Rival::on("devcopy", &queue, || {
        Ok(resident.launch(&queue, 256).map(drop)?)
    });
    let bytes = size_of::<Large>();
    let mut race =
        |case, rivals: &mut [Rival<'_>]| report.race(case, bytes, Timing::Batch, 200, rivals);
    race(
        "resident, against 48 B",
        &mut [small.rival(&raw, 1)?, unchanged],
    )?;

    let mut index = 0;
    let one_field = || {
        index += 1;
        resident.set(field!(Large, index), index)?;
        Ok(resident.launch(&queue, 256).map(drop)?)
    };
    let whole = Rival::on("devcopy, staged whole", &queue, || {
        Ok(kernel.launch(&queue, 256, &mut *functor).map(drop)?)
    });
    let one_field = Rival::on("devcopy", &queue, one_field);
    race("resident, one changed", &mut [whole, one_field])
}

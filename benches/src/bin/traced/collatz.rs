//! Counts the steps of Collatz sequences with `while_loop`. Neighbouring work-items loop for
//! different times.

use devcopy::trace::{Sym, select, val, while_loop};
use devcopy::{Context, GlobalOut, Kernel};
use devcopy_bench::{Raw, Report, Result, Rival, Timing};

use crate::hand::{self, EXACT};

const LEN: usize = 1 << 22;

fn count_steps(counts: Sym<GlobalOut<u32>>) {
    counts.iter_mut().enumerate().for_each(|(index, count)| {
        let (_, steps) = while_loop(
            (index.cast::<u64>() + 1, val(0_u32)),
            |(n, _)| n.gt(1),
            |(n, steps)| (select((n % 2).eq(0), n / 2, 3 * n + 1), steps + 1),
        );
        count.set(steps);
    });
}

pub fn run(context: &Context, report: &mut Report) -> Result {
    let raw = &Raw::new(context)?;
    let by_hand = hand::kernel(raw, include_str!("collatz.cu"), "COLLATZ", 256, EXACT)?;
    let theirs = raw.memory(&vec![0; 4 * LEN])?;
    let len = (LEN as u32).to_ne_bytes();
    // SAFETY: these are the kernel's parameters, and there are `LEN` counts.
    let launch = || unsafe { raw.launch(by_hand, LEN.div_ceil(256), [&theirs, &len]) };

    let queue = context.queue()?;
    let traced = Kernel::<GlobalOut<u32>>::trace(context, count_steps)?;
    let mut ours = context.buffer(LEN)?;
    let run = || Ok(traced.run(&queue, ours.view_out()).map(drop)?);

    let mut rivals = [
        Rival::new("CUDA by hand", launch, || raw.finish()),
        Rival::on("devcopy", &queue, run),
    ];
    report.race("Collatz", 4 * LEN, Timing::Batch, 5, &mut rivals)?;
    drop(rivals);

    // SAFETY: there are `LEN` counts.
    let expected = unsafe { hand::read::<u32>(raw, theirs, LEN) }?;
    if ours.to_vec()? != expected {
        return Err("the counts differ from the baseline's".into());
    }
    Ok(())
}

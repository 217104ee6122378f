//! Copies between layouts, against the driver's copy of as many bytes.

use devcopy::Context;
use devcopy::Order::RowMajor;
use devcopy_bench::{Report, Result, Rival, Timing};

pub fn run(context: &Context, report: &mut Report) -> Result {
    let is_large = context.device().compute_units() > 64;
    let side = if is_large { 8192 } else { 1024 };
    let queue = &context.queue()?;
    let source = context.nd_buffer::<f32, 2>([side, 2 * side], RowMajor)?;
    let source = source.view();
    let dense = source.slice(0, ..side / 2)?.reshape([side; 2], RowMajor)?;
    let cases = [
        ("dense, by the driver", dense),
        ("rows with a pitch", source.slice(1, ..side)?),
        ("every second column", source.step(1, 2)?),
        (
            "one row, broadcast",
            dense.slice(0, ..1)?.broadcast([side; 2])?,
        ),
        ("transposed", dense.transpose()),
    ];
    let mut rivals = Vec::new();
    for (name, from) in cases {
        let mut target = context.nd_buffer([side; 2], RowMajor)?;
        let copy = move || Ok(queue.copy_nd(from, target.view_mut()).map(drop)?);
        rivals.push(Rival::on(name, queue, copy));
    }
    report.race("copy_nd", 4 * side * side, Timing::Batch, 5, &mut rivals)
}

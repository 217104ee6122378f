//! Work whose time is the device's: the examples' kernels, and large transfers.

#[path = "../../../../examples/fused_adam/adam.rs"]
mod adam;
#[path = "../../../../examples/strided_copy/offsets.rs"]
mod offsets;

use std::cell::RefCell;

use devcopy::{ArgBlock, Context, UnsafeKernel, declare};
use devcopy_bench::{Raw, Report, Result, Rival, Timing};

use self::offsets::{OffsetCalculator, SOURCE, StridedCopy};

pub fn offsets(context: &Context, report: &mut Report) -> Result {
    let side = if context.device().compute_units() > 64 {
        256
    } else {
        64
    };
    let len = side * side * side;
    let table = OffsetCalculator::permuting(&[side as u32; 3], &[0, 2, 1]);
    let raw = Raw::new(context)?;
    let queue = context.queue()?;
    let mut block = ArgBlock::new();
    let zeros = vec![0; 4 * len];
    let bytes = block.pack(&table).as_bytes();
    let [to, from, bias] = [
        raw.memory(&zeros)?,
        raw.memory(&zeros)?,
        raw.memory(&zeros)?,
    ];
    let on_device = raw.memory(bytes)?;

    let helper = SOURCE.split("DEVCOPY_KERNEL").next().unwrap_or_default();
    let declarations = declare::<OffsetCalculator>(context.device().dialect());
    let build = |space, parameter, pointer| {
        raw.kernel(&format!(
            "{declarations}\n#define DEVCOPY_FN FN\n#define DEVCOPY_NOINLINE NOINLINE\n#define DEVCOPY_ARG {space}\n{helper}
            KERNEL void run({parameter}, GLOBAL float *to, GLOBAL const float *from, GLOBAL const float *bias) {{
                Offsets at = offsets_of({pointer}, ID);
                to[at.output] = from[at.input] + bias[at.bias];
            }}"
        ))
    };
    let by_pointer = build("GLOBAL", "GLOBAL const OffsetCalculator *t", "t")?;
    let by_value = build("", "OffsetCalculator t", "&t")?;
    // SAFETY: these are the kernels' parameters, and the table is a permutation of `len` elements.
    let launch =
        |kernel, first: &[u8]| unsafe { raw.launch(kernel, len / 256, [first, &to, &from, &bias]) };

    let kernel = UnsafeKernel::<StridedCopy>::functor(context, SOURCE, "strided_copy")?;
    let input = context.buffer(len)?;
    let biases = context.buffer(side)?;
    let mut output = context.buffer(len)?;
    let ours = || {
        let functor = StridedCopy {
            output: output.view_mut(),
            input: input.view(),
            bias: biases.view(),
            offsets: table,
        };
        // SAFETY: the table is a permutation of `len` elements, with a bias for each index of the
        // first axis.
        Ok(unsafe { kernel.launch(&queue, len, functor) }.map(drop)?)
    };
    let mut rivals = vec![
        Rival::new(
            "raw, in device memory",
            || launch(by_pointer, &on_device),
            || raw.finish(),
        ),
        Rival::on("devcopy", &queue, ours),
        Rival::new(
            "raw, plain by value",
            || launch(by_value, bytes),
            || raw.finish(),
        ),
    ];
    report.race(
        "offset calculator",
        size_of::<StridedCopy>(),
        Timing::Batch,
        10,
        &mut rivals,
    )
}

pub fn adam(context: &Context, report: &mut Report) -> Result {
    let sizes = adam::resnet50_sizes();
    let tensors = sizes
        .iter()
        .map(|&len| adam::Tensor::new(context, &adam::noise(1, len), &adam::noise(2, len)));
    let mut optimizer = adam::Optimizer::new(context, tensors.collect::<devcopy::Result<_>>()?)?;
    // A step reads 16 bytes of each weight and writes 12, and a copy moves each of its bytes twice.
    let moved = 28 * sizes.iter().sum::<usize>();
    let raw = Raw::new(context)?;
    let queue = context.queue()?;
    let half = adam::noise(3, moved / 8);
    let to = raw.memory(bytemuck::cast_slice(&half))?;
    let from = raw.memory(bytemuck::cast_slice(&half))?;
    // SAFETY: both are that long.
    let copy = || unsafe { raw.copy(to, from, 4 * half.len()) };
    let copy = Rival::new("copy of as many bytes", copy, || raw.finish());
    let times = if context.device().compute_units() > 64 {
        20
    } else {
        1
    };
    report.race(
        "fused Adam",
        moved,
        Timing::Batch,
        times,
        &mut [
            copy,
            Rival::on("devcopy", &queue, || Ok(optimizer.step(&queue)?)),
        ],
    )
}

pub fn transfers(context: &Context, report: &mut Report) -> Result {
    const BYTES: usize = 64 << 20;
    let raw = Raw::new(context)?;
    let host = RefCell::new(vec![1_u8; BYTES]);
    let memory = raw.memory(&host.borrow())?;
    let mut buffer = context.buffer::<u8>(BYTES)?;
    let up = Rival::blocking("raw driver", || {
        // SAFETY: the sizes agree, and the wait follows.
        unsafe { raw.upload(memory, &host.borrow()) }.and_then(|()| raw.finish())
    });
    report.race(
        "upload",
        BYTES,
        Timing::Batch,
        1,
        &mut [
            up,
            Rival::blocking("devcopy", || Ok(buffer.write(0, &host.borrow())?)),
        ],
    )?;
    // SAFETY: the sizes agree.
    let down = Rival::blocking("raw driver", || unsafe {
        raw.download(&mut host.borrow_mut(), memory)
    });
    let ours = Rival::blocking("devcopy", || Ok(buffer.read(0, &mut host.borrow_mut())?));
    report.race("download", BYTES, Timing::Batch, 1, &mut [down, ours])?;

    let queue = context.queue()?;
    for count in [1024, BYTES / 4] {
        let mut words = context.buffer::<u32>(count)?;
        // SAFETY: the memory is large enough.
        let fill = Rival::new(
            "raw driver",
            || unsafe { raw.fill(memory, 7, count) },
            || raw.finish(),
        );
        let ours = Rival::on("devcopy", &queue, || {
            Ok(queue.fill(&mut words, &7).map(drop)?)
        });
        report.race("fill", 4 * count, Timing::Batch, 10, &mut [fill, ours])?;
    }
    Ok(())
}

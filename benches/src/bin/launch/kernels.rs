//! Times work that is limited by the device: the examples' kernels, and large transfers.

#[path = "../../../../examples/fused_adam/adam.rs"]
mod adam;

use std::cell::{Cell, RefCell};

use devcopy::{
    ArgBlock, Context, Global, GlobalMut, Kernel, Options, Queue, Range, UnsafeKernel, declare,
};
use devcopy_bench::{Raw, RawKernel, Report, Result, Rival, Timing};

use crate::offsets::{OffsetCalculator, SOURCE, StridedCopy};

fn is_large_gpu(context: &Context) -> bool {
    context.device().compute_units() > 64
}

/// Builds the strided copy for the raw driver. The kernel receives the table through `parameter`,
/// and `pointer` is the table's address, in the address space `space`.
fn raw_strided_copy(
    context: &Context,
    raw: &Raw<'_>,
    space: &str,
    parameter: &str,
    pointer: &str,
) -> Result<RawKernel> {
    let declarations = declare::<OffsetCalculator>(context.device().dialect());
    let helper = SOURCE.split("DEVCOPY_KERNEL").next().unwrap_or_default();
    raw.kernel(&format!(
        "{declarations}
        #define DEVCOPY_FN FN
        #define DEVCOPY_NOINLINE NOINLINE
        #define DEVCOPY_ARG {space}
        {helper}
        KERNEL void run(
            {parameter}, GLOBAL float *to, GLOBAL const float *from, GLOBAL const float *bias
        ) {{
            Offsets at = offsets_of({pointer}, ID);
            to[at.output] = from[at.input] + bias[at.bias];
        }}"
    ))
}

/// Races the strided copy against raw kernels that take its table by pointer and by value.
pub fn offsets(context: &Context, report: &mut Report) -> Result {
    let side = if is_large_gpu(context) { 256 } else { 64 };
    let len = side * side * side;
    let table = OffsetCalculator::permuting(&[side as u32; 3], &[0, 2, 1]);
    let raw = Raw::new(context)?;
    let queue = context.queue()?;
    let mut block = ArgBlock::new();
    let zeros = vec![0; 4 * len];
    let bytes = block.pack(&table).as_bytes();
    let to = raw.memory(&zeros)?;
    let from = raw.memory(&zeros)?;
    let bias = raw.memory(&zeros)?;
    let on_device = raw.memory(bytes)?;

    let build =
        |space, parameter, pointer| raw_strided_copy(context, &raw, space, parameter, pointer);
    let by_pointer = build("GLOBAL", "GLOBAL const OffsetCalculator *t", "t")?;
    let by_value = build("", "OffsetCalculator t", "&t")?;
    let launch = |kernel, table: &[u8]| {
        // SAFETY: these are the kernel's parameters, and the table permutes `len` elements.
        unsafe { raw.launch(kernel, len / 256, [table, &to, &from, &bias]) }
    };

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
    let bytes = size_of::<StridedCopy>();
    report.race("offset calculator", bytes, Timing::Batch, 10, &mut rivals)
}

/// Races a step of Adam against a copy that moves as many bytes.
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
    // SAFETY: the two allocations differ, and both are that long.
    let copy = || unsafe { raw.copy(to, from, 4 * half.len()) };
    let copy = Rival::new("copy of as many bytes", copy, || raw.finish());
    let ours = Rival::on("devcopy", &queue, || Ok(optimizer.step(&queue)?));
    let times = if is_large_gpu(context) { 20 } else { 1 };
    report.race("fused Adam", moved, Timing::Batch, times, &mut [copy, ours])?;
    adam_by_tensor(optimizer, moved, times, report)
}

/// One tensor's weights, gradients, means and variances, and the rates.
type AdamStep<'a> = (
    GlobalMut<'a, f32>,
    Global<'a, f32>,
    GlobalMut<'a, f32>,
    GlobalMut<'a, f32>,
    adam::Rates,
);

/// The example's kernel for one tensor. Each group of 256 updates 1,024 weights.
const ADAM_STEP: &str = "DEVCOPY_KERNEL(step) {
    DEVCOPY_FUNCTOR(f);
    ulong len = min(min(f->_0.len, f->_1.len), min(f->_2.len, f->_3.len));
    ulong first = group_id(0) * 1024 + local_id(0);
    float weight[4], gradient[4], mean[4], variance[4];
    for (int k = 0; k < 4; k++) {
        ulong i = first + k * 256;
        if (i < len) {
            weight[k] = f->_0.ptr[i];
            gradient[k] = f->_1.ptr[i];
            mean[k] = f->_2.ptr[i];
            variance[k] = f->_3.ptr[i];
        }
    }
    Rates r = f->_4;
    for (int k = 0; k < 4; k++) {
        ulong i = first + k * 256;
        if (i < len) {
            float m = r.beta1 * mean[k] + (1.0f - r.beta1) * gradient[k];
            float s = r.beta2 * variance[k] + (1.0f - r.beta2) * gradient[k] * gradient[k];
            f->_2.ptr[i] = m;
            f->_3.ptr[i] = s;
            f->_0.ptr[i] = weight[k] - r.step_size * m / (sqrt(s * r.variance_scale) + r.epsilon);
        }
    }
}";

/// Races the fused step against one launch for each tensor.
fn adam_by_tensor(
    optimizer: adam::Optimizer,
    moved: usize,
    times: usize,
    report: &mut Report,
) -> Result {
    let context = optimizer.tensors[0].weight.context().clone();
    let queue = context.queue()?;
    let options = Options::new().group(256);
    // SAFETY: each work-item has elements of its own, whose indices it checks.
    let kernel =
        unsafe { Kernel::<AdamStep>::functor_with(&context, ADAM_STEP, "step", &options) }?;
    let optimizer = RefCell::new(optimizer);
    let steps = Cell::new(0);
    let step = |queue: &Queue| {
        steps.set(steps.get() + 1);
        let rates = adam::Rates::at_step(steps.get());
        optimizer
            .borrow_mut()
            .tensors
            .iter_mut()
            .try_for_each(|tensor| {
                let groups = Range::groups(tensor.weight.len().div_ceil(1024));
                let adam::Tensor {
                    weight,
                    gradient,
                    mean,
                    variance,
                } = tensor;
                let functor = (
                    weight.view_mut(),
                    gradient.view(),
                    mean.view_mut(),
                    variance.view_mut(),
                    rates,
                );
                kernel.launch(queue, groups, functor).map(drop)
            })
    };
    let mut recording = context.recording();
    let rivals = &mut [
        Rival::on("devcopy, fused", &queue, || {
            Ok(optimizer.borrow_mut().step(&queue)?)
        }),
        Rival::on("devcopy, plain", &queue, || Ok(step(&queue)?)),
        Rival::on("devcopy, run", &queue, || Ok(recording.run(&queue, step)?)),
    ];
    report.race("Adam by tensor", moved, Timing::Batch, times, rivals)
}

/// Races uploads, downloads and fills against the raw driver's.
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
    let ours = Rival::blocking("devcopy", || Ok(buffer.write(0, &host.borrow())?));
    report.race("upload", BYTES, Timing::Batch, 1, &mut [up, ours])?;

    let down = Rival::blocking("raw driver", || {
        // SAFETY: the sizes agree.
        unsafe { raw.download(&mut host.borrow_mut(), memory) }
    });
    let ours = Rival::blocking("devcopy", || Ok(buffer.read(0, &mut host.borrow_mut())?));
    report.race("download", BYTES, Timing::Batch, 1, &mut [down, ours])?;

    let queue = context.queue()?;
    for count in [1024, BYTES / 4] {
        let mut words = context.buffer::<u32>(count)?;
        // SAFETY: the memory is large enough.
        let fill = || unsafe { raw.fill(memory, 7, count) };
        let fill = Rival::new("raw driver", fill, || raw.finish());
        let ours = Rival::on("devcopy", &queue, || {
            Ok(queue.fill(&mut words, &7).map(drop)?)
        });
        report.race("fill", 4 * count, Timing::Batch, 10, &mut [fill, ours])?;
    }
    Ok(())
}

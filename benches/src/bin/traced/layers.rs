//! The kernels of the example `layers`, on rows that are as wide as GPT-2's vocabulary.

use bytemuck::cast_slice;
use devcopy::trace::Traced;
use devcopy::{Context, Kernel, Queue};
use devcopy_bench::{Raw, RawKernel, RawMemory, Report, Result, Rival, Timing};

use crate::examples::layers::kernels::{self, LayerNorm, Rows};
use crate::hand::{self, FAST};

const HEIGHT: usize = 512;
const WIDTH: usize = 50_257;
const LEN: usize = HEIGHT * WIDTH;

/// The hand-written rivals: a name, the size of a block, and the number of times that a loop is
/// unrolled. The first is the baseline.
const BY_HAND: [(&str, usize, usize); 2] = [
    ("CUDA by hand", 1024, 8),
    ("by hand, blocks of 512", 512, 8),
];

/// The traced rivals: a name, the size of a group, and the size of a batch.
const TRACED: [(&str, usize, usize); 2] = [("devcopy", 1024, 4), ("devcopy, no batches", 1024, 1)];

pub fn softmax(context: &Context, report: &mut Report) -> Result {
    let raw = &Raw::new(context)?;
    let layer = Layer {
        case: "softmax",
        build: |size, batch| {
            let traced =
                Traced::<Rows>::in_groups([size], |f, group| kernels::softmax(f, group, batch))?;
            traced.fast_math().build(context)
        },
        run: |kernel: &Kernel<Rows>, queue: &Queue, rows: Rows| kernel.run(queue, rows).map(drop),
        launch: |kernel, [x, y]: [RawMemory; 2]| {
            // SAFETY: these are the kernel's parameters, and both arrays have `HEIGHT` rows.
            unsafe { raw.launch(kernel, HEIGHT, [&x, &y, &(WIDTH as u32).to_ne_bytes()]) }
        },
    };
    layer.race(context, raw, report)
}

pub fn layer_norm(context: &Context, report: &mut Report) -> Result {
    let raw = &Raw::new(context)?;
    let [weights, biases] = [1, 2].map(|seed| noise(WIDTH, seed));
    let weight = context.buffer_from(&weights)?;
    let bias = context.buffer_from(&biases)?;
    let raw_weight = raw.memory(cast_slice(&weights))?;
    let raw_bias = raw.memory(cast_slice(&biases))?;
    let layer = Layer {
        case: "layer_norm",
        build: |size, batch| {
            let traced = Traced::<LayerNorm>::in_groups([size], |f, group| {
                kernels::layer_norm(f, group, batch)
            })?;
            traced.fast_math().build(context)
        },
        run: |kernel: &Kernel<LayerNorm>, queue: &Queue, rows: Rows| {
            let weight = weight.view();
            let bias = bias.view();
            let layer = LayerNorm { rows, weight, bias };
            kernel.run(queue, layer).map(drop)
        },
        launch: |kernel, [x, y]: [RawMemory; 2]| {
            let width = (WIDTH as u32).to_ne_bytes();
            // SAFETY: as in `softmax`, and there is a weight and a bias for each column.
            unsafe { raw.launch(kernel, HEIGHT, [&x, &y, &width, &raw_weight, &raw_bias]) }
        },
    };
    layer.race(context, raw, report)
}

/// What differs between the two layers.
struct Layer<Build, Run, Launch> {
    /// In capitals, this is the macro that chooses the hand-written kernel.
    case: &'static str,
    /// Builds the traced kernel for a size of group and a size of batch.
    build: Build,
    /// Queues the traced kernel.
    run: Run,
    /// Queues the hand-written kernel on an input and an output.
    launch: Launch,
}

impl<K, Build, Run, Launch> Layer<Build, Run, Launch>
where
    Build: Fn(usize, usize) -> devcopy::Result<K>,
    Run: Fn(&K, &Queue, Rows) -> devcopy::Result<()>,
    Launch: Fn(RawKernel, [RawMemory; 2]) -> Result,
{
    fn race(&self, context: &Context, raw: &Raw, report: &mut Report) -> Result {
        let queue = &context.queue()?;
        let values = noise(LEN, 0);
        let x = &context.buffer_from(&values)?;
        let raw_x = raw.memory(cast_slice(&values))?;
        let mut ours = Vec::new();
        for _ in TRACED {
            ours.push(context.buffer(LEN)?);
        }

        let mut rivals = Vec::new();
        let mut theirs = Vec::new();
        for (name, size, unroll) in BY_HAND {
            let source = format!("#define UNROLL {unroll}\n{}", include_str!("layers.cu"));
            let kernel = hand::kernel(raw, &source, &self.case.to_uppercase(), size, FAST)?;
            let y = raw.memory(cast_slice(&values))?;
            let launch = move || (self.launch)(kernel, [raw_x, y]);
            rivals.push(Rival::new(name, launch, || raw.finish()));
            theirs.push((name, y));
        }
        for ((name, size, batch), y) in TRACED.into_iter().zip(&mut ours) {
            let traced = (self.build)(size, batch)?;
            rivals.push(Rival::on(name, queue, move || {
                let rows = Rows {
                    x: x.view(),
                    y: y.view_out(),
                    width: WIDTH,
                };
                Ok((self.run)(&traced, queue, rows)?)
            }));
        }
        report.race(self.case, 4 * LEN, Timing::Batch, 10, &mut rivals)?;
        drop(rivals);

        // SAFETY: each output has `LEN` elements.
        let read = |raw_y| unsafe { hand::read::<f32>(raw, raw_y, LEN) };
        let expected = read(theirs[0].1)?;
        for &(name, y) in &theirs[1..] {
            hand::compare(name, &read(y)?, &expected, 1e-4)?;
        }
        for ((name, ..), y) in TRACED.into_iter().zip(ours) {
            hand::compare(name, &y.to_vec()?, &expected, 1e-4)?;
        }
        Ok(())
    }
}

/// `len` random numbers between -8 and 8.
fn noise(len: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| 16.0 * random.f32() - 8.0).collect()
}

//! Times kernels that are written in Rust against a hand-written kernel and CUB.
//!
//! `algorithms FOLDER [LOG2_LEN] [SECTION...]` runs on the device that `DEVCOPY_DEVICE` names, on
//! 2^28 floats unless told otherwise, and writes `algorithms.json` to the folder. CUB needs CUDA
//! and nvcc. On OpenCL the baseline is a copy of the input instead.

mod cub;

use std::fs;
use std::path::PathBuf;

use cub::Cub;
use devcopy::trace::{Compact, RadixSort, Reduce, Scan, Sort, Trace, Val, range};
use devcopy::{Buffer, Context, DeviceCopy, Dialect, Global, GlobalMut, GlobalOut, Kernel, Queue};
use devcopy_bench::{Report, Result, Rival, Timing, choose};

type Section = fn(&mut Bench) -> Result;

const SECTIONS: &[(&str, Section)] = &[
    ("saxpy", saxpy),
    ("reduce", reduce),
    ("scan", scan),
    ("compact", compact),
    ("radix", radix),
    ("merge", merge),
];

/// The state that all sections use.
struct Bench {
    queue: Queue,
    folder: PathBuf,
    /// The number of floats in an input.
    len: usize,
    report: Report,
}

#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Saxpy<'a> {
    x: Global<'a, f32>,
    y: GlobalMut<'a, f32>,
    alpha: f32,
}

const SAXPY: &str = "DEVCOPY_KERNEL(saxpy) {
    DEVCOPY_FUNCTOR(f);
    ulong i = global_id(0);
    if (i < f->x.len && i < f->y.len) f->y.ptr[i] += f->alpha * f->x.ptr[i];
}";

fn saxpy(bench: &mut Bench) -> Result {
    let queue = &bench.queue;
    let context = bench.queue.context();
    let x = bench.input(sparse_ones)?;
    // SAFETY: for any lengths and any range, each work-item writes only its own element, in bounds.
    let written = unsafe { Kernel::<Saxpy>::functor(context, SAXPY, "saxpy") }?;
    let traced = Kernel::<Saxpy>::trace(context, |f| {
        f.y.iter_mut()
            .zip(f.x)
            .for_each(|(mut y, x)| *y += f.alpha * x);
    })?;
    let mut theirs = context.buffer(bench.len)?;
    let mut ours = context.buffer(bench.len)?;

    for (case, len, times) in [("saxpy", bench.len, 10), ("launch", 1, 1_000)] {
        let launch = |kernel: &Kernel<Saxpy<'static>>, y: &mut Buffer<f32>| {
            let kernel: &Kernel<Saxpy> = kernel;
            let functor = Saxpy {
                x: x.view(),
                y: y.view_mut(),
                alpha: 2.0,
            };
            Ok(kernel.launch(queue, len, functor).map(drop)?)
        };
        let mut rivals = [
            Rival::on("hand-written", queue, || launch(&written, &mut theirs)),
            Rival::on("traced", queue, || launch(&traced, &mut ours)),
        ];
        bench
            .report
            .race(case, 4 * len, Timing::Batch, times, &mut rivals)?;
    }
    check_equal(&theirs, &ours)
}

fn reduce(bench: &mut Bench) -> Result {
    let sum = Reduce::sum(bench.queue.context())?;
    bench.race("reduce", sparse_ones, 1, 10, |queue, from, to| {
        Ok(sum.reduce_into(queue, from, to.one(0)?).map(drop)?)
    })
}

fn scan(bench: &mut Bench) -> Result {
    let scan = Scan::sum(bench.queue.context())?;
    bench.race("scan", sparse_ones, bench.len, 10, |queue, from, to| {
        Ok(scan.inclusive(queue, from, to.into_out()).map(drop)?)
    })
}

/// Keeps a random half of the elements.
fn compact(bench: &mut Bench) -> Result {
    let context = bench.queue.context();
    let negatives = Compact::<f32>::new(context, |x| x.lt(0.0))?;
    let mut count = context.buffer(1)?;
    bench.race("compact", any_value, bench.len, 10, |queue, from, to| {
        let count = count.view_mut().one(0)?;
        Ok(negatives
            .run_into(queue, from, to.into_out(), count)
            .map(drop)?)
    })
}

/// CUB sorts into a second buffer. devcopy sorts in place, so its time includes a copy.
fn radix(bench: &mut Bench) -> Result {
    let sort = RadixSort::<f32>::new(bench.queue.context())?;
    bench.race("radix", any_value, bench.len, 1, |queue, from, mut to| {
        queue.copy(from, to.reborrow())?;
        Ok(sort.run(queue, to).map(drop)?)
    })
}

/// Like [`radix`], on a quarter as many elements.
fn merge(bench: &mut Bench) -> Result {
    let sort = Sort::<f32>::new(bench.queue.context(), |a, b| a.lt(b))?;
    let whole_len = bench.len;
    bench.len = whole_len.div_ceil(4);
    let raced = bench.race("merge", any_value, bench.len, 1, |queue, from, mut to| {
        queue.copy(from, to.reborrow())?;
        Ok(sort.run(queue, to).map(drop)?)
    });
    bench.len = whole_len;
    raced
}

fn any_value(bits: Val<u32>) -> Val<f32> {
    bits.cast::<i32>().cast()
}

/// 1 for every 64th element on average, and otherwise 0. A sum of up to 2^29 such elements is exact
/// in any order.
fn sparse_ones(bits: Val<u32>) -> Val<f32> {
    (bits % 64).eq(0).cast()
}

fn check_equal(theirs: &Buffer<f32>, ours: &Buffer<f32>) -> Result {
    if theirs.to_vec()? == ours.to_vec()? {
        Ok(())
    } else {
        Err("the rivals' results differ".into())
    }
}

impl Bench {
    /// Makes an input by applying `shape` to pseudo-random bits.
    fn input(&self, shape: fn(Val<u32>) -> Val<f32>) -> Result<Buffer<f32>> {
        let fill = Kernel::<GlobalOut<f32>>::trace(self.queue.context(), |to| {
            let bits = range()
                .map(|index| index * 0x9e37_79b9_7f4a_7c15)
                .map(|x| ((x ^ (x >> 29)) * 0xbf58_476d_1ce4_e5b9) >> 32);
            to.iter_mut()
                .zip(bits)
                .for_each(|(to, bits)| to.set(shape(bits.cast())));
        })?;
        let mut input = self.queue.context().buffer(self.len)?;
        fill.launch(&self.queue, self.len, input.view_out())?;
        Ok(input)
    }

    /// Races `traced` against CUB's algorithm `name`, or against a copy where there is no CUB.
    ///
    /// The algorithm writes `results` elements, and a sample repeats it `times` times.
    fn race(
        &mut self,
        name: &str,
        shape: fn(Val<u32>) -> Val<f32>,
        results: usize,
        times: usize,
        mut traced: impl FnMut(&Queue, Global<'_, f32>, GlobalMut<'_, f32>) -> Result,
    ) -> Result {
        let queue = &self.queue;
        let context = self.queue.context();
        let from = self.input(shape)?;
        let has_cub = context.device().dialect() == Dialect::Cuda;
        let mut theirs = context.buffer(if has_cub { results } else { self.len })?;
        let mut ours = context.buffer(results)?;
        let baseline = if has_cub {
            let mut cub = Cub::load(queue, &self.folder, name, self.len)?;
            let from = &from;
            let theirs = &mut theirs;
            // SAFETY: the output has room for the results.
            let work = move || unsafe { cub.run(queue, from.view(), theirs.view_out()) };
            Rival::on("CUB", queue, work)
        } else {
            Rival::on("copy", queue, || {
                Ok(queue.copy(&from, &mut theirs).map(drop)?)
            })
        };
        let traced = Rival::on("traced", queue, || {
            traced(queue, from.view(), ours.view_mut())
        });
        let bytes = 4 * self.len;
        self.report
            .race(name, bytes, Timing::Batch, times, &mut [baseline, traced])?;
        if has_cub {
            check_equal(&theirs, &ours)
        } else {
            Ok(())
        }
    }
}

fn main() -> Result {
    let mut arguments = std::env::args().skip(1).peekable();
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    let usage = || {
        format!(
            "usage: algorithms FOLDER [LOG2_LEN up to 29] [{}]...",
            names.join("|")
        )
    };
    let folder = PathBuf::from(arguments.next().ok_or_else(usage)?);
    let log2_len: u8 = arguments
        .next_if(|word| word.parse::<u8>().is_ok())
        .map_or(Ok(28), |word| word.parse())?;
    let wanted: Vec<_> = arguments.collect();
    let chosen = choose(SECTIONS, &wanted).ok_or_else(usage)?;
    if log2_len > 29 {
        return Err(usage().into());
    }
    fs::create_dir_all(&folder)?;

    let queue = Context::new()?.queue()?;
    let device = format!("{} [{}]", queue.device(), queue.device().platform());
    println!("{device}");
    let mut bench = Bench {
        queue,
        folder,
        len: 1 << log2_len,
        report: Report::default(),
    };
    for (_, section) in chosen {
        section(&mut bench)?;
    }
    let json = format!("{:#}\n", bench.report.to_json(&device));
    fs::write(bench.folder.join("algorithms.json"), json)?;
    Ok(())
}

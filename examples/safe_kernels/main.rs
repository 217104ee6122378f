//! Saxpy, a histogram, a scan and a sort, with no C and no `unsafe`. Each is checked against plain
//! Rust.
//!
//! With `--source`, it prints the kernels that it generates.

#![forbid(unsafe_code)]

use devcopy::trace::{Scan, Sort, Sym, Trace, Traced};
use devcopy::{Context, DeviceCopy, Global, GlobalMut, Queue, Result, Unpack};

/// The number of elements. It is prime, so the last group of a launch is incomplete.
const LEN: usize = 5_003;

#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Saxpy<'a> {
    x: Global<'a, f32>,
    y: GlobalMut<'a, f32>,
    alpha: f32,
}

fn saxpy(context: &Context, queue: &Queue) -> Result<String> {
    let traced = Traced::<Saxpy>::new(|Sym::<Saxpy> { x, y, alpha }| {
        y.iter_mut().zip(x).for_each(|(mut y, x)| *y += alpha * x);
    })?;

    let values: Vec<f32> = noise().map(|bits| bits as f32 / 1e6).collect();
    let x = context.buffer_from(&values)?;
    let mut y = context.buffer_filled(LEN, &0.5)?;
    let functor = Saxpy {
        x: x.view(),
        y: y.view_mut(),
        alpha: 0.3,
    };
    traced.build(context)?.run(queue, functor)?;
    let expected: Vec<f32> = values.iter().map(|x| 0.5 + 0.3 * x).collect();
    assert_eq!(y.to_vec()?, expected);
    Ok(traced.to_string())
}

/// A tuple is a functor too. Any work-item may hit any bin, so the bins are atomic.
fn histogram(context: &Context, queue: &Queue) -> Result<String> {
    let traced = Traced::<(Global<u32>, GlobalMut<u32>)>::new(|(samples, bins)| {
        let bins = bins.into_atomic();
        samples.iter().for_each(|sample| {
            bins.fetch_add(sample.cast::<usize>() % bins.len(), 1);
        });
    })?;

    let values = noise().collect::<Vec<_>>();
    let mut expected = [0; 10];
    for &value in &values {
        expected[value as usize % 10] += 1;
    }
    let samples = context.buffer_from(&values)?;
    let mut bins = context.buffer(10)?;
    let kernel = traced.build(context)?;
    kernel.run(queue, (samples.view(), bins.view_mut()))?;
    assert_eq!(bins.to_vec()?, expected);
    Ok(traced.to_string())
}

/// Finds where records of given sizes would start, if they lay end to end.
fn scan(context: &Context, queue: &Queue) -> Result<String> {
    let scan = Scan::<u32>::new(context, |a, b| a + b)?;

    let values: Vec<u32> = noise().map(|bits| bits % 100).collect();
    let sizes = context.buffer_from(&values)?;
    let mut starts = context.buffer(LEN)?;
    scan.exclusive(queue, 0, sizes.view(), starts.view_out())?;
    let expected = values
        .iter()
        .scan(0, |end, size| Some(std::mem::replace(end, *end + size)));
    assert!(starts.to_vec()?.into_iter().eq(expected));
    Ok(scan.to_string())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Trace, Unpack)]
#[repr(C)]
struct Hit {
    depth: f32,
    ray: u16,
}

/// Sorts hits by depth, and hits of equal depth by ray.
fn sort(context: &Context, queue: &Queue) -> Result<String> {
    let sort = Sort::<Hit>::new(context, |a, b| {
        a.depth.lt(b.depth) | (a.depth.eq(b.depth) & a.ray.lt(b.ray))
    })?;

    let mut values: Vec<_> = noise()
        .zip(0..1_003)
        .map(|(bits, ray)| Hit {
            depth: (bits % 97) as f32,
            ray,
        })
        .collect();
    let mut hits = context.buffer_from(&values)?;
    sort.run(queue, hits.view_mut())?;
    values.sort_by(|a, b| a.depth.total_cmp(&b.depth));
    assert_eq!(hits.to_vec()?, values);
    Ok(sort.to_string())
}

/// `LEN` pseudo-random numbers of 24 bits.
fn noise() -> impl Iterator<Item = u32> {
    (0..LEN as u32).map(|index| index.wrapping_mul(0x9e37_79b9) >> 8)
}

/// Runs and checks some kernels, and returns their source.
type Example = fn(&Context, &Queue) -> Result<String>;

fn main() -> Result<()> {
    let context = Context::new()?;
    let queue = context.queue()?;
    let prints_source = std::env::args().any(|argument| argument == "--source");
    let examples: [(&str, Example); 4] = [
        ("saxpy", saxpy),
        ("histogram", histogram),
        ("scan", scan),
        ("sort", sort),
    ];
    for (name, example) in examples {
        let source = example(&context, &queue)?;
        println!("{name}: equal to plain Rust on {}", context.device());
        if prints_source {
            println!("\n{source}");
        }
    }
    Ok(())
}

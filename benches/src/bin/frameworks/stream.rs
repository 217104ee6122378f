//! BabelStream's five operations, through a generic `parallel_for` and N-dimensional views, against
//! plain CUDA.

use bytemuck::cast_slice;
use devcopy::Order::RowMajor;
use devcopy::{
    Buffer, Context, DeviceCopy, GlobalMut, GlobalNd, GlobalNdMut, Kernel, KernelCache, NdBuffer,
    Options, Queue,
};
use devcopy_bench::{Raw, RawMemory, Report, Result, Rival, Timing};

use crate::example::framework::{Body, Executor};
use crate::hand::{self, Hand, WAYS};

/// BabelStream's default length.
const LEN: usize = 1 << 25;
const SOURCE: &str = include_str!("stream.cu");

/// A formula of two numbers.
///
/// # Safety
///
/// The type's device code has a function `double of(double x, double y)`, which only computes.
unsafe trait Formula: DeviceCopy + Copy {
    /// The same in terms of the baseline's `x[i]` and `y[i]`.
    const BY_HAND: &str;
}

macro_rules! formulas {
    ($($Name:ident: $ours:literal, $theirs:literal;)*) => {$(
        #[derive(Clone, Copy, DeviceCopy)]
        #[device_copy(code = concat!(
            "DEVCOPY_FN double Self::of(double x, double y) { return ", $ours, "; }"
        ))]
        #[repr(C)]
        struct $Name;

        // SAFETY: the function only computes.
        unsafe impl Formula for $Name {
            const BY_HAND: &str = $theirs;
        }
    )*};
}

formulas! {
    Same: "x", "x[i]";
    Mul: "0.4 * x", "scalar * x[i]";
    Add: "x + y", "x[i] + y[i]";
    Triad: "x + 0.4 * y", "x[i] + scalar * y[i]";
}

/// Sets each element of `out` from those of `x` and `y`. The compiler drops a load that the formula
/// does not use.
#[derive(DeviceCopy)]
#[device_copy(code = "
DEVCOPY_FN void Self::run(DEVCOPY_ARG const Self *self, ulong i) {
    if (i < self->out.extents[0] && i < self->x.extents[0] && i < self->y.extents[0])
        DEVCOPY_AT1(self->out, i) = F::of(DEVCOPY_AT1(self->x, i), DEVCOPY_AT1(self->y, i));
}")]
#[repr(C)]
struct Assign<'a, F> {
    out: GlobalNdMut<'a, f64, 1>,
    x: GlobalNd<'a, f64, 1>,
    y: GlobalNd<'a, f64, 1>,
    formula: F,
}

// SAFETY: each index writes its own element, in bounds. The impl of `Formula` vouches for `of`.
unsafe impl<F: Formula> Body for Assign<'_, F> {}

/// One term of a sum for each index.
///
/// # Safety
///
/// The type's device code has a method `double term(ulong index)`, which writes nothing and stays
/// in bounds for any index.
unsafe trait Terms: DeviceCopy {}

#[derive(DeviceCopy)]
#[device_copy(code = "
DEVCOPY_FN double Self::term(DEVCOPY_ARG const Self *self, ulong i) {
    if (i >= self->x.extents[0] || i >= self->y.extents[0]) return 0;
    return DEVCOPY_AT1(self->x, i) * DEVCOPY_AT1(self->y, i);
}")]
#[repr(C)]
struct Dot<'a> {
    x: GlobalNd<'a, f64, 1>,
    y: GlobalNd<'a, f64, 1>,
}

// SAFETY: `term` reads within both views.
unsafe impl Terms for Dot<'_> {}

#[derive(DeviceCopy)]
#[repr(C)]
struct Sum<'a, F> {
    of_groups: GlobalMut<'a, f64>,
    len: usize,
    terms: F,
}

const SUM: &str = "
#include <devcopy/math.h>

DEVCOPY_KERNEL(parallel_sum) {
    DEVCOPY_FUNCTOR(f);
    DEVCOPY_SHARED double sums[256];
    double sum = 0;
    for (ulong i = global_id(0); i < f->len; i += group_count(0) * 256) sum += f->terms.term(i);
    sum = sub_group_reduce_add(sum);
    if (get_sub_group_local_id() == 0) sums[get_sub_group_id()] = sum;
    group_barrier();
    if (local_id(0) > 0 || group_id(0) >= f->of_groups.len) return;
    for (uint other = 1; other < get_num_sub_groups(); other++) sum += sums[other];
    f->of_groups.ptr[group_id(0)] = sum;
}";

/// The sum of the first `len` terms. As in BabelStream, the host adds up the sums of the groups.
fn parallel_sum<F: Terms>(
    cache: &KernelCache,
    queue: &Queue,
    scratch: &mut Buffer<f64>,
    len: usize,
    terms: F,
) -> Result<f64> {
    let kernel = cache.get_or_load(|| {
        let options = Options::new().group(256);
        // SAFETY: each group writes its own element, in bounds. `Terms` vouches for `term`.
        unsafe { Kernel::<Sum<F>>::functor_with(queue.context(), SUM, "parallel_sum", &options) }
    })?;
    let items = 256 * scratch.len();
    let sum = Sum {
        of_groups: scratch.view_mut(),
        len,
        terms,
    };
    Kernel::<Sum<F>>::launch(kernel, queue, items, sum)?;
    Ok(scratch.to_vec()?.into_iter().sum())
}

/// The output and the two inputs of each side.
struct Arrays<'a> {
    raw: &'a Raw<'a>,
    theirs: [RawMemory; 3],
    executor: Executor,
    ours: [NdBuffer<f64, 1>; 3],
}

pub fn run(context: &Context, report: &mut Report) -> Result {
    let raw = &hand::raw(context)?;
    // Sums of products of these are exact in any order.
    let values = [1, 7, 13].map(|period| Vec::from_iter((0..LEN).map(|i| (i % period) as f64)));
    let theirs = |k: usize| raw.memory(cast_slice(&values[k]));
    let ours = |k: usize| -> Result<_> {
        let buffer = context.buffer_from(&values[k])?;
        Ok(buffer.shaped([LEN], RowMajor).map_err(|it| it.error)?)
    };
    let mut arrays = Arrays {
        raw,
        theirs: [theirs(0)?, theirs(1)?, theirs(2)?],
        executor: Executor::new(context)?,
        ours: [ours(0)?, ours(1)?, ours(2)?],
    };
    arrays.assign(report, "copy", 2, Same)?;
    arrays.assign(report, "mul", 2, Mul)?;
    arrays.assign(report, "add", 3, Add)?;
    arrays.assign(report, "triad", 3, Triad)?;
    let products = values[1].iter().zip(&values[2]).map(|(x, y)| x * y);
    arrays.dot(report, products.sum())
}

impl Arrays<'_> {
    /// Starts `groups` of the baseline's `kernel`, which are at most as many as cover the arrays.
    fn launch(theirs: &[RawMemory; 3], kernel: &Hand, is_early: bool, groups: usize) -> Result {
        let [out, x, y] = theirs;
        // SAFETY: these are the kernel's parameters, and each array has `LEN` elements.
        unsafe { kernel.launch(is_early, groups, [out, x, y, &(LEN as u32).to_ne_bytes()]) }
    }

    fn assign<F: Formula>(
        &mut self,
        report: &mut Report,
        case: &str,
        arrays: usize,
        formula: F,
    ) -> Result {
        let (raw, theirs, executor) = (self.raw, &self.theirs, &self.executor);
        let kernel = &Hand::new(raw, &format!("#define BODY {}\n{SOURCE}", F::BY_HAND))?;
        let mut rivals = Vec::from(WAYS.map(|(name, is_early)| {
            let launch = move || Self::launch(theirs, kernel, is_early, LEN / 256);
            Rival::new(name, launch, || raw.finish())
        }));
        let [out, x, y] = &mut self.ours;
        rivals.push(Rival::on("devcopy", &executor.queue, || {
            let assign = Assign {
                out: out.view_mut(),
                x: x.view(),
                y: y.view(),
                formula,
            };
            Ok(executor.parallel_for(LEN, assign)?)
        }));
        report.race(case, 8 * arrays * LEN, Timing::Batch, 20, &mut rivals)?;
        drop(rivals);
        // SAFETY: the array has `LEN` elements.
        if out.buffer().to_vec()? != unsafe { hand::read::<f64>(raw, theirs[0], LEN) }? {
            return Err(format!("the results of {case} differ").into());
        }
        Ok(())
    }

    fn dot(&self, report: &mut Report, expected: f64) -> Result {
        let queue = &self.executor.queue;
        // As many groups as the device holds at once.
        let groups = 8 * queue.device().compute_units();
        let check = |sum: f64| -> Result {
            let is_right = sum == expected;
            Ok(is_right.then_some(()).ok_or("a dot product is wrong")?)
        };
        let kernel = &Hand::new(self.raw, SOURCE)?;
        let by_hand = || {
            Self::launch(&self.theirs, kernel, false, groups)?;
            // SAFETY: the array is far longer than `groups`.
            let sums = unsafe { hand::read::<f64>(self.raw, self.theirs[0], groups) }?;
            check(sums.into_iter().sum())
        };
        let cache = KernelCache::new();
        let mut scratch = queue.context().buffer(groups)?;
        let ours = || {
            let [_, x, y] = self.ours.each_ref().map(NdBuffer::view);
            check(parallel_sum(
                &cache,
                queue,
                &mut scratch,
                LEN,
                Dot { x, y },
            )?)
        };
        let mut rivals = [
            Rival::blocking(WAYS[0].0, by_hand),
            Rival::blocking("devcopy", ours),
        ];
        report.race("dot", 16 * LEN, Timing::Batch, 20, &mut rivals)
    }
}

//! Heat diffusion in any rank and precision, on a small framework such as a user would write.

mod framework;

use devcopy::Order::ColumnMajor;
use devcopy::{Context, DeviceCopy, GlobalNd, GlobalNdMut, Result, Unpack};
use framework::{Body, Executor};

#[derive(DeviceCopy)]
#[device_copy(code = "
DEVCOPY_FN void Self::run(DEVCOPY_ARG const Self *self, ulong index) {
    ulong at[RANK];
    for (int axis = 0; axis < RANK; axis++) {
        ulong extent = self->to.extents[axis];
        if (extent == 0 || extent != self->from.extents[axis]) return;
        at[axis] = index % extent;
        index /= extent;
    }
    if (index > 0) return;
    T value = DEVCOPY_AT(self->from, at), flow = 0;
    for (int axis = 0; axis < RANK; axis++) {
        ulong here = at[axis];
        for (int side = -1; side <= 1; side += 2) {
            at[axis] = here + side;
            if (at[axis] < self->from.extents[axis]) flow += DEVCOPY_AT(self->from, at) - value;
        }
        at[axis] = here;
    }
    DEVCOPY_AT(self->to, at) = value + self->rate * flow;
}")]
#[repr(C)]
struct Diffuse<'a, T, const RANK: usize> {
    from: GlobalNd<'a, T, RANK>,
    to: GlobalNdMut<'a, T, RANK>,
    rate: T,
    #[device_ignore]
    label: String,
}

/// A float. The arithmetic of a signed integer could overflow, which C leaves undefined.
trait Real: Unpack + From<f32> + Into<f64> {}

impl Real for f32 {}
impl Real for f64 {}

// SAFETY: each index writes only its own element of `to`. It reads `from` at the same coordinates
// and their neighbours, after checking them against that view's extents.
unsafe impl<T: Real, const RANK: usize> Body for Diffuse<'_, T, RANK> {}

const RATE: f32 = 0.125;
const STEPS: usize = 10;

/// One step in plain Rust, as a flow across each pair of neighbours.
fn reference_step(shape: &[usize], now: &[f64]) -> Vec<f64> {
    let mut next = now.to_vec();
    let mut stride = 1;
    for extent in shape {
        for cell in (0..now.len()).filter(|cell| cell / stride % extent + 1 < *extent) {
            let flow = f64::from(RATE) * (now[cell + stride] - now[cell]);
            next[cell] += flow;
            next[cell + stride] -= flow;
        }
        stride *= extent;
    }
    next
}

/// Diffuses a made-up field of `shape`, and checks each cell against plain Rust.
fn solve<T: Real, const RANK: usize>(
    executor: &Executor,
    shape: [usize; RANK],
    tolerance: f64,
) -> Result<()> {
    let start: Vec<f32> = (0..shape.iter().product())
        .map(|cell: usize| (cell * 37 % 101) as f32 / 101.0)
        .collect();
    let values: Vec<T> = start.iter().map(|&value| T::from(value)).collect();
    let context = executor.queue.context();
    let mut now = context.buffer_from(&values)?.shaped(shape, ColumnMajor)?;
    let mut next = context.buffer_from(&values)?.shaped(shape, ColumnMajor)?;
    let mut expected: Vec<f64> = start.into_iter().map(f64::from).collect();
    for _ in 0..STEPS {
        let diffuse = Diffuse {
            from: now.view(),
            to: next.view_mut(),
            rate: T::from(RATE),
            label: "diffuse".into(),
        };
        executor.parallel_for(values.len(), diffuse)?;
        std::mem::swap(&mut now, &mut next);
        expected = reference_step(&shape, &expected);
    }
    let solved = now.buffer().to_vec()?;
    for (got, expected) in solved.into_iter().zip(expected) {
        let error = (got.into() - expected).abs();
        assert!(error < tolerance, "a cell is off by {error:e}");
    }
    let precision = std::any::type_name::<T>();
    println!("{precision} {shape:?}: {STEPS} steps within {tolerance:e} of plain Rust");
    Ok(())
}

fn main() -> Result<()> {
    let context = Context::new()?;
    let executor = Executor::new(&context)?;
    solve::<f32, 2>(&executor, [31, 17], 1e-5)?;
    solve::<f32, 2>(&executor, [5, 40], 1e-5)?;
    solve::<f64, 2>(&executor, [31, 17], 1e-13)?;
    solve::<f64, 3>(&executor, [9, 8, 7], 1e-13)?;
    let compiled = executor.kernels.len();
    assert_eq!(compiled, 3, "one kernel for each functor type");
    println!("{}: {compiled} kernels compiled", context.device());
    Ok(())
}

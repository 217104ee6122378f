//! Heat diffusion in any rank and precision, on a small framework such as a user would write.

mod framework;

use devcopy::{Context, DeviceCopy, Global, GlobalMut, Result, Unpack};
use framework::{Executor, Field, Functor, Strided};

#[derive(DeviceCopy)]
#[repr(C)]
struct Diffuse<'a, T, const RANK: usize> {
    from: Strided<Global<'a, T>, RANK>,
    to: Strided<GlobalMut<'a, T>, RANK>,
    rate: T,
    #[device_ignore]
    label: String,
}

// SAFETY: each index writes only its own element of `to`. It reads `from` at the same coordinates
// and their neighbours, after checking them against that view's extents.
unsafe impl<T: DeviceCopy, const RANK: usize> Functor for Diffuse<'_, T, RANK> {
    const BODY: &'static str = "
    if (index >= f->to.data.len) return;
    ulong at[RANK], here = 0;
    for (int axis = 0; axis < RANK; axis++) {
        at[axis] = index / f->to.axes[axis].stride % f->to.axes[axis].extent;
        if (at[axis] >= f->from.axes[axis].extent) return;
        here += at[axis] * f->from.axes[axis].stride;
    }
    T value = f->from.data.ptr[here], flow = 0;
    for (int axis = 0; axis < RANK; axis++) {
        Axis along = f->from.axes[axis];
        if (at[axis] > 0) flow += f->from.data.ptr[here - along.stride] - value;
        if (at[axis] + 1 < along.extent) flow += f->from.data.ptr[here + along.stride] - value;
    }
    f->to.data.ptr[index] = value + f->rate * flow;";
}

const RATE: f32 = 0.125;
const STEPS: usize = 10;

struct Solver<'e, T, const RANK: usize> {
    executor: &'e mut Executor,
    now: Field<T, RANK>,
    next: Field<T, RANK>,
}

impl<T: DeviceCopy + From<f32>, const RANK: usize> Solver<'_, T, RANK> {
    fn step(&mut self) -> Result<()> {
        let functor = Diffuse {
            from: self.now.view(),
            to: self.next.view_mut(),
            rate: T::from(RATE),
            label: "diffuse".into(),
        };
        let cells = self.now.buffer().len();
        self.executor.parallel_for(cells, functor)?;
        std::mem::swap(&mut self.now, &mut self.next);
        Ok(())
    }
}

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
fn solve<T, const RANK: usize>(
    context: &Context,
    executor: &mut Executor,
    shape: [usize; RANK],
    tolerance: f64,
) -> Result<()>
where
    T: Unpack + From<f32> + Into<f64>,
{
    let start: Vec<f32> = (0..shape.iter().product())
        .map(|cell: usize| (cell * 37 % 101) as f32 / 101.0)
        .collect();
    let values: Vec<T> = start.iter().map(|&value| T::from(value)).collect();
    let now = Field::new(context, shape, &values)?;
    let next = Field::new(context, shape, &values)?;
    let mut solver = Solver {
        executor,
        now,
        next,
    };
    let mut expected: Vec<f64> = start.into_iter().map(f64::from).collect();
    for _ in 0..STEPS {
        solver.step()?;
        expected = reference_step(&shape, &expected);
    }
    let solved = solver.now.buffer().to_vec()?;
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
    let mut executor = Executor::new(&context)?;
    solve::<f32, 2>(&context, &mut executor, [31, 17], 1e-5)?;
    solve::<f32, 2>(&context, &mut executor, [5, 40], 1e-5)?;
    solve::<f64, 2>(&context, &mut executor, [31, 17], 1e-13)?;
    solve::<f64, 3>(&context, &mut executor, [9, 8, 7], 1e-13)?;
    let compiled = executor.compiled();
    assert_eq!(compiled, 3, "one kernel for each functor type");
    println!("{}: {compiled} kernels compiled", context.device());
    Ok(())
}

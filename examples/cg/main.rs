//! Solves a sparse Poisson problem by conjugate gradients, with no C and no `unsafe`.
//!
//! The scalars stay on the device, and a recording sends many iterations to the driver at once. The
//! host waits only between those batches, to see whether the residual is small enough.
//!
//! `cg [SIDE]` has `SIDE * SIDE` unknowns, and the side is 100 unless told otherwise.

#![forbid(unsafe_code)]

mod kernels;
mod matrix;
mod solver;

use std::num::NonZero;

use devcopy::Context;
use matrix::Csr;
use solver::Solver;

/// The number of iterations between two looks at the residual. An iteration swaps two buffers, so
/// with an even number every batch has the same arguments, and the recording has nothing to update.
const BATCH: usize = 10;
const MAX_ITERATIONS: usize = 10_000;
/// The norm of the residual at which to stop, as a share of the norm of `b`.
const TOLERANCE: f32 = 1e-5;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let side = std::env::args().nth(1).unwrap_or("100".into());
    let side: NonZero<u16> = side.parse()?;
    let a = Csr::poisson(side.get().into());
    let b = a.right_hand_side();

    let context = Context::new()?;
    let queue = context.queue()?;
    let mut solver = Solver::new(&context, &a, &b)?;
    solver.start(&queue)?;
    let goal = TOLERANCE * solver.residual()?;

    let mut recording = context.recording();
    let mut iterations = 0;
    while solver.residual()? > goal {
        if iterations >= MAX_ITERATIONS {
            return Err(format!("no convergence in {iterations} iterations").into());
        }
        recording.run(&queue, |queue| {
            (0..BATCH).try_for_each(|_| solver.iterate(queue))
        })?;
        iterations += BATCH;
    }

    // Rounding lets the solver's residual drift from the true one, which the host now computes.
    let b = b.into_iter().map(f64::from);
    let a_x = a.times(&solver.solution()?);
    let residual = norm(b.clone().zip(&a_x).map(|(b, a_x)| b - a_x)) / norm(b);
    println!("{}: {} unknowns", context.device(), a_x.len());
    println!("after {iterations} iterations, |b - Ax| / |b| is {residual:.1e}");
    assert!(residual < 2.0 * f64::from(TOLERANCE));
    Ok(())
}

fn norm(vector: impl Iterator<Item = f64>) -> f64 {
    vector.map(|x| x * x).sum::<f64>().sqrt()
}

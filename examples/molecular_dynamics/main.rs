//! Melts a Lennard-Jones crystal, with a force law inside a neighbour loop inside an integrator.
//!
//! Each of the three is a type with device code, and knows the next only by a trait. The first
//! steps are held against plain Rust, and all steps must conserve the energy.
//!
//! `molecular_dynamics [STEPS]` takes 1,000 steps unless told otherwise.

mod cells;
#[path = "../solver/framework.rs"]
mod framework;
mod integrator;
mod law;
mod reference;
mod simulation;
mod space;

use devcopy::Context;
use framework::Executor;
use glam::UVec3;
use reference::Reference;
use simulation::{Particles, Simulation};

/// The motion is chaotic, so rounding errors grow, and only the first steps can be compared.
const COMPARED_STEPS: usize = 25;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let steps = std::env::args().nth(1).map_or(Ok(1000), |it| it.parse())?;
    let context = Context::new()?;
    let executor = Executor::new(&context)?;
    let start = Particles::crystal(UVec3::new(5, 6, 8));
    let mut simulation = Simulation::new(&context, &start)?;
    let mut reference = Reference::new(&start);
    let [cells @ .., _] = simulation.cells.extents();
    let len = start.positions.len();
    println!("{}: {len} particles in {cells:?} cells", context.device());

    let mut first_energy = None;
    let mut drift = 0.0_f64;
    let mut distance = 0.0_f64;
    for step in 0..steps {
        simulation.step(&executor)?;
        let energy = simulation.energy()?;
        let change = (energy / *first_energy.get_or_insert(energy) - 1.0).abs();
        assert!(
            change < 2e-4,
            "step {step}: the energy is off by {change:e}"
        );
        drift = drift.max(change);
        if step >= COMPARED_STEPS {
            continue;
        }
        let expected = reference.step();
        assert!((energy - expected).abs() < 1e-4, "{energy} for {expected}");
        let positions = simulation.positions.to_vec()?;
        for (ours, &theirs) in positions.iter().zip(&reference.positions) {
            let error = reference.apart(ours.as_dvec3(), theirs).length();
            assert!(error < 1e-4, "step {step}: a particle is off by {error:e}");
            distance = distance.max(error);
        }
    }
    let compared = steps.min(COMPARED_STEPS);
    println!("for {compared} steps, every particle is within {distance:.1e} of plain Rust");
    println!("for {steps} steps, the energy is within {drift:.1e} of its first value");
    Ok(())
}

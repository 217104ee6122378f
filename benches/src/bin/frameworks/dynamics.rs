//! A step of the example `molecular_dynamics`, against the same kernels in plain CUDA.

use bytemuck::cast_slice;
use devcopy::Context;
use devcopy_bench::{Raw, RawMemory, Report, Result, Rival, Timing};
use glam::UVec3;

use crate::example::framework::Executor;
use crate::example::law::LennardJones;
use crate::example::simulation::{CUTOFF, DT, Particles, Simulation};
use crate::hand::{self, Hand, WAYS};

const SOURCE: &str = include_str!("dynamics.cu");

/// The state of a simulation in the driver's own memory.
struct ByHand {
    positions: RawMemory,
    velocities: RawMemory,
    energies: RawMemory,
    slots: RawMemory,
    counts: RawMemory,
    overflows: RawMemory,
    /// The words of the kernels' `Params`.
    params: Vec<u32>,
    len: usize,
    cells: usize,
}

impl ByHand {
    fn new(raw: &Raw, start: &Particles, [x, y, z, capacity]: [usize; 4]) -> Result<Self> {
        let len = start.positions.len();
        let cells = x * y * z;
        let mut params = start.space.size.to_array().map(f32::to_bits).to_vec();
        params.extend([x, y, z, capacity, len].map(|number| number as u32));
        params.extend([CUTOFF.powi(2), LennardJones::new(CUTOFF).shift, DT].map(f32::to_bits));
        Ok(Self {
            positions: raw.memory(cast_slice(&start.positions))?,
            velocities: raw.memory(cast_slice(&start.velocities))?,
            energies: raw.memory(&vec![0; 4 * len])?,
            slots: raw.memory(&vec![0; 16 * cells * capacity])?,
            counts: raw.memory(&vec![0; 4 * cells])?,
            overflows: raw.memory(&[0; 4])?,
            params,
            len,
            cells,
        })
    }

    fn step(&self, raw: &Raw, [bin, leapfrog]: &[Hand; 2], is_early: bool) -> Result {
        let groups = self.len.div_ceil(256);
        let params = cast_slice(&self.params);
        // SAFETY: there is a count for each cell.
        unsafe { raw.fill(self.counts, 0, self.cells) }?;
        let args: [&[u8]; 5] = [
            &self.positions,
            &self.slots,
            &self.counts,
            &self.overflows,
            params,
        ];
        // SAFETY: these are the kernel's parameters, and the memory has the sizes in `params`.
        unsafe { bin.launch(is_early, groups, args) }?;
        let args: [&[u8]; 6] = [
            &self.positions,
            &self.velocities,
            &self.energies,
            &self.slots,
            &self.counts,
            params,
        ];
        // SAFETY: as above.
        unsafe { leapfrog.launch(is_early, groups, args) }
    }
}

pub fn run(context: &Context, report: &mut Report) -> Result {
    let raw = &hand::raw(context)?;
    let kernels = &[
        Hand::new(raw, &format!("#define BIN\n{SOURCE}"))?,
        Hand::new(raw, SOURCE)?,
    ];
    let executor = Executor::new(context)?;
    for cubes in [20, 64] {
        let start = Particles::crystal(UVec3::splat(cubes));
        let len = start.positions.len();
        let mut ours = Simulation::new(context, &start)?;
        let by_hand = || ByHand::new(raw, &start, ours.cells.extents());
        let theirs = [by_hand()?, by_hand()?];

        // All rivals take the same steps, so in each round they meet the same state of the melt.
        let mut rivals = Vec::new();
        for (state, (name, is_early)) in theirs.iter().zip(WAYS) {
            let step = move || state.step(raw, kernels, is_early);
            rivals.push(Rival::new(name, step, || raw.finish()));
        }
        let step = || Ok(ours.step(&executor)?);
        rivals.push(Rival::on("devcopy", &executor.queue, step));
        let case = format!("{len} particles");
        report.race(&case, 16 * len, Timing::Batch, 20, &mut rivals)?;
        drop(rivals);

        let energy = ours.energy()?;
        for state in theirs {
            // SAFETY: there is an energy for each particle.
            let energies = unsafe { hand::read::<f32>(raw, state.energies, len) }?;
            let expected = energies.into_iter().map(f64::from).sum::<f64>() / len as f64;
            let agrees = (energy - expected).abs() < 1e-4;
            if !agrees {
                return Err(format!("the energy is {energy}, and {expected} by hand").into());
            }
        }
    }
    Ok(())
}

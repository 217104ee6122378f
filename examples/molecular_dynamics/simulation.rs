//! The state of a simulation on the host and on the device, and one step of it.

use devcopy::{Buffer, Context, Result};
use glam::{UVec3, Vec3, Vec3A};

use super::cells::CellList;
use super::framework::Executor;
use super::integrator::Leapfrog;
use super::law::LennardJones;
use super::space::Space;

pub const CUTOFF: f32 = 2.5;
pub const DT: f32 = 0.002;
/// The density of the liquid near its triple point.
const DENSITY: f32 = 0.8442;

pub struct Particles {
    pub space: Space,
    pub positions: Vec<Vec3A>,
    pub velocities: Vec<Vec3>,
}

impl Particles {
    /// A face-centred cubic crystal of `cubes` along each axis, hot enough to melt.
    pub fn crystal(cubes: UVec3) -> Self {
        let spacing = (4.0 / DENSITY).cbrt();
        let mut positions = Vec::new();
        for cube in 0..cubes.element_product() {
            let corner = UVec3::new(cube / cubes.z / cubes.y, cube / cubes.z, cube) % cubes;
            for site in [[1, 1, 1], [1, 3, 3], [3, 1, 3], [3, 3, 1]] {
                let quarters = 4 * corner + UVec3::from(site);
                positions.push(quarters.as_vec3a() * spacing / 4.0);
            }
        }
        let mut rng = fastrand::Rng::with_seed(1);
        let velocity = |_| Vec3::from([(); 3].map(|()| 4.0 * rng.f32() - 2.0));
        Self {
            space: Space {
                size: cubes.as_vec3() * spacing,
            },
            velocities: positions.iter().map(velocity).collect(),
            positions,
        }
    }
}

pub struct Simulation {
    pub positions: Buffer<Vec3A>,
    pub cells: CellList,
    velocities: Buffer<Vec3>,
    energies: Buffer<f32>,
    space: Space,
}

impl Simulation {
    pub fn new(context: &Context, start: &Particles) -> Result<Self> {
        let len = start.positions.len();
        Ok(Self {
            positions: context.buffer_from(&start.positions)?,
            cells: CellList::new(context, start.space, CUTOFF, len)?,
            velocities: context.buffer_from(&start.velocities)?,
            energies: context.buffer(len)?,
            space: start.space,
        })
    }

    /// Queues one step, whose functor is a `Leapfrog<Neighbours<LennardJones>>`.
    pub fn step(&mut self, executor: &Executor) -> Result<()> {
        let len = self.positions.len();
        let law = LennardJones::new(CUTOFF);
        let leapfrog = Leapfrog {
            field: self.cells.field(executor, self.positions.view(), law)?,
            positions: self.positions.view_mut(),
            velocities: self.velocities.view_mut(),
            energies: self.energies.view_mut(),
            space: self.space,
            dt: DT,
        };
        executor.parallel_for(len, leapfrog)
    }

    /// The mean energy of a particle at the start of the last step.
    pub fn energy(&self) -> Result<f64> {
        self.cells.check()?;
        let energies = self.energies.to_vec()?.into_iter().map(f64::from);
        Ok(energies.sum::<f64>() / self.energies.len() as f64)
    }
}

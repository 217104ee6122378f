//! The same physics in plain Rust, with doubles and with no cells.

use glam::DVec3;

use crate::simulation::{CUTOFF, DT, Particles};

pub struct Reference {
    size: DVec3,
    pub positions: Vec<DVec3>,
    velocities: Vec<DVec3>,
}

fn potential(distance: f64) -> f64 {
    4.0 * (distance.powi(-12) - distance.powi(-6))
}

impl Reference {
    pub fn new(start: &Particles) -> Self {
        Self {
            size: start.space.size.as_dvec3(),
            positions: start.positions.iter().map(|it| it.as_dvec3()).collect(),
            velocities: start.velocities.iter().map(|it| it.as_dvec3()).collect(),
        }
    }

    /// The shortest vector from any image of `b` to `a`.
    pub fn apart(&self, a: DVec3, b: DVec3) -> DVec3 {
        a - b - self.size * ((a - b) / self.size).round()
    }

    /// Takes one step, and returns the mean energy of a particle at its start.
    pub fn step(&mut self) -> f64 {
        let len = self.positions.len();
        let cutoff = f64::from(CUTOFF);
        let dt = f64::from(DT);
        let mut forces = vec![DVec3::ZERO; len];
        let mut energy = 0.0;
        for a in 0..len {
            for b in 0..a {
                let apart = self.apart(self.positions[a], self.positions[b]);
                let distance = apart.length();
                if distance < cutoff {
                    let force = apart * (48.0 * distance.powi(-14) - 24.0 * distance.powi(-8));
                    forces[a] += force;
                    forces[b] -= force;
                    energy += potential(distance) - potential(cutoff);
                }
            }
        }
        let particles = self.positions.iter_mut().zip(&mut self.velocities);
        for ((position, velocity), force) in particles.zip(forces) {
            energy += (*velocity + force * dt / 2.0).length_squared() / 2.0;
            *velocity += force * dt;
            *position += *velocity * dt;
        }
        energy / len as f64
    }
}

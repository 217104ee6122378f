//! Moves particles of unit mass through any field of force.

use devcopy::{DeviceCopy, GlobalMut};
use glam::{Vec3, Vec3A};

use super::framework::Body;
use super::space::Space;

/// A force that depends on the position.
///
/// # Safety
///
/// The type's device code has a method `float4 at(float3 position)`, which writes nothing and stays
/// in bounds for any position. The method returns the force, and in `w` the potential energy.
pub unsafe trait Field: DeviceCopy {}

/// One step of the leapfrog method. Velocities are half a step behind positions.
#[derive(DeviceCopy)]
#[device_copy(code = "
#include <devcopy/math.h>

DEVCOPY_FN void Self::run(DEVCOPY_ARG const Self *self, ulong i) {
    if (i >= self->positions.len || i >= self->velocities.len || i >= self->energies.len) return;
    float3 position = self->positions.ptr[i];
    float4 field = self->field.at(position);
    float3 kick = 0.5f * self->dt * load3(field);
    float3 velocity = load3(self->velocities.ptr[i]) + kick;
    self->energies.ptr[i] = 0.5f * dot(velocity, velocity) + field.w;
    velocity += kick;
    store3(self->velocities.ptr[i], velocity);
    self->positions.ptr[i] = self->space.wrap(position + self->dt * velocity);
}")]
#[repr(C)]
pub struct Leapfrog<'a, F> {
    pub positions: GlobalMut<'a, Vec3A>,
    pub velocities: GlobalMut<'a, Vec3>,
    /// Gets each particle's energy at the start of the step.
    pub energies: GlobalMut<'a, f32>,
    pub space: Space,
    pub dt: f32,
    pub field: F,
}

// SAFETY: each index touches only its own elements, in bounds. The impl of `Field` vouches for
// `at`.
unsafe impl<F: Field> Body for Leapfrog<'_, F> {}

//! The force between two particles.

use devcopy::DeviceCopy;

/// A force that depends only on the distance, and is zero from a cutoff on.
///
/// # Safety
///
/// The type's device code has a method `float2 pair(float square)`, which touches no memory but
/// the value's own. For a squared distance below that of the cutoff, the method returns the force
/// divided by the distance, and the energy.
pub unsafe trait Law: DeviceCopy + Copy {
    fn cutoff(&self) -> f32;
}

/// The Lennard-Jones potential in reduced units, shifted to be zero at the cutoff.
#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(code = "
#include <devcopy/math.h>

DEVCOPY_FN float2 Self::pair(DEVCOPY_ARG const Self *self, float square) {
    float inverse = 1.0f / square, sixth = inverse * inverse * inverse;
    float force = 48.0f * sixth * (sixth - 0.5f) * inverse;
    return make_float2(force, 4.0f * sixth * (sixth - 1.0f) - self->shift);
}")]
#[repr(C)]
pub struct LennardJones {
    pub cutoff: f32,
    pub shift: f32,
}

impl LennardJones {
    pub fn new(cutoff: f32) -> Self {
        let shift = 4.0 * (cutoff.powi(-12) - cutoff.powi(-6));
        Self { cutoff, shift }
    }
}

// SAFETY: `pair` only computes.
unsafe impl Law for LennardJones {
    fn cutoff(&self) -> f32 {
        self.cutoff
    }
}

//! A box whose opposite faces are joined.

use devcopy::DeviceCopy;
use glam::Vec3;

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(code = "
#include <devcopy/math.h>

DEVCOPY_FN float3 Self::wrap(DEVCOPY_ARG const Self *self, float3 position) {
    float3 size = load3(self->size);
    return position - size * floor(position / size);
}

/* The cell that holds a position. Any position, even a NaN, gives a cell that exists. */
DEVCOPY_FN int3 Self::cell(DEVCOPY_ARG const Self *self, float3 position, int3 cells) {
    float3 count = convert_float3(cells);
    return convert_int3(fmin(fmax(position / load3(self->size) * count, 0.0f), count - 1.0f));
}")]
#[repr(C)]
pub struct Space {
    pub size: Vec3,
}

//! Functors of another crate, which the device suite composes with its own.

use devcopy::DeviceCopy;

/// Applies `A`, and then `B`.
#[derive(DeviceCopy)]
#[device_copy(code = "
DEVCOPY_FN float Self::apply(DEVCOPY_ARG const Self *self, float x) {
    return self->_1.apply(self->_0.apply(x));
}")]
#[repr(C)]
pub struct Then<A, B>(pub A, pub B);

/// The suite has a type of this name too.
#[derive(DeviceCopy)]
#[device_copy(code = "DEVCOPY_FN float Self::get(Self params) { return params.factor; }")]
#[repr(C)]
pub struct Params {
    /// What [`Scale`] multiplies by.
    pub factor: f32,
}

/// Multiplies.
#[derive(DeviceCopy)]
#[device_copy(
    uses(Helpers),
    code = "
DEVCOPY_FN float Self::apply(DEVCOPY_ARG const Self *self, float x) {
    Params params = self->params;
    return Helpers::multiply_add(x, Params::get(params), 0.0f);
}"
)]
#[repr(C)]
pub struct Scale {
    /// The factor.
    pub params: Params,
}

/// A library of functions.
#[derive(DeviceCopy)]
#[device_copy(code = "
DEVCOPY_FN float Self::multiply_add(float a, float b, float c) { return a * b + c; }")]
#[repr(C)]
pub struct Helpers;

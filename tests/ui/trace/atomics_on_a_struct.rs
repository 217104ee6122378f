//! Atomics take numbers, and the error says what to use for a struct.

use devcopy::trace::{Trace, Traced};
use devcopy::{DeviceCopy, GlobalMut};

#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Point {
    x: f32,
    y: f32,
}

fn main() {
    Traced::<GlobalMut<Point>>::new(|sums| _ = sums.into_atomic()).unwrap();
}

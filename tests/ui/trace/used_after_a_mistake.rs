//! Each of the first two types has one mistake. No use of a type adds a second error.

use devcopy::trace::{Trace, Traced};
use devcopy::{DeviceCopy, Global, GlobalMut};

#[derive(DeviceCopy, Trace)]
#[repr(C)]
union Side {
    left: u32,
    right: f32,
}

#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Scale<T> {
    #[device_copy(rename = "by")]
    factor: T,
}

#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Functor<'a> {
    values: GlobalMut<'a, f32>,
    sides: Global<'a, Side>,
    side: Side,
    scale: Scale<f32>,
}

fn main() {
    let _ = Traced::<GlobalMut<Side>>::new(|_| ());
    let _ = Traced::<Functor>::new(|f| f.values.iter_mut().for_each(|mut y| *y *= f.scale.factor));
}

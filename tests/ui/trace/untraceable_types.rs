//! Each error says what to do about a type that a kernel in Rust cannot use.

use devcopy::trace::{Trace, Traced};
use devcopy::{Context, DeviceCopy, DevicePtr, Global, GlobalMut, Kernel};

#[derive(DeviceCopy)]
#[repr(C)]
struct Forgotten {
    value: f32,
}

#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Row<'a> {
    cells: Global<'a, f32>,
}

fn functor(context: &Context) {
    let _ = Kernel::<Forgotten>::trace(context, |_| ());
}

fn element() {
    let _ = Traced::<GlobalMut<Forgotten>>::new(|_| ());
}

fn view_in_an_element() {
    let _ = Traced::<Global<Row>>::new(|rows| _ = rows.get(0));
}

fn bare_pointer() {
    let _ = Traced::<(DevicePtr<f32>, u32)>::new(|_| ());
}

fn main() {}

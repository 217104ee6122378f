//! The cases beside this folder, each with its mistake mended.

use devcopy::{Context, DeviceCopy, Global, GlobalMut, Kernel, Queue, UnsafeKernel};

#[derive(DeviceCopy)]
#[repr(C)]
struct Scale<'a> {
    x: Global<'a, f32>,
    y: GlobalMut<'a, f32>,
    count: i32,
}

fn load(context: &Context) {
    let _ = UnsafeKernel::<(i32,)>::existing(context, "", "scale");
    // SAFETY: an empty source has no kernel that could do wrong.
    let _ = unsafe { Kernel::<(i32,)>::existing(context, "", "scale") };
}

fn launch<'a>(
    kernel: &Kernel<Scale<'a>>,
    queue: &Queue,
    x: Global<'a, f32>,
    y: GlobalMut<'a, f32>,
) {
    let _ = kernel.launch(queue, 1, Scale { count: 1, y, x });
}

fn main() {
    let _ = (load, launch);
}

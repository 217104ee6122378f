use devcopy::{DeviceCopy, Global, GlobalMut, Kernel, Queue};

#[derive(DeviceCopy)]
#[repr(C)]
struct Scale<'a> {
    x: Global<'a, f32>,
    y: GlobalMut<'a, f32>,
    count: i32,
}

fn launch<'a>(
    kernel: &Kernel<Scale<'a>>,
    queue: &Queue,
    x: Global<'a, f32>,
    y: GlobalMut<'a, f32>,
) {
    let _ = kernel.launch(queue, 1, Scale { x, y });
}

fn main() {}

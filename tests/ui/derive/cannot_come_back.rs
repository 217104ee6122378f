use devcopy::{DeviceCopy, DevicePtr, Global, Unpack};

#[derive(DeviceCopy, Unpack)]
#[repr(C)]
struct Answer<'a> {
    view: Global<'a, f32>,
    pointer: DevicePtr<'a, f32>,
    #[device_ignore]
    started: std::time::Instant,
}

fn main() {}

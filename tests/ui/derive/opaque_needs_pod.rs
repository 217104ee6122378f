use devcopy::{DeviceCopy, DevicePtr};

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Padded(u8, u32);

#[derive(DeviceCopy)]
#[repr(C)]
struct Arguments<'a> {
    #[device_copy(opaque)]
    value: Padded,
    #[device_copy(opaque)]
    flags: DevicePtr<'a, bool>,
}

#[derive(DeviceCopy)]
#[device_copy(opaque)]
#[repr(C)]
struct Whole(u8, u32);

fn main() {}

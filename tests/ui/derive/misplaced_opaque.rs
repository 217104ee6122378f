use devcopy::DeviceCopy;

#[derive(DeviceCopy)]
#[repr(C)]
struct Both {
    #[device_ignore]
    #[device_copy(opaque)]
    secret: u32,
}

#[derive(DeviceCopy)]
#[repr(u8)]
enum Choice {
    #[device_copy(opaque)]
    Some(u8),
}

fn main() {}

use devcopy::DeviceCopy;

#[derive(DeviceCopy)]
#[device_ignore]
#[repr(u8)]
enum Shape {
    #[device_ignore]
    Point,
    Circle(#[device_ignore(always)] f32),
}

#[derive(DeviceCopy)]
#[repr(C)]
union Bits {
    #[device_ignore]
    real: f32,
}

fn main() {}

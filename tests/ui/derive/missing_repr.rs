use devcopy::DeviceCopy;

#[derive(DeviceCopy)]
struct Point(u8, u32);

#[derive(DeviceCopy)]
#[repr(packed)]
struct Tight(u8, u32);

#[derive(DeviceCopy)]
enum Mode {
    Fast,
}

#[derive(DeviceCopy)]
union Bits {
    real: f32,
}

fn main() {}

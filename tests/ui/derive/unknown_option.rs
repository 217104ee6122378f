use devcopy::DeviceCopy;

#[derive(DeviceCopy)]
#[device_copy(rename = "point")]
#[repr(C)]
struct Point(f32);

#[derive(DeviceCopy)]
#[repr(C)]
struct Line(#[device_copy(crate = devcopy)] f32);

fn main() {}

use devcopy::DeviceCopy;

#[derive(DeviceCopy)]
#[device_copy(c_name = "Point; int x")]
#[repr(C)]
struct Point<T> {
    #[device_copy(c_name = "position.x")]
    x: T,
}

fn main() {}

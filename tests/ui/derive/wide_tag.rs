use devcopy::DeviceCopy;

#[derive(DeviceCopy)]
#[repr(u128)]
enum Huge {
    Only,
}

fn main() {}

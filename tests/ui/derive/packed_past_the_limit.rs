use devcopy::DeviceCopy;

#[derive(DeviceCopy, Clone, Copy)]
#[repr(C, align(64))]
struct Line(u8);

#[derive(DeviceCopy)]
#[repr(C, packed(32))]
struct Loose {
    lines: [Line; 1],
}

fn main() {}

use devcopy::DeviceCopy;

#[derive(DeviceCopy)]
#[repr(C)]
struct Functor {
    thirteen: (u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8),
}

fn main() {}

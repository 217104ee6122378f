use devcopy::{ArgBlock, DeviceCopy};

#[derive(DeviceCopy)]
#[repr(C)]
struct Holder<T> {
    value: T,
}

fn main() {
    ArgBlock::new().push(&Holder {
        value: String::new(),
    });
}

use devcopy::{DeviceCopy, Unpack};

#[derive(DeviceCopy, Unpack)]
#[repr(C)]
union Flag {
    byte: u8,
    set: bool,
}

fn main() {}

//! Both derives meet the mistake, before the option that says where the library is. The mistake is
//! reported once, and no use of the type adds a second error.

extern crate devcopy as renamed;
// From here on, `::devcopy` is not the library.
extern crate std as devcopy;

use renamed::{ArgBlock, DeviceCopy, Unpack, unpack};

#[derive(DeviceCopy, Unpack, Clone, Copy)]
#[device_copy(rename = "metres", crate = renamed)]
#[repr(C)]
struct Metres<T>(T);

#[derive(DeviceCopy, Unpack)]
#[device_copy(crate = renamed)]
#[repr(C)]
union Bits {
    metres: Metres<f32>,
    raw: u32,
}

fn main() {
    ArgBlock::new().push(&Metres(1.0_f32));
    let _ = unpack::<(Metres<f32>, Bits)>(&[]);
}

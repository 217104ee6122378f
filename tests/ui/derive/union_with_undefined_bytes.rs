use devcopy::{DeviceCopy, DevicePtr};

#[derive(DeviceCopy)]
#[repr(C)]
union Short {
    wide: u32,
    narrow: u8,
}

#[derive(DeviceCopy)]
#[repr(C)]
union Padded {
    wide: u64,
    pair: (u8, u32),
}

#[derive(DeviceCopy)]
#[repr(C)]
union Pointing<'a> {
    wide: u64,
    pointer: DevicePtr<'a, f32>,
}

fn main() {}

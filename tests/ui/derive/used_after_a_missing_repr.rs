//! Each type has one mistake. No use of a type adds a second error.

use devcopy::{ArgBlock, DeviceCopy, Dialect, Unpack, declare, unpack};

#[derive(DeviceCopy, Unpack, Clone, Copy)]
struct Pair<T: Copy, const N: usize = 1>(T, [T; N]);

#[derive(DeviceCopy, Unpack)]
enum Mode {
    Fast,
    Careful(u8),
}

#[derive(DeviceCopy, Unpack)]
#[repr(C)]
struct Settings {
    modes: [Mode; 2],
}

/// The derives evaluate the layout of a union's fields at once.
#[derive(DeviceCopy, Unpack)]
#[repr(C)]
union Bits {
    pair: Pair<u32>,
    wide: u64,
}

fn main() {
    ArgBlock::new().push(&Pair(1_u8, [2]));
    declare::<Settings>(Dialect::Cuda);
    let _ = unpack::<(Mode, Bits)>(&[]);
}

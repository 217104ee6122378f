//! A kernel could give these a bit pattern that is no value.

use devcopy::trace::{Trace, Traced};
use devcopy::{DeviceCopy, GlobalMut};

#[derive(DeviceCopy, Trace)]
#[repr(u8)]
enum Side {
    Left,
    Right,
}

fn main() {
    let _ = Traced::<GlobalMut<char>>::new(|_| ());
}

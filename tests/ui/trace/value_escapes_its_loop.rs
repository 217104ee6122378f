//! The index has no value after the loop.

use devcopy::GlobalMut;
use devcopy::trace::{Traced, repeat, val};

fn main() {
    Traced::<GlobalMut<u32>>::new(|y| {
        let mut last = val(0);
        repeat(y.len(), |index| last = index);
    })
    .unwrap();
}

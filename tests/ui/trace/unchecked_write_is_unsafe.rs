//! Nothing keeps this in bounds.

use devcopy::GlobalMut;
use devcopy::trace::{Traced, global_id};

fn main() {
    Traced::<GlobalMut<u32>>::new(|y| {
        y.set_unchecked(global_id(0), 1);
    })
    .unwrap();
}

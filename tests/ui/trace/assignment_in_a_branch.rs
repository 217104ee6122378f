//! The host would assign once, whatever the condition.

use devcopy::GlobalMut;
use devcopy::trace::{Traced, when};

fn main() {
    Traced::<GlobalMut<u32>>::new(|y| {
        y.iter_mut().for_each(|mut y| when(y.eq(0), || *y += 1));
    })
    .unwrap();
}

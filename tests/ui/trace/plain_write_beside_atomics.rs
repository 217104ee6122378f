//! A shared view may alias another, so it has no plain access.

use devcopy::GlobalShared;
use devcopy::trace::Traced;

fn main() {
    Traced::<GlobalShared<u32>>::new(|y| {
        y.set(0, y.get(1));
    })
    .unwrap();
}

//! A `GlobalOut` cannot be read, not even one's own part.

use devcopy::GlobalOut;
use devcopy::trace::Traced;

fn main() {
    Traced::<GlobalOut<u32>>::new(|y| {
        y.whole().for_each(|y| y.set(0, y.get(1)));
    })
    .unwrap();
}

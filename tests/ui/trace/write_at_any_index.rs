//! Every work-item would write element 0.

use devcopy::GlobalMut;
use devcopy::trace::Traced;

fn main() {
    Traced::<GlobalMut<u32>>::new(|y| {
        y.set(0, 1);
    })
    .unwrap();
}

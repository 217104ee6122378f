//! A neighbour may be writing the element that is read.

use devcopy::GlobalMut;
use devcopy::trace::Traced;

fn main() {
    Traced::<GlobalMut<u32>>::new(|y| {
        let first = y.get(0);
        y.iter_mut().for_each(|mut y| *y = first);
    })
    .unwrap();
}

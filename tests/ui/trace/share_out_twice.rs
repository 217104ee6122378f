//! One work-item's row holds another's element.

use devcopy::GlobalMut;
use devcopy::trace::Traced;

fn main() {
    Traced::<GlobalMut<u32>>::new(|y| {
        y.iter_mut().for_each(|mut y| *y += 1);
        y.grid(4).rows().for_each(|row| row.set(0, 1));
    })
    .unwrap();
}

//! Another thread records nothing.

use devcopy::GlobalMut;
use devcopy::trace::Traced;

fn main() {
    Traced::<GlobalMut<u32>>::new(|y| {
        let len = y.len();
        std::thread::spawn(move || drop(len + 1));
    })
    .unwrap();
}

//! Work-items would arrive different numbers of times.

use devcopy::GlobalMut;
use devcopy::trace::{Traced, repeat};

fn main() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        repeat(group.local(), |i| drop(group.share([i]).barrier(group)));
    })
    .unwrap();
}

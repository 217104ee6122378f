//! Going back to writing takes a barrier.

use devcopy::GlobalMut;
use devcopy::trace::{Traced, val};

fn main() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let all = group.share([val(1)]).barrier(group);
        all.set(0, val(2));
    })
    .unwrap();
}

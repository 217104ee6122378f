//! The pairs of two passes overlap.

use devcopy::GlobalMut;
use devcopy::trace::{Traced, val};

fn main() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let all = group.share([val(1); 2]).barrier(group);
        all.pairs(group, 1).set(0, val(2));
        all.pairs(group, 2).set(1, val(3));
    })
    .unwrap();
}

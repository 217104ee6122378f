//! The slot has an owner again.

use devcopy::GlobalMut;
use devcopy::trace::{Traced, val};

fn main() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let all = group.share([val(1); 2]).barrier(group);
        let pairs = all.pairs(group, 1);
        pairs.set(0, all.get(3));
    })
    .unwrap();
}

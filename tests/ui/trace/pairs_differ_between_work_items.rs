//! Pairs with different masks overlap.

use devcopy::GlobalMut;
use devcopy::trace::{Traced, val};

fn main() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let mask = group.local();
        group.share([val(1); 2]).barrier(group).pairs(group, mask);
    })
    .unwrap();
}

//! Others may be reading by now.

use devcopy::GlobalMut;
use devcopy::trace::{Traced, val};

fn main() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let own = group.share([val(1)]);
        let all = own.barrier(group);
        own.set(0, all.get(1));
    })
    .unwrap();
}

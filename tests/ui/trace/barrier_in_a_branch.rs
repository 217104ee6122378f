//! Only one work-item would arrive.

use devcopy::GlobalMut;
use devcopy::trace::{Traced, val, when};

fn main() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        when(group.local().eq(0), || {
            drop(group.share([val(1)]).barrier(group))
        });
    })
    .unwrap();
}

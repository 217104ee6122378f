//! Until the barrier there is no reader.

use devcopy::GlobalMut;
use devcopy::trace::{Reader, Traced};

fn main() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let own = group.share([group.local()]);
        Reader::get(&own, 0);
    })
    .unwrap();
}

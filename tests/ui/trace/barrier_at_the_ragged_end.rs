//! Work-items past the end of the buffer would not arrive.

use devcopy::Global;
use devcopy::trace::Traced;

fn main() {
    Traced::<Global<u32>>::in_groups([8], |x, group| {
        x.iter().for_each(|x| drop(group.share([x]).barrier(group)));
    })
    .unwrap();
}

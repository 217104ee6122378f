//! A loop with barriers takes a `Uniform` count.

use devcopy::GlobalMut;
use devcopy::trace::Traced;

fn main() {
    Traced::<GlobalMut<u32>>::in_groups([8], |y, group| {
        group.fold(y.len() - group.local(), (), |group, (), i| {
            drop(group.share([i]).barrier(group))
        });
    })
    .unwrap();
}

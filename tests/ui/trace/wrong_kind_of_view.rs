//! Each method is for another kind of view, and the error says what to do.

use devcopy::trace::Traced;
use devcopy::{Global, GlobalMut, GlobalNdMut, GlobalOut, GlobalShared};

fn main() {
    _ = Traced::<Global<u32>>::new(|x| _ = x.iter_mut());
    _ = Traced::<GlobalMut<u32>>::new(|y| _ = y.iter());
    _ = Traced::<GlobalMut<u32>>::new(|y| _ = y.fetch_add(0, 1));
    _ = Traced::<GlobalMut<u32>>::new(|y| _ = y.fetch_max(0, 1));
    _ = Traced::<GlobalOut<u32>>::new(|y| _ = y.into_atomic());
    _ = Traced::<GlobalShared<u32>>::new(|y| _ = y.grid(2));
    _ = Traced::<GlobalNdMut<u32, 2>>::new(|y| _ = y.along(0, [0, 0]));
    _ = Traced::<(Global<u32>, f32)>::new(|(x, index)| _ = x.get(index));
}

//! num-complex's `Complex`.

use num_complex::Complex;

use super::record::record;
use crate::layout::Param;

// SAFETY: these are all the fields, and they are public.
record!(unsafe impl[T] Complex<T> as Record Complex[Param::of::<T>("T")] { re: T, im: T });

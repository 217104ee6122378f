//! `DeviceCopy` and `Unpack` for the types of other crates, each behind the feature of its name.

#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "num-complex")]
mod num_complex;
mod record;

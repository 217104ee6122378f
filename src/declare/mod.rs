//! Descriptions to C text. Everything here is a pure function.

mod dialect;
pub(crate) mod entry;
pub(crate) mod fingerprint;
pub(crate) mod header;
pub(crate) mod manifest;
pub(crate) mod names;
pub(crate) mod signature;
pub(crate) mod table;
mod types;

use alloc::string::{String, ToString};

pub use dialect::Dialect;
pub use header::Header;
pub use manifest::Stale;
pub use table::layout_table;
pub(crate) use table::{Columns, rust_name};
pub(crate) use types::Declarations;

use crate::layout::DeviceCopy;

/// C declarations of `T` and all that it holds or points to, with assertions on their layout.
///
/// The text needs no header. The device compiler checks the size and alignment of each struct and
/// the offset and type of each field, so a program that builds agrees with Rust.
///
/// ```
/// use devcopy::{DeviceCopy, Dialect, declare};
///
/// #[derive(DeviceCopy)]
/// #[repr(C)]
/// struct Ramp {
///     start: f32,
///     steps: u64,
/// }
///
/// assert!(declare::<Ramp>(Dialect::OpenCl).contains("ulong steps;"));
/// assert!(declare::<Ramp>(Dialect::Cuda).contains("unsigned long long steps;"));
/// ```
///
/// # Names
///
/// | In Rust | In C |
/// |---|---|
/// | `Ramp` | `Ramp` |
/// | `Grid<f32, 3>` | `Grid_f32_3` |
/// | a second type called `Params` | `Params_2` |
/// | field `0` of a tuple struct | `_0` |
/// | a word that either dialect reserves, such as `local` or `class` | `local_`, `class_` |
/// | `größe` | `gr_u00f6_u00dfe` |
pub fn declare<T: DeviceCopy>(dialect: Dialect) -> String {
    Declarations::new(dialect, &[T::LAYOUT]).to_string()
}

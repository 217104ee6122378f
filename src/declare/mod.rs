//! Turns the descriptions of Rust types into C text.
//!
//! Everything here is a pure function. Nothing runs a compiler or judges C that others wrote, which
//! is the job of [`check`](crate::check).
//!
//! | Module | Writes |
//! |---|---|
//! | [`types`] | The declarations of a set of types, with assertions on their layout. |
//! | [`entry`], [`aliases`] | The text that goes before the source of a functor kernel. |
//! | [`code`], [`tokens`] | The device code of types, with C names in place of the Rust names. |
//! | [`math`] | The header `<devcopy/math.h>`. |
//! | [`signature`] | The parameters and the prototype of an existing kernel. |
//! | [`image`] | The types of images, in OpenCL C and in Rust. |
//! | [`header`], [`manifest`] | Files that are exported for builds ahead of time. |
//! | [`fingerprint`], [`marker`] | Hashes of layouts, and the kernels that put them in a binary. |
//! | [`names`], [`reserved`] | C identifiers for Rust names. |
//! | [`quiet`] | The pragmas that keep generated text from causing warnings. |
//! | [`table`], [`columns`], [`mod@rust_name`] | Tables of layouts, for people to read. |

mod aliases;
mod code;
mod columns;
mod dialect;
pub(crate) mod entry;
pub(crate) mod fingerprint;
pub(crate) mod header;
pub(crate) mod image;
pub(crate) mod label;
pub(crate) mod manifest;
pub(crate) mod marker;
pub(crate) mod math;
pub(crate) mod names;
pub(crate) mod quiet;
pub(crate) mod reserved;
mod rust_name;
pub(crate) mod signature;
mod table;
pub(crate) mod tokens;
mod types;

use alloc::string::{String, ToString};

pub(crate) use columns::Columns;
pub use dialect::Dialect;
pub use header::Header;
pub use manifest::Stale;
pub(crate) use rust_name::{pixel_name, rust_name};
pub use table::layout_table;
pub(crate) use types::Declarations;

use crate::layout::DeviceCopy;

/// Returns the C declarations of `T` and of every type that `T` holds or points to.
///
/// The text needs no header. It asserts the size and alignment of each struct and the offset and
/// type of each field, so a program that builds agrees with Rust.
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

//! Turns a CUDA or OpenCL file into Rust for [devcopy]: a signature for each kernel, the types that
//! the kernels reach, and a function that loads them all with one build.
//!
//! The command `devcopy-import` writes a file that can be checked in. This library does the same
//! from a build script:
//!
//! ```no_run
//! // build.rs
//! use devcopy_import::{Error, Import};
//!
//! fn main() -> Result<(), Error> {
//!     Import::new().file("kernels/nbody.cu").nvcc([80, 90]).build("nbody.rs")
//! }
//! ```
//!
//! The crate then has `mod nbody { include!(concat!(env!("OUT_DIR"), "/nbody.rs")); }`, and calls
//! `nbody::Kernels::load(&context)`.
//!
//! The importer parses no C. It reads the debug data of a compiler: Clang for OpenCL C, and NVRTC
//! or nvcc for CUDA C++. Nor is it trusted, as devcopy checks its output like any other signature.

// A file goes through these steps, which `generate.rs` runs:
//
// 1. `sources` finds the headers that the file includes, and `embed` arranges them for a load.
// 2. `read` has a compiler describe the kernels and their C types.
// 3. `lower` chooses a Rust type and a name for each, in the terms of `model`.
// 4. `binary` has nvcc build the file with its checks, if the user has asked for that.
// 5. `emit` prints the Rust, and `bindings` writes or checks the files.

#![warn(missing_debug_implementations)]

mod binary;
mod bindings;
mod built_in;
mod embed;
mod emit;
mod error;
#[cfg(fuzzing)]
mod fuzzing;
mod generate;
mod hints;
mod import;
mod lower;
mod model;
mod names;
mod read;
mod repeat;
mod sources;
mod tool;

pub use bindings::{Bindings, Kernel, Skipped};
pub use devcopy::Dialect;
pub use error::Error;
#[cfg(fuzzing)]
pub use fuzzing::Hooks;
pub use import::Import;

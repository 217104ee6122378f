//! Tells whether device code has variables, and who can write them.
//!
//! A wrong [`Variables::None`] would leave conflicting launches unordered, so whatever cannot be
//! told counts as [`Variables::Writable`]. The answer is read from PTX or from the symbols of
//! machine code. `opencl/variables.rs` asks the drivers that give neither.

#[cfg(feature = "cuda")]
mod machine_code;
mod ptx;
mod symbols;
#[cfg(all(test, feature = "cuda"))]
mod tests;

#[cfg(feature = "cuda")]
pub(super) use machine_code::of_cuda_binary;
pub(super) use ptx::of_ptx;
#[cfg(feature = "cuda")]
pub(super) use ptx::{Constness, internal_variables, of_described_ptx};
pub(crate) use symbols::{is_open_to_host, is_same_variable};

/// The state that a program keeps between launches. A later variant needs more ordering.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
)]
pub(crate) enum Variables {
    /// Kernels use no variable, or only data that cannot change.
    None,
    /// Kernels only read variables, which the host may write.
    ReadOnly,
    /// Kernels may write variables.
    #[default]
    Writable,
}

impl Variables {
    /// What is left of the state if the host has no access to the variables.
    pub fn without_host(self) -> Self {
        match self {
            Self::ReadOnly => Self::None,
            other => other,
        }
    }
}

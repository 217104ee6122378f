//! Checks what a reader of debug data has found.

#[path = "types.rs"]
mod types;

use devcopy::__import::Described;

/// Follows the types of all kernels, and returns all that has been found as text.
pub fn checked(described: &Described) -> String {
    let kernels = described.kernels.iter();
    let parameters = kernels.flat_map(|it| it.parameters.iter().flatten().chain(&it.tiles));
    types::follow_all(&described.description, &Vec::from_iter(parameters.cloned()));
    format!("{described:?}")
}

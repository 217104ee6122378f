// Written by devcopy-import. Do not edit.

/// The kernels of `make.cl`.
pub mod make;
/// The kernels of `use.cl`.
pub mod r#use;

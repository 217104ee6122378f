//! Lets the fuzz targets call the readers that decide how a CUDA kernel is launched.

use std::collections::BTreeSet;

use super::{early_start, grid_sync};
use crate::check::fuzzing::Hooks;

impl Hooks {
    /// The kernels that wait for the kernel ahead of them before they do anything else.
    pub fn waiting_kernels(ptx: &[u8]) -> Vec<String> {
        early_start::waiting_kernels(ptx)
    }

    /// The symbols that synchronise their whole grid.
    pub fn cooperative_kernels(binary: &[u8]) -> BTreeSet<String> {
        grid_sync::cooperative_kernels(binary).into_iter().collect()
    }
}

//! Kernels with ordinary parameters, and the checks on their signatures.

//! `<devcopy/math.h>` means the same in both dialects: what plain Rust computes.
//!
//! A build takes far longer than a launch, so each kernel here covers many names.

mod cases;
mod lanes;
mod lookup;
mod numbers;
mod printing;
mod sub_groups;

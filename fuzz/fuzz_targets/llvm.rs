//! Checks the importer's reader of LLVM's IR.

#![no_main]

#[path = "common/described.rs"]
mod described;
#[path = "common/line_ends.rs"]
mod line_ends;

use devcopy_import::Hooks;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let ir = String::from_utf8_lossy(bytes);
    line_ends::assert_ignores_line_ends(&ir, |ir| described::checked(&Hooks::read_llvm(ir)));
});

//! Checks the reader of LLVM's bitcode.

#![no_main]

use devcopy::Hooks;

libfuzzer_sys::fuzz_target!(|binary: &[u8]| {
    // Bitcode says where it ends, so what lies around it changes nothing.
    if let Some(count) = Hooks::count_records(binary) {
        let wrapped = [b"head", binary, b"tail"].concat();
        assert_eq!(Hooks::count_records(&wrapped), Some(count));
    }
});

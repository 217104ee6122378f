//! Checks the importer's comparison of stored Rust with the Rust that it would write now.

#![no_main]

use devcopy_import::Hooks;

libfuzzer_sys::fuzz_target!(|stored: &str| {
    match Hooks::difference(stored, stored) {
        Some(reason) => assert_eq!(reason, "is not valid Rust"),
        None => assert!(Hooks::difference(stored, &format!("{stored}\nstruct New;")).is_some()),
    }
});

//! Checks the importer's comparison of stored Rust with the Rust that it would write now.

#![no_main]

use std::panic;

use devcopy_import::Hooks;

/// Lets the importer catch the formatter's panics. One that it does not catch still fails the run.
fn let_formatter_unwind() {
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !info
            .location()
            .is_some_and(|it| it.file().contains("prettyplease"))
        {
            abort(info);
        }
    }));
}

fn check(stored: &str) {
    match Hooks::difference(stored, stored) {
        Some(reason) => assert_eq!(reason, "is not valid Rust"),
        None => assert!(Hooks::difference(stored, &format!("{stored}\nstruct New;")).is_some()),
    }
}

libfuzzer_sys::fuzz_target!(init: let_formatter_unwind(), |stored: &str| check(stored));

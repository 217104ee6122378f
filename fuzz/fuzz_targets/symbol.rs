//! Checks the readers of the names that come from binaries and drivers: mangled symbols, markers
//! and the names of types.

#![no_main]

use devcopy::__import::{Function, type_name};
use devcopy::{DevicePtrMut, Hooks};

type Signature<'a> = (DevicePtrMut<'a, f32>, i32);

/// A marker is for its own symbol, and for no other.
fn check_marker(symbol: &str) {
    let marker = Hooks::marker::<Signature>(symbol);
    assert!(Hooks::is_marker_for(&marker, symbol));
    assert!(!Hooks::is_marker_for(&marker, &format!("_{symbol}")));
    assert!(!Hooks::is_marker_for(symbol, symbol));
}

/// Whatever C calls something, its name in Rust is one word.
fn check_rust_names(path: &str) {
    for name in devcopy_import::Hooks::rust_names(path) {
        let is_allowed = |it: char| !it.is_ascii() || it.is_ascii_alphanumeric() || it == '_';
        assert!(
            name.starts_with(|first: char| !first.is_ascii_digit()),
            "{name}"
        );
        assert!(name.chars().all(is_allowed), "{name}");
    }
}

libfuzzer_sys::fuzz_target!(|symbol: &str| {
    check_marker(symbol);
    check_rust_names(symbol);
    let function = Function::read(symbol).map(|function| function.path);
    for path in function.iter().chain(&type_name(symbol)) {
        check_rust_names(path);
    }
    for found in Hooks::found_by_name(symbol) {
        assert_eq!(found.as_deref(), Some(symbol));
    }
    assert!(Hooks::may_have_signature::<Signature>(symbol) || symbol.contains("_Z"));
    assert!(Hooks::is_open_to_host(symbol) || symbol.starts_with(['_', '$']));
    assert!(Hooks::is_same_variable(symbol, symbol));

    let base = Hooks::reported_base(symbol);
    assert!(base.ends_with('*') || !base.split(' ').any(|word| word == "const"));
});

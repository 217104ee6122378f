//! Mistakes that must not compile, with their messages, and odd code that must.
//!
//! The messages are those of one Rust release. `TRYBUILD=overwrite cargo test --test ui` renews them.

#[test]
fn ui() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/*/*.rs");
    // With a passing case trybuild builds, and does not only check, so constants are evaluated.
    cases.pass("tests/ui/*/pass/*.rs");
}

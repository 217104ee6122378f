//! Mistakes that must not compile, with their messages, and odd code that must.
//!
//! The messages are those of one Rust release. `TRYBUILD=overwrite cargo test --test ui` renews
//! them.

#[test]
#[rustversion::attr(not(stable(1.95)), ignore = "the messages are those of Rust 1.95")]
fn ui() {
    let cases = trybuild::TestCases::new();
    for topic in std::fs::read_dir("tests/ui")
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if topic.ends_with("trace") && !cfg!(feature = "trace") {
            continue;
        }
        cases.compile_fail(topic.join("*.rs"));
        // With a passing case trybuild builds, and does not only check, so constants are evaluated.
        cases.pass(topic.join("pass/*.rs"));
    }
}

//! Checks the readers of the lines that compilers write: logs, and nvcc's lists of dependencies.

#![no_main]

#[path = "common/line_ends.rs"]
mod line_ends;

use std::path::{Component, Path};

use devcopy::Hooks;
use devcopy_import::Hooks as Importer;
use line_ends::assert_ignores_line_ends;

/// Reordering, renumbering and advice lose nothing of `log`.
fn check_rewriting(log: &str) {
    let sorted_words = |log: &str| {
        let mut words = Vec::from_iter(log.split_whitespace().map(String::from));
        words.sort();
        words
    };
    assert_eq!(sorted_words(&Hooks::errors_first(log)), sorted_words(log));
    assert!(Hooks::with_advice(log).ends_with(log));

    // The log is also the text that has the `#line` directives.
    let renumbered = Hooks::renumber(log, "a", log);
    assert_eq!(renumbered.split('\n').count(), log.lines().count().max(1));
}

fn check_answers(text: &str) {
    let answers = Hooks::logged_answers(&format!("error: 'struct devcopy_answer' {text}"));
    assert!(answers.len() <= text.matches(")[").count() + text.matches(", ").count());
    assert!(
        Hooks::missing_members(text)
            .iter()
            .all(|name| text.contains(name))
    );
}

fn check_dependencies(rule: &str) {
    let is_plain = |path: &Path| path.components().all(|part| part != Component::CurDir);
    let paths = Importer::prerequisites(rule);
    assert!(
        paths
            .iter()
            .all(|path| path.is_absolute() && is_plain(path))
    );
    assert_ignores_line_ends(rule, Importer::prerequisites);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let log = String::from_utf8_lossy(bytes);
    check_rewriting(&log);
    check_answers(&log);
    check_dependencies(&log);
    assert_ignores_line_ends(&log, Hooks::errors_first);
    assert_ignores_line_ends(&log, Hooks::logged_answers);
    assert_ignores_line_ends(&log, Hooks::blames_generated_text);
    assert_ignores_line_ends(&log, Hooks::implicit_headers);
    assert_ignores_line_ends(&log, |log| Importer::blamed_files(log, "devcopy_root"));
});

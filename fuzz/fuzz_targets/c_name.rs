//! Checks that text which is accepted as a C name cannot inject anything else into a source.

#![no_main]

use devcopy::__private::{is_identifier, is_type_name};

fn is_word_char(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Removes everything in angle brackets from `name`, and asserts that the brackets are balanced.
fn without_template_arguments(name: &str) -> String {
    let mut outside = String::new();
    let mut depth = 0_usize;
    for letter in name.chars() {
        match letter {
            '<' => depth += 1,
            '>' => depth = depth.checked_sub(1).expect("a bracket closes nothing"),
            _ if depth == 0 => outside.push(letter),
            _ => {}
        }
    }
    assert_eq!(depth, 0);
    outside
}

fn check_type_name(text: &str) {
    let is_allowed = |letter| is_word_char(letter) || ":<>, *-".contains(letter);
    assert!(text.chars().all(is_allowed));
    assert!(!text.replace("::", "").contains(':'));

    let path = ["struct ", "union ", "enum ", "::"]
        .iter()
        .find_map(|prefix| text.strip_prefix(prefix))
        .unwrap_or(text);
    let path = without_template_arguments(path);
    assert!(path.split("::").all(is_identifier));
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let has_valid_start = text.starts_with(|first: char| !first.is_ascii_digit());
    let is_one_word = has_valid_start && text.chars().all(is_word_char);
    assert_eq!(is_identifier(text), is_one_word);
    if is_type_name(text) {
        check_type_name(text);
    } else {
        assert!(!is_identifier(text));
    }
});

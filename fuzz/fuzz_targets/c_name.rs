//! Text that passes for a C name can do nothing else in a source.

#![no_main]

use devcopy::__private::{is_identifier, is_type_name};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let starts_well = text.starts_with(|first: char| !first.is_ascii_digit());
    assert_eq!(
        is_identifier(text),
        starts_well && text.chars().all(is_word)
    );
    assert!(is_type_name(text) || !is_identifier(text));
    if !is_type_name(text) {
        return;
    }
    assert!(
        text.chars()
            .all(|letter| is_word(letter) || ":<>, *-".contains(letter))
    );
    assert!(!text.replace("::", "").contains(':'));

    let name = ["struct ", "union ", "enum ", "::"]
        .iter()
        .find_map(|start| text.strip_prefix(start));
    let (mut outside, mut depth) = (String::new(), 0_usize);
    for letter in name.unwrap_or(text).chars() {
        match letter {
            '<' => depth += 1,
            '>' => depth = depth.checked_sub(1).expect("a bracket closes nothing"),
            _ if depth == 0 => outside.push(letter),
            _ => {}
        }
    }
    assert_eq!(depth, 0);
    assert!(outside.split("::").all(is_identifier));
});

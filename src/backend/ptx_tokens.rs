//! Splits PTX into tokens, for the code that follows its calls and its variables.

use std::iter;

/// The directives that end with their line. All others end in a semicolon or a brace.
pub(super) const LINE_DIRECTIVES: [&str; 10] = [
    ".version",
    ".target",
    ".address_size",
    ".file",
    ".loc",
    ".section",
    ".b8",
    ".b16",
    ".b32",
    ".b64",
];

/// Splits `text` into names, directives, numbers, punctuation and line breaks. Comments, strings
/// and the line breaks before the first word are left out.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$%".contains(byte);
    let mut rest = text;
    let all = iter::from_fn(move || {
        loop {
            let word_end =
                |start: usize| start + rest.bytes().skip(start).take_while(is_letter).count();
            let end_of = |start: usize, mark: &str| {
                rest[start..]
                    .find(mark)
                    .map_or(rest.len(), |at| start + at + mark.len())
            };
            let (length, is_token) = match rest.as_bytes() {
                [] => return None,
                [b'/', b'/', ..] => (rest.find('\n').unwrap_or(rest.len()), false),
                [b'/', b'*', ..] => (end_of(2, "*/"), false),
                [b'"', ..] => (end_of(1, "\""), false),
                // A part of a qualifier, as in `.L1::evict_last`.
                [b':', b':', ..] => (word_end(2), false),
                [first, ..] if *first == b'.' || is_letter(first) => (word_end(1), true),
                [first, ..] if *first == b'\n' || first.is_ascii_punctuation() => (1, true),
                _ => (rest.chars().next()?.len_utf8(), false),
            };
            let token;
            (token, rest) = rest.split_at(length);
            if is_token {
                return Some(token);
            }
        }
    });
    all.skip_while(|&token| token == "\n")
}

/// Whether `token` names a register, a variable, a parameter, a function or an instruction.
pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic() || "_$%".contains(first))
}

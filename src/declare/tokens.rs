//! Splits C text into tokens, so that some of them can be replaced. Any text is accepted.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use super::names::is_identifier_char;

/// A text and its tokens. `Display` writes the text with the replacements, and keeps its lines.
pub(super) struct Tokens<'a> {
    text: &'a str,
    /// The place of each token. Comments and white space lie between the places.
    places: Vec<Range<usize>>,
    /// The index of the token that closes each `[` and `(`.
    closings: BTreeMap<usize, usize>,
    replacements: BTreeMap<usize, String>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let is_in_word = |letter: char| is_identifier_char(letter) || letter.is_alphanumeric();
        let mut places: Vec<Range<usize>> = Vec::new();
        let mut closings = BTreeMap::new();
        let mut open_brackets = Vec::new();
        let mut start = 0;
        while let Some(first) = text[start..].chars().next() {
            let (before, rest) = text.split_at(start);
            let len = match first {
                '/' | '"' | '\'' => skip_comment_or_literal(before, rest)
                    .map_or(1, |after| rest.len() - after.len()),
                _ if is_in_word(first) => rest.len() - rest.trim_start_matches(is_in_word).len(),
                _ if rest.starts_with("->") || rest.starts_with("::") => 2,
                _ => first.len_utf8(),
            };
            match first {
                '[' | '(' => open_brackets.push(places.len()),
                ']' | ')' => closings.extend(open_brackets.pop().map(|open| (open, places.len()))),
                _ => {}
            }
            let is_comment = first == '/' && len > 1;
            if !(is_comment || first.is_whitespace() || first == '\\') {
                places.push(start..start + len);
            }
            start += len;
        }
        Self {
            text,
            places,
            closings,
            replacements: BTreeMap::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// The token at `index` as it was written. Past the last token, the result is empty.
    pub fn get(&self, index: usize) -> &'a str {
        let place = self.places.get(index);
        place.map_or("", |place| &self.text[place.clone()])
    }

    /// The index of the token that closes the `[` or `(` at `index`.
    pub fn closing(&self, index: usize) -> Option<usize> {
        self.closings.get(&index).copied()
    }

    /// Puts `text`, which has no line break, in the place of the tokens at `indices`.
    pub fn replace(&mut self, indices: Range<usize>, text: String) {
        let first = indices.start;
        self.replacements
            .extend(indices.map(|index| (index, String::new())));
        self.replacements.insert(first, text);
    }

    pub fn is_replaced(&self, index: usize) -> bool {
        self.replacements.contains_key(&index)
    }
}

impl fmt::Display for Tokens<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut written = 0;
        for (&index, replacement) in &self.replacements {
            let place = &self.places[index];
            write!(f, "{}{replacement}", &self.text[written..place.start])?;
            written = place.end;
        }
        f.write_str(&self.text[written..])
    }
}

/// If `text` starts with a comment or a literal, returns the text after it.
///
/// `before` is the code that precedes `text`, and may end in the prefix of a raw string.
pub(crate) fn skip_comment_or_literal<'a>(before: &str, text: &'a str) -> Option<&'a str> {
    let after = |text: &'a str, end: &str| text.split_once(end).map_or("", |(_, rest)| rest);
    let last_word = before.rsplit(|letter| !is_identifier_char(letter)).next()?;
    let is_raw = ["R", "LR", "uR", "UR", "u8R"].contains(&last_word);
    // An apostrophe inside a number separates digits, as in `1'000`.
    let is_in_number = last_word.starts_with(|first: char| first.is_ascii_digit());
    match text.as_bytes() {
        [b'/', b'/', ..] => Some(&text[text.find('\n').unwrap_or(text.len())..]),
        [b'/', b'*', ..] => Some(after(&text[2..], "*/")),
        [b'"', ..] if is_raw => {
            let (delimiter, contents) = text[1..].split_once('(')?;
            Some(after(contents, &format!("){delimiter}\"")))
        }
        [quote @ (b'"' | b'\''), ..] if !is_in_number => skip_quoted(&text[1..], *quote),
        _ => None,
    }
}

/// Returns the text after the first `quote` that is not escaped. A literal without one, as in
/// `#error don't`, ends before the line feed.
fn skip_quoted(contents: &str, quote: u8) -> Option<&str> {
    let mut is_escaped = false;
    for (position, byte) in contents.bytes().enumerate() {
        if !is_escaped && (byte == quote || byte == b'\n') {
            return Some(&contents[position + usize::from(byte == quote)..]);
        }
        // A backslash continues a line that ends in CRLF too.
        let starts_line_break = byte == b'\r' && contents[position + 1..].starts_with('\n');
        if !starts_line_break {
            is_escaped = !is_escaped && byte == b'\\';
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::skip_comment_or_literal;

    #[test]
    fn a_backslash_continues_a_literal_after_either_line_end() {
        for text in ["\"a\\\nb\";", "\"a\\\r\nb\";"] {
            assert_eq!(skip_comment_or_literal("", text), Some(";"), "{text:?}");
        }
    }
}

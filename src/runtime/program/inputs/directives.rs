//! Finds the directives of one text that can make a compiler look at another file.
//!
//! No condition is evaluated, and block comments and raw strings are not tracked. So every branch
//! counts, as does a directive that only seems to be one. The result may name too much, and never
//! too little.
//!
//! The toolkit's headers run to megabytes, and users' builds are often not optimised. So every pass
//! over a whole text searches for one character, which the standard library does fast in any build.

use std::borrow::Cow;

use crate::declare::names::is_identifier_char;

/// Words that bring something other than a header into the code: the time, or an assembler's file.
/// Each is split before its rarest character.
const VOLATILE_WORDS: [(&str, &str); 4] = [
    ("__TI", "ME__"),
    ("__TI", "MESTAMP__"),
    ("__", "DATE__"),
    (".inc", "bin"),
];

/// The trigraphs for `#` and for a backslash, which only some compilers replace.
const TRIGRAPHS: [(&str, &str); 2] = [("", "??="), ("", "??/")];

/// The starts of the common directives that name neither a header nor a value.
const IDLE_DIRECTIVES: [&str; 6] = ["endif", "else", "pragma", "ifdef", "ifndef", "undef"];

/// The name of a header, without its delimiters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct HeaderName {
    pub name: String,
    pub is_quoted: bool,
}

impl HeaderName {
    /// Reads the `"name"` or `<name>` at the start of `text`.
    pub fn parse(text: &str) -> Option<Self> {
        let is_quoted = text.starts_with('"');
        let rest = text.strip_prefix(['"', '<'])?;
        let (name, _) = rest.split_once(if is_quoted { '"' } else { '>' })?;
        Some(Self {
            name: name.into(),
            is_quoted,
        })
    }
}

/// What one text asks of the preprocessor.
#[derive(Debug, Default)]
pub(super) struct Directives {
    /// The headers that the text includes, or whose existence it tests.
    pub headers: Vec<HeaderName>,
    /// The operands that macros turn into a header's name.
    pub computed: Vec<String>,
    /// What follows each `#define`, one to a line.
    pub definitions: String,
    /// Whether the text may name a header in a way that is not listed here.
    pub is_obscure: bool,
    /// Whether the same headers may give different code at another time.
    pub is_volatile: bool,
}

impl Directives {
    pub fn scan(text: &str) -> Self {
        let text = join_lines(text);
        let mut found = Self {
            is_obscure: TRIGRAPHS.iter().any(|word| contains(&text, *word)),
            is_volatile: VOLATILE_WORDS.iter().any(|word| contains(&text, *word)),
            ..Self::default()
        };
        let hashes = text.match_indices('#');
        let digraphs = text.match_indices('%');
        let digraphs = digraphs.filter(|(start, _)| text[start + 1..].starts_with(':'));
        // Directives overlap only where one lies in another's comment. This keeps the time linear.
        let mut bytes_left = 4 * text.len();
        let mut line = String::new();
        for (start, sign) in hashes.chain(digraphs) {
            let rest = &text[start + if sign == "#" { 1 } else { 2 }..];
            let keyword = rest.trim_ascii_start();
            let is_idle = IDLE_DIRECTIVES.iter().any(|idle| keyword.starts_with(idle));
            if is_idle || !may_start_directive(&text[..start]) {
                continue;
            }
            let bytes = read_line(rest, &mut line);
            let Some(left) = bytes_left.checked_sub(bytes) else {
                found.is_obscure = true;
                break;
            };
            bytes_left = left;
            found.add(line.trim_matches(is_blank));
        }
        found
    }

    /// Whether the text names no header.
    pub fn is_self_contained(&self) -> bool {
        self.headers.is_empty() && self.computed.is_empty() && !self.is_obscure
    }

    /// Notes the directive `line`, which has no `#` and no comments.
    fn add(&mut self, line: &str) {
        let (keyword, operand) = split_identifier(line);
        let operand = operand.trim_start_matches(is_blank);
        match keyword {
            "include" | "include_next" | "import" | "embed" => self.add_header(operand),
            "if" | "elif" => self.add_tests(operand, false),
            "define" => {
                self.definitions.extend([operand, "\n"]);
                let (name, body) = split_identifier(operand);
                self.add_tests(body, is_header_test(name));
            }
            _ => {}
        }
    }

    fn add_header(&mut self, operand: &str) {
        match HeaderName::parse(operand) {
            Some(header) => self.headers.push(header),
            None => self.computed.push(operand.into()),
        }
    }

    /// Notes the operand of each `__has_include` in `text`.
    ///
    /// `is_wrapper` says that `text` defines a macro whose own uses count as such tests.
    fn add_tests(&mut self, mut text: &str, is_wrapper: bool) {
        if !contains(text, ("", "has_")) && !contains(text, ("", "HAS_INCLUDE")) {
            return;
        }
        // Inside a macro with parameters, an operand may be made from the macro's arguments.
        let parameters = text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let parameters = parameters.map_or("", |(list, _)| list);
        let has_parameter = |operand: &str| {
            let mut words = operand.split(|letter| !is_identifier_char(letter));
            let is_parameter = |word| parameters.split(',').any(|name| name.trim() == word);
            words.any(|word| word == "__VA_ARGS__" || (!word.is_empty() && is_parameter(word)))
        };
        let mut previous = "";
        while let Some(start) = text.find(is_identifier_char) {
            let (word, rest) = split_identifier(&text[start..]);
            text = rest;
            if is_header_test(word) && previous != "defined" {
                let call = rest.trim_start().strip_prefix('(');
                match call.and_then(|call| call.split_once(')')) {
                    Some((operand, _)) if is_wrapper && operand.trim() == parameters.trim() => {}
                    Some((operand, after)) if !operand.contains('(') && !has_parameter(operand) => {
                        self.add_header(operand.trim());
                        text = after;
                    }
                    // A macro such as `HAS_INCLUDES` is no test.
                    None if !word.starts_with("__has_") => {}
                    _ => {
                        self.is_obscure = true;
                        return;
                    }
                }
            }
            previous = word;
        }
    }
}

/// Whether `text` holds the word that `start` and `end` make up.
fn contains(text: &str, (start, end): (&str, &str)) -> bool {
    let mut places = text.match_indices(char::from(end.as_bytes()[0]));
    places.any(|(at, _)| text[at..].starts_with(end) && text[..at].ends_with(start))
}

/// Whether `word` is `__has_include` or one of its kin, or a library's macro for it.
fn is_header_test(word: &str) -> bool {
    word.contains("has_include") || word.contains("HAS_INCLUDE") || word == "__has_embed"
}

/// Splits `text` after the identifier or number that it starts with, which may be empty.
pub(super) fn split_identifier(text: &str) -> (&str, &str) {
    let mut rest = text.as_bytes();
    while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_', after @ ..] = rest {
        rest = after;
    }
    text.split_at(text.len() - rest.len())
}

/// Removes each backslash that ends a line, together with the line break.
fn join_lines(text: &str) -> Cow<'_, str> {
    let mut joined = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices('\\') {
        let after = &text[start + 1..];
        if let [b'!'..=u8::MAX, ..] = after.as_bytes() {
            continue;
        }
        let line_end = after.trim_start_matches([' ', '\t']);
        let mut breaks = ["\r\n", "\n", "\r"].iter();
        let Some(next_line) = breaks.find_map(|end| line_end.strip_prefix(end)) else {
            continue;
        };
        // Compilers disagree on whether blanks may follow the backslash.
        if line_end.len() < after.len() && next_line.trim_start().starts_with('#') {
            continue;
        }
        joined += &text[copied..start];
        copied = text.len() - next_line.len();
    }
    match copied {
        0 => text.into(),
        _ => (joined + &text[copied..]).into(),
    }
}

/// Whether some compiler skips `letter` within a line. Clang skips Unicode's spaces, such as the
/// no-break space in text from a web page.
fn is_blank(letter: char) -> bool {
    match letter {
        '\n' | '\r' => false,
        '\0' | '\u{180e}' | '\u{feff}' => true,
        _ => letter.is_whitespace(),
    }
}

/// Whether only blanks, or perhaps a comment, lie between the last line break and the end of
/// `before`.
fn may_start_directive(before: &str) -> bool {
    if before.ends_with('\n') {
        return true;
    }
    let before = before.trim_end_matches(is_blank);
    before.is_empty() || before.ends_with(['\n', '\r']) || before.ends_with("*/")
}

/// Copies the first line of `text` to `line`, with a space for each comment. Returns how many bytes
/// were read.
fn read_line(text: &str, line: &mut String) -> usize {
    line.clear();
    let mut rest = text;
    // The character that ends the literal or the header's name that is being read.
    let mut closer = None;
    loop {
        let mut unread = rest.as_bytes();
        while let [byte, after @ ..] = unread
            && !matches!(byte, b'\n' | b'\r' | b'/' | b'"' | b'<' | b'>')
        {
            unread = after;
        }
        let plain = rest.len() - unread.len();
        *line += &rest[..plain];
        rest = &rest[plain..];
        match (rest.as_bytes(), closer) {
            ([] | [b'\n' | b'\r', ..], _) | ([b'/', b'/', ..], None) => {
                return text.len() - rest.len();
            }
            ([b'/', b'*', ..], None) => {
                rest = rest[2..].split_once("*/").map_or("", |(_, after)| after);
                line.push(' ');
                continue;
            }
            ([byte, ..], Some(end)) if *byte == end => closer = None,
            ([b'"', ..], None) => closer = Some(b'"'),
            ([b'<', ..], None) if expects_header(line) => closer = Some(b'>'),
            _ => {}
        }
        *line += &rest[..1];
        rest = &rest[1..];
    }
}

/// Whether a `<` after `line` opens the name of a header, in which `//` is no comment.
fn expects_header(line: &str) -> bool {
    let line = line.trim_end_matches([' ', '\t', '(']);
    let mut keywords = ["include", "include_next", "import", "embed"].iter();
    keywords.any(|keyword| line.ends_with(keyword))
}

//! Splits a compiler's log into messages, and puts the log in order for a reader.
//!
//! Compilers write the first line of a message in one of three ways:
//!
//! | Compiler | First line |
//! |---|---|
//! | Clang, in most OpenCL drivers | `source:3:9: error: ...` |
//! | PoCL | `error: source:3:9: ...` |
//! | NVRTC | `source(3): error: ...` |

use alloc::string::String;
use alloc::vec::Vec;

/// The names of all files of generated text start with this.
const GENERATED: &str = "devcopy";

/// Clang puts lines that start like this before a message about an included file.
const INCLUDED_FROM: &str = "In file included from ";

/// The words that follow the place in a message's first line.
const SEVERITIES: [(&str, Severity); 6] = [
    ("error", Severity::Error),
    ("fatal error", Severity::Error),
    ("catastrophic error", Severity::Error),
    ("warning", Severity::Warning),
    ("remark", Severity::Warning),
    ("note", Severity::Note),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Severity {
    Error,
    Warning,
    /// Explains the message before it.
    Note,
    /// A line in none of the three forms, such as a linker's complaint or a count of errors.
    Unknown,
}

/// One message, with its source excerpts and its notes.
pub(super) struct Message<'a> {
    pub severity: Severity,
    /// The line that states the place and the complaint.
    pub heading: &'a str,
    /// The place that `heading` names, and whatever follows the place. Empty if there is no place.
    place: &'a str,
    pub lines: Vec<&'a str>,
}

/// The messages of `log`, in order. Every line of the log is in exactly one of them.
pub(super) fn messages(log: &str) -> Vec<Message<'_>> {
    let mut messages = Vec::<Message<'_>>::new();
    let mut lines = log.lines().peekable();
    // The lines that have been read, and belong to no message yet.
    let mut pending = Vec::new();
    while let Some(line) = lines.next() {
        pending.push(line);
        if line.starts_with(INCLUDED_FROM) && lines.peek().is_some() {
            continue;
        }
        let (severity, place) = read_heading(line);
        let continues = severity == Severity::Note
            || line.is_empty()
            || line.starts_with([' ', '\t'])
            // NVRTC 11 ends the trace of a template's instantiation like this.
            || line.ends_with("): here")
            // Clang before 17 does not indent an excerpt.
            || is_underline(line)
            || lines.peek().is_some_and(|next| is_underline(next));
        match messages.last_mut() {
            Some(last) if continues => last.lines.append(&mut pending),
            _ => messages.push(Message {
                severity,
                heading: line,
                place,
                lines: core::mem::take(&mut pending),
            }),
        }
    }
    messages
}

/// The severity that `line` states, and the text from the place that it names onwards.
fn read_heading(line: &str) -> (Severity, &str) {
    let severity_at = |text: &str| {
        let found = SEVERITIES.iter().find(|(word, _)| {
            let rest = text.strip_prefix(word).unwrap_or("");
            rest.starts_with(':') || rest.starts_with(" #")
        });
        found.map(|&(_, severity)| severity)
    };
    if let Some(severity) = severity_at(line) {
        return (severity, line.split_once(": ").unwrap_or_default().1);
    }
    if line.starts_with("Remark: ") {
        return (Severity::Warning, "");
    }
    let mut after_colons = line.match_indices(": ").map(|(at, _)| &line[at + 2..]);
    match after_colons.find_map(severity_at) {
        Some(severity) => (severity, line),
        None => (Severity::Unknown, ""),
    }
}

/// Whether `line` is the one that points into the excerpt above it.
fn is_underline(line: &str) -> bool {
    line.contains('^') && line.chars().all(|letter| " \t^~".contains(letter))
}

/// Whether the first error in `log` is an ordinary one in generated text. Such an error comes again
/// in every build of that text, unlike a fatal one from a full disk or an unreadable header.
#[cfg(any(feature = "opencl", feature = "cuda"))]
pub(crate) fn blames_generated_text(log: &str) -> bool {
    let is_error = |message: &Message<'_>| message.severity == Severity::Error;
    let Some(first) = messages(log).into_iter().find(is_error) else {
        return false;
    };
    let says = |words| first.heading.contains(words);
    let is_fatal = says("fatal error") || says("catastrophic error") || says("file not found");
    let after_name = first.place.strip_prefix(GENERATED);
    after_name.is_some_and(|line| line.starts_with([':', '('])) && !is_fatal
}

/// Reorders `log`: the errors in the user's files come first, and the warnings last.
#[cfg(any(feature = "opencl", feature = "cuda"))]
pub(crate) fn errors_first(log: &str) -> String {
    // PoCL shows that Clang has no place for an error. Only the neighbours of such an error tell
    // which part of a probe has caused it, so it must stay among them.
    let is_users =
        |place: &str| !place.starts_with(GENERATED) && !place.starts_with("<invalid loc>");
    let mut messages = messages(log);
    messages.sort_by_key(|message| match message.severity {
        Severity::Error if is_users(message.place) => 0,
        Severity::Error | Severity::Unknown => 1,
        Severity::Warning | Severity::Note => 2,
    });
    let lines: Vec<_> = messages.into_iter().flat_map(|it| it.lines).collect();
    lines.join("\n").trim_end().into()
}

/// Rewrites the places in `log` as the `#line` directives of `text` ask.
///
/// This is for a compiler that ignores the directives, and whose log calls `text` by the name
/// `file`.
#[cfg(feature = "opencl")]
pub(crate) fn renumber(log: &str, file: &str, text: &str) -> String {
    // For each directive: the line that follows it, and the name and the number of that line.
    let mut directives = Vec::from([(1, file, 1)]);
    for (line, next) in text.lines().zip(2_usize..) {
        if let Some((number, name)) = read_directive(line) {
            let name = name.unwrap_or(directives[directives.len() - 1].1);
            directives.push((next, name, number));
        }
    }
    let rewrite = |line: &str| {
        let place = line.strip_prefix(INCLUDED_FROM).unwrap_or(line);
        let lead = &line[..line.len() - place.len()];
        let (counted, rest) = place
            .strip_prefix(file)?
            .strip_prefix(':')?
            .split_once(':')?;
        let counted: usize = counted.parse().ok()?;
        let before = directives.partition_point(|&(start, ..)| start <= counted);
        let &(start, name, first) = directives[..before].last()?;
        let number = (counted - start).checked_add(first)?;
        Some(alloc::format!("{lead}{name}:{number}:{rest}"))
    };
    let lines = log.lines().map(|line| rewrite(line).unwrap_or(line.into()));
    lines.collect::<Vec<_>>().join("\n")
}

/// The number and the file name in a line like `#line 3 "source"`.
#[cfg(feature = "opencl")]
fn read_directive(line: &str) -> Option<(usize, Option<&str>)> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let mut pieces = directive.strip_prefix("line")?.split('"');
    Some((pieces.next()?.trim().parse().ok()?, pieces.next()))
}

#[cfg(all(test, feature = "opencl"))]
mod tests {
    use super::{errors_first, renumber};

    #[test]
    fn places_follow_the_line_directives() {
        let text = "a\n#line 1 \"source\"\nb\r\n # line 40\r\nc\n#line 1 \"devcopy\"\nd\ne\n";
        for (logged, expected) in [
            ("<kernel>:1:9: error: no", "<kernel>:1:9: error: no"),
            ("<kernel>:3:9: error: no", "source:1:9: error: no"),
            ("<kernel>:5:9: error: no", "source:40:9: error: no"),
            ("<kernel>:8:9: error: no", "devcopy:2:9: error: no"),
            ("body.h:3:9: error: no", "body.h:3:9: error: no"),
            (
                "In file included from <kernel>:3:",
                "In file included from source:1:",
            ),
        ] {
            assert_eq!(renumber(logged, "<kernel>", text), expected);
        }
    }

    /// Checks that `messages`, once joined into a log, come back in the order `expected`.
    #[track_caller]
    fn assert_order(messages: &[&str], expected: &[usize]) {
        let sorted: String = expected.iter().map(|&index| messages[index]).collect();
        assert_eq!(errors_first(&messages.concat()), sorted.trim_end());
    }

    #[test]
    fn clangs_messages_keep_their_excerpts_and_notes() {
        let messages = [
            "source:1:2: warning: unused\nputs(\"a: error: b\");\n^~~~\n\
             source:1:2: note: here\nputs();\n    ^\n",
            "devcopy:9:1: error: failed\n    9 | x\n      | ^\n",
            "In file included from source:2:\nbody.h:4:1: fatal error: no\n",
            "ptxas fatal   : unresolved\n",
        ];
        assert_order(&messages, &[2, 1, 3, 0]);
    }

    #[test]
    fn pocls_messages_start_with_their_severity() {
        let messages = [
            "warning: source:1:2: unused\n",
            "error: devcopy:1:2: failed\n",
            "error: source:5:2 <Spelling=devcopy:1:2>: no\n",
            "Error(s) while linking:\n",
        ];
        assert_order(&messages, &[2, 1, 3, 0]);
    }

    #[test]
    fn nvrtcs_messages_keep_their_traces() {
        let messages = [
            "source(1): warning #177-D: unused\n  int x;\n      ^\n\n",
            "Remark: The warnings can be suppressed\n\n",
            "source(4): error: incomplete\n          detected during \"z<T>\"\n(4): here\n\n",
            "1 error detected in the compilation of \"devcopy\".\n",
        ];
        assert_order(&messages, &[2, 3, 0, 1]);
    }
}

//! How a kernel most likely declares its parameters, from a search of its source.
//!
//! Nothing is accepted on the strength of this. The compiler confirms every type.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::declare::signature::{Declared, Slot, Space, parameters};
use crate::declare::{Declarations, Dialect};
use crate::layout::c_name::is_identifier;
use crate::layout::{Kind, Layout};

/// How many uses of the kernel's name are looked at.
const MAX_CANDIDATES: usize = 16;

const QUALIFIERS: [&str; 6] = [
    "const", "volatile", "global", "constant", "local", "private",
];

/// An OpenCL declaration for each parameter of `signature`. A wrong one costs only time.
///
/// A signature does not tell `constant` from `global`, nor what C calls a struct. What `source`
/// does not show either follows from Rust.
pub(crate) fn expected(
    signature: &'static Layout,
    source: &str,
    name: &str,
    assumed_const: &[String],
) -> Vec<Declared> {
    let slots = parameters(Dialect::OpenCl, signature);
    let declarations = Declarations::new(
        Dialect::OpenCl,
        &slots.iter().map(Slot::base).collect::<Vec<_>>(),
    );
    let source = code(source);
    let list = lists(&source, name)
        .map(|(list, _)| list)
        .find(|list| split(list).count() == slots.len())
        .unwrap_or("");
    let guess = |(slot, text): (&Slot, &str)| {
        let mut declared = slot.declared(&declarations);
        let words = type_words(text);
        if declared.space == Space::Opaque {
            return declared;
        }
        let has = |wanted| {
            words
                .iter()
                .any(|word| word.trim_start_matches('_') == wanted)
        };
        declared.is_const &= !assumed_const.iter().any(|name| name == slot.field.name);
        if declared.space == Space::Global && has("constant") {
            (declared.space, declared.is_const) = (Space::Constant, false);
        }
        (declared.is_const, declared.is_volatile) =
            (declared.is_const || has("const"), has("volatile"));
        let base = match written_base(&words) {
            // The typedef is of the pointer, and what that points to may have no name.
            Some(pointer) if declared.is_pointer && !text.contains(['*', '[']) => {
                format!("DEVCOPY_TARGET({pointer})")
            }
            written => written.unwrap_or_else(|| usual_base(slot.base().peeled(), &declared.base)),
        };
        Declared { base, ..declared }
    };
    slots
        .iter()
        .zip(split(list).chain(core::iter::repeat("")))
        .map(guess)
        .collect()
}

/// The names of the parameters of the CUDA kernel `name`, which NVRTC cannot be asked for.
///
/// Empty unless `source` shows just one definition.
pub(crate) fn parameter_names(source: &str, name: &str) -> Vec<String> {
    let source = code(source);
    let path = name.split('<').next().unwrap_or(name);
    let bare = path.rsplit("::").next().unwrap_or(path);
    let mut definitions =
        lists(&source, bare).filter(|(_, after)| after.trim_start().starts_with('{'));
    let (Some((list, _)), None) = (definitions.next(), definitions.next()) else {
        return Vec::new();
    };
    let last_word = |parameter: &str| {
        let mut depth = 0_isize;
        let is_end = |letter| {
            depth += isize::from(letter == '<') - isize::from(letter == '>');
            depth == 0 && matches!(letter, '=' | '[')
        };
        let mut words = parameter
            .split(is_end)
            .next()
            .unwrap_or(parameter)
            .split(|letter| !is_in_word(letter));
        words.rfind(|word| !word.is_empty()).unwrap_or("").into()
    };
    split(list).map(last_word).collect()
}

/// The most operators in one expression of `source`, whose macros are not expanded.
///
/// Each element of an initialiser counts as an expression of its own, so a table may have any
/// length.
pub(crate) fn longest_expression(source: &str) -> usize {
    let mut longest = 0;
    // Only at its end does it show whether commas made a statement or a list.
    let mut since_comma = 0;
    let mut with_commas = 0;
    let code = code(source).replace("\\\r\n", "").replace("\\\n", "");
    // A directive ends with its line, and a table in a macro is no more an expression than any
    // other.
    let ended = code.lines().flat_map(|line| {
        [
            line,
            if line.trim_start().starts_with('#') {
                "#"
            } else {
                " "
            },
        ]
    });
    for byte in ended.flat_map(str::bytes) {
        match byte {
            b';' => {
                longest = longest.max(with_commas);
                (since_comma, with_commas) = (0, 0);
            }
            b'{' | b'}' | b'#' => (since_comma, with_commas) = (0, 0),
            b',' => (since_comma, with_commas) = (0, with_commas + 1),
            _ if b"+-*/%&|^~!<>=?([".contains(&byte) => {
                (since_comma, with_commas) = (since_comma + 1, with_commas + 1);
                longest = longest.max(since_comma);
            }
            _ => {}
        }
    }
    longest
}

/// `source` with white space for each comment, string and character.
fn code(mut source: &str) -> String {
    let mut code = String::new();
    while let Some(at) = source.find(['/', '"', '\'']) {
        let (before, rest) = source.split_at(at);
        let skipped = skip(before, rest);
        code += before;
        code += if skipped.is_some() { " " } else { &rest[..1] };
        source = skipped.unwrap_or(&rest[1..]);
    }
    code + source
}

/// What follows the comment or literal that `text` starts with, if it does. `before` leads up to
/// it.
fn skip<'a>(before: &str, text: &'a str) -> Option<&'a str> {
    let after = |text: &'a str, end: &str| text.split_once(end).map_or("", |(_, rest)| rest);
    let prefix = before.rsplit(|letter| !is_in_word(letter)).next()?;
    match text.as_bytes() {
        [b'/', b'/', ..] => Some(after(text, "\n")),
        [b'/', b'*', ..] => Some(after(&text[2..], "*/")),
        [b'"', ..] if ["R", "LR", "uR", "UR", "u8R"].contains(&prefix) => text[1..]
            .split_once('(')
            .map(|(mark, rest)| after(rest, &format!("){mark}\""))),
        // After a digit, an apostrophe is part of the number.
        [quote @ (b'"' | b'\''), rest @ ..]
            if !prefix.starts_with(|first: char| first.is_ascii_digit()) =>
        {
            let mut is_escaped = false;
            let is_end = |byte: &u8| {
                let is_end = !is_escaped && [*quote, b'\n'].contains(byte);
                is_escaped = !is_escaped && *byte == b'\\';
                is_end
            };
            rest.iter().position(is_end).map(|end| &text[end + 2..])
        }
        _ => None,
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Parts `list` at the commas that are outside all brackets.
fn split(list: &str) -> impl Iterator<Item = &str> {
    let mut brackets = 0_usize;
    let mut angles = 0_usize;
    let mut is_default = false;
    let mut previous = ' ';
    list.split(move |letter| {
        match letter {
            '(' | '[' | '{' => brackets += 1,
            ')' | ']' | '}' => brackets = brackets.saturating_sub(1),
            _ if brackets > 0 => {}
            // In a default value this is an operator, unless it touches a name.
            '<' if !is_default || previous.is_alphabetic() => angles += 1,
            '>' => angles = angles.saturating_sub(1),
            '=' | ',' if angles == 0 => is_default = letter == '=',
            _ => {}
        }
        previous = letter;
        letter == ',' && brackets + angles == 0
    })
}

/// What stands between the brackets of each `name(..)`, and what follows.
fn lists<'a>(source: &'a str, name: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let starts = source.match_indices(name).map(|(at, _)| at);
    let words = starts.filter(|&at| source[..at].ends_with(char::is_whitespace));
    let opened = words.filter_map(|at| source[at + name.len()..].trim_start().strip_prefix('('));
    opened.take(MAX_CANDIDATES).filter_map(|rest| {
        let mut depth = 1_isize;
        let is_last = |letter| {
            depth += isize::from(letter == '(') - isize::from(letter == ')');
            depth == 0
        };
        rest.find(is_last)
            .map(|end| (&rest[..end], &rest[end + 1..]))
    })
}

/// The words of a parameter that come before its `*` or its name.
fn type_words(parameter: &str) -> Vec<&str> {
    let named = || parameter.trim_end().rsplit_once(char::is_whitespace);
    parameter
        .split_once('*')
        .or_else(named)
        .map_or("", |(words, _)| words)
        .split_whitespace()
        .collect()
}

/// The type that `words` end in. Before it may come macros, and an integer may take several words.
fn written_base(words: &[&str]) -> Option<String> {
    let mut words = words
        .iter()
        .rev()
        .filter(|word| !QUALIFIERS.contains(&word.trim_start_matches('_')));
    let last = *words.next().filter(|word| is_identifier(word))?;
    match words.next().copied() {
        Some(keyword @ ("struct" | "union" | "enum")) => Some(format!("{keyword} {last}")),
        _ if ["char", "short", "int", "long", "signed", "unsigned"].contains(&last) => None,
        _ => Some(last.into()),
    }
}

/// What hand-written C would call `layout`, which generated C calls `generated`.
fn usual_base(layout: &Layout, generated: &str) -> String {
    match (layout.c_name(), layout.kind) {
        (Some(stated), _) if !stated.contains([':', '<']) => stated,
        (_, Kind::Scalar(scalar)) => Dialect::OpenCl.scalar(scalar),
        _ if layout.size == 0 => "void",
        _ => generated
            .trim_start_matches("struct ")
            .trim_start_matches("union "),
    }
    .into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::declare::signature::prototype;
    use crate::{DeviceCopy, DevicePtr, DevicePtrMut};

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Body(f32, f32);

    fn guessed(source: &str) -> String {
        let signature = <(DevicePtrMut<Body>, DevicePtr<[f32; 3]>, Body, u32)>::LAYOUT;
        prototype("step", &expected(signature, source, "step", &[]))
    }

    /// A wrong guess changes no verdict, so only this test sees one.
    #[test]
    fn the_guess_follows_the_source() {
        let source = "// step(a, b, c, d)
            float substep(int a, int b, int c, int d);
            __kernel void step (GLOBAL volatile body_t *restrict p, /* x, y, z */ __constant float (*q)[3],
                const struct body step, // seconds, or 0
                unsigned int n) __attribute__((reqd_work_group_size(8, 1, 1))) {}";
        assert_eq!(
            guessed(source),
            "__kernel void step(__global volatile body_t *, __constant __typeof__(float [3]) *, struct body, uint);\n"
        );
    }

    #[test]
    fn without_a_source_it_follows_rust() {
        assert_eq!(
            guessed("#include \"step.cl\""),
            "__kernel void step(__global Body *, __global const __typeof__(float [3]) *, Body, uint);\n"
        );
    }
}

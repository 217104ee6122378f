//! Turns recorded lines into C that people can read.
//!
//! The recorder defines a constant for every operation. This module drops the unused constants,
//! inlines those that are used once, and numbers the rest consecutively.
//!
//! In a recorded line each generated name stands between `@` signs, as in `@v12@`, so it cannot be
//! confused with the name of a user's field.

use std::collections::HashMap;

/// An expression is inlined only if it and the line that uses it are no longer than this together.
const MAX_INLINED_LEN: usize = 110;

/// One recorded line.
pub(super) struct Line {
    /// The number of blocks around the line.
    pub depth: usize,
    /// Any number of statements, or the expression of the constant that the line defines.
    pub text: String,
    pub defines: Option<Definition>,
    /// The private memory of the constants, variables and arrays that the line declares.
    pub private_bytes: usize,
}

/// A constant whose expression can be left out if nothing uses the constant.
pub(super) struct Definition {
    /// The name, without its `@` signs.
    pub name: String,
    pub c_type: &'static str,
    /// Whether the expression has exactly the type `c_type`, and the same value anywhere later in
    /// its block.
    pub can_inline: bool,
}

/// The printed body of a kernel.
pub(super) struct Listing {
    pub text: String,
    /// The private memory that a work-item needs if no two of its values overlap in memory.
    ///
    /// A CPU's compiler may keep a copy of any value for each work-item of a group, across a
    /// barrier or a loop.
    pub private_bytes: usize,
}

/// The number of uses of each generated name.
type Uses = HashMap<String, usize>;

pub(super) fn print(mut lines: Vec<Line>) -> Listing {
    let uses = drop_unused(&mut lines);
    let private_bytes = lines.iter().map(private_bytes).sum();
    inline_single_uses(&mut lines, &uses);
    Listing {
        text: renumber(&join(&lines)),
        private_bytes,
    }
}

/// The generated names that occur in `text`.
fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).step_by(2)
}

/// Removes the definitions that no statement depends on, and counts the uses in the other lines.
fn drop_unused(lines: &mut Vec<Line>) -> Uses {
    let mut uses = Uses::new();
    // Going backwards, every use of a name is seen before its definition.
    lines.reverse();
    lines.retain(|line| {
        if let Some(definition) = &line.defines
            && !uses.contains_key(&definition.name)
        {
            return false;
        }
        for name in names(&line.text) {
            *uses.entry(name.into()).or_default() += 1;
        }
        true
    });
    lines.reverse();
    uses
}

/// The private memory of `line`. An element's address and a field of the functor take some too,
/// though no line declares them.
fn private_bytes(line: &Line) -> usize {
    let addresses = usize::from(line.text.contains('['));
    let fields = line.text.matches("f->").count();
    line.private_bytes + size_of::<u64>() * (addresses + fields)
}

/// Moves each expression that is used once, at its own depth, into the line that uses it. The line
/// that defined the expression is left empty.
fn inline_single_uses(lines: &mut [Line], uses: &Uses) {
    // The index of the line that defines each name which may be inlined.
    let mut candidates = HashMap::<String, usize>::new();
    for user in 0..lines.len() {
        let original = lines[user].text.clone();
        for name in names(&original) {
            if let Some(&definer) = candidates.get(name)
                && lines[definer].depth == lines[user].depth
                && lines[definer].text.len() + lines[user].text.len() <= MAX_INLINED_LEN
            {
                let expression = std::mem::take(&mut lines[definer].text);
                lines[user].text = substitute(&lines[user].text, name, &expression);
            }
        }
        if let Some(definition) = &lines[user].defines
            && definition.can_inline
            && uses[&definition.name] == 1
        {
            candidates.insert(definition.name.clone(), user);
        }
    }
}

/// Replaces `name` in `text` with `expression`, in brackets if an operator is next to the name.
fn substitute(text: &str, name: &str, expression: &str) -> String {
    let Some((before, after)) = text.split_once(&format!("@{name}@")) else {
        return text.into();
    };
    let openers = ["(", "[", ", ", " = "];
    let is_open = before.is_empty() || openers.iter().any(|opener| before.ends_with(opener));
    let is_closed = after.is_empty() || after.starts_with([')', ']', ',', ';']);
    if is_open && is_closed {
        format!("{before}{expression}{after}")
    } else {
        format!("{before}({expression}){after}")
    }
}

/// Indents and joins the lines that are not empty.
fn join(lines: &[Line]) -> String {
    let mut joined = String::new();
    for line in lines {
        let indent = "    ".repeat(line.depth);
        for text in line.text.lines() {
            joined += &match &line.defines {
                Some(Definition { name, c_type, .. }) => {
                    format!("{indent}const {c_type} @{name}@ = {text};\n")
                }
                None => format!("{indent}{text}\n"),
            };
        }
    }
    joined
}

/// Removes the `@` signs, and numbers the names of each stem from 0 in order of appearance.
fn renumber(text: &str) -> String {
    let mut new_numbers = HashMap::new();
    let mut counts_by_stem = HashMap::new();
    let mut renumbered = String::new();
    for (position, piece) in text.split('@').enumerate() {
        let stem = piece.trim_end_matches(|last: char| last.is_ascii_digit());
        let is_numbered_name = position % 2 == 1 && stem != piece;
        if is_numbered_name {
            let number = new_numbers.entry(piece).or_insert_with(|| {
                let count = counts_by_stem.entry(stem).or_insert(0);
                std::mem::replace(count, *count + 1)
            });
            renumbered += &format!("{stem}{number}");
        } else {
            renumbered += piece;
        }
    }
    renumbered
}

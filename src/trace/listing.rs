//! Prints recorded lines for people to read.
//!
//! A line marks each name of its own as `@v12@`, which no name of the user's can look like.

use std::collections::HashMap;

/// An expression is not written into a line that would then be longer than this.
const WIDTH: usize = 110;

pub(super) struct Line {
    pub depth: usize,
    /// Statements, or the expression of a definition. It may be empty.
    pub text: String,
    pub defines: Option<Definition>,
    /// The private memory of the constants, variables and arrays that the line declares.
    pub private_bytes: usize,
}

pub(super) struct Listing {
    pub text: String,
    /// The private memory that a work-item needs if no two of its values share any.
    ///
    /// A CPU's compiler may keep any value for each work-item of a group, across a barrier or a
    /// loop.
    pub private_bytes: usize,
}

/// A constant whose expression has no effect.
pub(super) struct Definition {
    pub name: String,
    pub c_type: &'static str,
    /// Whether the expression has just that type, and the same value anywhere later in its block.
    pub movable: bool,
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).step_by(2)
}

/// Leaves out definitions that nothing uses, and moves those that are used once to where they are
/// used.
pub(super) fn print(mut lines: Vec<Line>) -> Listing {
    let mut uses = HashMap::<String, usize>::new();
    lines.reverse();
    lines.retain(|line| {
        let is_used = line
            .defines
            .as_ref()
            .is_none_or(|own| uses.contains_key(&own.name));
        names(&line.text)
            .filter(|_| is_used)
            .for_each(|name| *uses.entry(name.into()).or_default() += 1);
        is_used
    });
    lines.reverse();

    // An element's address and a field of the functor take private memory too, though no line
    // declares them.
    let accesses =
        |line: &Line| usize::from(line.text.contains('[')) + line.text.matches("f->").count();
    let private_bytes = lines
        .iter()
        .map(|line| line.private_bytes + 8 * accesses(line))
        .sum();

    let mut movable = HashMap::<String, usize>::new();
    for at in 0..lines.len() {
        for name in names(&lines[at].text.clone()) {
            let Some(&from) = movable
                .get(name)
                .filter(|&&from| lines[from].depth == lines[at].depth)
            else {
                continue;
            };
            if lines[from].text.len() + lines[at].text.len() <= WIDTH {
                let expression = std::mem::take(&mut lines[from].text);
                lines[at].text = substitute(&lines[at].text, name, &expression);
            }
        }
        if let Some(own) = lines[at]
            .defines
            .as_ref()
            .filter(|own| own.movable && uses[&own.name] == 1)
        {
            movable.insert(own.name.clone(), at);
        }
    }

    let mut text = String::new();
    for Line {
        depth,
        text: own,
        defines,
        ..
    } in &lines
    {
        for own in own.lines() {
            text += &"    ".repeat(*depth);
            text += &match defines {
                Some(Definition { name, c_type, .. }) => {
                    format!("const {c_type} @{name}@ = {own};\n")
                }
                None => format!("{own}\n"),
            };
        }
    }
    Listing {
        text: renumber(&text),
        private_bytes,
    }
}

fn substitute(text: &str, name: &str, expression: &str) -> String {
    let Some((before, after)) = text.split_once(&format!("@{name}@")) else {
        return text.into();
    };
    let opens = before.is_empty()
        || ["(", "[", ", ", " = "]
            .iter()
            .any(|start| before.ends_with(start));
    let stands_alone = opens && (after.is_empty() || after.starts_with([')', ']', ',', ';']));
    if stands_alone {
        format!("{before}{expression}{after}")
    } else {
        format!("{before}({expression}){after}")
    }
}

/// Takes the marks off, and counts the names of each stem from 0.
fn renumber(text: &str) -> String {
    let mut numbers = HashMap::new();
    let mut counts = HashMap::new();
    let pieces = text.split('@').enumerate().map(|(at, piece)| {
        let stem = piece.trim_end_matches(|last: char| last.is_ascii_digit());
        if at % 2 == 0 || stem == piece {
            return piece.to_owned();
        }
        let number = numbers
            .entry(piece)
            .or_insert_with(|| *counts.entry(stem).and_modify(|n| *n += 1).or_insert(0));
        format!("{stem}{number}")
    });
    pieces.collect()
}

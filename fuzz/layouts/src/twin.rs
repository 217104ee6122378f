//! The C twin of a type, as if written by hand, and single changes to it that must not match.

use devcopy::{Compiler, DeviceCopy, Dialect, Error, Options, declare};
use fastrand::Rng;

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Swap,
    Retype,
    Insert,
    Pack,
}

pub const CHANGES: [Change; 4] = [Change::Swap, Change::Retype, Change::Insert, Change::Pack];

/// Each number and another of its size, in either dialect. A longer spelling comes before its
/// start.
const RETYPED: [(&str, &str); 16] = [
    ("uchar", "signed char"),
    ("unsigned char", "signed char"),
    ("char", "unsigned char"),
    ("signed char", "unsigned char"),
    ("ushort", "short"),
    ("unsigned short", "short"),
    ("short", "unsigned short"),
    ("uint", "int"),
    ("unsigned int", "float"),
    ("int", "float"),
    ("float", "int"),
    ("ulong", "long"),
    ("unsigned long long", "double"),
    ("long long", "unsigned long long"),
    ("long", "double"),
    ("double", "long"),
];

/// One Rust type, without its type.
#[derive(Clone, Copy)]
pub struct Twin {
    name: &'static str,
    declare: fn(Dialect) -> String,
    check: fn(&Compiler, &str, &str, &Options) -> Result<(), Error>,
}

impl Twin {
    /// `None` for a type without a size, which C does not have.
    pub fn of<T: DeviceCopy>() -> Option<Self> {
        let name = std::any::type_name::<T>().rsplit("::").next()?;
        (size_of::<T>() > 0).then_some(Self {
            name,
            declare: declare::<T>,
            check: Compiler::check_struct::<T>,
        })
    }

    /// The declarations, without the assertions that would give a change away.
    fn lines(&self, dialect: Dialect) -> Vec<String> {
        let text = (self.declare)(dialect);
        text.lines()
            .filter(|line| !line.starts_with("DEVCOPY_ASSERT_"))
            .map(String::from)
            .collect()
    }

    pub fn assert_matches(&self, compiler: &Compiler) {
        let source = self.lines(compiler.dialect()).join("\n");
        if let Err(error) = (self.check)(compiler, &source, self.name, &Options::new()) {
            panic!("{source}\n{error}");
        }
    }

    /// Changes the type or one that it holds. Returns false if chance picks a place that allows no
    /// such change.
    pub fn assert_caught(&self, compiler: &Compiler, change: Change, rng: &mut Rng) -> bool {
        let mut lines = self.lines(compiler.dialect());
        let held = self.held(&lines);
        let Some((start, end)) = rng.choice(held) else {
            return false;
        };
        let is_changed = match change {
            Change::Pack => pack(&mut lines, start, end),
            _ => rng
                .choice(member_lists(&lines, start, end))
                .is_some_and(|list| edit(&mut lines, &list, change, rng)),
        };
        if is_changed {
            let source = lines.join("\n");
            let result = (self.check)(compiler, &source, self.name, &Options::new());
            let has_table =
                matches!(&result, Err(Error::Mismatch(found)) if found.table.contains("device"));
            assert!(
                has_table,
                "{source}\n{change:?} in `{}` gave {result:?}",
                lines[start]
            );
        }
        is_changed
    }

    /// The first and last lines of the structs and unions that make up the type.
    fn held(&self, lines: &[String]) -> Vec<(usize, usize)> {
        let is_alias = |line: &&String| {
            line.starts_with("typedef ")
                && line.split([' ', '[', ';']).any(|word| word == self.name)
        };
        let alias = lines.iter().find(is_alias).map_or("", String::as_str);
        let mut used = format!("{alias} {} ", self.name);
        let mut held = Vec::new();
        for (end, line) in lines.iter().enumerate().rev() {
            let Some(name) = line
                .strip_prefix("} ")
                .and_then(|rest| rest.strip_suffix(';'))
            else {
                continue;
            };
            // The 16-bit floats are known by their names.
            if used.contains(&format!(" {name} ")) && !name.ends_with("f16") {
                let start = lines[..end]
                    .iter()
                    .rposition(|line| line.starts_with("typedef "))
                    .unwrap();
                used += &lines[start + 1..end].concat();
                held.push((start, end));
            }
        }
        held
    }
}

/// Whether `member` is surely sent. An ignored field is an array of bytes, and may be any C type.
fn is_sent(member: &str) -> bool {
    let is_bytes = ["uchar ", "unsigned char "]
        .iter()
        .any(|byte| member.contains(byte))
        && member.contains('[');
    !is_bytes && !member.contains("devcopy_")
}

/// The lines of the members of each struct in a definition, if any of them is sent.
fn member_lists(lines: &[String], start: usize, end: usize) -> Vec<Vec<usize>> {
    let is_member =
        |at: &usize| lines[*at].ends_with(';') && !lines[*at].trim_start().starts_with('}');
    let opens =
        (start..end).filter(|&at| lines[at].ends_with('{') && lines[at].contains("struct "));
    let lists = opens.map(|open| (open + 1..end).take_while(is_member).collect::<Vec<_>>());
    lists
        .filter(|list| list.iter().any(|&at| is_sent(&lines[at])))
        .collect()
}

fn edit(lines: &mut Vec<String>, members: &[usize], change: Change, rng: &mut Rng) -> bool {
    let at = members[rng.usize(..members.len())];
    let other = members[rng.usize(..members.len())];
    match change {
        Change::Insert => {
            let extra = ["extra", "extra", "extra[2]", "extra[4]"][rng.usize(..4)];
            lines.insert(at + rng.usize(..2), format!("char {extra};"));
        }
        _ if !is_sent(&lines[at]) => return false,
        Change::Swap if at != other => lines.swap(at, other),
        Change::Retype => {
            let rest = |from| lines[at].trim_start().strip_prefix(from)?.strip_prefix(' ');
            let Some(retyped) = RETYPED
                .iter()
                .find_map(|(from, to)| Some(format!("{to} {}", rest(from)?)))
            else {
                return false;
            };
            lines[at] = retyped;
        }
        _ => return false,
    }
    true
}

/// Packs a definition whose alignment comes from its members' types alone.
fn pack(lines: &mut [String], start: usize, end: usize) -> bool {
    let words: Vec<_> = lines[start].split(' ').collect();
    let is_bytes = lines[start].contains("(1)");
    if is_bytes
        || lines[start + 1..end]
            .iter()
            .any(|member| member.contains("align"))
    {
        return false;
    }
    lines[start] = format!(
        "#pragma pack(push, 1)\ntypedef {} {} {{",
        words[1],
        words[words.len() - 2]
    );
    lines[end] += "\n#pragma pack(pop)";
    true
}

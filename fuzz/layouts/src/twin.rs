//! Tests `check_struct` on the C twin of a type, and on single changes to that twin.
//!
//! A twin is the type's generated declaration without its assertions, which is much like C that was
//! written by hand. It must match the type, and must stop matching after any one change.

use devcopy::{Compiler, DeviceCopy, Dialect, Error, Options, declare};
use fastrand::Rng;

/// A change to one struct in a twin.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// Exchanges two members.
    Swap,
    /// Gives a number another type of the same size.
    Retype,
    /// Adds a member.
    Insert,
    /// Packs the struct.
    Pack,
}

pub const CHANGES: [Change; 4] = [Change::Swap, Change::Retype, Change::Insert, Change::Pack];

/// Each number of either dialect, and another type of the same size. The first match is used, so
/// `long long` comes before `long`.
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

/// The operations on one Rust type, as function pointers, so that twins of any types fit one list.
#[derive(Clone, Copy)]
pub struct Twin {
    name: &'static str,
    declare: fn(Dialect) -> String,
    check: fn(&Compiler, &str, &str, &Options) -> Result<(), Error>,
}

impl Twin {
    /// Returns `None` for an empty type, because C has none.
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

    /// Makes `change` at a random place in the type, or in a type that it holds, and asserts that
    /// the check reports a mismatch. Returns `false` if that place allows no such change.
    pub fn assert_caught(&self, compiler: &Compiler, change: Change, rng: &mut Rng) -> bool {
        let mut lines = self.lines(compiler.dialect());
        let Some((start, end)) = rng.choice(self.definitions(&lines)) else {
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

    /// The first and last line of each struct and union that makes up the type.
    ///
    /// A type is defined after its parts, so a search from the end meets each use before its
    /// definition.
    fn definitions(&self, lines: &[String]) -> Vec<(usize, usize)> {
        let is_alias = |line: &&String| {
            line.starts_with("typedef ")
                && line.split([' ', '[', ';']).any(|word| word == self.name)
        };
        let alias = lines.iter().find(is_alias).map_or("", String::as_str);
        let mut used = format!("{alias} {} ", self.name);
        let mut definitions = Vec::new();
        for (end, line) in lines.iter().enumerate().rev() {
            let Some(name) = line
                .strip_prefix("} ")
                .and_then(|rest| rest.strip_suffix(';'))
            else {
                continue;
            };
            // The checks know the 16-bit floats by their names, and do not look inside them.
            if used.contains(&format!(" {name} ")) && !name.ends_with("f16") {
                let start = lines[..end]
                    .iter()
                    .rposition(|line| line.starts_with("typedef "))
                    .unwrap();
                used += &lines[start + 1..end].concat();
                definitions.push((start, end));
            }
        }
        definitions
    }
}

/// Whether the line `member` is certain to declare a field that is sent.
///
/// An ignored field is declared as an array of bytes. It matches any C type, so a change to it need
/// not be caught.
fn is_sent(member: &str) -> bool {
    let is_byte = member.contains("uchar ") || member.contains("unsigned char ");
    let is_byte_array = is_byte && member.contains('[');
    !is_byte_array && !member.contains("devcopy_")
}

/// For each struct between the lines `start` and `end`, the line numbers of its members. A struct
/// with no member that is sent is left out.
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

/// Makes `change` to a random one of the lines `members`. Returns whether that was possible.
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

/// Packs the definition from line `start` to line `end`, and returns whether that was possible.
///
/// A definition is left alone if its alignment is 1 already, or if a member has an explicit one.
fn pack(lines: &mut [String], start: usize, end: usize) -> bool {
    let is_unaligned = lines[start].contains("(1)");
    let members = &lines[start + 1..end];
    if is_unaligned || members.iter().any(|member| member.contains("align")) {
        return false;
    }
    let words: Vec<_> = lines[start].split(' ').collect();
    let ["typedef", keyword, .., name, "{"] = words[..] else {
        panic!("`{}` starts no definition", lines[start]);
    };
    lines[start] = format!("#pragma pack(push, 1)\ntypedef {keyword} {name} {{");
    lines[end] += "\n#pragma pack(pop)";
    true
}

//! Writes the claims as static assertions.

use alloc::format;
use alloc::string::String;
use core::fmt;

use super::c_type::restore_type_names;
use super::{Checks, Fault, Row};
use crate::declare::Dialect;
use crate::declare::quiet::without_warnings;

/// Defines the macros that the claims use, such as `DEVCOPY_IS`. This text goes before any claim.
pub(crate) fn questions() -> String {
    let text = restore_type_names(Dialect::OpenCl) + include_str!("questions.cl");
    without_warnings(Dialect::OpenCl, &text)
}

/// Puts `body` in a scope called `name`. The compiler emits no code for the scope.
pub(crate) fn scope(dialect: Dialect, name: &str, body: &str) -> String {
    let head = match dialect {
        Dialect::OpenCl => format!("static inline void {name}(void)"),
        Dialect::Cuda => format!("namespace {name}"),
    };
    without_warnings(dialect, &format!("{head} {{\n{body}}}\n"))
}

impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.preamble)?;
        for group in &self.groups {
            let title = &group.title;
            f.write_str(&group.typedef)?;
            for row in &group.rows {
                f.write_str(&row.typedefs())?;
                for claim in &row.claims {
                    let fact = row.fact(claim.fault);
                    let message = format!("in Rust, {title}.{} {fact}", row.name);
                    f.write_str(&assertion(&claim.test, &message))?;
                }
            }
            for total in &group.totals {
                let test = format!("{} == {}", total.device, total.rust);
                let message = format!("in Rust, {title} has {} {}", total.fault.noun(), total.rust);
                f.write_str(&assertion(&test, &message))?;
            }
            if let Some(members) = &group.members {
                let message = sanitize(&format!("{title} has other members in C than in Rust"));
                f.write_str(&members.assertions(&group.alias, &message, &|_| false))?;
            }
        }
        Ok(())
    }
}

impl Row {
    /// The alias of the row's C type at level 0, of its target or element at level 1, and so on.
    pub(super) fn alias_at(&self, level: usize) -> String {
        format!("{}_{level}", self.alias)
    }

    /// Declares the aliases of all levels, if the row's C type can be named.
    fn typedefs(&self) -> String {
        let Some(c_type) = &self.c_type else {
            return String::new();
        };
        let outermost = self.alias_at(0);
        let mut text = format!("typedef __typeof__({c_type}) {outermost};\n");
        for level in 1..=self.depth {
            let outer = self.alias_at(level - 1);
            let inner = self.alias_at(level);
            text += &format!("typedef DEVCOPY_INNER({outer}) {inner};\n");
        }
        text
    }

    /// The fact about the Rust field that `fault` contradicts, for the message of an assertion.
    fn fact(&self, fault: Fault) -> String {
        match (fault, self.offset) {
            (Fault::Offset, Some(offset)) => format!("has offset {offset}"),
            (Fault::Const, _) => "is read-only".into(),
            _ => format!("is {}", self.rust),
        }
    }
}

/// A static assertion of the constant expression `test`.
pub(super) fn assertion(test: &str, message: &str) -> String {
    format!("DEVCOPY_CLAIM({test}, \"{}\");\n", sanitize(message))
}

/// Replaces the characters that could end a C string or comment, or start an escape or a trigraph,
/// and all that are not printable ASCII.
pub(super) fn sanitize(message: &str) -> String {
    let is_unsafe = |letter: char| !(' '..='~').contains(&letter) || "\"\\/?".contains(letter);
    // NVIDIA's compilers print a backtick as a question mark.
    message.replace(is_unsafe, "_").replace('`', "'")
}

//! The claims, as assertions.

use alloc::format;
use alloc::string::String;
use core::fmt::{self, Write};

use super::c_type::Builtins;
use super::{Checks, Fault, Group, Row};
use crate::declare::Dialect;

/// The macros that claims are written in. They come first.
pub(crate) fn questions(dialect: Dialect) -> String {
    Builtins::new(dialect).undefine()
        + dialect.pick(include_str!("questions.cl"), include_str!("questions.cu"))
}

/// Gives `body` a scope of its own, called `name`, for which no code is emitted.
pub(crate) fn scope(dialect: Dialect, name: &str, body: &str) -> String {
    match dialect {
        Dialect::OpenCl => quiet(&format!("static inline void {name}(void) {{\n{body}}}\n")),
        Dialect::Cuda => format!("namespace {name} {{\n{body}}}\n"),
    }
}

/// Keeps `-Werror` from failing OpenCL `text`.
pub(super) fn quiet(text: &str) -> String {
    let pragma = "#pragma clang diagnostic";
    format!("{pragma} push\n{pragma} ignored \"-Weverything\"\n{text}{pragma} pop\n")
}

impl Checks {
    /// What goes after a source, so that it builds only if every claim is true.
    pub fn after_source(&self) -> String {
        self.wrap(&format!("{self}"))
    }

    /// Gives `body` the questions and a scope.
    pub fn wrap(&self, body: &str) -> String {
        format!(
            "{}{}",
            questions(self.dialect),
            scope(self.dialect, "devcopy_checks", body)
        )
    }
}

impl Row {
    /// Names its C type, and what lies inside that, down to `depth`.
    pub(super) fn write_typedefs(
        &self,
        out: &mut impl Write,
        dialect: Dialect,
        depth: usize,
    ) -> fmt::Result {
        let (Some(c_type), alias) = (&self.c_type, &self.alias) else {
            return Ok(());
        };
        match dialect {
            Dialect::OpenCl => writeln!(out, "typedef __typeof__({c_type}) {alias}_0;")?,
            Dialect::Cuda => writeln!(out, "using {alias}_0 = {c_type};")?,
        }
        (1..=depth).try_for_each(|at| {
            writeln!(
                out,
                "typedef DEVCOPY_INNER({alias}_{}) {alias}_{at};",
                at - 1
            )
        })
    }
}

impl Group {
    pub(super) fn write_members(&self, out: &mut impl Write, dialect: Dialect) -> fmt::Result {
        let message = literal(&format!(
            "{} has other members in C than in Rust",
            self.title
        ));
        self.members
            .iter()
            .try_for_each(|members| members.assert(out, dialect, &self.alias, &message))
    }
}

impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.preamble)?;
        for group in &self.groups {
            f.write_str(&group.typedef)?;
            for row in &group.rows {
                row.write_typedefs(f, self.dialect, row.depth)?;
                for claim in &row.claims {
                    let fact = match (claim.fault, row.offset) {
                        (Fault::Offset, Some(offset)) => format!("has offset {offset}"),
                        (Fault::Count, _) => "is a parameter".into(),
                        (Fault::Const, _) => "is read-only".into(),
                        _ => format!("is {}", row.rust),
                    };
                    let message = format!("in Rust, {}.{} {fact}", group.title, row.name);
                    writeln!(
                        f,
                        "DEVCOPY_CLAIM({}, \"{}\");",
                        claim.test,
                        literal(&message)
                    )?;
                }
            }
            for total in &group.totals {
                let message = format!(
                    "in Rust, {} has {} {}",
                    group.title,
                    total.fault.noun(),
                    total.rust
                );
                writeln!(
                    f,
                    "DEVCOPY_CLAIM({} == {}, \"{}\");",
                    total.device,
                    total.rust,
                    literal(&message)
                )?;
            }
            group.write_members(f, self.dialect)?;
        }
        Ok(())
    }
}

/// What of `message` any compiler takes between quotes.
pub(super) fn literal(message: &str) -> String {
    message.replace(
        |letter: char| !(' '..='~').contains(&letter) || "\"\\/?".contains(letter),
        "_",
    )
}

impl Fault {
    /// What a total of this sort counts.
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Align => "alignment",
            Self::Count => "parameter count",
            _ => "size",
        }
    }
}

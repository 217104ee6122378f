//! The claims about some types, and their text as static assertions.
//!
//! A *claim* is a constant expression in C that must be true for the two sides to match.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::check::Fault;
use crate::check::constants::EnumUse;
use crate::check::members::Members;
use crate::check::text::{assertion, sanitize};

/// The claims about some types. `Display` writes them as assertions.
pub(crate) struct Checks {
    /// C declarations that the rows' types and names refer to. They precede the claims.
    pub(super) preamble: String,
    /// The first group has the outermost types. Every other group comes after the group that
    /// contains it.
    pub(super) groups: Vec<Group>,
    /// The enums among the types.
    pub(in crate::check) enums: Vec<EnumUse>,
}

/// The claims about the outermost types, or about one occurrence of a struct.
#[derive(Default)]
pub(super) struct Group {
    /// The struct's or the signature's name in Rust.
    pub title: String,
    /// A typedef name for the struct's C type, without qualifiers.
    pub alias: String,
    /// The C text that declares `alias`.
    pub typedef: String,
    pub rows: Vec<Row>,
    pub totals: Vec<Total>,
    /// The claim that the C struct has no members besides the expected ones.
    pub members: Option<Members>,
}

/// The claims about one field or parameter.
#[derive(Default)]
pub(super) struct Row {
    pub name: String,
    /// The field's offset in Rust. `None` for a parameter.
    pub offset: Option<usize>,
    /// The name of the Rust type, for messages.
    pub rust: String,
    /// C text that names the type on the device, if the type can be named.
    pub c_type: Option<String>,
    /// What the source seems to call that type.
    pub likely_type: Option<String>,
    /// The stem of the row's typedef names. `{alias}_0` is the C type, `{alias}_1` is its element
    /// or its target, and so on inwards.
    pub alias: String,
    /// The highest number of such a typedef that the claims use.
    pub depth: usize,
    pub claims: Vec<Claim>,
}

/// One fact that must be true of the C code.
pub(super) struct Claim {
    /// A constant expression in C.
    pub test: String,
    /// What is wrong if the expression is false.
    pub fault: Fault,
}

/// A struct's size or alignment.
pub(super) struct Total {
    pub fault: Fault,
    /// The value in Rust.
    pub rust: usize,
    /// A constant expression for the value in C.
    pub device: String,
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
    pub fn alias_at(&self, level: usize) -> String {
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

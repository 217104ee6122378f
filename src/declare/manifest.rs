//! The comment lines that open an exported file, and list what the file was written for.
//!
//! These lines are a stored format, which `docs/formats.md` specifies. The first line holds
//! the format's version and a checksum of all later lines. Each further line is one entry.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::fingerprint::{VERSION, hash};
use super::{Declarations, Dialect};
use crate::layout::{Kind, Layout};

/// Why a stored [`Header`](crate::Header) or [`Assertions`](crate::Assertions) must be written
/// again.
///
/// [`Header`](crate::Header) has an example of the check.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stale {
    /// The file does not start with the line that this crate writes.
    #[error("the file was not written by devcopy; write it again")]
    Foreign,
    /// The file has this version of the format, which only a later release can read.
    #[error(
        "the file has format {0}, and this release of devcopy reads up to {VERSION}; update devcopy"
    )]
    Newer(u32),
    /// The file was changed after it was written.
    #[error("the file has been edited; make the change in Rust, and write it again")]
    Edited,
    /// The listed types or kernels have been added, removed or changed since the file was written.
    #[error("the file is out of date for {}; write it again", .0.join(", "))]
    Changed(Vec<String>),
}

/// The list of the types, kernels and options that an exported file was written for.
pub(crate) struct Manifest {
    entries: Vec<String>,
}

impl Manifest {
    /// Starts the manifest of a file. `file_kind` is `header` or `assertions`.
    pub fn new(file_kind: &str, dialect: Dialect) -> Self {
        let dialect = dialect.pick("opencl", "cuda");
        Self {
            entries: Vec::from([format!("{file_kind} {dialect}")]),
        }
    }

    /// Adds an entry such as `type Body = 0123456789abcdef`. `name` is escaped, so that it cannot
    /// end the comment line.
    pub fn add(&mut self, keyword: &str, name: &str, fingerprint: Option<u64>) {
        let name = name.escape_debug();
        self.entries.push(match fingerprint {
            Some(fingerprint) => format!("{keyword} {name} = {fingerprint:016x}"),
            None => format!("{keyword} {name}"),
        });
    }

    /// Adds the C names that `c_name` attributes give to members. The file depends on these names,
    /// but no fingerprint covers them.
    pub fn add_c_names(&mut self, declarations: &Declarations) {
        for layout in &declarations.types {
            let Some(owner) = layout.name() else { continue };
            for path in member_paths(layout) {
                if let Some(c_name) = layout.c_member(&path) {
                    let entry = format!("member {}.{path} = {c_name}", owner.base);
                    self.entries.push(entry);
                }
            }
        }
    }

    /// Returns the whole file: the manifest, and then the result of `body` in an include guard.
    ///
    /// `body` receives an identifier that is unique to this manifest, as a prefix for its names.
    pub fn write_file(&self, body: impl FnOnce(&str) -> String) -> String {
        let comment = |entry| format!("// {entry}\n");
        let entries: String = self.entries.iter().map(comment).collect();
        let file_id = format!("devcopy_file_{:016x}", hash(&entries));
        let guard = file_id.to_uppercase();
        let body = body(&file_id);
        let rest = format!("{entries}\n#ifndef {guard}\n#define {guard}\n{body}#endif\n");
        let checksum = hash(&rest);
        format!(
            "// devcopy {VERSION} {checksum:016x} Written from Rust types. Do not edit.\n{rest}"
        )
    }

    /// Checks that the file `stored` is unedited and has the same entries, in any order.
    ///
    /// The file's C is not compared with the C that this release would write, so a file stays
    /// current from one release to the next.
    pub fn verify(&self, stored: &str) -> Result<(), Stale> {
        let stored = stored_entries(stored)?;
        let wanted: BTreeSet<_> = self.entries.iter().map(String::as_str).collect();
        let changed: BTreeSet<_> = stored
            .symmetric_difference(&wanted)
            .map(|entry| format!("`{}`", subject_of(entry)))
            .collect();
        if changed.is_empty() {
            Ok(())
        } else {
            Err(Stale::Changed(changed.into_iter().collect()))
        }
    }
}

/// Every `field`, `Variant.field` and `Variant` of `layout` that can be given a C name.
fn member_paths(layout: &Layout) -> Vec<String> {
    let Kind::Enum { variants, .. } = layout.kind else {
        return layout.fields().map(|field| field.name.into()).collect();
    };
    let mut paths = Vec::new();
    for variant in variants {
        for field in variant.fields {
            paths.push(format!("{}.{}", variant.name, field.name));
        }
        paths.push(variant.name.into());
    }
    paths
}

/// Checks the version and the checksum of an exported file, and returns its entries.
fn stored_entries(file: &str) -> Result<BTreeSet<&str>, Stale> {
    const BYTE_ORDER_MARK: char = '\u{feff}';
    let file = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file);
    let mut lines = file.trim_end().lines();
    let first_line = lines.next().unwrap_or_default();
    let mut words = first_line
        .strip_prefix("// devcopy ")
        .ok_or(Stale::Foreign)?
        .split(' ');
    match words.next().and_then(|version| version.parse().ok()) {
        Some(VERSION) => {}
        Some(newer) if newer > VERSION => return Err(Stale::Newer(newer)),
        _ => return Err(Stale::Foreign),
    }
    let rest: String = lines.clone().flat_map(|line| [line, "\n"]).collect();
    let checksum = format!("{:016x}", hash(&rest));
    if words.next() != Some(&checksum) {
        return Err(Stale::Edited);
    }
    Ok(lines.map_while(|line| line.strip_prefix("// ")).collect())
}

/// An entry without its value: `type Body` for `type Body = 0123456789abcdef`.
fn subject_of(entry: &str) -> &str {
    entry.rsplit_once(" = ").map_or(entry, |(name, _)| name)
}

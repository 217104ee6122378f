//! The first lines of an exported file, which say what it was written for. They are a stored
//! format.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::fingerprint::{VERSION, hash};
use super::{Declarations, Dialect};
use crate::layout::Kind;

/// Why a stored [`Header`](crate::Header) or [`Assertions`](crate::Assertions) must be written
/// again.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stale {
    /// It does not start as an exported file does.
    #[error("the file was not written by devcopy; write it again")]
    Foreign,
    /// It is of a format that a later release writes.
    #[error(
        "the file has format {0}, and this release of devcopy reads up to {VERSION}; update devcopy"
    )]
    Newer(u32),
    /// It was changed after it was written.
    #[error("the file has been edited; make the change in Rust, and write it again")]
    Edited,
    /// It was written for other types or kernels, or for other layouts of them.
    #[error("the file is out of date for {}; write it again", .0.join(", "))]
    Changed(Vec<String>),
}

/// What a file is written for.
pub(crate) struct Manifest(Vec<String>);

impl Manifest {
    pub fn new(sort: &str, dialect: Dialect) -> Self {
        Self(Vec::from([format!(
            "{sort} {}",
            dialect.pick("opencl", "cuda")
        )]))
    }

    pub fn add(&mut self, sort: &str, name: &str, fingerprint: Option<u64>) {
        let fingerprint = fingerprint
            .map(|fingerprint| format!(" = {fingerprint:016x}"))
            .unwrap_or_default();
        self.0.push(format!("{sort} {name}{fingerprint}"));
    }

    /// Adds the C names that are stated for members. No fingerprint covers them, but the file uses
    /// them.
    pub fn add_c_names(&mut self, declarations: &Declarations) {
        for layout in &declarations.types {
            let Some(owner) = layout.name() else { continue };
            let paths: Vec<String> = match layout.kind {
                Kind::Enum { variants, .. } => variants
                    .iter()
                    .flat_map(|variant| {
                        let fields = variant
                            .fields
                            .iter()
                            .map(|field| format!("{}.{}", variant.name, field.name));
                        fields.chain([variant.name.into()])
                    })
                    .collect(),
                _ => layout.fields().map(|field| field.name.into()).collect(),
            };
            for path in paths {
                self.0.extend(
                    layout
                        .c_member(&path)
                        .map(|c| format!("member {}.{path} = {c}", owner.base)),
                );
            }
        }
    }

    /// The whole file, with `body` inside an include guard. `body` is given a name that is the
    /// file's own.
    pub fn seal(&self, body: impl FnOnce(&str) -> String) -> String {
        let entries: String = self.0.iter().map(|entry| format!("// {entry}\n")).collect();
        let name = format!("devcopy_file_{:016x}", hash(&entries));
        let guard = name.to_uppercase();
        let rest = format!(
            "{entries}\n#ifndef {guard}\n#define {guard}\n{}#endif\n",
            body(&name)
        );
        format!(
            "// devcopy {VERSION} {:016x} Written from Rust types. Do not edit.\n{rest}",
            hash(&rest)
        )
    }

    /// How the C is spelled plays no part, so a file stays current from one release to the next.
    pub fn verify(&self, stored: &str) -> Result<(), Stale> {
        let mut lines = stored
            .strip_prefix('\u{feff}')
            .unwrap_or(stored)
            .trim_end()
            .lines();
        let first = lines
            .next()
            .and_then(|line| line.strip_prefix("// devcopy "));
        let mut words = first.ok_or(Stale::Foreign)?.split(' ');
        match words.next().and_then(|version| version.parse().ok()) {
            Some(VERSION) => {}
            Some(newer) if newer > VERSION => return Err(Stale::Newer(newer)),
            _ => return Err(Stale::Foreign),
        }
        let rest: String = lines.clone().flat_map(|line| [line, "\n"]).collect();
        if words.next() != Some(&format!("{:016x}", hash(&rest))) {
            return Err(Stale::Edited);
        }
        let stored: BTreeSet<_> = lines.map_while(|line| line.strip_prefix("// ")).collect();
        let wanted: BTreeSet<_> = self.0.iter().map(String::as_str).collect();
        let subject = |entry: &&str| {
            format!(
                "`{}`",
                entry.rsplit_once(" = ").map_or(*entry, |(name, _)| name)
            )
        };
        let changed: BTreeSet<_> = stored.symmetric_difference(&wanted).map(subject).collect();
        if changed.is_empty() {
            Ok(())
        } else {
            Err(Stale::Changed(changed.into_iter().collect()))
        }
    }
}

//! Checks the headers that a user gives from memory, and makes a source find them first.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::backend::GIVEN_FOLDER;
use crate::declare::math;
use crate::error::{Error, Result};

/// Besides control characters, these have a meaning in an `#include` or in some system's paths.
const RESERVED: [char; 8] = ['"', '<', '>', '\\', ':', '*', '?', '|'];

/// The headers of [`Options::header`](super::Options::header), by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct GivenHeaders(BTreeMap<String, Arc<str>>);

impl GivenHeaders {
    pub fn insert(&mut self, name: String, text: &str) {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        self.0.insert(name, text.into());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Arc<str>)> {
        self.0.iter()
    }

    /// Fails unless the headers could be the files of one folder.
    pub fn check(&self) -> Result<()> {
        for (name, text) in &self.0 {
            let is_reserved = |letter: char| letter.is_control() || RESERVED.contains(&letter);
            // Windows drops a dot or a space from the end of a name. This also excludes `..`.
            let is_plain = |part: &str| !part.is_empty() && !part.ends_with(['.', ' ']);
            let mut folders = name.match_indices('/').map(|(end, _)| &name[..end]);
            let flaw = if name.contains(is_reserved) || !name.split('/').all(is_plain) {
                "needs a relative path for its name, such as `lib/body.h`, without `.` or `..` \
                 and without any of \" < > \\ : * ? |"
                    .into()
            } else if let Some(file) = folders.find(|folder| self.0.contains_key(*folder)) {
                format!("cannot lie in {file:?}, which is a header too")
            } else if text.contains('\0') {
                "holds a NUL: is it UTF-16?".into()
            } else {
                continue;
            };
            return Err(Error::Invalid(format!("the header {name:?} {flaw}")));
        }
        Ok(())
    }

    /// The headers as a compiler must be given them. `math` is the text of `<devcopy/math.h>`, if
    /// the source reaches that header. A user's header of the same name replaces it.
    pub fn for_compiler(&self, math: Option<&Arc<str>>) -> Vec<(String, Arc<str>)> {
        let hidden = self.hidden_names(math.is_some());
        let prepare = |(name, text): (&String, &Arc<str>)| {
            let folder = &name[..name.rfind('/').map_or(0, |slash| slash + 1)];
            let is_beside = |other: &str| self.0.contains_key(&format!("{folder}{other}"));
            match redirect(text, &hidden, is_beside) {
                Cow::Borrowed(_) => (name.clone(), text.clone()),
                Cow::Owned(text) => (name.clone(), text.into()),
            }
        };
        let math = math.filter(|_| !self.0.contains_key(math::NAME));
        let math = math.map(|text| (math::NAME.into(), text.clone()));
        self.0.iter().map(prepare).chain(math).collect()
    }

    /// `source`, changed so that no file in the working directory hides one of the headers.
    pub fn prefer_in<'a>(&self, source: &'a str) -> Cow<'a, str> {
        let hidden = self.hidden_names(source.contains(math::NAME));
        redirect(source, &hidden, |_| false)
    }

    /// The names that files in the working directory have too. Compilers look there first.
    fn hidden_names(&self, with_math: bool) -> Vec<&str> {
        let names = self.0.keys().map(String::as_str);
        let names = names.chain(with_math.then_some(math::NAME));
        names.filter(|name| Path::new(name).is_file()).collect()
    }
}

/// Gives each include of one of `names` a path that only the folder of given headers has. A quoted
/// include stays as it is if its header `is_beside` the text.
pub(super) fn redirect<'a>(
    text: &'a str,
    names: &[&str],
    is_beside: impl Fn(&str) -> bool,
) -> Cow<'a, str> {
    if names.is_empty() {
        return text.into();
    }
    let change = |line: &str| {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        let operand = directive.strip_prefix("include")?.trim_start();
        let (name, after) = operand.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
        let is_hidden = names.contains(&name) && !(operand.starts_with('"') && is_beside(name));
        is_hidden.then(|| format!("#include <../{GIVEN_FOLDER}/{name}>{after}"))
    };
    let lines = text.split_inclusive('\n');
    lines
        .map(|line| change(line).unwrap_or(line.into()))
        .collect()
}

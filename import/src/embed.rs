//! Arranges the files of one source so that a program can carry them.
//!
//! The generated Rust gives each header to devcopy from memory, where the headers form one folder.
//! That folder is a copy of the smallest tree that holds all the files, so each relative include
//! works as it does on disk. A name that is found through an include folder gets a *forwarder*: a
//! header of one line, which includes the file by its place in the tree.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::sources::{Sources, with_slashes, without_dots};

/// The texts that a load gives to devcopy.
pub(crate) struct Embedded {
    pub main: Text,
    /// By their names.
    pub headers: BTreeMap<String, Text>,
}

pub(crate) enum Text {
    File {
        path: PathBuf,
        content: String,
    },
    /// A line that includes a file of the tree.
    Forwarder(String),
}

impl Sources<'_> {
    /// Reads the files, and gives each its name in memory.
    pub fn embed(&self) -> Result<Embedded> {
        let mut files = BTreeMap::new();
        for path in self.paths() {
            files.insert(
                path,
                fs::read_to_string(path).map_err(Error::io("embed", path))?,
            );
        }
        let (plain_names, relative_names): (Vec<_>, Vec<_>) = self
            .included_names
            .iter()
            .partition(|name| !name.contains("../"));
        // A name like `../a.h` cannot be that of a header. If it is found through an include
        // folder, its forwarder lies where the compiler looks first: beside the file that has it.
        let mut stand_ins = BTreeMap::new();
        for name in relative_names {
            let includers = files.iter().filter(|(_, content)| content.contains(name));
            let beside = includers.map(|(path, _)| without_dots(&path.join("..").join(name)));
            for place in beside.filter(|place| !files.contains_key(place)) {
                stand_ins.extend(self.resolve(name).map(|found| (place, found)));
            }
        }

        let holds_all = |folder: &&Path| {
            self.paths()
                .chain(stand_ins.keys())
                .all(|path| path.starts_with(folder))
        };
        let root = self.folders[0].ancestors().find(holds_all).ok_or_else(|| {
            let file = self.file.display();
            Error::Invalid(format!("{file} and its headers must be on one drive"))
        })?;
        let name_of = |path: &Path| with_slashes(path.strip_prefix(root).unwrap_or(path));
        let forwarder = |path: &Path| Text::Forwarder(format!("#include <{}>\n", name_of(path)));

        let text_of = |path: &PathBuf| Text::File {
            path: path.clone(),
            content: files[path].clone(),
        };
        let mut headers =
            BTreeMap::from_iter(self.headers.iter().map(|it| (name_of(it), text_of(it))));
        headers.extend(
            stand_ins
                .iter()
                .map(|(place, found)| (name_of(place), forwarder(found))),
        );
        let mut main = text_of(&self.main);
        if root != self.folders[0] {
            headers.insert(name_of(&self.main), main);
            main = forwarder(&self.main);
        }
        for name in plain_names
            .into_iter()
            .filter(|it| Path::new(it).is_relative())
        {
            let name = with_slashes(&without_dots(Path::new(name)));
            let Some(path) = self.resolve(&name).filter(|path| name_of(path) != name) else {
                continue;
            };
            let is_taken = files.contains_key(&root.join(&name));
            headers.insert(name.clone(), forwarder(&path));
            if is_taken {
                return Err(Error::Invalid(format!(
                    "{} cannot be embedded, as both {} and {} would be called `{name}`: rename \
                     one of them",
                    self.file.display(),
                    path.display(),
                    root.join(&name).display()
                )));
            }
        }
        Ok(Embedded { main, headers })
    }

    /// The header that `name` means in the first folder that has one.
    fn resolve(&self, name: &str) -> Option<PathBuf> {
        let mut paths = self.folders.iter().map(|it| without_dots(&it.join(name)));
        paths.find(|path| self.headers.contains(path))
    }
}

impl Embedded {
    /// The words in the preprocessor's directives, except in a `#pragma`. These show which features
    /// of a device a source asks for.
    pub fn words_of_directives(&self) -> BTreeSet<&str> {
        let texts = self.headers.values().chain([&self.main]);
        let lines = texts.flat_map(|text| text.content().lines());
        let is_directive = |line: &&str| line.contains('#') && !line.contains("pragma");
        let is_between_words = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
        lines
            .filter(is_directive)
            .flat_map(|line| line.split(is_between_words))
            .collect()
    }
}

impl Text {
    pub fn content(&self) -> &str {
        match self {
            Self::File { content, .. } | Self::Forwarder(content) => content,
        }
    }
}

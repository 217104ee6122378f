//! Finds the files of one source, and arranges them so that a program can carry them.
//!
//! The generated Rust gives each header to devcopy from memory, where the headers form one folder.
//! That folder is a copy of the smallest tree that holds all the files, so each relative include
//! works as it does on disk. A name that is found through an include folder gets a *forwarder*: a
//! header of one line, which includes the file by its place in the tree.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use devcopy::__import::Included;
use devcopy::{Dialect, Options};

use crate::error::{Error, Result};
use crate::import::Import;

/// One source, with all of the user's headers that it can reach.
pub(crate) struct Sources<'a> {
    pub import: &'a Import,
    /// The source, as the user has named it.
    pub file: &'a Path,
    pub dialect: Dialect,
    /// The absolute path of the source.
    pub main: PathBuf,
    /// The folder of the source, and then the user's include folders. Each path is absolute.
    pub folders: Vec<PathBuf>,
    /// The absolute paths of the headers.
    pub headers: BTreeSet<PathBuf>,
    included_names: BTreeSet<String>,
}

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

impl<'a> Sources<'a> {
    pub fn find(import: &'a Import, file: &'a Path) -> Result<Self> {
        let bytes = fs::read(file).map_err(Error::io("read", file))?;
        let dialect = import.dialect.map_or_else(|| dialect_of(file), Ok)?;
        // A source that is a link keeps its place, since its includes are relative to that.
        let own_folder = real_path(&Path::new(".").join(file.parent().unwrap_or(file)))?;
        let main = own_folder.join(file.file_name().unwrap_or_default());
        let mut folders = vec![own_folder];
        for folder in &import.includes {
            folders.push(real_path(folder)?);
        }
        let options = folders
            .iter()
            .fold(settings(import, dialect), Options::include);
        let included = Included::of(&String::from_utf8_lossy(&bytes), &options, dialect)
            .map_err(|error| Error::Invalid(error.to_string()))?;
        // The search also tries the working directory, which a program cannot rely on.
        let is_in_folders = |path: &&PathBuf| folders.iter().any(|it| path.starts_with(it));
        let headers = included.files.iter().filter(is_in_folders);
        let sources = Self {
            import,
            file,
            dialect,
            headers: headers.map(|path| without_dots(path)).collect(),
            main,
            folders,
            included_names: included.names,
        };
        sources.check_names()?;
        Ok(sources)
    }

    /// The source and its headers.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.main].into_iter().chain(&self.headers)
    }

    /// A source for Clang or nvcc, which defines the user's macros and includes the file.
    pub fn wrapper(&self) -> String {
        let defines = self.import.defines.iter();
        let lines = defines.map(|(name, value)| format!("#define {name} {value}\n"));
        let include = format!("#include \"{}\"\n", self.main.display());
        lines.chain([include]).collect()
    }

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

    /// Fails unless each path can stand in an `#include` and in a Rust string.
    fn check_names(&self) -> Result<()> {
        let is_reserved = |letter: char| letter.is_control() || "\"<>".contains(letter);
        let is_bad = |path: &&PathBuf| path.to_str().is_none_or(|it| it.contains(is_reserved));
        match self.paths().find(is_bad) {
            Some(path) => Err(Error::Invalid(format!(
                "{path:?} cannot be included: a path must be UTF-8, without `\"`, `<`, `>` or \
                 control characters"
            ))),
            None => Ok(()),
        }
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

/// The user's macros and flags, as devcopy takes them.
pub(crate) fn settings(import: &Import, dialect: Dialect) -> Options {
    let mut options = Options::new();
    for (name, value) in &import.defines {
        options = options.define(name, value);
    }
    for flag in &import.flags {
        options = options.flag(dialect, flag);
    }
    options
}

/// A relative `path` as every system reads it.
pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// The absolute path of an existing `folder`, without links.
fn real_path(folder: &Path) -> Result<PathBuf> {
    dunce::canonicalize(folder).map_err(Error::io("find the folder", folder))
}

/// `path` without `.`, and without each `..` that follows a name.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}

fn dialect_of(file: &Path) -> Result<Dialect> {
    match file.extension().and_then(|extension| extension.to_str()) {
        Some("cl") => Ok(Dialect::OpenCl),
        Some("cu" | "cuh") => Ok(Dialect::Cuda),
        _ => Err(Error::Invalid(format!(
            "the name of {} ends in neither `.cl` nor `.cu`: state its dialect",
            file.display()
        ))),
    }
}

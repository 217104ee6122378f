//! Finds the files of one source.

use std::collections::BTreeSet;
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
    /// The names, as includes spell them, under which a header was found.
    pub included_names: BTreeSet<String>,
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

/// The way from `folder` to `path`, which are both absolute.
pub(crate) fn relative(path: &Path, folder: &Path) -> String {
    with_slashes(&pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.into()))
}

/// The absolute path, without links, of the folder of `file`. Neither need exist yet, so a made-up
/// file in a folder gives the real path of that folder.
pub(crate) fn real_folder(file: &Path) -> Result<PathBuf> {
    let file = std::path::absolute(file).map_err(Error::io("find", file))?;
    let mut folders = file.ancestors().skip(1);
    let found = folders.find_map(|folder| {
        let rest = file.parent()?.strip_prefix(folder).ok()?;
        Some(dunce::canonicalize(folder).ok()?.join(rest))
    });
    Ok(without_dots(&found.unwrap_or(file)))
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

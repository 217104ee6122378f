//! Gives NVRTC the headers of one source, in this order of search: those from memory, the user's
//! folders, the stand-ins, and the toolkit's folders.
//!
//! NVRTC takes headers from memory too, but such a header answers every include that spells its
//! name, before any file. So only names that nothing else has go that way. All other headers are
//! written to a temporary folder.

use std::borrow::Cow;
use std::fs;
use std::path::{self, Component, MAIN_SEPARATOR, Path, PathBuf};

use super::program::Header;
use super::stand_ins::OWN_PREFIX;
use crate::backend::headers::HeaderFolder;
use crate::backend::{GIVEN_FOLDER, Source, SystemHeaders};
use crate::error::Result;

/// The other parts of the temporary folder.
const STAND_INS: &str = "standard";
const COPIES: &str = "copies";

/// Silences "incompatible redefinition of macro". `cuda/std` defines the standard limits without
/// asking whether a stand-in has done so, and each release spells them differently.
const ALLOW_REDEFINITIONS: &str = "--diag-suppress=47";

/// What one compilation is given, and the folder that must exist while it runs.
pub(super) struct Includes<'a> {
    pub text: Cow<'a, str>,
    pub in_memory: Vec<Header<'a>>,
    /// The options that go before the user's, and those that go after.
    pub first_options: Vec<String>,
    pub last_options: Vec<String>,
    folder: Option<HeaderFolder>,
}

impl<'a> Includes<'a> {
    pub fn new(source: &Source<'a>, system: SystemHeaders) -> Result<Self> {
        let headers = source.headers;
        let mut includes = Self {
            text: source.text.into(),
            in_memory: Vec::new(),
            first_options: Vec::new(),
            last_options: Vec::new(),
            folder: None,
        };
        let mut files = Vec::new();
        for &(name, text) in system.texts {
            if headers.system_names.contains(&(name, true)) && !name.starts_with(OWN_PREFIX) {
                files.push((Path::new(STAND_INS).join(name), text.into()));
            } else {
                includes.in_memory.push((name.into(), text.into()));
            }
        }
        for (name, text) in &headers.given {
            files.push((
                Path::new(GIVEN_FOLDER).join(name),
                named(name, text.as_bytes()),
            ));
        }
        // NVRTC refuses a byte order mark. Headers find each other by relative paths, so all of
        // them are copied, and not only those that have one.
        if headers.has_byte_order_mark {
            for path in &headers.files {
                let text = fs::read(path).unwrap_or_default();
                let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
                files.push((copy_of(path), named(&path.to_string_lossy(), text)));
            }
        }

        if !files.is_empty() {
            let folder = HeaderFolder::new(&files)?;
            let root = folder.path();
            includes
                .first_options
                .push(option(&root.join(GIVEN_FOLDER)));
            if headers.has_byte_order_mark {
                includes.use_copies(source, root);
            }
            includes.last_options.push(option(&root.join(STAND_INS)));
            includes.folder = Some(folder);
        }
        let toolkit = system.folders.iter();
        includes.last_options.extend(toolkit.map(|it| option(it)));
        if !system.folders.is_empty() && !headers.system_names.is_empty() {
            includes.last_options.push(ALLOW_REDEFINITIONS.into());
        }
        Ok(includes)
    }

    /// Removes the temporary folder from the names in NVRTC's `log`.
    pub fn restore_names(&self, log: String) -> String {
        let Some(folder) = &self.folder else {
            return log;
        };
        let start = |part| folder.path().join(part).display().to_string();
        log.replace(&format!("{}{MAIN_SEPARATOR}", start(GIVEN_FOLDER)), "")
            .replace(&format!("{}{MAIN_SEPARATOR}", start(STAND_INS)), "")
            .replace(&start(COPIES), "")
    }

    /// Leads each way of naming one of the user's files to its copy below `root`.
    fn use_copies(&mut self, source: &Source<'a>, root: &Path) {
        let include = |path: &Path| format!("#include \"{}\"\n", path.display());
        for folder in &source.headers.folders {
            self.first_options.push(option(&root.join(copy_of(folder))));
        }
        for path in source.headers.files.iter().filter(|it| it.is_absolute()) {
            let text = include(&root.join(copy_of(path)));
            self.in_memory.push((path.to_string_lossy(), text.into()));
        }
        // A header from memory seems to lie where its name says. So the source now finds the copies
        // of the files in the working directory.
        let name = root.join(copy_of("devcopy".as_ref()));
        self.text = include(&name).into();
        let name = name.display().to_string();
        self.in_memory.push((name.into(), source.text.into()));
    }
}

fn option(folder: &Path) -> String {
    format!("-I{}", folder.display())
}

/// `text`, after a line that makes errors and `__FILE__` call it `name`.
fn named(name: &str, text: &[u8]) -> Vec<u8> {
    let name = name.replace('\\', "/");
    let name = name.replace(|letter: char| letter == '"' || letter.is_control(), "_");
    [format!("#line 1 \"{name}\"\n").as_bytes(), text].concat()
}

/// Where the copy of `path` lies in the temporary folder. No path leads out of that folder.
fn copy_of(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let mut below = PathBuf::new();
    for component in path::absolute(&path).unwrap_or(path).components() {
        match component {
            Component::Normal(name) => below.push(name),
            Component::ParentDir => _ = below.pop(),
            _ => {}
        }
    }
    Path::new(COPIES).join(below)
}

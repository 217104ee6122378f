//! The result of an import, and how it is written to disk or compared with what is there.

use std::io::{ErrorKind, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use tempfile::NamedTempFile;

use crate::emit::{BANNER, visible};
use crate::error::{Error, Result};
use crate::read::STAMP;

/// The Rust files that [`Import::generate`](crate::Import::generate) has made. They are only in
/// memory until [`write`](Self::write).
///
/// This test fails if a checked-in file no longer matches its CUDA source:
///
/// ```no_run
/// let bindings = devcopy_import::Import::new()
///     .file("kernels/nbody.cu")
///     .generate("src/nbody.rs")?;
/// assert!(bindings.kernels().iter().any(|kernel| kernel.name == "advance"));
/// assert!(bindings.skipped().is_empty());
/// bindings.check()?;
/// # Ok::<(), devcopy_import::Error>(())
/// ```
#[derive(Debug, Default)]
#[must_use = "nothing is written until `write` is called"]
pub struct Bindings {
    pub(crate) files: Vec<(PathBuf, Content)>,
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) inputs: Vec<PathBuf>,
}

/// A kernel that has been imported, as [`Bindings::kernels`] lists it. [`Bindings`] has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    /// The source that has the kernel.
    pub file: PathBuf,
    /// The name in C, such as `sim::advance<float, 3>`.
    pub name: String,
    /// The name of its module, if the output is a folder.
    pub module: String,
    /// The name of the struct that is its signature.
    pub signature: String,
    /// Whether the source has the kernel only on some devices. Its field is then an `Option`.
    pub is_optional: bool,
}

/// A kernel or a variable that Rust cannot express, or a file without kernels, as
/// [`Bindings::skipped`] lists it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Skipped {
    /// The source.
    pub file: PathBuf,
    /// The name in C, or that of the file.
    pub name: String,
    /// Why it is not imported.
    pub reason: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Rust(String),
    /// The bytes hold the `stamp`, which is equal for builds of equal sources and settings.
    Binary {
        bytes: Vec<u8>,
        stamp: String,
    },
}

impl Bindings {
    /// Writes the files, and creates their folder. A file that would not change is not touched.
    ///
    /// All are first written under other names, and then renamed. So a full disk or an interruption
    /// never leaves half a file.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if a file is in the way that the importer did not write.
    /// - [`Error::Io`] if a file cannot be written.
    pub fn write(&self) -> Result<()> {
        let mut drafts = Vec::new();
        for (path, content) in &self.files {
            let stored = read(path)?.unwrap_or_default();
            let (bytes, mark) = match content {
                Content::Rust(text) => (text.as_bytes(), BANNER),
                Content::Binary { bytes, .. } => (&bytes[..], STAMP),
            };
            if !stored.is_empty() && !contains(&stored, mark) {
                return Err(Error::Invalid(format!(
                    "{} was not written by devcopy-import, so it is not overwritten: delete it, or \
                     choose another output",
                    path.display()
                )));
            }
            if stored != bytes {
                drafts.push((path, draft(path, bytes).map_err(Error::io("write", path))?));
            }
        }
        for (path, draft) in drafts {
            let renamed = draft.persist(path).map_err(|failure| failure.error);
            renamed.map_err(Error::io("write", path))?;
        }
        Ok(())
    }

    /// Checks that the files on disk are current, and writes nothing.
    ///
    /// Formatting, comments, a byte order mark and the style of line endings make no difference.
    ///
    /// # Errors
    ///
    /// - [`Error::Stale`] if a file is absent, or differs.
    /// - [`Error::Io`] if a file cannot be read.
    /// - [`Error::Several`] if more than one file fails.
    pub fn check(&self) -> Result<()> {
        let check = |(path, content): &(PathBuf, Content)| {
            let reason = match (read(path)?, content) {
                (None, _) => Some("does not exist".into()),
                (Some(stored), Content::Rust(text)) => {
                    difference(&String::from_utf8_lossy(&stored), text)
                }
                (Some(stored), Content::Binary { stamp, .. }) => {
                    let reason = "was built from other sources or settings";
                    (!contains(&stored, stamp)).then(|| reason.into())
                }
            };
            let file = path.clone();
            reason.map_or(Ok(()), |reason| Err(Error::Stale { file, reason }))
        };
        Error::collect(self.files.iter().map(check)).map(drop)
    }

    /// The kernels that have been imported, sorted by their files and then by their names.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// What has been left out, and why. The generated Rust says the same in its first comment.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// The absolute paths of the sources, and of the headers that they include.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, name, reason } = self;
        let text = format!(
            "{}: `{name}` is not imported, because {reason}",
            file.display()
        );
        // Cargo would take a further line of a warning for an instruction.
        f.write_str(&visible(&text))
    }
}

/// The content of the file at `path`, if there is one.
fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(Error::io("read", path)),
    }
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|it| it == text.as_bytes())
}

/// A temporary file beside `path` that holds `bytes`.
fn draft(path: &Path, bytes: &[u8]) -> std::io::Result<NamedTempFile> {
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    fs::create_dir_all(&folder)?;
    // A file from `tempfile` itself would be readable only by its owner.
    let mut file = tempfile::Builder::new().make_in(folder, |it| fs::File::create_new(it))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// How the `stored` Rust differs from the `current`, if it does in more than its formatting.
pub(crate) fn difference(stored: &str, current: &str) -> Option<String> {
    let (Some(stored), Some(current)) = (items(stored), items(current)) else {
        return Some("is not valid Rust".into());
    };
    let mut positions = 0..stored.len().max(current.len());
    let position = positions.find(|&at| stored.get(at) != current.get(at))?;
    let item = current.get(position).unwrap_or_else(|| &stored[position]);
    let head = item
        .lines()
        .find(|line| line.starts_with(char::is_alphabetic));
    let name = head.and_then(|head| head.split(['{', '<', '=', '(', ';']).next());
    let name = name.unwrap_or_default().trim_start_matches("pub ").trim();
    Some(format!("is out of date at `{name}`"))
}

/// The items of `text`, each formatted in the same way. rustfmt may reorder imports and modules, so
/// private imports are left out, and the others are sorted.
///
/// `None` if `text` is not Rust. The parser accepts more than Rust, such as `k#a()`, and the
/// formatter panics on that.
fn items(text: &str) -> Option<Vec<String>> {
    let mut ordered = Vec::new();
    let mut unordered = Vec::new();
    for item in syn::parse_file(text).ok()?.items {
        let list = match &item {
            syn::Item::Use(import) if matches!(import.vis, syn::Visibility::Inherited) => continue,
            syn::Item::Use(_) | syn::Item::Mod(_) => &mut unordered,
            _ => &mut ordered,
        };
        // Releases of a compiler differ in how they spell a type, which shows only in comments.
        let format = AssertUnwindSafe(|| prettyplease::unparse(&syn::parse_quote!(#item)));
        let formatted = catch_unwind(format).ok()?;
        let code = formatted
            .split_inclusive('\n')
            .filter(|it| !it.trim_start().starts_with("///"));
        list.push(String::from_iter(code));
    }
    unordered.sort();
    Some([ordered, unordered].concat())
}

#[cfg(test)]
mod tests {
    use super::difference;

    #[test]
    fn what_only_the_parser_accepts_is_not_rust() {
        let reason = difference("fn f() { k#a() }", "fn f() {}");
        assert_eq!(reason.as_deref(), Some("is not valid Rust"));
    }
}

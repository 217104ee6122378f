//! Finds everything that a compiler can read for one source, and gives it a digest.
//!
//! No compiler reports which files it has read. So this module finds a superset: it follows every
//! include in every branch, to every place where a compiler may look. A path with no file counts
//! too, because a file may appear there.
//!
//! | File | Job |
//! |---|---|
//! | `directives.rs` | Finds the includes and the macros of one text. |
//! | `macros.rs` | Follows a computed include through its macros. |
//! | `flags.rs` | Finds the folders, files and macros that flags name. |
//! | `files.rs` | Reads files, and remembers them. |
//! | `walk.rs` | Goes from file to file. |
//!
//! The compiler's own headers are read once in a process, as the compiler itself is loaded once.
//! Only [`Inputs::changed_file`] looks at them again.

mod directives;
mod files;
mod flags;
#[cfg(fuzzing)]
mod fuzzing;
mod macros;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use blake3::{Hash, Hasher};

use self::directives::Directives;
use self::files::File;
use self::flags::Flags;
use self::walk::{Candidate, Found, State, Walk};
use super::Options;
use crate::backend::{Compile, Headers, SystemHeaders, lock};
use crate::declare::Dialect;
use crate::error::Result;

/// The most results that are remembered. All are forgotten when there are more.
const MAX_REMEMBERED: usize = 256;

/// Earlier results, by the hash of all that is in memory.
static REMEMBERED: LazyLock<Mutex<HashMap<Hash, Inputs>>> = LazyLock::new(Mutex::default);

/// All that a compiler can read for one source with its options.
#[derive(Clone, Debug)]
pub(crate) struct Inputs {
    digest: Hash,
    found: Arc<Found>,
    headers: Arc<Headers>,
}

impl Inputs {
    /// All that `compiler` can read for `source`. Fails if a macro in `options` is malformed.
    pub fn of(compiler: &dyn Compile, source: &str, options: &Options) -> Result<Self> {
        Self::resolve(source, options, compiler.dialect(), || {
            compiler.system_headers()
        })
    }

    /// Resolves the includes of `source`. `system` gives the compiler's own headers, and is called
    /// only if something is included.
    ///
    /// Fails if a macro in `options` is malformed.
    pub fn resolve(
        source: &str,
        options: &Options,
        dialect: Dialect,
        system: impl FnOnce() -> SystemHeaders,
    ) -> Result<Self> {
        let defines = options.define_lines()?;
        let flag_texts = options.flags(dialect);
        let mut texts = vec![source, &defines];
        texts.extend(options.headers.iter().map(|(_, text)| &**text));

        let mut hasher = Hasher::new();
        add_list(&mut hasher, &texts);
        add_list(&mut hasher, options.headers.iter().map(|(name, _)| name));
        add_list(&mut hasher, &flag_texts);
        add_paths(&mut hasher, &options.includes);

        let mut flags = Flags::default();
        flags.add(&flag_texts);
        let walk = |flags, system| {
            let roots: Vec<_> = texts.iter().map(|text| Directives::scan(text)).collect();
            Walk::run(&roots, &options.includes, flags, dialect, system)
        };
        // A source that plainly includes something is scanned only if it is not remembered.
        if flags.is_self_contained() && !source.contains("#include") {
            let scans = [source, &defines, &flags.defines].map(Directives::scan);
            if scans.iter().all(Directives::is_self_contained) {
                let found = Found {
                    is_volatile: scans.iter().any(|scan| scan.is_volatile),
                    ..Found::default()
                };
                return Ok(Self::new(hasher, found, None));
            }
        }

        let system = system();
        add_paths(&mut hasher, system.folders);
        add_list(&mut hasher, system.shared_folders);
        add_list(&mut hasher, system.texts.iter().map(|(name, _)| name));
        // `<devcopy/math.h>` has a text for each dialect.
        let key = hasher
            .clone()
            .update(dialect.pick("cl", "cu").as_bytes())
            .finalize();
        let known = lock(&REMEMBERED).get(&key).cloned();
        if let Some(known) = known.filter(Self::is_current) {
            return Ok(known);
        }
        let inputs = Self::new(hasher, walk(flags, system), Some(options));
        // The listing of a folder is not among the candidates, so it must be made anew.
        if !inputs.found.is_obscure {
            let mut remembered = lock(&REMEMBERED);
            if remembered.len() >= MAX_REMEMBERED {
                remembered.clear();
            }
            remembered.insert(key, inputs.clone());
        }
        Ok(inputs)
    }

    /// A hash of the source, its macros, flags and folders, and every header that it can reach. The
    /// options that only concern launches and checks play no part, nor does the compiler's version.
    ///
    /// If an include cannot be followed, the headers in the user's folders take its place, as far
    /// as the first 4,096 entries of those folders.
    pub fn digest(&self) -> Hash {
        self.digest
    }

    /// Whether equal digests prove that one compiler makes equal code. That is not so if an include
    /// cannot be followed, a file cannot be read, or the code holds the time.
    pub fn is_complete(&self) -> bool {
        !self.found.is_obscure && !self.found.is_volatile
    }

    /// A path at which a compiler would now find something else. The digest may still hold, as when
    /// a new folder has none of the headers.
    pub fn changed_file(&self) -> Option<PathBuf> {
        let candidates = self.found.candidates.iter();
        let changed: Vec<_> = candidates.filter(|it| !it.is_unchanged()).collect();
        if changed.iter().any(|candidate| candidate.is_system) {
            File::forget_all();
            lock(&REMEMBERED).clear();
        }
        changed.first().map(|candidate| candidate.path.clone())
    }

    /// A function that returns all of the user's own text: `source`, the macros in `defines` and in
    /// the flags, and the headers that are not the compiler's.
    ///
    /// The files are read again. One that has changed meanwhile makes the next build fail.
    pub fn texts(
        &self,
        source: Arc<str>,
        options: &Options,
        dialect: Dialect,
        defines: String,
    ) -> impl FnOnce() -> Vec<Arc<str>> + use<> {
        let mut flags = Flags::default();
        flags.add(&options.flags(dialect));
        let mut texts = vec![source, defines.into(), flags.defines.into()];
        texts.extend(options.headers.iter().map(|(_, text)| Arc::clone(text)));
        let headers = Arc::clone(&self.headers);
        move || {
            let read = |path: &PathBuf| files::content(path, &path.metadata().ok()?);
            let files = headers.files.iter().filter_map(read);
            texts.extend(files.map(|bytes| String::from_utf8_lossy(&bytes).into()));
            texts
        }
    }

    /// What a compiler must be told about the headers.
    pub fn headers(&self) -> &Headers {
        &self.headers
    }

    /// The names, as includes spell them, under which a file of the user's was found.
    #[cfg(feature = "cuda")]
    pub fn names_of_files(&self) -> impl Iterator<Item = &String> {
        self.found.names_of_files.iter()
    }

    /// `hasher` has been given all that is in memory. There are `options` if anything is included.
    fn new(mut hasher: Hasher, found: Found, options: Option<&Options>) -> Self {
        let system_texts = found.system_texts.iter();
        add_list(
            &mut hasher,
            system_texts.flat_map(|(name, text)| [name, text]),
        );
        if let Some(text) = &found.math {
            add_list(&mut hasher, [&**text]);
        }
        for Candidate { path, state, .. } in &found.candidates {
            if let State::File(file) = state {
                let path = path.as_os_str().as_encoded_bytes();
                add_list(&mut hasher, [path, file.hash.as_bytes()]);
            }
        }
        let digest = hasher.finalize();
        let headers = options.map(|options| describe(&found, options, digest));
        Self {
            digest,
            headers: Arc::new(headers.unwrap_or_default()),
            found: Arc::new(found),
        }
    }

    /// Whether none of the user's files has changed.
    fn is_current(&self) -> bool {
        let mut candidates = self.found.candidates.iter();
        candidates.all(|candidate| candidate.is_system || candidate.is_unchanged())
    }
}

fn describe(found: &Found, options: &Options, digest: Hash) -> Headers {
    let given = options.headers.for_compiler(found.math.as_ref());
    let is_contested = |name: &str| {
        let is_given = given
            .iter()
            .any(|(path, _)| Path::new(path).ends_with(name));
        found.is_obscure || is_given || found.names_of_files.contains(name)
    };
    let system_names = found
        .system_texts
        .keys()
        .map(|&name| (name, is_contested(name)));
    let mut stamp = digest.to_hex()[..32].to_owned();
    if found.is_obscure {
        // The digest may have missed an edit, so the stamp must be one that no driver has seen.
        stamp += &format!("{:x}", RandomState::new().hash_one(()));
    }
    let mut headers = Headers {
        folders: found.folders.clone(),
        system_names: system_names.collect(),
        stamp: Some(stamp),
        given,
        ..Headers::default()
    };
    for candidate in found.candidates.iter().filter(|it| !it.is_system) {
        if let State::File(file) = &candidate.state
            && file.is_readable
        {
            headers.files.push(candidate.path.clone());
            headers.has_byte_order_mark |= file.has_byte_order_mark;
        }
    }
    headers
}

/// Adds `items` so that no two lists give the same bytes.
fn add_list(hasher: &mut Hasher, items: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    for item in items {
        let bytes = item.as_ref();
        hasher.update(&(bytes.len() as u64).to_le_bytes());
        hasher.update(bytes);
    }
    hasher.update(&u64::MAX.to_le_bytes());
}

fn add_paths(hasher: &mut Hasher, paths: &[PathBuf]) {
    let paths = paths.iter();
    add_list(
        hasher,
        paths.map(|path| path.as_os_str().as_encoded_bytes()),
    );
}

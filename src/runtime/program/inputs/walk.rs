//! Follows includes from file to file, and notes every path that a compiler may try.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::directives::{Directives, HeaderName};
use super::files::{File, FolderId, content};
use super::flags::{Flags, split_words};
use super::macros::Macros;
use crate::backend::SystemHeaders;
use crate::declare::{Dialect, math};

/// The most entries of folders that are looked at when an include cannot be followed.
const MAX_LISTED: usize = 4096;

/// The extensions of the files that are then taken for headers.
const HEADER_EXTENSIONS: [&str; 17] = [
    "h", "hh", "hpp", "hxx", "cuh", "clh", "cu", "cl", "c", "cc", "cpp", "cxx", "inc", "inl",
    "ipp", "tcc", "def",
];

/// A path that a compiler may try.
#[derive(Debug)]
pub(super) struct Candidate {
    pub path: PathBuf,
    pub state: State,
    /// Whether the path lies in one of the compiler's own folders.
    pub is_system: bool,
}

#[derive(Debug)]
pub(super) enum State {
    File(Arc<File>),
    NoFile,
    /// No folder is there, which stands for all the paths below.
    NoFolder,
    /// The path leads to this other folder, in which the includes of a file have been followed.
    SameFolderAs(PathBuf),
}

impl Candidate {
    /// Whether a compiler would find the same here now.
    pub fn is_unchanged(&self) -> bool {
        match &self.state {
            State::File(file) => file.is_still_at(&self.path),
            State::NoFile => fs::metadata(&self.path).map_or(true, |found| found.is_dir()),
            State::NoFolder => !Path::new(".").join(&self.path).is_dir(),
            State::SameFolderAs(other) => FolderId::at(&self.path) == FolderId::at(other),
        }
    }
}

/// The result of a walk.
#[derive(Debug, Default)]
pub(super) struct Found {
    /// In an order that depends only on what the files hold.
    pub candidates: Vec<Candidate>,
    /// The compiler's own headers from memory that were reached.
    pub system_texts: BTreeMap<&'static str, &'static str>,
    /// The text of `<devcopy/math.h>`, if that header was reached.
    pub math: Option<Arc<str>>,
    /// The user's folders, with those that flags name.
    pub folders: Vec<PathBuf>,
    /// The names under which a file was found, other than in a search of the compiler's folders.
    pub names_of_files: HashSet<String>,
    /// Whether an include could not be followed.
    pub is_obscure: bool,
    pub is_volatile: bool,
}

/// The state of one walk.
pub(super) struct Walk<'a> {
    dialect: Dialect,
    system: SystemHeaders,
    /// The user's folders, and the working directory as an empty path.
    folders: Vec<PathBuf>,
    /// The texts that are in memory.
    roots: &'a [Directives],
    found: Found,
    /// The headers to look for, each with the folder of the file that names it.
    pending: Vec<(HeaderName, Option<Arc<Path>>)>,
    /// The operands of computed includes, each with the folder of its file.
    computed: Vec<(String, Option<Arc<Path>>)>,
    searched_names: HashSet<String>,
    /// Each path that was tried, and whether a file is there.
    tried: HashMap<PathBuf, bool>,
    /// Each folder that was asked about, if it exists.
    real_folders: HashMap<PathBuf, Option<FolderId>>,
    /// The files whose includes have been followed, by their real folders. This ends cycles. Each
    /// has the path by which its folder was reached.
    followed: HashMap<(FolderId, OsString), PathBuf>,
    /// The definitions of macros in flags and in the compiler's own headers from memory.
    definitions: String,
}

impl<'a> Walk<'a> {
    /// Finds all that the texts `roots` and the `flags` lead to.
    pub fn run(
        roots: &'a [Directives],
        includes: &[PathBuf],
        mut flags: Flags,
        dialect: Dialect,
        system: SystemHeaders,
    ) -> Found {
        let mut walk = Self {
            dialect,
            system,
            folders: includes.into(),
            roots,
            found: Found::default(),
            pending: Vec::new(),
            computed: Vec::new(),
            searched_names: HashSet::new(),
            tried: HashMap::new(),
            real_folders: HashMap::new(),
            followed: HashMap::new(),
            definitions: String::new(),
        };
        walk.read_flag_files(&mut flags);
        walk.folders.extend(flags.folders);
        walk.found.folders = walk.folders.clone();
        walk.folders.push(PathBuf::new());
        walk.found.is_obscure |= flags.is_obscure;
        for name in flags.forced {
            let is_quoted = true;
            walk.pending.push((HeaderName { name, is_quoted }, None));
        }
        walk.follow_text(&flags.defines);
        for root in roots {
            walk.follow(root, None);
        }
        walk.finish();
        if walk.found.is_obscure {
            walk.list_folders();
            let system_names = system.texts.iter().map(|&(name, _)| name);
            for name in system_names.chain([math::NAME]) {
                let header = HeaderName {
                    name: name.into(),
                    is_quoted: false,
                };
                walk.pending.push((header, None));
            }
            walk.finish();
        }
        walk.found
    }

    fn read_flag_files(&mut self, flags: &mut Flags) {
        while let Some(path) = flags.files.pop() {
            if self.tried.contains_key(&path) {
                continue;
            }
            self.try_path(path.clone());
            let metadata = fs::metadata(&path).ok();
            if let Some(bytes) = metadata.and_then(|metadata| content(&path, &metadata)) {
                flags.add(&split_words(&String::from_utf8_lossy(&bytes)));
            }
        }
    }

    /// Looks for headers until no new one turns up. Each new file may define a macro that gives a
    /// computed include another meaning.
    fn finish(&mut self) {
        loop {
            let known = self.texts_followed();
            self.expand_computed();
            while let Some((header, folder)) = self.pending.pop() {
                self.search(&header, folder.as_deref());
            }
            if known == self.texts_followed() {
                return;
            }
        }
    }

    fn texts_followed(&self) -> usize {
        let in_memory = self.found.system_texts.len() + usize::from(self.found.math.is_some());
        self.followed.len() + in_memory
    }

    fn expand_computed(&mut self) {
        if self.computed.is_empty() {
            return;
        }
        let mut macros = Macros::default();
        macros.add(&self.definitions);
        for root in self.roots {
            macros.add(&root.definitions);
        }
        for candidate in &self.found.candidates {
            if let State::File(file) = &candidate.state {
                macros.add(&file.directives.definitions);
            }
        }
        for (operand, folder) in &self.computed {
            let headers = macros.expand(operand);
            self.found.is_obscure |= headers.is_none();
            for header in headers.into_iter().flatten() {
                self.pending.push((header, folder.clone()));
            }
        }
    }

    /// Tries every place for `header`, and not only up to the first that has it. That covers
    /// `#include_next`, and any order in which a compiler may search.
    fn search(&mut self, header: &HeaderName, beside: Option<&Path>) {
        let name = &header.name;
        // The name was not UTF-8.
        self.found.is_obscure |= name.contains(char::REPLACEMENT_CHARACTER);
        let mut is_found = false;
        if let Some(folder) = beside.filter(|folder| header.is_quoted || !self.is_system(folder)) {
            is_found |= self.try_path(folder.join(name));
        }
        if !self.searched_names.contains(name) {
            self.searched_names.insert(name.clone());
            for index in 0..self.folders.len() {
                is_found |= self.try_path(self.folders[index].join(name));
            }
            for folder in self.system.shared_folders {
                self.try_path(Path::new(folder).join(name));
            }
            self.search_system(name);
            if name == math::NAME {
                let text = math::text(self.dialect);
                self.follow_text(&text);
                self.found.math = Some(text.into());
            }
        }
        if is_found && !self.found.names_of_files.contains(name) {
            self.found.names_of_files.insert(name.clone());
        }
    }

    /// The compiler's headers from memory hide those in its folders.
    fn search_system(&mut self, name: &str) {
        match self.system.texts.iter().find(|(known, _)| *known == name) {
            Some(&(name, text)) => {
                self.found.system_texts.insert(name, text);
                self.follow_text(text);
            }
            None => {
                for folder in self.system.folders {
                    self.try_path(folder.join(name));
                }
            }
        }
    }

    /// Notes what is at `path`, and returns whether that is a file.
    fn try_path(&mut self, path: PathBuf) -> bool {
        if let Some(&is_file) = self.tried.get(&path) {
            return is_file;
        }
        let folder = path.parent().unwrap_or(&path);
        let Some(real_folder) = self.real_folder(folder) else {
            return false;
        };
        let is_system = self.is_system(&path);
        let known = is_system.then(|| File::remembered(&path)).flatten();
        let file = known.or_else(|| File::at(&path));
        if let Some(file) = &file {
            let real_path = (real_folder, path.file_name().unwrap_or_default().into());
            match self.followed.get(&real_path) {
                None => {
                    self.followed.insert(real_path, folder.into());
                    self.follow(&file.directives, Some(folder.into()));
                }
                Some(first) if !is_system => self.found.candidates.push(Candidate {
                    path: folder.into(),
                    state: State::SameFolderAs(first.clone()),
                    is_system,
                }),
                Some(_) => {}
            }
        }
        let is_file = file.is_some();
        self.tried.insert(path.clone(), is_file);
        self.found.candidates.push(Candidate {
            path,
            state: file.map_or(State::NoFile, State::File),
            is_system,
        });
        is_file
    }

    /// The folder at a path. If there is none, notes the outermost folder that is missing.
    fn real_folder(&mut self, folder: &Path) -> Option<FolderId> {
        if let Some(known) = self.real_folders.get(folder) {
            return known.clone();
        }
        let real = FolderId::at(folder);
        self.real_folders.insert(folder.into(), real.clone());
        if real.is_none() {
            let is_missing = |path: &&Path| !Path::new(".").join(path).is_dir();
            let missing = folder.ancestors().take_while(is_missing).last();
            let path = missing.unwrap_or(folder).join("");
            if self.tried.insert(path.join("*"), false).is_none() {
                self.found.candidates.push(Candidate {
                    is_system: self.is_system(&path),
                    path,
                    state: State::NoFolder,
                });
            }
        }
        real
    }

    fn follow(&mut self, directives: &Directives, folder: Option<Arc<Path>>) {
        self.found.is_obscure |= directives.is_obscure;
        self.found.is_volatile |= directives.is_volatile;
        for header in &directives.headers {
            self.pending.push((header.clone(), folder.clone()));
        }
        for operand in &directives.computed {
            self.computed.push((operand.clone(), folder.clone()));
        }
    }

    fn follow_text(&mut self, text: &str) {
        let directives = Directives::scan(text);
        self.follow(&directives, None);
        self.definitions += &directives.definitions;
    }

    /// Debian keeps the toolkit in `/usr/include`, and a folder of the user's may lie below that.
    fn is_system(&self, path: &Path) -> bool {
        self.system.folders.iter().any(|system| {
            let is_users =
                |folder: &PathBuf| path.starts_with(folder) && !system.starts_with(folder);
            path.starts_with(system) && !self.found.folders.iter().any(is_users)
        })
    }

    /// Takes every header in the user's folders for included, breadth first. Of the working
    /// directory, and of the other folders in which a header was found, only the top level counts.
    fn list_folders(&mut self) {
        let named = self.folders.iter();
        let mut folders: VecDeque<_> = named
            .map(|folder| (folder.clone(), !folder.as_os_str().is_empty()))
            .collect();
        for candidate in &self.found.candidates {
            if let (State::File(_), Some(folder)) = (&candidate.state, candidate.path.parent()) {
                folders.push_back((folder.into(), false));
            }
        }
        let mut listed = HashSet::new();
        let mut entries_left = MAX_LISTED;
        while let Some((folder, is_deep)) = folders.pop_front() {
            if self.is_system(&folder) || !listed.insert((self.real_folder(&folder), is_deep)) {
                continue;
            }
            let entries = fs::read_dir(Path::new(".").join(&folder));
            let entries = entries.into_iter().flatten().flatten().take(entries_left);
            let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
            entries_left -= names.len();
            names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
            names.sort();
            for path in names.iter().map(|name| folder.join(name)) {
                let extension = path.extension().unwrap_or_default();
                if HEADER_EXTENSIONS.iter().any(|known| extension == *known) {
                    self.try_path(path);
                } else if is_deep && path.is_dir() {
                    folders.push_back((path, true));
                }
            }
        }
    }
}

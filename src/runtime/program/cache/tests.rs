//! Tests the store on real folders, and the cache's decisions on a compiler that counts its builds.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, io, thread};

use tempfile::TempDir;

use super::Cached;
use super::key::Key;
use super::store::{Store, file_name};
use crate::backend::{BuildReport, Code, Compile, Compiled, Hazards, Purpose, Reuse, Source};
use crate::declare::Dialect;
use crate::error::{Error, Result};

const BLOCK: usize = 4096;

/// A store with room for 64 blocks, in a folder that does not exist yet.
fn new_store() -> (TempDir, Store) {
    let root = TempDir::new().unwrap();
    let store = store_at(root.path().join("cache/builds"));
    (root, store)
}

fn store_at(path: PathBuf) -> Store {
    let max_bytes = 64 * BLOCK as u64;
    Store { path, max_bytes }
}

fn key(number: usize) -> Key {
    Key(blake3::hash(&number.to_le_bytes()))
}

fn put(store: &Store, number: usize, bytes: &[u8]) -> io::Result<()> {
    store.draft(&key(number))?.publish(bytes)
}

fn path_of(store: &Store, number: usize) -> PathBuf {
    store.path.join(file_name(&key(number)))
}

/// The entries and drafts in the store's folder.
fn files(store: &Store) -> Vec<PathBuf> {
    let entries = fs::read_dir(&store.path).into_iter().flatten();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| !path.ends_with("written.devcopy"))
        .collect()
}

fn blocks(store: &Store) -> u64 {
    let size = |path: &PathBuf| path.metadata().unwrap().len().div_ceil(BLOCK as u64);
    files(store).iter().map(size).sum()
}

#[test]
fn any_damage_to_an_entry_is_a_miss() {
    let (_root, store) = new_store();
    put(&store, 0, b"some code").unwrap();
    assert_eq!(store.get(&key(0)).unwrap(), b"some code");
    let whole = fs::read(path_of(&store, 0)).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &whole[..at], &[&whole, &whole[at..]].concat()] {
            fs::write(path_of(&store, 0), damaged).unwrap();
            assert_eq!(store.get(&key(0)), None, "at {at}");
        }
    }
}

#[test]
fn a_whole_entry_under_another_name_is_a_miss() {
    let (_root, store) = new_store();
    put(&store, 0, b"some code").unwrap();
    fs::rename(path_of(&store, 0), path_of(&store, 1)).unwrap();
    assert_eq!(store.get(&key(1)), None);
}

#[test]
fn the_limit_holds_and_the_least_recently_used_go_first() {
    let (_root, store) = new_store();
    for number in 0..200 {
        put(&store, number, &vec![0; number % 3 * BLOCK]).unwrap();
        assert!(blocks(&store) <= 64, "after {number}");
        assert!(store.get(&key(0)).is_some(), "after {number}");
    }
    let is_kept = |number| path_of(&store, number).exists();
    assert!((180..200).all(is_kept) && !(1..160).any(is_kept));
    assert!(put(&store, 200, &vec![0; 32 * BLOCK]).is_err());
}

#[test]
fn the_folder_is_scanned_only_after_an_eighth_of_the_limit_is_written() {
    let (_root, store) = new_store();
    put(&store, 0, b"").unwrap();
    // Any scan deletes this draft of a process that has died, as it is larger than the limit.
    let left_over = store.path.join(format!("{}-a1B2c3.devcopy", key(0).0));
    fs::write(&left_over, vec![0; 65 * BLOCK]).unwrap();
    for number in 1..8 {
        put(&store, number, b"").unwrap();
        assert!(store.get(&key(number)).is_some() && left_over.exists());
    }
    put(&store, 8, b"").unwrap();
    assert!(!left_over.exists());
}

#[test]
fn trimming_deletes_nothing_of_the_users() {
    let (_root, store) = new_store();
    put(&store, 0, b"").unwrap();
    let names = [
        "notes.txt".into(),
        "notes.devcopy".into(),
        key(1000).0.to_string(),
        format!("{}.txt", file_name(&key(1000))),
        format!("{0}/{0}", file_name(&key(1001))),
        format!("../{}", file_name(&key(1002))),
    ];
    let paths = names.map(|name| store.path.join(name));
    for path in &paths {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, vec![0; 65 * BLOCK]).unwrap();
    }
    (1..100).for_each(|number| put(&store, number, b"").unwrap());
    assert!(paths.iter().all(|path| path.exists()));
    assert!(store.get(&key(0)).is_none() && store.get(&key(99)).is_some());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_leaves_the_earlier_entry_and_no_draft() {
    let (_root, store) = new_store();
    put(&store, 0, b"earlier").unwrap();
    let key = key(0);
    let mut draft = store.draft(&key).unwrap();
    *draft.file.as_file_mut() = File::options().write(true).open("/dev/full").unwrap();
    let error = draft.publish(b"later").unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::StorageFull);
    assert_eq!(store.get(&key).unwrap(), b"earlier");
    assert_eq!(files(&store).len(), 1);
}

#[cfg(unix)]
mod privacy {
    use std::fs::Permissions;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn all_that_is_made_is_for_the_user_alone() {
        let (_root, store) = new_store();
        put(&store, 0, b"").unwrap();
        let mode = |path: PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
        let paths = ["..", ".", &file_name(&key(0)), "written.devcopy"];
        let modes = paths.map(|path| mode(store.path.join(path)));
        assert_eq!(modes, [0o700, 0o700, 0o600, 0o600]);
    }

    #[test]
    fn what_others_can_write_is_not_trusted() {
        let (_root, store) = new_store();
        put(&store, 0, b"").unwrap();
        for others in [0o020, 0o002] {
            set_mode(&store.path, 0o700 | others);
            assert!(store.get(&key(0)).is_none() && put(&store, 1, b"").is_err());
            set_mode(&store.path, 0o700);
            set_mode(&path_of(&store, 0), 0o600 | others);
            assert!(store.get(&key(0)).is_none());
            put(&store, 0, b"").unwrap();
            assert!(store.get(&key(0)).is_some());
        }
    }

    #[test]
    fn a_link_or_a_pipe_is_not_an_entry() {
        let (root, store) = new_store();
        put(&store, 0, b"").unwrap();
        let elsewhere = root.path().join("elsewhere");
        fs::rename(path_of(&store, 0), &elsewhere).unwrap();
        symlink(&elsewhere, path_of(&store, 0)).unwrap();
        let made = Command::new("mkfifo").arg(path_of(&store, 1)).status();
        assert!(made.unwrap().success());
        for number in [0, 1] {
            assert_eq!(store.get(&key(number)), None);
            put(&store, number, b"new").unwrap();
            assert_eq!(store.get(&key(number)).unwrap(), b"new");
        }
        assert_eq!(elsewhere.metadata().unwrap().len(), 32);
    }
}

/// Names the folder that [`share`] works in.
const SHARED: &str = "DEVCOPY_TEST_SHARED_STORE";

/// Runs [`share`] in a new process, after the shell commands `prelude`.
#[cfg(unix)]
fn start_sharing(store: &Store, prelude: &str) -> std::process::Child {
    Command::new("sh")
        .args(["-c", &format!("{prelude} exec \"$0\" \"$@\"")])
        .arg(env::current_exe().unwrap())
        .args(["cache::tests::share", "--ignored"])
        .env(SHARED, &store.path)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

#[cfg(unix)]
fn assert_passes(child: std::process::Child) {
    let output = child.wait_with_output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains(" 1 passed"), "{}{printed}", output.status);
}

/// Reads and writes entries that do not all fit, on several threads.
#[test]
#[ignore = "other tests run it"]
fn share() {
    let Some(path) = env::var_os(SHARED) else {
        panic!("{SHARED} must name a folder");
    };
    let store = store_at(path.into());
    let content = |number: usize| vec![number as u8; 10 + number % 4 * BLOCK];
    let hits = AtomicUsize::new(0);
    let work = || {
        for number in (0..300).map(|_| fastrand::usize(..40)) {
            if let Some(bytes) = store.get(&key(number)) {
                assert!(bytes == content(number));
                hits.fetch_add(1, Relaxed);
            }
            // Another process may trim the draft away.
            let _ = put(&store, number, &content(number));
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
    assert!(hits.into_inner() > 0);
}

#[test]
#[cfg(unix)]
fn many_processes_share_a_store() {
    let (_root, store) = new_store();
    let children: Vec<_> = (0..8).map(|_| start_sharing(&store, "")).collect();
    children.into_iter().for_each(assert_passes);
    let whole = (0..40).filter_map(|number| store.get(&key(number)));
    assert_eq!(whole.count(), files(&store).len());
    // Entries that were in flight during the last trim are over the limit until the next.
    (100..109).for_each(|number| put(&store, number, b"").unwrap());
    assert!(blocks(&store) <= 64);
}

#[test]
#[cfg(unix)]
fn a_limit_on_file_sizes_does_not_end_the_process() {
    let (_root, store) = new_store();
    assert_passes(start_sharing(&store, "ulimit -f 4;"));
    assert_eq!(blocks(&store), files(&store).len() as u64);
}

/// A compiler whose code is the text, and whose log is the number of the build.
#[derive(Default)]
struct Counter {
    builds: AtomicUsize,
    release: u32,
    has_own_cache: bool,
    refuses_binaries: bool,
}

impl Compile for Counter {
    fn dialect(&self) -> Dialect {
        Dialect::OpenCl
    }

    fn reuse(&self) -> Option<&dyn Reuse> {
        Some(self)
    }

    fn compile(&self, source: &Source<'_>) -> Result<Compiled<'_>> {
        let log = self.builds.fetch_add(1, Relaxed).to_string();
        match source.text {
            error if error.contains("error") => Err(Error::Build {
                kernel: None,
                device: "counter".into(),
                log: format!("{error} {log}"),
                program: source.text.into(),
            }),
            "unlucky" => Err(Error::Unsupported(log)),
            text => Ok(Compiled {
                code: Code::Binary(text.into()),
                report: BuildReport {
                    log,
                    ..BuildReport::default()
                },
            }),
        }
    }
}

impl Reuse for Counter {
    fn identity(&self, _source: &Source<'_>) -> Option<String> {
        Some(self.release.to_string())
    }

    /// Gives two binaries, as for two devices.
    fn save(&self, _code: &Code<'_>, source: &Source<'_>) -> Result<Vec<Vec<u8>>> {
        let (first, second) = source.text.split_at(1);
        let binaries = (!self.has_own_cache).then(|| vec![first.into(), second.into()]);
        Ok(binaries.unwrap_or_default())
    }

    unsafe fn restore(
        &self,
        binaries: &[&[u8]],
        source: &Source<'_>,
        _report: &BuildReport,
    ) -> Result<Code<'_>> {
        if self.has_own_cache && binaries.is_empty() {
            return Ok(self.compile(source)?.code);
        }
        assert_eq!(binaries.len(), 2);
        if self.refuses_binaries {
            return Err(Error::Unsupported("refused".into()));
        }
        Ok(Code::Binary(binaries.concat()))
    }
}

impl Counter {
    /// The code and the log, or the error.
    fn ask(&self, store: &Store, source: &Source<'_>, unchanged: bool) -> String {
        let cached = Cached::in_store(store.clone(), self, source, key(0).0).unwrap();
        match cached.compile(|| unchanged) {
            Ok(Compiled { code, report }) => match code {
                Code::Binary(code) => format!("{} {}", str::from_utf8(&code).unwrap(), report.log),
                _ => format!("no code {}", report.log),
            },
            Err(Error::Build { log, .. }) => format!("rejected {log}"),
            Err(other) => other.to_string(),
        }
    }

    fn load(&self, store: &Store, text: &str) -> String {
        self.ask(store, &to_load(text), true)
    }
}

fn to_load(text: &str) -> Source<'_> {
    Source {
        text,
        purpose: Purpose::Load,
        ..Source::default()
    }
}

#[test]
fn a_hit_gives_the_code_and_the_report_without_a_build() {
    let (_root, store) = new_store();
    let compiler = Counter::default();
    let results = ["one", "two", "one", "two"].map(|text| compiler.load(&store, text));
    assert_eq!(results, ["one 0", "two 1", "one 0", "two 1"]);
    assert_eq!(compiler.builds.into_inner(), 2);
}

#[test]
fn a_check_keeps_no_code_and_a_binary_to_keep_is_not_cached() {
    let (_root, store) = new_store();
    let compiler = Counter::default();
    let mut source = to_load("one");
    source.purpose = Purpose::Check;
    let results = [(); 2].map(|()| compiler.ask(&store, &source, true));
    assert_eq!(results, ["one 0", "no code 0"]);
    source.purpose = Purpose::Keep;
    assert!(Cached::in_store(store, &compiler, &source, key(0).0).is_none());
}

#[test]
fn a_driver_with_a_cache_compiles_again_and_the_first_log_is_kept() {
    let (_root, store) = new_store();
    let compiler = Counter {
        has_own_cache: true,
        ..Counter::default()
    };
    assert_eq!([(); 2].map(|()| compiler.load(&store, "one")), ["one 0"; 2]);
    assert_eq!(compiler.builds.into_inner(), 2);
}

#[test]
fn a_binary_that_the_driver_refuses_is_built_and_stored_again() {
    let (_root, store) = new_store();
    let mut compiler = Counter::default();
    assert_eq!(compiler.load(&store, "one"), "one 0");
    compiler.refuses_binaries = true;
    assert_eq!(compiler.load(&store, "one"), "one 1");
    compiler.refuses_binaries = false;
    assert_eq!(compiler.load(&store, "one"), "one 1");
}

#[test]
fn nothing_is_stored_if_a_file_changed_during_the_build() {
    let (_root, store) = new_store();
    let compiler = Counter::default();
    assert_eq!(compiler.ask(&store, &to_load("one"), false), "one 0");
    compiler.ask(&store, &to_load("devcopy:1:2: error: a"), false);
    assert!(files(&store).is_empty());
}

#[test]
fn a_report_that_lacks_its_kernels_is_not_stored() {
    let (_root, store) = new_store();
    let mut source = to_load("one");
    source.describes = true;
    assert_eq!(Counter::default().ask(&store, &source, true), "one 0");
    assert!(files(&store).is_empty());
}

#[test]
fn only_a_rejection_of_generated_text_is_stored() {
    let (_root, store) = new_store();
    let compiler = Counter::default();
    for (log, is_stored) in [
        ("devcopy:3:9: error: static assertion failed", true),
        ("error: devcopy:3:9: static assertion failed", true),
        ("source(1): warning: a\ndevcopy(3): error: b", true),
        ("source:3:9: error: a\ndevcopy:3:9: error: b", false),
        ("error: devcopy/cache is full", false),
        ("devcopy:3:9: fatal error: cannot open file", false),
        ("error: devcopy:3:9: 'a.h' file not found", false),
        ("devcopy(3): catastrophic error: out of memory", false),
        ("unlucky", false),
    ] {
        let [first, second] = [(); 2].map(|()| compiler.load(&store, log));
        assert_eq!(first == second, is_stored, "{first}");
    }
}

#[test]
fn a_folder_that_cannot_be_used_only_means_a_build() {
    let (root, _) = new_store();
    let file = root.path().join("file");
    fs::write(&file, "the user's").unwrap();
    for path in [file.clone(), file.join("builds"), "\0".into()] {
        let store = store_at(path);
        let compiler = Counter::default();
        let results = [(); 2].map(|()| compiler.load(&store, "one"));
        assert_eq!(results, ["one 0", "one 1"]);
    }
    assert_eq!(fs::read(file).unwrap(), b"the user's");
}

#[test]
#[cfg(unix)]
fn a_read_only_folder_still_gives_its_entries() {
    use std::os::unix::fs::PermissionsExt;

    let (_root, store) = new_store();
    let compiler = Counter::default();
    compiler.load(&store, "one");
    let set_mode = |mode| fs::set_permissions(&store.path, PermissionsExt::from_mode(mode));
    set_mode(0o500).unwrap();
    let results = ["one", "two"].map(|text| compiler.load(&store, text));
    set_mode(0o700).unwrap();
    assert_eq!(results, ["one 0", "two 1"]);
}

#[test]
fn everything_that_the_compiler_is_given_changes_the_key() {
    let words = ["a".to_owned(), "b".to_owned()];
    let joined = ["ab".to_owned()];
    let folders = [PathBuf::from("a")];
    let mut sources: Vec<_> = (0..11).map(|_| Source::default()).collect();
    sources[1].text = "a";
    sources[2].stack_bytes = 1;
    sources[3].includes = &folders;
    sources[4].flags = &words;
    sources[5].flags = &joined;
    sources[6].names = &words;
    sources[7].describes = true;
    sources[8].purpose = Purpose::Load;
    sources[9].hazards.packs_tightly = true;
    sources[10].hazards = Hazards {
        has_over_aligned_parameters: true,
        ..Hazards::default()
    };
    let of = |compiler, source, inputs| *Key::new(compiler, source, key(inputs).0).0.as_bytes();
    let mut keys: Vec<_> = sources.iter().map(|source| of("", source, 0)).collect();
    assert_eq!(keys[0], of("", &sources[0], 0));
    keys.extend([of("a", &sources[0], 0), of("", &sources[0], 1)]);
    keys.sort_unstable();
    keys.dedup();
    assert_eq!(keys.len(), 13);
}

#[test]
fn another_release_of_the_compiler_misses() {
    let (_root, store) = new_store();
    let mut compiler = Counter::default();
    compiler.load(&store, "one");
    compiler.release = 1;
    assert_eq!(compiler.load(&store, "one"), "one 1");
}

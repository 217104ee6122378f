//! Lists the places where NVRTC and the toolkit's headers may be installed, in order of preference.
//! Nothing here loads a library.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::backend::cuda::Version;

/// How NVIDIA names and installs NVRTC on one operating system.
pub struct System {
    /// The variable that lists the user's own library folders.
    library_path: &'static str,
    /// Patterns for the library's file name.
    files: &'static [&'static str],
    /// File names to give to the system's loader, which also looks in places that only the loader
    /// knows.
    names: &'static [&'static str],
    /// Patterns for the prefixes that NVRTC is installed under. A prefix may start with a variable.
    prefixes: &'static [&'static str],
    /// Patterns for the library's folder below a prefix, as the toolkit, conda and pip lay it out.
    folders: &'static [&'static str],
    /// The file name of the library that holds the built-in headers of that version.
    pub builtins: fn(Version) -> String,
}

/// The system that this build runs on.
pub const HOST: &System = if cfg!(windows) { &WINDOWS } else { &LINUX };

const LINUX: System = System {
    library_path: "LD_LIBRARY_PATH",
    files: &["libnvrtc.so.*", "libnvrtc.so"],
    names: &[
        "libnvrtc.so.13",
        "libnvrtc.so.12",
        "libnvrtc.so.11.2",
        "libnvrtc.so",
    ],
    prefixes: &[
        "$CUDA_HOME",
        "$CUDA_PATH",
        "$CUDA_ROOT",
        "$VIRTUAL_ENV",
        "$CONDA_PREFIX",
        "/usr/local/cuda",
        "/usr/local/cuda-*",
        "/opt/cuda",
        "/opt/nvidia/hpc_sdk/*/*/cuda/*",
        "$PYTHONUSERBASE",
        "$HOME/.local",
        "$HOME/.pyenv/versions/*",
        "/opt/conda",
        "/usr/local",
        "/usr",
    ],
    folders: &[
        "lib64",
        "lib",
        "lib/*-linux-gnu",
        "lib*/python3*/*-packages/nvidia/cu*/lib",
    ],
    builtins: |Version(major, minor)| format!("libnvrtc-builtins.so.{major}.{minor}"),
};

const WINDOWS: System = System {
    library_path: "PATH",
    files: &["nvrtc64_*_0.dll"],
    names: &[
        "nvrtc64_130_0.dll",
        "nvrtc64_120_0.dll",
        "nvrtc64_112_0.dll",
    ],
    prefixes: &[
        "$CUDA_HOME",
        "$CUDA_PATH",
        "$VIRTUAL_ENV/Lib",
        "$CONDA_PREFIX",
        "$CONDA_PREFIX/Library",
        "$CONDA_PREFIX/Lib",
        "$ProgramFiles/NVIDIA GPU Computing Toolkit/CUDA/v*",
        "$APPDATA/Python/Python3*",
        "$LOCALAPPDATA/Programs/Python/Python3*/Lib",
        "$ProgramFiles/Python3*/Lib",
    ],
    folders: &[
        "bin",
        "bin/x64",
        "site-packages/nvidia/cu*/bin",
        "site-packages/nvidia/cu*/bin/x86_64",
    ],
    builtins: |Version(major, minor)| format!("nvrtc-builtins64_{major}{minor}.dll"),
};

/// Patterns for the folders of headers below a prefix, as the toolkit, Debian, conda and pip lay
/// them out.
const INCLUDE_FOLDERS: [&str; 4] = [
    "include",
    "targets/*/include",
    "lib*/python3*/*-packages/nvidia/cu*/include",
    "site-packages/nvidia/cu*/include",
];

/// The same, from the folder of the library.
const INCLUDE_FOLDERS_BESIDE: [&str; 4] = [
    "../include",
    "../targets/*/include",
    "../../include",
    "../../cuda_*/include",
];

/// A library to try.
pub struct Place {
    /// The real path of a file, or a bare name that the system's loader may or may not find.
    pub path: PathBuf,
    /// The major version, if the name under which the library was found gives one.
    pub major: Option<i32>,
}

impl System {
    /// Lists the libraries to try. `variable` reads the environment.
    ///
    /// The user's library path comes first, then the loader's own places, then the usual folders.
    pub fn search(&self, variable: impl Fn(&str) -> Option<OsString>) -> Vec<Place> {
        let library_path = variable(self.library_path).unwrap_or_default();
        let own_folders = env::split_paths(&library_path).filter_map(|folder| literal(&folder));
        let mut places: Vec<_> = own_folders
            .flat_map(|folder| self.libraries_in(&folder))
            .collect();

        // A stray colon in the library path makes the loader look in the working directory, so a
        // name that exists there is not given to the loader.
        for name in self.names.iter().map(Path::new) {
            if !name.exists() {
                places.push(Place {
                    path: name.into(),
                    major: major_in(name),
                });
            }
        }

        let prefixes = self.prefixes.iter();
        for prefix in prefixes.filter_map(|prefix| expand(prefix, &variable)) {
            for folder in self.folders {
                places.extend(self.libraries_in(&format!("{prefix}/{folder}")));
            }
        }
        let mut seen = HashSet::new();
        places.retain(|place| seen.insert(place.path.clone()));
        places
    }

    /// The folders below the usual prefixes that may hold the toolkit's headers.
    pub fn include_folders(&self, variable: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
        let prefixes = self.prefixes.iter();
        prefixes
            .filter_map(|prefix| expand(prefix, &variable))
            .flat_map(|prefix| folders_below(&prefix, &INCLUDE_FOLDERS))
            .collect()
    }

    /// The libraries in the folders that match the pattern `folders`, the highest version first.
    fn libraries_in(&self, folders: &str) -> Vec<Place> {
        let patterns = self
            .files
            .iter()
            .filter_map(|file| glob::glob(&format!("{folders}/{file}")).ok());
        let place = |found: PathBuf| {
            Some(Place {
                path: found.canonicalize().ok()?,
                major: major_in(&found),
            })
        };
        let mut places: Vec<_> = patterns.flatten().flatten().filter_map(place).collect();
        places.sort_by_key(|place| Reverse((place.major, place.path.clone())));
        places
    }
}

/// The folders that may hold headers which were installed together with `library`.
pub fn include_folders_beside(library: &Path) -> Vec<PathBuf> {
    let folder = library.parent().and_then(literal);
    folder.map_or(Vec::new(), |it| folders_below(&it, &INCLUDE_FOLDERS_BESIDE))
}

/// The real paths of the folders that match one of `patterns` below the pattern `prefix`.
fn folders_below(prefix: &str, patterns: &[&str]) -> Vec<PathBuf> {
    let patterns = patterns.iter();
    let found = patterns.filter_map(|pattern| glob::glob(&format!("{prefix}/{pattern}")).ok());
    // On Windows a real path has a prefix under which NVRTC cannot join names with `/`.
    let real = |path: PathBuf| {
        if cfg!(windows) {
            Some(path)
        } else {
            path.canonicalize().ok()
        }
    };
    found.flatten().flatten().filter_map(real).collect()
}

/// Replaces the variable at the start of `prefix`. Returns `None` if the variable names no usable
/// folder.
fn expand(prefix: &str, variable: impl Fn(&str) -> Option<OsString>) -> Option<String> {
    let Some(prefix) = prefix.strip_prefix('$') else {
        return Some(prefix.into());
    };
    let (name, rest) = prefix.split_at(prefix.find('/').unwrap_or(prefix.len()));
    Some(literal(variable(name)?.as_ref())? + rest)
}

/// The pattern that matches only `folder`. Returns `None` for an empty or relative path, which
/// would load code from the working directory.
fn literal(folder: &Path) -> Option<String> {
    folder
        .to_str()
        .filter(|_| folder.is_absolute())
        .map(glob::Pattern::escape)
}

/// Reads 11 from `libnvrtc.so.11.2` or `nvrtc64_112_0.dll`.
fn major_in(library: &Path) -> Option<i32> {
    let name = library.file_name()?.to_str()?;
    if let Some(rest) = name.strip_prefix("nvrtc64_") {
        // On Windows the last digit is the minor version.
        let digits: i32 = rest.split('_').next()?.parse().ok()?;
        return Some(digits / 10);
    }
    let version = name.strip_prefix("libnvrtc.so.")?;
    version.split('.').next()?.parse().ok()
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use tempfile::TempDir;

    use super::*;

    /// A folder of empty files. Its name has characters that mean something in a pattern.
    struct Tree(TempDir);

    impl Tree {
        fn new(files: &[&str]) -> Self {
            let tree = Self(TempDir::with_prefix("[a] *").unwrap());
            for file in files.iter().map(|file| tree.root().join(file)) {
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, "").unwrap();
            }
            tree
        }

        fn root(&self) -> PathBuf {
            self.0.path().canonicalize().unwrap()
        }

        /// What `system` finds here or leaves to the loader. A `~` in a variable stands for this
        /// folder.
        fn search(&self, system: &System, variables: &[(&str, &str)]) -> Vec<String> {
            let root = self.root();
            let places = system.search(|name| {
                let (_, value) = variables.iter().find(|(known, _)| *known == name)?;
                Some(value.replace('~', root.to_str().unwrap()).into())
            });
            let paths = places
                .iter()
                .map(|place| place.path.strip_prefix(&root).unwrap_or(&place.path));
            paths
                .filter(|path| path.is_relative())
                .map(|path| path.display().to_string())
                .collect()
        }
    }

    #[test]
    fn linux_tries_the_library_path_then_the_loader_then_the_usual_folders() {
        let own = [
            "first/libnvrtc.so.12",
            "first/libnvrtc.so.11.2",
            "second/libnvrtc.so.14",
        ];
        let usual = [
            "toolkit/lib64/libnvrtc.so.12.4.127",
            "venv/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13",
            "venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12",
            "conda/lib/libnvrtc.so",
            "home/.local/lib64/python3.9/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.11.2",
        ];
        let others = [
            "first/libnvrtc.alt.so.12",
            "first/libnvrtc-builtins.so.12.9",
            "toolkit/lib64/stubs/libnvrtc.so",
        ];
        let variables = [
            ("LD_LIBRARY_PATH", "~/first:~/absent:~/second"),
            ("CUDA_HOME", "~/toolkit"),
            ("VIRTUAL_ENV", "~/venv"),
            ("CONDA_PREFIX", "~/conda"),
            ("HOME", "~/home"),
        ];
        let tree = Tree::new(&[&own[..], &usual, &others].concat());
        assert_eq!(
            tree.search(&LINUX, &variables),
            [&own, LINUX.names, &usual].concat()
        );
    }

    #[test]
    fn windows_has_its_own_names_and_folders() {
        let own = ["path/nvrtc64_120_0.dll"];
        let usual = [
            "venv/Lib/site-packages/nvidia/cuda_nvrtc/bin/nvrtc64_112_0.dll",
            "venv/Lib/site-packages/nvidia/cu13/bin/x86_64/nvrtc64_130_0.dll",
            "conda/Library/bin/nvrtc64_120_0.dll",
            "programs/NVIDIA GPU Computing Toolkit/CUDA/v12.4/bin/nvrtc64_120_0.dll",
            "programs/NVIDIA GPU Computing Toolkit/CUDA/v11.8/bin/nvrtc64_112_0.dll",
            "programs/NVIDIA GPU Computing Toolkit/CUDA/v13.0/bin/x64/nvrtc64_130_0.dll",
            "roaming/Python/Python312/site-packages/nvidia/cuda_nvrtc/bin/nvrtc64_120_0.dll",
        ];
        let others = [
            "path/nvrtc64_120_0.alt.dll",
            "path/nvrtc-builtins64_129.dll",
        ];
        let variables = [
            ("PATH", "~/path"),
            ("VIRTUAL_ENV", "~/venv"),
            ("CONDA_PREFIX", "~/conda"),
            ("ProgramFiles", "~/programs"),
            ("APPDATA", "~/roaming"),
        ];
        let tree = Tree::new(&[&own[..], &usual, &others].concat());
        assert_eq!(
            tree.search(&WINDOWS, &variables),
            [&own, WINDOWS.names, &usual].concat()
        );
    }

    #[test]
    fn a_library_with_several_names_is_listed_once() {
        let tree = Tree::new(&["lib/libnvrtc.so.12.4.127"]);
        for link in ["lib/libnvrtc.so", "lib/libnvrtc.so.12"] {
            symlink("libnvrtc.so.12.4.127", tree.root().join(link)).unwrap();
        }
        symlink("removed", tree.root().join("lib/libnvrtc.so.13")).unwrap();
        let found = tree.search(&LINUX, &[("LD_LIBRARY_PATH", "~/lib"), ("CUDA_HOME", "~")]);
        assert_eq!(found, [&["lib/libnvrtc.so.12.4.127"], LINUX.names].concat());
    }

    #[test]
    fn a_name_gives_the_major_version() {
        let majors = |names: &[&str]| {
            names
                .iter()
                .map(|name| major_in(name.as_ref()))
                .collect::<Vec<_>>()
        };
        assert_eq!(majors(LINUX.names), [Some(13), Some(12), Some(11), None]);
        assert_eq!(majors(WINDOWS.names), [Some(13), Some(12), Some(11)]);
    }
}

//! Chooses the folders of the CUDA toolkit's headers that suit one NVRTC.
//!
//! A toolkit keeps all its headers in one folder. pip has a package for each [`Part`], and a
//! machine may have only some of them. So each part is chosen on its own.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::backend::cuda::Version;

/// The header that states the toolkit's version, and how far into it the version may lie.
const VERSION_HEADER: &str = "cuda_runtime_api.h";
const VERSION_WITHIN_BYTES: u64 = 32 << 10;

/// A set of headers that is packaged on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// `cuda_fp16.h`, `cooperative_groups.h` and their like.
    Runtime,
    /// The folder `crt`, which `mma.h` needs.
    Compiler,
    /// `cuda/std`, `nv` and CUB.
    Libraries,
}

impl Part {
    const ALL: [Self; 3] = [Self::Runtime, Self::Compiler, Self::Libraries];

    fn is_in(self, folder: &Path) -> bool {
        let header = match self {
            Self::Runtime => VERSION_HEADER,
            Self::Compiler => "crt/mma.h",
            Self::Libraries => "cuda/std/cstdint",
        };
        folder.join(header).is_file()
    }
}

/// The toolkit's headers, as far as they are installed.
#[derive(Debug, Default)]
pub(super) struct Toolkit {
    pub folders: Vec<PathBuf>,
    parts: Vec<Part>,
}

impl Toolkit {
    /// Chooses among the include folders `beside` an NVRTC of that `version`, and those
    /// `elsewhere`, which are listed only if they could do better.
    ///
    /// Headers of another major version are never taken. The same minor version is best, and then
    /// the closest older one, since newer headers may use what the compiler lacks.
    pub fn choose(
        version: Version,
        beside: Vec<PathBuf>,
        elsewhere: impl FnOnce() -> Vec<PathBuf>,
    ) -> Self {
        let rank = |folders: Vec<PathBuf>, is_beside: bool| {
            let folders = folders.into_iter();
            let folders = folders.flat_map(|folder| [folder.join("cccl"), folder]);
            let ranked = folders.filter_map(move |folder| {
                let rank = match version_of(&folder) {
                    Some(Version(major, minor)) if major == version.0 => {
                        (minor > version.1, minor.abs_diff(version.1))
                    }
                    None if is_beside => (false, u32::MAX),
                    _ => return None,
                };
                Some((rank, folder))
            });
            ranked.collect::<Vec<_>>()
        };
        let best = |ranked: &[((bool, u32), PathBuf)], part: Part| {
            let holders = ranked.iter().filter(|(_, folder)| part.is_in(folder));
            holders.min_by_key(|(rank, _)| rank).cloned()
        };
        let mut ranked = rank(beside, true);
        let is_exact = |part| best(&ranked, part).is_some_and(|(rank, _)| rank == (false, 0));
        if !Part::ALL.into_iter().all(is_exact) {
            ranked.extend(rank(elsewhere(), false));
        }

        let mut toolkit = Self::default();
        for part in Part::ALL {
            if let Some((_, folder)) = best(&ranked, part) {
                toolkit.parts.push(part);
                if !toolkit.folders.contains(&folder) {
                    toolkit.folders.push(folder);
                }
            }
        }
        toolkit
    }

    pub fn has(&self, part: Part) -> bool {
        self.parts.contains(&part)
    }
}

/// The version of the installation that `folder` belongs to.
fn version_of(folder: &Path) -> Option<Version> {
    // CUDA 13 has `cccl` below the other headers. pip's older packages lie side by side.
    let relatives = [".", "..", "../../cuda_runtime/include"];
    let mut headers = relatives
        .iter()
        .map(|relative| folder.join(relative).join(VERSION_HEADER));
    let file = File::open(headers.find(|header| header.is_file())?).ok()?;
    let mut start = Vec::new();
    file.take(VERSION_WITHIN_BYTES)
        .read_to_end(&mut start)
        .ok()?;
    let start = String::from_utf8_lossy(&start);
    let (_, rest) = start.split_once("#define CUDART_VERSION")?;
    let number: i32 = rest.split_whitespace().next()?.parse().ok()?;
    Some(Version(number / 1000, number % 1000 / 10))
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use tempfile::TempDir;

    use super::super::search::{HOST, include_folders_beside};
    use super::*;

    const PIP: &str = "venv/lib/python3.12/site-packages/nvidia";

    /// The folders that NVRTC 12.4 in `library` gets. `runtimes` are the folders of the runtime's
    /// headers with their versions, and `others` are more files.
    fn chosen(library: &str, runtimes: &[(&str, u32)], others: &[&str]) -> Vec<String> {
        let tree = TempDir::new().unwrap();
        let root = tree.path().canonicalize().unwrap();
        let write = |file: &str, text: String| {
            let path = root.join(file.replace("PIP", PIP));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            path
        };
        for (folder, version) in runtimes {
            let text = format!("#define CUDART_VERSION  {version}\n");
            write(&format!("{folder}/{VERSION_HEADER}"), text);
        }
        for file in others {
            write(file, String::new());
        }
        let library = write(&format!("{library}/libnvrtc.so.12"), String::new());
        let elsewhere = || {
            let mut folders = HOST.include_folders(|name| match name {
                "CUDA_HOME" => Some(root.join("home").into()),
                "VIRTUAL_ENV" => Some(root.join("venv").into()),
                _ => None,
            });
            folders.retain(|folder| folder.starts_with(&root));
            folders
        };
        let toolkit = Toolkit::choose(Version(12, 4), include_folders_beside(&library), elsewhere);
        let below = |folder: &PathBuf| folder.strip_prefix(&root).unwrap().display().to_string();
        let folders = toolkit.folders.iter().map(below);
        folders.map(|folder| folder.replace(PIP, "PIP")).collect()
    }

    #[test]
    fn headers_are_found_beside_nvrtc_in_each_layout() {
        for (library, folder) in [
            ("cuda/lib64", "cuda/include"),
            ("usr/lib/x86_64-linux-gnu", "usr/include"),
            ("conda/lib", "conda/targets/x86_64-linux/include"),
            ("PIP/cuda_nvrtc/lib", "PIP/cuda_runtime/include"),
        ] {
            let runtimes = [(folder, 12_040), ("home/include", 12_040)];
            assert_eq!(chosen(library, &runtimes, &[]), [folder]);
        }
    }

    #[test]
    fn a_part_that_is_missing_beside_nvrtc_comes_from_elsewhere() {
        let runtimes = [
            ("PIP/cuda_runtime/include", 12_040),
            ("home/include", 12_020),
        ];
        let others = [
            "PIP/cuda_nvcc/include/crt/mma.h",
            "home/include/crt/mma.h",
            "home/include/cccl/cuda/std/cstdint",
        ];
        let expected = [
            "PIP/cuda_runtime/include",
            "PIP/cuda_nvcc/include",
            "home/include/cccl",
        ];
        assert_eq!(chosen("PIP/cuda_nvrtc/lib", &runtimes, &others), expected);
    }

    #[test]
    fn the_version_decides_between_installations() {
        let choose = |home, pip| {
            let runtimes = [("home/include", home), ("PIP/cuda_runtime/include", pip)];
            chosen("lib", &runtimes, &[])
        };
        assert_eq!(choose(12_020, 12_040), ["PIP/cuda_runtime/include"]);
        assert_eq!(choose(12_050, 12_000), ["PIP/cuda_runtime/include"]);
        assert_eq!(choose(12_080, 13_000), ["home/include"]);
        assert_eq!(choose(11_080, 13_000), [""; 0]);
    }
}

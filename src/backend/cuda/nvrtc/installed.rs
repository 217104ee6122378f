//! Loads the NVRTC libraries on this machine, and picks one.
//!
//! A library takes up to 100 MB, so each is loaded only when it has to be judged.

use std::collections::HashSet;
use std::env;
use std::error::Error as _;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use libloading::Library;

use super::api::Api;
use super::choice::{Abilities, Needs, OLDEST, Output};
use super::program;
use super::reuse::{file_stamp, library_file};
use super::search::{HOST, Place, include_folders_beside};
use super::stand_ins::{Text, stand_ins};
use super::toolkit::Toolkit;
use crate::backend::SystemHeaders;
use crate::backend::cuda::{Version, library};
use crate::error::{Error, Result};

/// The libraries to try, in order of preference. The search runs once in a process.
static CANDIDATES: LazyLock<Vec<Candidate>> = LazyLock::new(|| {
    let places = HOST.search(|name| env::var_os(name));
    places
        .into_iter()
        .map(|place| Candidate {
            place,
            loaded: OnceLock::new(),
        })
        .collect()
});

/// The first NVRTC that best meets `needs`, and what it should be asked to write.
pub fn choose(needs: Needs) -> Option<(&'static Nvrtc, Output)> {
    let may_suit = |candidate: &&Candidate| {
        let major = candidate.place.major;
        major.is_none_or(|major| needs.allows_major(major))
    };
    let candidates = CANDIDATES.iter().filter(may_suit);
    needs.choose(candidates.filter_map(|candidate| candidate.load()?.as_ref().ok()))
}

/// The error that lists every NVRTC with its flaw, and says what to install.
#[cold]
pub fn none_suits(needs: Needs, device: &str) -> Error {
    let mut found = list_flaws(needs);
    if found.is_empty() {
        found += " none, on the library path or in the usual folders of the CUDA toolkit, conda \
                  and pip. A virtual environment is searched only while it is active.";
    }
    let mut wanted = format!(
        "NVRTC {OLDEST} or later that builds for sm_{}",
        needs.architecture
    );
    if let Some(driver) = needs.driver {
        wanted += &format!(" and suits a driver for CUDA {driver}");
    }
    Error::Unsupported(format!(
        "compiling for {device} needs {wanted}. Found:{found}\n{}",
        needs.remedy()
    ))
}

/// One line for each library, which says why it does not meet `needs`.
fn list_flaws(needs: Needs) -> String {
    let mut lines = String::new();
    let mut listed = HashSet::new();
    for candidate in CANDIDATES.iter() {
        let path = candidate.place.path.display();
        // A bare name may lead to a library that is already listed under its path. The two then
        // have their functions at the same addresses, or fail to load with the same error.
        match candidate.load() {
            Some(Ok(nvrtc)) => {
                let address = nvrtc.api.nvrtcVersion.map(|function| function as usize);
                if listed.insert(address)
                    && let Err(flaw) = needs.judge(&nvrtc.abilities)
                {
                    lines += &format!("\n  {path}: NVRTC {} {flaw}", nvrtc.abilities.version);
                }
            }
            Some(Err(error)) => {
                let is_bare_name = candidate.place.path.is_relative();
                if !(is_bare_name && lines.contains(&error.to_string())) {
                    lines += &format!("\n  {path} does not work: {error}");
                }
            }
            None => {}
        }
    }
    lines
}

/// A file or a bare name that may be an NVRTC library.
struct Candidate {
    place: Place,
    loaded: OnceLock<Option<Result<Nvrtc>>>,
}

impl Candidate {
    /// Loads the library at the first call. Returns `None` for a bare name that the loader does not
    /// find.
    fn load(&self) -> Option<&Result<Nvrtc>> {
        let path = &self.place.path;
        // SAFETY: the file has NVRTC's name, and lies where the user or the system installs
        // libraries.
        let load = || match unsafe { library::open(path) } {
            Ok(library) => Some(Nvrtc::new(library, path)),
            Err(_) if path.is_relative() => None,
            Err(error) => Some(Err(Error::Unsupported(
                error.source().unwrap_or(&error).to_string(),
            ))),
        };
        self.loaded.get_or_init(load).as_ref()
    }
}

/// An NVRTC library that is loaded.
pub struct Nvrtc {
    pub api: Api,
    pub abilities: Abilities,
    /// Tells the library's file from that of any other release, if the file is known.
    pub file_stamp: Option<String>,
    /// The real path of the library, if it is known.
    file: Option<PathBuf>,
    toolkit: OnceLock<Toolkit>,
    stand_ins: OnceLock<Vec<Text>>,
}

impl AsRef<Abilities> for Nvrtc {
    fn as_ref(&self) -> &Abilities {
        &self.abilities
    }
}

impl Nvrtc {
    fn new(library: &'static Library, path: &Path) -> Result<Self> {
        // SAFETY: the signatures are those of `nvrtc.h`, in which they have never changed.
        let api = unsafe { Api::new(library) };
        let file = library_file(&api, path);
        let with = |api, abilities| Self {
            api,
            abilities,
            file_stamp: file.as_deref().and_then(file_stamp),
            file: file.clone(),
            toolkit: OnceLock::new(),
            stand_ins: OnceLock::new(),
        };
        let mut version = Version(0, 0);
        // SAFETY: both pointers are valid for a write.
        unsafe { api.nvrtcVersion(&raw mut version.0, &raw mut version.1) }?;
        if version < OLDEST {
            // A library this old may lack the functions below, and is never chosen.
            let abilities = Abilities {
                version,
                architectures: Vec::new(),
            };
            return Ok(with(api, abilities));
        }
        let abilities = Abilities {
            version,
            architectures: architectures(&api)?,
        };

        // NVRTC opens its built-in headers by bare name when it compiles. The loader would not look
        // for them beside NVRTC, but it does match a name against the libraries that are loaded
        // already.
        let builtins = path.with_file_name((HOST.builtins)(version));
        // SAFETY: NVRTC would load this library itself.
        if unsafe { library::open(&builtins) }.is_err() {
            // The headers may lie elsewhere on the library path. Only a compilation can tell.
            program::compile(&api, "", &[], &[], &[])?.map_err(Error::Unsupported)?;
        }
        Ok(with(api, abilities))
    }

    /// The toolkit's headers that suit this library. They are looked for at the first call.
    pub(super) fn toolkit(&self) -> &Toolkit {
        self.toolkit.get_or_init(|| {
            let beside = self.file.as_deref().map(include_folders_beside);
            let elsewhere = || HOST.include_folders(|name| env::var_os(name));
            Toolkit::choose(
                self.abilities.version,
                beside.unwrap_or_default(),
                elsewhere,
            )
        })
    }

    /// All the headers that a source gets with no help from the user.
    pub fn headers(&'static self) -> SystemHeaders {
        let toolkit = self.toolkit();
        SystemHeaders {
            folders: &toolkit.folders,
            shared_folders: &[],
            texts: self
                .stand_ins
                .get_or_init(|| stand_ins(self.abilities.version, toolkit)),
        }
    }
}

/// The compute capabilities that an NVRTC builds for.
fn architectures(api: &Api) -> Result<Vec<usize>> {
    let mut count = 0;
    // SAFETY: `count` is valid for a write.
    unsafe { api.nvrtcGetNumSupportedArchs(&raw mut count) }?;
    let mut known = vec![0; count as usize];
    // SAFETY: `known` has room for as many architectures as NVRTC has counted.
    unsafe { api.nvrtcGetSupportedArchs(known.as_mut_ptr()) }?;
    Ok(known
        .into_iter()
        .map(|architecture| architecture as usize)
        .collect())
}

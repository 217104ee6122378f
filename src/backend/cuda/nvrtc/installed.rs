//! The NVRTC libraries on this machine. Each takes up to 100 MB, so each is loaded only when it is
//! asked for.

use std::env;
use std::error::Error as _;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use libloading::Library;

use super::api::Api;
use super::choice::{Abilities, OLDEST};
use super::program;
use super::search::{HOST, Place};
use crate::backend::cuda::{Version, library};
use crate::error::{Error, Result};

/// The libraries to try, in order of preference. The search runs once in a process.
pub static CANDIDATES: LazyLock<Vec<Candidate>> = LazyLock::new(|| {
    let places = HOST.search(|name| env::var_os(name));
    places
        .into_iter()
        .map(|place| Candidate {
            place,
            loaded: OnceLock::new(),
        })
        .collect()
});

pub struct Candidate {
    pub place: Place,
    loaded: OnceLock<Option<Result<Nvrtc>>>,
}

impl Candidate {
    /// Loads the library at the first call. Returns `None` for a bare name that the loader does not
    /// find.
    pub fn load(&self) -> Option<&Result<Nvrtc>> {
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

/// An NVRTC that is loaded.
pub struct Nvrtc {
    pub api: Api,
    pub abilities: Abilities,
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
        let mut version = Version(0, 0);
        // SAFETY: both results have a place to go.
        unsafe { api.nvrtcVersion(&raw mut version.0, &raw mut version.1) }?;
        if version < OLDEST {
            // So old a library may lack the functions below, and is never chosen.
            return Ok(Self {
                api,
                abilities: Abilities {
                    version,
                    architectures: Vec::new(),
                },
            });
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
            program::compile(&api, "", &[], &[])?.map_err(Error::Unsupported)?;
        }
        Ok(Self { api, abilities })
    }
}

fn architectures(api: &Api) -> Result<Vec<usize>> {
    let mut count = 0;
    // SAFETY: the result has a place to go.
    unsafe { api.nvrtcGetNumSupportedArchs(&raw mut count) }?;
    let mut known = vec![0; count as usize];
    // SAFETY: there is room for that many.
    unsafe { api.nvrtcGetSupportedArchs(known.as_mut_ptr()) }?;
    Ok(known
        .into_iter()
        .map(|architecture| architecture as usize)
        .collect())
}

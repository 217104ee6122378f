//! NVIDIA's run-time compiler. It needs no GPU.
//!
//! A machine may have several versions, and not every version suits every card and driver. `search`
//! lists the libraries, `installed` loads them on demand, and `choice` judges them. The list and
//! its order are fixed for the life of the process, so a device always gets the NVRTC that its
//! limits were derived from.

pub(super) mod api;
mod choice;
mod installed;
mod program;
mod search;

use std::collections::HashSet;

use self::choice::{Needs, OLDEST, Output};
use self::installed::{CANDIDATES, Nvrtc};
use self::program::Compiled;
use super::Version;
use super::device::driver_version;
use crate::backend::{Class, DeviceInfo, Module, Source, ptx};
use crate::error::{Error, Result};

/// The version of the NVRTC that compiles for such a card under such a driver, if any NVRTC suits.
pub(super) fn version_for(architecture: usize, driver: Version) -> Option<Version> {
    choose(Needs {
        architecture,
        driver: Some(driver),
    })
    .map(|(nvrtc, _)| nvrtc.abilities.version)
}

/// Fails, and says why, if `device` is a CUDA device that no NVRTC suits.
pub fn require(device: &DeviceInfo) -> Result<()> {
    match device.architecture {
        Some(architecture) if device.class == Class::NoCompiler => Err(none_suits(
            Needs {
                architecture,
                driver: Some(driver_version()?),
            },
            &device.name,
        )),
        _ => Ok(()),
    }
}

/// Compiles for compute capability `architecture`: to machine code if an NVRTC knows it, else to
/// PTX.
pub fn compile(source: &Source<'_>, architecture: usize, device: &str) -> Result<Vec<u8>> {
    compile_names(source, architecture, device, &[]).map(|module| module.binary)
}

/// Like [`compile`], and finds the symbols of the kernels or device variables that C++ calls
/// `names`.
///
/// An NVRTC that suits this machine's driver is preferred. Failing that any will do, because the
/// code may be meant for another machine. So whoever is going to load the code calls [`require`]
/// first.
pub fn compile_names(
    source: &Source<'_>,
    architecture: usize,
    device: &str,
    names: &[&str],
) -> Result<Module> {
    let here = Needs {
        architecture,
        driver: driver_version().ok(),
    };
    let anywhere = Needs {
        driver: None,
        ..here
    };
    let (nvrtc, output) = choose(here)
        .or_else(|| choose(anywhere))
        .ok_or_else(|| none_suits(here, device))?;
    let compile = |is_optimised| {
        let compiled = program::compile(
            &nvrtc.api,
            source.text,
            &options(source, output, is_optimised),
            names,
        )?;
        compiled.map_err(|log| Error::Build {
            device: device.into(),
            log,
            program: source.text.into(),
        })
    };
    let Compiled {
        cubin,
        ptx,
        symbols,
    } = compile(!source.packs_tightly)?;
    let driver_takes_ptx = !source.is_ahead_of_time
        && here
            .driver
            .is_some_and(|driver| driver >= nvrtc.abilities.version);
    // NVRTC cannot assemble PTX that has been changed, so mended PTX is left to the driver. A
    // driver that may be too old for the PTX gets code that is not optimised.
    let binary = match ptx::widen_negations(&ptx) {
        mended if cubin.is_empty() => mended.unwrap_or(ptx),
        Some(_) if source.packs_tightly => cubin,
        Some(mended) if driver_takes_ptx => mended,
        Some(_) => compile(false)?.cubin,
        None => cubin,
    };
    Ok(Module { binary, symbols })
}

fn options(source: &Source<'_>, output: Output, is_optimised: bool) -> Vec<String> {
    let target = match output {
        Output::Cubin(architecture) => format!("-arch=sm_{architecture}"),
        Output::Ptx(architecture) => format!("-arch=compute_{architecture}"),
    };
    // Functions without a qualifier are then device functions, as they are in OpenCL.
    let mut options = vec![target, "-default-device".into()];
    // NVRTC 11 defaults to C++03, and later versions to C++17.
    if !source
        .flags
        .iter()
        .any(|flag| flag.trim_start_matches([' ', '-']).starts_with("std"))
    {
        options.push("-std=c++17".into());
    }
    options.extend(
        source
            .include_folders()
            .map(|path| format!("-I{}", path.display())),
    );
    options.extend((!is_optimised).then(|| "--ptxas-options=-O0".into()));
    options.extend_from_slice(source.flags);
    options
}

fn choose(needs: Needs) -> Option<(&'static Nvrtc, Output)> {
    let hopeful = CANDIDATES.iter().filter(|candidate| {
        candidate
            .place
            .major
            .is_none_or(|major| needs.allows_major(major))
    });
    needs.choose(hopeful.filter_map(|candidate| candidate.load()?.as_ref().ok()))
}

/// The error that lists every NVRTC with its flaw, and says what to install.
#[cold]
fn none_suits(needs: Needs, device: &str) -> Error {
    let mut found = String::new();
    let mut seen = HashSet::new();
    for candidate in CANDIDATES.iter() {
        let path = candidate.place.path.display();
        match candidate.load() {
            // A bare name and a path may lead to the same library, whose functions then have one
            // address.
            Some(Ok(nvrtc))
                if seen.insert(nvrtc.api.nvrtcVersion.map(|function| function as usize)) =>
            {
                if let Err(flaw) = needs.judge(&nvrtc.abilities) {
                    found += &format!("\n  {path}: NVRTC {} {flaw}", nvrtc.abilities.version);
                }
            }
            // A bare name that leads to a broken library which is listed already repeats its error.
            Some(Err(error))
                if candidate.place.path.is_relative() && found.contains(&error.to_string()) => {}
            Some(Err(error)) => found += &format!("\n  {path} does not work: {error}"),
            _ => {}
        }
    }
    if found.is_empty() {
        found =
            " none, on the library path or in the usual folders of the CUDA toolkit, conda and pip.".into();
    }
    let driver = needs
        .driver
        .map(|driver| format!(" and suits a driver for CUDA {driver}"))
        .unwrap_or_default();
    let wanted = format!(
        "NVRTC {OLDEST} or later that builds for sm_{}{driver}",
        needs.architecture
    );
    Error::Unsupported(format!(
        "compiling for {device} needs {wanted}. Found:{found}\n{}",
        needs.remedy()
    ))
}

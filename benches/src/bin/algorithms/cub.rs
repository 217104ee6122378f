//! The baseline on CUDA: CUB, built by nvcc into a library and run on devcopy's own stream and
//! buffers.

use std::ffi::c_void;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null_mut;

use devcopy::{Buffer, Global, GlobalOut, NativeMemory, Queue, View};
use devcopy_bench::Result;
use libloading::Library;

const SOURCE: &str = include_str!("cub.cu");

/// A function of `cub.cu`. It takes the scratch memory and its size, the input, the output, the
/// length and the stream.
type Entry = unsafe extern "C" fn(u64, *mut usize, u64, u64, i32, *mut c_void) -> i32;

/// One of CUB's algorithms, with its scratch memory.
pub struct Cub {
    entry: Entry,
    scratch: Buffer<u8>,
}

fn address<T, M>(view: &View<'_, T, M>) -> u64 {
    let NativeMemory::Address(address) = view.native() else {
        unreachable!("CUDA memory has addresses")
    };
    address
}

fn check(status: i32) -> Result {
    if status == 0 {
        Ok(())
    } else {
        Err(format!("CUB returned {status}").into())
    }
}

/// Builds the library in `folder` unless it is up to date, and returns its path.
fn build_library(folder: &Path) -> Result<PathBuf> {
    let source = folder.join("cub.cu");
    let library = folder.join("libcub.so");
    if library.exists() && fs::read_to_string(&source).is_ok_and(|text| text == SOURCE) {
        return Ok(library);
    }
    fs::write(&source, SOURCE)?;
    let status = Command::new("nvcc")
        .args(["-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", "-o"])
        .args([&library, &source])
        .status()
        .map_err(|error| format!("the CUB baseline needs nvcc: {error}"))?;
    if !status.success() {
        return Err("nvcc could not build the CUB baseline".into());
    }
    Ok(library)
}

impl Cub {
    /// Loads the algorithm `name` from the library in `folder`, for inputs of `len` elements.
    pub fn load(queue: &Queue, folder: &Path, name: &str, len: usize) -> Result<Self> {
        let path = build_library(folder)?.canonicalize()?;
        // SAFETY: the library is built from `SOURCE`, and runs only CUDA's initialisers.
        let library = Box::leak(Box::new(unsafe { Library::new(path) }?));
        // SAFETY: each function in `SOURCE` has this signature, and the library is never unloaded.
        let entry = *unsafe { library.get::<Entry>(name) }?;
        let mut bytes = 0;
        let len = len.try_into()?;
        // SAFETY: without scratch memory, the function only writes `bytes`.
        check(unsafe { entry(0, &raw mut bytes, 0, 0, len, null_mut()) })?;
        Ok(Self {
            entry,
            scratch: queue.context().buffer(bytes)?,
        })
    }

    /// Queues the algorithm.
    ///
    /// # Safety
    ///
    /// `to` must be long enough for the algorithm's result.
    pub unsafe fn run(
        &mut self,
        queue: &Queue,
        from: Global<'_, f32>,
        to: GlobalOut<'_, f32>,
    ) -> Result {
        let entry = self.entry;
        let len = from.len().try_into()?;
        let mut bytes = self.scratch.len();
        let views = (self.scratch.view_mut(), from, to);
        let status = queue.lend(views, |(scratch, from, to), stream| {
            let scratch = address(scratch);
            let from = address(from);
            let to = address(to);
            // SAFETY: CUB queues its work on the lent stream, and stays inside these three views.
            unsafe { entry(scratch, &raw mut bytes, from, to, len, stream) }
        })?;
        check(status)
    }
}

//! The baseline on CUDA: CUB, built by nvcc into a library and run on devcopy's own stream and
//! buffers.

use std::ffi::c_void;
use std::fs;
use std::path::Path;
use std::process::Command;

use devcopy::{Buffer, Global, GlobalOut, NativeMemory, Queue, View};
use devcopy_bench::Result;
use libloading::Library;

const SOURCE: &str = include_str!("cub.cu");

type Entry = unsafe extern "C" fn(u64, *mut usize, u64, u64, i32, *mut c_void) -> i32;

/// One of the algorithms, with its scratch memory.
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

impl Cub {
    /// Builds the library in `folder`, unless it is there already, and readies `name` for `len`
    /// elements.
    pub fn load(queue: &Queue, folder: &Path, name: &str, len: usize) -> Result<Self> {
        let source = folder.join("cub.cu");
        let library = folder.join("libcub.so");
        if !library.exists() || fs::read_to_string(&source).ok().as_deref() != Some(SOURCE) {
            fs::write(&source, SOURCE)?;
            let mut nvcc = Command::new("nvcc");
            nvcc.args(["-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", "-o"])
                .args([&library, &source]);
            if !nvcc
                .status()
                .map_err(|error| format!("the CUB baseline needs nvcc: {error}"))?
                .success()
            {
                return Err("nvcc could not build the CUB baseline".into());
            }
        }
        // SAFETY: the library is built from `SOURCE`, and runs only CUDA's initialisers.
        let library = Box::leak(Box::new(unsafe { Library::new(library.canonicalize()?) }?));
        // SAFETY: each function in `SOURCE` has this signature, and the library is never unloaded.
        let entry = *unsafe { library.get::<Entry>(name) }?;
        let mut bytes = 0;
        // SAFETY: without scratch memory it only writes `bytes`.
        check(unsafe {
            entry(
                0,
                &raw mut bytes,
                0,
                0,
                len.try_into()?,
                std::ptr::null_mut(),
            )
        })?;
        Ok(Self {
            entry,
            scratch: queue.context().buffer(bytes)?,
        })
    }

    /// # Safety
    ///
    /// `to` is long enough for the algorithm's result.
    pub unsafe fn run(
        &mut self,
        queue: &Queue,
        from: Global<'_, f32>,
        to: GlobalOut<'_, f32>,
    ) -> Result {
        let entry = self.entry;
        let len = from.len().try_into()?;
        let mut bytes = self.scratch.len();
        check(queue.lend(
            (self.scratch.view_mut(), from, to),
            |(scratch, from, to), stream| {
                // SAFETY: CUB queues its work on the lent stream, and stays inside these three views.
                unsafe {
                    entry(
                        address(scratch),
                        &raw mut bytes,
                        address(from),
                        address(to),
                        len,
                        stream,
                    )
                }
            },
        )?)
    }
}

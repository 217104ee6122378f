//! A program's variables: the order of their uses, and the host's access to them.

mod access;
mod checks;
mod ordering;

use devcopy::{Context, DeviceCopy, Dialect, Error, Options};

use crate::harness::{Outcome, Stop};

/// A CUDA source with a variable of every kind.
const SOURCE: &str = "
    struct Params { unsigned char offset; int scale; };
    __constant__ Params params;
    __constant__ float matrix[3][4];
    __device__ const int primes[3] = {2, 3, 5};
    __device__ int gain;
    __device__ bool flag;
    static __device__ int hidden;
    __managed__ int shared;
    namespace { __device__ int unnamed; }
    namespace sim { __constant__ int table[3]; static __device__ int inner; }
    template <class T> __device__ T limit;

    __global__ void put(int value) { gain = value; }
    __global__ void fetch(int *out) { *out = gain; }
    __global__ void spoil(int *) { asm volatile(\"st.u8 [%0], 2;\" :: \"l\"(&flag)); }
    __global__ void first_word(int *out) { memcpy(out, &params, 4); }
    __global__ void sum(int *out) {
        *out = hidden + shared + sim::inner + unnamed + sim::table[1] + sim::table[2]
            + params.offset + params.scale;
    }";

#[derive(DeviceCopy)]
#[repr(C)]
struct Params {
    offset: u8,
    scale: i32,
}

/// The result of `load` with the first version of OpenCL C that has variables on this device.
///
/// Skips the test if the device has no variables.
fn with_variables<T>(context: &Context, load: impl Fn(Options) -> Result<T, Error>) -> Outcome<T> {
    let load_as = |version| load(Options::new().flag(Dialect::OpenCl, version));
    let loaded = match load_as("-cl-std=CL2.0") {
        Err(Error::Build { .. }) => load_as("-cl-std=CL3.0"),
        other => other,
    };
    match loaded {
        Err(Error::Unsupported(why)) if why.contains("cannot keep") => Err(Stop::Skipped(why)),
        Err(Error::Build { log, .. })
            if context.device().dialect() == Dialect::OpenCl && log.contains("address space") =>
        {
            Err(Stop::Skipped("needs program-scope variables".into()))
        }
        other => Ok(other?),
    }
}

/// `opencl` or `cuda`, whichever is the device's language.
fn pick<T>(context: &Context, opencl: T, cuda: T) -> T {
    match context.device().dialect() {
        Dialect::OpenCl => opencl,
        Dialect::Cuda => cuda,
    }
}

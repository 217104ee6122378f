//! Programs that build and load code in each way, and launch nothing.
//!
//! A build takes most of a run's time, and a sweep repeats it for each later call. So the programs
//! of `programs.rs` spare their loads from faults, and these programs have few later calls.

use std::sync::OnceLock;

use devcopy::image::{ImageIn, OverBuffer};
use devcopy::*;

use crate::harness::load;
use crate::kernels::Mixer;
use crate::layer::{spare_the_rest, spared};

/// Ends a program with `loaded`, which is dropped without faults.
fn end_with<T>(loaded: Result<T>) -> Result<()> {
    spare_the_rest();
    loaded.map(drop)
}

type Set<'a> = (GlobalMut<'a, i32>, i32);

/// The source of a kernel that takes a [`Set`], and the kernel's name.
fn set_source(context: &Context) -> (&'static str, &'static str) {
    match context.device().dialect() {
        Dialect::OpenCl => (
            "kernel void set(global int *to, int value) { *to = value; }",
            "set",
        ),
        Dialect::Cuda => (
            "template <class T> __global__ void set(T *to, T value) { *to = value; }",
            "set<int>",
        ),
    }
}

fn compile_set(context: &Context) -> Result<Binary> {
    let (source, name) = set_source(context);
    context
        .compiler()
        .binary::<Set>(source, name, &Options::new())
}

/// Loads a kernel that stores its number in the first element, from a binary that is built once.
pub fn load_set(context: &Context) -> Result<Kernel<Set<'static>>> {
    static BINARY: OnceLock<Result<Binary>> = OnceLock::new();
    let binary = BINARY.get_or_init(|| spared(|| compile_set(context)));
    let binary = binary.as_ref().map_err(Error::clone)?;
    // SAFETY: the binary is the compiler's, and each launch has one work-item and an element for
    // it.
    unsafe { Kernel::binary(context, &binary.bytes, &binary.symbol, &Options::new()) }
}

pub fn binary_loads(context: &Context) -> Result<()> {
    load_set(context).map(drop)
}

pub fn compilations(context: &Context) -> Result<()> {
    end_with(compile_set(context))
}

pub fn program_loads(context: &Context) -> Result<()> {
    let (source, name) = set_source(context);
    let program = Program::with_options(context, source, &Options::new().kernel::<Set>(name))?;
    end_with(program.kernel::<Set>(name))
}

type Look<'a> = (ImageIn<'a, [f32; 4], 1, OverBuffer>, GlobalMut<'a, f32>);

/// Loads a kernel that copies the first channel of an image over a buffer.
pub fn load_look(context: &Context) -> Result<Kernel<Look<'static>>> {
    let source = "kernel void look(image1d_buffer_t image, global float *out) {
        *out = read_imagef(image, 0).x;
    }";
    // SAFETY: each launch has one work-item and an element for it.
    unsafe { Kernel::existing(context, source, "look") }
}

/// The load asks the driver for its formats of pixels.
pub fn image_loads(context: &Context) -> Result<()> {
    end_with(load_look(context))
}

/// Loads a kernel that prints its number, and asserts that the number is 0.
#[cfg(feature = "trace")]
pub fn load_reporting(context: &Context) -> Result<Kernel<u32>> {
    use devcopy::trace::{kernel_assert, kernel_println, once};

    Kernel::<u32>::trace(context, |number| {
        once().for_each(|_| {
            kernel_println!("got {number}");
            kernel_assert!(number.eq(0));
        });
    })
}

/// The load makes the buffer for the kernel's reports.
#[cfg(feature = "trace")]
pub fn reporting_loads(context: &Context) -> Result<()> {
    end_with(load_reporting(context))
}

/// On NVIDIA's drivers, the packed number and the negation each need a load of another kind.
pub fn functor_loads(context: &Context) -> Result<()> {
    #[derive(DeviceCopy, Clone, Copy)]
    #[repr(C, packed)]
    struct Tight {
        small: i16,
        wide: u64,
    }
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        *f->_0.ptr = f->_1.wide + (short)-f->_1.small;
    }";
    load::<(GlobalMut<u64>, Tight)>(context, source, &Options::new().staged()).map(drop)
}

/// The sweep's first run fills the cache on disk, so the later runs take the code from there.
pub fn cached_loads(context: &Context) -> Result<()> {
    Mixer::new(context).map(drop)
}

/// Makes mistakes whose errors ask the driver for build logs and kernel names.
pub fn mistakes(context: &Context) -> Result<()> {
    let other = "DEVCOPY_KERNEL(other) { DEVCOPY_FUNCTOR(f); }";
    assert!(load::<u32>(context, other, &Options::new()).is_err());
    assert!(load::<u32>(context, "nonsense", &Options::new()).is_err());
    spare_the_rest();
    Ok(())
}

const STRUCT: &str = "typedef struct { int _0; } S;";

pub fn checks(context: &Context) -> Result<()> {
    end_with(context.check_struct::<(i32,)>(STRUCT, "S"))
}

/// No fault may turn a mismatch into a match.
pub fn mismatches(context: &Context) -> Result<()> {
    assert!(context.check_struct::<(f32,)>(STRUCT, "S").is_err());
    Ok(())
}

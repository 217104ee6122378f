//! Uses devcopy for marshalling alone. The cudarc crate builds and launches the kernels, and there
//! is no devcopy `Context`.

use std::error::Error;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::{
    CudaContext, CudaFunction, CudaStream, DevicePtrMut as _, LaunchConfig, PushKernelArg, sys,
};
use cudarc::nvrtc::{self, compile_ptx};
use devcopy::{ArgBlock, DeviceCopy, DevicePtrMut, Dialect, declare};

/// The size of the largest parameter list that every CUDA device accepts.
const MAX_BY_VALUE: usize = 4096;

#[derive(DeviceCopy)]
#[repr(C)]
struct Scale<'a, const N: usize> {
    weights: [f64; N],
    out: DevicePtrMut<'a, f64>,
    factor: i32,
    #[device_ignore]
    label: String,
}

const KERNELS: &str = r#"
__device__ void apply(const Functor &f) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < sizeof f.weights / sizeof(double)) f.out[i] = f.factor * f.weights[i];
}
#if BY_VALUE
extern "C" __global__ void scale(const Functor f) { apply(f); }
#else
extern "C" __global__ void scale(const Functor *f) { apply(*f); }
#endif
"#;

fn main() -> Result<(), Box<dyn Error>> {
    // cudarc panics if a library is missing, so look for both first.
    // SAFETY: this only tries to load the driver.
    let has_driver = unsafe { sys::is_culib_present() };
    // SAFETY: this only tries to load NVRTC.
    let has_nvrtc = unsafe { nvrtc::sys::is_culib_present() };
    if !has_driver || !has_nvrtc {
        return Err("this example needs the CUDA driver and NVRTC".into());
    }
    let stream = CudaContext::new(0)?.default_stream();
    scale::<1>(&stream)?;
    scale::<30_000>(&stream)?;
    whole_parameter_list(&stream)
}

/// Builds the kernel `name` after the declaration of `T`. The declaration carries assertions, so a
/// source that compiles agrees with Rust on the layout.
fn build<T: DeviceCopy>(
    stream: &CudaStream,
    source: &str,
    name: &str,
) -> Result<CudaFunction, Box<dyn Error>> {
    let ptx = compile_ptx(declare::<T>(Dialect::Cuda) + source)?;
    Ok(stream.context().load_module(ptx)?.load_function(name)?)
}

/// Launches a `Scale<N>`, by value if it is small enough, and checks the result.
fn scale<const N: usize>(stream: &Arc<CudaStream>) -> Result<(), Box<dyn Error>> {
    let by_value = size_of::<Scale<N>>() <= MAX_BY_VALUE;
    let source = format!("#define BY_VALUE {by_value}\ntypedef Scale_{N} Functor;{KERNELS}");
    let function = build::<Scale<N>>(stream, &source, "scale")?;

    let mut memory = stream.alloc_zeros::<f64>(N)?;
    let (address, in_use) = memory.device_ptr_mut(stream);
    // SAFETY: the memory holds `N` numbers, and is the kernel's alone until it is read below.
    let out = unsafe { DevicePtrMut::from_address(address) };
    let functor = Scale::<N> {
        weights: std::array::from_fn(|i| i as f64 + 1.0),
        out,
        factor: 3,
        label: "scale".into(),
    };

    let staged;
    let mut block = ArgBlock::new();
    let mut launch = stream.launch_builder(&function);
    if by_value {
        launch.arg(block.pack(&functor));
    } else {
        staged = stream.clone_htod(block.pack(&functor).as_bytes())?;
        launch.arg(&staged);
    }
    // SAFETY: the argument suits the parameter, and each thread writes its own element.
    unsafe { launch.launch(LaunchConfig::for_num_elems(N as u32)) }?;
    drop(in_use);

    if stream.clone_dtoh(&memory)? != functor.weights.map(|weight| 3.0 * weight) {
        return Err(format!("{}: the result is wrong", functor.label).into());
    }
    let transport = if by_value { "by value" } else { "in a buffer" };
    let name = stream.context().name()?;
    let bytes = size_of_val(&functor);
    println!("{name}: {bytes} bytes {transport}, and the result is right");
    Ok(())
}

/// Asks the driver for the offset of a parameter. Drivers before 12.4 lack the call.
fn offset_of(function: &CudaFunction, index: usize) -> Result<usize, Box<dyn Error>> {
    type GetInfo =
        unsafe extern "C" fn(sys::CUfunction, usize, &mut usize, &mut usize) -> sys::CUresult;
    // SAFETY: the driver is loaded.
    let driver = unsafe { sys::culib() };
    // SAFETY: `GetInfo` is the signature of `cuFuncGetParamInfo`.
    let get_info = unsafe { driver.get::<GetInfo>(b"cuFuncGetParamInfo") }?;
    let mut offset = 0;
    let mut size = 0;
    // SAFETY: the function is live.
    unsafe { get_info(function.cu_function(), index, &mut offset, &mut size) }.result()?;
    Ok(offset)
}

/// Hands the driver all of a kernel's parameters as one block.
fn whole_parameter_list(stream: &Arc<CudaStream>) -> Result<(), Box<dyn Error>> {
    #[derive(DeviceCopy)]
    #[repr(C, align(64))]
    struct Pair(u64, u64);

    let source = r#"
    extern "C" __global__ void sum(unsigned char first, Pair pair, unsigned long long *out) {
        *out = first + pair._0 + pair._1;
    }"#;
    let function = build::<Pair>(stream, source, "sum")?;
    let mut memory = stream.alloc_zeros::<u64>(1)?;
    let (address, in_use) = memory.device_ptr_mut(stream);

    let mut block = ArgBlock::new();
    block.push_at(offset_of(&function, 0)?, &1_u8)?;
    block.push_at(offset_of(&function, 1)?, &Pair(20, 300))?;
    block.push_at(offset_of(&function, 2)?, &address)?;

    // These are `CU_LAUNCH_PARAM_BUFFER_POINTER`, `CU_LAUNCH_PARAM_BUFFER_SIZE` and
    // `CU_LAUNCH_PARAM_END`.
    let [pointer, size, end] = [1, 2, 0].map(ptr::without_provenance_mut);
    let bytes = block.as_bytes().as_ptr().cast_mut().cast();
    let mut len = block.as_bytes().len();
    let mut extra = [pointer, bytes, size, (&raw mut len).cast(), end];
    let function = function.cu_function();
    let raw = stream.cu_stream();
    let extra = extra.as_mut_ptr();
    // SAFETY: the block holds the kernel's parameters, and one thread writes one number.
    unsafe { sys::cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, raw, ptr::null_mut(), extra) }
        .result()?;
    drop(in_use);

    if stream.clone_dtoh(&memory)? != [321] {
        return Err("the sum is wrong".into());
    }
    println!("a parameter list of {len} bytes at the driver's offsets, and the result is right");
    Ok(())
}

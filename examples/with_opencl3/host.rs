//! The body of the example, which compiles only with the feature `opencl`.

use std::error::Error;
use std::ptr;

use devcopy::{ArgBlock, DeviceCopy, DevicePtrMut, Dialect, declare};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device, get_all_devices};
use opencl3::error_codes::ClError;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, ClMem, svm_alloc, svm_free};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const CL_KERNEL_EXEC_INFO_SVM_PTRS: u32 = 0x11b6;

#[derive(DeviceCopy)]
#[repr(C)]
struct Scale<'a, const N: usize> {
    weights: [f64; N],
    out: DevicePtrMut<'a, f64>,
    factor: i32,
    #[device_ignore]
    label: String,
}

/// OpenCL allows no pointer in a parameter's struct, so the functor travels as words.
const KERNELS: &str = "
typedef struct { ulong words[sizeof(Functor) / 8]; } Words;
#define APPLY(f) (f)->out[get_global_id(0)] = (f)->factor * (f)->weights[get_global_id(0)]
#ifdef BY_VALUE
kernel void scale(Words words) { APPLY((const Functor *)&words); }
#else
kernel void scale(global const Words *words) { APPLY((global const Functor *)words); }
#endif
";

pub fn run() -> Result<(), Box<dyn Error>> {
    let gpus = get_all_devices(CL_DEVICE_TYPE_GPU)?;
    let all_devices = get_all_devices(CL_DEVICE_TYPE_ALL)?;
    let device = gpus
        .into_iter()
        .chain(all_devices)
        .map(Device::new)
        .find(|device| device.svm_mem_capability() != 0)
        .ok_or("no OpenCL device has SVM")?;
    scale::<1>(&device)?;
    scale::<30_000>(&device)
}

/// Builds the kernel for a `Scale<N>`. The generated declaration carries assertions, so a program
/// that builds agrees with Rust on the layout.
fn build<const N: usize>(context: &Context, by_value: bool) -> Result<Kernel, Box<dyn Error>> {
    let declaration = declare::<Scale<N>>(Dialect::OpenCl);
    let source = format!("{declaration}typedef Scale_{N} Functor;{KERNELS}");
    let options = if by_value { "-D BY_VALUE" } else { "" };
    let program = Program::create_and_build_from_source(context, &source, options)?;
    Ok(Kernel::create(&program, "scale")?)
}

/// Copies a packed functor to a new buffer.
fn stage(context: &Context, queue: &CommandQueue, bytes: &[u8]) -> Result<Buffer<u8>, ClError> {
    // SAFETY: no host memory is lent.
    let mut buffer =
        unsafe { Buffer::create(context, CL_MEM_READ_ONLY, bytes.len(), ptr::null_mut()) }?;
    // SAFETY: the write blocks, and fills the buffer exactly.
    unsafe { queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, bytes, &[]) }?;
    Ok(buffer)
}

/// Launches a `Scale<N>`, by value if the device allows that, and checks the result.
fn scale<const N: usize>(device: &Device) -> Result<(), Box<dyn Error>> {
    let context = Context::from_device(device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let by_value = size_of::<Scale<N>>() <= device.max_parameter_size()?;
    let kernel = build::<N>(&context, by_value)?;

    let out_bytes = N * size_of::<f64>();
    // SAFETY: the context is live, and its device has SVM.
    let memory =
        unsafe { svm_alloc(context.get(), CL_MEM_READ_WRITE, out_bytes, 0) }.map_err(ClError)?;
    // SAFETY: the memory has room for `N` numbers, and is the kernel's alone until it is read
    // below.
    let out = unsafe { DevicePtrMut::from_address(memory as u64) };
    let functor = Scale::<N> {
        weights: std::array::from_fn(|i| i as f64 + 1.0),
        out,
        factor: 3,
        label: "scale".into(),
    };

    let mut block = ArgBlock::new();
    let packed = block.pack(&functor);
    let mut launch = ExecuteKernel::new(&kernel);
    let staged;
    if by_value {
        // SAFETY: the parameter has the functor's size.
        unsafe { launch.set_arg(packed) };
    } else {
        staged = stage(&context, &queue, packed.as_bytes())?;
        // SAFETY: the parameter is a global pointer.
        unsafe { launch.set_arg(&staged.get()) };
    }
    // SAFETY: the list is one SVM pointer. OpenCL must be told of each pointer inside a struct.
    unsafe { launch.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &raw const memory) };
    // SAFETY: each work-item writes its own element.
    unsafe { launch.set_global_work_size(N).enqueue_nd_range(&queue) }?;

    let mut found = vec![0.0_f64; N];
    let destination = found.as_mut_ptr().cast();
    // SAFETY: both sides have `N` numbers, and the copy blocks.
    unsafe { queue.enqueue_svm_mem_cpy(CL_BLOCKING, destination, memory, out_bytes, &[]) }?;
    // SAFETY: all work on the memory has finished.
    unsafe { svm_free(context.get(), memory) }.map_err(ClError)?;
    if found != functor.weights.map(|weight| 3.0 * weight) {
        return Err(format!("{}: the result is wrong", functor.label).into());
    }
    let transport = if by_value { "by value" } else { "in a buffer" };
    let name = device.name()?;
    let bytes = size_of_val(&functor);
    println!("{name}: {bytes} bytes {transport}, and the result is right");
    Ok(())
}

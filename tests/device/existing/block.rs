//! A parameter list in an `ArgBlock`, launched through the driver alone.

use std::ffi::c_void;
use std::ptr::{null_mut, without_provenance_mut};

use cudarc::driver::{CudaContext, DevicePtr as _, result, sys};
use devcopy::{ArgBlock, Context, DeviceCopy, DevicePtrMut, Options};

use super::is_cuda;
use crate::harness::{Outcome, require};

tests![a_block_holds_a_parameter_list_at_the_driver_s_offsets];

#[derive(DeviceCopy)]
#[repr(C, align(64))]
struct Wide {
    a: u64,
    b: u64,
}

type Args<'a> = (u8, Wide, DevicePtrMut<'a, u64>);

const SOURCE: &str = "struct alignas(64) Wide { unsigned long long a, b; };
    extern \"C\" __global__ void test(unsigned char n, Wide w, unsigned long long *out) {
        out[0] = n; out[1] = w.a; out[2] = w.b;
    }";

fn a_block_holds_a_parameter_list_at_the_driver_s_offsets(context: &Context) -> Outcome {
    require(is_cuda(context), "CUDA")?;
    type Ask =
        unsafe extern "system" fn(sys::CUfunction, usize, *mut usize, *mut usize) -> sys::CUresult;
    // SAFETY: the driver is loaded already.
    let driver = unsafe { sys::culib() };
    // SAFETY: that is the function's signature.
    let ask = unsafe { driver.get::<Ask>(b"cuFuncGetParamInfo") };
    require(ask.is_ok(), "CUDA 12.4")?;
    let ask = *ask?;

    let binary = context
        .compiler()
        .binary::<Args>(SOURCE, "test", &Options::new())?;
    let stream = CudaContext::new(0)?.default_stream();
    // SAFETY: the binary is whole.
    let module = unsafe { result::module::load_data(binary.bytes.as_ptr().cast()) }?;
    // SAFETY: the module is loaded.
    let function = unsafe { result::module::get_function(module, c"test".into()) }?;
    let mut places = [(0, 0); 3];
    for (index, (offset, size)) in places.iter_mut().enumerate() {
        // SAFETY: the function is alive, and both results have a place to go.
        unsafe { ask(function, index, offset, size) }.result()?;
    }

    let out = stream.alloc_zeros::<u64>(3)?;
    // SAFETY: `out` outlives the launch, and nothing else touches it meanwhile.
    let pointer = unsafe { DevicePtrMut::<u64>::from_address(out.device_ptr(&stream).0) };
    let mut block = ArgBlock::new();
    block.push_at(places[0].0, &9_u8)?;
    block.push_at(places[1].0, &Wide { a: 5, b: 7 })?;
    block.push_at(places[2].0, &pointer)?;
    let bytes = block.as_bytes().as_ptr().cast_mut();
    let mut len = block.as_bytes().len();
    let key = without_provenance_mut::<c_void>;
    let mut extra = [key(1), bytes.cast(), key(2), (&raw mut len).cast(), key(0)];
    // SAFETY: the block holds the kernel's parameters, and its one thread writes three elements.
    unsafe {
        sys::cuLaunchKernel(
            function,
            1,
            1,
            1,
            1,
            1,
            1,
            0,
            stream.cu_stream(),
            null_mut(),
            extra.as_mut_ptr(),
        )
    }
    .result()?;
    assert_eq!(stream.clone_dtoh(&out)?, [9, 5, 7]);
    Ok(())
}

//! The same launches through cudarc, opencl3 and ocl, each on a queue of its own and in its
//! fastest form: cudarc tracks no events, and opencl3 is called without its builder.

use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::sync::Arc;

use cudarc::driver::{CudaContext, DeviceRepr, LaunchConfig, PushKernelArg};
use devcopy::{Context, Dialect};
use devcopy_bench::{Raw, Result, Rival};
use opencl3::command_queue::CommandQueue;
use opencl3::memory::{Buffer, ClMem};
use opencl3::program::Program;

use crate::latency::Plain;

const ONE_GROUP: LaunchConfig = LaunchConfig {
    grid_dim: (1, 1, 1),
    block_dim: (256, 1, 1),
    shared_mem_bytes: 0,
};

/// The arguments of a [`Plain`] kernel, as a type that the other crates can pass by value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Words<const N: usize>([u64; N]);

impl<const N: usize> Default for Words<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

// SAFETY: the type is plain integers.
unsafe impl<const N: usize> DeviceRepr for Words<N> {}
// SAFETY: the type is plain integers.
unsafe impl<const N: usize> ocl::OclPrm for Words<N> {}

/// The rivals that launch `plain`, whose arguments take `N` words, on the context's back end.
pub fn latency<'a, const N: usize>(context: &Context, plain: &'a Plain) -> Result<Vec<Rival<'a>>> {
    let source = Raw::source(context, &plain.source);
    Ok(match context.device().dialect() {
        Dialect::Cuda => vec![with_cudarc::<N>(context, &source, plain)?],
        Dialect::OpenCl => {
            vec![
                with_opencl3::<N>(context, &source, plain)?,
                with_ocl::<N>(context, &source, plain)?,
            ]
        }
    })
}

/// cudarc's handle to the same CUDA context.
fn cudarc_context(context: &Context) -> Result<Arc<CudaContext>> {
    let found = (0..CudaContext::device_count()?)
        .filter_map(|ordinal| CudaContext::new(ordinal as usize).ok())
        .find(|theirs| theirs.cu_ctx().cast() == context.native());
    Ok(found.ok_or("cudarc lacks the device")?)
}

fn with_cudarc<'a, const N: usize>(
    context: &Context,
    source: &str,
    plain: &'a Plain,
) -> Result<Rival<'a>> {
    let theirs = cudarc_context(context)?;
    // SAFETY: the buffers below stay on one stream.
    unsafe { theirs.disable_event_tracking() };
    let stream = theirs.new_stream()?;
    let function = theirs
        .load_module(Raw::ptx(source)?)?
        .load_function("run")?;
    let mut out = stream.alloc_zeros::<f64>(1)?;
    let mut slot = stream.clone_htod(&plain.bytes)?;
    let words = Box::<Words<N>>::default();
    let to_finish = stream.clone();
    let work = move || {
        let mut launch = stream.launch_builder(&function);
        if plain.staged {
            stream.memcpy_htod(&plain.bytes, &mut slot)?;
            launch.arg(&slot)
        } else {
            launch.arg(&*words)
        };
        // SAFETY: these are the kernel's parameters, and it writes nothing.
        Ok(unsafe { launch.arg(&mut out).launch(ONE_GROUP) }.map(drop)?)
    };
    let finish = move || Ok(to_finish.synchronize()?);
    Ok(Rival::new("cudarc", work, finish))
}

/// The rival that launches `source`, a kernel that takes four `float` pointers and does nothing.
///
/// Without `tracking`, cudarc orders nothing between streams.
pub fn cudarc_with_four_buffers(
    context: &Context,
    source: &str,
    tracking: bool,
) -> Result<Rival<'static>> {
    let theirs = cudarc_context(context)?;
    if !tracking {
        // SAFETY: the buffers below stay on one stream.
        unsafe { theirs.disable_event_tracking() };
    }
    let stream = theirs.new_stream()?;
    let module = theirs.load_module(Raw::ptx(&Raw::source(context, source))?)?;
    let function = module.load_function("run")?;
    let to_finish = stream.clone();
    let buffer = || stream.alloc_zeros::<f32>(1);
    let a = buffer()?;
    let b = buffer()?;
    let mut c = buffer()?;
    let mut d = buffer()?;
    let work = move || {
        let mut launch = stream.launch_builder(&function);
        launch.arg(&a).arg(&b).arg(&mut c).arg(&mut d);
        // SAFETY: these are the kernel's parameters, and it does nothing.
        Ok(unsafe { launch.launch(ONE_GROUP) }.map(drop)?)
    };
    let name = if tracking {
        "cudarc, tracking events"
    } else {
        "cudarc"
    };
    Ok(Rival::new(name, work, move || Ok(to_finish.synchronize()?)))
}

fn with_opencl3<'a, const N: usize>(
    context: &Context,
    source: &str,
    plain: &'a Plain,
) -> Result<Rival<'a>> {
    // SAFETY: the context is alive. The reference is opencl3's to release.
    unsafe { cl3::context::retain_context(context.native()) }.map_err(cl3::error_codes::ClError)?;
    let theirs = opencl3::context::Context::new(context.native(), &[Raw::opencl_device(context)?]);
    let queue = Rc::new(CommandQueue::create_default(&theirs, 0)?);
    let program = Program::create_and_build_from_source(&theirs, source, "-cl-std=CL1.2")?;
    let kernel = opencl3::kernel::Kernel::create(&program, "run")?;
    // SAFETY: no host memory is given.
    let buffer = |bytes| unsafe { Buffer::<u8>::create(&theirs, 0, bytes, null_mut()) };
    let out = buffer(8)?;
    let mut slot = buffer(8 * N)?;
    let words = Box::<Words<N>>::default();
    let to_finish = queue.clone();
    let work = move || {
        if plain.staged {
            // SAFETY: the slot is as large as the bytes, which never change.
            unsafe { queue.enqueue_write_buffer(&mut slot, 0, 0, &plain.bytes, &[]) }?;
            // SAFETY: this is the first parameter.
            unsafe { kernel.set_arg(0, &slot.get()) }?;
        } else {
            // SAFETY: this is the first parameter.
            unsafe { kernel.set_arg(0, &*words) }?;
        }
        // SAFETY: this is the second parameter.
        unsafe { kernel.set_arg(1, &out.get()) }?;
        // SAFETY: the kernel writes nothing.
        unsafe { queue.enqueue_nd_range_kernel(kernel.get(), 1, null(), &256, &256, &[]) }?;
        Ok(())
    };
    Ok(Rival::new("opencl3", work, move || Ok(to_finish.finish()?)))
}

#[expect(
    clippy::needless_borrows_for_generic_args,
    reason = "by value, the words would be copied once more"
)]
fn with_ocl<'a, const N: usize>(
    context: &Context,
    source: &str,
    plain: &'a Plain,
) -> Result<Rival<'a>> {
    // SAFETY: the context is alive, and ocl retains it.
    let theirs =
        ocl::Context::from(unsafe { ocl::core::Context::from_raw_copied_ptr(context.native()) });
    let queue = ocl::Queue::new(&theirs, theirs.devices()[0], None)?;
    let program = ocl::Program::builder()
        .src(source)
        .cmplr_opt("-cl-std=CL1.2")
        .build(&theirs)?;
    let buffer = |bytes: usize| {
        ocl::Buffer::<u8>::builder()
            .queue(queue.clone())
            .len(bytes)
            .build()
    };
    let out = buffer(8)?;
    let slot = buffer(8 * N)?;
    let words = Box::<Words<N>>::default();
    let mut builder = ocl::Kernel::builder();
    builder
        .program(&program)
        .name("run")
        .queue(queue.clone())
        .global_work_size(256)
        .local_work_size(256);
    // SAFETY: the arguments fit. ocl's own check compares the names of types, and would refuse
    // them.
    unsafe { builder.disable_arg_type_check() };
    if plain.staged {
        builder.arg(&slot);
    } else {
        builder.arg(&*words);
    }
    let kernel = builder.arg(&out).build()?;
    let work = move || {
        if plain.staged {
            // SAFETY: the bytes never change, so the write need not block.
            unsafe { slot.write(&plain.bytes).block(false) }.enq()?;
        } else {
            kernel.set_arg(0, &*words)?;
        }
        kernel.set_arg(1, &out)?;
        // SAFETY: the kernel writes nothing.
        Ok(unsafe { kernel.enq() }?)
    };
    Ok(Rival::new("ocl", work, move || Ok(queue.finish()?)))
}

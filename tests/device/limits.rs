//! Goes past those limits of `docs/limits.md` that the tests of no other topic reach.

use devcopy::{Context, DeviceCopy, Dialect, GlobalMut, Options, UnsafeKernel};

use crate::harness::{Outcome, load, refused, require};

tests![
    a_functor_is_aligned_to_at_most_65536,
    a_parameter_is_aligned_to_at_most_128,
    a_part_of_a_buffer_object_starts_at_the_base_alignment,
    private_memory_fits_the_stack_of_intels_runtime,
];

fn a_functor_is_aligned_to_at_most_65536(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, align(131072))]
    struct Far(u8);
    let loaded = load::<Far>(context, "", &Options::new());
    refused(loaded, &["alignment", "131072"]);
    Ok(())
}

fn a_parameter_is_aligned_to_at_most_128(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, align(256))]
    struct Far(u8);
    let types = "typedef struct __attribute__((aligned(256))) { unsigned char _0; } Far;";
    let kernel = match context.device().dialect() {
        Dialect::OpenCl => "kernel",
        Dialect::Cuda => "__global__",
    };
    let source = format!("{types} {kernel} void test(Far far) {{}}");
    let loaded = UnsafeKernel::<(Far,)>::existing(context, &source, "test");
    refused(loaded, &["alignment", "256", "128"]);
    Ok(())
}

fn a_part_of_a_buffer_object_starts_at_the_base_alignment(context: &Context) -> Outcome {
    require(!context.device().has_shared_pointers(), "buffer objects")?;
    let source = "kernel void test(global int *to) {}";
    let kernel = UnsafeKernel::<(GlobalMut<i32>,)>::existing(context, source, "test")?;
    let queue = context.queue()?;
    let mut buffer = context.buffer(2)?;
    // SAFETY: the kernel does nothing.
    let launched = unsafe { kernel.launch(&queue, 1, (buffer.view_mut().range(1..)?,)) };
    refused(launched, &["starts 4 bytes into", "a multiple of"]);
    Ok(())
}

fn private_memory_fits_the_stack_of_intels_runtime(context: &Context) -> Outcome {
    let is_intel = context.device().platform().starts_with("Intel(R) OpenCL,");
    require(is_intel, "Intel's CPU runtime")?;
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        volatile uint own[2 << 20];
        own[f->ptr[0]] = 1;
        f->ptr[0] = own[f->ptr[1]];
    }";
    let loaded = load::<GlobalMut<u32>>(context, source, &Options::new());
    refused(loaded, &["private memory", "7864320"]);
    Ok(())
}

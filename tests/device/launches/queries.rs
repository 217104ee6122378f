//! What a device and a kernel say about themselves, held against what their compiler does.

use devcopy::{Context, Dialect, Global, GlobalMut, Kernel, LaunchConfig, Options};

use super::{is_cuda, load};
use crate::harness::{self, Outcome, require};

tests![
    a_device_names_its_vendor_and_versions,
    extensions_are_those_that_the_compiler_defines,
    halves_build_where_the_device_has_them,
    the_newest_opencl_c_builds,
    nvidias_numbers_are_those_that_a_kernel_sees,
    a_kernel_reports_its_resources,
    a_safe_kernel_reports_its_fixed_group,
];

/// The value of `expression` in a kernel, after the lines in `before`. `*out` is zero.
fn evaluate(context: &Context, before: &str, expression: &str, options: &Options) -> Outcome<u32> {
    let opencl = format!("{before}\nkernel void test(global uint *out) {{ *out = {expression}; }}");
    let cuda = format!("{before}\n__global__ void test(unsigned *out) {{ *out = {expression}; }}");
    let kernel = load::<GlobalMut<u32>>(context, [&opencl, &cuda], options)?;
    let queue = context.queue()?;
    let mut out = context.buffer(1)?;
    // SAFETY: the one work-item has an element.
    unsafe { kernel.launch(&queue, 1, out.view_mut()) }?;
    Ok(out.to_vec()?[0])
}

fn a_device_names_its_vendor_and_versions(context: &Context) -> Outcome {
    let device = context.device();
    let is_opencl = !is_cuda(context);
    let is_nvidia = device.name().contains("NVIDIA");
    assert!(!device.vendor().is_empty());
    assert_eq!(device.vendor().contains("NVIDIA"), is_nvidia);
    assert_eq!(device.compute_capability().is_some(), is_nvidia);
    assert_eq!(device.driver_version().is_some(), is_opencl);
    assert_eq!(device.opencl_c_version() >= Some((1, 2)), is_opencl);
    assert_eq!(device.extensions().next().is_some(), is_opencl);
    let sizes = device.sub_group_sizes();
    assert!(sizes.is_sorted() && !sizes.contains(&0));
    Ok(())
}

fn extensions_are_those_that_the_compiler_defines(context: &Context) -> Outcome {
    require(!is_cuda(context), "OpenCL")?;
    let device = context.device();
    for name in ["cl_khr_global_int32_base_atomics", "cl_khr_global_int32"] {
        let before = format!("#ifdef {name}\n#define HAS 1\n#else\n#define HAS 0\n#endif");
        let is_defined = evaluate(context, &before, "HAS", &Options::new())? == 1;
        assert_eq!(device.has_extension(name), is_defined, "{name}");
    }
    assert!(!device.has_extension(""));
    Ok(())
}

fn halves_build_where_the_device_has_them(context: &Context) -> Outcome {
    require(context.device().has_halves(), "halves")?;
    // In halves 2,048 + 1 rounds to 2,048.
    let sum = if is_cuda(context) {
        r#"__device__ unsigned sum(unsigned zero) {
            unsigned short bits = 0x6800 + zero, one = 0x3c00;
            asm("add.f16 %0, %0, %1;" : "+h"(bits) : "h"(one));
            return bits == 0x6800 ? 2048 : 0;
        }"#
    } else {
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        uint sum(uint zero) { volatile half sum = (half)(2048 + zero) + (half)1; return sum; }"
    };
    assert_eq!(evaluate(context, sum, "sum(*out)", &Options::new())?, 2048);
    Ok(())
}

fn the_newest_opencl_c_builds(context: &Context) -> Outcome {
    require(!is_cuda(context), "OpenCL")?;
    let (major, minor) = context.device().opencl_c_version().unwrap();
    let options = Options::new().flag(Dialect::OpenCl, format!("-cl-std=CL{major}.{minor}"));
    let version = evaluate(context, "", "__OPENCL_C_VERSION__", &options)?;
    assert_eq!(version as usize, 100 * major + 10 * minor);
    Ok(())
}

fn nvidias_numbers_are_those_that_a_kernel_sees(context: &Context) -> Outcome {
    let device = context.device();
    require(device.vendor().contains("NVIDIA"), "an NVIDIA card")?;
    let warp = r#"unsigned warp() {
        unsigned size;
        asm("mov.u32 %0, WARP_SZ;" : "=r"(size));
        return size;
    }"#;
    let size = evaluate(context, warp, "warp()", &Options::new())?;
    assert_eq!(device.sub_group_sizes(), [size as usize]);
    if is_cuda(context) {
        let (major, minor) = device.compute_capability().unwrap();
        let built_for = evaluate(context, "", "__CUDA_ARCH__", &Options::new())?;
        assert_eq!(built_for as usize, 100 * major + 10 * minor);
    }
    Ok(())
}

/// Has 1,200 bytes of group memory, 2,000 of private memory, and on CUDA 400 of constant memory.
const HUNGRY: [&str; 2] = [
    "kernel void test(global const int *in, global int *out) {
        local int tile[300];
        volatile int own[500];
        for (int i = 0; i < 500; i++) own[i] = in[i];
        if (get_local_id(0) == 0) for (int i = 0; i < 300; i++) tile[i] = own[in[i]];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = tile[in[0]] + 1;
    }",
    "__constant__ int table[100] = {1};
    __global__ void test(const int *in, int *out) {
        __shared__ int tile[300];
        volatile int own[500];
        for (int i = 0; i < 500; i++) own[i] = in[i];
        if (threadIdx.x == 0) for (int i = 0; i < 300; i++) tile[i] = own[in[i]];
        __syncthreads();
        out[threadIdx.x] = tile[in[0]] + table[in[1]];
    }",
];

fn a_kernel_reports_its_resources(context: &Context) -> Outcome {
    let device = context.device();
    let kernel = load::<(Global<i32>, GlobalMut<i32>)>(context, HUNGRY, &Options::new())?;
    let seen = kernel.attributes();
    assert!((1..=device.max_group_size()).contains(&seen.max_group_size));
    assert!((1200..2400).contains(&seen.group_memory_bytes), "{seen:?}");
    assert_eq!((seen.fixed_group, seen.is_cooperative), (None, false));
    let cannot_say = ["Portable Computing Language", "Oclgrind"]
        .iter()
        .any(|name| device.platform().contains(name));
    match seen.private_memory_bytes {
        Some(bytes) => assert!(!cannot_say && (2000..4000).contains(&bytes), "{seen:?}"),
        None => assert!(cannot_say),
    }
    let multiple = seen.preferred_group_multiple.unwrap();
    if is_cuda(context) {
        assert_eq!((multiple, seen.constant_memory_bytes), (32, Some(400)));
        assert!((8..=255).contains(&seen.registers.unwrap()));
        assert!((32..=seen.max_group_size).contains(&seen.preferred_group_size.unwrap()));
    } else {
        let only_cuda = [
            seen.registers,
            seen.constant_memory_bytes,
            seen.preferred_group_size,
        ];
        assert_eq!(only_cuda, [None; 3]);
    }

    let size = seen.preferred_group_size.unwrap_or(multiple);
    let zeros = context.buffer(500)?;
    let mut out = context.buffer(size)?;
    let arguments = (zeros.view(), out.view_mut());
    let queue = context.queue()?;
    // SAFETY: every index that is read from `zeros` is zero, and each work-item has an element.
    unsafe { kernel.launch(&queue, LaunchConfig::grid(1, size), arguments) }?;
    assert_eq!(out.to_vec()?, vec![1; size]);
    Ok(())
}

fn a_safe_kernel_reports_its_fixed_group(context: &Context) -> Outcome {
    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); }";
    let kernel: Kernel<(u32,)> = harness::load(context, source, &Options::new().group([4, 3]))?;
    let seen = kernel.attributes();
    assert_eq!(
        (seen.fixed_group, seen.max_group_size),
        (Some([4, 3, 1]), 12)
    );
    assert_eq!(seen.preferred_group_size, None);
    Ok(())
}

//! The header is found with no option, stands alone, and gets on with the toolkit's headers.

use std::{env, fs};

use devcopy::{Context, Dialect, GlobalMut, Kernel, Options};
use tempfile::TempDir;

use crate::existing::{compiler, compilers, spelled};
use crate::harness::{Outcome, in_own_process, load, refused};

tests![
    an_existing_source_needs_only_the_header,
    a_source_without_the_header_sees_no_new_name,
    the_working_directory_does_not_hide_the_header,
    the_header_gets_on_with_the_toolkit,
];

type Args<'a> = (GlobalMut<'a, f32>,);

const EXISTING: &str = "
#include <devcopy/math.h>
kernel void test(global float *out) {
    float3 v = cross(make_float3(1, 0, 0), make_float3(0, 2, 0)) + 1;
    slong wide = 1;
#if DEVCOPY_SUB_GROUPS
    wide = sub_group_reduce_add(wide) * (slong)sub_group_shuffle_xor(sizeof(char), 1);
    v *= (float)sub_group_all(get_sub_group_size() == 1);
#endif
    *out = dot(v, v) + (float)wide;
#if DEVCOPY_DOUBLES
    if (any(make_double4(v.z) * 2 < 1)) *out = 0;
#endif
}";

fn an_existing_source_needs_only_the_header(context: &Context) -> Outcome {
    let options = Options::new().group(1);
    for other in &compilers(context)?[1..] {
        other.check_kernel::<Args>(&spelled(other.dialect(), EXISTING), "test", &options)?;
    }
    let source = spelled(context.device().dialect(), EXISTING);
    // SAFETY: the kernel writes one float, and is launched with one work-item.
    let kernel = unsafe { Kernel::<Args>::existing_with(context, &source, "test", &options) }?;
    let mut out = context.buffer(1)?;
    kernel.launch(&context.queue()?, 1, (out.view_mut(),))?;
    assert_eq!(out.to_vec()?, [12.0]);
    Ok(())
}

fn a_source_without_the_header_sees_no_new_name(context: &Context) -> Outcome {
    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); (void)DEVCOPY_SUB_GROUPS; }";
    refused(
        load::<u32>(context, source, &Options::new()),
        &["DEVCOPY_SUB_GROUPS"],
    );
    Ok(())
}

fn the_working_directory_does_not_hide_the_header(context: &Context) -> Outcome {
    in_own_process("the_working_directory_does_not_hide_the_header", || {
        let folder = TempDir::new()?;
        fs::create_dir(folder.path().join("devcopy"))?;
        fs::write(folder.path().join("devcopy/math.h"), "#error hidden")?;
        env::set_current_dir(&folder)?;
        for compiler in compilers(context)? {
            let source = "#include \"devcopy/math.h\"\ntypedef slong T;";
            compiler.check_struct::<i64>(source, "T", &Options::new())?;
        }
        Ok(())
    })
}

const TOOLKIT: &str = "
#include <cooperative_groups.h>
#include <cub/cub.cuh>
#include <cuda/std/cmath>
#include <cuda/std/limits>
#include <cuda_fp16.h>
#include <device_launch_parameters.h>
";

/// `DEVCOPY_CUDA` makes the header act as it does in a functor kernel, where it adds the most.
const AS_IN_A_FUNCTOR_KERNEL: &str = "
#define DEVCOPY_CUDA 1
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long long ulong;
typedef long long slong;
#include <devcopy/math.h>
";

const USES_BOTH: &str = r#"
extern "C" __global__ void test(float *out) {
    using Reduce = cub::BlockReduce<float3, 64>;
    __shared__ Reduce::TempStorage storage;
    uint3 item = threadIdx;
    dim3 size = item + 1;
    float3 sum = Reduce(storage).Sum(convert_float3(item));
    half2 halves = __float22half2_rn(make_float2(sum.x) * 2);
    *out = length(__half22float2(halves + halves)) + cuda::std::sqrt(sum.y) + size.x;
}"#;

/// The toolkit's headers come second, where they meet all of the header's macros and operators.
fn the_header_gets_on_with_the_toolkit(context: &Context) -> Outcome {
    let source = [AS_IN_A_FUNCTOR_KERNEL, TOOLKIT, USES_BOTH].concat();
    let names = compiler(context, Dialect::Cuda)?.kernel_names(&source, &Options::new())?;
    assert!(names.contains(&"test".into()), "{names:?}");
    Ok(())
}

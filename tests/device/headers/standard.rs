//! The standard headers under NVRTC, and the sources that need nvcc. These tests pass with and
//! without the toolkit's headers.

use devcopy::{Context, Dialect, Error, Options};

use super::{Args, Folder, nvrtc, run_cuda};
use crate::harness::{Outcome, refused};

tests![
    the_standard_headers_keep_to_the_standards,
    the_standard_headers_compute_right,
    the_traits_know_128_bit_integers,
    each_standard_header_builds_alone,
    names_that_nvcc_gives_every_source_need_no_include,
    a_users_header_hides_a_standard_one,
    ndebug_turns_assertions_off,
    a_source_that_needs_nvcc_is_told_so,
];

pub const STANDARD: &str = include_str!("standard.cu");

fn kernel(head: &str, body: &str) -> String {
    format!("{head}\nextern \"C\" __global__ void test(float *out) {{ {body} }}")
}

fn the_standard_headers_keep_to_the_standards(context: &Context) -> Outcome {
    Ok(nvrtc(context)?.check_kernel::<Args>(STANDARD, "test", &Options::new())?)
}

fn the_standard_headers_compute_right(context: &Context) -> Outcome {
    let out = run_cuda(context, STANDARD, 1, 5)?;
    assert_eq!(out[..3], [215.0, f32::NEG_INFINITY, 3.0]);
    // `pow` need not be exact.
    assert!((out[3] - 14.0).abs() < 1e-5, "{out:?}");
    assert_eq!(out[4], 2.0);
    Ok(())
}

fn the_traits_know_128_bit_integers(context: &Context) -> Outcome {
    let head = "#include <type_traits>\n\
        static_assert(std::is_integral_v<__int128> && std::is_signed_v<__int128>);\n\
        static_assert(std::is_same_v<std::make_unsigned_t<__int128>, unsigned __int128>);";
    let options = Options::new().flag(Dialect::Cuda, "--device-int128");
    Ok(nvrtc(context)?.check_kernel::<Args>(&kernel(head, ""), "test", &options)?)
}

fn each_standard_header_builds_alone(context: &Context) -> Outcome {
    let compiler = nvrtc(context)?;
    let options = Options::new().flag(Dialect::Cuda, "-std=c++11");
    for (header, body) in [
        ("algorithm", "*out = std::min(1, 2);"),
        ("cinttypes", "printf(\"%\" PRId64, INT64_MAX);"),
        ("cuda.h", "*out = CUDA_VERSION;"),
        ("cuda_runtime.h", "*out = M_PI * INT_MAX;"),
        ("device_launch_parameters.h", "*out = threadIdx.x;"),
        ("limits", "*out = std::numeric_limits<float>::max();"),
        ("sys/types.h", "*out = (uint)1;"),
        ("type_traits", "*out = std::is_same<int, int>::value;"),
    ] {
        let source = kernel(&format!("#include <{header}>"), body);
        compiler.check_kernel::<Args>(&source, "test", &options)?;
    }
    Ok(())
}

fn names_that_nvcc_gives_every_source_need_no_include(context: &Context) -> Outcome {
    let compiler = nvrtc(context)?;
    let check =
        |head, body| compiler.check_kernel::<Args>(&kernel(head, body), "test", &Options::new());
    check("", "uint n = INT_MAX; int64_t m = n; *out = -INFINITY * m;")?;
    check("", "*out = sqrt(2) + std::exp(1.f);")?;
    // A source that was written for NVRTC has its own definitions.
    let own = "typedef unsigned long uint64_t;";
    check(own, "*out = sizeof(uint64_t) * M_PI;")?;
    refused(check("", "*out = M_PI * typo;"), &["source(2)", "typo"]);
    Ok(())
}

fn a_users_header_hides_a_standard_one(context: &Context) -> Outcome {
    let compiler = nvrtc(context)?;
    let folder = Folder::new(&[
        ("inc/float.h", "#define MINE 1"),
        ("inc/lib/a.h", "#include \"math.h\""),
        ("inc/lib/math.h", "#include <math.h>\n#define BESIDE M_PI"),
        ("flag/cstdio", "#define FLAG 1"),
        ("inc/limits.h", "#include_next <limits.h>\n#define NEXT 1"),
    ])?;
    let flag = format!("-I{}", folder.path("flag").display());
    let options = Options::new()
        .include(folder.path("inc"))
        .flag(Dialect::Cuda, flag)
        .header("stdint.h", "#define GIVEN 1");
    let headers = "float.h lib/a.h cstdio limits.h stdint.h cinttypes".split(' ');
    let head: String = headers.map(|it| format!("#include <{it}>\n")).collect();
    // The preprocessor tests these, as code that missed them would be given them.
    let head =
        head + "#if !defined(M_PI) || !INT_MAX || !INT8_MAX || defined(FLT_MAX)\n#error\n#endif";
    let source = kernel(&head, "*out = MINE + BESIDE + FLAG + NEXT + GIVEN;");
    Ok(compiler.check_kernel::<Args>(&source, "test", &options)?)
}

fn ndebug_turns_assertions_off(context: &Context) -> Outcome {
    let compiler = nvrtc(context)?;
    let check = |head| {
        let source = kernel(head, "assert(undeclared);");
        compiler.check_kernel::<Args>(&source, "test", &Options::new().define("NDEBUG", 1))
    };
    check("#include <cassert>")?;
    let on_again = "#include <cassert>\n#undef NDEBUG\n#include <assert.h>";
    refused(check(on_again), &["undeclared"]);
    Ok(())
}

fn a_source_that_needs_nvcc_is_told_so(context: &Context) -> Outcome {
    let compiler = nvrtc(context)?;
    let check = |head| compiler.check_kernel::<Args>(&kernel(head, ""), "test", &Options::new());
    for (head, reason) in [
        ("#include <vector>", "<vector>"),
        ("#include <thrust/device_vector.h>", "thrust"),
        ("__host__ void prepare() {}", "host code"),
        ("#include <stdio.h>\nvoid f() { fflush(stderr); }", "fflush"),
        ("void f(void *p) { cudaMemcpy(p, p, 0, 0); }", "cudaMemcpy"),
    ] {
        let words = ["needs nvcc", reason, "ahead-of-time.md", "error"];
        assert!(matches!(refused(check(head), &words), Error::Build { .. }));
    }
    // NVRTC 11 accepts a launch in a function that no kernel calls.
    if let Err(error) = check("__global__ void k() {}\nvoid f() { k<<<1, 1>>>(); }") {
        assert!(error.to_string().contains("needs nvcc"), "{error}");
    }
    let absent = refused(check("#include \"absent.h\""), &["absent.h"]);
    assert!(!absent.to_string().contains("nvcc"), "{absent}");
    Ok(())
}

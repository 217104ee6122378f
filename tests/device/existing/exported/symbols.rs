//! A fingerprint goes only to the kernel that was checked.

use devcopy::{
    Context, DeviceCopy, DevicePtr, DevicePtrMut, Dialect, GlobalMut, Header, Kernel, Options,
};

use super::{Cuda, for_cuda};
use crate::existing::{compiler, is_cuda};
use crate::harness::{Outcome, refused, require};

tests![
    every_spelling_of_a_kernel_has_its_symbol,
    the_symbol_of_another_kernel_stops_the_build,
    a_plain_name_must_be_extern_c,
    the_assertions_leave_a_kernel_s_code_alone,
    an_earlier_release_s_fingerprint_on_another_kernel_does_not_load,
];

type Floats<'a> = (DevicePtrMut<'a, f32>,);
type Doubles<'a> = (DevicePtrMut<'a, f64>,);

const SOURCE: &str = r#"
typedef float real;
enum class Mode { Slow, Fast };
template <class T> struct Traits { typedef T type; };
__global__ void scale(float *) {}
__global__ void scale(double *) {}
__global__ void shift(float *) {}
static __global__ void local(float *) {}
namespace sim {
    __global__ void scale(float *) {}
    extern "C" __global__ void plain(float *) {}
    inline namespace v2 { __global__ void step(const float *__restrict__ const *) {} }
}
namespace other = sim;
template <class T, int N = 3> __global__ void fill(T *) {}
template __global__ void fill<float, 3>(float *);
template __global__ void fill<float, -4>(float *);
template <class T, Mode M, bool B, unsigned U> __global__ void pick(typename Traits<T>::type *) {}
template __global__ void pick<float, Mode::Fast, true, 7>(float *);
template <class... T> __global__ void pack(T *...) {}
template __global__ void pack<float, double>(float *, double *);
__device__ float twice(float x) { return 2 * x; }
template <class T> __device__ T same(T x) { return x; }
template <float (*F)(float), class T> __global__ void apply(T *p) { *p = F(*p); }
template __global__ void apply<twice, float>(float *);
template __global__ void apply<same<float>, float>(float *);
static __device__ float thrice(float x) { return 3 * x; }
template __global__ void apply<thrice, float>(float *);
extern "C" __global__ void both(float *) {}
__global__ void both(double *) {}
extern "C" __global__ void wide(long *) {}
__global__ void wide(double *) {}
constexpr auto wide_longs = static_cast<void (*)(long *)>(wide);
#define SCALE sim::scale
#define BOTH both
"#;

fn every_spelling_of_a_kernel_has_its_symbol(context: &Context) -> Outcome {
    let cuda = Cuda::new(context)?;
    let floats = [
        ("scale", "_Z5scalePf"),
        ("::shift", "_Z5shiftPf"),
        ("local", "_Z5localPf"),
        ("other::scale", "_ZN3sim5scaleEPf"),
        ("SCALE", "_ZN3sim5scaleEPf"),
        ("sim::plain", "plain"),
        ("BOTH", "both"),
        ("both", "both"),
        ("apply<twice, real>", "_Z5applyIXadL_Z5twicefEEfEvPT0_"),
        ("apply<same, real>", "_Z5applyIXadL_Z4sameIfET_S1_EEfEvPT0_"),
        ("fill<real>", "_Z4fillIfLi3EEvPT_"),
        ("fill<float, -4>", "_Z4fillIfLin4EEvPT_"),
        (
            "pick<real, Mode::Fast, true, 7>",
            "_Z4pickIfL4Mode1ELb1ELj7EEvPN6TraitsIT_E4typeE",
        ),
    ];
    type Pack<'a> = (DevicePtrMut<'a, f32>, DevicePtrMut<'a, f64>);
    // The symbol of this kernel has a namespace that the compiler invents.
    let thrice = "apply<thrice, float>";
    let built = cuda
        .nvrtc
        .binary::<Floats>(SOURCE, thrice, &Options::new())?;
    let mut assertions = for_cuda()
        .mangled_kernel::<Floats>(thrice, &built.symbol)
        .mangled_kernel::<Doubles>("scale", "_Z5scalePd")
        .mangled_kernel::<Pack>("pack<float, double>", "_Z4packIJfdEEvDpPT_")
        .mangled_kernel::<DevicePtr<DevicePtr<f32>>>("sim::step", "_ZN3sim2v24stepEPrKPKf")
        .mangled_kernel::<DevicePtrMut<i64>>("wide_longs", "wide");
    for (name, symbol) in floats {
        assertions = assertions.mangled_kernel::<Floats>(name, symbol);
    }
    cuda.accepts(SOURCE, &assertions)?;

    // These symbols are the real ones: each marker's kernel is in the binary.
    let whole = format!("{SOURCE}{assertions}");
    let binary = cuda
        .nvrtc
        .binary::<Floats>(&whole, "shift", &Options::new())?;
    let text = String::from_utf8_lossy(&binary.bytes);
    let markers = text
        .split('\0')
        .filter_map(|name| name.strip_prefix("devcopy1_"));
    let symbols: Vec<_> = markers.map(|name| &name[17..]).collect();
    assert!(symbols.len() >= floats.len());
    for symbol in symbols {
        assert!(text.contains(&format!(".text.{symbol}\0")), "{symbol}");
    }
    Ok(())
}

fn the_symbol_of_another_kernel_stops_the_build(context: &Context) -> Outcome {
    let cuda = Cuda::new(context)?;
    for (name, symbol, shown) in [
        ("scale", "_Z5shiftPf", "shift(float*)"),
        ("scale", "_ZN3sim5scaleEPf", "sim::scale(float*)"),
        ("shift", "_Z5shiftPd", "shift(double*)"),
        ("fill<float, 3>", "_Z4fillIfLin4EEvPT_", "fill<float, -4>"),
        (
            "apply<same, real>",
            "_Z5applyIXadL_Z5twicefEEfEvPT0_",
            "apply<&twice, float>",
        ),
        ("shift", "both", "'both'"),
    ] {
        let assertions = for_cuda().mangled_kernel::<Floats>(name, symbol);
        cuda.refuses(SOURCE, &assertions, &["that of another kernel", shown])?;
    }
    let overload = for_cuda().mangled_kernel::<Floats>("scale", "_Z5scalePd");
    cuda.refuses(SOURCE, &overload, &["parameter '0' of 'scale'", "=double"])?;

    // A macro does not change what a symbol means.
    let renamed = format!("{SOURCE}#define shift sim::scale\n");
    let assertions = for_cuda().mangled_kernel::<Floats>("shift", "_Z5shiftPf");
    cuda.both_refuse(&renamed, &assertions, &["that of another kernel"])?;

    for unreadable in ["_Z", "_Z5shift", "_Z1kIZ4mainEUlvE_EvT_"] {
        let text = for_cuda().mangled_kernel::<Floats>("shift", unreadable);
        assert!(text.to_string().contains("#error"), "{unreadable}");
    }
    Ok(())
}

fn a_plain_name_must_be_extern_c(context: &Context) -> Outcome {
    let cuda = Cuda::new(context)?;
    let words = ["not 'extern C'", "mangled_kernel"];
    cuda.refuses(SOURCE, &for_cuda().kernel::<Floats>("shift"), &words)?;
    cuda.refuses(SOURCE, &for_cuda().kernel::<Floats>("scale"), &words)?;
    // The symbol `plain` exists, and is another kernel's.
    let namesake = format!("{SOURCE}__global__ void plain(float *) {{}}");
    cuda.both_refuse(&namesake, &for_cuda().kernel::<Floats>("plain"), &words)?;

    // `long` is not the usual spelling of `i64`. The first test follows this cure.
    let assertions = for_cuda().kernel::<DevicePtrMut<i64>>("wide");
    let log = super::build(&cuda.nvrtc, &format!("{SOURCE}{assertions}"))?.unwrap_err();
    assert!(log.contains("'constexpr' pointer"), "{log}");
    let assertions = for_cuda().kernel::<Doubles>("both");
    assert!(super::build(&cuda.nvrtc, &format!("{SOURCE}{assertions}"))?.is_err());
    Ok(())
}

/// The assertions declare an `extern "C"` kernel again, without its attributes.
fn the_assertions_leave_a_kernel_s_code_alone(context: &Context) -> Outcome {
    structs! { Table { cells: [i32; 9] } }
    let cuda = Cuda::new(context)?;
    require(cuda.nvcc.is_some(), "nvcc")?;
    let source = r#"
        struct Table { int cells[9]; };
        __device__ __noinline__ int look(const Table *t, int i) { return t->cells[i]; }
        extern "C" __global__ void __launch_bounds__(32)
        k(int *p, const __grid_constant__ Table t) { *p = look(&t, *p); }
    "#;
    let entry = |source: &str| -> Outcome<String> {
        let ptx = String::from_utf8(cuda.run_nvcc(&["-ptx"], source)?.unwrap().unwrap())?;
        let (_, from_entry) = ptx.split_once(".entry k(").unwrap();
        Ok(from_entry.split("ret;").next().unwrap().into())
    };
    let assertions = for_cuda().kernel::<(DevicePtrMut<i32>, Table)>("k");
    assert_eq!(entry(source)?, entry(&format!("{source}{assertions}"))?);
    Ok(())
}

fn an_earlier_release_s_fingerprint_on_another_kernel_does_not_load(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    type Args<'a> = (GlobalMut<'a, f32>,);
    let header = Header::new(Dialect::Cuda).kernel::<Args>("_Z5scalePd");
    let header = header.to_string();
    let marker = header
        .lines()
        .find(|line| line.contains("inline __global__"));
    let source = format!(
        "__global__ void scale(double *) {{}}\n__global__ void shift(float *) {{}}\n{}\n",
        marker.unwrap()
    );
    let options = Options::new();
    let binary = compiler.binary::<Args>(&source, "shift", &options)?;
    let text = String::from_utf8_lossy(&binary.bytes);
    assert!(text.contains("__Z5scalePd\0") && binary.symbol == "_Z5shiftPf");
    require(is_cuda(context), "CUDA")?;
    // SAFETY: these bytes are what the compiler wrote, and no kernel is launched.
    let load = |symbol| unsafe { Kernel::<Args>::binary(context, &binary.bytes, symbol, &options) };
    load("_Z5shiftPf")?;
    refused(load("_Z5scalePd"), &["wrong kernel", "scale(double*)"]);
    Ok(())
}

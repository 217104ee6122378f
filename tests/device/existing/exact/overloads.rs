//! The signature chooses among C++ kernels of one name.

use devcopy::{Context, DeviceCopy, Dialect, Global, Kernel, Options, Program};

use super::{Out, Source, Way};
use crate::harness::{Outcome, refused, require};

tests![
    overloads_are_checked,
    overloads_run,
    overloads_run_from_binaries,
    an_overload_is_built_with_its_own_symbol,
    a_binary_s_overloads_are_found_by_their_name,
    overloads_that_suit_equally_are_told_apart_by_their_symbols,
    overloaded_templates_can_be_instantiated_in_the_source,
    a_kernel_may_share_its_name_with_what_is_no_kernel_yet,
    each_listed_name_loads,
    a_binary_has_the_symbol_that_is_given_with_it,
];

structs! {
    Point { x: i32, y: i32 }
    Size { w: i32, h: i32 }
}

const OVERLOADS: &str = "struct point { int x, y; }; struct size { int w, h; };
    __global__ void k(int *out, const float *in) { *out = 1; }
    __global__ void k(int *out, float *in) { *out = 2; }
    __global__ void k(int *out, const void *in) { *out = 3; }
    __global__ void k(int *out, point p) { *out = 40 + p.y; }
    __global__ void k(int *out, size s) { *out = 50 + s.h; }
    __global__ void k(int *out) { *out = 6; }
    __global__ void k(int *out, long n) { *out = 7; }
    __global__ void k(int *out, long long n) { *out = 8; }
    namespace ops {
    template <class T> __global__ void t(int *out, T a) { *out = a; }
    template <class T> __global__ void t(int *out, T a, T b) { *out = a * b; }
    template __global__ void t<short>(int *, short);
    template __global__ void t<short>(int *, short, short);
    }";

fn choose_overloads(source: &Source) -> Outcome {
    let mut out = source.out()?;
    let mut floats = source.context.buffer_from(&[0.0_f32])?;
    let bytes = source.context.buffer_from(&[0_u8])?;
    source.run("k", (out.view_mut(), floats.view()))?;
    source.assert_wrote(&out, 1)?;
    source.run("k", (out.view_mut(), floats.view_mut()))?;
    source.assert_wrote(&out, 2)?;
    source.run("k", (out.view_mut(), bytes.view()))?;
    source.assert_wrote(&out, 3)?;
    source.run("k", (out.view_mut(), Point { x: 1, y: 2 }))?;
    source.assert_wrote(&out, 42)?;
    source.run("k", (out.view_mut(), Size { w: 1, h: 3 }))?;
    source.assert_wrote(&out, 53)?;
    source.run("k", (out.view_mut(),))?;
    source.assert_wrote(&out, 6)?;
    source.run("_Z1kPil", (out.view_mut(), 0_i64))?;
    source.assert_wrote(&out, 7)?;
    source.run("_Z1kPix", (out.view_mut(), 0_i64))?;
    source.assert_wrote(&out, 8)?;
    source.run("ops::t<short>", (out.view_mut(), 9_i16))?;
    source.assert_wrote(&out, 9)?;
    source.run("ops::t<short>", (out.view_mut(), 6_i16, 7_i16))?;
    source.assert_wrote(&out, 42)
}

fn overloads_are_checked(context: &Context) -> Outcome {
    let source = Source::checked(context, OVERLOADS)?;
    choose_overloads(&source)?;
    source.refuses::<(Out, f32)>("k", "1", &["f32", "8 overloads"]);
    source.refuses::<(Out, Global<f32>)>("_Z1kPix", "1", &["long long"]);
    Ok(())
}

fn overloads_run(context: &Context) -> Outcome {
    choose_overloads(&Source::running(context, OVERLOADS, Way::Loaded)?)
}

fn overloads_run_from_binaries(context: &Context) -> Outcome {
    choose_overloads(&Source::running(context, OVERLOADS, Way::Prebuilt)?)
}

fn an_overload_is_built_with_its_own_symbol(context: &Context) -> Outcome {
    let compiler = Source::checked(context, OVERLOADS)?.compiler;
    let options = Options::new();
    let binary = compiler.binary::<(Out, Size)>(OVERLOADS, "k", &options)?;
    assert_eq!(binary.symbol, "_Z1kPi4size");
    let binary = compiler.binary::<(Out, i64)>(OVERLOADS, "_Z1kPix", &options)?;
    assert_eq!(binary.symbol, "_Z1kPix");
    let binary = compiler.binary::<(Out, i16, i16)>(OVERLOADS, "ops::t<short>", &options)?;
    assert_eq!(binary.symbol, "_ZN3ops1tIsEEvPiT_S2_");
    let both = options.kernel::<(Out, Point)>("k");
    assert_eq!(
        compiler.binary::<(Out,)>(OVERLOADS, "k", &both)?.symbol,
        "_Z1kPi"
    );
    Ok(())
}

fn a_binary_s_overloads_are_found_by_their_name(context: &Context) -> Outcome {
    let source = Source::running(context, OVERLOADS, Way::Prebuilt)?;
    let both = Options::new().kernel::<(Out, Point)>("k");
    let bytes = source
        .compiler
        .binary::<(Out,)>(OVERLOADS, "k", &both)?
        .bytes;
    let options = Options::new();
    // SAFETY: the binary is what the compiler wrote.
    let program = unsafe { Program::from_binary(context, &bytes, &options) }?;
    require(
        !program.kernel_names().is_empty(),
        "a driver that lists kernels",
    )?;

    let queue = context.queue()?;
    let mut out = source.out()?;
    // SAFETY: the same, and the kernel writes one element of a view that has one.
    let kernel = unsafe { Kernel::<(Out, Point)>::binary(context, &bytes, "k", &options) }?;
    kernel.launch(&queue, 1, (out.view_mut(), Point { x: 1, y: 2 }))?;
    source.assert_wrote(&out, 42)?;
    program.kernel::<(Out,)>("k")?;
    refused(
        program.kernel::<(Out, Size)>("k"),
        &["overloads", "_Z1kPi4size"],
    );
    Ok(())
}

fn overloads_that_suit_equally_are_told_apart_by_their_symbols(context: &Context) -> Outcome {
    let source = Source::only(context, Dialect::Cuda, OVERLOADS)?;
    let words = [
        "by its mangled symbol",
        "`_Z1kPil`",
        "`_Z1kPix`",
        "long long",
    ];
    refused(source.load::<(Out, i64)>("k"), &words);
    source.takes::<(Out, i64)>("_Z1kPil");
    source.takes::<(Out, i64)>("_Z1kPix");
    Ok(())
}

fn overloaded_templates_can_be_instantiated_in_the_source(context: &Context) -> Outcome {
    let source = Source::only(context, Dialect::Cuda, OVERLOADS)?;
    refused(
        source.load::<(Out, i32)>("ops::t<int>"),
        &["instantiate it in the source"],
    );
    let text = format!("{OVERLOADS}\ntemplate __global__ void ops::t<int>(int *, int);");
    let source = Source::only(context, Dialect::Cuda, &text)?;
    source.takes::<(Out, i32)>("ops::t<int>");
    Ok(())
}

fn a_kernel_may_share_its_name_with_what_is_no_kernel_yet(context: &Context) -> Outcome {
    let text = "struct point { int x, y; };
        template <class T> __global__ void special(int *out, T *in) {}
        __global__ void special(int *out, point p) {}
        __device__ int helped(point p) { return p.x; }
        __global__ void helped(int *out, point p) { *out = helped(p); }
        template <class T> __global__ void one(int *out, T a) {}
        template <class T> __global__ void one(int *out, T a, T b) {}
        template __global__ void one<point>(int *, point);";
    let source = Source::only(context, Dialect::Cuda, text)?;
    for name in ["special", "helped", "one<point>"] {
        source.takes::<(Out, Point)>(name);
        source.refuses::<(Out, Size)>(name, "1.w", &["no member `w`"]);
        let options = Options::new();
        source
            .compiler
            .binary::<(Out, Point)>(text, name, &options)?;
    }
    Ok(())
}

fn each_listed_name_loads(context: &Context) -> Outcome {
    let text = "struct point { int x, y; };
        enum kind { Q4, Q8 };
        static __device__ int twice(int n) { return 2 * n; }
        template <kind K, int (*F)(int)> static __global__ void k(int *out, point) { *out = F(K); }
        template __global__ void k<Q8, twice>(int *, point);";
    let source = Source::checked(context, text)?;
    let names = source.compiler.kernel_names(text, &Options::new())?;
    assert_eq!(names, ["k<(kind)1, &twice>"]);
    source.takes::<(Out, Point)>(&names[0]);
    Ok(())
}

/// This source has no external definition, so NVRTC would put the time into each symbol.
fn a_binary_has_the_symbol_that_is_given_with_it(context: &Context) -> Outcome {
    let text = "namespace { __global__ void k(int *out) {} }";
    let compiler = Source::checked(context, text)?.compiler;
    let binary = compiler.binary::<(Out,)>(text, "k", &Options::new())?;
    assert_eq!(
        binary.symbol,
        "_ZN39_GLOBAL__N__00000000_7_devcopy_3509fb861kEPi"
    );
    let whole = format!("\0{}\0", binary.symbol);
    assert!(String::from_utf8_lossy(&binary.bytes).contains(&whole));
    Ok(())
}

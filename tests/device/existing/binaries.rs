//! Kernels that were built ahead of time.

use std::process::Command;

use devcopy::{
    Assertions, Context, DeviceCopy, DevicePtr, DevicePtrMut, Dialect, Error, GlobalMut, Header,
    Kernel, Options,
};

use super::sources::TEMPLATE;
use super::{compiler, compilers, differs, is_cuda, spelled};
use crate::harness::{Outcome, is_simulator, refused, require};

tests![
    a_binary_loads_only_for_its_signature,
    a_header_binds_kernels_to_their_signatures,
    an_overload_of_a_header_s_kernel_does_not_load,
    a_binary_holds_the_instantiation_that_was_checked,
    a_header_spells_any_parameter,
    assertions_hold_only_for_matching_c,
    a_binary_without_a_fingerprint_is_asked_for_by_name,
    what_is_no_binary_is_refused,
    nvcc_builds_load,
];

#[derive(DeviceCopy)]
#[repr(C)]
struct Ramp {
    start: f32,
    steps: u8,
}

type Args<'a> = (GlobalMut<'a, f32>, Ramp);

mod older {
    /// An earlier version of `Ramp`, with the same size and alignment but its fields in another
    /// order.
    #[derive(devcopy::DeviceCopy)]
    #[repr(C)]
    pub struct Ramp {
        steps: u8,
        start: f32,
    }
}

type Older<'a> = (GlobalMut<'a, f32>, older::Ramp);

const RAMP: &str = "typedef struct { float start; uchar steps; } Ramp;\n";
const FILL: &str =
    "kernel void fill(global float *out, Ramp ramp) { *out = ramp.start + ramp.steps; }\n";

fn load<A: DeviceCopy>(
    context: &Context,
    binary: &[u8],
    symbol: &str,
    options: &Options,
) -> Result<Kernel<A>, Error> {
    // SAFETY: the binaries are whole, or are refused before a driver follows anything in them.
    // Their kernels write one element, and are launched for one.
    unsafe { Kernel::binary(context, binary, symbol, options) }
}

fn assert_fills(context: &Context, binary: &[u8], symbol: &str, options: &Options) -> Outcome {
    let mut out = context.buffer(1)?;
    let kernel = load::<Args>(context, binary, symbol, options)?;
    assert_eq!((kernel.name(), kernel.source()), (symbol, None));
    kernel.launch(
        &context.queue()?,
        1,
        (
            out.view_mut(),
            Ramp {
                start: 0.5,
                steps: 3,
            },
        ),
    )?;
    assert_eq!(out.to_vec()?, [3.5]);
    Ok(())
}

fn assert_stale(context: &Context, binary: &[u8], symbol: &str) {
    for options in [Options::new(), Options::new().without_fingerprint()] {
        let error = refused(
            load::<Older>(context, binary, symbol, &options),
            &["another signature", "rebuild"],
        );
        assert!(matches!(error, Error::Fingerprint { stale: true, .. }));
    }
}

/// Builds `source` as a user's own tools would, without a fingerprint for its kernel. The compiler
/// always adds a fingerprint, so it is asked to build another kernel.
fn build(
    compiler: &devcopy::Compiler,
    before: &str,
    source: &str,
    after: &str,
) -> Result<Vec<u8>, Error> {
    let source = spelled(
        compiler.dialect(),
        &format!("{source}kernel void other(int n) {{}}\n"),
    );
    Ok(compiler
        .binary::<i32>(
            &format!("{before}{source}{after}"),
            "other",
            &Options::new(),
        )?
        .bytes)
}

fn a_binary_loads_only_for_its_signature(context: &Context) -> Outcome {
    let source =
        spelled(context.device().dialect(), &format!("{RAMP}{FILL}")).replace("extern \"C\"", "");
    let binary = context
        .compiler()
        .binary::<Args>(&source, "fill", &Options::new())?;
    assert_fills(context, &binary.bytes, &binary.symbol, &Options::new())?;
    assert_stale(context, &binary.bytes, &binary.symbol);
    refused(
        load::<Args>(context, &binary.bytes, "flil", &Options::new()),
        &["no kernel `flil`", "fill"],
    );
    Ok(())
}

fn a_header_binds_kernels_to_their_signatures(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let header = Header::new(compiler.dialect())
            .kernel::<Args>("fill")
            .to_string();
        let binary = build(compiler, &header.repeat(2), FILL, "")?;
        if compiler.dialect() == context.device().dialect() {
            assert_fills(context, &binary, "fill", &Options::new())?;
            assert_stale(context, &binary, "fill");
        }
        refused(
            build(compiler, &header, &FILL.replace("float *", "int *"), ""),
            &["does not build", "fill"],
        );
    }
    Ok(())
}

/// Whether a cubin has code for the kernel `symbol`.
fn defines(cubin: &[u8], symbol: &str) -> bool {
    String::from_utf8_lossy(cubin).contains(&format!(".text.{symbol}\0"))
}

fn an_overload_of_a_header_s_kernel_does_not_load(context: &Context) -> Outcome {
    let header = Header::new(Dialect::Cuda)
        .kernel::<Args>("fill")
        .to_string();
    let overload = "__global__ void fill(int *out, Ramp ramp) {}\n";
    let symbol = "_Z4fillPi4Ramp";
    let binary = build(&compiler(context, Dialect::Cuda)?, &header, overload, "")?;
    assert!(defines(&binary, symbol) && !defines(&binary, "fill"));
    if is_cuda(context) {
        refused(
            load::<Args>(context, &binary, "fill", &Options::new()),
            &["no fingerprint", symbol],
        );
        refused(
            load::<Args>(context, &binary, symbol, &Options::new()),
            &["no fingerprint"],
        );
    }
    Ok(())
}

fn a_binary_holds_the_instantiation_that_was_checked(context: &Context) -> Outcome {
    let source = "template <class T> __global__ void clear(T *p) { *p = 0; }\n#define float double";
    let compiler = compiler(context, Dialect::Cuda)?;
    let binary = compiler.binary::<GlobalMut<f32>>(source, "clear<float>", &Options::new())?;
    assert!(defines(&binary.bytes, &binary.symbol));
    Ok(())
}

fn a_header_spells_any_parameter(context: &Context) -> Outcome {
    fn define<A: DeviceCopy>(
        compiler: &devcopy::Compiler,
        parameter: &str,
    ) -> Result<Vec<u8>, Error> {
        let header = Header::new(compiler.dialect())
            .kernel::<A>("test")
            .to_string();
        build(
            compiler,
            &header,
            &format!("kernel void test({parameter}) {{}}\n"),
            "",
        )
    }
    for compiler in &compilers(context)? {
        define::<GlobalMut<[f32; 3]>>(compiler, "global float (*p)[3]")?;
        define::<DevicePtr<()>>(compiler, "global const void *p")?;
        refused(
            define::<([f32; 2],)>(compiler, "float p[2]"),
            &["is an array", "struct"],
        );
    }
    let cuda = &compiler(context, Dialect::Cuda)?;
    define::<DevicePtr<DevicePtr<f32>>>(cuda, "const float *const *p")?;
    define::<DevicePtr<DevicePtrMut<f32>>>(cuda, "float *const *p")?;
    refused(
        define::<DevicePtr<DevicePtrMut<f32>>>(cuda, "const float **p"),
        &["does not build"],
    );
    Ok(())
}

fn assertions_hold_only_for_matching_c(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let assertions = Assertions::new(compiler.dialect())
            .structure::<Ramp>("Ramp")
            .kernel::<Args>("fill")
            .to_string();
        let binary = build(compiler, "", &format!("{RAMP}{FILL}"), &assertions)?;
        if compiler.dialect() == context.device().dialect() {
            assert_fills(context, &binary, "fill", &Options::new())?;
        }
        let retyped = format!("{}{FILL}", RAMP.replace("float", "int"));
        refused(
            build(compiler, "", &retyped, &assertions),
            &["in Rust, Ramp.start is f32"],
        );
        let grown = format!("{}{FILL}", RAMP.replace("steps", "steps, more"));
        refused(
            build(compiler, "", &grown, &assertions),
            &["Ramp has other members in C"],
        );
    }
    Ok(())
}

fn a_binary_without_a_fingerprint_is_asked_for_by_name(context: &Context) -> Outcome {
    let binary = build(&context.compiler(), "", &format!("{RAMP}{FILL}"), "")?;
    refused(
        load::<Args>(context, &binary, "fill", &Options::new()),
        &["no fingerprint", "without_fingerprint"],
    );
    let options = Options::new().without_fingerprint();
    assert_fills(context, &binary, "fill", &options)?;
    differs(
        load::<(GlobalMut<f32>,)>(context, &binary, "fill", &options),
        "",
        &["none"],
    );
    differs(
        load::<(GlobalMut<f32>, Ramp, u8)>(context, &binary, "fill", &options),
        "2",
        &["none"],
    );
    // Other drivers know only how many parameters a binary's kernel has.
    if is_cuda(context) || is_simulator(context) {
        differs(
            load::<(u32, Ramp)>(context, &binary, "fill", &options),
            "0",
            &["u32"],
        );
    }
    Ok(())
}

fn what_is_no_binary_is_refused(context: &Context) -> Outcome {
    let try_load = |bytes: &[u8]| load::<Args>(context, bytes, "fill", &Options::new());
    refused(try_load(b""), &["cut short"]);
    refused(
        try_load(&[b"\x7fELF\x02\x01", &[0xff; 100][..]].concat()),
        &["cut short", "106"],
    );
    refused(
        try_load(&[0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0, 0, 1, 0, 0, 0, 0, 0, 0]),
        &["cut short"],
    );
    match try_load("no program at all. ".repeat(20).as_bytes()) {
        Err(Error::Binary { device, source, .. }) => {
            assert_eq!(device, context.device().to_string());
            assert!(matches!(
                *source,
                Error::Driver { .. } | Error::Build { .. }
            ));
        }
        other => panic!("expected `Error::Binary`, got {other:?}"),
    }
    Ok(())
}

fn nvcc_builds_load(context: &Context) -> Outcome {
    require(
        is_cuda(context) && Command::new("nvcc").arg("--version").output().is_ok(),
        "CUDA and nvcc",
    )?;
    let folder = std::env::temp_dir().join(format!("devcopy-nvcc-{}", std::process::id()));
    std::fs::create_dir_all(&folder)?;
    let nvcc = |arguments: &[&str], source: &str| -> Outcome<Result<Vec<u8>, String>> {
        std::fs::write(folder.join("in.cu"), source)?;
        let mut command = Command::new("nvcc");
        let output = command
            .current_dir(&folder)
            .args(["-arch=native", "-o", "out", "in.cu"])
            .args(arguments)
            .output()?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        Ok(if output.status.success() && log.is_empty() {
            Ok(std::fs::read(folder.join("out"))?)
        } else {
            Err(log)
        })
    };
    let ramp = spelled(Dialect::Cuda, RAMP);
    let fill = spelled(Dialect::Cuda, FILL);
    let header = Header::new(Dialect::Cuda)
        .kernel::<Args>("fill")
        .to_string();
    for format in ["-ptx", "-cubin", "-fatbin"] {
        let binary = nvcc(&[format], &format!("{header}{fill}"))?.unwrap();
        assert_fills(context, &binary, "fill", &Options::new())?;
        assert_stale(context, &binary, "fill");
        refused(
            load::<Args>(
                context,
                &binary[..binary.len() / 2],
                "fill",
                &Options::new(),
            ),
            &["the binary"],
        );
    }
    // Two files of one program include the header.
    std::fs::write(folder.join("main.cu"), format!("{header}int main() {{}}"))?;
    nvcc(&["main.cu"], &format!("{header}{fill}"))?.unwrap();

    type Template<'a> = (GlobalMut<'a, f32>, i32);
    let symbol = "_ZN3ops4fillIfLi3EEEvPT_i";
    let assertions = Assertions::new(Dialect::Cuda)
        .kernel::<Args>("fill")
        .mangled_kernel::<Template>("ops::fill<float, 3>", symbol);
    let instance = "template __global__ void ops::fill<float, 3>(float *, int);";
    let source = format!(
        "#include <vector>\n#include <cuda_fp16.h>\n\
         {ramp}{fill}{TEMPLATE}\n{instance}\n{assertions}"
    );
    let binary = nvcc(&["-fatbin"], &source)?.unwrap();
    assert_fills(context, &binary, "fill", &Options::new())?;
    load::<Template>(context, &binary, symbol, &Options::new())?;
    nvcc(&["-c"], &source)?.unwrap();
    let log = nvcc(&["-fatbin"], &source.replace("float start", "int start"))?.unwrap_err();
    assert!(log.contains("in Rust, Ramp.start is f32"), "{log}");
    Ok(std::fs::remove_dir_all(folder)?)
}

//! Arithmetic in 16 bits and packed numbers, which NVIDIA's assembler gets wrong when it optimises.

use std::process::Command;

use devcopy::{Assertions, Context, DeviceCopy, Dialect, GlobalMut, Kernel, Options};

use super::{load_existing, run_existing, spelled};
use crate::harness::{Outcome, is_simulator, load, refused, require};

tests![
    the_least_short_negates_to_itself,
    a_short_maximum_is_compared_with_its_operand,
    a_mended_kernel_still_has_its_names_checked,
    an_existing_kernel_reads_a_packed_number,
    a_binary_reads_a_packed_number,
    builds_by_nvcc_are_mended_or_refused,
];

/// Negating the least `short` wraps round. Each line gives the assembler another way to lose the
/// wrap.
const NEGATE: &str = "const short negated = -least, other = out[0];
    out[0] = negated;
    out[1] = negated < other;
    out[2] = negated >> 3;
    out[3] = negated * other;
    out[4] = (short)(least < 0 ? -least : least);";

const START: [u32; 5] = [5, 0, 0, 0, 0];

fn negated() -> [u32; 5] {
    [-32_768, 1, -4096, -163_840, -32_768].map(i32::cast_unsigned)
}

fn negating_kernel(context: &Context) -> String {
    let source = format!(
        "kernel void test(global uint *out, short least) {{
            if (get_global_id(0)) return;
            {NEGATE}
        }}"
    );
    spelled(context, &source)
}

fn load_binary<A: DeviceCopy>(context: &Context, binary: &[u8]) -> devcopy::Result<Kernel<A>> {
    // SAFETY: a compiler wrote the binary. One work-item of its kernel writes what the test has
    // room for.
    unsafe { Kernel::binary(context, binary, "test", &Options::new()) }
}

fn the_least_short_negates_to_itself(context: &Context) -> Outcome {
    type Signature<'a> = (GlobalMut<'a, u32>, i16);
    let source = format!(
        "DEVCOPY_KERNEL(test) {{
            DEVCOPY_FUNCTOR(f);
            if (global_id(0)) return;
            DEVCOPY_GLOBAL uint *out = f->_0.ptr;
            const short least = f->_1;
            {NEGATE}
        }}"
    );
    let mut kernels = vec![
        load::<Signature>(context, &source, &Options::new())?,
        load_existing(context, &negating_kernel(context), Options::new())?,
    ];
    if !is_simulator(context) {
        let binary = context.compiler().binary::<Signature>(
            &negating_kernel(context),
            "test",
            &Options::new(),
        )?;
        kernels.push(load_binary(context, &binary.bytes)?);
    }
    for kernel in &kernels {
        assert_eq!(
            run_existing(kernel, context, i16::MIN, &START)?,
            negated(),
            "{kernel:?}"
        );
    }
    Ok(())
}

/// The compiler would simplify so small a case, so on NVIDIA the maximum is written in PTX.
fn a_short_maximum_is_compared_with_its_operand(context: &Context) -> Outcome {
    let source = r#"kernel void test(global uint *out, int count) {
        if (get_global_id(0)) return;
        for (int i = 0; i < count; i++) {
            const short value = out[i];
            short most = value > 5 ? value : 5;
            #if defined(__CUDACC__) || defined(__NV_CL_C_VERSION)
            asm("max.s16 %0, %1, 5;" : "=h"(most) : "h"(value));
            #endif
            out[i] = most == 5 ? 100 + most : 200 + most;
        }
    }"#;
    let kernel = load_existing(context, source, Options::new())?;
    let results = run_existing(&kernel, context, 3_i32, &[4, 5, 6])?;
    assert_eq!(results, [105, 105, 206]);
    Ok(())
}

/// On NVIDIA's OpenCL the mended program is a binary, which must still tell its parameters' names.
fn a_mended_kernel_still_has_its_names_checked(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Swapped<'a> {
        out: GlobalMut<'a, u32>,
        most: i16,
        least: i16,
    }

    let source = negating_kernel(context).replace("short least)", "short least, short most)");
    refused(
        context
            .compiler()
            .check_kernel::<Swapped>(&source, "test", &Options::new()),
        &["most", "order"],
    );
    Ok(())
}

#[derive(DeviceCopy)]
#[repr(C, packed)]
struct Tight<const N: usize> {
    before: [u8; N],
    number: u64,
}

#[derive(DeviceCopy)]
#[repr(C, align(16))]
struct Outer<const N: usize> {
    tight: Tight<N>,
}

type Packed<'a, const N: usize> = (GlobalMut<'a, u32>, Outer<N>);

fn packed_kernel(context: &Context, offset: usize) -> String {
    let source = format!(
        "typedef struct __attribute__((packed)) {{ uchar before[{offset}]; ulong number; }} Tight;
        typedef struct __attribute__((aligned(16))) {{ Tight tight; }} Outer;
        kernel void test(global uint *out, Outer outer) {{
            if (get_global_id(0) == 0) *(global ulong *)out = outer.tight.number;
        }}"
    );
    spelled(context, &source)
}

fn assert_reads_packed<const N: usize>(
    context: &Context,
    kernel: &Kernel<Packed<'static, N>>,
) -> Outcome {
    let outer = Outer {
        tight: Tight {
            before: [9; N],
            number: 0x1122_3344_5566_7788,
        },
    };
    assert_eq!(
        run_existing(kernel, context, outer, &[0; 2])?,
        [0x5566_7788, 0x1122_3344],
        "at offset {N}"
    );
    Ok(())
}

/// Mesa's llvmpipe would read the number from the aligned address below it.
fn an_existing_kernel_reads_a_packed_number(context: &Context) -> Outcome {
    fn check<const N: usize>(context: &Context) -> Outcome {
        assert_reads_packed::<N>(
            context,
            &load_existing(context, &packed_kernel(context, N), Options::new())?,
        )
    }
    // On NVIDIA's OpenCL this flag would spoil the builds that follow.
    let unoptimised = Options::new().flag(Dialect::OpenCl, "-cl-opt-disable");
    load_existing::<(u32,)>(context, "kernel void test(uint unused) {}", unoptimised)?;
    [check::<1>, check::<2>, check::<5>, check::<14>]
        .iter()
        .try_for_each(|check| check(context))?;

    // The kernel keeps its group memory and its required group.
    let through_group_memory = "local ulong own[16];
        own[get_local_id(0)] = outer.tight.number;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (";
    let source = packed_kernel(context, 3)
        .replace(
            "kernel void",
            "kernel __attribute__((reqd_work_group_size(16, 1, 1))) void",
        )
        .replace("if (", through_group_memory)
        .replace("*)out = outer.tight.number", "*)out = own[15]");
    if context.device().dialect() == Dialect::OpenCl {
        assert_reads_packed::<3>(context, &load_existing(context, &source, Options::new())?)?;
    }
    Ok(())
}

fn a_binary_reads_a_packed_number(context: &Context) -> Outcome {
    fn check<const N: usize>(context: &Context) -> Outcome {
        let binary = context.compiler().binary::<Packed<N>>(
            &packed_kernel(context, N),
            "test",
            &Options::new(),
        )?;
        let loaded = load_binary(context, &binary.bytes);
        if context.device().name().contains("llvmpipe") {
            refused(loaded, &["`1` is a packed struct", "load the source"]);
            return Ok(());
        }
        assert_reads_packed::<N>(context, &loaded?)
    }
    require(
        !is_simulator(context),
        "a driver that loads its own binaries",
    )?;
    [
        check::<1>,
        check::<2>,
        check::<3>,
        check::<5>,
        check::<6>,
        check::<14>,
    ]
    .iter()
    .try_for_each(|check| check(context))
}

fn builds_by_nvcc_are_mended_or_refused(context: &Context) -> Outcome {
    fn nvcc<A: DeviceCopy>(flags: &[&str], source: &str) -> Outcome<Vec<u8>> {
        let path =
            std::env::temp_dir().join(format!("devcopy-assembler-{}.cu", std::process::id()));
        let built = path.with_extension("out");
        std::fs::write(
            &path,
            format!(
                "{source}\n{}",
                Assertions::new(Dialect::Cuda).kernel::<A>("test")
            ),
        )?;
        let output = Command::new("nvcc")
            .arg("-arch=native")
            .args(flags)
            .arg(&path)
            .arg("-o")
            .arg(&built)
            .output()?;
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let binary = std::fs::read(&built)?;
        [path, built].iter().try_for_each(std::fs::remove_file)?;
        Ok(binary)
    }
    fn check<const N: usize>(context: &Context) -> Outcome {
        let build = |flags| nvcc::<Packed<N>>(flags, &packed_kernel(context, N));
        assert_reads_packed::<N>(context, &load_binary(context, &build(&["-ptx"])?)?)?;
        assert_reads_packed::<N>(
            context,
            &load_binary(context, &build(&["-cubin", "-Xptxas", "-O0"])?)?,
        )?;
        refused(
            load_binary::<Packed<N>>(context, &build(&["-fatbin"])?),
            &["packed", "-Xptxas -O0"],
        );
        Ok(())
    }
    let has_nvcc = Command::new("nvcc").arg("--version").output().is_ok();
    require(
        context.device().dialect() == Dialect::Cuda && has_nvcc,
        "CUDA and nvcc",
    )?;

    let ptx = nvcc::<(GlobalMut<u32>, i16)>(&["-ptx"], &negating_kernel(context))?;
    assert_eq!(
        run_existing(&load_binary(context, &ptx)?, context, i16::MIN, &START)?,
        negated()
    );
    check::<6>(context)?;
    check::<14>(context)
}

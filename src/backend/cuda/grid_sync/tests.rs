//! Holds the search for cooperative kernels against written PTX, and against what NVRTC makes.

use super::cooperative_kernels;
use crate::backend::fatbin::fatbin;
use crate::backend::{Purpose, Source, cuda_compiler};
use crate::error::Result;

fn found_in(binary: &[u8]) -> Vec<String> {
    let mut names = Vec::from_iter(cooperative_kernels(binary));
    names.retain(|name| !name.starts_with('_'));
    names.sort();
    names
}

const SYNC: &str = "mov.u32 %r1, %envreg2; mov.u32 %r2,%envreg1; @%p1 trap;";

#[test]
fn ptx_is_followed_through_calls_tables_and_aliases() {
    let ptx = format!(
        ".version 8.0\n.target sm_90\n
        .func (.param .b32 out) _late(.param .b64 p);
        .func _twin();
        .global .align 8 .u64 _table[1] = {{_late}};
        .func _loop() {{ call _loop; call.uni (r), _late, (p); }}
        .visible .entry direct(.param .u64 .ptr .global p) .pragma \"nounroll\"; {{ {SYNC} }}
        .entry nested() {{ {{ call _loop; }} }}
        .entry indirect() {{ ld.global.u64 %rd1, [_table+0]; call %rd1, (), proto; }}
        .entry aliased() {{ call _twin; }}
        .entry parent() {{ mov.u64 %rd1, direct; }}
        .entry commented() {{ // {SYNC}\n /* call _late;\n */ .pragma \"{SYNC}\"; }}
        .entry asks() {{ mov.u32 %r1, %envreg1; mov.u32 %r2, %envreg2; }}
        .entry others() {{ mov.u32 %r1, %envreg10; mov.u32 %r2, %envreg2; trap; }}
        .func (.param .b32 out) _late(.param .b64 p) {{ {SYNC} }}
        .alias _twin, _late;
        .global .u32 _count;
        .section .debug_info {{ .b64 _late }}
        .entry counts() {{ st.global.u32 [_count], 1; }}\n"
    );
    let expected = ["aliased", "direct", "indirect", "nested"];
    assert_eq!(found_in(ptx.as_bytes()), expected);

    let saved = format!("\u{feff}{}", ptx.replace('\n', "\r\n"));
    let with_latin_1 = [saved.as_bytes(), b"// caf\xe9\0"].concat();
    assert_eq!(found_in(&with_latin_1), expected);
}

#[test]
fn a_long_chain_of_calls_needs_no_stack() {
    let mut ptx = format!(".func _f0() {{ {SYNC} }}");
    for callee in 0..50_000 {
        ptx += &format!(".func _f{}() {{ call _f{callee}; }}", callee + 1);
    }
    ptx += ".entry last() { call _f50000; }";
    assert_eq!(found_in(ptx.as_bytes()), ["last"]);
}

#[test]
fn each_image_of_a_fatbin_is_read_unless_it_is_compressed() {
    let [first, second] = ["a", "b"].map(|name| format!(".entry {name}() {{ {SYNC} }}"));
    let images = [first.as_bytes(), b"\x7fELF\x02\x01", second.as_bytes()];
    assert_eq!(found_in(&fatbin(&images, false)), ["a", "b"]);
    assert_eq!(found_in(&fatbin(&images, true)), [""; 0]);
}

/// The members of `grid_group` that matter here, for an NVRTC that cannot read the real header.
const STAND_IN: &str = r#"
namespace cg {
struct grid_group {
    unsigned *workspace;
    __device__ bool is_valid() const { return workspace; }
    __device__ unsigned thread_rank() const { return blockIdx.x * blockDim.x + threadIdx.x; }
    __device__ void sync() const {
        if (!workspace) __trap();
        atomicAdd(workspace + 1, 1);
    }
};
__device__ grid_group this_grid() {
    unsigned high, low;
    asm("mov.u32 %0, %%envreg1;" : "=r"(high));
    asm("mov.u32 %0, %%envreg2;" : "=r"(low));
    return {(unsigned *)((unsigned long long)high << 32 | low)};
}
}"#;

const KERNELS: &str = r#"
__device__ __noinline__ void inner() { cg::this_grid().sync(); }
__device__ __noinline__ void outer(int *p) { p[0]++; inner(); p[1]++; }
__device__ __noinline__ void takes(cg::grid_group grid) { grid.sync(); }
__device__ __noinline__ int rank_in(const cg::grid_group &grid) { return grid.thread_rank(); }
__device__ __noinline__ void other(int *p) { p[2]++; }
extern "C" {
__global__ void direct(int *p) { p[0]++; cg::this_grid().sync(); p[1]++; }
__global__ void nested(int *p) { outer(p); }
__global__ void passed(int *p) { takes(cg::this_grid()); }
__global__ void sometimes(int *p) { if (*p) cg::this_grid().sync(); }
__global__ void indirect(int *p) { (*p ? outer : other)(p); }

__global__ void ranks(int *p) { p[cg::this_grid().thread_rank()]++; }
__global__ void ranks_in_a_call(int *p) { p[rank_in(cg::this_grid())]++; }
__global__ void asks(int *p) { *p = cg::this_grid().is_valid(); }
__global__ void traps(int *p) { if (*p) __trap(); other(p); }
}"#;

/// No NVRTC knows this architecture, so each writes PTX for an older one.
const AS_PTX: usize = 79;

/// Builds [`KERNELS`] as PTX, and as machine code for each of `architectures` that NVRTC knows.
fn check_compiled(header: &str, architectures: &[usize]) -> Result<()> {
    let text = [header, KERNELS].concat();
    let mut cubins = 0;
    for &architecture in architectures.iter().chain(&[AS_PTX]) {
        let compiler = cuda_compiler(architecture, "a test")?;
        let compile = |text, flags: &[String]| {
            let source = Source {
                text,
                flags,
                includes: compiler.system_headers().folders,
                purpose: Purpose::Keep,
                ..Source::default()
            };
            compiler.compile(&source)?.code.into_binary()
        };
        let is_known = compile("", &[]).is_ok_and(|code| code.starts_with(b"\x7fELF"));
        cubins += usize::from(is_known);
        if !is_known && architecture != AS_PTX {
            continue;
        }
        for flags in [&[][..], &["-G".into()], &["--ptxas-options=-O0".into()]] {
            assert_eq!(
                found_in(&compile(&text, flags)?),
                ["direct", "indirect", "nested", "passed", "sometimes"],
                "sm_{architecture} with {flags:?}"
            );
        }
    }
    assert!(cubins > 0, "no NVRTC was found");
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn every_architecture_shows_its_cooperative_kernels() -> Result<()> {
    let all = [
        60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121,
    ];
    check_compiled(STAND_IN, &all)
}

#[test]
#[ignore = "needs NVRTC and the toolkit's headers"]
fn the_toolkits_header_shows_its_cooperative_kernels() -> Result<()> {
    let header = "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;";
    check_compiled(header, &[80, 90, 120])
}

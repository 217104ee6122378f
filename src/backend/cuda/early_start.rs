//! Finds the kernels that may start before the kernel ahead of them has ended.
//!
//! CUDA calls that *programmatic dependent launch*. It is sound only for a kernel that runs the
//! instruction `griddepcontrol.wait` before it can touch memory or exit. The generated entry has
//! that instruction from `sm_90` on, but a user's code may come before it, and the compiler may
//! move a load. So the answer is read from the PTX that the compiler wrote.

use crate::backend::ptx_tokens::{LINE_DIRECTIVES, is_name, tokens};

/// The instructions that may come before the wait. They only compute a register from others.
const ARITHMETIC: [&str; 11] = [
    "mov", "cvta", "cvt", "add", "sub", "mul", "mad", "shl", "shr", "and", "setp",
];

/// The marks of a load from memory that the kernel is taken not to change, as `__restrict__` and
/// `__ldg` promise. The assembler may move such a load above the wait.
const READ_ONLY_LOADS: [&str; 4] = [".nc", "ldu", "tex", "tld4"];

/// The symbols of the kernels in `ptx` that wait first, and in which no load can pass the wait.
pub(super) fn waiting_kernels(ptx: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(ptx);
    if !text.contains("griddepcontrol") {
        return Vec::new();
    }
    let tokens: Vec<_> = tokens(&text).collect();
    let mut waiting = Vec::new();
    for function in tokens.chunk_by(|_, next| ![".entry", ".func"].contains(next)) {
        let has_read_only_load = function.iter().any(|token| READ_ONLY_LOADS.contains(token));
        match function {
            [".entry", symbol, rest @ ..] if !has_read_only_load && waits_first(rest) => {
                waiting.push(String::from(*symbol));
            }
            // Any kernel may call this function, and the assembler may inline the call.
            [".func", ..] if has_read_only_load => return Vec::new(),
            _ => {}
        }
    }
    waiting
}

/// Whether every thread runs the wait before anything with an effect. `kernel` is the tokens after
/// the kernel's name.
fn waits_first(kernel: &[&str]) -> bool {
    let mut rest = after(kernel, "{");
    loop {
        rest = match rest {
            ["griddepcontrol", ".wait", ";", ..] => return true,
            ["\n" | "{" | "}", rest @ ..] => rest,
            [label, ":", rest @ ..] if is_name(label) => rest,
            [directive, ..] if LINE_DIRECTIVES.contains(directive) => after(rest, "\n"),
            [".reg" | ".local" | ".shared", ..] | ["ld", ".param", ..] => after(rest, ";"),
            [opcode, ..] if ARITHMETIC.contains(opcode) => after(rest, ";"),
            _ => return false,
        };
    }
}

/// The tokens after the first `mark`.
fn after<'a, 't>(tokens: &'a [&'t str], mark: &str) -> &'a [&'t str] {
    let position = tokens.iter().position(|&token| token == mark);
    position.map_or(&[], |position| &tokens[position + 1..])
}

#[cfg(test)]
mod tests {
    use super::waiting_kernels;
    use crate::backend::{Purpose, Source, cuda_compiler};
    use crate::declare::Dialect;
    use crate::declare::entry::Entry;
    use crate::{DeviceCopy, GlobalMut, Result};

    const WAIT: &str = "// begin inline asm\ngriddepcontrol.wait;\n// end inline asm\n";

    fn kernel(name: &str, before: &str, after: &str) -> String {
        format!(
            ".visible .entry {name}(.param .align 8 .b8 p[24])\n.maxntid 256, 1, 1\n{{\n\
             .reg .b64 %rd<4>;\n{before}\n{WAIT}{after}\nret;\n}}\n"
        )
    }

    fn waits(before: &str, after: &str) -> bool {
        waiting_kernels(kernel("k", before, after).as_bytes()) == ["k"]
    }

    #[test]
    fn only_parameters_and_arithmetic_may_come_before_the_wait() {
        let harmless = ".local .b8 depot[8];\n.loc 1 2 3\n$L__func_begin0:\n\
                        ld.param.u64 %rd1, [p];\ncvta.to.global.u64 %rd2, %rd1;";
        assert!(waits(harmless, "ld.global.u64 %rd3, [%rd2];"));
        for before in [
            "ld.global.u64 %rd3, [%rd2];",
            "ld.u64 %rd3, [%rd2];",
            "mov.u64 %rd3, 0; st.global.u64 [%rd2], %rd3;",
            "{ atom.add.u64 %rd3, [%rd2], 1; }",
            "@%p1 bra $L__end;",
            "ret;",
            "call.uni helper, ();",
            "@%p1",
        ] {
            assert!(!waits(before, ""), "{before}");
        }
    }

    #[test]
    fn a_read_only_load_rules_out_the_kernels_that_can_reach_it() {
        let load = "ld.global.nc.u64 %rd3, [%rd2];";
        let kernels = kernel("restricted", "", load) + &kernel("plain", "", "");
        assert_eq!(waiting_kernels(kernels.as_bytes()), ["plain"]);
        let with_helper = format!("{kernels}.func helper()\n{{\n{load}\nret;\n}}\n");
        assert!(waiting_kernels(with_helper.as_bytes()).is_empty());
    }

    #[test]
    fn a_kernel_without_the_wait_is_not_listed() {
        let old = kernel("old", "", "").replace(WAIT, "");
        let kernels = old + &kernel("new", "", "");
        assert_eq!(waiting_kernels(kernels.as_bytes()), ["new"]);
    }

    #[test]
    #[ignore = "needs NVRTC"]
    fn the_generated_entry_waits_from_sm_90_on() -> Result<()> {
        let source = "
            #define BODY f->ptr[global_id(0)] += f->ptr[0]
            DEVCOPY_KERNEL(plain) { DEVCOPY_FUNCTOR(f); BODY; }
            DEVCOPY_KERNEL(late) { if (blockIdx.x > 9) return; DEVCOPY_FUNCTOR(f); BODY; }
            DEVCOPY_KERNEL(cached) { DEVCOPY_FUNCTOR(f); f->ptr[1] = __ldg(f->ptr); }
            DEVCOPY_KERNEL(without) {}";
        let waiting = |architecture, staged, folds_range| -> Result<Vec<String>> {
            let entry = Entry {
                dialect: Dialect::Cuda,
                functor: GlobalMut::<u32>::LAYOUT,
                suffix: "_devcopy",
                staged,
                dimensions: 2,
                group: None,
                rebuilt: &[],
                aliases: false,
                folds_range,
                reports: false,
            };
            let source = Source {
                text: &format!("{entry}{source}"),
                purpose: Purpose::Keep,
                ..Source::default()
            };
            let compiler = cuda_compiler(architecture, "a test")?;
            Ok(compiler.compile(&source)?.report.waiting_kernels)
        };
        assert_eq!(waiting(90, false, false)?, ["plain_devcopy"]);
        assert_eq!(waiting(90, false, true)?, ["plain_devcopy"]);
        assert!(waiting(90, true, false)?.is_empty());
        assert!(waiting(80, false, false)?.is_empty());
        Ok(())
    }
}

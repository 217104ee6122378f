//! Works around a fault in NVIDIA's PTX assembler, which both CUDA and NVIDIA's OpenCL use.
//!
//! When it optimises, the assembler does not wrap the result of a 16-bit negation or absolute
//! value. It turns -32,768 into +32,768.

/// The operations that the assembler gets wrong for the type `.s16`.
const FAULTY_OPERATIONS: [&str; 2] = ["neg", "abs"];

/// Rewrites each faulty instruction in `binary` to work in 32 bits.
///
/// Returns `None` if `binary` is not PTX, or has no such instruction.
pub(crate) fn widen_negations(binary: &[u8]) -> Option<Vec<u8>> {
    let ptx = str::from_utf8(binary).ok()?;
    // Most PTX has no such instruction, and a search is far quicker than the rewriting.
    let occurs = |operation: &&str| ptx.contains(&format!("{operation}.s16"));
    if !ptx.contains(".target") || !FAULTY_OPERATIONS.iter().any(occurs) {
        return None;
    }
    let mut rewritten = String::with_capacity(ptx.len());
    for line in ptx.split_inclusive('\n') {
        let (code, comment) = line.split_at(line.find("//").unwrap_or(line.len()));
        for statement in code.split_inclusive([';', '{', '}', ':']) {
            rewritten += widen(statement).as_deref().unwrap_or(statement);
        }
        rewritten += comment;
    }
    (rewritten != ptx).then(|| rewritten.into_bytes())
}

/// Rewrites a statement like `@%p1 neg.s16 %rs2, %rs1;`. Returns `None` for any other statement.
fn widen(statement: &str) -> Option<String> {
    let (before_type, operands) = statement.split_once(".s16")?;
    let (guard, operation) = before_type
        .rsplit_once(char::is_whitespace)
        .unwrap_or(("", before_type));
    if !FAULTY_OPERATIONS.contains(&operation) {
        return None;
    }
    let (to, from) = operands
        .strip_prefix(char::is_whitespace)?
        .strip_suffix(';')?
        .split_once(',')?;
    let [guard, to, from] = [guard, to, from].map(str::trim);
    Some(format!(
        " {{ .reg .s32 devcopy_wide; \
         cvt.s32.s16 devcopy_wide, {from}; \
         {operation}.s32 devcopy_wide, devcopy_wide; \
         {guard} cvt.u16.u32 {to}, devcopy_wide; }}"
    ))
}

/// Whether a cubin, or any cubin inside a fatbin, records that the assembler optimised it.
///
/// A recent assembler leaves a note of four strings in each cubin: the assembler's name, release,
/// build and options.
#[cfg(feature = "cuda")]
pub(crate) fn is_optimised_machine_code(binary: &[u8]) -> bool {
    let mut strings = binary.split(|&byte| byte == 0);
    while strings.any(|string| string.starts_with(b"Cuda compilation tools, release")) {
        let _build = strings.next();
        let options = String::from_utf8_lossy(strings.next().unwrap_or_default());
        let words: Vec<_> = options.split_whitespace().collect();
        let is_unoptimised =
            words.contains(&"-g") || words.windows(2).any(|pair| pair == ["-O", "0"]);
        if words.contains(&"-arch") && !is_unoptimised {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::widen_negations;

    /// The rewritten `code`, with single spaces and a short name for the new register.
    fn widened(code: &str) -> Option<String> {
        let ptx = widen_negations(format!(".target sm_90\n{code}\n\0").as_bytes())?;
        let ptx = String::from_utf8(ptx).unwrap();
        let code = ptx
            .strip_prefix(".target sm_90\n")
            .unwrap()
            .strip_suffix("\n\0")
            .unwrap();
        Some(
            code.split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .replace("devcopy_wide", "w"),
        )
    }

    #[test]
    fn a_negation_keeps_its_guard_and_its_neighbours() {
        assert_eq!(
            widened("\tneg.s16 \t%rs2, %rs1; // neg.s16 a, b;\r").as_deref(),
            Some(
                "{ .reg .s32 w; cvt.s32.s16 w, %rs1; neg.s32 w, w; cvt.u16.u32 %rs2, w; } \
                 // neg.s16 a, b;"
            )
        );
        assert_eq!(
            widened("{ exit; L: @!p abs.s16 a,b;}").as_deref(),
            Some(
                "{ exit; L: { .reg .s32 w; cvt.s32.s16 w, b; abs.s32 w, w; \
                 @!p cvt.u16.u32 a, w; }}"
            )
        );
    }

    #[test]
    #[cfg(feature = "cuda")]
    fn the_note_of_each_cubin_is_read() {
        let is_optimised = |options: &[&str]| {
            let note = |options| {
                format!(
                    "\x7fELF\0ptxas\0Cuda compilation tools, release 13.0\0Build 1\0{options}\0"
                )
            };
            super::is_optimised_machine_code(
                options.iter().map(note).collect::<String>().as_bytes(),
            )
        };
        assert!(is_optimised(&["-O 3 -arch sm_90 -m 64 "]));
        assert!(is_optimised(&[
            "-O 0 -arch sm_80 -m 64 ",
            "-arch sm_90 -m 64 "
        ]));
        assert!(!is_optimised(&[
            "-O 0 -arch sm_90 -m 64 ",
            "-g  -o a.cubin -arch sm_90 -m 64 "
        ]));
        assert!(!is_optimised(&[]));
    }

    #[test]
    fn other_code_is_left_alone() {
        for code in [
            "neg.s32 a, b;",
            "abs.s16x2 a, b;",
            "cvt.s32.s16 a, b;",
            "// neg.s16 a, b;",
        ] {
            assert_eq!(widened(code), None, "{code}");
        }
        assert_eq!(widen_negations(b"\x7fELF\xff .target\nneg.s16 a, b;"), None);
    }
}

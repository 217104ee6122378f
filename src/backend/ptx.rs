//! Works around two faults in NVIDIA's PTX assembler, which both CUDA and NVIDIA's OpenCL use. Both
//! concern 16-bit instructions, and appear only when the assembler optimises.
//!
//! - The assembler does not wrap a negation or an absolute value. It turns -32,768 into +32,768.
//! - From `sm_90` on, the assembler merges a minimum or maximum with a test of whether the result
//!   equals an operand. The merged instruction works on both halves of a 32-bit register, and the
//!   test gives the answer for the half that is not in use.

use std::collections::{HashMap, HashSet};

/// The instructions that the assembler can get wrong in any code.
const NEGATIONS: [&str; 2] = ["neg.s16", "abs.s16"];

/// The instructions that the assembler can get wrong if the result is tested for equality.
const EXTREMES: [&str; 4] = ["min.s16", "max.s16", "min.u16", "max.u16"];

/// The operations that the assembler looks through to find what a test compares.
const COPIES: [&str; 3] = ["mov.", "cvt.", "and."];

/// Rewrites each instruction in `binary` that is at risk, so that it works in 32 bits.
///
/// Returns `None` if `binary` is not PTX, or has no such instruction.
pub(crate) fn mend(binary: &[u8]) -> Option<Vec<u8>> {
    let ptx = str::from_utf8(binary).ok()?;
    // Most PTX has no such instruction, and a search is far quicker than the rewriting.
    let occurs = |opcode: &&str| ptx.contains(opcode);
    if !ptx.contains(".target") || !NEGATIONS.iter().chain(&EXTREMES).any(occurs) {
        return None;
    }
    let pieces: Vec<_> = pieces(ptx).collect();
    let mut mended = String::with_capacity(ptx.len());
    // Each function has registers of its own.
    for function in pieces.split_inclusive(|piece| starts_function(piece)) {
        let tested = tested_for_equality(function);
        let is_at_risk = |instruction: &Instruction<'_>| {
            NEGATIONS.contains(&instruction.opcode)
                || EXTREMES.contains(&instruction.opcode) && tested.contains(instruction.result)
        };
        for piece in function {
            match Instruction::parse(piece).filter(is_at_risk) {
                Some(instruction) => mended += &instruction.widened(),
                None => mended += piece,
            }
        }
    }
    (mended != ptx).then(|| mended.into_bytes())
}

/// Splits `ptx` into statements, labels and comments, which together are the whole text.
fn pieces(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.split_inclusive('\n').flat_map(|line| {
        let (code, comment) = line.split_at(line.find("//").unwrap_or(line.len()));
        code.split_inclusive([';', '{', '}', ':']).chain([comment])
    })
}

fn starts_function(piece: &str) -> bool {
    !piece.starts_with("//") && (piece.contains(".entry") || piece.contains(".func"))
}

/// The registers of `function` whose values reach a `setp.eq`, directly or through [`COPIES`].
fn tested_for_equality<'a>(function: &[&'a str]) -> HashSet<&'a str> {
    let mut pending = Vec::new();
    let mut sources: HashMap<_, Vec<_>> = HashMap::new();
    for instruction in function.iter().copied().filter_map(Instruction::parse) {
        let opcode = instruction.opcode;
        if opcode.starts_with("setp.eq.") {
            pending.extend(instruction.operands());
        } else if COPIES.iter().any(|copy| opcode.starts_with(copy)) {
            let sources = sources.entry(instruction.result).or_default();
            sources.extend(instruction.operands());
        }
    }
    let mut tested = HashSet::new();
    while let Some(register) = pending.pop() {
        tested.insert(register);
        pending.extend(sources.remove(register).into_iter().flatten());
    }
    tested
}

/// A statement like `@%p1 max.s16 %rs2, %rs1, 5;`.
struct Instruction<'a> {
    /// The predicate with its `@`, or nothing.
    guard: &'a str,
    opcode: &'a str,
    result: &'a str,
    /// The other operands, with commas between them.
    operands: &'a str,
}

impl<'a> Instruction<'a> {
    /// Returns `None` for a comment, and for a statement with fewer than two operands.
    fn parse(piece: &'a str) -> Option<Self> {
        let statement = piece.trim_start().strip_suffix(';')?;
        let (guard, unguarded) = if statement.starts_with('@') {
            statement.split_once(char::is_whitespace)?
        } else {
            ("", statement)
        };
        let (opcode, operands) = unguarded.trim_start().split_once(char::is_whitespace)?;
        let (result, operands) = operands.split_once(',')?;
        Some(Self {
            guard,
            opcode,
            result: result.trim(),
            operands,
        })
    }

    fn operands(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.operands.split(',').map(str::trim)
    }

    /// A block that does the work of this 16-bit instruction in 32 bits.
    fn widened(&self) -> String {
        let Self { guard, result, .. } = self;
        let opcode = self.opcode.replace("16", "32");
        let sign = if opcode.ends_with("s32") { 's' } else { 'u' };
        let mut block = String::from(" { .reg .b32 devcopy_wide<2>; ");
        let mut wide_operands = String::new();
        for (index, operand) in self.operands().enumerate() {
            block += &format!("cvt.{sign}32.{sign}16 devcopy_wide{index}, {operand}; ");
            wide_operands += &format!(", devcopy_wide{index}");
        }
        format!(
            "{block}{opcode} devcopy_wide0{wide_operands}; \
             {guard} cvt.u16.u32 {result}, devcopy_wide0; }}"
        )
    }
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
    use super::mend;

    /// The rewritten `code`, with single spaces and a short name for the new register.
    fn widened(code: &str) -> Option<String> {
        let ptx = mend(format!(".target sm_90\n{code}\n\0").as_bytes())?;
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
                "{ .reg .b32 w<2>; cvt.s32.s16 w0, %rs1; neg.s32 w0, w0; cvt.u16.u32 %rs2, w0; } \
                 // neg.s16 a, b;"
            )
        );
        assert_eq!(
            widened("{ exit; L: @!p abs.s16 a,b;}").as_deref(),
            Some(
                "{ exit; L: { .reg .b32 w<2>; cvt.s32.s16 w0, b; abs.s32 w0, w0; \
                 @!p cvt.u16.u32 a, w0; }}"
            )
        );
    }

    #[test]
    fn a_minimum_is_widened_if_its_result_is_tested_for_equality() {
        for test in [
            "setp.eq.s16 p, 5, m;",
            "cvt.u32.u16 x, m; and.b32 x, x, 65535; mov.b32 y, x; setp.eq.s32 p, y, 5;",
        ] {
            let minimum = "{ .reg .b32 w<2>; cvt.u32.u16 w0, a; cvt.u32.u16 w1, 5; \
                           min.u32 w0, w0, w1; cvt.u16.u32 m, w0; }";
            assert_eq!(
                widened(&format!("min.u16 m, a, 5; {test}")),
                Some(format!("{minimum} {test}"))
            );
        }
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
            "max.s16 m, a, 5; setp.lt.s16 p, m, 6; setp.eq.s16 p, a, 5;",
            "max.s16 m, a, 5; } .entry other() { setp.eq.s16 p, m, 5;",
        ] {
            assert_eq!(widened(code), None, "{code}");
        }
        assert_eq!(mend(b"\x7fELF\xff .target\nneg.s16 a, b;"), None);
    }
}

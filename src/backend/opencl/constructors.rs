//! Refuses code that a driver for the CPU would run without a launch.
//!
//! Such a driver loads a program into this process as a library, and runs its constructors. Loading
//! a source is safe, so none of the source may run then. Macros can spell a constructor in any
//! number of ways. This module therefore judges the bitcode that the compiler has made.

use super::OpenCl;
use super::bitcode::{self, Record, STRING_TABLE};
use super::build::{Draft, Goal};
use super::options::BuildOptions;
use crate::backend::Source;
use crate::backend::quirks::Constructors;
use crate::error::{Error, Result};

// The blocks and the records that matter here, as `LLVMBitCodes.h` numbers them.
const MODULE: u64 = 8;
const ATTRIBUTES: u64 = 10;
const CONSTANTS: u64 = 11;
const MODULE_ASSEMBLY: u64 = 4;
const SECTION_NAME: u64 = 5;
const INDIRECT_FUNCTION: u64 = 18;
/// Inline assembly has a type, flags, and then the length of its text.
const ASSEMBLY: u64 = 30;
/// The forms before LLVM 14 have no type.
const OLD_ASSEMBLY: [u64; 3] = [18, 23, 28];

/// The section of what Clang notes for LLVM itself, such as the attribute `used`. It is not loaded.
const NOTES: &str = "llvm.metadata";

impl OpenCl {
    /// Compiles `source` without linking it, which runs nothing, and fails if a build of the source
    /// could run any of it. Does nothing where it is enough to judge the build itself.
    pub(super) fn judge_before_build(
        &self,
        source: &Source<'_>,
        options: &BuildOptions,
    ) -> Result<()> {
        // Intel's linker never returns from a C++ object with a destructor.
        let may_be_cpp = source.flags.iter().any(|flag| flag.contains("++"));
        let is_needed = source.wants_binary && self.runs_constructors(Constructors::RunForBinary)
            || may_be_cpp && self.runs_constructors(Constructors::RunForKernel);
        if !is_needed {
            return Ok(());
        }
        let outcome = self.run_compiler(source, options, Goal::Verdict, Goal::Verdict)?;
        self.judge(&outcome.accepted()?)
    }

    /// Fails if making a kernel of the built program `draft` could run any of its source.
    pub(super) fn judge_after_build(&self, draft: &Draft<'_>) -> Result<()> {
        if self.runs_constructors(Constructors::RunForKernel) {
            self.judge(draft)?;
        }
        Ok(())
    }

    /// Whether a device of the context runs constructors at that moment.
    pub(super) fn runs_constructors(&self, when: Constructors) -> bool {
        let mut devices = self.devices.iter();
        devices.any(|device| device.quirks.constructors == when)
    }

    fn judge(&self, draft: &Draft<'_>) -> Result<()> {
        for (device, binary) in self.devices.iter().zip(draft.binaries()?) {
            if device.quirks.constructors == Constructors::NeverRun {
                continue;
            }
            let mut found = None;
            let read = bitcode::read(&binary, &mut |record| found = found.or(hazard(&record)));
            let problem = match (found, read) {
                (None, Some(())) => continue,
                (Some(what), _) => format!("the source has {what}: remove that"),
                (None, None) => "its compiler's output cannot be searched for such code".into(),
            };
            return Err(Error::Unsupported(format!(
                "{} can run a program's code in this process without a launch, and {problem}",
                device.name
            )));
        }
        Ok(())
    }
}

/// What `record` shows of a source, if that can run, or add code that runs, when it is loaded.
fn hazard(record: &Record<'_>) -> Option<&'static str> {
    const IN_SECTION: &str = "code or data in a section of its own";
    const HAS_ASSEMBLY: &str = "assembly";

    let operands = record.operands;
    let spells = |letters: &[u64], text: &str| {
        let wanted = text.bytes().map(u64::from);
        letters.iter().copied().eq(wanted)
    };
    let mentions = |text: &str| operands.windows(text.len()).any(|it| spells(it, text));
    let has_text = |position| operands.get(position) != Some(&0);
    match (record.block, record.code) {
        (STRING_TABLE, _) if mentions("llvm.global_ctors") || mentions("llvm.global_dtors") => {
            Some("a constructor, a destructor or a C++ variable that needs one")
        }
        (MODULE, INDIRECT_FUNCTION) => Some("an `ifunc`"),
        (MODULE, SECTION_NAME) if !spells(operands, NOTES) => Some(IN_SECTION),
        // `#pragma clang section` makes attributes such as `rodata-section`.
        (ATTRIBUTES, _) if mentions("-section") => Some(IN_SECTION),
        (MODULE, MODULE_ASSEMBLY) => Some(HAS_ASSEMBLY),
        // Assembly without text only restrains the optimiser.
        (CONSTANTS, ASSEMBLY) if has_text(2) => Some(HAS_ASSEMBLY),
        (CONSTANTS, code) if OLD_ASSEMBLY.contains(&code) && has_text(1) => Some(HAS_ASSEMBLY),
        _ => None,
    }
}

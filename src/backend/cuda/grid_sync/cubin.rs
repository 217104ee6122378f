//! Reads the signs of a grid's barrier, and which function uses which, from machine code.
//!
//! In machine code an `%envreg` is a word of constant bank 0. NVIDIA documents neither the
//! words nor the instructions' bits. The numbers here are those that its assembler writes, and the
//! tests hold them against every architecture that NVRTC knows.

use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget};

use super::{READS_ENVREG1, READS_ENVREG2, Signs, Symbol, TRAPS};

/// The bit of a symbol's `st_other` that marks a kernel.
const IS_KERNEL: u8 = 0x10;

/// The number of the hardware register `SR_LMEMHIOFF`.
const STACK_LIMIT: u32 = 0x37;

/// One symbol for each section of `cubin`, at the section's index. `None` if `cubin` is no cubin.
///
/// The section `.text.NAME` holds the function `NAME`. In optimised code it also holds a copy of
/// each function that `NAME` calls. In other code its relocations name them.
pub(super) fn symbols(cubin: &[u8]) -> Option<Vec<Symbol<'_>>> {
    let file = ElfFile64::<LittleEndian>::parse(cubin).ok()?;
    let architecture = architecture(&file);
    let mut symbols = Vec::new();
    symbols.resize_with(file.elf_section_table().len(), Symbol::default);
    for section in file.sections() {
        let Some(name) = section.name().ok()?.strip_prefix(".text.") else {
            continue;
        };
        let own = section.index().0;
        symbols[own].name = name;
        symbols[own].signs = signs(section.data().ok()?, architecture);
        for (_, relocation) in section.relocations() {
            // Code that names a kernel launches it as a grid of its own, and so does not use it.
            if let RelocationTarget::Symbol(index) = relocation.target()
                && let Ok(target) = file.symbol_by_index(index)
                && target.elf_symbol().st_other & IS_KERNEL == 0
                && let Some(used) = target.section_index()
            {
                symbols.get_mut(used.0)?.users.push(own);
            }
        }
    }
    Some(symbols)
}

/// The compute capability that `file` was assembled for, such as 90.
fn architecture(file: &ElfFile64<'_, LittleEndian>) -> u8 {
    let header = file.elf_header();
    let flags = header.e_flags(LittleEndian).to_le_bytes();
    flags[usize::from(header.e_ident.abi_version >= 8)]
}

/// The signs that the instructions in `code` show.
fn signs(code: &[u8], architecture: u8) -> Signs {
    // The offset of `%envreg1` in constant bank 0. `%envreg2` is the next word.
    let envreg1 = match architecture {
        ..70 => 0x34,
        70..90 => 0x8c,
        90..100 => 0x44,
        100.. => 0x254,
    };
    let (instruction_bytes, decode): (_, fn(u128) -> Instruction) = match architecture {
        ..70 => (8, decode_pascal),
        70.. => (16, decode_volta),
    };
    let sign_of_read = |offset: u32| match offset.wrapping_sub(envreg1) {
        0 => READS_ENVREG1,
        4 => READS_ENVREG2,
        _ => 0,
    };
    let mut signs = 0;
    // Without optimisation, assemblers before CUDA 11.8 put the offset in a register first.
    let mut last_set = None;
    // In a debug build, a function starts by reading its stack's limit, and traps past that limit.
    let mut is_checking_stack = false;
    for bytes in code.chunks_exact(instruction_bytes) {
        let mut word = [0; 16];
        word[..bytes.len()].copy_from_slice(bytes);
        match decode(u128::from_le_bytes(word)) {
            Instruction::ReadsSpecial(STACK_LIMIT) => is_checking_stack = true,
            Instruction::Trap if is_checking_stack => is_checking_stack = false,
            Instruction::Trap => signs |= TRAPS,
            Instruction::ReadsConstant(offset) => signs |= sign_of_read(offset),
            Instruction::Sets { register, value } => last_set = Some((register, value)),
            Instruction::ReadsConstantAt { register } => {
                let offset = last_set.take().filter(|&(set, _)| set == register);
                signs |= offset.map_or(0, |(_, offset)| sign_of_read(offset));
            }
            _ => {}
        }
    }
    signs
}

enum Instruction {
    Trap,
    /// Reads constant memory at this offset from the start of bank 0. Each bank has 64 KiB.
    ReadsConstant(u32),
    /// Reads bank 0 at the offset that a register holds.
    ReadsConstantAt {
        register: u32,
    },
    /// Moves a literal into a register.
    Sets {
        register: u32,
        value: u32,
    },
    /// Reads the hardware register with this number.
    ReadsSpecial(u32),
    Other,
}

/// Decodes an instruction of an architecture before `sm_70`.
fn decode_pascal(word: u128) -> Instruction {
    match bits(word, 52, 12) {
        0xe3a => Instruction::Trap,
        0xf0c => Instruction::ReadsSpecial(bits(word, 20, 8)),
        0x010 => Instruction::Sets {
            register: bits(word, 0, 8),
            value: bits(word, 20, 32),
        },
        0xef9 if bits(word, 20, 21) == 0 => Instruction::ReadsConstantAt {
            register: bits(word, 8, 8),
        },
        0x400..0x500 => Instruction::ReadsConstant(4 * bits(word, 20, 19)),
        _ => Instruction::Other,
    }
}

/// Decodes an instruction of `sm_70` or later.
fn decode_volta(word: u128) -> Instruction {
    match bits(word, 0, 12) {
        0x95c => Instruction::Trap,
        0x919 => Instruction::ReadsSpecial(bits(word, 72, 8)),
        0x802 => Instruction::Sets {
            register: bits(word, 16, 8),
            value: bits(word, 32, 32),
        },
        0xb82 if bits(word, 38, 21) == 0 => Instruction::ReadsConstantAt {
            register: bits(word, 24, 8),
        },
        // `LDCU`, which `sm_100` introduced, has its offset in other bits.
        0x7ac => Instruction::ReadsConstant(bits(word, 54, 5) << 16 | bits(word, 37, 16)),
        // The top three bits of an opcode give the kinds of its operands.
        0x600..0x800 | 0xa00..0xc00 => Instruction::ReadsConstant(4 * bits(word, 40, 19)),
        _ => Instruction::Other,
    }
}

fn bits(word: u128, first: u32, count: u32) -> u32 {
    (word >> first & ((1 << count) - 1)) as u32
}

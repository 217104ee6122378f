//! Finds the variables in a binary that CUDA loads.
//!
//! The symbols of a cubin do not say what is `const`, or what kernels write. So every object in
//! global memory counts as writable, unless it is known to be the compiler's or the toolkit's.

use bytemuck::pod_read_unaligned;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol};

use super::symbols::is_immutable;
use super::{Variables, of_ptx};

const ELF_MAGIC: &[u8] = b"\x7fELF";
const FATBIN_MAGIC: &[u8] = &[0x50, 0xed, 0x55, 0xba];

/// The variables of a cubin, a fatbin or PTX.
pub(in crate::backend) fn of_cuda_binary(binary: &[u8]) -> Variables {
    let found = if binary.starts_with(FATBIN_MAGIC) {
        of_fatbin(binary)
    } else {
        of_image(binary)
    };
    found.unwrap_or(Variables::Writable)
}

fn of_image(image: &[u8]) -> Option<Variables> {
    if image.starts_with(ELF_MAGIC) {
        of_cubin(image)
    } else {
        Some(of_ptx(image))
    }
}

fn of_cubin(cubin: &[u8]) -> Option<Variables> {
    let file = ElfFile64::<Endianness>::parse(cubin).ok()?;
    file.symbol_table()?;
    let mut variables = Variables::None;
    for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
        let Some(index) = symbol.section_index() else {
            continue;
        };
        let section = file.section_by_index(index).ok()?.name().ok()?;
        let found = match section {
            _ if is_immutable(symbol.name().ok()?) => Variables::None,
            _ if section.starts_with(".nv.global") => Variables::Writable,
            // The other banks hold parameters, literals and addresses.
            ".nv.constant3" => Variables::ReadOnly,
            _ => Variables::None,
        };
        variables = variables.max(found);
    }
    Some(variables)
}

/// The most that any image of a fatbin has. `None` if an image is compressed.
fn of_fatbin(fatbin: &[u8]) -> Option<Variables> {
    let start = usize::from(pod_read_unaligned::<u16>(fatbin.get(6..8)?));
    let mut entries = fatbin.get(start..)?.get(..length_at(fatbin, 8)?)?;
    let mut variables = None;
    while !entries.is_empty() {
        let header_bytes = pod_read_unaligned::<u32>(entries.get(4..8)?) as usize;
        let (header, rest) = entries.split_at_checked(header_bytes)?;
        let uncompressed_bytes = length_at(header, 0x38)?;
        if uncompressed_bytes != 0 {
            return None;
        }
        let image;
        (image, entries) = rest.split_at_checked(length_at(header, 8)?)?;
        variables = variables.max(Some(of_image(image)?));
    }
    variables
}

fn length_at(bytes: &[u8], at: usize) -> Option<usize> {
    usize::try_from(pod_read_unaligned::<u64>(bytes.get(at..at + 8)?)).ok()
}

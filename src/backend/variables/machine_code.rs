//! Finds the variables in a binary that CUDA loads.
//!
//! The symbols of a cubin do not say what is `const`, or what kernels write. So every object in
//! global memory counts as writable, unless it is known to be the compiler's or the toolkit's.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol};

use super::symbols::{is_function_name, is_immutable};
use super::{Variables, of_ptx};
use crate::backend::fatbin;

const ELF_MAGIC: &[u8] = b"\x7fELF";

/// The variables of a cubin, a fatbin or PTX.
pub(in crate::backend) fn of_cuda_binary(binary: &[u8]) -> Variables {
    let images = fatbin::images(binary).into_iter();
    let found = images.map(|image| image.and_then(of_image).unwrap_or(Variables::Writable));
    found.max().unwrap_or(Variables::Writable)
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
        let section = file.section_by_index(index).ok()?;
        let name = symbol.name().ok()?;
        let initial = || {
            let bytes = section.data_range(symbol.address(), symbol.size());
            bytes.ok()?.map(Vec::from)
        };
        let found = match section.name().ok()? {
            _ if is_immutable(name) || is_function_name(name, initial) => Variables::None,
            section if section.starts_with(".nv.global") => Variables::Writable,
            // Bank 3 holds the `__constant__` variables. The other banks hold
            // parameters, literals and addresses.
            ".nv.constant3" => Variables::ReadOnly,
            _ => Variables::None,
        };
        variables = variables.max(found);
    }
    Some(variables)
}

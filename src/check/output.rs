//! Tells whether a binary has been cut short.

use bytemuck::pod_read_unaligned;

/// Whether `binary` is empty, or is an ELF file or a fatbin that is shorter than its header says.
pub(crate) fn is_cut_short(binary: &[u8]) -> bool {
    minimum_length(binary).is_none_or(|minimum| minimum > binary.len() as u64)
}

/// The length that the header of `binary` implies. `None` if the header is incomplete or overflows.
fn minimum_length(binary: &[u8]) -> Option<u64> {
    let u16_at = |offset: usize| {
        let bytes = binary.get(offset..offset + 2)?;
        Some(u64::from(pod_read_unaligned::<u16>(bytes)))
    };
    let u64_at = |offset: usize| Some(pod_read_unaligned::<u64>(binary.get(offset..offset + 8)?));
    match binary {
        // A 64-bit, little-endian ELF file. Its header gives the start of each of two tables, the
        // size of an entry, and the number of entries.
        [0x7f, b'E', b'L', b'F', 2, 1, ..] => {
            let program_headers_end = u64_at(0x20)?.checked_add(u16_at(0x36)? * u16_at(0x38)?)?;
            let section_headers_end = u64_at(0x28)?.checked_add(u16_at(0x3a)? * u16_at(0x3c)?)?;
            Some(program_headers_end.max(section_headers_end))
        }
        // A fatbin.
        [0x50, 0xed, 0x55, 0xba, ..] => {
            let header_size = u16_at(6)?;
            let payload_size = u64_at(8)?;
            payload_size.checked_add(header_size)
        }
        _ => Some(1),
    }
}

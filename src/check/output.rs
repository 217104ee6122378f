//! Reads the little that is needed of what compilers write.

use alloc::string::String;
use alloc::vec::Vec;

use bytemuck::pod_read_unaligned;

/// Whether `binary` is empty, or shorter than the headers of an ELF file or a fatbin say.
pub(crate) fn is_cut_short(binary: &[u8]) -> bool {
    least_length(binary).is_none_or(|needed| needed > binary.len() as u64)
}

fn least_length(binary: &[u8]) -> Option<u64> {
    let short = |at: usize| {
        binary
            .get(at..at + 2)
            .map(|bytes| u64::from(pod_read_unaligned::<u16>(bytes)))
    };
    let long = |at: usize| binary.get(at..at + 8).map(pod_read_unaligned::<u64>);
    match binary {
        [0x7f, b'E', b'L', b'F', 2, 1, ..] => {
            let programs = long(0x20)?.checked_add(short(0x36)? * short(0x38)?)?;
            Some(programs.max(long(0x28)?.checked_add(short(0x3a)? * short(0x3c)?)?))
        }
        [0x50, 0xed, 0x55, 0xba, ..] => long(8)?.checked_add(short(6)?),
        _ => Some(1),
    }
}

/// The numbers in a C++ symbol, which spells the `unsigned long long` 42 as `Ly42E`.
pub(crate) fn template_arguments(symbol: &str) -> Vec<u64> {
    symbol
        .split("Ly")
        .skip(1)
        .filter_map(|rest| rest.split('E').next()?.parse().ok())
        .collect()
}

/// The numbers in the clashes that an OpenCL probe provokes. If `log` has other errors, they are
/// the result.
pub(crate) fn logged_answers(log: &str) -> Result<Vec<u64>, String> {
    let is_answer =
        |line: &&str| line.contains("error:") && line.contains("'struct devcopy_answer'");
    let rest: Vec<_> = log.lines().filter(|line| !is_answer(line)).collect();
    if rest.iter().any(|line| line.contains("error:")) {
        return Err(rest.join("\n"));
    }
    let lengths = log
        .lines()
        .filter(is_answer)
        .flat_map(|line| line.split(")[").skip(1));
    Ok(lengths
        .filter_map(|rest| rest.split(']').next()?.parse::<u64>().ok()?.checked_sub(1))
        .collect())
}

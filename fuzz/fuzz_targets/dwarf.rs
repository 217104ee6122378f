//! Checks the reader of DWARF. The input is the section `.debug_abbrev`, the word `INFO`, and the
//! section `.debug_info`.

#![no_main]

#[path = "common/described.rs"]
mod described;

use std::fmt::Write;

use devcopy::__import::Described;

/// The head of the kernel in `seeds/types.cu`.
const KERNEL: &str = ".visible .entry k(\n.param a,\n.param b,\n.param c\n)\n{\n}\n";

/// The section `name` as PTX spells it.
fn section(name: &str, bytes: &[u8]) -> String {
    let mut text = format!(".section {name}\n{{\n");
    let (words, rest) = bytes.as_chunks();
    for word in words {
        writeln!(text, ".b64 {}", u64::from_le_bytes(*word)).unwrap();
    }
    for byte in rest {
        writeln!(text, ".b8 {byte}").unwrap();
    }
    text + "}\n"
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(split) = bytes.windows(4).position(|word| word == b"INFO") else {
        return;
    };
    // The unit starts with its length, which few mutations would keep right.
    let unit = bytes.get(split + 8..).unwrap_or_default();
    let info = [&(unit.len() as u32).to_le_bytes(), unit].concat();
    let sections = section(".debug_abbrev", &bytes[..split]) + &section(".debug_info", &info);
    let described = Described::from_ptx(format!("{KERNEL}{sections}").as_bytes());
    described::checked(&described);

    // Damage to the DWARF can cost a kernel its types, and nothing else.
    let [kernel] = &described.kernels[..] else {
        panic!("the PTX has one kernel");
    };
    assert!(kernel.parameters.as_ref().is_none_or(|all| all.len() == 3));
});

//! Checks the readers of fatbins and cubins.

#![no_main]

use devcopy::Hooks;

const FATBIN_MAGIC: [u8; 4] = [0x50, 0xed, 0x55, 0xba];

/// A fatbin that holds only `image`.
fn fatbin(image: &[u8]) -> Vec<u8> {
    let bytes = image.len() as u64;
    let header = [0x0010_0001_ba55_ed50, 64 + bytes].map(u64::to_le_bytes);
    let entry = [64 << 32, bytes, 0, 0, 0, 0, 0, 0].map(u64::to_le_bytes);
    [header.as_flattened(), entry.as_flattened(), image].concat()
}

/// If a binary is cut short, so is its first half, provided that the half still shows the format.
fn check_half(binary: &[u8]) {
    const MAGIC_LEN: usize = 6;
    let half = &binary[..binary.len() / 2];
    if half.len() >= MAGIC_LEN && Hooks::is_cut_short(binary) {
        assert!(Hooks::is_cut_short(half));
    }
}

libfuzzer_sys::fuzz_target!(|binary: &[u8]| {
    check_half(binary);
    Hooks::is_optimised(binary);
    let read = |binary| {
        (
            Hooks::writes_variables(binary),
            Hooks::cooperative_kernels(binary),
        )
    };
    let found = read(binary);
    let images = Hooks::images(binary);
    assert!(images.iter().flatten().map(|it| it.len()).sum::<usize>() <= binary.len());

    // Code that cannot be read must count as code that writes variables.
    assert!(found.0 || !images.contains(&None));

    if !binary.starts_with(&FATBIN_MAGIC) {
        let whole = fatbin(binary);
        assert_eq!(Hooks::images(&whole), [Some(binary)]);
        assert_eq!(read(&whole), found);
        let cut = &whole[..whole.len() - 1];
        assert!(!Hooks::is_cut_short(&whole) && Hooks::is_cut_short(cut));
        assert!(Hooks::writes_variables(cut));
    }
});

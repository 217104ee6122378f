//! Checks the cache on disk. The input is the payload of a file whose checksum is valid.

#![no_main]

#[path = "common/types.rs"]
mod types;

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};

use devcopy::Hooks;

/// The store gives `payload` back, and refuses the file after any damage. `place` chooses a byte.
fn check_file(payload: &[u8], place: usize) {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("cache");
    let path = Hooks::cache_put(&folder, payload).unwrap();
    assert_eq!(Hooks::cache_get(&folder).as_deref(), Some(payload));

    let whole = fs::read(&path).unwrap();
    let place = place % whole.len();
    let mut flipped = whole.clone();
    flipped[place] ^= 1 << (place % 8);
    let longer = [&whole[..], &[0]].concat();
    for damaged in [&flipped, &whole[..place], &longer, payload] {
        fs::write(&path, damaged).unwrap();
        assert_eq!(Hooks::cache_get(&folder), None);
    }
}

libfuzzer_sys::fuzz_target!(|payload: &[u8]| {
    if let Some(encoded) = Hooks::recode_entry(payload) {
        assert!(encoded.len() <= payload.len());
        assert_eq!(Hooks::recode_entry(&encoded).as_ref(), Some(&encoded));
        assert_eq!(Hooks::recode_entry(&encoded[..encoded.len() - 1]), None);
    }
    if let Some((description, parameters)) = Hooks::entry_types(payload) {
        types::follow_all(&description, &parameters);
    }

    // Files are slow, so only one input in 64 goes through one.
    let mut hasher = DefaultHasher::new();
    payload.hash(&mut hasher);
    if hasher.finish().is_multiple_of(64) {
        check_file(payload, hasher.finish() as usize / 64);
    }
});

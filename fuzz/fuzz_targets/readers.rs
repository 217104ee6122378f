//! Checks everything that reads foreign input: sources, stored headers, binaries, and the reports
//! and logs of drivers.

#![no_main]

use std::sync::LazyLock;

use devcopy::fuzzing::{
    constant_names, errors_first, guessed_prototype, is_cut_short, logged_answers, parameter_names,
    reported_base,
};
use devcopy::{DevicePtr, DevicePtrMut, Dialect, Header, Stale};

type Signature<'a> = (DevicePtrMut<'a, (u8, f32)>, DevicePtr<'a, f32>, i32);

fn header() -> Header {
    Header::new(Dialect::Cuda).kernel::<Signature>("k")
}

static STORED: LazyLock<String> = LazyLock::new(|| header().to_string());

/// Whatever `source` holds, the guess must be one prototype with the signature's three parameters.
fn check_guess(source: &str) {
    let prototype = guessed_prototype::<Signature>(source, "k");
    let list = prototype
        .strip_prefix("__kernel void k(")
        .and_then(|rest| rest.strip_suffix(");\n"))
        .unwrap();
    let list = list.replace("DEVCOPY_TARGET(", "").replace(") *", " *");
    let is_expected = |letter: char| letter.is_ascii_alphanumeric() || "_ ,*".contains(letter);
    assert!(list.chars().all(is_expected), "{list}");
    let stars = list.split(',').map(|c_type| c_type.matches('*').count());
    assert!(stars.eq([1, 1, 0]), "{list}");

    let names = parameter_names(source, "k");
    assert!(names.iter().all(|name| source.contains(name)));
}

/// Inserts `text` into a stored header, after its first line. The header must then count as edited,
/// unless no line has changed.
fn check_insertion(position: usize, text: &str) {
    let second_line = STORED.find('\n').unwrap() + 1;
    let mut edited = STORED.clone();
    edited.insert_str(second_line + position % (STORED.len() - second_line), text);
    let is_same = edited.trim_end().lines().eq(STORED.lines());
    let expected = if is_same { Ok(()) } else { Err(Stale::Edited) };
    assert_eq!(header().verify(&edited), expected);
}

/// If a binary is cut short, so is its first half, provided that the half still shows the format.
fn check_binary(binary: &[u8]) {
    const MAGIC_LEN: usize = 6;
    let half = &binary[..binary.len() / 2];
    if half.len() >= MAGIC_LEN && is_cut_short(binary) {
        assert!(is_cut_short(half));
    }
}

/// Treats `text` as a type's name from a driver, and as a compiler's log.
fn check_reports(text: &str) {
    let base = reported_base(text);
    assert!(base.ends_with('*') || !base.split(' ').any(|word| word == "const"));
    let answers = logged_answers(&format!("error: 'struct devcopy_answer' {text}"));
    assert!(answers.len() <= text.matches(")[").count() + text.matches(", ").count());
    let words = |log: &str| log.split_whitespace().count();
    assert_eq!(words(&errors_first(text)), words(text));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_binary(bytes);
    let text = String::from_utf8_lossy(bytes);
    check_guess(&text);
    check_guess(&format!("kernel void k({text}) {{}}"));
    check_reports(&text);
    let is_name_letter = |letter: char| letter.is_alphanumeric() || "_$:".contains(letter);
    assert!(constant_names(&text).concat().chars().all(is_name_letter));
    assert!(text.contains("// kernel k = ") || header().verify(&text).is_err());
    if let Some((position, rest)) = bytes.split_first_chunk() {
        let position = u16::from_le_bytes(*position).into();
        check_insertion(position, &String::from_utf8_lossy(rest));
    }
});

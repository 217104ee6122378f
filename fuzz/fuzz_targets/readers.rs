//! Everything that reads foreign text: sources, stored headers, binaries, and what drivers report.

#![no_main]

use std::sync::LazyLock;

use devcopy::fuzzing::{
    guessed_prototype, is_cut_short, logged_answers, parameter_names, reported_base,
    template_arguments,
};
use devcopy::{DevicePtr, DevicePtrMut, Dialect, Header, Stale};

type Signature<'a> = (DevicePtrMut<'a, (u8, f32)>, DevicePtr<'a, f32>, i32);

fn header() -> Header {
    Header::new(Dialect::Cuda).kernel::<Signature>("k")
}

static STORED: LazyLock<String> = LazyLock::new(|| header().to_string());

/// Whatever a source holds, the guess is one prototype with the signature's parameters.
fn guess(source: &str) {
    let prototype = guessed_prototype::<Signature>(source, "k");
    let list = prototype
        .strip_prefix("__kernel void k(")
        .and_then(|rest| rest.strip_suffix(");\n"))
        .unwrap();
    let list = list.replace("DEVCOPY_TARGET(", "").replace(") *", " *");
    assert!(
        list.chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "_ ,*".contains(letter)),
        "{list}"
    );
    assert!(
        list.split(',')
            .map(|parameter| parameter.matches('*').count())
            .eq([1, 1, 0]),
        "{list}"
    );
    assert!(
        parameter_names(source, "ns::k<1>")
            .iter()
            .all(|name| source.contains(name))
    );
}

/// A stored file stays current after an insertion only if no line has changed.
fn edit(at: usize, text: &str) {
    let mut edited = STORED.clone();
    let first_line = STORED.find('\n').unwrap() + 1;
    edited.insert_str(first_line + at % (STORED.len() - first_line), text);
    let is_same = edited.trim_end().lines().eq(STORED.lines());
    assert_eq!(
        header().verify(&edited),
        if is_same { Ok(()) } else { Err(Stale::Edited) }
    );
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Less of a binary is never more whole, once enough is left to tell its format.
    let part = &bytes[..bytes.len() / 2];
    assert!(part.len() < 6 || !is_cut_short(bytes) || is_cut_short(part));

    let text = String::from_utf8_lossy(bytes);
    guess(&text);
    guess(&format!("kernel void k({text}) {{}}"));
    let base = reported_base(&text);
    assert!(base.ends_with('*') || !base.split(' ').any(|word| word == "const"));
    assert!(template_arguments(&text).len() <= text.matches("Ly").count());
    match logged_answers(&format!("error: 'struct devcopy_answer' {text}")) {
        Ok(numbers) => assert!(numbers.len() <= text.matches(")[").count()),
        Err(others) => assert!(others.contains("error:") && text.contains('\n')),
    }
    assert!(text.contains("// kernel k = ") || header().verify(&text).is_err());
    if let Some((at, rest)) = bytes.split_first_chunk() {
        edit(
            u16::from_le_bytes(*at).into(),
            &String::from_utf8_lossy(rest),
        );
    }
});

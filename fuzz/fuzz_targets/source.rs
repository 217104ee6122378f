//! Checks the readers of C text: the scanners of kernels, names and includes, and the check of a
//! stored header.

#![no_main]

#[path = "common/line_ends.rs"]
mod line_ends;

use std::fmt::Debug;
use std::sync::LazyLock;

use devcopy::{DevicePtr, DevicePtrMut, Dialect, Header, Hooks, Stale};
use line_ends::assert_ignores_line_ends;

type Signature<'a> = (DevicePtrMut<'a, (u8, f32)>, DevicePtr<'a, f32>, i32);

fn header() -> Header {
    Header::new(Dialect::Cuda).kernel::<Signature>("k")
}

static STORED: LazyLock<String> = LazyLock::new(|| header().to_string());

/// Whatever `source` holds, the guess must be one prototype with the signature's three parameters.
fn check_guess(source: &str) {
    let prototype = Hooks::guessed_prototype::<Signature>(source, "k");
    let list = prototype
        .strip_prefix("__kernel void k(")
        .and_then(|rest| rest.strip_suffix(");\n"))
        .unwrap();
    let list = list.replace("DEVCOPY_TARGET(", "").replace(") *", " *");
    let is_expected = |letter: char| letter.is_ascii_alphanumeric() || "_ ,*".contains(letter);
    assert!(list.chars().all(is_expected), "{list}");
    let stars = list.split(',').map(|c_type| c_type.matches('*').count());
    assert!(stars.eq([1, 1, 0]), "{list}");

    let names = Hooks::parameter_names(source, "k");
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

/// Asserts that neither a byte order mark nor the style of line ends changes what `read` finds.
#[track_caller]
fn assert_ignores_editor<T: Debug + PartialEq>(text: &str, read: impl Fn(&str) -> T) {
    assert_ignores_line_ends(text, &read);
    assert_eq!(read(text), read(&format!("\u{feff}{text}")));
}

/// No text can hide a later include from the scanner, and redirecting includes moves no line.
fn check_includes(text: &str) {
    let names = Hooks::included_names(&format!("{text}\n\n#include <last.h>\n"));
    assert!(names.is_none_or(|names| names.contains(&"last.h".into())));
    assert_eq!(
        Hooks::redirect(text, "a").lines().count(),
        text.lines().count()
    );

    // Where many directives overlap, the scanner gives up at a point that depends on the length.
    let may_overlap = text.contains('*') && text.matches(['#', '%']).count() > 4;
    if !may_overlap {
        assert_ignores_editor(text, Hooks::included_names);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    check_guess(&text);
    check_guess(&format!("kernel void k({text}) {{}}"));
    check_includes(&text);
    let is_name_letter = |letter: char| letter.is_alphanumeric() || "_$:".contains(letter);
    assert!(
        Hooks::constant_names(&text)
            .concat()
            .chars()
            .all(is_name_letter)
    );
    assert_ignores_editor(&text, |text| Hooks::parameter_names(text, "k"));
    assert_ignores_editor(&text, Hooks::constant_names);
    assert_ignores_editor(&text, Hooks::longest_expression);

    assert!(text.contains("// kernel k = ") || header().verify(&text).is_err());
    if let Some((position, rest)) = bytes.split_first_chunk() {
        let position = u16::from_le_bytes(*position).into();
        check_insertion(position, &String::from_utf8_lossy(rest));
    }
});

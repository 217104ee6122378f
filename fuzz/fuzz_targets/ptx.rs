//! Checks every reader of PTX, including that of OpenCL's metadata.

#![no_main]

#[path = "common/described.rs"]
mod described;
#[path = "common/line_ends.rs"]
mod line_ends;

use devcopy::__import::Described;
use devcopy::Hooks;
use line_ends::assert_ignores_line_ends;

/// What the readers that work on tokens find in `ptx`.
fn facts(ptx: &str) -> String {
    let bytes = ptx.as_bytes();
    let tiles = Hooks::tiles(bytes);
    let waiting = Hooks::waiting_kernels(bytes);
    let cooperative = Hooks::cooperative_kernels(bytes);
    let internal = Hooks::internal_variables(bytes);
    let mut symbols = (tiles.keys().chain(tiles.values().flatten()))
        .chain(&waiting)
        .chain(&cooperative)
        .chain(&internal);
    assert!(symbols.all(|symbol| ptx.contains(symbol)));
    let writes = Hooks::writes_variables(bytes);
    format!("{tiles:?} {waiting:?} {cooperative:?} {internal:?} {writes}")
}

/// The widened PTX, which must have the lines of the original.
fn widened(ptx: &str) -> Option<String> {
    let widened = String::from_utf8(Hooks::mend(ptx.as_bytes())?).unwrap();
    assert_eq!(widened.lines().count(), ptx.lines().count());
    Some(widened.replace('\r', ""))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The line feed keeps the text from being taken for a cubin.
    let ptx = format!("\n{}", String::from_utf8_lossy(bytes));
    assert_ignores_line_ends(&ptx, facts);
    assert_ignores_line_ends(&ptx, widened);
    assert_ignores_line_ends(&ptx, Hooks::declared_prototypes);
    assert_ignores_line_ends(&ptx, |ptx| {
        described::checked(&Described::from_ptx(ptx.as_bytes()))
    });
    assert_eq!(
        facts(&ptx),
        facts(&format!("// trap; .entry a() {{ {ptx}\0"))
    );
});

//! Checks the rewriter of types' device code. The input is both a type's code and a kernel.

#![no_main]

#[path = "common/line_ends.rs"]
mod line_ends;

use devcopy::layout::Layout;
use devcopy::{DeviceCopy, DevicePtr, Hooks};

#[derive(DeviceCopy)]
#[device_copy(code = "float Self::f(const Self *self) { return self->x; }")]
#[repr(C)]
struct A {
    x: f32,
}

#[derive(DeviceCopy)]
#[device_copy(code = "int Self::f(const Self *self) { return 1; }")]
#[repr(C)]
struct Unit;

#[derive(DeviceCopy)]
#[repr(u32)]
#[expect(dead_code, reason = "only the layout is used")]
enum Choice {
    V { a: A },
    W,
}

/// Has each kind of member that a path to a method can lead through.
#[derive(DeviceCopy)]
#[repr(C)]
struct Owner<T: DeviceCopy, const N: usize> {
    a: A,
    b: [A; N],
    c: Choice,
    p: DevicePtr<'static, A>,
    t: T,
    u: [[Unit; 2]; 2],
}

type Functor = Owner<[f32; 3], 2>;

/// The kernel `source` after the code that it calls, if the functor has `code`.
fn link(code: &str, source: &str) -> String {
    // SAFETY: the result is an owned string, and nothing else keeps the reference.
    let code = unsafe { &*std::ptr::from_ref(code) };
    let layout = Layout::of::<Functor>(Functor::LAYOUT.kind()).with_code(code, &[], &[]);
    // SAFETY: as above.
    Hooks::with_device_code(unsafe { &*std::ptr::from_ref(&layout) }, source)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    const CALL: &str = "DEVCOPY_FUNCTOR(self); self.f();\n";
    let as_code = |text: &str| link(text, CALL).replace('\r', "");
    line_ends::assert_ignores_line_ends(text, as_code);
    if !text.starts_with('\u{feff}') {
        assert_eq!(as_code(text), as_code(&format!("\u{feff}{text}")));
    }

    // Errors must name the lines that the user has written.
    let kernel = format!("{CALL}{text}");
    let linked = link("", &kernel);
    let (_, rewritten) = linked.split_once("#line 1 \"source\"\n").unwrap();
    assert_eq!(
        rewritten.matches('\n').count(),
        kernel.matches('\n').count()
    );

    // A kernel that refers to no code gets none.
    if !text.contains("::") && !text.contains("DEVCOPY_FUNCTOR") {
        assert_eq!(link("", text), text);
    }
});

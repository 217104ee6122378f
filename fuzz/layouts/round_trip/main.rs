//! The second half of the round trip from Rust to C to Rust: compares the types that
//! `devcopy-import` has written with the random types that the C was made from.
//!
//! Both must have the same size, the same alignment, and the same numbers at the same offsets. The
//! device and NVRTC must also accept each imported signature.

mod outline;

use std::collections::HashSet;

use devcopy::layout::{Kind, Layout};
use devcopy::{Compiler, Context, DeviceCopy, Dialect, Options};

/// A signature that the importer has written, and the outline of the type that it was made from.
struct Entry {
    name: fn() -> &'static str,
    signature: &'static Layout,
    original: &'static str,
}

/// The dialect, the source and the options of one imported file.
type Module = (Dialect, &'static str, fn() -> Options);

#[allow(dead_code, reason = "without an export, the table is empty")]
const fn entry<A: DeviceCopy>(original: &'static str) -> Entry {
    Entry {
        name: std::any::type_name::<A>,
        signature: A::LAYOUT,
        original,
    }
}

#[allow(unused_macros, reason = "without an export, the table is empty")]
macro_rules! module {
    ($name:ident, $dialect:ident) => {
        (
            Dialect::$dialect,
            imported::$name::SOURCE,
            imported::$name::Kernels::options,
        )
    };
}

include!(env!("ROUND_TRIP_TABLE"));

/// One line of an outline: a start, an end and a class.
type Part<'a> = (usize, usize, &'a str);

fn parts(outline: &str) -> HashSet<Part<'_>> {
    let lines = outline
        .lines()
        .skip(1)
        .map(|line| Vec::from_iter(line.split(' ')));
    let parts = lines.map(|words| {
        (
            words[0].parse().unwrap(),
            words[1].parse().unwrap(),
            words[2],
        )
    });
    parts.collect()
}

/// Whether each number of `own` is in `other`, or lies within a part there of one of `classes`.
fn are_found(own: &HashSet<Part<'_>>, other: &HashSet<Part<'_>>, classes: &[&str]) -> bool {
    let mut numbers = own
        .iter()
        .filter(|it| !["ignored", "opaque", "union"].contains(&it.2));
    numbers.all(|number| {
        let holds = |it: &Part<'_>| it.0 <= number.0 && number.1 <= it.1 && classes.contains(&it.2);
        other.contains(number) || other.iter().any(holds)
    })
}

/// The type that the one parameter of `signature` points to. The view holds that pointer.
fn target(signature: &'static Layout) -> &'static Layout {
    match signature.kind() {
        Kind::Struct { fields, .. } => target(fields[0].layout),
        Kind::Pointer { target, .. } => target(),
        other => panic!("{other:?} is no view"),
    }
}

fn main() -> Result<(), devcopy::Error> {
    assert!(!TYPES.is_empty(), "run this with scripts/layouts import");
    let mut exact = 0;
    for Entry {
        name,
        signature,
        original,
    } in TYPES
    {
        let name = name();
        let imported = &outline::outline(target(signature));
        let (before, after) = (parts(original), parts(imported));
        // A union's shorter variants have methods, and an ignored field comes back as numbers.
        let agree = original.lines().next() == imported.lines().next()
            && are_found(&before, &after, &["opaque", "union"])
            && are_found(&after, &before, &["ignored"]);
        assert!(agree, "{name} was\n{original}and is\n{imported}");
        exact += usize::from(are_found(&before, &after, &[]));
    }

    let compilers = [Context::new()?.compiler(), Compiler::cuda(80)?];
    for (dialect, source, options) in MODULES {
        let compiler = compilers.iter().find(|it| it.dialect() == *dialect);
        let compiler = compiler.expect("the device is one of OpenCL");
        // The options name all the kernels, and so all are checked beside this one.
        let keyword = if *dialect == Dialect::Cuda {
            "__global__"
        } else {
            "kernel"
        };
        let source = format!("{source}\n{keyword} void first(int value) {{}}");
        compiler.check_kernel::<(i32,)>(&source, "first", &options())?;
    }
    println!(
        "{} imported types, half from each dialect, have their first layouts. {exact} have a field \
         for each number, and the others reach some through methods.",
        TYPES.len()
    );
    Ok(())
}

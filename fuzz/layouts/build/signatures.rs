//! Writes the source that the program in `twins/` includes.

use crate::rust;
use crate::signature::{self, Record};

pub fn source(seed: u64, cases: usize) -> String {
    let mut source = String::new();
    let mut checks = String::new();
    for signature in signature::choose(seed, cases) {
        source += &rust::definitions(&signature);
        source.extend(rust::records(&signature).into_iter().map(assertion));
        let root = &signature.records.last().unwrap().name;
        checks += &format!("Checks::of::<Args{}, {root}>(),\n", signature.number);
    }
    source += &format!("pub const SEED: u64 = {seed};\n");
    source += &format!("pub const CASES: usize = {cases};\n");
    source + &format!("pub static CHECKS: &[Checks] = &[\n{checks}];\n")
}

/// Has rustc confirm the layout that the generator has worked out.
fn assertion(record: &Record) -> String {
    let Record {
        name, size, align, ..
    } = record;
    let mut facts = format!("size_of::<{name}>() == {size} && align_of::<{name}>() == {align}");
    for field in &record.fields {
        facts += &format!(" && offset_of!({name}, {}) == {}", field.name, field.offset);
    }
    format!("const _: () = assert!({facts});\n")
}

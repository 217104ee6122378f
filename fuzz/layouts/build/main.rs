//! Generates random types as Rust source.
//!
//! The variable `LAYOUTS` gives their number, and `SEED` seeds the generator. The types come in
//! batches, and one kernel reads all the types of a batch. `TWINS` gives the number of cases for
//! the program in `twins/`, which has types of its own. `EXPORTED` names the folder that the
//! program in `round_trip/` is built from.

mod emit;
#[path = "../twins/rust.rs"]
mod rust;
mod shape;
#[path = "../twins/signature.rs"]
#[allow(dead_code, reason = "only the program writes C")]
mod signature;
mod signatures;

use std::path::Path;
use std::{env, fs};

const BATCH_SIZE: usize = 50;

/// Reads a number from an environment variable.
fn number(variable: &str, default: usize) -> usize {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var(variable).map_or(default, |text| {
        text.parse()
            .unwrap_or_else(|_| panic!("{variable} is no number"))
    })
}

fn write(file: &str, source: &str) {
    let path = Path::new(&env::var_os("OUT_DIR").unwrap()).join(file);
    fs::write(path, source).unwrap();
}

fn main() {
    let count = number("LAYOUTS", BATCH_SIZE);
    let seed = number("SEED", 1);
    let mut rng = fastrand::Rng::with_seed(seed as u64);
    let mut source = String::new();
    let mut checks = String::new();
    let mut exports = String::new();
    for first in (0..count).step_by(BATCH_SIZE) {
        let shapes = shape::batch(&mut rng, first..count.min(first + BATCH_SIZE));
        let items = emit::batch(&shapes);
        source += &format!("mod batch{first} {{\nuse crate::prelude::*;\n{items}}}\n");
        checks += &format!("batch{first}::check, ");
        exports += &format!("batch{first}::export, ");
    }
    source += &format!("pub const SEED: u64 = {seed};\n");
    source += &format!("pub const BATCHES: &[fn(&mut crate::Run)] = &[{checks}];\n");
    source += &format!("pub const EXPORTS: &[fn(&mut crate::Export)] = &[{exports}];\n");
    write("generated.rs", &source);

    let cases = number("TWINS", signature::BATCH_SIZE);
    write("signatures.rs", &signatures::source(seed as u64, cases));

    write(
        "no_table.rs",
        "const TYPES: &[Entry] = &[]; const MODULES: &[Module] = &[];",
    );
    println!("cargo::rerun-if-env-changed=EXPORTED");
    let table = match env::var("EXPORTED") {
        Ok(folder) => format!("{folder}/table.rs"),
        Err(_) => format!("{}/no_table.rs", env::var("OUT_DIR").unwrap()),
    };
    println!("cargo::rustc-env=ROUND_TRIP_TABLE={table}");
}

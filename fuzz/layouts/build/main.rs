//! Writes `LAYOUTS` random types from `SEED` as Rust source, in batches that each take one kernel.

mod emit;
mod shape;

use std::path::Path;
use std::{env, fs};

const BATCH: usize = 50;

fn number(variable: &str, default: usize) -> usize {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var(variable).map_or(default, |text| {
        text.parse()
            .unwrap_or_else(|_| panic!("{variable} is no number"))
    })
}

fn main() {
    let count = number("LAYOUTS", BATCH);
    let seed = number("SEED", 1);
    let mut rng = fastrand::Rng::with_seed(seed as u64);
    let mut source = String::new();
    let mut calls = String::new();
    for first in (0..count).step_by(BATCH) {
        let shapes = shape::batch(&mut rng, first..count.min(first + BATCH));
        source += &format!(
            "mod batch{first} {{\nuse crate::prelude::*;\n{}}}\n",
            emit::batch(&shapes)
        );
        calls += &format!("batch{first}::check, ");
    }
    source += &format!(
        "pub const SEED: u64 = {seed};\npub const BATCHES: &[fn(&mut crate::Run)] = &[{calls}];\n"
    );
    fs::write(
        Path::new(&env::var_os("OUT_DIR").unwrap()).join("generated.rs"),
        source,
    )
    .unwrap();
}

//! Times kernels that are written in Rust against the same algorithms in hand-written CUDA.
//!
//! `traced FOLDER [SECTION...]` runs on the CUDA device that `DEVCOPY_DEVICE` names, and writes
//! `traced.json` to the folder. A section that fails does not stop the others.

mod cg;
mod collatz;
mod hand;
mod layers;

#[path = "../../../../examples"]
mod examples {
    pub mod cg {
        pub mod kernels;
        pub mod matrix;
        pub mod solver;
    }
    pub mod layers {
        pub mod kernels;
    }
}

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use devcopy::Context;
use devcopy_bench::{Report, Result, choose};

type Section = fn(&Context, &mut Report) -> Result;

const SECTIONS: &[(&str, Section)] = &[
    ("collatz", collatz::run),
    ("softmax", layers::softmax),
    ("layer_norm", layers::layer_norm),
    ("cg_small", cg::small),
    ("cg_large", cg::large),
];

fn main() -> Result {
    let mut arguments = std::env::args().skip(1);
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    let usage = || format!("usage: traced FOLDER [{}]...", names.join("|"));
    let folder = PathBuf::from(arguments.next().ok_or_else(usage)?);
    let chosen = choose(SECTIONS, &Vec::from_iter(arguments)).ok_or_else(usage)?;
    let context = Context::new()?;
    let device = context.device().to_string();
    println!("{device}");
    let mut report = Report::default();
    let mut failed = Vec::new();
    for (name, run) in chosen {
        let outcome = catch_unwind(AssertUnwindSafe(|| run(&context, &mut report)));
        if let Err(error) = outcome.unwrap_or_else(|_| Err("it panicked".into())) {
            eprintln!("{name} failed: {error}");
            failed.push(*name);
        }
    }
    fs::create_dir_all(&folder)?;
    let json = report.to_json(&device).to_string();
    fs::write(folder.join("traced.json"), json)?;
    if failed.is_empty() {
        Ok(())
    } else {
        Err(format!("these sections failed: {}", failed.join(", ")).into())
    }
}

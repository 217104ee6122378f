//! Times what a framework builds on: composed functors, N-dimensional views and the kernel cache.
//!
//! `frameworks FOLDER [SECTION...]` runs on the device that `DEVCOPY_DEVICE` names, and writes
//! `frameworks.json` to the folder. The sections `dynamics` and `stream` need CUDA.

mod cache;
mod copies;
mod dynamics;
mod hand;
mod stream;

#[path = "../../../../examples/molecular_dynamics"]
mod example {
    pub mod cells;
    #[path = "../solver/framework.rs"]
    pub mod framework;
    pub mod integrator;
    pub mod law;
    pub mod simulation;
    pub mod space;
}

use std::fs;
use std::path::PathBuf;

use devcopy::Context;
use devcopy_bench::{Report, Result, choose};

type Section = fn(&Context, &mut Report) -> Result;

const SECTIONS: &[(&str, Section)] = &[
    ("cache", cache::run),
    ("copies", copies::run),
    ("dynamics", dynamics::run),
    ("stream", stream::run),
];

fn main() -> Result {
    let mut arguments = std::env::args().skip(1);
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    let usage = || format!("usage: frameworks FOLDER [{}]...", names.join("|"));
    let folder = PathBuf::from(arguments.next().ok_or_else(usage)?);
    let chosen = choose(SECTIONS, &Vec::from_iter(arguments)).ok_or_else(usage)?;
    let context = Context::new()?;
    let device = context.device().to_string();
    println!("{device}");
    let mut report = Report::default();
    for (_, run) in chosen {
        run(&context, &mut report)?;
    }
    fs::create_dir_all(&folder)?;
    let json = report.to_json(&device).to_string();
    Ok(fs::write(folder.join("frameworks.json"), json)?)
}

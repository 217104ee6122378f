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
use devcopy_bench::{Report, Result};

type Section = fn(&Context, &mut Report) -> Result;

const SECTIONS: &[(&str, Section)] = &[
    ("cache", cache::run),
    ("copies", copies::run),
    ("dynamics", dynamics::run),
    ("stream", stream::run),
];

fn main() -> Result {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("name a folder for the results")?);
    let mut wanted: Vec<_> = arguments.collect();
    if wanted.is_empty() {
        wanted.extend(SECTIONS.iter().map(|(name, _)| name.to_string()));
    }
    let context = Context::new()?;
    let device = context.device().to_string();
    println!("{device}");
    let mut report = Report::default();
    for name in wanted {
        let section = SECTIONS.iter().find(|(known, _)| *known == name);
        let (_, run) = section.ok_or(format!("there is no section `{name}`"))?;
        run(&context, &mut report)?;
    }
    fs::create_dir_all(&folder)?;
    let json = report.to_json(&device).to_string();
    Ok(fs::write(folder.join("frameworks.json"), json)?)
}

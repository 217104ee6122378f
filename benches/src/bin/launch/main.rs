//! What a launch costs, beside the raw driver and other crates.
//!
//! `launch FOLDER [SECTION...]` runs on the device that `DEVCOPY_DEVICE` names, and writes
//! `launch.json` to the folder.

mod kernels;
mod latency;
mod loops;
mod offsets;
mod packing;
mod peers;
mod prepared;
mod threads;
mod views;

use std::fs;
use std::path::PathBuf;

use devcopy::Context;
use devcopy_bench::{Report, Result, choose};

type Section = fn(&Context, &mut Report) -> Result;

const SECTIONS: &[(&str, Section)] = &[
    ("latency", latency::run),
    ("rereading", latency::rereading),
    ("views", views::run),
    ("threads", threads::own_share),
    ("queues", threads::queues),
    ("dependent", loops::dependent),
    ("runs", loops::runs),
    ("shapes", loops::shapes),
    ("replay", prepared::replay),
    ("resident", prepared::resident),
    ("offsets", kernels::offsets),
    ("adam", kernels::adam),
    ("transfers", kernels::transfers),
    ("packing", packing::run),
];

fn main() -> Result {
    let mut arguments = std::env::args().skip(1);
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    let usage = || format!("usage: launch FOLDER [{}]...", names.join("|"));
    let folder = PathBuf::from(arguments.next().ok_or_else(usage)?);
    let wanted: Vec<_> = arguments.collect();
    let chosen = choose(SECTIONS, &wanted).ok_or_else(usage)?;
    fs::create_dir_all(&folder)?;

    let context = Context::new()?;
    let mut report = Report::default();
    let device = format!("{} [{}]", context.device(), context.device().platform());
    println!("{device}");
    for (done, (name, section)) in chosen.iter().enumerate() {
        eprintln!("[{}/{}] {name}", done + 1, chosen.len());
        section(&context, &mut report)?;
    }
    fs::write(
        folder.join("launch.json"),
        format!("{:#}\n", report.to_json(&device)),
    )?;
    Ok(())
}

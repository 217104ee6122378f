//! Draws the plots of `docs/performance.md` from the tables on that page.
//!
//! `plots FOLDER` reads `performance.md` in the folder, and writes `overview.svg` and `launch.svg`
//! beside it. It has no dependencies, so `scripts/plots` builds it with rustc alone.

mod launch;
mod overview;
mod svg;
mod table;

use std::path::PathBuf;
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let folder = PathBuf::from(env::args().nth(1).ok_or("usage: plots FOLDER")?);
    let page = fs::read_to_string(folder.join("performance.md"))?;
    fs::write(folder.join("overview.svg"), overview::draw(&page)?)?;
    fs::write(folder.join("launch.svg"), launch::draw(&page)?)?;
    Ok(())
}

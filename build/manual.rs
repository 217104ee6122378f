//! Prepares the manual for rustdoc, which shows each page as a module of `devcopy::manual`.
//!
//! The pages in `docs/` link to each other by file name, so that they can be read in a checkout.
//! rustdoc needs the path of a module instead, and it copies no images.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Writes each page, and the table of contents, to Cargo's `OUT_DIR`.
pub fn write_pages() -> io::Result<()> {
    println!("cargo::rerun-if-changed=docs");
    println!("cargo::rerun-if-changed=README.md");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    for entry in fs::read_dir("docs")? {
        let file = entry?.file_name();
        let file = file.to_string_lossy();
        if file.ends_with(".md") {
            let page = fs::read_to_string(Path::new("docs").join(&*file))?;
            fs::write(out.join(file.replace('-', "_")), for_rustdoc(page.lines())?)?;
        }
    }

    // The contents are the tables of the README's section "Manual".
    let readme = fs::read_to_string("README.md")?.replace("](docs/", "](");
    let tables = readme
        .lines()
        .skip_while(|&line| line != "## Manual")
        .skip_while(|line| !line.starts_with('|'))
        .take_while(|line| !line.starts_with('#'));
    let title = ["The manual, with one topic on each page.", ""];
    let contents = for_rustdoc(title.into_iter().chain(tables))?;
    fs::write(out.join("contents.md"), contents)
}

/// Joins `lines`, with each plot pasted in and each link to a page rewritten.
fn for_rustdoc<'a>(lines: impl Iterator<Item = &'a str>) -> io::Result<String> {
    let mut text = String::new();
    for line in lines {
        if let Some((_, plot)) = line.strip_prefix("![").and_then(|it| it.split_once("](")) {
            text += "<div>\n";
            text += &fs::read_to_string(Path::new("docs").join(plot.trim_end_matches(')')))?;
            text += "</div>";
        } else {
            text.extend(line.split_inclusive(')').map(with_module_link));
        }
        text.push('\n');
    }
    Ok(text)
}

/// Turns a `](nd-views.md#copies)` at the end of `text` into `](crate::manual::nd_views#copies)`.
fn with_module_link(text: &str) -> String {
    let rewritten = || {
        let (before, target) = text.rsplit_once("](")?;
        let (page, anchor) = target.split_once(".md")?;
        let module = page.replace('-', "_");
        Some(format!("{before}](crate::manual::{module}{anchor}"))
    };
    rewritten().unwrap_or_else(|| text.into())
}

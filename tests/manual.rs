//! Keeps the manual whole: its links lead somewhere, and its lists leave nothing out.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Cargo runs tests in the package's folder.
fn files(pattern: &str) -> Vec<PathBuf> {
    let files: Vec<_> = glob::glob(pattern).unwrap().map(Result::unwrap).collect();
    assert!(!files.is_empty(), "no file matches {pattern}");
    files
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

/// The Markdown of `page`, without its samples.
fn prose(page: &Path) -> String {
    read(page).split("```").step_by(2).collect()
}

/// Each stretch of `text` that follows `start`, up to the next `end`.
fn between<'a>(text: &'a str, start: &'a str, end: char) -> impl Iterator<Item = &'a str> {
    let rests = text.split(start).skip(1);
    rests.filter_map(move |rest| Some(rest.split_once(end)?.0))
}

fn anchors(page: &Path) -> Vec<String> {
    let is_kept = |letter: char| letter.is_alphanumeric() || " -_".contains(letter);
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase();
        words.replace(|it| !is_kept(it), "").replace(' ', "-")
    };
    between(&prose(page), "\n#", '\n').map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in [files("*.md"), files("docs/*.md")].concat() {
        for link in between(&prose(&page), "](", ')') {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                file => page.with_file_name(file),
            };
            // The API docs hold the pages, but no file outside their folder.
            let exists = target.exists() && !file.starts_with("..");
            if !exists || !anchor.is_empty() && !anchors(&target).contains(&anchor.into()) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_page_is_in_the_contents_and_the_api_docs() {
    let readme = read("README.md");
    let modules = read("src/manual.rs");
    for page in files("docs/*.md") {
        let name = page.file_stem().unwrap().to_str().unwrap();
        let row = format!("](docs/{name}.md) |");
        assert!(readme.contains(&row), "README.md lacks {name}");
        let module = format!(" {},", name.replace('-', "_"));
        assert!(modules.contains(&module), "src/manual.rs lacks {name}");
    }
}

#[test]
fn every_feature_is_listed() {
    let page = read("docs/configuration.md");
    let manifest = read("Cargo.toml");
    let features: Vec<_> = (manifest.lines())
        .skip_while(|&line| line != "[features]")
        .take_while(|line| !line.is_empty())
        .filter_map(|line| Some(line.split_once(" = [")?.0))
        .filter(|&name| name != "default" && !name.starts_with("__"))
        .collect();
    assert!(features.contains(&"cuda"));
    for feature in features {
        assert!(page.contains(&format!("`{feature}`")), "{feature}");
    }
}

#[test]
fn the_variables_that_are_listed_are_those_that_are_read() {
    let source: String = files("src/**/*.rs").iter().map(read).collect();
    let read_by_the_crate: BTreeSet<_> = ["var_os(\"DEVCOPY_", "variable(\"DEVCOPY_"]
        .into_iter()
        .flat_map(|call| between(&source, call, '"'))
        .collect();
    let page = read("docs/configuration.md");
    let listed: BTreeSet<_> = between(&page, "| `DEVCOPY_", '`').collect();
    assert!(listed.contains("DEVICE"));
    assert_eq!(listed, read_by_the_crate);
}

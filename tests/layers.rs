//! Holds the layers of the library: a module may name only the layers below its own.
//!
//! A path must name the layer that defines an item, because a re-export such as `crate::Buffer`
//! would hide where the item lives. Code under `#[cfg(test)]` is exempt, and so are links in docs.

use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// From the lowest to the highest.
const LAYERS: &[&str] = &[
    "layout",
    "pack",
    "vector",
    "foreign",
    "declare",
    "error",
    "check",
    "backend",
    "runtime::observe",
    "runtime::device",
    "runtime::ordering",
    "runtime::allocation",
    "runtime::submission",
    "runtime::context",
    "runtime::memory",
    "runtime::queue",
    "runtime::program",
    "runtime::kernel",
    "runtime::nd",
    "runtime::replay",
    "runtime::image",
    "runtime::interop",
    // The runtime's own list of re-exports, which is only for the layers above it.
    "runtime",
    "trace",
    "__import",
];

/// The folders that are compiled only for tests.
const TEST_MODULES: &[&str] = &["backend::host", "runtime::tests"];

/// A path from the root of the crate.
type ItemPath = Vec<String>;

fn lies_in(path: &[String], module: &str) -> bool {
    let module: Vec<_> = module.split("::").map(String::from).collect();
    path.starts_with(&module)
}

fn layer_of(path: &[String]) -> Option<usize> {
    LAYERS.iter().position(|layer| lies_in(path, layer))
}

/// The paths in `source`, which is the text of `module`, that name a higher layer or no layer.
fn upward_paths(module: &[String], source: &str) -> Vec<String> {
    let own = layer_of(module).unwrap_or_else(|| panic!("{module:?} lies in no layer"));
    let tokens: TokenStream = source.parse().expect("the source is Rust");
    let mut paths = Vec::new();
    collect_paths(module, tokens, &mut paths);
    paths.retain(|path| layer_of(path).is_none_or(|layer| layer > own));
    paths.iter().map(|path| path.join("::")).collect()
}

/// Adds each path that starts with `crate` or `super`.
fn collect_paths(module: &[String], tokens: TokenStream, paths: &mut Vec<ItemPath>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut rest = &tokens[..];
    while let [first, after @ ..] = rest {
        rest = match (first.to_string().as_str(), after) {
            ("#", [TokenTree::Group(attribute), item @ ..]) if is_for_tests(attribute) => {
                skip_item(item)
            }
            // `$crate` in an exported macro is a path in the user's code.
            ("$", [_, rest @ ..]) => rest,
            ("mod", [name, TokenTree::Group(body), rest @ ..]) => {
                let inner = [module, &[name.to_string()]].concat();
                collect_paths(&inner, body.stream(), paths);
                rest
            }
            ("crate" | "super", [colon, ..]) if colon.to_string() == ":" => {
                read_path(module.to_vec(), rest, paths)
            }
            _ => {
                if let TokenTree::Group(group) = first {
                    collect_paths(module, group.stream(), paths);
                }
                after
            }
        };
    }
}

fn is_for_tests(attribute: &Group) -> bool {
    let text = attribute.stream().to_string().replace(' ', "");
    text == "cfg(test)" || text.starts_with("cfg(all(test,")
}

/// The tokens after the item that `tokens` start with.
fn skip_item(tokens: &[TokenTree]) -> &[TokenTree] {
    let ends_item = |token: &TokenTree| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        token => matches!(token.to_string().as_str(), ";" | ","),
    };
    let last = tokens.iter().position(ends_item);
    last.map_or(&[], |last| &tokens[last + 1..])
}

/// Adds the path that `tokens` start with, or each path of a `use` tree, and returns the other
/// tokens.
fn read_path<'a>(
    mut path: ItemPath,
    tokens: &'a [TokenTree],
    paths: &mut Vec<ItemPath>,
) -> &'a [TokenTree] {
    let (first, rest) = tokens.split_first().expect("a path has a segment");
    match (first, first.to_string().as_str()) {
        (TokenTree::Group(list), _) => {
            let list: Vec<_> = list.stream().into_iter().collect();
            let branches = list.split(|token| token.to_string() == ",");
            for branch in branches.filter(|branch| !branch.is_empty()) {
                read_path(path.clone(), branch, paths);
            }
            return rest;
        }
        (_, "crate") => path.clear(),
        (_, "super") => drop(path.pop()),
        (_, segment) => path.push(segment.into()),
    }
    match rest {
        [a, b, next @ ..] if format!("{a}{b}") == "::" => read_path(path, next, paths),
        _ => {
            paths.push(path);
            rest
        }
    }
}

/// The module that the file at `relative`, below `src`, holds.
fn module_of(relative: &Path) -> ItemPath {
    let without_extension = relative.with_extension("");
    let segments = without_extension.iter().map(|name| name.to_string_lossy());
    segments
        .filter(|name| name != "mod")
        .map(String::from)
        .collect()
}

#[test]
fn no_module_imports_a_higher_layer() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let pattern = format!("{}/**/*.rs", glob::Pattern::escape(&root.to_string_lossy()));
    let mut faults = Vec::new();
    let mut layers_seen = vec![false; LAYERS.len()];
    for file in glob::glob(&pattern).unwrap().map(Result::unwrap) {
        let relative = file.strip_prefix(&root).unwrap();
        let module = module_of(relative);
        // These two files belong to no layer. They only list the modules and the manual's pages.
        let is_list = module == ["lib"] || module == ["manual"];
        if is_list || TEST_MODULES.iter().any(|tests| lies_in(&module, tests)) {
            continue;
        }
        for path in upward_paths(&module, &fs::read_to_string(&file).unwrap()) {
            faults.push(format!("{} names crate::{path}", relative.display()));
        }
        layers_seen[layer_of(&module).unwrap()] = true;
    }
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
    assert!(!layers_seen.contains(&false), "a layer has no source file");
}

#[test]
fn every_way_to_name_a_higher_layer_is_found() {
    let module = module_of(Path::new("runtime/allocation/heap.rs"));
    let source = "
        use crate::runtime::{ordering::Stream, queue::{Event, Queue}};
        use super::super::memory::Buffer;
        use crate::runtime::Context;
        use super::Allocation;
        pub(crate) fn f(_: crate::Kernel) { assert!(crate::trace::is_on()); }
        mod inner { use super::super::Region; use super::super::super::replay::Step; }
        /// See [`crate::Queue`].
        #[cfg(test)]
        mod tests { use crate::Queue; }
        use crate::runtime::image::Image;
    ";
    let expected = [
        "runtime::queue::Event",
        "runtime::queue::Queue",
        "runtime::memory::Buffer",
        "runtime::Context",
        "Kernel",
        "trace::is_on",
        "runtime::replay::Step",
        "runtime::image::Image",
    ];
    assert_eq!(upward_paths(&module, source), expected);
}

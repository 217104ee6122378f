//! Spells an import as the command that repeats it.

use std::path::Path;

use devcopy::Dialect;

use crate::emit::visible;
use crate::error::Result;
use crate::hints::{Hint, Statement};
use crate::import::Import;
use crate::sources::{real_folder, relative};

/// The command, for a POSIX shell that runs in the folder of the generated files. That `folder` is
/// absolute, and `output` is relative to the folder. The command can stand in a block comment.
pub(crate) fn command(import: &Import, folder: &Path, output: &str) -> Result<String> {
    let path = |path: &Path| -> Result<String> {
        let name = path.file_name().unwrap_or_default();
        let real = match path.is_dir() {
            true => real_folder(&path.join("any"))?,
            false => real_folder(path)?.join(name),
        };
        let path = relative(&real, folder);
        let needs_dot = path.is_empty() || path.starts_with('-');
        Ok(quoted(&if needs_dot { format!("./{path}") } else { path }))
    };
    let mut words = Vec::new();
    for file in &import.files {
        words.push(path(file)?);
    }
    words.sort();
    for include in &import.includes {
        words.push(format!("-I {}", path(include)?));
    }
    let mut add = |option: &str, value: &str| words.push(format!("{option} {}", quoted(value)));
    for (name, value) in &import.defines {
        add("-D", &format!("{name}={value}"));
    }
    for (option, values) in [
        ("--flag", &import.flags),
        ("--reader-flag", &import.reader_flags),
        ("--instantiate", &import.instances),
        ("--derive", &import.derives),
    ] {
        values.iter().for_each(|value| add(option, value));
    }
    for Statement {
        hint,
        pattern,
        value,
    } in &import.statements
    {
        match value.is_empty() {
            true => add(option(*hint), pattern),
            false => add(option(*hint), &format!("{pattern}={value}")),
        }
    }
    if let Some(architectures) = &import.architectures {
        let numbers = Vec::from_iter(architectures.iter().map(u32::to_string));
        add("--nvcc", &numbers.join(","));
    }
    match import.dialect {
        Some(Dialect::OpenCl) => add("--dialect", "opencl"),
        Some(Dialect::Cuda) => add("--dialect", "cuda"),
        None => {}
    }
    add("-o", output);

    let mut lines = vec![String::from("devcopy-import")];
    for word in words.iter().map(|word| visible(word)) {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < 94 => *line += &format!(" {word}"),
            _ => lines.push(word),
        }
    }
    // A `*` is always inside quotes. An empty pair of quotes keeps it from delimiting a comment.
    let command = lines.join(" \\\n    ");
    Ok(command.replace("*/", "*''/").replace("/*", "/''*"))
}

fn option(hint: Hint) -> &'static str {
    match hint {
        Hint::Kernel => "--kernel",
        Hint::ReadOnly => "--read-only",
        Hint::Nullable => "--nullable",
        Hint::HostOnly => "--host-only",
        Hint::Element => "--element",
        Hint::Pixel => "--pixel",
        Hint::RustType => "--rust-type",
        Hint::Opaque => "--opaque",
    }
}

fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-./:,=+".contains(letter);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

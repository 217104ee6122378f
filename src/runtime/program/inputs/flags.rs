//! Reads the compiler flags that name files, folders or macros.
//!
//! NVRTC takes each flag whole. OpenCL drivers split flags at blanks, and some then remove the
//! quotes. All three readings count.

use std::path::PathBuf;

const FOLDER: [&str; 7] = [
    "--include-path",
    "--include-directory",
    "--system-include",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
];
const FORCED: [&str; 4] = ["--pre-include", "--include", "-include", "-imacros"];
const MACRO: [&str; 2] = ["--define-macro", "-D"];
const FLAG_FILE: [&str; 3] = ["--options-file", "-optf", "@"];

/// Parts of the flags that make a compiler read files which cannot be listed.
const OBSCURE: [&str; 9] = [
    "-pch",
    "-iprefix",
    "-iwith",
    "sysroot",
    "-ivfsoverlay",
    "-fmodule",
    "-fprofile",
    "-working-directory",
    "-mlink",
];

/// What a list of flags names.
#[derive(Debug, Default)]
pub(super) struct Flags {
    pub folders: Vec<PathBuf>,
    /// The headers that are included before the source.
    pub forced: Vec<String>,
    /// A `#define` line for each macro.
    pub defines: String,
    /// The files that hold more flags.
    pub files: Vec<PathBuf>,
    /// Whether a flag makes the compiler read files that are not listed here.
    pub is_obscure: bool,
}

impl Flags {
    pub fn add(&mut self, flags: &[String]) {
        let line = flags.join(" ");
        let words = split_words(&line);
        let unquoted = unquoted_words(&line);
        let mut readings = vec![flags, &words];
        readings.extend((unquoted != words).then_some(&unquoted[..]));
        for reading in readings {
            for (index, flag) in reading.iter().enumerate() {
                self.add_one(flag.trim(), reading.get(index + 1));
            }
        }
    }

    /// Whether the flags, apart from their macros, make the compiler read no file.
    pub fn is_self_contained(&self) -> bool {
        self.forced.is_empty() && self.files.is_empty() && !self.is_obscure
    }

    fn add_one(&mut self, flag: &str, next: Option<&String>) {
        let value_of = |names: &[&str]| {
            let value = names.iter().find_map(|name| flag.strip_prefix(name))?;
            let value = value.trim_start().trim_start_matches('=').trim_start();
            match value {
                "" => next.map(String::as_str),
                _ => Some(value),
            }
        };
        // NVIDIA's tools take lists with commas, and some drivers keep quotes.
        let paths = |value: &str| {
            let readings = value.split(',').chain([value, value.trim_matches('"')]);
            let mut paths: Vec<_> = readings.map(String::from).collect();
            paths.dedup();
            paths
        };
        if let Some(value) = value_of(&FOLDER) {
            self.folders.extend(paths(value).iter().map(PathBuf::from));
        } else if let Some(value) = value_of(&MACRO) {
            let (name, body) = value.split_once('=').unwrap_or((value, "1"));
            let unescaped = body.replace("\\\"", "\"");
            self.defines += &format!("#define {name} {body}\n#define {name} {unescaped}\n");
        } else if flag.starts_with('-') && OBSCURE.iter().any(|part| flag.contains(part)) {
            self.is_obscure = true;
        } else if let Some(value) = value_of(&FORCED) {
            self.forced.extend(paths(value));
        } else if let Some(value) = value_of(&FLAG_FILE) {
            self.files.extend(paths(value).iter().map(PathBuf::from));
        } else if flag.contains("options-file") || flag.contains("-optf") {
            // The file is for a tool that the compiler runs.
            self.is_obscure = true;
        } else if let Some(passed_on) = flag.strip_prefix("-Wp,") {
            self.add(&passed_on.split(',').map(String::from).collect::<Vec<_>>());
        }
    }
}

/// The words of `text` without their double quotes. A quote after a backslash is plain text.
fn unquoted_words(text: &str) -> Vec<String> {
    // No compiler is given a flag that holds a NUL.
    let words = split_words(&text.replace("\\\"", "\0"));
    let unquote = |word: &String| word.replace('"', "").replace('\0', "\"");
    words.iter().map(unquote).collect()
}

/// Splits `text` at the white space outside double quotes. The quotes are kept.
pub(super) fn split_words(text: &str) -> Vec<String> {
    let mut is_quoted = false;
    let words = text.split(|letter: char| {
        is_quoted ^= letter == '"';
        letter.is_whitespace() && !is_quoted
    });
    words
        .filter(|word| !["", "-Xclang", "-Xpreprocessor"].contains(word))
        .map(String::from)
        .collect()
}

//! Reads OpenCL C with Clang.
//!
//! The target is SPIR, which has OpenCL's own layouts and address spaces, and which every build of
//! Clang has. Clang stops after its front end, and prints LLVM's IR.

use std::cell::Cell;
use std::collections::BTreeSet;

use devcopy::__import::{Described, is_identifier};

use super::{Reader, llvm};
use crate::embed::Embedded;
use crate::error::{Error, Result};
use crate::sources::Sources;
use crate::tool::Tool;

const FLAGS: &str = "-x cl -target spir64 -S -emit-llvm -o - -O0 -g -fstandalone-debug -w \
                     -ferror-limit=0 -Xclang -disable-llvm-passes \
                     -Xclang -finclude-default-header -cl-std=CL1.2";

/// The starts of the flags for a driver that can change what a source declares. Clang may not know
/// any other.
const SHARED_FLAGS: [&str; 6] = [
    "-cl-std=",
    "-D",
    "-U",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-single-precision-constant",
];

pub(crate) struct Clang<'a> {
    sources: &'a Sources<'a>,
    embedded: &'a Embedded,
    tool: Tool<'a>,
    /// Whether the source needs `opencl-c.h`. Clang's own table of built-in functions is much
    /// faster than that header, but lacks the functions of some vendors' extensions.
    needs_whole_header: Cell<bool>,
}

impl<'a> Clang<'a> {
    pub fn new(sources: &'a Sources<'a>, embedded: &'a Embedded) -> Result<Self> {
        Ok(Self {
            sources,
            embedded,
            tool: Tool::clang(sources.import.compiler.as_deref(), sources.file)?,
            needs_whole_header: Cell::new(false),
        })
    }

    fn compile(&self, text: &str) -> Result<Vec<u8>> {
        let import = self.sources.import;
        let mut command = self.tool.command();
        command.args(FLAGS.split(' '));
        if self.needs_whole_header.get() {
            command.args(["-cl-no-stdinc", "-include", "opencl-c.h"]);
        }
        for folder in &self.sources.folders {
            command.arg("-I").arg(folder);
        }
        let mut words = import.flags.iter().flat_map(|flag| flag.split_whitespace());
        while let Some(word) = words.next() {
            if SHARED_FLAGS.iter().any(|start| word.starts_with(start)) {
                command.arg(word);
            }
            if matches!(word, "-D" | "-U") {
                command.args(words.next());
            }
        }
        command.args(&import.reader_flags);
        self.tool.compile(&mut command, "devcopy.cl", text)
    }
}

impl Reader for Clang<'_> {
    fn describe(&self, after: &str) -> Result<Described> {
        let text = self.sources.wrapper() + after;
        let ir = match self.compile(&text) {
            Err(Error::Compile { .. }) if after.is_empty() => {
                self.needs_whole_header.set(true);
                self.compile(&text)
            }
            first => first,
        }?;
        Ok(llvm::read(&String::from_utf8_lossy(&ir)))
    }

    /// That device has no extension and no optional feature, except those that the user has stated.
    fn describe_for_least_device(&self) -> Option<Described> {
        let stated = &self.sources.import.reader_flags;
        let is_stated = |word: &str| stated.iter().any(|it| it.strip_prefix("-D") == Some(word));
        let is_feature = |word: &&str| word.starts_with("cl_") || word.starts_with("__opencl_c_");
        let features = self
            .embedded
            .words_of_directives()
            .into_iter()
            .filter(is_feature);
        let lines = features
            .filter(|it| !is_stated(it))
            .map(|it| format!("#undef {it}\n"));
        let before = Some(String::from_iter(lines)).filter(|text| !text.is_empty())?;
        let ir = self.compile(&(before + &self.sources.wrapper())).ok()?;
        Some(llvm::read(&String::from_utf8_lossy(&ir)))
    }
}

/// The text whose debug data shows the type at each of `places`, and its alignment. `roots`
/// declares the types from which the places start.
pub(super) fn probe(roots: &str, places: &[String]) -> String {
    let mut text = String::from(roots);
    // A member's name was no macro where the struct is, but may be one by the end of the source.
    let words = places.iter().flat_map(|place| place.split(['.', '[', ')']));
    for name in BTreeSet::from_iter(words.filter(|word| is_identifier(word))) {
        text += &format!("#undef {name}\n");
    }
    text += "void devcopy_answers() {\n";
    for (number, place) in places.iter().enumerate() {
        let (value, align) = (llvm::VALUE, llvm::ALIGN);
        text += &format!("__typeof__({place}) *{value}{number};\n");
        text += &format!("char {align}{number}[__alignof__(__typeof__({place}))];\n");
    }
    text + "}\n"
}

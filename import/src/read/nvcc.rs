//! Runs nvcc on a file that may hold host code: with `-G` to read its types, and then to build it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use devcopy::__import::{Described, is_misassembled};

use super::Reader;
use crate::error::{Error, Result};
use crate::sources::{Sources, without_dots};
use crate::tool::Tool;

/// The name of the file that nvcc is given. A symbol in an unnamed namespace depends on this name.
const WRAPPER: &str = "devcopy.cu";

/// The start of a [`stamp`](Nvcc::stamp).
pub(crate) const STAMP: &str = "devcopy_source_";

pub(crate) struct Nvcc<'a> {
    sources: &'a Sources<'a>,
    tool: Tool<'a>,
    /// Sorted, and not empty. The types are read for the last.
    pub architectures: Vec<u32>,
}

/// What one run of nvcc has built.
pub(crate) struct Built {
    pub fatbin: Vec<u8>,
    /// Every file that nvcc has read, the toolkit's headers included.
    pub inputs: Vec<PathBuf>,
    /// Whether the code has instructions that the assembler gets wrong if it optimises.
    pub is_misassembled: bool,
}

impl<'a> Nvcc<'a> {
    pub fn new(sources: &'a Sources<'a>, architectures: &[u32]) -> Result<Self> {
        let mut architectures = Vec::from(architectures);
        architectures.sort_unstable();
        architectures.dedup();
        if architectures.is_empty() {
            return Err(Error::Invalid(
                "nvcc needs at least one compute capability, such as 90 for `sm_90`".into(),
            ));
        }
        // nvcc splits its options at commas, and hands them to a shell in double quotes.
        let is_unsafe = |folder: &&PathBuf| folder.to_string_lossy().contains([',', '$', '`', '"']);
        if let Some(folder) = sources.folders[1..].iter().find(is_unsafe) {
            return Err(Error::Invalid(format!(
                "nvcc cannot take the include folder {folder:?}, as its path has one of , $ ` \""
            )));
        }
        Ok(Self {
            sources,
            tool: Tool::nvcc(sources.import.compiler.as_deref(), sources.file)?,
            architectures,
        })
    }

    /// Builds the source and the text `after` it, for all architectures.
    pub fn build(&self, after: &str, is_optimised: bool) -> Result<Built> {
        let mut command = self.command();
        // A load reads the code, to learn what the kernels do with variables and shared memory.
        command.args(["-fatbin", "--no-compress", "-o", "out.fatbin"]);
        command.args(["--keep", "--threads=0", "-MD", "-MF", "out.d"]);
        for number in &self.architectures {
            command.arg(format!("-gencode=arch=compute_{number},code=sm_{number}"));
        }
        if let Some(last) = self.architectures.last() {
            command.arg(format!("-gencode=arch=compute_{last},code=compute_{last}"));
        }
        if !is_optimised {
            command.arg("-Xptxas=-O0");
        }
        self.tool
            .compile(&mut command, WRAPPER, &self.text(after))?;

        let mut is_at_risk = false;
        let folder = self.tool.folder();
        for entry in fs::read_dir(folder).map_err(Error::io("read", folder))? {
            let name = entry.map_err(Error::io("read", folder))?.file_name();
            if name.as_encoded_bytes().ends_with(b".ptx") {
                is_at_risk |= is_misassembled(&self.tool.read(name)?);
            }
        }
        Ok(Built {
            fatbin: self.tool.read("out.fatbin")?,
            inputs: prerequisites(&String::from_utf8_lossy(&self.tool.read("out.d")?)),
            is_misassembled: is_at_risk,
        })
    }

    /// The errors, if there are any, of the source and the text `after` it for one `architecture`.
    pub fn errors(&self, after: &str, architecture: u32) -> Option<String> {
        let mut command = self.command();
        command.args(["-ptx", "-w", "-Xcudafe=--error_limit=100000"]);
        command.arg(format!("-arch=compute_{architecture}"));
        match self.tool.compile(&mut command, WRAPPER, &self.text(after)) {
            Err(Error::Compile { log, .. }) => Some(log),
            _ => None,
        }
    }

    /// The name of an empty kernel that shows whether a stored binary is current. The source must
    /// have been described.
    ///
    /// The name holds a digest of the settings, and of the files that are neither the system's nor
    /// the toolkit's. It does not depend on where those are, on a byte order mark or on the style
    /// of line endings.
    pub fn stamp(&self) -> Result<String> {
        let import = self.sources.import;
        let settings = (&self.architectures, &import.defines, &import.flags);
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{settings:?}").as_bytes());
        let toolkit = self.tool.home()?;
        let read = prerequisites(&String::from_utf8_lossy(&self.tool.read("user.d")?));
        let is_elsewhere = |path: &&PathBuf| {
            let real = dunce::canonicalize(path);
            !self.sources.headers.contains(*path) && real.is_ok_and(|it| !it.starts_with(&toolkit))
        };
        for path in self.sources.paths().chain(read.iter().filter(is_elsewhere)) {
            let bytes = fs::read(path).map_err(Error::io("read", path))?;
            let text = String::from_utf8_lossy(&bytes).replace(['\r', '\u{feff}'], "");
            hasher.update(blake3::hash(text.as_bytes()).as_bytes());
        }
        Ok(format!("{STAMP}{}", &hasher.finalize().to_hex()[..16]))
    }

    /// The source and the user's headers, without any that an include folder finds in the toolkit.
    pub fn own_files(&self) -> Result<Vec<&PathBuf>> {
        let toolkit = self.tool.home()?;
        let beside = &self.sources.folders[0];
        let is_own = |path: &&PathBuf| path.starts_with(beside) || !path.starts_with(&toolkit);
        Ok(self.sources.paths().filter(is_own).collect())
    }

    fn command(&self) -> Command {
        let flags = &self.sources.import.flags;
        let mut command = self.tool.command();
        if !flags
            .iter()
            .any(|flag| flag.trim_start_matches('-').starts_with("std"))
        {
            command.arg("-std=c++17");
        }
        // A symbol with internal linkage holds a hash of this path, which is otherwise that of the
        // temporary folder.
        command.arg(format!("-Xcicc=--orig_src_path_name={WRAPPER}"));
        // nvcc looks beside each file by itself.
        for folder in &self.sources.folders[1..] {
            command.arg("-I").arg(folder);
        }
        command.args(flags);
        command
    }

    /// The whole source. Taking the address of a template instantiates it.
    fn text(&self, after: &str) -> String {
        let mut text = self.sources.wrapper();
        // The symbols in an unnamed namespace are made from the first external definition.
        text += "extern \"C\" __global__ void devcopy_anchor() {}\n";
        for (number, name) in self.sources.import.instances.iter().enumerate() {
            text += &format!("auto devcopy_instance{number} = &{name};\n");
        }
        text + after
    }
}

impl Reader for Nvcc<'_> {
    fn describe(&self, after: &str) -> Result<Described> {
        let mut command = self.command();
        command.args(["-ptx", "-G", "-U__CUDACC_DEBUG__", "-w", "-o", "out.debug"]);
        command.args(
            self.architectures
                .last()
                .map(|it| format!("-arch=compute_{it}")),
        );
        command.args(["-MMD", "-MF", "user.d"]);
        command.args(&self.sources.import.reader_flags);
        self.tool
            .compile(&mut command, WRAPPER, &self.text(after))?;
        Ok(Described::from_ptx(&self.tool.read("out.debug")?))
    }

    /// The user has named the devices, and the checks must hold for each.
    fn describe_for_least_device(&self) -> Option<Described> {
        None
    }
}

/// The absolute paths on which the rule for `make` depends. nvcc writes one on each line.
pub(super) fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let lines = rule.lines().map(|line| line.trim_end_matches('\\').trim());
    let paths = lines.map(|line| PathBuf::from(line.replace("\\ ", " ")));
    let absolute = paths.filter(|path| path.is_absolute());
    absolute.map(|path| without_dots(&path)).collect()
}

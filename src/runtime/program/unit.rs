//! A user's source, on its way through a device compiler.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::resume_unwind;
use std::path::Path;
use std::{env, fs, thread};

use super::Options;
use super::program::Program;
use crate::backend::Source;
use crate::check::guess::longest_expression;
use crate::declare::Dialect;
use crate::error::{Error, Limit, Result};
use crate::layout::c_name::is_identifier;
use crate::runtime::Context;

/// Compilers recurse once for each operator of an expression, and end the process when their stack
/// runs out.
const MAX_OPERATORS: usize = 1 << 15;

/// The stack of the thread that compiles, before the source's own operators. It is for those that
/// macros and included files add. Only the pages that are touched take memory.
const BASE_STACK_BYTES: usize = 256 << 20;

/// More than the costliest operator takes in any compiler that was measured.
const STACK_BYTES_PER_OPERATOR: usize = 16 << 10;

/// A user's source between generated text. The source itself is never changed.
pub(super) struct Unit<'a> {
    text: String,
    /// How many lines come before the user's first.
    lines_before: usize,
    /// The operators in the longest expression of the user's source.
    operators: usize,
    dialect: Dialect,
    options: &'a Options,
}

impl<'a> Unit<'a> {
    /// `before` and `after` are empty or end in a line break.
    pub fn new(
        dialect: Dialect,
        before: &str,
        source: &str,
        after: &str,
        options: &'a Options,
    ) -> Result<Self> {
        if let Some(line) = source.lines().position(|line| line.contains('\0')) {
            return Err(Error::Invalid(format!(
                "line {} of the source holds a NUL: is it UTF-16?",
                line + 1
            )));
        }
        let operators = longest_expression(source);
        Limit::ExpressionLength.check(operators, MAX_OPERATORS)?;
        let mut text = String::from(before);
        for (name, value) in &options.defines {
            check_identifier("macro", name)?;
            let open_comment = value
                .rfind("/*")
                .is_some_and(|start| !value[start + 2..].contains("*/"));
            if value.contains(['\n', '\r', '\0'])
                || ["\\", "??/"]
                    .iter()
                    .any(|splice| value.trim_end().ends_with(splice))
                || open_comment
            {
                return Err(Error::Invalid(format!(
                    "the value of the macro `{name}` must end on its own line"
                )));
            }
            let _ = writeln!(text, "#define {name} {value}");
        }
        text += "#line 1 \"source\"\n";
        let lines_before = text.lines().count();
        let _ = write!(
            text,
            "{}\n\n#line 1 \"devcopy\"\n{after}",
            source.strip_prefix('\u{feff}').unwrap_or(source)
        );
        Ok(Self {
            text,
            lines_before,
            operators,
            dialect,
            options,
        })
    }

    /// Hands the text to `compiler`, on a thread with a large stack. A failure gets the user's own
    /// line numbers.
    pub fn compile<T: Send>(
        &self,
        compiler: impl FnOnce(&Source<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        let source = Source {
            text: &self.text,
            includes: &self.options.includes,
            flags: &self.options.flags(self.dialect),
            packs_tightly: self.options.packs_tightly,
            has_aligned_parameters: self.options.has_aligned_parameters,
            is_ahead_of_time: self.options.is_ahead_of_time,
        };
        let compiled = thread::scope(|scope| {
            let stack_bytes = BASE_STACK_BYTES + self.operators * STACK_BYTES_PER_OPERATOR;
            let builder = thread::Builder::new().name("devcopy-compiler".into());
            let compiling = builder
                .stack_size(stack_bytes)
                .spawn_scoped(scope, || compiler(&source))
                .map_err(|error| {
                    Error::Unsupported(format!("cannot start the thread that compiles: {error}"))
                })?;
            compiling
                .join()
                .unwrap_or_else(|panic| resume_unwind(panic))
        });
        let folder = env::var_os("DEVCOPY_KEEP_SOURCES").filter(|folder| !folder.is_empty());
        if let (Ok(_), Some(folder)) = (&compiled, folder) {
            self.keep(folder.as_ref(), source.flags)?;
        }
        compiled.map_err(|mut error| {
            if let Error::Build { log, .. } = &mut error {
                *log = log
                    .lines()
                    .map(|line| self.renumber(line))
                    .collect::<Vec<_>>()
                    .join("\n");
            }
            error
        })
    }

    /// Writes the text to a file in `folder`, and the compiler's flags to another beside it.
    fn keep(&self, folder: &Path, flags: &[String]) -> Result<()> {
        let mut hasher = DefaultHasher::new();
        (&self.text, flags).hash(&mut hasher);
        let path = folder.join(format!("{:016x}", hasher.finish()));
        let includes = self
            .options
            .includes
            .iter()
            .map(|include| format!("-I{}", include.display()));
        let flags: Vec<_> = flags.iter().cloned().chain(includes).collect();
        fs::create_dir_all(folder)
            .and_then(|()| {
                fs::write(
                    path.with_extension(self.dialect.pick("cl", "cu")),
                    &self.text,
                )
            })
            .and_then(|()| fs::write(path.with_extension("flags"), flags.join("\n")))
            .map_err(|error| Error::Invalid(format!("cannot keep a source in {folder:?}: {error}")))
    }

    /// Builds with an OpenCL driver, which is asked to keep the declarations of parameters.
    pub fn build_declared(&self, context: &Context) -> Result<Program> {
        context.0.link.check()?;
        let raw = self.compile(|source| {
            let flags = [source.flags, &["-cl-kernel-arg-info".into()]].concat();
            match context.driver().build(&Source {
                flags: &flags,
                ..*source
            }) {
                // NVIDIA then writes broken PTX for any kernel that has no parameters.
                Err(Error::Build { log, .. }) if log.contains("Parsing error") => {
                    context.driver().build(source)
                }
                built => built,
            }
        })?;
        // SAFETY: the context's driver has just built the program.
        Ok(unsafe { Program::new(context, raw) })
    }

    /// Oclgrind and NVIDIA's OpenCL ignore `#line`, and count from the top of a file that they
    /// name.
    fn renumber(&self, line: &str) -> String {
        let own = || {
            let place = ["input.cl:", "<kernel>:"]
                .iter()
                .find_map(|file| line.strip_prefix(file))?;
            let (number, rest) = place.split_once(':')?;
            let number = number
                .parse::<usize>()
                .ok()?
                .checked_sub(self.lines_before)
                .filter(|&own| own > 0)?;
            Some(format!("source:{number}:{rest}"))
        };
        own().unwrap_or_else(|| line.into())
    }
}

pub(super) fn check_identifier(what: &str, name: &str) -> Result<()> {
    if is_identifier(name) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{name:?} is no C identifier, so it cannot name a {what}"
    )))
}

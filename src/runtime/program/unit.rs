//! Puts a user's source between generated text, and hands it to a compiler.

use std::panic::resume_unwind;
use std::thread;

use super::Options;
use super::keep::keep_source;
use crate::backend::{Code, Compile, Hazards, LoadedProgram, Purpose, Source};
use crate::check::scan::longest_expression;
use crate::check::{Compiled, Confirmed, Foreign, Refusal, Report};
use crate::error::{Error, Limit, Mismatch, Result};
use crate::layout::Layout;
use crate::runtime::context::Context;

/// The most operators in one expression. Compilers recurse once for each operator, and end the
/// process when their stack runs out.
const MAX_OPERATORS: usize = 1 << 15;

/// The stack that a compiler gets for operators that cannot be counted, because macros and included
/// files add them. Only the pages that are touched take memory.
const BASE_STACK_BYTES: usize = 256 << 20;

/// More stack than the costliest operator takes in any compiler that was measured.
const STACK_BYTES_PER_OPERATOR: usize = 16 << 10;

/// A user's source with its options and its compiler.
///
/// A unit can be compiled several times, with different text around it. The source itself is never
/// changed.
pub(super) struct Unit<'a> {
    compiler: &'a dyn Compile,
    source: &'a str,
    options: &'a Options,
    hazards: Hazards,
    purpose: Purpose,
    /// The `#define` lines for the macros in `options`.
    defines: String,
    /// The size of stack that the compiler needs for this source.
    stack_bytes: usize,
}

impl<'a> Unit<'a> {
    /// Fails if the source or the macros in `options` cannot be given to any compiler.
    pub fn new(
        compiler: &'a dyn Compile,
        source: &'a str,
        options: &'a Options,
        hazards: Hazards,
        purpose: Purpose,
    ) -> Result<Self> {
        if let Some(line) = source.lines().position(|line| line.contains('\0')) {
            return Err(Error::Invalid(format!(
                "line {} of the source holds a NUL: is it UTF-16?",
                line + 1
            )));
        }
        let operators = longest_expression(source);
        Limit::ExpressionLength.check(operators, MAX_OPERATORS)?;
        Ok(Self {
            compiler,
            source,
            options,
            hazards,
            purpose,
            defines: options.define_lines()?,
            stack_bytes: BASE_STACK_BYTES + operators * STACK_BYTES_PER_OPERATOR,
        })
    }

    /// Compiles the source between `before` and `after`, and describes `kernel` if one is named.
    ///
    /// Each of the two texts must be empty or end in a line break.
    pub fn compile(
        &self,
        before: &str,
        after: &str,
        kernel: Option<&str>,
    ) -> Result<Compiled<Code<'a>>> {
        let head = format!("{before}{}#line 1 \"source\"\n", self.defines);
        let body = self.source.strip_prefix('\u{feff}').unwrap_or(self.source);
        let dialect = self.compiler.dialect();
        let source = Source {
            text: &format!("{head}{body}\n\n#line 1 \"devcopy\"\n{after}"),
            lines_before: head.lines().count(),
            includes: &self.options.includes,
            flags: &self.options.flags(dialect),
            kernel,
            hazards: self.hazards,
            purpose: self.purpose,
        };
        let compiled = self.on_large_stack(|| self.compiler.compile(&source))?;
        keep_source(dialect, &source)?;
        Ok(compiled)
    }

    /// Has the compiler confirm that the type which the source calls `c_name` matches `layout`.
    pub fn confirm_type(&self, layout: &'static Layout, c_name: &str) -> Result<()> {
        self.as_foreign(|source| source.confirm_type(layout, c_name))
    }

    /// Has the compiler confirm that the kernel `name` takes the fields of `signature`.
    pub fn confirm_kernel(
        &self,
        signature: &'static Layout,
        name: &str,
    ) -> Result<Confirmed<Code<'a>>> {
        self.as_foreign(|source| source.confirm_kernel(signature, name))
    }

    /// Loads `code` that this unit has compiled. The unit's compiler must be `context`.
    pub fn load(&self, context: &'a Context, code: Code<'a>) -> Result<LoadedProgram<'a>> {
        match code {
            Code::Loaded(program) => Ok(program),
            // The driver runs a compiler of its own on PTX.
            Code::Binary(binary) => self.on_large_stack(|| {
                // SAFETY: a compiler wrote a `Code::Binary`, and mending keeps PTX valid.
                unsafe {
                    LoadedProgram::load(
                        context.inner().driver(),
                        &binary,
                        self.hazards.packs_tightly,
                    )
                }
            }),
        }
    }

    /// Lends the source to the `check` module, which compiles the source with its own probing code
    /// appended.
    fn as_foreign<T>(&self, check: impl FnOnce(&Foreign<'_, Code<'a>, Error>) -> T) -> T {
        check(&Foreign {
            dialect: self.compiler.dialect(),
            source: self.source,
            assumed_const: &self.options.assumed_const,
            compile: &|after, kernel| self.compile("", after, kernel),
            log_of: |error| match error {
                Error::Build { log, .. } => Some(log),
                _ => None,
            },
        })
    }

    /// Runs `work` on a thread whose stack is large enough for a compiler, and waits for it.
    fn on_large_stack<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        thread::scope(|scope| {
            let worker = thread::Builder::new()
                .name("devcopy-compiler".into())
                .stack_size(self.stack_bytes)
                .spawn_scoped(scope, work)
                .map_err(|error| Error::io("start the thread that compiles", error))?;
            worker.join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Mismatch { subject, report } => {
                let Report { field, table, cure } = report;
                Self::Mismatch(Box::new(Mismatch {
                    subject,
                    field,
                    table,
                    cure,
                }))
            }
            Refusal::UnknownType(name) => Self::UnknownType { name },
            Refusal::Invalid(text) => Self::Invalid(text),
            Refusal::Unsupported(text) => Self::Unsupported(text),
        }
    }
}

//! Puts a user's source between generated text, and hands it to a compiler.

use std::panic::resume_unwind;
use std::thread;

use super::Options;
use super::cache::Cached;
use super::inputs::Inputs;
use super::keep::keep_source;
use crate::backend::{Code, Compile, Compiled, Hazards, LoadedProgram, Purpose, Source};
use crate::check::scan::longest_expression;
use crate::check::{self, Confirmed, Foreign, Refusal, Report};
use crate::declare::Dialect;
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

/// A user's source with its options.
///
/// A unit can be compiled several times, with different text around it. The source itself is never
/// changed. Every method must be given the compiler that the unit was made for.
pub(super) struct Unit {
    source: String,
    options: Options,
    /// The `#define` lines for the macros in `options`.
    defines: String,
    inputs: Inputs,
    /// The size of stack that the compiler needs for this source.
    stack_bytes: usize,
}

/// What one compilation of a [`Unit`] adds to the source, and what it is for. The fields after the
/// two texts are those of [`Source`], except the last.
#[derive(Clone, Copy, Default)]
pub(super) struct Request<'a> {
    /// Goes before the source. It must be empty or end in a line break.
    pub before: &'a str,
    /// Goes after the source. It must be empty or end in a line break.
    pub after: &'a str,
    pub names: &'a [String],
    pub describes: bool,
    pub hazards: Hazards,
    pub purpose: Purpose,
    /// Whether the cache on disk may keep a rejection, and answer with it later. A compiler can
    /// reject a good source, as when its disk is full, so this is for a caller that has a fallback.
    pub remembers_rejection: bool,
}

impl Unit {
    /// Fails if the source or the macros in `options` cannot be given to any compiler.
    pub fn new(compiler: &dyn Compile, source: &str, options: &Options) -> Result<Self> {
        if let Some(line) = source.lines().position(|line| line.contains('\0')) {
            return Err(Error::Invalid(format!(
                "line {} of the source holds a NUL: is it UTF-16?",
                line + 1
            )));
        }
        let operators = longest_expression(source);
        Limit::ExpressionLength.check(operators, MAX_OPERATORS)?;
        Ok(Self {
            source: source.into(),
            options: options.clone(),
            defines: options.define_lines()?,
            inputs: Inputs::resolve(source, options, compiler.dialect(), || {
                compiler.system_headers()
            })?,
            stack_bytes: BASE_STACK_BYTES + operators * STACK_BYTES_PER_OPERATOR,
        })
    }

    /// All that the compiler could read for this source when the unit was made.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Compiles the source as `request` says, or takes the result from the cache on disk.
    pub fn compile<'c>(
        &self,
        compiler: &'c dyn Compile,
        request: Request<'_>,
    ) -> Result<Compiled<'c>> {
        let Request { before, after, .. } = request;
        let head = format!("{before}{}#line 1 \"source\"\n", self.defines);
        let body = self.source.strip_prefix('\u{feff}').unwrap_or(&self.source);
        let dialect = compiler.dialect();
        let source = Source {
            text: &format!("{head}{body}\n\n#line 1 \"devcopy\"\n{after}"),
            includes: &self.options.includes,
            flags: &self.options.flags(dialect),
            names: request.names,
            describes: request.describes,
            hazards: request.hazards,
            purpose: request.purpose,
        };
        let cached = if self.inputs.is_complete() {
            Cached::new(compiler, &source, self.inputs.digest())?
        } else {
            None
        };
        let are_inputs_unchanged = || self.inputs.changed_file().is_none();
        // A driver may also run its compiler on a binary from the cache.
        let compiled = self.on_large_stack(|| match cached {
            Some(cached) => cached.compile(request.remembers_rejection, are_inputs_unchanged),
            None => compiler.compile(&source),
        })?;
        keep_source(dialect, &source)?;
        Ok(compiled)
    }

    /// Has the compiler confirm that the type which the source calls `c_name` matches `layout`.
    pub fn confirm_type(
        &self,
        compiler: &dyn Compile,
        layout: &'static Layout,
        c_name: &str,
    ) -> Result<()> {
        self.as_foreign(compiler, Request::default(), |source| {
            source.confirm_type(layout, c_name)
        })
    }

    /// Has the compiler confirm that the kernel `name` takes the fields of `signature`.
    pub fn confirm_kernel<'c>(
        &self,
        compiler: &'c dyn Compile,
        request: Request<'_>,
        signature: &'static Layout,
        name: &str,
    ) -> Result<Confirmed<Code<'c>>> {
        self.as_foreign(compiler, request, |source| {
            source.confirm_kernel(signature, name)
        })
    }

    /// Loads `code` that this unit has compiled. The unit's compiler must be `context`.
    pub fn load<'c>(
        &self,
        context: &'c Context,
        code: Code<'c>,
        hazards: Hazards,
    ) -> Result<LoadedProgram<'c>> {
        match code {
            Code::None => unreachable!("only a check makes no code"),
            Code::Loaded(program) => Ok(program),
            // The driver runs a compiler of its own on PTX.
            Code::Binary(binary) => self.on_large_stack(|| {
                // SAFETY: a compiler wrote a `Code::Binary`, and mending keeps PTX valid.
                unsafe {
                    LoadedProgram::load(context.inner().driver(), &binary, hazards.packs_tightly)
                }
            }),
        }
    }

    /// Lends the source to the `check` module, which compiles the source with its own probing code
    /// appended.
    fn as_foreign<'c, T>(
        &self,
        compiler: &'c dyn Compile,
        request: Request<'_>,
        check: impl FnOnce(&Foreign<'_, Code<'c>, Error>) -> T,
    ) -> T {
        let compile = |after: &str, kernel: Option<&str>| {
            let request = Request {
                after,
                names: &Vec::from_iter(kernel.map(String::from)),
                describes: kernel.is_some(),
                ..request
            };
            let Compiled { code, mut report } = self.compile(compiler, request)?;
            let symbol = report.symbols.pop().unwrap_or_default();
            let described = report.kernels.iter().find(|kernel| kernel.symbol == symbol);
            let parameters = match (described, &code) {
                (Some(kernel), _) => kernel.parameters.clone(),
                (None, Code::Loaded(program)) if kernel.is_some() => program.parameters(&symbol)?,
                (None, Code::None) if kernel.is_some() && compiler.dialect() == Dialect::OpenCl => {
                    let symbols = report.kernels.into_iter().map(|kernel| kernel.symbol);
                    let is_users = |name: &String| !name.starts_with("devcopy");
                    return Err(Error::UnknownKernel {
                        name: symbol,
                        available: symbols.filter(is_users).collect(),
                    });
                }
                (None, _) => check::Parameters::Unknown,
            };
            Ok(check::Compiled {
                code,
                symbol,
                parameters,
            })
        };
        check(&Foreign {
            dialect: compiler.dialect(),
            source: &self.source,
            assumed_const: &self.options.assumed_const,
            compile: &compile,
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

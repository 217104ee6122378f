//! Puts a user's source between generated text, and hands it to a compiler.

use std::ops::Range;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::thread;

use super::Options;
use super::cache::Cached;
use super::inputs::Inputs;
use super::keep::keep_source;
use crate::backend::{
    BuildReport, Code, Compile, Compiled, Hazards, LoadedProgram, Purpose, Source,
};
use crate::check::scan::longest_expression;
use crate::check::{self, Foreign, Identifiers, Query, Refusal, Reply, Report};
use crate::declare::Dialect;
use crate::error::{Error, Limit, Mismatch, Result};
use crate::runtime::context::Context;
use crate::runtime::observe::{self, Operation, Stopwatch};
use crate::runtime::submission::{Module, SourceText};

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
    source: Arc<str>,
    options: Options,
    /// The `#define` lines for the macros and headers in `options`.
    defines: String,
    inputs: Inputs,
    /// Those of the source, its macros and the user's headers.
    identifiers: LazyLock<Identifiers, Box<dyn FnOnce() -> Identifiers + Send>>,
    /// The size of stack that the compiler needs for this source.
    stack_bytes: usize,
}

/// What one compilation of a [`Unit`] adds to the source, and what it is for. The fields without a
/// comment are documented on [`Source`].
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
    pub wants_binary: bool,
    pub is_vouched_for: bool,
    /// The kernel, if the compilation is for just one. A source that is kept is named after it.
    pub symbol: Option<&'a str>,
}

/// What a compiler made of a [`Unit`], and the text that it was given.
pub(super) struct Output<'c> {
    pub code: Code<'c>,
    pub report: BuildReport,
    text: String,
    /// The place of the user's source in `text`.
    body: Range<usize>,
}

impl Unit {
    /// Fails if the source or the macros in `options` cannot be given to any compiler.
    pub fn new(compiler: &dyn Compile, source: &str, options: &Options) -> Result<Self> {
        Self::with_inputs(
            compiler.dialect(),
            source,
            options,
            Inputs::of(compiler, source, options)?,
        )
    }

    /// Like [`new`](Self::new), for a caller that has already resolved the `inputs`.
    pub fn with_inputs(
        dialect: Dialect,
        source: &str,
        options: &Options,
        inputs: Inputs,
    ) -> Result<Self> {
        refuse_nul(source)?;
        options.headers.check()?;
        let operators = longest_expression(source);
        Limit::ExpressionLength.check(operators, MAX_OPERATORS)?;
        let source = Arc::<str>::from(source);
        let defines = options.define_lines()?;
        let read = inputs.texts(Arc::clone(&source), options, dialect, defines.clone());
        let identify = move || Identifiers::new(dialect, read().iter().map(|text| &**text));
        Ok(Self {
            source,
            options: options.clone(),
            defines,
            identifiers: LazyLock::new(Box::new(identify)),
            inputs,
            stack_bytes: BASE_STACK_BYTES + operators * STACK_BYTES_PER_OPERATOR,
        })
    }

    /// Compiles the source as `request` says, or takes the result from the cache on disk.
    pub fn compile<'c>(
        &self,
        compiler: &'c dyn Compile,
        request: Request<'_>,
    ) -> Result<Output<'c>> {
        // Without an operation, a build outside any load would not be reported to `tracing`.
        let _operation = Operation::silent();
        let stopwatch = Stopwatch::start();
        let Request { before, after, .. } = request;
        let head = format!("{before}{}#line 1 \"source\"\n", self.defines);
        let body = self.source.strip_prefix('\u{feff}').unwrap_or(&self.source);
        let body = self.options.headers.prefer_in(body);
        let dialect = compiler.dialect();
        let text = format!("{head}{body}\n\n#line 1 \"devcopy\"\n{after}");
        let source = Source {
            is_cached: false,
            text: &text,
            includes: &self.options.includes,
            headers: self.inputs.headers(),
            flags: &self.options.flags(dialect),
            names: request.names,
            describes: request.describes,
            hazards: request.hazards,
            purpose: request.purpose,
            wants_binary: request.wants_binary,
            is_vouched_for: request.is_vouched_for,
            stack_bytes: self.stack_bytes,
        };
        let cached = if self.inputs.is_complete() {
            Cached::new(compiler, &source, self.inputs.digest())?
        } else {
            None
        };
        let changed_file = LazyLock::new(|| self.changed_file(compiler));
        // A driver may also run its compiler on a binary from the cache.
        let compiled = self.on_large_stack(|| match &cached {
            Some(cached) => cached.compile(|| changed_file.is_none()),
            None => compiler.compile(&source),
        });
        observe::note!(
            DEBUG,
            "build",
            dialect = compiler.dialect().pick("opencl", "cuda"),
            purpose = match request.purpose {
                Purpose::Load | Purpose::Keep => "code",
                Purpose::Check | Purpose::Describe => "check",
            },
            cache = match &cached {
                Some(cached) if cached.was_hit() => "hit",
                Some(_) => "miss",
                None => "off",
            },
            accepted = compiled.is_ok(),
            bytes = text.len(),
            seconds = stopwatch.seconds(),
        );
        // All builds of a unit must read the same files, or a check would be about other code.
        if let Some(path) = &*changed_file {
            return Err(Error::Invalid(format!(
                "{} has changed since the source was first read: load the source again",
                path.display()
            )));
        }
        let Compiled { code, report } = compiled?;
        keep_source(dialect, &source, request.symbol)?;
        Ok(Output {
            code,
            report,
            body: head.len()..head.len() + body.len(),
            text,
        })
    }

    /// Loads code that this unit has compiled. The unit's compiler must be `context`.
    pub fn load(
        &self,
        context: &Context,
        compiled: Output<'_>,
        hazards: Hazards,
    ) -> Result<Arc<Module>> {
        let driver = context.inner().driver();
        let program = match compiled.code {
            Code::None => unreachable!("only a check makes no code"),
            Code::Loaded(program) => program,
            // The driver runs a compiler of its own on PTX.
            Code::Binary(binary) => self.on_large_stack(|| {
                // SAFETY: a compiler wrote a `Code::Binary`, and mending keeps PTX valid.
                unsafe { LoadedProgram::load(driver, &binary, hazards.packs_tightly) }
            })?,
        };
        let program = program.with_variables(compiled.report.variables);
        let source = SourceText::new(&compiled.text, compiled.body);
        // SAFETY: the program is of this driver, and a `Function` holds its kernel's module.
        Ok(Arc::new(unsafe {
            Module::new(context.inner().link.clone(), program, Some(source))
        }))
    }

    /// The function with which the `check` module compiles the source, with its own text appended.
    pub fn checker(&self, compiler: &dyn Compile) -> impl Fn(Query<'_>) -> Result<Reply> {
        self.checker_with(compiler, Request::default())
    }

    /// Like [`checker`](Self::checker), with the rest of each compilation as in `request`.
    pub fn checker_with(
        &self,
        compiler: &dyn Compile,
        request: Request<'_>,
    ) -> impl Fn(Query<'_>) -> Result<Reply> {
        move |query| {
            let request = Request {
                after: query.after,
                names: &Vec::from_iter(query.name.map(String::from)),
                describes: query.describes,
                purpose: if query.describes {
                    Purpose::Describe
                } else {
                    Purpose::Check
                },
                ..request
            };
            let mut report = self.compile(compiler, request)?.report;
            let symbol = report.symbols.pop().unwrap_or_default();
            let kernel = report
                .kernels
                .into_iter()
                .find(|kernel| kernel.symbol == symbol);
            Ok(Reply {
                symbol,
                description: report.description,
                parameters: kernel.map(|kernel| kernel.parameters).unwrap_or_default(),
            })
        }
    }

    /// Lends the source to the `check` module, with a function like that of
    /// [`checker`](Self::checker).
    pub fn foreign<'a>(
        &'a self,
        compiler: &dyn Compile,
        assumed_const: &'a [String],
        compile: &'a check::Build<'a, Error>,
    ) -> Foreign<'a, Error> {
        Foreign {
            dialect: compiler.dialect(),
            source: &self.source,
            identifiers: &self.identifiers,
            assumed_const,
            compile,
            log_of: |error| match error {
                Error::Build { log, .. } => Some(log),
                _ => None,
            },
            is_mismatch: |error| matches!(error, Error::Mismatch(_)),
        }
    }

    /// A path that has changed, unless the compiler still reads what it did when the unit was made.
    fn changed_file(&self, compiler: &dyn Compile) -> Option<PathBuf> {
        let path = self.inputs.changed_file()?;
        let now = Inputs::of(compiler, &self.source, &self.options);
        let is_same = now.is_ok_and(|now| now.digest() == self.inputs.digest());
        (!is_same).then_some(path)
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

/// Fails if `source` holds a NUL, at which a compiler would take the text to end.
pub(super) fn refuse_nul(source: &str) -> Result<()> {
    match source.lines().position(|line| line.contains('\0')) {
        None => Ok(()),
        Some(line) => Err(Error::Invalid(format!(
            "line {} of the source holds a NUL: is it UTF-16?",
            line + 1
        ))),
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
            Refusal::UnknownVariable(name) => Self::UnknownVariable { name },
            Refusal::Invalid(text) => Self::Invalid(text),
            Refusal::Unsupported(text) => Self::Unsupported(text),
        }
    }
}

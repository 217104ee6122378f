//! Builds a source whose kernels have ordinary parameters, and checks those kernels against Rust.
//!
//! Nothing here loads code, so the public `Compiler` uses it too.

use std::collections::HashMap;
use std::mem;

use super::catalog::{Catalog, is_same_kernel};
use super::unit::{Output, Request, Unit};
use crate::backend::{Compile, Hazards, KernelReport, Purpose};
use crate::check::declared::Declared;
use crate::check::model::Types;
use crate::check::{
    Batch, Confirmed, Expected, Foreign, Offered, Parameters, Query, restore_type_names,
};
use crate::declare::Dialect;
use crate::error::{Error, Result};

/// What one build of a source is for.
pub(super) struct Order<'a> {
    /// The kernels that are known to be wanted. Any templates among them are instantiated.
    pub kernels: &'a [Expected],
    /// The one of them that is being loaded now, if any is.
    pub asked: Option<&'a str>,
    /// The kernels of an earlier build of the source. This decides which names NVRTC is asked to
    /// resolve. With an earlier build, those are the names that such a build does not list by
    /// itself. Without one, they are only the names with template arguments, so that the build is
    /// the same whichever other kernel is loaded first.
    pub earlier: Option<&'a Catalog>,
    /// Whether to append assertions to this build, which saves a build if they hold.
    pub asserts: bool,
    pub assumed_const: &'a [String],
    pub hazards: Hazards,
    pub purpose: Purpose,
}

/// What is known about the kernels of one build.
pub(super) struct SourceKernels {
    pub catalog: Catalog,
    /// What the compiler reports about each kernel, by its symbol.
    reports: HashMap<String, KernelReport>,
    types: Types,
    /// The symbols of the kernels that the build was asked for by name.
    named: Vec<String>,
    confirmed: Confirmed,
}

/// A kernel whose signature has been confirmed.
pub(super) struct Checked {
    pub symbol: String,
    /// Names the kernel and none of its overloads.
    pub expression: String,
    /// Whether the source makes the kernel without being asked for it by name.
    pub is_in_source: bool,
    /// The number of its parameters.
    pub count: Option<usize>,
    /// The declarations of an OpenCL kernel's parameters.
    pub declared: Vec<Declared>,
}

impl Unit {
    /// Builds the source, and has the compiler describe its kernels.
    pub fn build<'c>(
        &self,
        compiler: &'c dyn Compile,
        order: &Order<'_>,
    ) -> Result<(Output<'c>, SourceKernels)> {
        let dialect = compiler.dialect();
        for kernel in order.kernels {
            kernel.check_name(dialect)?;
        }
        let needs_resolving = |name: &&String| match order.earlier {
            Some(catalog) => dialect == Dialect::Cuda && !catalog.always_lists(name),
            None => name.contains('<'),
        };
        let names = order.kernels.iter().map(|kernel| &kernel.name);
        let to_resolve: Vec<_> = names.filter(needs_resolving).cloned().collect();
        let request = Request {
            names: &to_resolve,
            describes: true,
            hazards: order.hazards,
            purpose: order.purpose,
            ..Request::default()
        };
        let with_assertions = if order.asserts {
            self.build_with_assertions(compiler, order, request)?
        } else {
            None
        };
        let (compiled, mut kernels) = match with_assertions {
            Some(built) => built,
            None => {
                let compiled = self.compile_naming(compiler, request)?;
                let kernels = SourceKernels::new(dialect, &compiled, &to_resolve);
                (compiled, kernels)
            }
        };
        if order.kernels.len() > 1 {
            kernels.confirm_together(self, compiler, order)?;
        }
        Ok((compiled, kernels))
    }

    /// Builds the source together with the assertions that `order` will need. Returns `None` if it
    /// needs none, or if they fail for a reason that is not certain to be a mismatch.
    fn build_with_assertions<'c, 'o>(
        &self,
        compiler: &'c dyn Compile,
        order: &Order<'o>,
        request: Request<'_>,
    ) -> Result<Option<(Output<'c>, SourceKernels)>> {
        let check = self.checker(compiler);
        let source = self.foreign(compiler, order.assumed_const, &check);
        let types = &Types::default();
        let undescribed = |kernel: &'o Expected| {
            let offered = Offered {
                expression: kernel.name.clone(),
                symbol: &kernel.name,
                parameters: &Parameters::Unknown,
                tiles: &[],
                types,
            };
            (kernel, offered)
        };
        let batch = source.batch(order.kernels.iter().map(undescribed), &Confirmed::default());
        if batch.is_empty() {
            return Ok(None);
        }
        let request = Request {
            after: &batch.after_source,
            ..request
        };
        match self.compile(compiler, request) {
            Ok(compiled) => {
                let mut kernels = SourceKernels::new(compiler.dialect(), &compiled, request.names);
                kernels.accept(&source, batch);
                Ok(Some((compiled, kernels)))
            }
            Err(Error::Build { log, .. }) => {
                if let Some(asked) = order.asked {
                    source.explain(batch, asked, &log)?;
                }
                Ok(None)
            }
            Err(other) => Err(other),
        }
    }

    /// The symbol of the CUDA kernel that C++ calls `name`.
    pub fn symbol(&self, compiler: &dyn Compile, name: &str) -> Result<String> {
        let request = Request {
            names: &[name.into()],
            ..Request::default()
        };
        let mut report = self.compile_naming(compiler, request)?.report;
        Ok(report.symbols.swap_remove(0))
    }

    /// Compiles a `request` that appends nothing. If the compiler rejects only the request's names,
    /// the error says so.
    fn compile_naming<'c>(
        &self,
        compiler: &'c dyn Compile,
        request: Request<'_>,
    ) -> Result<Output<'c>> {
        if request.names.is_empty() {
            return self.compile(compiler, request);
        }
        let after = &restore_type_names(compiler.dialect());
        match self.compile(compiler, Request { after, ..request }) {
            Err(Error::Build { log, .. }) => {
                // Some mistakes show only when the code is assembled.
                let names = &[];
                let plain = self.compile(compiler, Request { names, ..request })?;
                // No name stands for several overloads, but the source may instantiate them itself.
                let symbols = plain.report.kernels.iter().map(|kernel| &kernel.symbol);
                let catalog = Catalog::new(compiler.dialect(), symbols);
                if request
                    .names
                    .iter()
                    .all(|name| !catalog.overloads(name).is_empty())
                {
                    return Ok(plain);
                }
                Err(Error::Invalid(format!(
                    "the source has no one kernel `{}`; a template needs its arguments, and a \
                     kernel in a namespace its path; if a template has overloads, instantiate it \
                     in the source, as in `template __global__ void k<int>(int *);`:\n{log}",
                    request.names.join("` or `")
                )))
            }
            other => other,
        }
    }
}

impl SourceKernels {
    /// `names` are those that the compiler was asked about.
    fn new(dialect: Dialect, compiled: &Output<'_>, names: &[String]) -> Self {
        let described = &compiled.report.kernels;
        let mut catalog = Catalog::new(dialect, described.iter().map(|kernel| &kernel.symbol));
        for (name, symbol) in names.iter().zip(&compiled.report.symbols) {
            catalog.add_spelling(name, symbol);
        }
        let reports = described
            .iter()
            .map(|kernel| (kernel.symbol.clone(), kernel.clone()));
        Self {
            catalog,
            reports: reports.collect(),
            types: compiled.report.description.types.clone(),
            named: compiled.report.symbols.clone(),
            confirmed: Confirmed::default(),
        }
    }

    /// Confirms the signature of a kernel that the catalog has. Among overloads, the signature
    /// chooses.
    pub fn confirm(
        &mut self,
        unit: &Unit,
        compiler: &dyn Compile,
        expected: &Expected,
        assumed_const: &[String],
    ) -> Result<Checked> {
        let name = expected.name.as_str();
        let mut confirmed = mem::take(&mut self.confirmed);
        let overloads = self.offered(name);
        let check = unit.checker(compiler);
        let mut confirm = |offered: &Offered<'_>| {
            // The checks come after the source, where a macro could give the name another meaning.
            let check_this_kernel = |query: Query<'_>| {
                let reply = check(query)?;
                if query.name.is_some() && !is_same_kernel(&reply.symbol, offered.symbol) {
                    return Err(Error::Invalid(format!(
                        "`{name}` is a kernel, but at the end of the source it means another"
                    )));
                }
                Ok(reply)
            };
            let source = unit.foreign(compiler, assumed_const, &check_this_kernel);
            Ok(Checked {
                declared: source.confirm_kernel(expected, offered, &mut confirmed)?,
                symbol: offered.symbol.into(),
                expression: offered.expression.clone(),
                is_in_source: !self.was_named(offered.symbol),
                count: offered.parameters.count(),
            })
        };
        let checked = match &overloads[..] {
            [] => Err(self.catalog.unknown(name)),
            [only] => confirm(only).or_else(|error| {
                // The name may also be that of a template that has no instance, or of a function.
                let cast = self.cast(only.symbol);
                match (&error, cast) {
                    (Error::Unsupported(_), Some(expression)) if expression != only.expression => {
                        confirm(&Offered {
                            expression,
                            ..only.clone()
                        })
                        .map_err(|second| match second {
                            Error::Unsupported(_) => error,
                            other => other,
                        })
                    }
                    _ => Err(error),
                }
            }),
            _ => unit
                .foreign(compiler, assumed_const, &check)
                .choose_overload(expected, &overloads, confirm)
                .map_err(|mut error| {
                    if let Error::Mismatch(mismatch) = &mut error {
                        let count = overloads.len();
                        mismatch.subject += &format!(", the closest of {count} overloads,");
                    }
                    error
                }),
        };
        self.confirmed = confirmed;
        checked
    }

    /// The C++ cast that picks the kernel `symbol` from all that have its name. The symbol of an
    /// `extern "C"` kernel does not show its parameters, so they come from its description.
    fn cast(&self, symbol: &str) -> Option<String> {
        self.catalog.cast(symbol).or_else(|| {
            let Parameters::Described(described) = &self.reports.get(symbol)?.parameters else {
                return None;
            };
            let spelled = described.iter().map(|one| self.types.spell(one.of_type));
            let list = Vec::from_iter(spelled).join(", ");
            Some(format!("(void (*)({list})){symbol}"))
        })
    }

    fn was_named(&self, symbol: &str) -> bool {
        self.named.iter().any(|named| is_same_kernel(named, symbol))
    }

    /// The kernels that are called `name`.
    fn offered(&self, name: &str) -> Vec<Offered<'_>> {
        let symbols = self.catalog.overloads(name);
        let offer = |symbol| {
            let (symbol, report) = self.reports.get_key_value(symbol)?;
            let is_exact = symbols.len() == 1 && (name != symbol || !symbol.starts_with("_Z"));
            let cast = (!is_exact).then(|| self.cast(symbol)).flatten();
            Some(Offered {
                expression: cast.unwrap_or_else(|| name.into()),
                symbol,
                parameters: &report.parameters,
                tiles: &report.tiles,
                types: &self.types,
            })
        };
        symbols.iter().filter_map(offer).collect()
    }

    /// The kernel that `expected` names, unless it has overloads.
    fn only(&self, expected: &Expected) -> Option<Offered<'_>> {
        let [only] = self.offered(&expected.name).try_into().ok()?;
        Some(only)
    }

    /// Records that `source` has built with the assertions of `batch`.
    fn accept(&mut self, source: &Foreign<'_, Error>, batch: Batch) {
        let mut confirmed = mem::take(&mut self.confirmed);
        source.accept(batch, |expected| self.only(expected), &mut confirmed);
        self.confirmed = confirmed;
    }

    /// Tries the assertions about all the kernels of `order` in one build. If that fails, each
    /// kernel is confirmed by itself when it is loaded.
    fn confirm_together(
        &mut self,
        unit: &Unit,
        compiler: &dyn Compile,
        order: &Order<'_>,
    ) -> Result<()> {
        let check = unit.checker(compiler);
        let source = unit.foreign(compiler, order.assumed_const, &check);
        let kernels = order.kernels.iter();
        let described = kernels.filter_map(|expected| Some((expected, self.only(expected)?)));
        let batch = source.batch(described, &self.confirmed);
        if !batch.is_empty() && source.build(&batch.after_source)?.is_ok() {
            self.accept(&source, batch);
        }
        Ok(())
    }
}

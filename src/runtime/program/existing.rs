//! Builds a source whose kernels have ordinary parameters, and checks those kernels against Rust.
//!
//! Nothing here loads code, so the public `Compiler` uses it too.

use std::collections::HashMap;

use super::catalog::{Catalog, is_same_kernel};
use super::unit::{Request, Unit};
use crate::backend::{Compile, Compiled, Hazards, Purpose};
use crate::check::declared::Declared;
use crate::check::{Batch, Confirmed, Expected, Foreign, Parameters, restore_type_names};
use crate::declare::Dialect;
use crate::error::{Error, Result};

/// What one build of a source is for.
pub(super) struct Order<'a> {
    /// The kernels that are known to be wanted. Any templates among them are instantiated.
    pub kernels: &'a [Expected],
    /// The one of them that is being loaded now, if any is.
    pub asked: Option<&'a str>,
    /// Whether to have the compiler look up every name. Otherwise it gets only those that have
    /// template arguments, so that the build is the same whichever other kernel is loaded first.
    pub names_all: bool,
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
    parameters: HashMap<String, Parameters>,
    confirmed: Confirmed,
}

impl Unit {
    /// Builds the source, and has the compiler describe its kernels.
    pub fn build<'c>(
        &self,
        compiler: &'c dyn Compile,
        order: &Order<'_>,
    ) -> Result<(Compiled<'c>, SourceKernels)> {
        let dialect = compiler.dialect();
        for kernel in order.kernels {
            kernel.check_name(dialect)?;
        }
        let is_named = |name: &&String| order.names_all || name.contains('<');
        let names = order.kernels.iter().map(|kernel| &kernel.name);
        let templates: Vec<_> = names.filter(is_named).cloned().collect();
        let request = Request {
            names: &templates,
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
                let kernels = SourceKernels::new(dialect, &compiled, &templates);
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
    fn build_with_assertions<'c>(
        &self,
        compiler: &'c dyn Compile,
        order: &Order<'_>,
        request: Request<'_>,
    ) -> Result<Option<(Compiled<'c>, SourceKernels)>> {
        let check = self.checker(compiler);
        let source = self.foreign(compiler, order.assumed_const, &check);
        let undescribed = order.kernels.iter().map(|one| (one, &Parameters::Unknown));
        let batch = source.batch(undescribed, &Confirmed::default());
        if batch.is_empty() {
            return Ok(None);
        }
        let names: Vec<_> = request.names.iter().chain(batch.names()).cloned().collect();
        let request = Request {
            after: &batch.after_source(),
            names: &names,
            remembers_rejection: true,
            ..request
        };
        match self.compile(compiler, request) {
            Ok(compiled) => {
                let mut kernels = SourceKernels::new(compiler.dialect(), &compiled, &names);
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
    ) -> Result<Compiled<'c>> {
        if request.names.is_empty() {
            return self.compile(compiler, request);
        }
        let after = &restore_type_names(compiler.dialect());
        match self.compile(compiler, Request { after, ..request }) {
            Err(Error::Build { log, .. }) => {
                // Some mistakes show only when the code is assembled.
                let names = &[];
                self.compile(compiler, Request { names, ..request })?;
                Err(Error::Invalid(format!(
                    "the source has no one kernel `{}`; a template needs its arguments, and a \
                     kernel in a namespace its path:\n{log}",
                    request.names.join("` or `")
                )))
            }
            other => other,
        }
    }
}

impl SourceKernels {
    /// `names` are those that the compiler was asked about.
    fn new(dialect: Dialect, compiled: &Compiled<'_>, names: &[String]) -> Self {
        let described = &compiled.report.kernels;
        let mut catalog = Catalog::new(dialect, described.iter().map(|kernel| &kernel.symbol));
        for (name, symbol) in names.iter().zip(&compiled.report.symbols) {
            catalog.add_spelling(name, symbol);
        }
        let parameters = described
            .iter()
            .map(|kernel| (kernel.symbol.clone(), kernel.parameters.clone()));
        Self {
            catalog,
            parameters: parameters.collect(),
            confirmed: Confirmed::default(),
        }
    }

    /// Confirms the signature of a kernel that the catalog has. Returns the kernel's symbol, and
    /// the declarations of its parameters as far as they are known.
    pub fn confirm(
        &mut self,
        unit: &Unit,
        compiler: &dyn Compile,
        expected: &Expected,
        assumed_const: &[String],
    ) -> Result<(String, Vec<Declared>)> {
        let name = expected.name.as_str();
        let symbol = self
            .catalog
            .find(name)
            .ok_or_else(|| self.catalog.unknown(name))?;
        let check = unit.checker(compiler);
        // The assertions come after the source, where a macro could give the name another meaning.
        let check_this_kernel = |after: &str, kernel: Option<&str>| {
            let checked = check(after, kernel)?;
            if kernel == Some(name) && !is_same_kernel(&checked, symbol) {
                return Err(Error::Invalid(format!(
                    "`{name}` is a kernel, but at the end of the source it means another"
                )));
            }
            Ok(checked)
        };
        let source = unit.foreign(compiler, assumed_const, &check_this_kernel);
        let reported = &self.parameters[symbol];
        let declared = source.confirm_kernel(expected, reported, &mut self.confirmed)?;
        Ok((symbol.into(), declared))
    }

    /// Records that `source` has built with the assertions of `batch`.
    fn accept(&mut self, source: &Foreign<'_, Error>, batch: Batch) {
        let reported = |name: &str| self.parameters.get(self.catalog.find(name)?);
        source.accept(batch, reported, &mut self.confirmed);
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
        let described = order.kernels.iter().filter_map(|expected| {
            let symbol = self.catalog.find(&expected.name)?;
            Some((expected, &self.parameters[symbol]))
        });
        let batch = source.batch(described, &self.confirmed);
        if !batch.is_empty() && source.build(&batch.after_source())?.is_ok() {
            self.accept(&source, batch);
        }
        Ok(())
    }
}

//! The state that all handles to one program share: its code, and the builds of that code.
//!
//! A program usually has one build. It needs another for a template that was not instantiated, or
//! for a kernel whose arguments need a workaround that the first build lacks. Each build has its
//! own copy of the variables, so a program whose variables are in use cannot have another.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::Options;
use super::binary::BinaryKernels;
use super::catalog::Catalog;
use super::existing::{Kernels, Order};
use super::signature::Signature;
use super::unit::{Request, Unit};
use crate::backend::{Hazards, Purpose, Variables, lock};
use crate::check::Expected;
use crate::check::declared::Declared;
use crate::check::wrapper::{WRAPPER, wrapper};
use crate::declare::Dialect;
use crate::error::{Error, Result};
use crate::runtime::context::Context;
use crate::runtime::submission::{Function, Module};

/// It does not hold its context. Every method must be given the context that it was made for.
pub(super) struct Shared {
    pub origin: Origin,
    /// The lock is held while building, so that threads which load at once wait for one build.
    pub builds: Mutex<Vec<Build>>,
}

/// What a program is made from.
pub(super) enum Origin {
    Source(Box<Unit>),
    /// Exactly what a compiler wrote.
    Binary(Vec<u8>),
}

/// The code of a program, loaded once.
pub(super) struct Build {
    pub module: Arc<Module>,
    /// The workarounds that the code has.
    hazards: Hazards,
    /// The kernels that the build was made for.
    wanted: Vec<Expected>,
    contents: Contents,
    log: String,
    /// Whether a kernel has been handed out, which may have written variables.
    has_kernels: bool,
    /// Whether a variable has been handed out to the host.
    pub has_host_access: bool,
    /// See [`BuildReport::internal_variables`](crate::backend::BuildReport::internal_variables).
    pub internal_variables: Vec<String>,
    /// The address and the size of each variable that the compiler has confirmed, by its name, its
    /// Rust type and whether the host may write it.
    pub confirmed_variables: HashMap<(String, TypeId, bool), (u64, usize)>,
}

enum Contents {
    Source(Kernels),
    Binary(BinaryKernels),
}

impl Build {
    fn catalog(&self) -> &Catalog {
        match &self.contents {
            Contents::Source(kernels) => &kernels.catalog,
            Contents::Binary(kernels) => &kernels.catalog,
        }
    }

    /// Whether the variables may differ from those of a new build.
    fn has_state(&self) -> bool {
        self.has_host_access || self.has_kernels && self.module.variables == Variables::Writable
    }

    /// Whether the build could be dropped and made again without anyone noticing.
    fn is_idle(&self) -> bool {
        Arc::strong_count(&self.module) == 1 && !self.has_state()
    }

    /// Whether the build has the kernel `name`, and suits a kernel with these `hazards`.
    fn serves(&self, name: &str, hazards: Hazards) -> bool {
        // The workaround for tight packing slows every kernel down. Other kernels put up with that
        // only to share variables.
        let is_slowed = self.hazards.packs_tightly && !hazards.packs_tightly;
        let has_kernel = match &self.contents {
            Contents::Source(kernels) => kernels.catalog.find(name).is_some(),
            // Some drivers cannot list a binary's kernels, and another load would have no others.
            Contents::Binary(_) => true,
        };
        has_kernel
            && self.hazards.with(hazards) == self.hazards
            && !(is_slowed && self.module.variables == Variables::None)
    }
}

impl Shared {
    pub fn new(origin: Origin) -> Self {
        let builds = Mutex::default();
        Self { origin, builds }
    }

    /// Whether the program could be dropped and made again without anyone noticing.
    pub fn is_idle(&mut self) -> bool {
        let builds = self.builds.get_mut();
        let builds = builds.unwrap_or_else(PoisonError::into_inner);
        builds.iter().all(Build::is_idle)
    }

    /// Builds the program unless that has been done, with all the kernels that `options` expect.
    pub fn prepare(&self, context: &Context, options: &Options) -> Result<()> {
        let builds = &mut *lock(&self.builds);
        if builds.is_empty() {
            self.add_build(context, builds, None, options)?;
        }
        for expected in &options.kernels {
            self.find_build(context, builds, expected, options)?;
        }
        Ok(())
    }

    /// The names of the kernels of all builds, sorted.
    pub fn kernel_names(&self) -> Vec<String> {
        let builds = lock(&self.builds);
        let names = builds.iter().flat_map(|build| build.catalog().names());
        let mut names: Vec<_> = names.cloned().collect();
        names.sort();
        names.dedup();
        names
    }

    /// The log of the latest build.
    pub fn log(&self) -> String {
        let builds = lock(&self.builds);
        builds.last().map_or("", |build| &build.log).into()
    }

    /// Checks the `expected` kernel, and takes it from a build that suits it.
    pub fn function(
        &self,
        context: &Context,
        expected: &Expected,
        options: &Options,
    ) -> Result<Function> {
        let signature = Signature::new(context, expected, options)?;
        context.inner().link.check()?;
        let builds = &mut *lock(&self.builds);
        let position = self.find_build(context, builds, expected, options)?;
        let build = &mut builds[position];
        let function = match (&self.origin, &mut build.contents) {
            (Origin::Source(unit), Contents::Source(kernels)) => {
                let assumed_const = &options.assumed_const;
                let (symbol, declared) = kernels.confirm(unit, context, expected, assumed_const)?;
                let function = signature.bind(&build.module, &symbol, &declared)?;
                if signature.is_misread() {
                    wrap(context, unit, build, &signature, &function, &declared)?
                } else {
                    function
                }
            }
            (_, Contents::Binary(kernels)) => {
                kernels.function(&build.module, &signature, options)?
            }
            (Origin::Binary(_), Contents::Source(_)) => unreachable!("a binary has no source"),
        };
        build.has_kernels = true;
        Ok(function)
    }

    /// The position of a build that serves the `expected` kernel. Makes that build if need be.
    fn find_build(
        &self,
        context: &Context,
        builds: &mut Vec<Build>,
        expected: &Expected,
        options: &Options,
    ) -> Result<usize> {
        let name = expected.name.as_str();
        let hazards = hazards_on(context, expected);
        let position = |builds: &[Build]| builds.iter().position(|one| one.serves(name, hazards));
        if builds.is_empty() {
            self.add_build(context, builds, Some(expected), options)?;
        }
        if position(builds).is_none() {
            self.learn_spelling(context, builds, expected)?;
        }
        if position(builds).is_none() {
            check_stateless(context, builds, name)?;
            self.add_build(context, builds, Some(expected), options)?;
        }
        position(builds).ok_or_else(|| builds[0].catalog().unknown(name))
    }

    /// If no build knows the `expected` kernel by its name, asks the compiler which one is meant.
    fn learn_spelling(
        &self,
        context: &Context,
        builds: &mut [Build],
        expected: &Expected,
    ) -> Result<()> {
        let name = expected.name.as_str();
        let Origin::Source(unit) = &self.origin else {
            return Ok(());
        };
        let known = builds.iter().find_map(|build| build.catalog().find(name));
        let dialect = context.device().dialect();
        expected.check_name(dialect)?;
        let symbol = match (known, dialect) {
            (Some(symbol), _) => symbol.into(),
            (None, Dialect::Cuda) => unit.symbol(context, name)?,
            (None, Dialect::OpenCl) => return Err(builds[0].catalog().unknown(name)),
        };
        for build in builds {
            if let Contents::Source(kernels) = &mut build.contents {
                kernels.catalog.add_spelling(name, &symbol);
            }
        }
        Ok(())
    }

    /// Makes a build for the kernel that is `asked` for, and those that `options` expect. The new
    /// build takes the place of any that has not been used.
    fn add_build(
        &self,
        context: &Context,
        builds: &mut Vec<Build>,
        asked: Option<&Expected>,
        options: &Options,
    ) -> Result<()> {
        let is_unused = |build: &Build| !build.has_kernels && !build.has_host_access;
        let unused = builds.iter().filter(|build| is_unused(build));
        let mut wanted: Vec<_> = unused.flat_map(|build| build.wanted.clone()).collect();
        wanted.extend(options.kernels.iter().chain(asked).cloned());
        wanted.sort_by(|first, second| first.key().cmp(&second.key()));
        wanted.dedup_by(|first, second| first.key() == second.key());

        let is_stateless = |build: &Build| build.module.variables == Variables::None;
        let hazards = match asked {
            // Without variables to share, a further build need only suit the one kernel.
            Some(asked) if builds.last().is_some_and(is_stateless) => hazards_on(context, asked),
            _ => (wanted.iter().map(|kernel| hazards_on(context, kernel)))
                .fold(Hazards::default(), Hazards::with),
        };
        let mut internal_variables = Vec::new();
        let (module, contents, log) = match &self.origin {
            Origin::Source(unit) => {
                let order = Order {
                    kernels: &wanted,
                    asked: asked.map(|kernel| kernel.name.as_str()),
                    names_all: !builds.is_empty() && is_cuda(context),
                    asserts: context
                        .inner()
                        .has_quirk(|quirks| quirks.has_slow_front_end),
                    assumed_const: &options.assumed_const,
                    hazards,
                    purpose: Purpose::Load,
                };
                let (compiled, kernels) = unit.build(context, &order)?;
                let log = compiled.report.log.clone();
                internal_variables.clone_from(&compiled.report.internal_variables);
                let module = unit.load(context, compiled, hazards)?;
                (module, Contents::Source(kernels), log)
            }
            Origin::Binary(bytes) => {
                // SAFETY: an `Origin::Binary` is exactly what a compiler wrote.
                let (module, kernels) = unsafe { BinaryKernels::load(context, bytes, hazards) }?;
                (module, Contents::Binary(kernels), String::new())
            }
        };
        // Kernels that read the variables of an earlier build would not see what this one writes.
        if module.variables == Variables::Writable {
            let has_variables = |build: &Build| build.module.variables != Variables::None;
            let reader = builds
                .iter()
                .find(|build| has_variables(build) && !build.is_idle());
            if let (Some(reader), Some(asked)) = (reader, asked) {
                return Err(needs_another_build(context, reader, &asked.name));
            }
            builds.retain(|build| !has_variables(build));
        }
        // The first build that was used stays, as it is the likeliest to serve another kernel.
        let mut is_first = true;
        builds.retain(|build| {
            !is_unused(build) && (std::mem::take(&mut is_first) || !build.is_idle())
        });
        builds.push(Build {
            module,
            hazards,
            wanted,
            contents,
            log,
            has_kernels: false,
            has_host_access: false,
            internal_variables,
            confirmed_variables: HashMap::new(),
        });
        Ok(())
    }
}

fn is_cuda(context: &Context) -> bool {
    context.device().dialect() == Dialect::Cuda
}

/// The hazards of the `expected` kernel that matter to the drivers of `context`.
fn hazards_on(context: &Context, expected: &Expected) -> Hazards {
    let hazards = Hazards::of(expected.signature);
    let devices = context.devices().iter();
    (devices.map(|device| hazards.under(&device.0.quirks))).fold(Hazards::default(), Hazards::with)
}

/// Fails if a further build for the kernel `name` would not see the program's variables.
fn check_stateless(context: &Context, builds: &[Build], name: &str) -> Result<()> {
    match builds.iter().find(|build| build.has_state()) {
        Some(build) => Err(needs_another_build(context, build, name)),
        None => Ok(()),
    }
}

/// The error for a kernel `name` that `build` cannot serve, although its variables are in use.
fn needs_another_build(context: &Context, build: &Build, name: &str) -> Error {
    let reason = match &build.contents {
        Contents::Source(kernels) if kernels.catalog.find(name).is_none() => {
            "was not instantiated when its program was built".into()
        }
        _ => format!(
            "has packed or over-aligned arguments, for which {} needs another build",
            context.device()
        ),
    };
    Error::Unsupported(format!(
        "the kernel `{name}` {reason}, and another build would not share the variables that are in \
         use: name all such kernels with `Options::kernel` in the first load, or give this kernel \
         variables of its own with `Options::separate`"
    ))
}

/// Builds a kernel that takes packed structs as bytes and calls `function`, for a driver that would
/// misread those structs as parameters.
fn wrap(
    context: &Context,
    unit: &Unit,
    build: &Build,
    signature: &Signature<'_>,
    function: &Function,
    declared: &[Declared],
) -> Result<Function> {
    let name = &function.name;
    if build.module.variables == Variables::Writable {
        return Err(Error::Unsupported(format!(
            "the kernel `{name}` takes a packed struct, for which {} needs another build, and that \
             would not share the source's variables: pass a pointer to the struct",
            context.device()
        )));
    }
    let group = function.info.required_group;
    let request = Request {
        after: &wrapper(name, &signature.parameters, declared, group),
        hazards: build.hazards,
        purpose: Purpose::Load,
        ..Request::default()
    };
    let module = unit.load(context, unit.compile(context, request)?, build.hazards)?;
    signature.bind(&module, WRAPPER, declared)
}

//! The state that all handles to one program share, and the choice of a build for each kernel.
//!
//! A program usually has one build. It needs another for a template that was not instantiated, or
//! for a kernel whose arguments need a workaround that the first build lacks. Each build has its
//! own copy of the variables, so a program whose variables are in use cannot have another.

use std::sync::{Mutex, PoisonError};

use super::Options;
use super::build::{Build, Origin, hazards_on};
use super::existing::Order;
use super::signature::Signature;
use crate::backend::{Hazards, Purpose, Variables, lock};
use crate::check::Expected;
use crate::declare::Dialect;
use crate::error::Result;
use crate::runtime::context::Context;
use crate::runtime::observe::Operation;
use crate::runtime::submission::Function;

/// The state behind the public `Program`.
///
/// A context holds its programs, so a program must not hold its context. Every method must be given
/// the context that the program was made for.
pub(super) struct ProgramInner {
    pub origin: Origin,
    /// The lock is held while building, so that threads which load at once wait for one build.
    pub builds: Mutex<Vec<Build>>,
}

/// One load from a program, which holds the lock on the program's builds.
struct Load<'a> {
    context: &'a Context,
    origin: &'a Origin,
    builds: &'a mut Vec<Build>,
    options: &'a Options,
}

impl ProgramInner {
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

    /// Builds the program unless that has been done, with all the kernels that `options` name.
    pub fn prepare(&self, context: &Context, options: &Options) -> Result<()> {
        self.load(context, options, |load| {
            if load.builds.is_empty() {
                load.add_build(None)?;
            }
            let mut kernels = options.kernels.iter();
            kernels.try_for_each(|expected| load.find_build(expected).map(drop))
        })
    }

    /// Checks the `expected` kernel, and takes it from a build that suits it.
    pub fn function(
        &self,
        context: &Context,
        expected: &Expected,
        options: &Options,
    ) -> Result<Function> {
        let signature = Signature::new(context, expected, options)?;
        self.load(context, options, |load| {
            let position = load.find_build(expected)?;
            load.builds[position].function(&signature, options)
        })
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

    fn load<T>(
        &self,
        context: &Context,
        options: &Options,
        work: impl FnOnce(&mut Load<'_>) -> Result<T>,
    ) -> Result<T> {
        context.inner().link.check()?;
        // A `tracing` subscriber must not be called while the builds are locked.
        let _operation = Operation::silent();
        work(&mut Load {
            context,
            origin: &self.origin,
            builds: &mut lock(&self.builds),
            options,
        })
    }
}

impl Load<'_> {
    /// The position of a build that serves the `expected` kernel. Makes that build if need be.
    fn find_build(&mut self, expected: &Expected) -> Result<usize> {
        let name = expected.name.as_str();
        if matches!(self.origin, Origin::Source(_)) {
            expected.check_name(self.context.device().dialect())?;
        }
        let hazards = hazards_on(self.context, [expected]);
        let position = |builds: &[Build]| builds.iter().position(|one| one.serves(name, hazards));
        if self.builds.is_empty() {
            self.add_build(Some(expected))?;
        }
        if position(self.builds).is_none() {
            self.learn_spelling(expected)?;
        }
        if position(self.builds).is_none() {
            if let Some(build) = self.builds.iter().find(|build| build.has_state()) {
                return Err(build.cannot_serve(self.context, name));
            }
            self.add_build(Some(expected))?;
        }
        position(self.builds).ok_or_else(|| self.builds[0].catalog().unknown(name))
    }

    /// Teaches every build which kernel the `expected` name means. If no build knows the name, the
    /// compiler is asked.
    fn learn_spelling(&mut self, expected: &Expected) -> Result<()> {
        let Origin::Source(unit) = self.origin else {
            return Ok(());
        };
        let dialect = self.context.device().dialect();
        let name = expected.name.as_str();
        let mut catalogs = self.builds.iter().map(Build::catalog);
        if catalogs
            .clone()
            .any(|catalog| catalog.overloads(name).len() > 1)
        {
            return Ok(());
        }
        let symbol = match (catalogs.find_map(|catalog| catalog.find(name)), dialect) {
            (Some(symbol), _) => symbol.into(),
            (None, Dialect::Cuda) => unit.symbol(self.context, name)?,
            (None, Dialect::OpenCl) => return Err(self.builds[0].catalog().unknown(name)),
        };
        for build in self.builds.iter_mut() {
            build.add_spelling(name, &symbol);
        }
        Ok(())
    }

    /// Makes a build for the kernel that is `asked` for, and for those that the options name.
    fn add_build(&mut self, asked: Option<&Expected>) -> Result<()> {
        // The new build may take the place of one that has not been used, and so inherits its work.
        let unused = self.builds.iter().filter(|build| !build.is_used());
        let mut wanted: Vec<_> = unused.flat_map(Build::found_kernels).cloned().collect();
        wanted.extend(self.options.kernels.iter().chain(asked).cloned());
        wanted.sort_by(|first, second| first.key().cmp(&second.key()));
        wanted.dedup_by(|first, second| first.key() == second.key());

        let inner = self.context.inner();
        let is_further = !self.builds.is_empty();
        let order = Order {
            kernels: &wanted,
            asked: asked.map(|kernel| kernel.name.as_str()),
            earlier: self.builds.first().map(Build::catalog),
            asserts: inner.has_quirk(|quirks| quirks.has_slow_front_end),
            assumed_const: &self.options.assumed_const,
            // Without variables to share, a further build need only suit the one kernel.
            hazards: if is_further && !self.builds.iter().any(Build::has_variables) {
                hazards_on(self.context, asked)
            } else {
                hazards_on(self.context, &wanted)
            },
            purpose: Purpose::Load,
        };
        let build = Build::new(self.context, self.origin, &order)?;
        let asked = order.asked;

        // Kernels that read the variables of an earlier build would not see what this one writes.
        if build.module.variables == Variables::Writable {
            let is_reader = |earlier: &&Build| earlier.has_variables() && !earlier.is_idle();
            if let (Some(reader), Some(name)) = (self.builds.iter().find(is_reader), asked) {
                return Err(reader.cannot_serve(self.context, name));
            }
            self.builds.retain(|earlier| !earlier.has_variables());
        }
        self.drop_needless(build.hazards);
        self.builds.push(build);
        Ok(())
    }

    /// Drops the builds that a new one with `hazards` replaces, and those that have fallen idle.
    fn drop_needless(&mut self, hazards: Hazards) {
        // The first build that was used stays, as it is the likeliest to serve another kernel.
        let mut is_first_used = true;
        self.builds.retain(|build| {
            if build.is_used() {
                std::mem::take(&mut is_first_used) || !build.is_idle()
            } else {
                build.hazards != hazards && !build.has_variables()
            }
        });
    }
}

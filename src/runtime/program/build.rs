//! One build of a program: a module, and what is known about its kernels and variables.

use std::collections::HashMap;
use std::sync::Arc;

use super::Options;
use super::binary::BinaryKernels;
use super::catalog::Catalog;
use super::existing::{Checked, Order, SourceKernels};
use super::signature::Signature;
use super::unit::{Request, Unit};
use crate::backend::{BuildReport, Hazards, Purpose, Variables};
use crate::check::Expected;
use crate::check::declared::Declared;
use crate::check::wrapper::{wrapper, wrapper_name};
use crate::error::{Error, Result};
use crate::layout::TypeKey;
use crate::runtime::context::Context;
use crate::runtime::submission::{Function, Module};

/// What a program is made from.
pub(super) enum Origin {
    Source(Arc<Unit>),
    /// Exactly what a compiler wrote.
    Binary(Vec<u8>),
}

/// The code of a program, loaded once.
pub(super) struct Build {
    pub module: Arc<Module>,
    /// The workarounds that the code has.
    pub hazards: Hazards,
    /// The kernels that the build was made for.
    wanted: Vec<Expected>,
    pub log: String,
    kernels: Kernels,
    /// Whether a kernel has been handed out, which may have written variables.
    has_lent_kernels: bool,
    /// Whether a variable has been handed out to the host.
    pub has_host_access: bool,
    /// See [`BuildReport::internal_variables`].
    pub internal_variables: Vec<String>,
    /// The address and the size of each variable that the compiler has confirmed, by its name, its
    /// Rust type and whether the host may write it.
    pub confirmed_variables: HashMap<(String, TypeKey, bool), (u64, usize)>,
}

enum Kernels {
    Source(Arc<Unit>, SourceKernels),
    Binary(BinaryKernels),
}

impl Build {
    /// Builds or loads `origin` in `context`. For a binary, only the hazards of `order` matter.
    pub fn new(context: &Context, origin: &Origin, order: &Order<'_>) -> Result<Self> {
        let hazards = order.hazards;
        let (module, kernels, report) = match origin {
            Origin::Source(unit) => {
                let (compiled, kernels) = unit.build(context, order)?;
                let report = compiled.report.clone();
                let module = unit.load(context, compiled, hazards)?;
                (module, Kernels::Source(Arc::clone(unit), kernels), report)
            }
            Origin::Binary(bytes) => {
                // SAFETY: an `Origin::Binary` is exactly what a compiler wrote.
                let (module, kernels) = unsafe { BinaryKernels::load(context, bytes, hazards) }?;
                (module, Kernels::Binary(kernels), BuildReport::default())
            }
        };
        Ok(Self {
            module,
            hazards,
            wanted: order.kernels.into(),
            log: report.log,
            kernels,
            has_lent_kernels: false,
            has_host_access: false,
            internal_variables: report.internal_variables,
            confirmed_variables: HashMap::new(),
        })
    }

    pub fn catalog(&self) -> &Catalog {
        match &self.kernels {
            Kernels::Source(_, kernels) => &kernels.catalog,
            Kernels::Binary(kernels) => &kernels.catalog,
        }
    }

    /// The kernels that the build was made for, without the names that turned out to be wrong.
    pub fn found_kernels(&self) -> impl Iterator<Item = &Expected> {
        self.wanted
            .iter()
            .filter(|kernel| self.may_have(&kernel.name))
    }

    /// See [`Catalog::add_spelling`].
    pub fn add_spelling(&mut self, name: &str, symbol: &str) {
        if let Kernels::Source(_, kernels) = &mut self.kernels {
            kernels.catalog.add_spelling(name, symbol);
        }
    }

    /// Whether a kernel or a variable has been handed out.
    pub fn is_used(&self) -> bool {
        self.has_lent_kernels || self.has_host_access
    }

    /// Whether the kernels use variables that they or the host can write.
    pub fn has_variables(&self) -> bool {
        self.module.variables != Variables::None
    }

    /// Whether the variables may differ from those of a new build.
    pub fn has_state(&self) -> bool {
        let kernels_write = self.module.variables == Variables::Writable;
        self.has_host_access || self.has_lent_kernels && kernels_write
    }

    /// Whether the build could be dropped and made again without anyone noticing.
    pub fn is_idle(&self) -> bool {
        Arc::strong_count(&self.module) == 1 && !self.has_state()
    }

    /// Whether the build has the kernel `name`, and suits a kernel with these `hazards`.
    pub fn serves(&self, name: &str, hazards: Hazards) -> bool {
        // The workaround for tight packing slows every kernel down. Other kernels put up with that
        // only to share variables.
        let is_slowed = self.hazards.packs_tightly && !hazards.packs_tightly;
        self.may_have(name)
            && self.hazards.with(hazards) == self.hazards
            && (self.has_variables() || !is_slowed)
    }

    /// Some drivers cannot list a binary's kernels, and another load of it would have no others. So
    /// a binary counts as having every kernel.
    fn may_have(&self, name: &str) -> bool {
        matches!(self.kernels, Kernels::Binary(_)) || !self.catalog().overloads(name).is_empty()
    }

    /// The error for a kernel `name` that needs another build while this one's variables are in
    /// use.
    pub fn cannot_serve(&self, context: &Context, name: &str) -> Error {
        let reason = if self.may_have(name) {
            let device = context.device();
            format!("has packed or over-aligned arguments, for which {device} needs another build")
        } else {
            "was not instantiated when its program was built".into()
        };
        Error::Unsupported(format!(
            "the kernel `{name}` {reason}, and another build would not share the variables that \
             are in use: name all such kernels with `Options::kernel` in the first load, or give \
             this kernel variables of its own with `Options::separate`"
        ))
    }

    /// Checks the kernel of `signature`, which the build must serve, and hands it out.
    pub fn function(&mut self, signature: &Signature<'_>, options: &Options) -> Result<Function> {
        let function = match &mut self.kernels {
            Kernels::Binary(kernels) => kernels.function(&self.module, signature, options)?,
            Kernels::Source(unit, kernels) => {
                let Signature {
                    context, expected, ..
                } = *signature;
                let Checked {
                    symbol,
                    count,
                    declared,
                    ..
                } = kernels.confirm(unit, context, expected, &options.assumed_const)?;
                let function = signature.bind(&self.module, &symbol, count, &declared)?;
                if signature.is_misread() {
                    wrap(unit, &function, signature, &declared)?
                } else {
                    function
                }
            }
        };
        self.has_lent_kernels = true;
        Ok(function)
    }
}

/// The hazards of `kernels` that matter to the drivers of `context`.
pub(super) fn hazards_on<'a>(
    context: &Context,
    kernels: impl IntoIterator<Item = &'a Expected>,
) -> Hazards {
    let mut hazards = Hazards::default();
    for kernel in kernels {
        let own = Hazards::of(kernel.signature);
        for device in context.devices() {
            hazards = hazards.with(own.under(&device.0.quirks));
        }
    }
    hazards
}

/// Builds a kernel that takes packed structs as bytes and calls `function`, for a driver that would
/// misread those structs as parameters.
fn wrap(
    unit: &Unit,
    function: &Function,
    signature: &Signature<'_>,
    declared: &[Declared],
) -> Result<Function> {
    let Signature {
        context, expected, ..
    } = *signature;
    let name = &expected.name;
    if function.variables.is_some() {
        return Err(Error::Unsupported(format!(
            "the kernel `{name}` takes a packed struct, for which {} needs another build, and that \
             would not share the source's variables: pass a pointer to the struct",
            context.device()
        )));
    }
    let hazards = hazards_on(context, [expected]);
    let group = function.info.required_group;
    let request = Request {
        after: &wrapper(name, &signature.parameters, declared, group),
        hazards,
        purpose: Purpose::Load,
        ..Request::default()
    };
    let module = unit.load(context, unit.compile(context, request)?, hazards)?;
    signature.bind(&module, &wrapper_name(name), None, declared)
}

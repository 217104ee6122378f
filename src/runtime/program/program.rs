//! A program that a driver has built or loaded.

use super::Options;
use super::unit::Unit;
use crate::backend::{Parameters, RawProgram};
use crate::declare::entry::GROUP_ALIGN;
use crate::declare::signature::POCL_PREFIX;
use crate::error::{Error, Limit, Result};
use crate::layout::Layout;
use crate::runtime::{Context, Function, Module, Parameter, Shape, Transport};

pub(super) struct Program {
    module: Module,
    pub context: Context,
}

impl Program {
    /// # Safety
    ///
    /// `raw` is a live program of the context's driver, and nothing else destroys it.
    pub unsafe fn new(context: &Context, raw: RawProgram) -> Self {
        Self {
            // SAFETY: the caller gives the program up, and a `Function` destroys its kernel first.
            module: unsafe { Module::new(context.0.link.clone(), raw) },
            context: context.clone(),
        }
    }

    /// Takes the kernel `name`, whose symbol is `name` followed by `suffix`.
    ///
    /// The caller has made sure that `parameters`, taken from a `layout`, are that kernel's.
    pub fn into_function(
        self,
        (name, suffix): (&str, &str),
        layout: &'static Layout,
        parameters: Vec<Parameter>,
        shape: Shape,
    ) -> Result<Function> {
        let context = &self.context;
        // SAFETY: the program is alive.
        let create =
            |symbol: &str| unsafe { context.driver().create_kernel(self.module.raw(), symbol) };
        let Some((raw, info)) = self.find(&format!("{name}{suffix}"), create)? else {
            let available = self.kernel_names();
            let available = available
                .iter()
                .filter_map(|symbol| symbol.strip_suffix(suffix))
                .map(String::from);
            return Err(Error::UnknownKernel {
                name: name.into(),
                available: available.collect(),
            });
        };
        let group_memory = context.limit(|device| device.group_memory);
        let stack_bytes = context.limit(|device| device.stack_bytes.unwrap_or(usize::MAX));
        let mut function = Function {
            raw,
            info,
            name: name.into(),
            layout,
            transport: if parameters.contains(&Parameter::Staged) {
                Transport::Staged
            } else {
                Transport::ByValue
            },
            has_addresses: context.has_addresses(),
            stamps_early: !parameters
                .iter()
                .any(|own| matches!(own, Parameter::Pointer(_) | Parameter::Rebuilt(_))),
            parameters,
            shape,
            spare_group_memory: group_memory
                .saturating_sub(info.group_memory.next_multiple_of(GROUP_ALIGN)),
            lists_addresses: context.driver().lists_addresses(),
            constants: Vec::new(),
            _module: self.module,
            context: self.context,
        };
        Limit::GroupMemory.check(info.group_memory, group_memory)?;
        Limit::PrivateMemory.check(info.private_memory, stack_bytes)?;
        function.shape = shape.limited_to(info.group_size)?;
        Ok(function)
    }

    pub fn build(context: &Context, unit: &Unit<'_>) -> Result<Self> {
        context.0.link.check()?;
        let raw = unit.compile(|source| context.driver().build(source))?;
        // SAFETY: the context's driver has just made the program.
        Ok(unsafe { Self::new(context, raw) })
    }

    /// # Safety
    ///
    /// `binary` is all that a compiler wrote.
    pub unsafe fn load(context: &Context, binary: &[u8], options: &Options) -> Result<Self> {
        context.0.link.check()?;
        // SAFETY: the caller vouches for the binary.
        let raw = unsafe { context.driver().load(binary, options.packs_tightly) }?;
        // SAFETY: the context's driver has just made the program.
        Ok(unsafe { Self::new(context, raw) })
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        // SAFETY: the program lives as long as `self`.
        unsafe { self.context.driver().binary(self.module.raw()) }
    }

    /// What the driver knows of the kernel `symbol`.
    pub fn parameters(&self, symbol: &str) -> Result<Parameters> {
        // SAFETY: the program lives as long as `self`.
        let found = self.find(symbol, |symbol| unsafe {
            self.context.driver().parameters(self.module.raw(), symbol)
        })?;
        found.ok_or_else(|| {
            let available = self
                .kernel_names()
                .into_iter()
                .filter(|name| !name.starts_with("devcopy"));
            Error::UnknownKernel {
                name: symbol.into(),
                available: available.collect(),
            }
        })
    }

    /// Has `ask` look for the kernel `symbol`. PoCL renames one that is called as a built-in
    /// function is.
    pub fn find<T>(
        &self,
        symbol: &str,
        ask: impl Fn(&str) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        match ask(symbol)? {
            None if self.context.has_quirk(|quirks| quirks.renames_builtins) => {
                ask(&format!("{POCL_PREFIX}{symbol}"))
            }
            found => Ok(found),
        }
    }

    pub fn kernel_names(&self) -> Vec<String> {
        // SAFETY: the program lives as long as `self`.
        let mut names = unsafe { self.context.driver().kernel_names(self.module.raw()) };
        names.sort();
        names
    }
}

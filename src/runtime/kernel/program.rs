//! A program that a driver has built or loaded.

use super::Options;
use super::unit::Unit;
use crate::backend::{Parameters, RawProgram};
use crate::declare::signature::POCL_PREFIX;
use crate::error::{Error, Result};
use crate::runtime::Context;

pub(super) struct Program {
    pub context: Context,
    pub raw: RawProgram,
}

impl Program {
    pub fn build(context: &Context, unit: &Unit<'_>) -> Result<Self> {
        context.0.link.check()?;
        let raw = unit.compile(|source| context.driver().build(source))?;
        Ok(Self {
            context: context.clone(),
            raw,
        })
    }

    /// # Safety
    ///
    /// `binary` is all that a compiler wrote.
    pub unsafe fn load(context: &Context, binary: &[u8], options: &Options) -> Result<Self> {
        context.0.link.check()?;
        // SAFETY: the caller vouches for the binary.
        let raw = unsafe { context.driver().load(binary, options.packs_tightly) }?;
        Ok(Self {
            context: context.clone(),
            raw,
        })
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        // SAFETY: the program lives as long as `self`.
        unsafe { self.context.driver().binary(self.raw) }
    }

    /// What the driver knows of the kernel `symbol`.
    pub fn parameters(&self, symbol: &str) -> Result<Parameters> {
        // SAFETY: the program lives as long as `self`.
        let found = self.find(symbol, |symbol| unsafe {
            self.context.driver().parameters(self.raw, symbol)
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
        let mut names = unsafe { self.context.driver().kernel_names(self.raw) };
        names.sort();
        names
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is ours, and a function that owned it has destroyed its kernel.
        unsafe { self.context.driver().destroy_program(self.raw) };
    }
}

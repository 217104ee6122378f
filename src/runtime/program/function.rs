//! Ends every load by taking one kernel from a module, as a [`Function`].

use std::sync::Arc;

use crate::declare::entry::GROUP_ALIGN;
use crate::error::{Limit, Result};
use crate::layout::Layout;
use crate::runtime::context::Context;
use crate::runtime::submission::{
    Function, Module, Parameter, RangeRule, Shape, Transport, VariableMemory,
};

/// A kernel in a program, and how launches will call it.
pub(super) struct Binding<'a> {
    /// What messages call the kernel.
    pub name: &'a str,
    pub symbol: &'a str,
    /// The type that launches pack.
    pub layout: &'static Layout,
    /// Where in the packed value each of the kernel's parameters comes from.
    pub parameters: Vec<Parameter>,
    pub shape: Shape,
    /// See [`Function::range_rule`].
    pub range_rule: Option<Arc<dyn RangeRule>>,
    /// Whether the kernel has ordinary parameters, and so may require a group of its own.
    pub is_existing: bool,
    /// See [`Function::waits`].
    pub waits: bool,
    /// Whether the kernel may follow pointers that are not parameters of their own.
    pub stores_pointers: bool,
    /// The offsets of the pointers that the kernel takes as `constant`.
    pub constants: Vec<usize>,
}

impl Binding<'_> {
    /// Creates the kernel, and checks that it fits the context's devices. Returns `None` if there
    /// is no such kernel.
    ///
    /// The caller has loaded `module` in `context`, and has made sure that `parameters` are the
    /// ones that the kernel takes.
    pub fn bind(self, context: &Context, module: &Arc<Module>) -> Result<Option<Function>> {
        Limit::KernelName.check(self.symbol.len(), max_symbol_bytes(context))?;
        let driver = context.inner().driver();
        // SAFETY: the module is alive and belongs to this driver, and the `Function` holds it.
        let created = unsafe { driver.create_kernel(module.raw, self.symbol) }?;
        let Some((raw, info)) = created else {
            return Ok(None);
        };

        let transport = if self.parameters.contains(&Parameter::Staged) {
            Transport::Staged
        } else {
            Transport::ByValue
        };
        let needs_allocation = |parameter: &Parameter| {
            parameter.own_view().is_some() || matches!(parameter, Parameter::Rebuilt(_))
        };
        let group_memory = context.inner().limit(|device| device.group_memory);
        let static_group_memory = info.group_memory.next_multiple_of(GROUP_ALIGN);
        let mut function = Function {
            raw,
            info,
            name: self.name.into(),
            layout: self.layout,
            transport,
            waits: self.waits,
            has_bare_pointers: self.layout.reaches_bare_pointers(),
            has_addresses: context.inner().has_addresses(),
            stamps_early: !self.parameters.iter().any(needs_allocation),
            parameters: self.parameters,
            shape: self.shape,
            range_rule: self.range_rule,
            spare_group_memory: group_memory.saturating_sub(static_group_memory),
            lists_addresses: self.stores_pointers && driver.lists_addresses(),
            constants: self.constants,
            variables: VariableMemory::for_kernel(module, context.inner()),
            reports: None,
            module: Arc::clone(module),
            context: context.inner().clone(),
        };

        // These checks come last, so that a failure drops the function and destroys the kernel.
        let stack_bytes = context
            .inner()
            .limit(|device| device.stack_bytes.unwrap_or(usize::MAX));
        Limit::GroupMemory.check(info.group_memory, group_memory)?;
        Limit::PrivateMemory.check(info.private_memory, stack_bytes)?;
        if self.is_existing {
            function.shape = function.shape.for_existing(info.required_group)?;
        }
        function.shape = function.shape.limited_to(info.group_size)?;
        Ok(Some(function))
    }
}

/// The longest symbol that a kernel can have on all the devices of `context`.
pub(super) fn max_symbol_bytes(context: &Context) -> usize {
    context
        .inner()
        .limit(|device| device.quirks.max_symbol_bytes.unwrap_or(usize::MAX))
}

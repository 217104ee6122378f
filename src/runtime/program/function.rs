//! Ends every load by taking one kernel from a loaded program, as a [`Function`].

use std::sync::Arc;

use crate::backend::LoadedProgram;
use crate::declare::entry::GROUP_ALIGN;
use crate::error::{Error, Limit, Result};
use crate::layout::Layout;
use crate::runtime::context::Context;
use crate::runtime::submission::{Function, Module, Parameter, Shape, Transport, VariableMemory};

/// A kernel in a program, and how launches will call it.
pub(super) struct Binding<'a> {
    pub name: &'a str,
    /// The kernel's symbol is `name` followed by this.
    pub suffix: &'a str,
    /// The type that launches pack.
    pub layout: &'static Layout,
    /// Where in the packed value each of the kernel's parameters comes from.
    pub parameters: Vec<Parameter>,
    pub shape: Shape,
}

impl Binding<'_> {
    /// Creates the kernel, and checks that it fits the context's devices.
    ///
    /// The caller has loaded `program` in `context`, and has made sure that `parameters` are the
    /// ones that the kernel takes.
    pub fn bind(self, context: &Context, program: LoadedProgram<'_>) -> Result<Function> {
        let symbol = [self.name, self.suffix].concat();
        // SAFETY: the program is alive, and belongs to this driver.
        let created = unsafe {
            context
                .inner()
                .driver()
                .create_kernel(program.raw(), &symbol)
        }?;
        let Some((raw, info)) = created else {
            return Err(self.unknown_kernel(&program));
        };
        // SAFETY: the program belongs to this driver, and the `Function` destroys its kernel before
        // it drops the module.
        let module = Arc::new(unsafe { Module::new(context.inner().link.clone(), program) });

        let transport = if self.parameters.contains(&Parameter::Staged) {
            Transport::Staged
        } else {
            Transport::ByValue
        };
        let needs_allocation =
            |parameter: &_| matches!(parameter, Parameter::Pointer(_) | Parameter::Rebuilt(_));
        let group_memory = context.inner().limit(|device| device.group_memory);
        let static_group_memory = info.group_memory.next_multiple_of(GROUP_ALIGN);
        let mut function = Function {
            raw,
            info,
            name: self.name.into(),
            layout: self.layout,
            transport,
            has_addresses: context.inner().has_addresses(),
            stamps_early: !self.parameters.iter().any(needs_allocation),
            parameters: self.parameters,
            shape: self.shape,
            spare_group_memory: group_memory.saturating_sub(static_group_memory),
            lists_addresses: context.inner().driver().lists_addresses(),
            constants: Vec::new(),
            variables: VariableMemory::for_kernel(&module, context.inner()),
            _module: module,
            context: context.inner().clone(),
        };

        // These checks come last, so that a failure drops the function and destroys the kernel.
        let stack_bytes = context
            .inner()
            .limit(|device| device.stack_bytes.unwrap_or(usize::MAX));
        Limit::GroupMemory.check(info.group_memory, group_memory)?;
        Limit::PrivateMemory.check(info.private_memory, stack_bytes)?;
        function.shape = function.shape.limited_to(info.group_size)?;
        Ok(function)
    }

    /// The error that lists the kernels which could have been asked for instead.
    fn unknown_kernel(&self, program: &LoadedProgram<'_>) -> Error {
        let symbols = program.kernel_names();
        let names = symbols
            .iter()
            .filter_map(|symbol| symbol.strip_suffix(self.suffix));
        Error::UnknownKernel {
            name: self.name.into(),
            available: names.map(String::from).collect(),
        }
    }
}

//! A loaded kernel, and how a packed value becomes its arguments.

use std::fmt;

use super::program::Program;
use super::shape::Shape;
use crate::backend::{KernelInfo, RawKernel};
use crate::declare::entry::GROUP_ALIGN;
use crate::error::{Error, Limit, Result};
use crate::layout::Layout;
use crate::runtime::Context;

/// Parameters are not aligned further than this.
pub(super) const MAX_PARAMETER_ALIGN: usize = 128;

/// How a functor reaches its kernel. The kernel's body is the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transport {
    /// In the launch's parameters.
    ByValue,
    /// Through the queue's staging pool, into memory that the kernel is given a pointer to.
    Staged,
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ByValue => "by value",
            Self::Staged => "staged",
        })
    }
}

/// Where one of a kernel's parameters comes from. Offsets are into the packed value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parameter {
    /// These bytes. With no size, a byte that stands for a type that has none.
    Value { offset: usize, size: usize },
    /// A pointer to the staged value.
    Staged,
    /// The range's extent along this axis.
    Extent(usize),
    /// The pointer at this offset.
    Pointer(usize),
    /// The whole buffer object of the pointer at this offset. The pointer itself becomes an offset
    /// into it.
    Rebuilt(usize),
    /// The sampler at this offset.
    Sampler(usize),
    /// All of the value's group memory.
    GroupMemory,
    /// The group memory of the `Local` at `offset`, whose elements have this size.
    Local { offset: usize, element: usize },
}

pub(crate) struct Function {
    pub(crate) raw: RawKernel,
    pub(crate) info: KernelInfo,
    pub(crate) name: String,
    /// The type that launches pack.
    pub(crate) layout: &'static Layout,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) transport: Transport,
    pub(crate) shape: Shape,
    /// The group memory that is left for launches to ask for.
    pub(crate) spare_group_memory: usize,
    /// Whether the driver must be told of the allocations that a launch reaches.
    pub(crate) lists_addresses: bool,
    /// Whether the pointers that a value holds are followed as they are.
    pub(super) has_addresses: bool,
    /// Whether no parameter depends on the allocation behind a pointer.
    pub(super) stamps_early: bool,
    /// The offsets of the pointers that the kernel takes as `constant`.
    pub(super) constants: Vec<usize>,
    program: Program,
}

impl Function {
    /// Takes the kernel `name` from `program`, where its symbol is `name` followed by `suffix`.
    ///
    /// The caller has made sure that `parameters`, taken from a `layout`, are that kernel's.
    pub(super) fn new(
        program: Program,
        (name, suffix): (&str, &str),
        layout: &'static Layout,
        parameters: Vec<Parameter>,
        shape: Shape,
    ) -> Result<Self> {
        let context = &program.context;
        // SAFETY: the program is alive.
        let create = |symbol: &str| unsafe { context.driver().create_kernel(program.raw, symbol) };
        let Some((raw, info)) = program.find(&format!("{name}{suffix}"), create)? else {
            let available = program.kernel_names();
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
        let mut this = Self {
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
            program,
        };
        Limit::GroupMemory.check(info.group_memory, group_memory)?;
        Limit::PrivateMemory.check(info.private_memory, stack_bytes)?;
        this.shape = shape.limited_to(info.group_size)?;
        Ok(this)
    }

    #[inline]
    pub(crate) fn context(&self) -> &Context {
        &self.program.context
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: the kernel is ours, and is not used again.
        unsafe { self.context().driver().destroy_kernel(self.raw) };
    }
}

//! A loaded kernel, and how a packed value becomes its arguments.

use std::fmt;

use super::module::Module;
use super::shape::Shape;
use crate::backend::{KernelInfo, RawKernel};
use crate::layout::Layout;
use crate::runtime::Context;

/// Parameters are not aligned further than this.
pub(crate) const MAX_PARAMETER_ALIGN: usize = 128;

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
    pub(crate) has_addresses: bool,
    /// Whether no parameter depends on the allocation behind a pointer.
    pub(crate) stamps_early: bool,
    /// The offsets of the pointers that the kernel takes as `constant`.
    pub(crate) constants: Vec<usize>,
    /// Keeps the kernel's code loaded.
    pub(crate) _module: Module,
    pub(crate) context: Context,
}

impl Function {
    #[inline]
    pub(crate) fn context(&self) -> &Context {
        &self.context
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: the kernel is ours, and is not used again.
        unsafe { self.context().driver().destroy_kernel(self.raw) };
    }
}

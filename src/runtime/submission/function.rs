//! A loaded kernel, and where each of its parameters comes from.

use std::fmt;
use std::sync::Arc;

use super::{Module, QueueInner, Range, RangeRule, Reports, Shape, VariableMemory};
use crate::backend::{Format, KernelInfo, RawKernel};
use crate::declare::image::ImageAccess;
use crate::error::{Error, Owner, Result};
use crate::layout::Layout;
use crate::runtime::allocation::ContextInner;
use crate::runtime::observe::{self, Operation, shown};

/// The largest alignment that a kernel parameter can have.
pub(crate) const MAX_PARAMETER_ALIGN: usize = 128;

/// How a functor (a kernel's arguments) reaches its kernel, as
/// [`Kernel::transport`](crate::Kernel::transport) reports. The kernel's body is the same either
/// way.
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
    /// The `size` bytes at `offset`.
    Value { offset: usize, size: usize },
    /// This many zeros, which stand for a zero-sized type.
    Zeros(usize),
    /// A pointer to the staged value.
    Staged,
    /// The range's extent along this axis.
    Extent(usize),
    /// The pointer at this offset.
    Pointer(usize),
    /// The whole buffer object of the pointer at this offset. The pointer in the packed value
    /// becomes an offset into the object, from which the kernel rebuilds the pointer.
    Rebuilt(usize),
    /// An image over the memory of the view at `offset`.
    BufferImage {
        offset: usize,
        format: Format,
        access: ImageAccess,
    },
    /// The sampler at this offset.
    Sampler(usize),
    /// All of the value's group memory.
    GroupMemory,
    /// The buffer of the kernel's [`Reports`].
    Reports,
    /// The group memory of the `Local` at `offset`, whose elements have this size.
    Local { offset: usize, element: usize },
}

impl Parameter {
    /// The parameter that passes the value of type `layout` at `offset`.
    pub fn value(offset: usize, layout: &Layout) -> Self {
        match layout.size {
            // The C form of a zero-sized type is as large as its alignment.
            0 => Self::Zeros(layout.align),
            size => Self::Value { offset, size },
        }
    }

    /// The offset of the view that this parameter passes, if the view is a parameter of its own.
    pub fn own_view(self) -> Option<usize> {
        match self {
            Self::Pointer(offset) | Self::BufferImage { offset, .. } => Some(offset),
            _ => None,
        }
    }
}

/// The state behind the public kernel types. It does not depend on the functor's type.
pub(crate) struct Function {
    pub raw: RawKernel,
    pub info: KernelInfo,
    pub name: String,
    /// The layout of the functor.
    pub layout: &'static Layout,
    pub parameters: Vec<Parameter>,
    pub transport: Transport,
    /// Whether the kernel waits for the kernel ahead of it before it does anything else, so that
    /// the driver may start it early.
    pub waits: bool,
    /// Whether the functor may hold a `DevicePtr`, which does not say what memory it leads to.
    pub has_bare_pointers: bool,
    pub shape: Shape,
    /// How the kernel works out its range, if it is written in Rust.
    pub range_rule: Option<Arc<dyn RangeRule>>,
    /// The bytes of group memory that a launch may ask for, beyond what the kernel itself declares.
    pub spare_group_memory: usize,
    /// Whether the driver must be told of the allocations that a launch reaches. The driver needs
    /// no list if each pointer is a parameter of its own.
    pub lists_addresses: bool,
    /// Whether the kernel uses the pointers in its functor directly as addresses, without
    /// rebuilding them.
    pub has_addresses: bool,
    /// Whether views may be stamped while they are packed. That is allowed if no parameter depends
    /// on the allocation behind a view.
    pub stamps_early: bool,
    /// The offsets of the pointers that the kernel takes as `constant`.
    pub constants: Vec<usize>,
    /// The memory that every launch uses besides its functor's, if the kernel's program has
    /// variables.
    pub variables: Option<VariableMemory>,
    /// The buffer in which the kernel reports to the host, if it prints or asserts.
    pub reports: Option<Box<Reports>>,
    /// Keeps the kernel's code loaded.
    pub module: Arc<Module>,
    pub context: Arc<ContextInner>,
}

impl Function {
    /// Fails with [`Error::Foreign`] unless the kernel was loaded in `context`.
    #[inline]
    pub fn check_context(&self, context: &Arc<ContextInner>) -> Result<()> {
        if Arc::ptr_eq(&self.context, context) {
            return Ok(());
        }
        Err(Error::Foreign {
            kernel: None,
            what: format!("the kernel `{}`", self.name),
            owner: Owner::Context,
        })
    }

    /// Opens the `tracing` span of a launch, which ends when the result is dropped.
    /// The caller holds no lock. Without a `range`, the kernel has yet to work out its own.
    #[inline]
    pub fn launch_span(
        &self,
        queue: &QueueInner,
        range: impl Into<Option<Range>>,
        is_resident: bool,
    ) -> Operation {
        let range = range.into();
        observe::span!(
            TRACE,
            "launch",
            kernel = self.name.as_str(),
            device = shown(&queue.context.devices[queue.device()]),
            range = shown(match &range {
                Some(range) => range as &dyn fmt::Display,
                None => &"its own",
            }),
            transport = shown(match is_resident {
                true => &"resident" as &dyn fmt::Display,
                false => &self.transport,
            }),
        )
    }

    /// Makes the error of a launch name this kernel.
    #[inline(always)]
    pub fn name_in_error<T>(&self, result: &mut Result<T>) {
        if let Err(error) = result {
            error.name_kernel(&self.name);
        }
    }

    /// Whether a launch may have effects that its uses do not show.
    pub fn has_hidden_effects(&self) -> bool {
        self.has_bare_pointers || self.info.may_print
    }

    /// Names, for an error, the memory of the view at offset `at` of the functor.
    #[cold]
    pub fn name_of(&self, at: usize) -> String {
        let path = self.layout.path_to(at);
        format!("the memory of `{}`", path.trim_start_matches('.'))
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: this value owns the kernel, which is not used again.
        unsafe { self.context.driver().destroy_kernel(self.raw) };
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let functor = self.layout.identity.path();
        write!(f, "{} ({functor}, {})", self.name, self.transport)
    }
}

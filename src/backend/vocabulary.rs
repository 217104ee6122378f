//! The plain data that passes between the runtime and a [`Driver`](super::Driver).

use std::ffi::c_void;
use std::ptr;

use super::{MemoryKind, Sampling};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) struct $name(pub *mut c_void);

        // SAFETY: a handle is only a name. `Driver` says what may be done with it, and when.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}
    )*};
}

handles!(
    /// An in-order queue, or stream.
    RawQueue,
    /// A point in a queue.
    RawEvent,
    RawProgram,
    RawKernel,
    RawGraph,
    /// An OpenCL buffer, image or sampler.
    RawObject
);

impl RawObject {
    pub const NULL: Self = Self(ptr::null_mut());
}

/// The sorts of memory that a driver allocates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// Memory with an address that kernels can follow.
    Addressed(MemoryKind),
    /// An OpenCL memory object, which a kernel reaches only as a parameter.
    Object,
    /// Host memory for transfers. Every device has it.
    Pinned,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Memory {
    pub storage: Storage,
    /// Zero for an object.
    pub address: u64,
    pub object: RawObject,
}

impl Memory {
    pub fn place(&self, offset: usize) -> Place {
        match self.storage {
            Storage::Addressed(_) => Place::Address(self.address + offset as u64),
            Storage::Object => Place::Object(self.object, offset),
            Storage::Pinned => Place::Host(host_pointer(self.address).wrapping_add(offset)),
        }
    }
}

/// The host's pointer to memory that a driver gave the address of.
pub(crate) fn host_pointer(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// One end of a copy.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Host(*mut u8),
    Address(u64),
    Object(RawObject, usize),
}

/// A hint on how shared memory will be used. A driver that has no such hint ignores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advice {
    /// Keep a copy wherever it is read.
    ReadMostly,
    /// Keep it on the queue's device.
    PreferDevice,
    /// Keep it on the host.
    PreferHost,
    /// Withdraw earlier advice.
    Reset,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(
    not(feature = "cuda"),
    expect(dead_code, reason = "only CUDA takes advice")
)]
pub(crate) enum Hint {
    Prefetch,
    Advise(Advice),
}

pub(crate) type Callback = Box<dyn FnOnce() + Send>;

/// What the compiler made of a kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KernelInfo {
    /// The largest group that it can run in.
    pub group_size: usize,
    /// The group memory that it declares itself.
    pub group_memory: usize,
    /// The memory, other than registers, that each work-item needs.
    pub private_memory: usize,
    /// The group that its source demands.
    pub required_group: Option<[usize; 3]>,
}

/// The value of one kernel parameter.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(
    not(feature = "opencl"),
    expect(dead_code, reason = "only OpenCL has objects")
)]
pub(crate) enum Arg {
    Bytes(*const u8, usize),
    Word(u64),
    /// A pointer. Zero is null, on any device.
    Address(u64),
    Object(RawObject),
    /// A range of a buffer object, whose start is a multiple of the device's `base_align`.
    Part {
        object: RawObject,
        offset: usize,
        bytes: usize,
    },
    Sampler(Sampling),
    /// This many bytes of group memory. On CUDA that is no parameter, and there is at most one.
    Group(usize),
}

// SAFETY: an `Arg` is only read, during the call that it is given to.
unsafe impl Send for Arg {}

#[derive(Clone, Copy)]
pub(crate) struct Launch<'a> {
    pub kernel: RawKernel,
    #[cfg_attr(
        not(feature = "opencl"),
        expect(dead_code, reason = "CUDA always has three")
    )]
    pub dimensions: usize,
    pub groups: [usize; 3],
    pub group: [usize; 3],
    pub args: &'a [Arg],
    /// The allocations that the kernel reaches, if the driver [wants
    /// them](super::Kernels::lists_addresses).
    #[cfg_attr(
        not(feature = "opencl"),
        expect(dead_code, reason = "CUDA does not want them")
    )]
    pub addresses: &'a [u64],
}

/// One command of a graph.
#[cfg_attr(
    not(feature = "cuda"),
    expect(dead_code, reason = "only CUDA has graphs")
)]
#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Launch(Launch<'a>),
    Copy {
        to: Place,
        from: Place,
        bytes: usize,
    },
    /// A copy from pinned memory that is tuned for a launch that follows. Both places are aligned
    /// to 16 bytes, and may be touched up to the next multiple of 16.
    Stage {
        to: Place,
        from: Place,
        bytes: usize,
    },
    /// A write of 1 to [`MAX_WRITTEN`] bytes, which the node itself holds.
    Write {
        to: Place,
        bytes: &'a [u8],
    },
}

/// The size of the last parameter of `write`, in `cuda/stage.ptx`.
pub(crate) const MAX_WRITTEN: usize = 256;

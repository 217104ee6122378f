//! The plain data that passes between the runtime and a [`Driver`](super::Driver).

use std::ffi::c_void;
use std::ptr;

use super::{BufferImage, MemoryKind, Sampling};

/// Declares a wrapper around each kind of handle that a driver gives out.
macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) struct $name(pub *mut c_void);

        // SAFETY: safe code cannot reach anything through a handle. The methods of `Driver` state
        // which threads may use it.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}
    )*};
}

handles!(
    /// An in-order OpenCL command queue, or a CUDA stream.
    RawQueue,
    /// An event, which completes after the commands that were queued before it.
    RawEvent,
    /// A built OpenCL program, or a loaded CUDA module.
    RawProgram,
    /// One kernel of a program.
    RawKernel,
    /// A graph that is ready to launch.
    RawGraph,
    /// An OpenCL buffer, image or sampler.
    RawObject
);

impl RawObject {
    pub const NULL: Self = Self(ptr::null_mut());
}

/// The kinds of memory that a driver allocates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// Memory with an address that kernels can follow.
    Addressed(MemoryKind),
    /// An OpenCL memory object, which a kernel reaches only as a parameter.
    Object,
    /// Page-locked host memory for transfers. Every device supports this kind.
    Pinned,
}

/// One allocation of a driver.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Memory {
    pub storage: Storage,
    /// Zero for a [`Storage::Object`].
    pub address: u64,
    /// The OpenCL object that holds the memory. Null if there is none.
    pub object: RawObject,
}

impl Memory {
    /// The place `offset` bytes into the allocation.
    pub fn place(&self, offset: usize) -> Place {
        match self.storage {
            Storage::Addressed(_) => Place::Address(self.address + offset as u64),
            Storage::Object => Place::Object(self.object, offset),
            Storage::Pinned => Place::Host(host_pointer(self.address).wrapping_add(offset)),
        }
    }
}

/// Turns an address that a driver has returned back into a pointer.
pub(crate) fn host_pointer(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// The source or the destination of a copy.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    /// Host memory, which may be pinned.
    Host(*mut u8),
    /// Memory that has a device address.
    Address(u64),
    /// An OpenCL buffer, and an offset into it.
    Object(RawObject, usize),
}

/// A hint about how managed memory will be used, as for `cudaMemAdvise`. Pass it to
/// [`Queue::advise`](crate::Queue::advise). A driver without such hints ignores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advice {
    /// The memory is seldom written, so keep a copy wherever it is read.
    ReadMostly,
    /// Keep the memory on the queue's device.
    PreferDevice,
    /// Keep the memory on the host.
    PreferHost,
    /// Withdraw earlier advice.
    Reset,
}

/// A request about where shared memory should be.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(
    not(feature = "cuda"),
    expect(dead_code, reason = "only CUDA takes advice")
)]
pub(crate) enum Hint {
    /// Move the memory to the queue's device.
    Prefetch,
    Advise(Advice),
}

/// A function that a driver calls once, when an event has completed.
pub(crate) type Callback = Box<dyn FnOnce() + Send>;

/// The resources and limits of a compiled kernel.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KernelInfo {
    /// The most work-items that one group of the kernel may have.
    pub group_size: usize,
    /// The bytes of group memory that the kernel's source declares.
    pub group_memory: usize,
    /// The bytes of memory that each work-item needs beyond its registers.
    pub private_memory: usize,
    /// The group size that the kernel's source requires, if it requires one.
    pub required_group: Option<[usize; 3]>,
    /// The group size with which the device holds the most work-items at once.
    pub preferred_group: Option<usize>,
    /// The number that a group's size is best a multiple of.
    pub group_multiple: Option<usize>,
    /// The registers of each work-item.
    pub registers: Option<usize>,
    /// The bytes of constant memory that the program's source declares.
    pub constant_memory: Option<usize>,
    /// Whether the kernel's code synchronises the whole grid, and so needs a cooperative launch.
    pub is_cooperative: bool,
    /// Whether the kernel's program may call `printf`. Only CUDA tells, as only its graphs ask.
    pub may_print: bool,
}

/// The value of one kernel parameter.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(
    not(feature = "opencl"),
    expect(dead_code, reason = "only OpenCL has objects")
)]
pub(crate) enum Arg {
    /// The start and the length of a value.
    Bytes(*const u8, usize),
    /// A 64-bit integer.
    Word(u64),
    /// A pointer. Zero means null, even on a device without addresses.
    Address(u64),
    /// A whole OpenCL buffer, or an image.
    Object(RawObject),
    /// A range of an OpenCL buffer. `offset` is a multiple of the device's `base_align`.
    Part {
        object: RawObject,
        offset: usize,
        bytes: usize,
    },
    BufferImage(BufferImage),
    Sampler(Sampling),
    /// This many bytes of group memory. A CUDA launch has at most one such argument, and does not
    /// pass it as a parameter.
    Group(usize),
}

// SAFETY: the pointer in an `Arg` is only read, and only during the call that receives the `Arg`.
unsafe impl Send for Arg {}

/// Everything that a driver needs to launch a kernel.
#[derive(Clone, Copy)]
pub(crate) struct Launch<'a> {
    pub kernel: RawKernel,
    #[cfg_attr(
        not(feature = "opencl"),
        expect(dead_code, reason = "CUDA always has three")
    )]
    pub dimensions: usize,
    /// The number of groups along each axis.
    pub groups: [usize; 3],
    /// The number of work-items in a group along each axis.
    pub group: [usize; 3],
    /// The index of the first work-item, unless that index is zero. Only OpenCL takes one.
    #[cfg_attr(
        not(feature = "opencl"),
        allow(dead_code, reason = "CUDA has no offset")
    )]
    pub offset: Option<&'a [usize; 3]>,
    /// Whether all groups must be on the device at once. The device must have
    /// [room](super::Kernels::resident_groups) for them.
    #[cfg_attr(
        not(feature = "cuda"),
        allow(dead_code, reason = "only CUDA has such launches")
    )]
    pub is_cooperative: bool,
    /// Whether the driver may start the kernel before the kernel ahead of it has ended. The kernel
    /// must then be one of [`BuildReport::waiting_kernels`](super::BuildReport::waiting_kernels),
    /// and the launch must not be cooperative.
    #[cfg_attr(
        not(feature = "cuda"),
        allow(dead_code, reason = "only CUDA has such launches")
    )]
    pub starts_early: bool,
    pub args: &'a [Arg],
    /// The address of each allocation that the kernel reaches, if the driver
    /// [needs that list](super::Kernels::lists_addresses).
    #[cfg_attr(
        not(feature = "opencl"),
        expect(dead_code, reason = "CUDA does not want them")
    )]
    pub addresses: &'a [u64],
}

/// Makes the node at position `after` of a graph wait for the node at position `before`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dependency {
    pub before: usize,
    pub after: usize,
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
    Fill {
        to: Place,
        pattern: &'a [u8],
        bytes: usize,
    },
    /// A copy from pinned memory, made in the way that least delays a launch after it. Both places
    /// are aligned to 16 bytes, and the copy may round `bytes` up to a multiple of 16.
    Stage {
        to: Place,
        from: Place,
        bytes: usize,
    },
    /// A write of 1 to [`MAX_WRITTEN`] bytes. The graph keeps its own copy of the bytes.
    Write {
        to: Place,
        bytes: &'a [u8],
    },
}

/// The most bytes in a [`Node::Write`]. This is the size of the last parameter of the kernel
/// `write` in `cuda/stage.ptx`.
pub(crate) const MAX_WRITTEN: usize = 256;

//! Describes a new allocation, and chooses the kind of storage that suits it.

use super::{ContextInner, TableTarget};
use crate::backend::{MemoryKind, Storage};
use crate::error::{Error, Result};

/// The largest alignment of any type or allocation.
pub(crate) const MAX_ALIGN: usize = 1 << 16;

/// The arguments of [`Allocation::new`](super::Allocation::new). Most fields are documented on the
/// `Allocation` fields of the same names.
pub(crate) struct Request {
    pub storage: Storage,
    pub device: usize,
    pub bytes: usize,
    pub align: usize,
    pub is_private: bool,
    pub is_lent: bool,
    pub is_closed_to_host: bool,
    pub targets: Box<[TableTarget]>,
    /// Whether the memory may be a part of a slab, and so be ordered with other allocations.
    pub may_share: bool,
}

impl Request {
    pub fn new(storage: Storage, device: usize, bytes: usize) -> Self {
        Self {
            storage,
            device,
            bytes,
            align: 1,
            is_private: false,
            is_lent: false,
            is_closed_to_host: false,
            targets: Box::default(),
            may_share: false,
        }
    }

    /// Room for a staged functor, to which a kernel on `device` is given a pointer.
    pub fn functor(context: &ContextInner, device: usize, bytes: usize, align: usize) -> Self {
        let info = context.info(device);
        // A buffer object cannot be aligned further than the device's base alignment.
        let prefers_object = info.quirks.writes_objects_fastest && align <= info.base_align;
        let storage = if prefers_object {
            Storage::Object
        } else {
            buffer_storage(context)
        };
        Self {
            align,
            ..Self::new(storage, device, bytes)
        }
    }

    /// Room for `bytes` that the driver can copy directly to memory in the storage `target`.
    pub fn source_for(context: &ContextInner, target: Storage, bytes: usize) -> Self {
        let storage = match target {
            Storage::Object => Storage::Object,
            _ => buffer_storage(context),
        };
        Self::new(storage, 0, bytes)
    }

    /// Room for `len` values of `T`, in the storage that suits a buffer best.
    pub fn array<T>(context: &ContextInner, len: usize) -> Result<Self> {
        let bytes = len as u128 * size_of::<T>() as u128;
        let bytes = usize::try_from(bytes).map_err(|_| Error::OutOfMemory {
            kernel: None,
            bytes,
            largest: context.info(0).largest_allocation,
        })?;
        Ok(Self {
            align: align_of::<T>(),
            may_share: true,
            ..Self::new(buffer_storage(context), 0, bytes)
        })
    }
}

/// Storage that all of the context's devices can use.
fn buffer_storage(context: &ContextInner) -> Storage {
    if !context.has_addresses() {
        Storage::Object
    } else if context.devices.len() > 1 && context.support(MemoryKind::Shared).is_some() {
        Storage::Addressed(MemoryKind::Shared)
    } else {
        Storage::Addressed(MemoryKind::Device)
    }
}

//! Tells users which allocation an address lies in.

use crate::backend::{MemoryKind, Storage};
use crate::runtime::allocation::find_anywhere;
use crate::runtime::context::Context;
use crate::runtime::device::Device;

/// The allocation that an address lies in. [`locate`] returns it, and has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The kind of its memory.
    pub kind: MemoryKind,
    /// The context that the allocation belongs to.
    pub context: Context,
    /// The device that the allocation was made for.
    pub device: Device,
    /// The address of its first byte.
    pub base: u64,
    /// Its size in bytes.
    pub bytes: usize,
}

/// Finds the buffer, USM or table that `address` lies in, in any context. It stands in for
/// `cudaPointerGetAttributes`.
///
/// Returns `None` if devcopy did not allocate that memory.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let buffer = context.buffer::<u32>(4)?;
/// // On a device without SVM or USM, a buffer has no address.
/// if let Some(address) = buffer.address() {
///     let location = devcopy::locate(address + 8).unwrap();
///     assert_eq!(location.context, context);
///     assert_eq!(location.base, address);
/// }
/// # Ok::<(), devcopy::Error>(())
/// ```
pub fn locate(address: u64) -> Option<Location> {
    let allocation = find_anywhere(address)?;
    let Storage::Addressed(kind) = allocation.memory.storage else {
        return None;
    };
    let context = Context::from_inner(&allocation.context);
    Some(Location {
        kind,
        context: context.clone(),
        device: context.devices()[allocation.device],
        base: allocation.start,
        bytes: allocation.bytes,
    })
}

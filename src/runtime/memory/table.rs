use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fmt, ptr};

use super::access::WriteThrough;
use super::{Allocation, Global, Request, Tracker, View};
use crate::backend::Storage;
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::pack::ArgBlock;
use crate::runtime::Context;

/// An immutable array in device memory whose elements hold views: a ragged array, a list of
/// tensors.
///
/// The table owns its elements, and with them their borrows or buffers. A launch that has a view
/// of the table is ordered as if it had every view in it, also through tables within tables.
///
/// ```
/// # let context = devcopy::Context::new()?;
/// # if !context.device().has_shared_pointers() { return Ok(()) }
/// let (short, long) = (context.buffer_from(&[1, 2])?, context.buffer_from(&[3, 4, 5])?);
/// let rows = context.table(vec![short.view(), long.view()])?;
/// let for_a_functor: devcopy::Global<devcopy::Global<i32>> = rows.view();
/// assert_eq!(for_a_functor.len(), 2);
/// # Ok::<(), devcopy::Error>(())
/// ```
pub struct Table<T> {
    allocation: Arc<Allocation>,
    elements: Vec<T>,
}

impl Context {
    /// Puts `elements` in device memory, as a [`Table`].
    ///
    /// # Errors
    ///
    /// If the device has no shared pointers or no room, or a view is of another context.
    pub fn table<T: DeviceCopy>(&self, elements: Vec<T>) -> Result<Table<T>> {
        const {
            assert!(
                T::LAYOUT.size > 0,
                "the elements of a table must have a size"
            )
        };
        const {
            assert!(
                !T::LAYOUT.holds.group_memory,
                "a table cannot hold group memory"
            )
        };
        if !self.has_addresses() {
            return Err(Error::Unsupported(format!(
                "a table needs shared pointers, and {} has none",
                self.device()
            )));
        }
        let mut tracker = Tracker::new(self, Vec::new());
        let mut block = ArgBlock::new();
        tracker.pack(&elements, &mut block);

        let name = |at| {
            format!(
                "`elements[{}]{}`",
                at / size_of::<T>(),
                T::LAYOUT.path_to(at % size_of::<T>())
            )
        };
        let mut targets = BTreeMap::new();
        // What a table among the targets reaches was checked when that table was made.
        for used in { tracker }.uses {
            let allocation = used.region.allocation;
            if allocation.context != *self {
                return Err(Error::Foreign {
                    what: name(used.at),
                    owner: crate::Owner::Context,
                });
            }
            if allocation.memory.storage == Storage::Object {
                return Err(Error::Unsupported(format!(
                    "{} has no address, so a table cannot hold it",
                    name(used.at)
                )));
            }
            targets
                .entry(ptr::from_ref(allocation))
                .or_insert_with(|| (allocation.share(), false))
                .1 |= used.writes;
        }
        let request = Request {
            targets: targets.into_values().collect(),
            ..Request::array::<T>(self, elements.len())?
        };
        let allocation = Allocation::new(self, request)?;
        allocation.whole().upload_bytes(block.as_bytes())?;
        Ok(Table {
            allocation,
            elements,
        })
    }
}

impl<T: DeviceCopy> Table<T> {
    /// A view for a kernel that writes nothing through the elements.
    ///
    /// It does not build if they hold a view or buffer that can be written.
    pub fn view(&self) -> Global<'_, T> {
        const {
            assert!(
                !T::LAYOUT.holds.writable_pointers,
                "the table has views that write: use `view_mut`"
            )
        };
        View::over(self.allocation.whole())
    }

    /// A view for a kernel that writes through the elements. It cannot change the table itself.
    pub fn view_mut(&mut self) -> View<'_, T, WriteThrough> {
        // What the elements write, they own or borrow exclusively.
        for (target, writes) in &self.allocation.targets {
            target.claims.note_use(*writes);
        }
        View::over(self.allocation.whole())
    }

    /// The elements on the host. Buffers among them can be read from here.
    pub fn elements(&self) -> &[T] {
        &self.elements
    }

    /// Drops the device's copy, and gives the elements back.
    pub fn into_elements(self) -> Vec<T> {
        self.elements
    }
}

impl<T: fmt::Debug> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Table").field(&self.elements).finish()
    }
}

//! Arrays in device memory whose elements hold views.

use std::fmt;
use std::sync::Arc;

use super::access::WriteThrough;
use super::{Global, View};
use crate::backend::Storage;
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::pack::ArgBlock;
use crate::runtime::allocation::{Allocation, Request, TableTarget, Use};
use crate::runtime::context::Context;
use crate::runtime::observe;
use crate::runtime::submission::{SpareUses, pack};

/// An immutable array in device memory whose elements hold views. It stands in for a device array
/// of pointers, such as a ragged array or a list of tensors.
///
/// The table owns its elements, and with them their borrows or buffers. A launch that has a view of
/// the table is ordered as if it had every view that the table holds, including the views in nested
/// tables.
///
/// ```
/// # let context = devcopy::Context::new()?;
/// # if !context.device().has_shared_pointers() { return Ok(()) }
/// let short = context.buffer_from(&[1, 2])?;
/// let long = context.buffer_from(&[3, 4, 5])?;
/// let rows = context.table(vec![short.view(), long.view()])?;
/// let for_a_functor: devcopy::Global<devcopy::Global<i32>> = rows.view();
/// assert_eq!(for_a_functor.len(), 2);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// A table needs CUDA, or an OpenCL device with SVM or USM. The manual has more under
/// [USM and tables](crate::manual::usm).
pub struct Table<T> {
    allocation: Arc<Allocation>,
    elements: Vec<T>,
}

impl Context {
    /// Puts `elements` in device memory, as a [`Table`].
    ///
    /// # Errors
    ///
    /// - [`Error::Unsupported`] if the device has no SVM or USM, or a view has no address.
    /// - [`Error::Foreign`] if a view is of another context.
    /// - [`Error::OutOfMemory`] if the device has no room.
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
        if !self.inner().has_addresses() {
            return Err(Error::Unsupported(format!(
                "a table needs SVM or USM, and {} has neither",
                self.device()
            )));
        }
        let mut block = ArgBlock::new();
        let needs = pack(
            self.inner(),
            &elements,
            &mut block,
            &mut SpareUses::default(),
        );
        let request = Request {
            targets: targets::<T>(self, &needs.uses)?,
            ..Request::array::<T>(self.inner(), elements.len())?
        };
        let allocation = Allocation::new(self.inner(), request)?;
        let _operation = observe::wait("write");
        allocation.whole().upload_bytes(block.as_bytes())?;
        Ok(Table {
            allocation,
            elements,
        })
    }
}

/// The allocations that the views in a table of `T`s use, each once.
///
/// If one of those allocations is a table too, its own targets were checked when it was made.
fn targets<T: DeviceCopy>(context: &Context, uses: &[Use<'_>]) -> Result<Box<[TableTarget]>> {
    let mut targets = Vec::new();
    for used in Use::merge(uses.iter().copied()) {
        let allocation = used.region.allocation;
        let name = || {
            let path = T::LAYOUT.path_to(used.at % size_of::<T>());
            format!("`elements[{}]{path}`", used.at / size_of::<T>())
        };
        allocation.check_context(context.inner(), name)?;
        if used.region.storage() == Storage::Object {
            return Err(Error::Unsupported(format!(
                "{} has no address, so a table cannot hold it",
                name()
            )));
        }
        targets.push(TableTarget {
            allocation: allocation.to_arc(),
            writes: used.writes,
        });
    }
    Ok(targets.into())
}

impl<T: DeviceCopy> Table<T> {
    /// A view for a kernel that writes nothing through the elements.
    ///
    /// A call does not compile if the elements hold a view or a buffer that can be written.
    pub fn view(&self) -> Global<'_, T> {
        const {
            assert!(
                !T::LAYOUT.holds.writable_pointers,
                "the table has views that write: use `view_mut`"
            )
        };
        View::over(self.allocation.whole())
    }

    /// A view for a kernel that writes through the elements. The kernel cannot change the table
    /// itself.
    pub fn view_mut(&mut self) -> View<'_, T, WriteThrough> {
        // The elements own the memory that they write, or borrow it exclusively.
        for target in &self.allocation.targets {
            target.allocation.claims.note_use(target.writes);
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

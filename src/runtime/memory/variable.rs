//! `Variable`, the host's access to a variable of a program.

use std::fmt;
use std::marker::PhantomData;
use std::slice;

use super::access::{ReadOnly, ReadWrite};
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::pack::Unpack;
use crate::runtime::allocation::Region;
use crate::runtime::observe;
use crate::runtime::submission::VariableMemory;

/// A `__constant__`, `__device__` or `__managed__` variable of a CUDA [`Program`](crate::Program).
/// It stands in for `cudaMemcpyToSymbol` and `cudaMemcpyFromSymbol`.
///
/// ```
/// use devcopy::{Context, Dialect, Program};
///
/// let source = "__constant__ float weights[2] = {1, 2};
///               __global__ void weigh(float *out) { *out = weights[0] + weights[1]; }";
/// let context = Context::new()?;
/// if context.device().dialect() == Dialect::Cuda {
///     let program = Program::new(&context, source)?;
///     // SAFETY: the kernel is sound with any weights.
///     let mut weights = unsafe { program.variable_mut::<f32>("weights") }?;
///     weights.write(1, &[5.0])?;
///     assert_eq!(weights.to_vec()?, [1.0, 5.0]);
/// }
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// A `Variable` is an array of `T`s. It has one element if the C++ variable is not an array.
///
/// `H` says what the host may do: [`ReadOnly`] or [`ReadWrite`]. Reads and writes are ordered with
/// the launches of the program's kernels, as those of a [`Buffer`](crate::Buffer) are. To queue
/// them, give the variable to [`Queue::write`](crate::Queue::write),
/// [`Queue::read_variable`](crate::Queue::read_variable), [`Queue::copy`](crate::Queue::copy) or
/// [`Queue::fill`](crate::Queue::fill).
///
/// A `Variable` keeps its program loaded.
///
/// The manual has more under [variables](crate::manual::variables).
pub struct Variable<T, H = ReadOnly> {
    pub(super) memory: VariableMemory,
    address: u64,
    len: usize,
    types: PhantomData<fn() -> (T, H)>,
}

/// Stops the build unless a variable can hold values of `T`.
pub(crate) const fn assert_variable<T: DeviceCopy>() {
    let layout = T::LAYOUT;
    assert!(
        layout.size > 0,
        "the elements of a variable must have a size"
    );
    assert!(
        !layout.holds.pointers && !layout.holds.group_memory,
        "a variable cannot hold views, which would outlive their borrows: pass them to each launch"
    );
}

impl<T, H> Variable<T, H> {
    /// The variable of `len` elements at `address`.
    ///
    /// # Safety
    ///
    /// The range is aligned for `T`, and is a variable of the module that `memory` belongs to. `T`
    /// passes [`assert_variable`]. If `H` lets the host write, the user has vouched for that.
    pub(crate) unsafe fn new(memory: VariableMemory, address: u64, len: usize) -> Self {
        Self {
            memory,
            address,
            len,
            types: PhantomData,
        }
    }

    /// The number of elements, which is at least one.
    #[expect(clippy::len_without_is_empty, reason = "no variable is empty")]
    pub fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn region(&self) -> Region<'_> {
        self.memory.region(self.address, self.len * size_of::<T>())
    }

    /// The value of a variable that has one element, once the commands that write the program's
    /// variables have finished.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`] if the variable has more elements, and the errors of
    /// [`to_vec`](Self::to_vec).
    pub fn get(&self) -> Result<T>
    where
        T: Unpack,
    {
        self.check_is_single()?;
        Ok(self.to_vec()?.swap_remove(0))
    }

    /// Copies all elements to the host, once the commands that write the program's variables have
    /// finished.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if work failed on the device, and [`Error::Unpack`] if an element is not a
    /// valid `T`.
    pub fn to_vec(&self) -> Result<Vec<T>>
    where
        T: Unpack,
    {
        let _operation = observe::wait("read");
        self.region().to_vec()
    }

    /// Fills `out` from element `start` on, once the commands that write the program's variables
    /// have finished.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`] if the variable is too short, and the errors of
    /// [`to_vec`](Self::to_vec).
    pub fn read(&self, start: usize, out: &mut [T]) -> Result<()>
    where
        T: Unpack,
    {
        let _operation = observe::wait("read");
        self.region().span::<T>(start, out.len())?.download(out)
    }

    fn check_is_single(&self) -> Result<()> {
        if self.len == 1 {
            return Ok(());
        }
        Err(Error::LengthMismatch {
            what: "the variable",
            expected: 1,
            found: self.len,
        })
    }
}

impl<T: DeviceCopy> Variable<T, ReadWrite> {
    /// Overwrites a variable that has one element, once the commands that use the program's
    /// variables have finished.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`] if the variable has more elements, and [`Error::Lost`] if work
    /// failed on the device.
    pub fn set(&mut self, value: &T) -> Result<()> {
        self.check_is_single()?;
        self.write(0, slice::from_ref(value))
    }

    /// Writes `data` from element `start` on, once the commands that use the program's variables
    /// have finished. Padding and ignored fields are written as zeros.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`] if the variable is too short, and [`Error::Lost`] if work failed on
    /// the device.
    pub fn write(&mut self, start: usize, data: &[T]) -> Result<()> {
        let _operation = observe::wait("write");
        self.region().span::<T>(start, data.len())?.upload(data)
    }
}

impl<T, H> fmt::Debug for Variable<T, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variable")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

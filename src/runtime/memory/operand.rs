//! The memory that a queue's copies, fills and writes accept.

use std::ops::DerefMut;

use bytemuck::AnyBitPattern;
use static_assertions::{assert_impl_all, assert_not_impl_any};

use super::access::{ReadOnly, ReadWrite, SharedWrite, Writable, WriteOnly};
use super::{Buffer, ExternalBuffer, Usm, Variable, View};
use crate::runtime::allocation::Region;
use crate::runtime::submission::VariableMemory;

/// Memory of `T`s that the device can copy from: a view that can be read, or a reference to a
/// [`Buffer`], a [`Usm`], a [`Variable`] or an [`ExternalBuffer`].
///
/// A `Variable` is a source only if any bytes are a valid `T`. A variable starts with whatever
/// value its program gives it, whereas a kernel may rely on the elements of a buffer being valid.
///
/// The example of [`Queue`](crate::Queue) copies from a source to a [`Target`].
pub trait Source<T>: sealed::Source<T> {}

/// Memory of `T`s that the device can overwrite: a view that can be written, or a mutable reference
/// to a [`Buffer`], a [`Usm`], a [`Variable`] that the host may write, or an [`ExternalBuffer`]
/// that kernels may write.
///
/// The example of [`Queue`](crate::Queue) copies from a [`Source`] to a target.
pub trait Target<T>: sealed::Target<T> {}

/// An array of `T`s in device memory, to which the host has the access `H`: a [`Buffer`], a
/// [`Usm`], an [`ExternalBuffer`], a [`Variable`], or a smart pointer to one of those.
///
/// [`Queue::write`](crate::Queue::write) takes any of them. Methods that only read take a
/// `&Buffer`, which a `Usm` and an `ExternalBuffer` dereference to.
pub trait DeviceArray<T, H>: sealed::DeviceArray<T, H> {}

impl<T, S: sealed::Source<T>> Source<T> for S {}
impl<T, S: sealed::Target<T>> Target<T> for S {}
impl<T, H, A: sealed::DeviceArray<T, H>> DeviceArray<T, H> for A {}

mod sealed {
    use crate::runtime::allocation::Region;
    use crate::runtime::submission::VariableMemory;

    pub trait Source<T> {
        fn source(&self) -> Region<'_>;

        /// The program variables that the memory lies in, if any. A recording keeps them loaded.
        fn variables(&self) -> Option<&VariableMemory> {
            None
        }
    }

    pub trait Target<T> {
        fn target(&self) -> Region<'_>;

        /// The program variables that the memory lies in, if any. A recording keeps them loaded.
        fn variables(&self) -> Option<&VariableMemory> {
            None
        }
    }

    pub trait DeviceArray<T, H> {
        /// The elements, and the program variables that they lie in, if any. One call gives both,
        /// because a smart pointer may lead to another array each time.
        fn elements_mut(&mut self) -> (Region<'_>, Option<&VariableMemory>);
    }
}

macro_rules! operands {
    ($side:ident::$method:ident: $([$($generic:ident),*] $operand:ty),*) => {$(
        impl<T, $($generic),*> sealed::$side<T> for $operand {
            fn $method(&self) -> Region<'_> {
                self.region()
            }
        }
    )*};
}

operands!(Source::source:
    [H, K] &Buffer<T, H, K>,
    [M] &Usm<T, M>,
    [H, K] &ExternalBuffer<'_, T, H, K>,
    [L] View<'_, T, ReadOnly, L>,
    [L] View<'_, T, ReadWrite, L>,
    [L] View<'_, T, SharedWrite, L>
);
operands!(Target::target:
    [H, K] &mut Buffer<T, H, K>,
    [M] &mut Usm<T, M>,
    [L] View<'_, T, WriteOnly, L>,
    [L] View<'_, T, ReadWrite, L>,
    [L] View<'_, T, SharedWrite, L>
);

/// The bound is needed because an adopted buffer may lie in memory that nothing may write.
impl<T, H, K: Writable> sealed::Target<T> for &mut ExternalBuffer<'_, T, H, K> {
    fn target(&self) -> Region<'_> {
        self.region()
    }
}

impl<T: AnyBitPattern, H> sealed::Source<T> for &Variable<T, H> {
    fn source(&self) -> Region<'_> {
        self.region()
    }

    fn variables(&self) -> Option<&VariableMemory> {
        Some(&self.memory)
    }
}

impl<T> sealed::Target<T> for &mut Variable<T, ReadWrite> {
    fn target(&self) -> Region<'_> {
        self.region()
    }

    fn variables(&self) -> Option<&VariableMemory> {
        Some(&self.memory)
    }
}

// Safe code must not copy an invalid value out of a variable, or write to a variable.
assert_impl_all!(&Variable<u8>: Source<u8>);
assert_not_impl_any!(&Variable<bool>: Source<bool>);
assert_not_impl_any!(&mut Variable<u8>: Target<u8>, DeviceArray<u8, ReadWrite>);

impl<T, H> sealed::DeviceArray<T, H> for Variable<T, H> {
    fn elements_mut(&mut self) -> (Region<'_>, Option<&VariableMemory>) {
        (self.region(), Some(&self.memory))
    }
}

impl<T, H, K> sealed::DeviceArray<T, H> for Buffer<T, H, K> {
    fn elements_mut(&mut self) -> (Region<'_>, Option<&VariableMemory>) {
        (self.region_mut(), None)
    }
}

impl<T, M> sealed::DeviceArray<T, ReadWrite> for Usm<T, M> {
    fn elements_mut(&mut self) -> (Region<'_>, Option<&VariableMemory>) {
        (self.buffer.region_mut(), None)
    }
}

impl<T, H, K> sealed::DeviceArray<T, H> for ExternalBuffer<'_, T, H, K> {
    fn elements_mut(&mut self) -> (Region<'_>, Option<&VariableMemory>) {
        (self.buffer.region_mut(), None)
    }
}

/// A generic parameter gets no deref coercion, so a `Box` or a lock's guard needs this impl.
impl<T, H, P: DerefMut<Target: sealed::DeviceArray<T, H>>> sealed::DeviceArray<T, H> for P {
    fn elements_mut(&mut self) -> (Region<'_>, Option<&VariableMemory>) {
        (**self).elements_mut()
    }
}

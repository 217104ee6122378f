//! What a copy or a fill can be given.

use super::access::{ReadOnly, ReadWrite, SharedWrite, WriteOnly};
use super::{Buffer, Region, Usm, View};

/// Memory of `T`s that the device can copy from: `&Buffer`, `&Usm`, or a view that can be read.
pub trait Source<T>: sealed::Source<T> {}

/// Memory of `T`s that the device can overwrite: `&mut Buffer`, `&mut Usm`, or a view that can be
/// written.
pub trait Target<T>: sealed::Target<T> {}

impl<T, S: sealed::Source<T>> Source<T> for S {}
impl<T, S: sealed::Target<T>> Target<T> for S {}

mod sealed {
    pub trait Source<T> {
        fn source(&self) -> super::Region<'_>;
    }

    pub trait Target<T> {
        fn target(&self) -> super::Region<'_>;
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
    [H, K] &Buffer<T, H, K>, [M] &Usm<T, M>,
    [L] View<'_, T, ReadOnly, L>, [L] View<'_, T, ReadWrite, L>, [L] View<'_, T, SharedWrite, L>
);
operands!(Target::target:
    [H, K] &mut Buffer<T, H, K>, [M] &mut Usm<T, M>,
    [L] View<'_, T, WriteOnly, L>, [L] View<'_, T, ReadWrite, L>, [L] View<'_, T, SharedWrite, L>
);

//! Lets cudarc's own `.arg()` take a [`Packed`].

use core::ptr;

use cudarc::driver::{DeviceRepr, LaunchArgs, PushKernelArg};

use super::Packed;

/// A private wrapper that is `DeviceRepr`. If `Packed` itself were, a download could create an
/// owned `Packed`, and moving it would lose its padding bytes.
#[repr(transparent)]
struct Argument<T>(Packed<T>);

// SAFETY: the wrapper is initialised bytes with `T`'s device layout, and is only ever used as a
// kernel's argument.
unsafe impl<T> DeviceRepr for Argument<T> {}

// SAFETY: the argument's bytes stay borrowed until the launch.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b Packed<T>> for LaunchArgs<'a> {
    #[inline]
    fn arg(&mut self, packed: &'b Packed<T>) -> &mut Self {
        const {
            assert!(
                size_of::<T>() > 0,
                "a C++ struct is never empty, so an argument must have a size"
            )
        };
        // SAFETY: `Argument` is `repr(transparent)`.
        self.arg(unsafe { &*ptr::from_ref(packed).cast::<Argument<T>>() })
    }
}

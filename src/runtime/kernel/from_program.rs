//! Takes typed kernels from a [`Program`].

use super::{Kernel, UnsafeKernel};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::program::{Options, Program};

impl Program {
    /// Checks that the parameters of the kernel `name` are the fields of `A`, and loads the kernel.
    ///
    /// On CUDA, `name` may have a namespace and template arguments, as in `sim::advance<float>`. A
    /// kernel of a binary may also be named by its symbol. Each launch is `unsafe`, unless you
    /// vouch for them all with [`assume_sound`](UnsafeKernel::assume_sound).
    ///
    /// # Errors
    ///
    /// Those of [`UnsafeKernel::existing_with`] for a source, or of [`UnsafeKernel::binary`] for a
    /// binary, and [`Error::Invalid`](crate::Error::Invalid) if the check needs the source's
    /// headers and one of them has changed since the build.
    pub fn kernel<A: DeviceCopy>(&self, name: &str) -> Result<UnsafeKernel<A>> {
        UnsafeKernel::load(self.context(), name, || {
            self.function(A::LAYOUT, name, None)
        })
    }

    /// Loads a kernel as [`kernel`](Self::kernel) does, with `options` in place of the program's.
    /// They say how the kernel is checked and launched, as with [`Options::group`].
    ///
    /// # Errors
    ///
    /// Those of [`kernel`](Self::kernel), and [`Error::Invalid`](crate::Error::Invalid) if
    /// `options` have macros, flags or headers other than the program's, or ask for a separate
    /// program.
    pub fn kernel_with<A: DeviceCopy>(
        &self,
        name: &str,
        options: &Options,
    ) -> Result<UnsafeKernel<A>> {
        UnsafeKernel::load(self.context(), name, || {
            self.function(A::LAYOUT, name, Some(options))
        })
    }
}

impl<F> UnsafeKernel<F> {
    /// Vouches for every launch at once, and gives a kernel that is safe to launch.
    ///
    /// # Safety
    ///
    /// The kernel must meet the conditions of [`Kernel::existing_with`], or for a functor kernel
    /// those of [`Kernel::functor_with`], under the options that it was loaded with.
    pub unsafe fn assume_sound(self) -> Kernel<F> {
        Kernel(self)
    }
}

//! No mismatch passes, no valid kernel is refused, and the advice of each error works.
//!
//! Most tests put many kernels or types in one [`Source`], as a build is slow on some drivers.

mod advice;
mod classes;
mod constants;
mod members;
mod overloads;
mod parameters;

use devcopy::{
    Buffer, Compiler, Context, DeviceCopy, Dialect, Error, GlobalMut, Options, Program,
    UnsafeKernel,
};

use super::{compiler, compilers, differs, is_cuda, spelled};
use crate::harness::{Outcome, require};

/// Where a kernel puts its one result.
type Out<'a> = GlobalMut<'a, i32>;

/// One source, for one compiler.
struct Source {
    context: Context,
    compiler: Compiler,
    text: String,
    options: Options,
    way: Way,
}

/// How far a [`Source`] takes its kernels.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// They are checked, which needs no device.
    Checked,
    /// They are loaded from the source.
    Loaded,
    /// Each is built ahead of time, and is loaded from its binary.
    Prebuilt,
}

impl Source {
    /// `text`, which is OpenCL C, for each compiler. The device's own also loads the kernels.
    fn for_each_compiler(context: &Context, text: &str, options: &Options) -> Outcome<Vec<Self>> {
        let with = |compiler: Compiler| Self {
            options: options.clone(),
            ..Self::new(context, compiler, text)
        };
        Ok(compilers(context)?.into_iter().map(with).collect())
    }

    /// Like [`for_each_compiler`](Self::for_each_compiler), without PoCL, whose passes are the
    /// slowest by far. This is for long lists of cases that need nothing new of a compiler.
    fn for_fast_compilers(context: &Context, text: &str, options: &Options) -> Outcome<Vec<Self>> {
        let mut sources = Self::for_each_compiler(context, text, options)?;
        let platform = context.device().platform();
        sources.retain(|source| source.is_cuda() || !platform.contains("Portable Computing"));
        require(!sources.is_empty(), "a faster compiler than PoCL's")?;
        Ok(sources)
    }

    /// `text` for the compiler of `dialect`. The test is skipped if there is none.
    fn only(context: &Context, dialect: Dialect, text: &str) -> Outcome<Self> {
        Ok(Self::new(context, compiler(context, dialect)?, text))
    }

    /// CUDA `text`, whose kernels are only checked.
    fn checked(context: &Context, text: &str) -> Outcome<Self> {
        Ok(Self {
            way: Way::Checked,
            ..Self::only(context, Dialect::Cuda, text)?
        })
    }

    /// CUDA `text`, whose kernels run. The test is skipped on any other device.
    fn running(context: &Context, text: &str, way: Way) -> Outcome<Self> {
        require(is_cuda(context), "CUDA")?;
        Ok(Self {
            way,
            ..Self::only(context, Dialect::Cuda, text)?
        })
    }

    fn new(context: &Context, compiler: Compiler, text: &str) -> Self {
        let is_own = compiler.dialect() == context.device().dialect();
        Self {
            context: context.clone(),
            text: spelled(compiler.dialect(), text),
            compiler,
            options: Options::new(),
            way: if is_own { Way::Loaded } else { Way::Checked },
        }
    }

    fn is_cuda(&self) -> bool {
        self.compiler.dialect() == Dialect::Cuda
    }

    /// Checks the kernel `name`, and returns it unless the source is only checked.
    fn load_with<A: DeviceCopy>(
        &self,
        name: &str,
        options: &Options,
    ) -> Result<Option<UnsafeKernel<A>>, Error> {
        let Self { context, text, .. } = self;
        Ok(Some(match self.way {
            Way::Checked => {
                self.compiler.check_kernel::<A>(text, name, options)?;
                return Ok(None);
            }
            Way::Loaded => {
                Program::with_options(context, text, &self.options)?.kernel_with(name, options)?
            }
            Way::Prebuilt => {
                let binary = self.compiler.binary::<A>(text, name, options)?;
                // SAFETY: the binary is what the compiler wrote.
                unsafe { UnsafeKernel::binary(context, &binary.bytes, &binary.symbol, options) }?
            }
        }))
    }

    fn load<A: DeviceCopy>(&self, name: &str) -> Result<Option<UnsafeKernel<A>>, Error> {
        self.load_with(name, &self.options)
    }

    fn check<T: DeviceCopy>(&self, c_name: &str) -> Result<(), Error> {
        self.compiler
            .check_struct::<T>(&self.text, c_name, &self.options)
    }

    #[track_caller]
    fn takes<A: DeviceCopy>(&self, name: &str) {
        self.assert_ok(self.load::<A>(name));
    }

    #[track_caller]
    fn refuses<A: DeviceCopy>(&self, name: &str, at: &str, words: &[&str]) {
        differs(self.load::<A>(name), at, words);
    }

    #[track_caller]
    fn takes_type<T: DeviceCopy>(&self, c_name: &str) {
        self.assert_ok(self.check::<T>(c_name));
    }

    #[track_caller]
    fn refuses_type<T: DeviceCopy>(&self, c_name: &str, at: &str, words: &[&str]) {
        differs(self.check::<T>(c_name), at, words);
    }

    #[track_caller]
    fn assert_ok<T>(&self, result: Result<T, Error>) {
        if let Err(error) = result {
            panic!("refused in {}: {error}", self.compiler.dialect());
        }
    }

    /// Checks the kernel `name`. Unless the source is only checked, runs it for one work-item.
    fn run<A: DeviceCopy>(&self, name: &str, arguments: A) -> Outcome {
        if let Some(kernel) = self.load::<A>(name)? {
            let queue = self.context.queue()?;
            // SAFETY: each of these kernels touches only the first element behind a pointer, and
            // no view that a test passes is empty.
            unsafe { kernel.launch(&queue, 1, arguments) }?;
            queue.finish()?;
        }
        Ok(())
    }

    /// A buffer for an [`Out`].
    fn out(&self) -> Outcome<Buffer<i32>> {
        Ok(self.context.buffer_from(&[-1])?)
    }

    /// Asserts what the last [`run`](Self::run) has written, if it has run anything.
    #[track_caller]
    fn assert_wrote(&self, out: &Buffer<i32>, expected: i32) -> Outcome {
        if self.way != Way::Checked {
            assert_eq!(out.to_vec()?, [expected]);
        }
        Ok(())
    }
}

//! Gives the host a program's variables by name.

use super::binary::check_variable_marker;
use super::build::{Build, Origin};
use super::unit::{Request, Unit};
use super::{Options, Program};
use crate::backend::{Compile, is_open_to_host, is_same_variable, lock};
use crate::check::{ExpectedVariable, UNMANAGED};
use crate::declare::{Dialect, marker};
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::runtime::memory::access::ReadWrite;
use crate::runtime::memory::{Variable, assert_variable};
use crate::runtime::observe::Operation;
use crate::runtime::submission::{Module, VariableMemory};

impl Program {
    /// The CUDA variable `name`, for the host to read. The variable must be a `T`, or an array of
    /// `T`s of any shape.
    ///
    /// `name` is like `gain` or `sim::table`. The first call for a name and a type has the compiler
    /// confirm the type. A binary must have the fingerprint that
    /// [`Assertions::variable`](crate::Assertions::variable) gives it.
    ///
    /// From now on the program gets no further build, so name its templates with
    /// [`Options::kernel`] beforehand.
    ///
    /// # Errors
    ///
    /// - [`Error::UnknownVariable`] if the program has no such variable.
    /// - [`Error::Mismatch`] if the variable has another type.
    /// - [`Error::Fingerprint`] if a binary does not show that the variable has this type.
    /// - [`Error::Cast`] if a binary is loaded without a fingerprint, and the variable's size or
    ///   alignment does not suit `T`.
    /// - [`Error::Invalid`] if `name` cannot be the name of a variable.
    /// - [`Error::Unsupported`] on OpenCL, which gives the host no access to variables.
    pub fn variable<T: DeviceCopy>(&self, name: &str) -> Result<Variable<T>> {
        const { assert_variable::<T>() };
        // SAFETY: the type has been asserted, and the host cannot write a `Variable<T>`.
        unsafe { self.open(name, false) }
    }

    /// Like [`variable`](Self::variable), for the host to read and write.
    ///
    /// # Safety
    ///
    /// Whatever is written through the result must keep every promise that is made for the
    /// program's kernels, before this call or after it. For example, a kernel may rely on a
    /// variable that holds an index being in bounds. Other loads of the same code in this context
    /// are the same program. A launch from another thread may see only a part of a write of more
    /// than 1 MiB.
    ///
    /// With [`Options::without_fingerprint`], the variable must not be `const`.
    ///
    /// # Errors
    ///
    /// Those of [`variable`](Self::variable), and:
    ///
    /// - [`Error::Invalid`] if the variable is `const`.
    /// - [`Error::Unsupported`] if kernels that use variables have come from several builds, as
    ///   templates do that are named one at a time.
    pub unsafe fn variable_mut<T: DeviceCopy>(&self, name: &str) -> Result<Variable<T, ReadWrite>> {
        const { assert_variable::<T>() };
        // SAFETY: the type has been asserted, and the caller vouches for what is written.
        unsafe { self.open(name, true) }
    }

    /// # Safety
    ///
    /// `T` passes [`assert_variable`]. If `H` lets the host write, `writable` is set and the user
    /// has vouched for the writes.
    unsafe fn open<T: DeviceCopy, H>(&self, name: &str, writable: bool) -> Result<Variable<T, H>> {
        let context = self.context.inner();
        context.link.check()?;
        let expected = ExpectedVariable {
            name,
            element: T::LAYOUT,
            writable,
        };
        check_request(&self.context, expected)?;
        // A `tracing` subscriber must not be called while the builds are locked.
        let _operation = Operation::silent();
        let builds = &mut *lock(&self.inner.builds);
        let build = build_with_variables(builds, expected)?;
        let (address, bytes) = match &self.inner.origin {
            Origin::Source(unit) => find_in_source(unit, &self.context, build, expected),
            Origin::Binary(_) => find_in_binary(&build.module, expected, &self.options),
        }?;
        let memory = VariableMemory::new(&build.module, context);
        memory.region(address, bytes).check_cast::<T>()?;
        build.has_host_access = true;
        // SAFETY: the driver has given this range for a variable of the module, and the range is
        // aligned. The caller vouches for the rest.
        Ok(unsafe { Variable::new(memory, address, bytes / size_of::<T>()) })
    }
}

impl Unit {
    /// Has the compiler confirm the type of a variable, and returns the variable's symbol.
    pub(super) fn confirm_variable(
        &self,
        compiler: &dyn Compile,
        expected: ExpectedVariable<'_>,
    ) -> Result<String> {
        let request = Request {
            before: UNMANAGED,
            ..Request::default()
        };
        let check = self.checker_with(compiler, request);
        self.foreign(compiler, &[], &check)
            .confirm_variable(expected)
    }
}

/// Fails unless the host could have a variable of this name in the language of `compiler`.
pub(super) fn check_request(compiler: &dyn Compile, expected: ExpectedVariable<'_>) -> Result<()> {
    if compiler.dialect() == Dialect::OpenCl {
        return Err(Error::Unsupported(format!(
            "OpenCL gives the host no access to the variable `{}`: keep the data in a `Buffer` and \
             pass it to the kernels, or add a kernel that copies to or from the variable",
            expected.name
        )));
    }
    if !expected.has_valid_name() {
        return Err(Error::Invalid(format!(
            "{:?} names no variable: write it like `gain` or `sim::table`",
            expected.name
        )));
    }
    Ok(())
}

/// The build whose kernels use the variables. Every build has a copy of them.
fn build_with_variables<'a>(
    builds: &'a mut [Build],
    expected: ExpectedVariable<'_>,
) -> Result<&'a mut Build> {
    let with_variables = builds.iter().filter(|build| build.has_variables());
    if expected.writable && with_variables.count() > 1 {
        return Err(Error::Unsupported(format!(
            "the variable `{}` cannot be written, as the program's kernels have come from several \
             builds, which have a copy each: name all templates, and all kernels with packed \
             arguments, with `Options::kernel` in the first load",
            expected.name
        )));
    }
    let build = builds.iter_mut().max_by_key(|build| build.module.variables);
    Ok(build.expect("a `Program` has been built"))
}

/// The address and the size of a variable of `build`, which was made from `unit`.
fn find_in_source(
    unit: &Unit,
    compiler: &dyn Compile,
    build: &mut Build,
    expected: ExpectedVariable<'_>,
) -> Result<(u64, usize)> {
    let name = expected.name;
    let key = (
        name.into(),
        expected.element.identity.id(),
        expected.writable,
    );
    if let Some(&range) = build.confirmed_variables.get(&key) {
        return Ok(range);
    }
    let symbol = unit.confirm_variable(compiler, expected)?;
    let mut internal = build.internal_variables.iter();
    let own = internal.find(|own| is_same_variable(own, &symbol));
    let range = find(&build.module, own.unwrap_or(&symbol), name)?;
    build.confirmed_variables.insert(key, range);
    Ok(range)
}

/// The address and the size of a variable of `module`, which was loaded from a binary.
fn find_in_binary(
    module: &Module,
    expected: ExpectedVariable<'_>,
    options: &Options,
) -> Result<(u64, usize)> {
    let name = expected.name;
    let symbol = marker::variable_symbol(name).unwrap_or_else(|| name.into());
    let range = find(module, &symbol, name)?;
    check_variable_marker(module, expected, &symbol, options)?;
    Ok(range)
}

fn find(module: &Module, symbol: &str, name: &str) -> Result<(u64, usize)> {
    let found = module.find_variable(symbol)?;
    let found = found.filter(|&(_, bytes)| bytes > 0 && is_open_to_host(symbol));
    found.ok_or_else(|| Error::UnknownVariable { name: name.into() })
}

#[cfg(all(test, feature = "cuda"))]
mod tests {
    use super::{Options, Request, Unit};
    use crate::backend::{Purpose, Variables, cuda_compiler};

    #[test]
    #[ignore = "needs NVRTC and the toolkit's headers"]
    fn the_toolkits_constants_are_no_variables() {
        let source = "#include <cooperative_groups.h>
            #include <cuda/std/tuple>
            #include <cub/block/block_reduce.cuh>
            __global__ void k(int *out, const void **tag) {
                cooperative_groups::this_thread_block().sync();
                *out = cub::BlockReduce<int, 64>().Sum(out[1]);
                *tag = &cuda::std::ignore;
            }";
        let compiler = cuda_compiler(80, "a test").unwrap();
        let unit = Unit::new(&*compiler, source, &Options::new()).unwrap();
        let request = Request {
            purpose: Purpose::Keep,
            ..Request::default()
        };
        let report = unit.compile(&*compiler, request).unwrap().report;
        assert_eq!(report.variables, Variables::None);
    }
}

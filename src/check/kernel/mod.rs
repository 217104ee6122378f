//! Confirms that a kernel's parameters are the fields of a Rust type, in as few builds as possible.
//!
//! A file may have hundreds of kernels, so a check cannot cost a build for each. The one build of
//! the file describes every kernel's parameters, which settles the numbers among them. Any other
//! type is confirmed once, and is then remembered for the rest of the file's kernels. The
//! assertions about kernels that are known beforehand can share one build, as a [`Batch`].

mod batch;
mod overloads;
mod plan;
mod tiles;

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::LazyCell;

pub(crate) use self::batch::Batch;
use self::tiles::compare_tiles;
use super::assertions::is_kernel_name;
use super::assumed::ReadOnlyPointers;
use super::confirm::Subject;
use super::declared::Declared;
use super::model::{Parameter, TypeIndex, Types};
use super::scan::Outline;
use super::{Foreign, Parameters, Refusal};
use crate::declare::Dialect;
use crate::layout::{Layout, TypeKey};

/// A kernel's name in the source, and the Rust type whose fields its parameters must be.
#[derive(Clone, Debug)]
pub(crate) struct Expected {
    pub name: String,
    pub signature: &'static Layout,
}

impl Expected {
    /// Equal for two values that expect the same.
    pub fn key(&self) -> (&str, TypeKey) {
        (&self.name, self.signature.identity.id())
    }

    /// Those of `assumed_const` that name a read-only pointer of this kernel.
    pub fn used_assumptions(&self, assumed_const: &[String]) -> Vec<String> {
        let pointers = LazyCell::new(|| ReadOnlyPointers::of_kernel(self.signature));
        let used = assumed_const.iter().filter(|name| pointers.has(name));
        used.cloned().collect()
    }

    /// Fails unless `name` can name a kernel. The name goes into generated code, so it must be
    /// checked before anything is built.
    pub fn check_name(&self, dialect: Dialect) -> Result<(), Refusal> {
        // The listed name of a template may have a cast or an address, as in `k<(Op)1, &add>`.
        let (path, arguments) = self
            .name
            .split_at(self.name.find('<').unwrap_or(self.name.len()));
        let arguments = arguments
            .replace('(', "<")
            .replace(')', ">")
            .replace('&', "*");
        if is_kernel_name(dialect, &[path, &arguments].concat()) {
            return Ok(());
        }
        Err(Refusal::Invalid(format!(
            "{:?} names no kernel: write an identifier, or on CUDA also the like of \
             `ns::scale<float, 3>`",
            self.name
        )))
    }
}

/// A kernel of a source, as its build has described it.
#[derive(Clone)]
pub(crate) struct Offered<'a> {
    /// Names this kernel and no other. For an overload it is a cast, as in `(void (*)(int))k`.
    pub expression: String,
    pub symbol: &'a str,
    /// [`Parameters::Unknown`] before the source is built.
    pub parameters: &'a Parameters,
    /// The `extern __shared__` arrays that a CUDA kernel uses, each with the type of its elements.
    pub tiles: &'a [Parameter],
    /// The types that the parameters and the tiles refer to.
    pub types: &'a Types,
}

/// What the compiler has confirmed about one source.
#[derive(Default)]
pub(crate) struct Confirmed {
    guessed: BTreeSet<GuessedKernel>,
    types: BTreeSet<TypePair>,
}

/// An OpenCL kernel whose declarations had to be guessed, and what it was confirmed against.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct GuessedKernel {
    name: String,
    signature: TypeKey,
    assumed_const: Vec<String>,
}

/// The value or the target of a parameter, and a Rust type that it matches.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct TypePair {
    c_type: CType,
    rust_type: TypeKey,
    /// If the type holds pointers, the parameter's name and then the assumed pointers.
    assumptions: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum CType {
    /// In OpenCL C, a name means one type.
    Named(String),
    /// A typedef counts as a type of its own, as its name chooses the constants of an enum.
    Described(TypeIndex),
}

impl<E: From<Refusal>> Foreign<'_, E> {
    /// Confirms that the parameters of the `offered` kernel are the `expected` ones.
    pub fn confirm_kernel(
        &self,
        expected: &Expected,
        offered: &Offered<'_>,
        confirmed: &mut Confirmed,
    ) -> Result<Vec<Declared>, E> {
        if !self.assumed_const.is_empty() {
            ReadOnlyPointers::of_kernel(expected.signature).check(self.assumed_const)?;
        }
        let outline = LazyCell::new(|| Outline::new(self.source));
        let plan = self.plan(expected, offered, &outline, confirmed)?;
        let subject = Subject::Kernel(&expected.name);
        compare_tiles(expected, offered, self.assumed_const)
            .map_err(|report| subject.mismatch(report))?;
        self.carry_out(&plan, subject)?;
        plan.accept(confirmed);
        Ok(plan.declared)
    }
}

//! Has a compiler describe the kernels of a source, and every C type that they reach.
//!
//! Debug data lacks alignments, and NVIDIA's also lacks the members of a struct that no code looks
//! into. So the source is described again with [`questions`] after it, until a [`walk`] through
//! the types finds nothing more to ask.

mod clang;
mod declaration;
mod entries;
#[cfg(fuzzing)]
mod fuzzing;
mod llvm;
mod members;
mod nvcc;
mod nvrtc;
mod questions;
mod walk;

use std::collections::{BTreeSet, HashMap};

use devcopy::__import::{Described, Description, Shape, Type, TypeIndex, Types};
use devcopy::Dialect;

pub(crate) use self::clang::Clang;
pub(crate) use self::entries::{CKernel, CVariable};
pub(crate) use self::members::Placed;
pub(crate) use self::nvcc::{Built, Nvcc, STAMP};
pub(crate) use self::nvrtc::Nvrtc;
use self::questions::Questions;
use crate::error::Result;
use crate::hints::Hints;
use crate::names::spellings;
use crate::sources::Sources;

/// The most rounds of questions. Each reveals the targets of one more level of pointers, and a
/// template can have levels without end. A load has the same limit.
const MAX_ROUNDS: usize = 24;

/// A compiler, set up for one source.
pub(crate) trait Reader {
    /// Describes the source, with the text `after` it.
    fn describe(&self, after: &str) -> Result<Described>;

    /// Describes the source as a device with the fewest features sees it. `None` if the source does
    /// not ask for features, or does not compile without them.
    fn describe_for_least_device(&self) -> Option<Described>;
}

/// What C has, of the things that the user wants.
pub(crate) struct Declarations {
    pub dialect: Dialect,
    /// A struct that the kernels reach has its alignment, unless the compiler cannot be asked.
    pub types: Types,
    /// Sorted by name, so that the output does not depend on the compiler.
    pub kernels: Vec<CKernel>,
    /// The names of the kernels that only a device with fewer features has.
    pub fallbacks: BTreeSet<String>,
    pub variables: Vec<CVariable>,
    /// The type and the alignment at the place of each question that the compiler has accepted.
    answers: Vec<(TypeIndex, usize)>,
    /// The types that the user has named as elements, by those names.
    pub elements: HashMap<String, TypeIndex>,
    /// For each struct, union and enum that has any, the typedefs that name it, sorted.
    typedefs: HashMap<TypeIndex, Vec<String>>,
}

impl Declarations {
    pub fn read(sources: &Sources<'_>, reader: &dyn Reader, hints: &Hints<'_>) -> Result<Self> {
        let mut questions = Questions::new(sources.dialect);
        let mut declarations = Self::new(sources, hints, reader.describe("")?);
        let mut new = questions.walk(&mut declarations, hints);
        for _ in 0..MAX_ROUNDS {
            if new.is_empty() {
                break;
            }
            if let Some(described) = questions.ask(reader, &new)? {
                declarations = Self::new(sources, hints, described);
            }
            // Even without a new answer, the walk may find another way to a type.
            new = questions.walk(&mut declarations, hints);
        }
        if let Some(least) = reader.describe_for_least_device() {
            declarations.compare_with(CKernel::select(sources, hints, least.kernels, &[]));
        }
        Ok(declarations)
    }

    /// Notes the differences from the kernels of the `least` device.
    fn compare_with(&mut self, least: Vec<CKernel>) {
        let mut others = BTreeSet::from_iter(least.into_iter().map(|kernel| kernel.spelling));
        for kernel in &mut self.kernels {
            // The least device was not asked for any template.
            kernel.is_optional = !others.contains(&kernel.spelling) && kernel.instance.is_none();
        }
        for kernel in &self.kernels {
            others.remove(&kernel.spelling);
        }
        self.fallbacks = others;
    }

    /// Takes the kernels, the variables and the types out of `described`.
    fn new(sources: &Sources<'_>, hints: &Hints<'_>, described: Described) -> Self {
        let Description {
            types,
            answers,
            variables,
        } = described.description;
        let mut typedefs = HashMap::<_, Vec<_>>::new();
        for index in types.indices() {
            let Type { name, shape, .. } = &types[index];
            if let (Shape::Alias(target), false) = (shape, name.is_empty() || types.is_const(index))
            {
                let names = typedefs.entry(types.unqualified(*target)).or_default();
                names.push(name.clone());
            }
        }
        typedefs.values_mut().for_each(|names| names.sort());
        Self {
            dialect: sources.dialect,
            kernels: CKernel::select(sources, hints, described.kernels, &described.instances),
            fallbacks: BTreeSet::new(),
            variables: CVariable::select(&types, &variables),
            answers,
            elements: HashMap::new(),
            types,
            typedefs,
        }
    }

    /// The name that best stands for the struct, union or enum at `index`. Empty if it has none.
    ///
    /// C code usually calls such a type by a typedef. In C++ the type's own name is the usual one.
    pub fn name_of(&self, index: TypeIndex) -> &str {
        let own = &self.types[index].name;
        let typedef = self.typedefs.get(&index).and_then(|names| names.first());
        let prefers_typedef = own.is_empty() || self.dialect == Dialect::OpenCl;
        typedef.filter(|_| prefers_typedef).unwrap_or(own)
    }

    /// The type at `index` as C spells it.
    pub fn spelling_of(&self, index: TypeIndex) -> String {
        match self.name_of(index) {
            "" => self.declare(index, ""),
            name => name.into(),
        }
    }

    /// Each name by which a hint can mean the type at `index`.
    pub fn hint_names(&self, index: TypeIndex) -> Vec<String> {
        let own = &self.types[index];
        let is_typedef = self.types.resolve(index) != index;
        let typedefs = self.typedefs.get(&index).filter(|_| !is_typedef);
        let names = [&own.name]
            .into_iter()
            .chain(typedefs.into_iter().flatten());
        let names = names.filter(|name| !name.is_empty());
        names.flat_map(|name| spellings(name)).collect()
    }
}

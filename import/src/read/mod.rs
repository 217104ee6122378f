//! Has a compiler describe the kernels of a source, and every C type that they reach.
//!
//! Debug data lacks alignments, and NVIDIA's also lacks the members of a struct that no code looks
//! into. So the source is described again with [`questions`] after it, until none is left.

mod clang;
mod declaration;
mod entries;
mod llvm;
mod nvcc;
mod nvrtc;
mod questions;

use std::collections::HashMap;
use std::mem;

use devcopy::__import::{Described, Shape, Type, TypeIndex, Types};
use devcopy::Dialect;

pub(crate) use self::clang::Clang;
pub(crate) use self::entries::{CKernel, CVariable};
pub(crate) use self::nvcc::{Built, Nvcc};
pub(crate) use self::nvrtc::Nvrtc;
use self::questions::{Question, Questions};
use crate::error::{Error, Result};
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
}

/// What C has, of the things that the user wants.
pub(crate) struct Declarations {
    pub dialect: Dialect,
    /// A struct that the kernels reach has its alignment, unless the compiler cannot be asked.
    pub types: Types,
    /// Sorted by name, so that the output does not depend on the compiler.
    pub kernels: Vec<CKernel>,
    pub variables: Vec<CVariable>,
    /// The types that the user has named as elements, by those names.
    pub elements: HashMap<String, TypeIndex>,
    /// For each struct, union and enum that has any, the typedefs that name it, sorted.
    typedefs: HashMap<TypeIndex, Vec<String>>,
}

impl Declarations {
    pub fn read(sources: &Sources<'_>, reader: &dyn Reader, hints: &Hints<'_>) -> Result<Self> {
        let mut questions = Questions::new(sources.dialect);
        let mut described = reader.describe("")?;
        let mut rounds_left = MAX_ROUNDS;
        loop {
            let mut declarations = Self::new(sources, hints, &mut described);
            let new = questions.walk(&mut declarations, &described.description.answers, hints);
            if new.is_empty() || rounds_left == 0 {
                return Ok(declarations);
            }
            rounds_left -= 1;
            described = match ask(reader, &mut questions, &new)? {
                Some(described) => described,
                None => return Ok(declarations),
            };
        }
    }

    /// Takes the kernels, the variables and the types out of `described`.
    fn new(sources: &Sources<'_>, hints: &Hints<'_>, described: &mut Described) -> Self {
        let description = &mut described.description;
        let types = mem::take(&mut description.types);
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
            kernels: CKernel::select(sources, hints, mem::take(&mut described.kernels)),
            variables: CVariable::select(&types, &description.variables),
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

/// Describes the source with the `new` questions added to the others, or with as many of them as
/// the compiler accepts. `None` if it accepts none.
///
/// C++ cannot name every type, and one such type must not keep other kernels from being imported.
fn ask(
    reader: &dyn Reader,
    questions: &mut Questions,
    new: &[Question],
) -> Result<Option<Described>> {
    match reader.describe(&questions.text_with(new)) {
        Ok(described) if described.description.answers.len() == questions.len() + new.len() => {
            questions.accept(new);
            return Ok(Some(described));
        }
        Ok(_) | Err(Error::Compile { .. }) => {}
        Err(other) => return Err(other),
    }
    if let [only] = new {
        questions.reject(only);
        return Ok(None);
    }
    let (front, back) = new.split_at(new.len() / 2);
    let first = ask(reader, questions, front)?;
    Ok(ask(reader, questions, back)?.or(first))
}

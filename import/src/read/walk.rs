//! Goes through all the types that the kernels and variables reach, and finds what is still to ask.
//!
//! Each struct needs one answer. The walk asks about the first place at which it meets the struct,
//! and passes over a place that the compiler has rejected, as another may lead there too.

use std::collections::{HashMap, HashSet, VecDeque};

use devcopy::__import::{Member, Shape, TypeIndex};
use devcopy::Dialect;

use super::Declarations;
use super::questions::{Question, Questions};
use crate::built_in::BuiltIn;
use crate::hints::{Hint, Hints, Place};
use crate::names::spellings;

impl Questions {
    /// Puts what the answers say into the `declarations`, and returns the questions that are new.
    pub fn walk(&mut self, declarations: &mut Declarations, hints: &Hints<'_>) -> Vec<Question> {
        let places = self.accepted.iter().map(|question| question.place.clone());
        let mut walk = Walk {
            answers: places.zip(declarations.answers.iter().copied()).collect(),
            questions: self,
            declarations,
            hints,
            pending: VecDeque::new(),
            seen: HashSet::new(),
            found: Found::default(),
        };
        walk.start();
        while let Some((index, question)) = walk.pending.pop_front() {
            walk.visit(index, question);
        }
        let mut found = walk.found;
        for (index, align) in found.alignments {
            declarations.types[index].align = Some(align);
        }
        for position in found.nameless_kernels {
            declarations.kernels[position].can_be_named = false;
        }
        declarations.elements = found.elements;
        let mut places = HashSet::new();
        found.new.retain(|it| places.insert(it.place.clone()));
        found.new
    }
}

/// The results of one walk.
#[derive(Default)]
struct Found {
    new: Vec<Question>,
    alignments: Vec<(TypeIndex, usize)>,
    /// The types that the user has named as elements, by those names.
    elements: HashMap<String, TypeIndex>,
    /// The positions of the kernels that the compiler has not taken the names of.
    nameless_kernels: Vec<usize>,
}

/// One walk through the types. It goes breadth first, which gives each type a short place.
struct Walk<'a> {
    questions: &'a mut Questions,
    declarations: &'a Declarations,
    hints: &'a Hints<'a>,
    answers: HashMap<String, (TypeIndex, usize)>,
    pending: VecDeque<(TypeIndex, Question)>,
    /// The structs that have been met at a place that is not rejected.
    seen: HashSet<TypeIndex>,
    found: Found,
}

impl Walk<'_> {
    fn start(&mut self) {
        let Declarations { types, dialect, .. } = self.declarations;
        for (number, kernel) in self.declarations.kernels.iter().enumerate() {
            let owners = &spellings(&kernel.path);
            for (position, parameter) in kernel.parameters.iter().flatten().enumerate() {
                let name = &parameter.name;
                self.follow_hint(parameter.of_type, Place { owners, name });
                let base = types.base(parameter.of_type);
                if matches!(types.innermost(base).shape, Shape::BuiltIn(_) | Shape::Void) {
                    continue;
                }
                let c_type = match dialect {
                    Dialect::OpenCl => types.spell(base),
                    Dialect::Cuda => {
                        let kernel = kernel.expression();
                        format!("decltype(devcopy_parameter<{position}>({kernel}))::devcopy_t")
                    }
                };
                let question = self.questions.about(c_type);
                // A load must name a kernel that takes a struct, and debug data does not give the
                // namespace of one that is `extern "C"`. So its name is tried even if its structs
                // are known from other kernels.
                let is_struct = matches!(types.innermost(base).shape, Shape::Record(_));
                if *dialect == Dialect::Cuda && is_struct && kernel.symbol == kernel.spelling {
                    self.answer(&question);
                }
                if is_struct && self.questions.is_rejected(&question) {
                    self.found.nameless_kernels.push(number);
                }
                self.pending.push_back((base, question));
            }
        }
        for variable in &self.declarations.variables {
            let c_type = format!("devcopy_plain<decltype((::{}))>::devcopy_t", variable.path);
            let question = self.questions.about(c_type);
            self.pending.push_back((variable.of_type, question));
        }
    }

    /// If `index` is a `void *` whose element the user has stated as a C type, goes on there.
    fn follow_hint(&mut self, index: TypeIndex, place: Place<'_>) {
        let is_untyped = matches!(self.declarations.types.innermost(index).shape, Shape::Void);
        let stated = is_untyped.then(|| self.hints.for_place(Hint::Element, place));
        let Some(c_type) = stated.flatten().filter(|it| BuiltIn::in_rust(it).is_none()) else {
            return;
        };
        let question = self.questions.about(c_type.into());
        if let Some((element, _)) = self.answer(&question) {
            self.found.elements.insert(c_type.into(), element);
            self.pending.push_back((element, question));
        }
    }

    fn visit(&mut self, index: TypeIndex, question: Question) {
        let Declarations { types, dialect, .. } = self.declarations;
        let index = types.resolve(index);
        if BuiltIn::in_c(*dialect, &types[index]).is_some() || self.seen.contains(&index) {
            return;
        }
        let mut go_on = |inner, place| {
            let question = Question { place, ..question };
            self.pending.push_back((inner, question));
        };
        match types[index].shape {
            Shape::Array { element, .. } => go_on(element, format!("{}[0]", question.place)),
            // Clang limits the nesting of brackets. C has no scopes, so any name can start anew.
            Shape::Pointer { target, .. }
                if *dialect == Dialect::OpenCl
                    && !self.declarations.name_of(types.resolve(target)).is_empty() =>
            {
                let question = self.questions.about(types.spell(target));
                self.pending.push_back((target, question));
            }
            Shape::Pointer {
                target,
                is_reference,
                ..
            } => {
                let star = if is_reference { "" } else { "*" };
                go_on(target, format!("({star}{})", question.place));
            }
            Shape::Incomplete if *dialect == Dialect::OpenCl => {}
            // Another kernel may lead to the type by a place that the compiler takes.
            _ if self.questions.is_rejected(&question) => {}
            Shape::Incomplete => {
                self.seen.insert(index);
                self.answer(&question);
            }
            Shape::Record(ref members) => {
                self.seen.insert(index);
                let answer = self.answer(&question);
                self.found
                    .alignments
                    .extend(answer.map(|(_, align)| (index, align)));
                let owners = self.declarations.hint_names(index);
                if self.hints.for_names(Hint::Opaque, &owners).is_none() {
                    self.visit_members(members, &owners, &question);
                }
            }
            _ => {}
        }
    }

    fn visit_members(&mut self, members: &[Member], owners: &[String], outer: &Question) {
        for Member { name, of_type, .. } in members {
            let place = Place { owners, name };
            if let (Shape::Record(inner), "") =
                (&self.declarations.types.resolved(*of_type).shape, &**name)
            {
                // The members of a base class or an anonymous struct are the struct's own.
                self.visit_members(inner, owners, outer);
            } else if !name.is_empty() && self.hints.for_place(Hint::HostOnly, place).is_none() {
                self.follow_hint(*of_type, place);
                let place = format!("{}.{name}", outer.place);
                self.pending
                    .push_back((*of_type, Question { place, ..*outer }));
            }
        }
    }

    /// The answer to `question`. If the question has not been asked, notes it as a new one.
    fn answer(&mut self, question: &Question) -> Option<(TypeIndex, usize)> {
        let answer = self.answers.get(&question.place).copied();
        if answer.is_none() && !self.questions.is_rejected(question) {
            self.found.new.push(question.clone());
        }
        answer
    }
}

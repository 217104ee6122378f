//! Finds the structs that a description says too little about, and words a question for each.
//!
//! A question is a *place*: a C expression for a value of the struct, as in
//! `(*(devcopy_root0 *)0).grid[0]`. A place can reach a type that has no name, or a private one.
//! The answer is the type at the place, with its alignment.

use std::collections::{HashMap, HashSet, VecDeque};

use devcopy::__import::{Member, Shape, TypeIndex, probe};
use devcopy::Dialect;

use super::{Declarations, clang};
use crate::built_in::BuiltIn;
use crate::hints::{Hint, Hints, Place};
use crate::names::spellings;

#[derive(Clone)]
pub(super) struct Question {
    /// The position in [`Questions::roots`] of the type that the place starts from.
    root: usize,
    place: String,
}

/// The questions about one source.
pub(super) struct Questions {
    dialect: Dialect,
    /// The C types from which places start.
    roots: Vec<String>,
    root_positions: HashMap<String, usize>,
    /// The questions that the compiler answers, in the order of the answers.
    accepted: Vec<Question>,
    /// The places that the compiler has rejected.
    rejected: HashSet<String>,
}

impl Questions {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            roots: Vec::new(),
            root_positions: HashMap::new(),
            accepted: Vec::new(),
            rejected: HashSet::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.accepted.len()
    }

    pub fn accept(&mut self, questions: &[Question]) {
        self.accepted.extend_from_slice(questions);
    }

    pub fn reject(&mut self, question: &Question) {
        self.rejected.insert(question.place.clone());
    }

    /// The text that asks the accepted questions, and then the `new` ones.
    pub fn text_with(&self, new: &[Question]) -> String {
        let mut declared = HashSet::new();
        let mut roots = String::new();
        let mut places = Vec::new();
        for Question { root, place } in self.accepted.iter().chain(new) {
            if declared.insert(root) {
                roots += &self.declare_root(*root);
            }
            places.push(place.clone());
        }
        match self.dialect {
            Dialect::OpenCl => clang::probe(&roots, &places),
            Dialect::Cuda => probe(&roots, &places),
        }
    }

    /// Goes through all types that the kernels and variables reach. Puts the `answers` into the
    /// `declarations`, and returns the questions that are still to ask.
    pub fn walk(
        &mut self,
        declarations: &mut Declarations,
        answers: &[(TypeIndex, usize)],
        hints: &Hints<'_>,
    ) -> Vec<Question> {
        let places = self.accepted.iter().map(|question| question.place.clone());
        let mut walk = Walk {
            answers: places.zip(answers.iter().copied()).collect(),
            questions: self,
            declarations,
            hints,
            pending: VecDeque::new(),
            seen: HashSet::new(),
            new: Vec::new(),
            alignments: Vec::new(),
            elements: HashMap::new(),
        };
        walk.start();
        while let Some((index, question)) = walk.pending.pop_front() {
            walk.visit(index, question);
        }
        let Walk {
            new,
            alignments,
            elements,
            ..
        } = walk;
        for (index, align) in alignments {
            declarations.types[index].align = Some(align);
        }
        declarations.elements = elements;
        new
    }

    fn declare_root(&self, root: usize) -> String {
        let c_type = &self.roots[root];
        match self.dialect {
            Dialect::OpenCl => format!("typedef __typeof__({c_type}) devcopy_root{root};\n"),
            Dialect::Cuda => format!("using devcopy_root{root} = {c_type};\n"),
        }
    }

    /// The question about the C type `c_type` itself.
    fn about(&mut self, c_type: String) -> Question {
        let root = *self.root_positions.entry(c_type).or_insert_with_key(|new| {
            self.roots.push(new.clone());
            self.roots.len() - 1
        });
        let place = format!("(*(devcopy_root{root} *)0)");
        Question { root, place }
    }
}

/// One walk through the types. It goes breadth first, which gives each type a short place.
struct Walk<'a> {
    questions: &'a mut Questions,
    declarations: &'a Declarations,
    hints: &'a Hints<'a>,
    answers: HashMap<String, (TypeIndex, usize)>,
    pending: VecDeque<(TypeIndex, Question)>,
    seen: HashSet<TypeIndex>,
    new: Vec<Question>,
    alignments: Vec<(TypeIndex, usize)>,
    elements: HashMap<String, TypeIndex>,
}

impl Walk<'_> {
    fn start(&mut self) {
        let Declarations { types, dialect, .. } = self.declarations;
        for kernel in &self.declarations.kernels {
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
            self.elements.insert(c_type.into(), element);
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
            _ if self.questions.rejected.contains(&question.place) => {}
            Shape::Incomplete => {
                self.seen.insert(index);
                self.answer(&question);
            }
            Shape::Record(ref members) => {
                self.seen.insert(index);
                let answer = self.answer(&question);
                self.alignments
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
        if answer.is_none() && !self.questions.rejected.contains(&question.place) {
            self.new.push(question.clone());
        }
        answer
    }
}

//! Asks a compiler for the members and the alignments of types.
//!
//! A question is a *place*: a C expression for a value of the type, as in
//! `(*(devcopy_root0 *)0).grid[0]`. A place can reach a type that has no name, or a private one.
//! The answer is the type at the place, with its alignment.
//!
//! C++ cannot name every type. The compiler rejects such a question, and that must not keep the
//! other kernels from being imported.

use std::collections::{HashMap, HashSet};

use devcopy::__import::{Described, probe};
use devcopy::Dialect;

use super::{Reader, clang};
use crate::error::{Error, Result};
use crate::tool::blamed_files;

/// The start of the name of a root's alias. The root's declaration has the same name as its file,
/// so that an error shows which root is at fault.
pub(super) const ROOT: &str = "devcopy_root";

#[derive(Clone)]
pub(super) struct Question {
    /// The position in [`Questions::roots`] of the type that the place starts from.
    pub root: usize,
    pub place: String,
}

/// The questions about one source.
pub(super) struct Questions {
    dialect: Dialect,
    /// The C types from which places start.
    roots: Vec<String>,
    root_positions: HashMap<String, usize>,
    /// The questions that the compiler answers, in the order of the answers.
    pub accepted: Vec<Question>,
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

    /// The question about the C type `c_type` itself.
    pub fn about(&mut self, c_type: String) -> Question {
        let root = *self.root_positions.entry(c_type).or_insert_with_key(|new| {
            self.roots.push(new.clone());
            self.roots.len() - 1
        });
        let place = format!("(*({ROOT}{root} *)0)");
        Question { root, place }
    }

    pub fn is_rejected(&self, question: &Question) -> bool {
        self.rejected.contains(&question.place)
    }

    /// Accepts or rejects each of the `new` questions. Returns the description that answers all
    /// accepted questions, unless none of the new ones is among them.
    pub fn ask(&mut self, reader: &dyn Reader, new: &[Question]) -> Result<Option<Described>> {
        if new.is_empty() {
            return Ok(None);
        }
        let count = self.accepted.len() + new.len();
        let blamed = match reader.describe(&self.text_with(new)) {
            Ok(described) if described.description.answers.len() == count => {
                self.accepted.extend_from_slice(new);
                return Ok(Some(described));
            }
            Ok(_) => HashMap::new(),
            Err(Error::Compile { log, .. }) => blamed_files(&log, ROOT),
            Err(other) => return Err(other),
        };
        let is_at_fault = |it: &Question| new.len() == 1 || blamed.contains_key(&it.root);
        let (faulty, rest): (Vec<_>, Vec<_>) = new.iter().cloned().partition(is_at_fault);
        if faulty.is_empty() {
            let (front, back) = new.split_at(new.len() / 2);
            let first = self.ask(reader, front)?;
            return Ok(self.ask(reader, back)?.or(first));
        }
        self.rejected.extend(faulty.into_iter().map(|it| it.place));
        self.ask(reader, &rest)
    }

    /// The text that asks the accepted questions, and then the `new` ones.
    fn text_with(&self, new: &[Question]) -> String {
        let mut declared = HashSet::new();
        let mut roots = String::new();
        let mut places = Vec::new();
        for Question { root, place } in self.accepted.iter().chain(new) {
            if declared.insert(root) {
                let c_type = &self.roots[*root];
                roots += &format!("#line 1 \"{ROOT}{root}\"\n");
                roots += &match self.dialect {
                    Dialect::OpenCl => format!("typedef __typeof__({c_type}) {ROOT}{root};\n"),
                    Dialect::Cuda => format!("using {ROOT}{root} = {c_type};\n"),
                };
            }
            places.push(place.clone());
        }
        roots += "#line 1 \"devcopy\"\n";
        match self.dialect {
            Dialect::OpenCl => clang::probe(&roots, &places),
            Dialect::Cuda => probe(&roots, &places),
        }
    }
}

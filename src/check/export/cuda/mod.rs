//! The exported assertions for CUDA C++.
//!
//! Templates can ask about a type without an error, so a file has two parts. The first mentions the
//! user's types, kernels and variables, and gives each an alias. The second makes the claims about
//! those aliases, with the templates of `questions.cu`.
//!
//! | Module | Claims |
//! |---|---|
//! | [`kernel`] | That a name and a symbol are one kernel, and its parameters. |
//! | [`types`] | Numbers, enums, arrays and pointers. |
//! | [`members`] | The members of a struct or a union. |
//! | [`count`] | That a struct has no further members. |

mod chain;
mod count;
mod kernel;
mod members;
mod types;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::check::restore_type_names;
use crate::check::variable::rank;
use crate::declare::quiet::without_warnings;
use crate::declare::{Dialect, rust_name};
use crate::layout::{Layout, TypeKey};
use chain::{Chain, Found};
use types::Place;

const QUESTIONS: &str = include_str!("questions.cu");

/// The assertions of one file.
pub(in crate::check) struct File<'a> {
    /// The names of the read-only pointers that may lack `const`.
    assumed_const: &'a [String],
    /// The text that mentions the user's names, and so needs the user's macros.
    roots: String,
    /// The names that are looked for in the user's types, each with the macro of `questions.cu`
    /// that defines the lookup.
    lookups: BTreeSet<(&'static str, String)>,
    /// Those of the names that C++ is certain to have, unless it differs from Rust. Any other name
    /// is a guess, which the source may have defined as a macro for something else.
    certain: BTreeSet<String>,
    /// The name of each function that binds the members of a struct, by its text.
    bindings: BTreeMap<String, String>,
    chain: Chain,
    /// The Rust types whose members are being checked, each with the alias of its C++ type.
    enclosing: Vec<(TypeKey, String)>,
    /// For each Rust struct, the aliases of some C++ types whose members have been checked.
    known: BTreeMap<TypeKey, Vec<String>>,
    /// The number of members that have been checked.
    member_count: usize,
}

impl<'a> File<'a> {
    pub fn new(assumed_const: &'a [String]) -> Self {
        Self {
            assumed_const,
            roots: String::new(),
            lookups: BTreeSet::new(),
            certain: BTreeSet::new(),
            bindings: BTreeMap::new(),
            chain: Chain::new(),
            enclosing: Vec::new(),
            known: BTreeMap::new(),
            member_count: 0,
        }
    }

    /// Claims that the type `name` matches `layout`.
    pub fn structure(&mut self, layout: &'static Layout, name: &str) {
        let alias = self.root(name);
        let fact = format!("in Rust, `{name}` is {}", rust_name(layout));
        self.claim_named_type(layout, &alias, Place::new(&rust_name(layout), &fact));
    }

    /// Claims that the variable `name` is an `element` or an array of them.
    pub fn variable(&mut self, element: &'static Layout, name: &str, writable: bool) {
        let rank = rank(element);
        // nvcc takes a `__managed__` variable in `decltype` only in parentheses.
        let alias = self.root(&format!("devcopy_peel<decltype(({name})), {rank}>::_Type"));
        let fact = format!(
            "in Rust, each element of `{name}` is {}",
            rust_name(element)
        );
        self.claim_type(element, &alias, Place::new(name, &fact));
        if writable {
            let test = format!("!DEVCOPY_CU_IS_CONST({alias})");
            let message = format!("in Rust, {name} is written");
            self.chain.claim(&test, Found::Type(&alias), &message);
        }
    }

    /// The whole text, in the namespace `file_id`.
    ///
    /// It shares nothing with other files, which another release may have written. nvcc compiles a
    /// source once for the device and once for the host, and only the first needs the claims.
    pub fn finish(self, file_id: &str) -> String {
        let mut text = restore_type_names(Dialect::Cuda);
        text += &format!("namespace {file_id} {{\n{QUESTIONS}\n{}", self.roots);
        let names: BTreeSet<_> = self.lookups.iter().map(|(_, name)| name).collect();
        for name in names {
            let word = format!("DEVCOPY_CU_WORD_{name}");
            text += &format!("#undef {word}\n");
            text += &match self.certain.contains(name) {
                true => format!("#define {word} {name}\n"),
                false => format!(
                    "#ifdef {name}\n#define {word} devcopy_macro\n\
                     #else\n#define {word} {name}\n#endif\n"
                ),
            };
        }
        for (define, name) in &self.lookups {
            text += &format!("{define}({name})\n");
        }
        text += &self.chain.text;
        text += "}\n";
        let defined = QUESTIONS
            .lines()
            .filter_map(|line| line.strip_prefix("#define "));
        for name in defined.filter_map(|rest| rest.split([' ', '(']).next()) {
            text += &format!("#undef {name}\n");
        }
        format!(
            "#if !defined(__cpp_if_constexpr)\n\
             #error these assertions need C++17\n\
             #elif defined(__CUDA_ARCH__) || !defined(__CUDACC__)\n\
             {}#endif\n",
            without_warnings(Dialect::Cuda, &text)
        )
    }

    /// Declares an alias for a type that mentions the user's names.
    fn root(&mut self, c_type: &str) -> String {
        let (alias, declaration) = self.chain.new_alias(c_type);
        self.roots += &declaration;
        alias
    }
}

//! The names in a source and its headers that could be members or constants.
//!
//! OpenCL has no way to list either, and DWARF has no constant that is used only as an `int`. But a
//! compiler can be asked about any one name. So the text supplies the *candidates*, and the
//! compiler confirms or rejects each. No type, offset or value is ever read from the text.

mod macros;
mod reader;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use self::macros::Macros;
use self::reader::Reader;
use super::names::fold;
use super::scan::plain_code;
use crate::declare::Dialect;

/// The most struct bodies whose names are tried for one struct.
const MAX_BODIES: usize = 16;

/// The most scopes and prefixes under which one word is tried as a constant.
const MAX_PREFIXES: usize = 64;

/// The candidates of one source.
#[derive(Default)]
pub(crate) struct Identifiers {
    bodies: Vec<Body>,
    /// For each folded name, the positions of the bodies that have it.
    bodies_with: BTreeMap<String, BTreeSet<usize>>,
    /// Every identifier, by its folded name.
    words: BTreeMap<String, BTreeSet<String>>,
    constants: Vec<NamedConstant>,
    /// For each typedef of a plain name, the names that it may stand for.
    typedefs: BTreeMap<String, BTreeSet<String>>,
    /// The macros that stand where the name of a member does, and are no other name for it.
    hidden_members: BTreeSet<String>,
    /// Whether any of the bodies is open.
    has_open_body: bool,
    /// The scope, such as `ops::`, of each enum whose constants a macro or a header may supply.
    open_enums: BTreeSet<String>,
    /// What the macros of those enums paste before an argument, as `OP_` in `OP_ ## name`.
    prefixes: BTreeSet<String>,
}

/// The names between the braces of a struct or a union, and in the macros that are used there.
#[derive(Default)]
pub(super) struct Body {
    pub members: Vec<Candidate>,
    /// Whether the struct could have a member whose name is not among them, as when one macro calls
    /// another that pastes tokens.
    pub is_open: bool,
    /// Whether the struct may have an anonymous struct or union, or an array without a length. The
    /// compiler may fail to count its members even if they match.
    pub is_irregular: bool,
}

/// The bodies that are likeliest to be that of one struct.
pub(super) struct Bodies<'a> {
    /// The smallest first.
    pub likeliest: Vec<&'a Body>,
    /// Whether bodies that are as likely had to be left out.
    pub is_cut: bool,
}

/// A name that could be that of a member.
#[derive(Clone)]
pub(super) struct Candidate {
    pub name: String,
    /// Whether the name stands where a declaration has it.
    pub is_likely: bool,
    /// The name of a type that stands before it, such as `real` or `struct point`.
    pub type_name: Option<String>,
}

/// A name that could be that of an integer constant.
#[derive(Clone)]
pub(super) struct NamedConstant {
    /// In C++, with its scopes.
    pub name: String,
    /// The tag and the typedef name of the enum that has the constant.
    pub enum_names: Vec<String>,
}

impl NamedConstant {
    pub fn names(&self) -> (&str, &[String]) {
        (&self.name, &self.enum_names)
    }
}

impl Identifiers {
    /// Reads `texts`, which may be anything.
    pub fn new<'a>(dialect: Dialect, texts: impl IntoIterator<Item = &'a str>) -> Self {
        let codes: Vec<_> = texts.into_iter().map(plain_code).collect();
        let macros = Macros::of(&codes);
        let mut found = Self::default();
        for code in &codes {
            Reader::new(dialect, &macros, &mut found).read(code);
        }
        found
            .constants
            .extend(macros.values().map(|name| NamedConstant {
                name: name.into(),
                enum_names: Vec::new(),
            }));
        found.has_open_body = found.bodies.iter().any(|body| body.is_open);
        for (position, body) in found.bodies.iter().enumerate() {
            for member in &body.members {
                found
                    .bodies_with
                    .entry(fold(&member.name))
                    .or_default()
                    .insert(position);
            }
        }
        found
    }

    /// The bodies that have the most of `names`.
    pub(super) fn bodies<'n>(&self, names: impl Iterator<Item = &'n str>) -> Bodies<'_> {
        let mut hits = BTreeMap::<usize, usize>::new();
        for name in BTreeSet::from_iter(names.map(fold)) {
            for &position in self.bodies_with.get(&name).into_iter().flatten() {
                *hits.entry(position).or_default() += 1;
            }
        }
        let most = hits.values().max().copied();
        let best = hits.into_iter().filter(|&(_, count)| Some(count) == most);
        let mut bodies: Vec<_> = best.map(|(position, _)| &self.bodies[position]).collect();
        bodies.sort_by_key(|body| body.members.len());
        let is_cut = bodies.len() > MAX_BODIES;
        bodies.truncate(MAX_BODIES);
        Bodies {
            likeliest: bodies,
            is_cut,
        }
    }

    /// Whether the source has a struct whose members need not be among its names.
    pub(super) fn has_open_body(&self) -> bool {
        self.has_open_body
    }

    /// Text that undefines the macros which would hide a member from a question, as
    /// `#define width (params.width)` does after the struct.
    pub(super) fn undefine_member_names(&self) -> String {
        let names = self.hidden_members.iter();
        names.flat_map(|name| ["#undef ", name, "\n"]).collect()
    }

    /// The type name `name`, and all that it may stand for through typedefs.
    pub(super) fn synonyms<'a>(&'a self, name: &'a str) -> BTreeSet<&'a str> {
        let mut found = BTreeSet::new();
        let mut pending = Vec::from([name]);
        while let Some(name) = pending.pop() {
            if found.insert(name) {
                let meanings = self.typedefs.get(name).into_iter().flatten();
                pending.extend(meanings.map(String::as_str));
            }
        }
        found
    }

    /// Whether any body has `name`, without case and underscores.
    pub(super) fn is_member(&self, name: &str) -> bool {
        self.bodies_with.contains_key(&fold(name))
    }

    /// The identifiers that equal `name` without case and underscores.
    pub(super) fn spellings(&self, name: &str) -> impl Iterator<Item = &str> {
        self.words
            .get(&fold(name))
            .into_iter()
            .flatten()
            .map(String::as_str)
    }

    /// Whether an enum has one of `names` as its tag or its typedef name.
    pub(super) fn has_enum(&self, names: &BTreeSet<&str>) -> bool {
        let mut own = self.constants.iter().flat_map(|it| &it.enum_names);
        own.any(|name| names.contains(name.as_str()))
    }

    /// The constants for whose names `is_wanted` holds, each once. A macro may paste such a name
    /// to an argument, which is then taken to be one of the folded `type_names`.
    pub(super) fn constants(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        type_names: &[String],
    ) -> Vec<NamedConstant> {
        let mut found = BTreeMap::<String, Vec<String>>::new();
        for constant in self.constants.iter().filter(|it| is_wanted(&it.name)) {
            let enum_names = found.entry(constant.name.clone()).or_default();
            enum_names.extend(constant.enum_names.iter().cloned());
        }
        if !self.open_enums.is_empty() {
            let type_names = type_names.iter().filter(|name| !name.is_empty());
            let arguments = type_names.flat_map(|name| self.spellings(name));
            let mut prefixes = BTreeSet::from([String::new()]);
            prefixes.extend(arguments.flat_map(|name| [name.into(), format!("{name}_")]));
            prefixes.extend(self.prefixes.iter().cloned());
            let words = Vec::from_iter(self.words.values().flatten().filter(|it| is_wanted(it)));
            let starts = self.open_enums.iter().flat_map(|scope| {
                let prefixes = prefixes.iter();
                prefixes.map(move |prefix| format!("{scope}{prefix}"))
            });
            for start in starts.take(MAX_PREFIXES) {
                for word in &words {
                    found.entry(format!("{start}{word}")).or_default();
                }
            }
        }
        let constant = |(name, enum_names)| NamedConstant { name, enum_names };
        found.into_iter().map(constant).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The members of the best body for `names`, with `?` after those that are not likely.
    fn members(source: &str, names: &[&str]) -> (String, bool) {
        let identifiers = Identifiers::new(Dialect::OpenCl, [source]);
        let body = identifiers.bodies(names.iter().copied()).likeliest[0];
        let show = |it: &Candidate| format!("{}{}", it.name, if it.is_likely { "" } else { "?" });
        (
            Vec::from_iter(body.members.iter().map(show)).join(" "),
            body.is_open,
        )
    }

    #[test]
    fn a_body_has_the_names_of_its_anonymous_parts() {
        let source = "struct S make(int a, int b) { int c; }
            typedef struct __attribute__((aligned(N))) {
                real a, *p, grid[N]; // int comment;
                union { int b; float c; };
                struct { int inner; } named;
            } S;";
        assert_eq!(
            members(source, &["a", "b"]),
            ("a p grid b c named".into(), false)
        );
    }

    #[test]
    fn macros_add_their_names() {
        let source =
            "#define TWO(n) int n; MORE\n#define MORE int more;\nstruct S { TWO(a) int b; };";
        assert_eq!(
            members(source, &["a", "b"]),
            ("n? more? a? b".into(), false)
        );
        assert!(members("struct S { int a;\n#include \"more.h\"\n};", &["a"]).1);
    }

    #[test]
    fn pasted_names_are_known_where_the_struct_itself_calls_the_macro() {
        let macros = "#define PAIR(n, m) int n##_x, n##m##2;\n#define OUTER(n) PAIR(n, y)\n\
            #define b_x other\n#define ANY(...) int a##__VA_ARGS__;\n";
        let read = |body| members(&format!("{macros}struct S {{ int z; {body} }};"), &["z"]);
        assert_eq!(read("PAIR(a,)"), ("z a_x? a2? a?".into(), false));
        assert_eq!(read("PAIR(b, c)"), ("z other? bc2? b? c?".into(), false));
        for body in ["PAIR(a,) OUTER(c)", "PAIR(*a, b)", "PAIR(a)", "ANY(b)"] {
            assert!(read(body).1, "{body}");
        }
    }

    #[test]
    fn constants_have_their_scopes() {
        let source =
            "#define TOP 3\n#define BLOCK {\n#if A\nvoid f() {\n#else\nvoid f(int) {\n#endif\n}
            namespace ops { enum class Op : int { Add = TOP, Mul }; constexpr int kMax = 2; }
            struct Filter { enum { Box }; };";
        let found = Identifiers::new(Dialect::Cuda, [source]).constants(|_| true, &[]);
        let names: Vec<_> = found
            .iter()
            .map(|constant| constant.name.as_str())
            .collect();
        assert_eq!(
            names,
            [
                "Filter::Box",
                "TOP",
                "ops::Op::Add",
                "ops::Op::Mul",
                "ops::kMax"
            ]
        );
    }
}

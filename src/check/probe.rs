//! Writes a probe, which has the compiler evaluate the claims.
//!
//! A probe is text that follows the source and holds constant expressions: the claims themselves,
//! and the offsets and types that a message shows. It provokes errors in which the compiler spells
//! their values out. No code is made or run.
//!
//! One probe must answer although Rust and C differ in ways that make questions invalid:
//!
//! - Where C has no struct for a Rust struct, the questions go to a *stand-in*, which is a struct
//!   that has the members' names.
//! - C cannot ask whether a member exists. So the probe has *parts*, each under a file name of its
//!   own, and the questions about a member that may be missing get their own part. Errors in that
//!   part leave the other parts' answers valid.
//!
//! The assertions that count a struct's members are no expressions. They are parts too, which hold
//! if they cause no error.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::c_type::{TypeCodes, TypeFacts};
use super::output::PART;
use super::text::{questions, scope};
use super::{Checks, Fault, Group, Row};
use crate::declare::Dialect;

/// A probe follows pointers and arrays this many levels deeper than Rust expects them to go, so
/// that a message can spell a C type that has more of them.
const EXTRA_LEVELS: usize = 2;

/// The most answers in one error. Clang counts a function's parameters in 15 or 16 bits.
const MAX_ANSWERS: usize = 1 << 14;

/// The parts that every probe starts with. The first has the declarations that all claims share.
pub(super) const SHARED: usize = 0;
pub(super) const STAND_INS: usize = 1;
pub(super) const MAIN: usize = 2;

/// Defines `DEVCOPY_PICK(test, T, U)`, which is the type `T` if `test` is true, and otherwise `U`.
const OPENCL_PICK: &str =
    "#define DEVCOPY_PICK(test, T, U) __typeof__(*__builtin_choose_expr(test, (T *)8, (U *)8))\n";
const CUDA_PICK: &str = "\
template <bool, class _T, class _U> struct devcopy_pick : devcopy_type<_T> {};
template <class _T, class _U> struct devcopy_pick<false, _T, _U> : devcopy_type<_U> {};
template <unsigned long long...> struct devcopy_numbers {};
#define DEVCOPY_PICK(test, T, U) devcopy_pick<test, T, U>::_Type
";

/// Whether C has the member that a row names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    /// A log has said that some struct lacks a member of that name.
    Doubted,
    Present,
    Missing,
}

/// What the builds so far have shown, which shapes the next probe.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Knowledge {
    /// By the aliases of the rows. A row that was never in doubt has no entry.
    pub presence: BTreeMap<String, Presence>,
    /// Whether the stand-ins do not build, as when a member's name is a macro for a path.
    pub lacks_stand_ins: bool,
    /// The first group whose members have yet to be counted, and the first guess at its vectors
    /// that has not failed.
    pub next_count: (usize, usize),
}

/// A piece of a probe whose errors can be told from those of the other pieces.
#[derive(Default)]
pub(super) struct Part {
    text: String,
    /// The expressions whose values the part reveals.
    pub expressions: Vec<String>,
}

/// The assertions that count the members of one group, under one guess at its vectors.
pub(super) struct Count {
    pub group: usize,
    pub guess: usize,
    pub part: usize,
}

/// The questions for one build.
pub(super) struct Probe<'a> {
    pub checks: &'a Checks,
    pub knowledge: &'a Knowledge,
    pub parts: Vec<Part>,
    /// The rows that are in doubt, each with its part, by their aliases.
    pub doubted: BTreeMap<&'a str, (&'a Row, usize)>,
    pub counts: Vec<Count>,
}

impl<'a> Probe<'a> {
    pub fn new(checks: &'a Checks, knowledge: &'a Knowledge) -> Self {
        let mut probe = Self {
            checks,
            knowledge,
            parts: (0..=MAIN).map(|_| Part::default()).collect(),
            doubted: BTreeMap::new(),
            counts: Vec::new(),
        };
        probe.parts[SHARED].text += &checks.preamble;
        probe.ask_about_group(&checks.groups[0], None, MAIN);
        let mut presences = knowledge.presence.values();
        if !presences.any(|&presence| presence == Presence::Missing) {
            probe.count_members();
        }
        // A compiler may give up after some number of errors. This last answer shows that it has
        // seen all the parts.
        let last = probe.add_part();
        probe.parts[last].expressions.push("0".into());
        probe
    }

    pub fn is_missing(&self, row: &Row) -> bool {
        self.knowledge.presence.get(&row.alias) == Some(&Presence::Missing)
    }

    fn add_part(&mut self) -> usize {
        self.parts.push(Part::default());
        self.parts.len() - 1
    }

    /// Adds the questions about `group` and all that it holds. `holder` is the row that leads to
    /// the group. [`findings`](super::findings) expects the answers in this order.
    fn ask_about_group(&mut self, group: &'a Group, holder: Option<&Row>, part: usize) {
        let mut typedef = group.typedef.clone();
        let mut totals: Vec<_> = group.totals.iter().map(|it| it.device.clone()).collect();
        if let Some(holder) = holder.filter(|_| !self.knowledge.lacks_stand_ins) {
            let in_c = format!("({})", holder.alias_at(holder.depth));
            let picked = format!("({})", self.pick_struct(group, holder, part));
            typedef = typedef.replace(&in_c, &picked);
            // The C type may be `void`, which has no size. In C++ only a target can be, and any
            // other type is kept, because a template would drop the alignment of a typedef.
            if holder.depth > 0 || self.checks.dialect == Dialect::OpenCl {
                for total in &mut totals {
                    *total = total.replace(&in_c, &picked);
                }
            }
        }
        self.parts[part].text += &typedef;
        for row in &group.rows {
            match self.knowledge.presence.get(&row.alias) {
                Some(Presence::Missing) => {}
                Some(Presence::Doubted) => {
                    let own_part = self.add_part();
                    self.doubted.insert(&row.alias, (row, own_part));
                    self.ask_about_row(row, group, own_part);
                }
                Some(Presence::Present) | None => self.ask_about_row(row, group, part),
            }
        }
        self.parts[part].expressions.extend(totals);
    }

    fn ask_about_row(&mut self, row: &'a Row, group: &Group, part: usize) {
        let Part { text, expressions } = &mut self.parts[part];
        *text += &row.typedefs(self.checks.dialect, row.depth + EXTRA_LEVELS);
        expressions.extend(row.claims.iter().map(|claim| claim.test.clone()));
        expressions.extend(row.member.iter().map(|name| name.offset_in(&group.alias)));
        for level in 0..probed_levels(row) {
            expressions.extend(TypeFacts::questions(&row.alias_at(level)));
        }
        if let Some(inner) = row.inner {
            self.ask_about_group(&self.checks.groups[inner], Some(row), part);
        }
    }

    /// Declares an alias of the struct that `holder` leads to, and returns the alias. If the
    /// holder's type is wrong, the alias is of a stand-in for `group`.
    fn pick_struct(&mut self, group: &Group, holder: &Row, part: usize) -> String {
        let stand_in = format!("struct {}_stand_in", group.alias);
        let names = group.rows.iter().filter_map(|row| row.member.as_ref());
        let names: BTreeSet<_> = names.map(|name| name.spelling()).collect();
        let members: String = names.iter().flat_map(|name| [", ", name]).collect();
        self.parts[STAND_INS].text += &format!("{stand_in} {{ char devcopy_byte{members}; }};\n");

        let claims = holder.claims.iter();
        let tests: Vec<_> = claims
            .filter(|claim| matches!(claim.fault, Fault::Type | Fault::Count))
            .map(|claim| format!("({})", claim.test))
            .collect();
        let is_struct = tests.join(" && ");
        let in_c = holder.alias_at(holder.depth);
        let alias = format!("{}_picked", group.alias);
        self.parts[part].text +=
            &format!("typedef DEVCOPY_PICK(({is_struct}), {in_c}, {stand_in}) {alias};\n");
        alias
    }

    /// Adds a part for each guess at each group whose members have yet to be counted.
    fn count_members(&mut self) {
        let dialect = self.checks.dialect;
        for (index, group) in self.checks.groups.iter().enumerate() {
            let guesses = group.members.as_ref().map_or(0, |it| it.guesses(dialect));
            for guess in (0..guesses).filter(|&it| (index, it) >= self.knowledge.next_count) {
                let part = self.add_part();
                self.parts[part].text = group.member_assertions(dialect, guess);
                self.counts.push(Count {
                    group: index,
                    guess,
                    part,
                });
            }
        }
    }

    /// The text to append to the source.
    pub fn text(&self) -> String {
        let dialect = self.checks.dialect;
        let mut body = String::new();
        for (index, part) in self.parts.iter().enumerate() {
            body += &format!("#line 1 \"{PART}{index}\"\n{}", part.text);
            for (number, chunk) in part.expressions.chunks(MAX_ANSWERS).enumerate() {
                let name = format!("devcopy_answers{index}_{number}");
                body += &reveal(dialect, &name, index, chunk);
            }
        }
        [
            questions(dialect).as_str(),
            &TypeCodes::new(dialect).define_code_macro(),
            dialect.pick(OPENCL_PICK, CUDA_PICK),
            &scope(dialect, "devcopy_probe", &body),
        ]
        .concat()
    }
}

/// How many levels of the row's C type a probe asks about.
pub(super) fn probed_levels(row: &Row) -> usize {
    match row.c_type {
        Some(_) => 1 + row.depth + EXTRA_LEVELS,
        None => 0,
    }
}

/// A faulty typedef called `name`, whose error shows the number `part` and then the values of
/// `expressions`.
///
/// In C, the name is defined as two types, of which one is a function with a parameter
/// `char (*)[1 + value]` for each value. In C++, the values are the template arguments of a class,
/// in which a member is looked up in vain.
fn reveal(dialect: Dialect, name: &str, part: usize, expressions: &[String]) -> String {
    let list = |before: &str, after: &str| {
        let mut list = format!("{before}{part}{after}");
        for value in expressions {
            list.extend([",\n", before, value, after]);
        }
        list
    };
    match dialect {
        Dialect::OpenCl => {
            let arrays = list("char (*)[1 + (ulong)(", ")]");
            format!("typedef void {name}({arrays});\ntypedef struct devcopy_answer {name};\n")
        }
        Dialect::Cuda => {
            let values = list("(unsigned long long)(", ")");
            format!("typedef devcopy_numbers<{values}>\n::devcopy_answer {name};\n")
        }
    }
}

//! Asks NVRTC what its DWARF leaves out.
//!
//! DWARF has no alignments, and no members for a struct that no code looks into. A comparison lists
//! the *places* of such structs, as C++ expressions. Assertions confirm the alignments cheaply. If
//! they fail, or members are missing, the source is described again with a variable for each place.
//!
//! A place may lead through private members. It is therefore written only in an explicit
//! instantiation, where C++ does not check access.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::c_type::restore_type_names;
use super::compare::{Alignments, Rest, TYPE_PLACE, Unmeasured};
use super::confirm::Subject;
use super::foreign::Reply;
use super::text;
use super::{Foreign, Refusal, Report};
use crate::declare::Dialect;
use crate::declare::names::is_identifier_char;

/// Holds all text of an inquiry, as the source may include a generated header with the same names.
const NAMESPACE: &str = "devcopy_inquiry";

/// The most builds that describe one subject. Each reveals the targets of one more level of
/// pointers, and a template can have levels without end.
const MAX_ROUNDS: usize = 24;

/// The templates that every inquiry needs. This text goes before its [`scope`].
pub(super) fn prelude() -> String {
    let templates = text::scope(Dialect::Cuda, NAMESPACE, include_str!("inquiry.cu"));
    restore_type_names(Dialect::Cuda) + &templates
}

/// Puts `body` in a namespace called `name`, where it sees the [`prelude`].
pub(super) fn scope(name: &str, body: &str) -> String {
    text::scope(
        Dialect::Cuda,
        NAMESPACE,
        &format!("namespace {name} {{\n{body}}}\n"),
    )
}

/// What is being asked about.
#[derive(Clone, Copy)]
pub(super) struct Inquiry<'a> {
    pub subject: Subject<'a>,
    /// Declares the types from which all places start: `devcopy_root` for a type, and
    /// `devcopy_root0` and so on for the parameters of a kernel.
    pub roots: &'a str,
    /// The C++ expression whose symbol each build must report.
    pub name: Option<&'a str>,
}

/// Compares a description with Rust.
pub(super) type Compare<'a> = dyn Fn(&Reply, &Alignments) -> Result<Rest, Report> + 'a;

impl<E: From<Refusal>> Foreign<'_, E> {
    /// Asks for the `rest` of a comparison, until `compare` leaves none. `places` have been asked
    /// about before.
    pub(super) fn inquire(
        &self,
        inquiry: Inquiry<'_>,
        mut places: Vec<String>,
        mut rest: Rest,
        compare: &Compare<'_>,
    ) -> Result<(), E> {
        for _ in 0..MAX_ROUNDS {
            let holds = match self.rest_assertions(inquiry.roots, &rest) {
                Some(text) if text.is_empty() => true,
                Some(text) => self.attempt(&self.wrap(&text), inquiry.name)?.is_ok(),
                None => false,
            };
            let mismatch = |report| inquiry.subject.mismatch(report).into();
            if holds {
                return Ok(());
            }
            if rest.unmeasured.is_empty() {
                return self.compare_constants(&rest.enums)?.map_err(mismatch);
            }
            places.extend(rest.unmeasured.into_iter().map(|class| class.place));
            let (reply, alignments) = self
                .describe(inquiry, &places)?
                .map_err(|log| self.unanswered_inquiry(inquiry, &log))?;
            rest = compare(&reply, &alignments).map_err(mismatch)?;
        }
        Err(E::from(Refusal::Unsupported(format!(
            "{} cannot be checked, as its pointers lead through more than {MAX_ROUNDS} different \
             structs in a row",
            inquiry.subject.title()
        ))))
    }

    /// The error for a compiler that has rejected the `inquiry` with this `log`.
    fn unanswered_inquiry(&self, inquiry: Inquiry<'_>, log: &str) -> E {
        match (inquiry.name, self.attempt("", inquiry.name)) {
            (Some(name), Ok(Err(_))) => E::from(Refusal::Unsupported(format!(
                "{} cannot be checked, as `{name}` does not name it at the end of the source: \
                 write the kernel's namespace, even if it is `extern \"C\"`, or name a \
                 `constexpr` pointer to it",
                inquiry.subject.title()
            ))),
            _ => self.unanswered(log),
        }
    }

    /// Text that builds only if the `rest` of a comparison holds. It is empty if nothing is left,
    /// and `None` if assertions cannot settle the rest.
    pub(super) fn rest_assertions(&self, roots: &str, rest: &Rest) -> Option<String> {
        if rest.unmeasured.iter().any(|class| class.is_incomplete) {
            return None;
        }
        let constants = self.constant_assertions(&rest.enums)?;
        if rest.unmeasured.is_empty() {
            return Some(constants);
        }
        let mut text = String::from(roots) + &constants;
        text += &undefine_names(rest.unmeasured.iter().map(|class| &class.place));
        text += "template <int, bool _Holds> struct devcopy_aligned \
                 { static_assert(_Holds, \"\"); };\n";
        for (number, Unmeasured { place, align, .. }) in rest.unmeasured.iter().enumerate() {
            text += &format!(
                "template struct devcopy_aligned<{number}, {} == {align}>;\n",
                alignment(place)
            );
        }
        Some(text)
    }

    /// Has the source described with a variable for each of `places`. The inner error is the log of
    /// a compiler that rejects the text.
    pub(super) fn describe(
        &self,
        inquiry: Inquiry<'_>,
        places: &[String],
    ) -> Result<Result<(Reply, Alignments), String>, E> {
        let after = probe(inquiry.roots, places);
        Ok(self.ask(&after, inquiry.name, true)?.and_then(|reply| {
            let answers = &reply.description.answers;
            if answers.len() != places.len() {
                return Err(format!(
                    "error: {} answers to {} questions",
                    answers.len(),
                    places.len()
                ));
            }
            let alignments = answers.iter().map(|&(_, align)| align);
            let alignments = BTreeMap::from_iter(places.iter().cloned().zip(alignments));
            Ok((reply, alignments))
        }))
    }
}

/// The text that makes DWARF describe the type at each of `places`, with its alignment. `roots`
/// declares the types from which the places start.
pub fn probe(roots: &str, places: &[String]) -> String {
    let mut text = String::from(roots) + &undefine_names(places);
    let mut calls = String::new();
    for (number, place) in places.iter().enumerate() {
        let c_type = format!("devcopy_plain<decltype({place})>::devcopy_t");
        let align = alignment(place);
        text += &format!("DEVCOPY_ASKER({number})\n");
        text += &format!("template struct devcopy_ask{number}<{align}, {c_type}>;\n");
        calls += &format!("devcopy_answer{number}();\n");
    }
    text += &format!("__global__ void devcopy_answers() {{\n{calls}}}\n");
    prelude() + &scope("devcopy_probe", &text)
}

/// The expression for the alignment of the type at `place`.
///
/// Only the target of a pointer can be incomplete. Any other type is not passed through a template,
/// which would drop the alignment of a typedef.
fn alignment(place: &str) -> String {
    if place == TYPE_PLACE {
        "__alignof__(devcopy_root)".into()
    } else if place.ends_with(')') {
        format!("__alignof__(devcopy_plain<decltype({place})>::devcopy_t)")
    } else {
        format!("__alignof__(decltype({place}))")
    }
}

/// A member's name was no macro where the struct is, but may be one by the end of the source.
fn undefine_names<'a>(places: impl IntoIterator<Item = &'a String>) -> String {
    let words = places
        .into_iter()
        .flat_map(|place| place.split(|letter| !is_identifier_char(letter)));
    let is_name =
        |word: &&str| word.starts_with(|first: char| !first.is_ascii_digit()) && *word != "defined";
    let names = BTreeSet::from_iter(words.filter(is_name));
    names
        .into_iter()
        .flat_map(|name| ["#undef ", name, "\n"])
        .collect()
}

//! Counts the members of an OpenCL C struct.
//!
//! The tests are made of compound literals and of Clang's warnings. The
//! examples below are for `struct S { char a; int b; }`, which has padding after `a`.
//!
//! 1. [`count`](Counter::count) shows that the expected values use up the struct.
//! 2. [`cross_padding`](Counter::cross_padding) shows that the values still meet the right members
//!    across each padding.
//! 3. [`forbid_anonymous`](Counter::forbid_anonymous) shows that no member before padding is in an
//!    anonymous union, whose other members could reach into the padding.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::values::CAST_ZERO;
use super::{ExpectedMember, Members, RefusesBraces};
use crate::check::text::assertion;

/// If a struct starts with an anonymous struct or union, the tests look this many numbers deep into
/// it for a named member.
const MAX_ZEROS: usize = 1024;

/// Writes the tests for one struct.
pub(super) struct Counter<'a> {
    members: &'a Members,
    /// The struct's C type.
    alias: &'a str,
    message: &'a str,
    /// For each member, the values that take a list past it.
    values: Vec<String>,
}

impl<'a> Counter<'a> {
    pub fn new(
        members: &'a Members,
        alias: &'a str,
        message: &'a str,
        refuses_braces: &RefusesBraces<'_>,
    ) -> Self {
        let list_values = |member: &ExpectedMember| {
            member.list_values(
                alias,
                member.may_be_vector() && refuses_braces(member.offset),
            )
        };
        let values = members.expected.iter().map(list_values).collect();
        Self {
            members,
            alias,
            message,
            values,
        }
    }

    pub fn assertions(&self) -> String {
        [
            &self.count(),
            &self.cross_padding(),
            "#pragma clang diagnostic push\n",
            &self.count_from_unnamed_start(),
            &self.forbid_anonymous(),
            "#pragma clang diagnostic pop\n",
        ]
        .concat()
    }

    /// Asserts that the values from some member onwards fill the struct exactly.
    ///
    /// In an array of structs, a value for which no member is left starts the next element. So
    /// `(S[]){[0].a = 0, 0}` must have one element, and with one more value it must have two.
    ///
    /// Each run of known members is counted once, from the first place where a member could hide.
    fn count(&self) -> String {
        let alias = self.alias;
        let expected = &self.members.expected;
        let mut text = String::new();
        let mut is_run_counted = false;
        for (index, member) in expected.iter().enumerate() {
            is_run_counted &= member.is_known();
            let Some(name) = &member.name else { continue };
            let next = expected.get(index + 1);
            let may_hide_member =
                self.members.is_padded(index) || next.is_some_and(|next| next.name.is_none());
            if is_run_counted || !may_hide_member {
                continue;
            }
            let mut list = member
                .designated_zero()
                .unwrap_or_else(|| format!(".{name} = {}", self.values[index]));
            for value in &self.values[index + 1..] {
                list.extend([", ", value]);
            }
            // Without `__typeof__`, Oclgrind's Clang crashes if a value names a missing member.
            let length = |extra| {
                format!("sizeof(__typeof__(({alias}[]){{[0]{list}{extra}}})) / sizeof({alias})")
            };
            let test = format!("{} == 1 && {} == 2", length(""), length(", 0"));
            text += &assertion(&test, self.message);
            is_run_counted = true;
        }
        text
    }

    /// If the first member has no name to start counting from, has Clang's warning count instead.
    fn count_from_unnamed_start(&self) -> String {
        if self.members.expected[0].name.is_some() {
            return String::new();
        }
        let values = self.values.join(", ");
        let statement = format!("(void)sizeof(({}){{{values}}});", self.alias);
        fail_on_warning("missing-field-initializers", &statement)
    }

    /// Asserts that a list which starts before each padding reaches the next number on time.
    ///
    /// Counting alone can be fooled. A list enters only the first member of a union, so a union may
    /// take fewer values than expected while hidden members take the rest.
    ///
    /// In `(S){.b = 1, .a = 0, 0}` the last value must overwrite `b`. C cannot assert on a member
    /// of a literal, but dividing by that member stops being a constant exactly when it is zero.
    fn cross_padding(&self) -> String {
        let expected = &self.members.expected;
        let mut text = String::new();
        for index in (0..expected.len()).filter(|&index| self.members.is_padded(index)) {
            let mut later = index + 1..expected.len();
            let Some(next) = later.find(|&next| expected[next].holds_numbers()) else {
                break;
            };
            let Some(start) = expected[index].designated_zero() else {
                continue;
            };
            let Some(number) = expected[next].first_element() else {
                continue;
            };
            let between = with_commas(&self.values[index + 1..next]);
            let literal = format!("({}){{{number} = 1, {start}, {between}0}}", self.alias);
            let is_zero = format!("!__builtin_constant_p(1 / (int)({literal}){number})");
            text += &assertion(&is_zero, self.message);
        }
        text
    }

    /// Refuses an anonymous struct or union that holds a member which padding follows.
    ///
    /// C can neither measure an anonymous union nor tell it from an anonymous struct, so both are
    /// refused. One could begin at any member before the padding, and each is tested in turn.
    fn forbid_anonymous(&self) -> String {
        let mut text = String::new();
        for (index, member) in self.members.expected.iter().enumerate() {
            let Some(padded) = self.members.next_padded[index] else {
                break;
            };
            // A vector in braces needs a value for each lane, and here the lanes are unknown.
            let is_unknown_vector = member.may_be_vector() && self.values[index] == "0";
            text.extend(if index == padded || is_unknown_vector {
                self.forbid_by_missing_braces(index)
            } else {
                self.forbid_by_override(index, padded)
            });
        }
        text
    }

    /// Gives the member at `index` a value without extra braces. Clang warns that braces are
    /// missing if an anonymous struct or union begins there.
    ///
    /// The warning is only turned on after the values that lead to the member, because NVIDIA's
    /// compiler also wants more braces in a `{0}` that passes over an earlier member.
    fn forbid_by_missing_braces(&self, index: usize) -> Option<String> {
        let alias = self.alias;
        let value = match self.members.expected[index].whole_value(alias) {
            Some(value) => value,
            None if self.values[index] == "0" => CAST_ZERO.into(),
            None => return None,
        };
        let (anchor, between) = self.route_to(index);
        let start = match anchor {
            Some(anchor) => format!(
                ".{} = {}, ",
                anchor.name.as_ref()?,
                anchor.whole_value(alias)?
            ),
            None => String::new(),
        };
        let lead = format!("({alias}){{{start}{}", with_commas(between));
        Some(self.test_literal(&lead, "missing-braces", &format!("{value}}}")))
    }

    /// Initialises the member `padded` by name, and whatever begins at `index` with one value in
    /// braces. Clang warns of an override if that is an anonymous struct or union around `padded`.
    fn forbid_by_override(&self, index: usize, padded: usize) -> Option<String> {
        let member = &self.members.expected[index];
        let padded = &self.members.expected[padded];
        let padded_zero = padded.designated_zero()?;
        let (anchor, between) = self.route_to(index);
        let lead = with_commas(between);
        let list = match anchor.and_then(ExpectedMember::designated_zero) {
            Some(start) => {
                let braces = if member.lanes().is_some() {
                    "{}"
                } else {
                    "{0}"
                };
                format!("{padded_zero}, {start}, {lead}{braces}")
            }
            // No designator leads back to the start of the struct, so the braces must come first.
            // Clang only reports overriding an explicit value, so they hold a zero for every number
            // up to `padded`.
            None => {
                let count = member.lanes().unwrap_or(MAX_ZEROS.min(padded.offset + 1));
                format!("{lead}{{{}}}, {padded_zero}", "0,".repeat(count))
            }
        };
        let alias = self.alias;
        let literal_type = match member.is_atomic(alias) {
            // An atomic accepts no braces. If the member is one, the list goes to a stand-in.
            Some(is_atomic) => {
                let stand_in = stand_in_struct(anchor, between.len() + 1, padded);
                let choice = format!("{is_atomic}, ({stand_in} *)8, ({alias} *)8");
                format!("__typeof__((void)0, *__builtin_choose_expr({choice}))")
            }
            None => alias.into(),
        };
        let literal = format!("({literal_type}){{{list}}}");
        Some(self.test_literal("", "initializer-overrides", &literal))
    }

    /// How a list reaches the member at `index`: the last known member before it, and the values
    /// between the two. Without a known member, the values begin at the start of the struct.
    fn route_to(&self, index: usize) -> (Option<&ExpectedMember>, &[String]) {
        let earlier = &self.members.expected[..index];
        match earlier.iter().rposition(ExpectedMember::is_known) {
            Some(anchor) => (Some(&earlier[anchor]), &self.values[anchor + 1..index]),
            None => (None, &self.values[..index]),
        }
    }

    /// A statement with the literal `lead` + `tested`, which fails if `tested` causes `warning`.
    fn test_literal(&self, lead: &str, warning: &str, tested: &str) -> String {
        let end = format!("{tested}); /* {} */", self.message);
        format!("(void)sizeof({lead}\n{}", fail_on_warning(warning, &end))
    }
}

/// A struct of integers: `first`, then `count` others, and then `last`.
fn stand_in_struct(first: Option<&ExpectedMember>, count: usize, last: &ExpectedMember) -> String {
    let declare =
        |member: &ExpectedMember| format!("int {};", member.name.as_deref().unwrap_or(""));
    let first = first.map(declare).unwrap_or_default();
    let others: String = (0..count)
        .map(|index| format!(" int devcopy_{index};"))
        .collect();
    format!("struct {{ {first}{others} {} }}", declare(last))
}

/// Makes `warning` an error for one line.
fn fail_on_warning(warning: &str, line: &str) -> String {
    let pragma = "#pragma clang diagnostic";
    format!("{pragma} error \"-W{warning}\"\n{line}\n{pragma} ignored \"-W{warning}\"\n")
}

/// Joins `values`, with a comma after each.
fn with_commas(values: &[String]) -> String {
    values.iter().flat_map(|value| [value, ", "]).collect()
}

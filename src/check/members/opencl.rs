//! Counts the members of an OpenCL C struct.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};

use super::{ExpectedMember, Members};
use crate::check::c_type;
use crate::declare::Dialect;
use crate::layout::{Kind, Scalar};

/// How many numbers into a struct's first member, if that is anonymous, a named one is looked for.
const MAX_ZEROS: usize = 1024;

impl ExpectedMember {
    pub(super) fn may_be_vector(&self) -> bool {
        self.elements.is_none()
            && self
                .size
                .is_some_and(|size| size > 1 && size.is_power_of_two())
    }

    /// The designator of its first element, and a value that no aggregate around that takes whole.
    fn first(&self, alias: &str) -> Option<(String, String)> {
        let elements = self.elements.as_ref()?;
        let place = format!(".{}{}", self.name.as_ref()?, elements.path);
        // An atomic or a `half` cannot be copied, and a plain `0` is excused from braces.
        let copy = format!("DEVCOPY_ANY({alias}){place}");
        let value = match elements.layout.kind {
            Kind::Scalar(Scalar::F16) => {
                format!(
                    "__builtin_choose_expr(DEVCOPY_IS(__typeof__({copy}), half), (char)0, {copy})"
                )
            }
            kind if self.is_number() || matches!(kind, Kind::Pointer { .. }) => "(char)0".into(),
            _ => copy,
        };
        Some((place, value))
    }

    /// Whether its elements are numbers in C. The 16-bit floats may be structs.
    fn is_number(&self) -> bool {
        self.elements
            .as_ref()
            .is_some_and(|elements| match elements.layout.kind {
                Kind::Scalar(scalar) => !matches!(scalar, Scalar::F16 | Scalar::Bf16),
                _ => elements.layout.bare_tag().is_some(),
            })
    }

    /// A value for all of it, with neither too many braces nor too few.
    fn whole(&self, alias: &str) -> Option<String> {
        let path = &self.elements.as_ref()?.path;
        let (_, value) = self.first(alias)?;
        Some(if path.is_empty() {
            value
        } else {
            format!("{{{path} = {value}}}")
        })
    }

    /// Initialises all of it by name with a constant, so that the list goes on after it.
    fn zeroed(&self) -> Option<String> {
        let is_bare =
            self.lanes().is_some() || (self.is_number() && self.elements.as_ref()?.path.is_empty());
        let name = self.name.as_ref().filter(|_| self.elements.is_some())?;
        Some(format!(".{name} = {}", if is_bare { "0" } else { "{0}" }))
    }

    /// Whether C has made it an atomic, if it could have.
    fn is_atomic(&self, alias: &str) -> Option<String> {
        let elements = self
            .elements
            .as_ref()
            .filter(|elements| elements.path.is_empty())?;
        let scalar = if let Kind::Scalar(own) = elements.layout.kind {
            own
        } else {
            elements.layout.bare_tag()?
        };
        c_type::is_atomic(
            &format!("DEVCOPY_MEMBER({alias}, {})", self.name.as_ref()?),
            scalar,
        )
    }

    /// How many lanes it has, if it is one of OpenCL's vectors.
    fn lanes(&self) -> Option<usize> {
        let layout = self
            .elements
            .as_ref()
            .filter(|elements| elements.path.is_empty())?
            .layout;
        let Kind::Vector { lanes, .. } = layout.kind else {
            return None;
        };
        Dialect::OpenCl.vector(layout).map(|_| lanes)
    }
}

impl Members {
    pub(super) fn initialise(
        &self,
        out: &mut impl Write,
        alias: &str,
        message: &str,
    ) -> fmt::Result {
        let values = self.values(alias);
        self.count(out, alias, &values, message)?;
        self.cross_padding(out, alias, &values, message)?;
        writeln!(out, "#pragma clang diagnostic push")?;
        // Without a name to start from, only the compiler's warnings can count.
        if self.expected[0].name.is_none() {
            writeln!(
                out,
                "#pragma clang diagnostic error \"-Wmissing-field-initializers\""
            )?;
            writeln!(out, "(void)sizeof(({alias}){{{}}});", values.join(", "))?;
            writeln!(
                out,
                "#pragma clang diagnostic ignored \"-Wmissing-field-initializers\""
            )?;
        }
        self.forbid_unions(out, alias, &values, message)?;
        writeln!(out, "#pragma clang diagnostic pop")
    }

    /// What passes over each member. A vector takes only `0`, an array or a struct `{0}`, and a
    /// scalar either.
    fn values(&self, alias: &str) -> Vec<String> {
        let mut vectors = self.vectors;
        let mut guess = || (vectors & 1 == 1, vectors >>= 1).0;
        let value = |member: &ExpectedMember| {
            let Some(elements) = &member.elements else {
                return String::from(if member.may_be_vector() && guess() {
                    "0"
                } else {
                    "{0}"
                });
            };
            let value = member.first(alias).map_or("0".into(), |(_, value)| value);
            elements.each(&value).unwrap_or_else(|| "{[0] = 0}".into())
        };
        self.expected.iter().map(value).collect()
    }

    /// An initialiser for which a struct has no member left begins the next element of an array.
    fn count(
        &self,
        out: &mut impl Write,
        alias: &str,
        values: &[String],
        message: &str,
    ) -> fmt::Result {
        let mut is_passed = false;
        for (index, member) in self.expected.iter().enumerate() {
            // Each stretch of known members is counted from the first place where another could
            // hide.
            is_passed &= member.name.is_some() && member.elements.is_some();
            let is_open = self.padding_after(index).is_some()
                || self
                    .expected
                    .get(index + 1)
                    .is_some_and(|next| next.name.is_none());
            let Some(name) = member.name.as_ref().filter(|_| is_open && !is_passed) else {
                continue;
            };
            let first = member
                .zeroed()
                .unwrap_or_else(|| format!(".{name} = {}", values[index]));
            let rest: String = values[index + 1..]
                .iter()
                .flat_map(|value| [", ", value])
                .collect();
            let elements =
                |more| format!("sizeof(({alias}[]){{[0]{first}{rest}{more}}}) / sizeof({alias})");
            writeln!(
                out,
                "DEVCOPY_CLAIM({} == 1 && {} == 2, {message:?});",
                elements(""),
                elements(", 0")
            )?;
            is_passed = true;
        }
        Ok(())
    }

    /// A list enters only the first member of a union, which may be short of just as many values as
    /// hidden members take. So a list that starts before padding must also overwrite the next
    /// number.
    fn cross_padding(
        &self,
        out: &mut impl Write,
        alias: &str,
        values: &[String],
        message: &str,
    ) -> fmt::Result {
        for index in (0..self.expected.len()).filter(|&index| self.padding_after(index).is_some()) {
            let Some(next) =
                (index + 1..self.expected.len()).find(|&next| self.expected[next].is_number())
            else {
                break;
            };
            let (Some(start), Some((place, _))) = (
                self.expected[index].zeroed(),
                self.expected[next].first(alias),
            ) else {
                continue;
            };
            let between = listed(&values[index + 1..next]);
            let number = format!("(({alias}){{{place} = 1, {start}, {between}0}}){place}");
            writeln!(
                out,
                "DEVCOPY_CLAIM(!__builtin_constant_p(1 / (int){number}), {message:?});"
            )?;
        }
        Ok(())
    }

    /// C can neither measure an anonymous union nor tell it from an anonymous struct. So a member
    /// that padding follows must be in neither, wherever that begins.
    fn forbid_unions(
        &self,
        out: &mut impl Write,
        alias: &str,
        values: &[String],
        message: &str,
    ) -> fmt::Result {
        for index in 0..self.expected.len() {
            let Some((last, _)) = self.next_padding(index) else {
                break;
            };
            // The braces of a vector take a value for each lane, and only its type tells how many.
            let is_unknown_vector = self.expected[index].may_be_vector() && values[index] == "0";
            let (warning, literal) = if index == last || is_unknown_vector {
                ("missing-braces", self.unbraced(alias, values, index))
            } else {
                (
                    "initializer-overrides",
                    self.braced(alias, values, index, last)
                        .map(|all| [String::new(), all]),
                )
            };
            let Some([lead, judged]) = literal else {
                continue;
            };
            writeln!(
                out,
                "(void)sizeof({lead}\n#pragma clang diagnostic error \"-W{warning}\""
            )?;
            writeln!(out, "{judged}); /* {message} */")?;
            writeln!(out, "#pragma clang diagnostic ignored \"-W{warning}\"")?;
        }
        Ok(())
    }

    /// The last known member before `index`, and the values that lead on from there or from the
    /// start.
    fn approach<'a>(
        &self,
        values: &'a [String],
        index: usize,
    ) -> (Option<&ExpectedMember>, &'a [String]) {
        let known = self.expected[..index]
            .iter()
            .rposition(|member| member.zeroed().is_some());
        (
            known.map(|at| &self.expected[at]),
            &values[known.map_or(0, |at| at + 1)..index],
        )
    }

    /// A literal that lacks braces if an anonymous struct or union begins at member `index`.
    ///
    /// The part that leads there comes apart, as NVIDIA also wants braces in a `{0}` that passes a
    /// member.
    fn unbraced(&self, alias: &str, values: &[String], index: usize) -> Option<[String; 2]> {
        let (known, between) = self.approach(values, index);
        let own = self.expected[index]
            .whole(alias)
            .or_else(|| (values[index] == "0").then(|| "(char)0".into()))?;
        let start = known.and_then(|known| {
            Some(format!(
                ".{} = {}, ",
                known.name.as_ref()?,
                known.whole(alias)?
            ))
        });
        Some([
            format!(
                "({alias}){{{}{}",
                start.unwrap_or_default(),
                listed(between)
            ),
            own + "}",
        ])
    }

    /// A literal that initialises member `last` twice if it is in one that begins at `index`.
    fn braced(&self, alias: &str, values: &[String], index: usize, last: usize) -> Option<String> {
        let (known, between) = self.approach(values, index);
        let member = &self.expected[index];
        let last = &self.expected[last];
        let own = last.zeroed()?;
        let way = listed(between);
        let list = match known.and_then(ExpectedMember::zeroed) {
            Some(start) => {
                format!(
                    "{own}, {start}, {way}{}",
                    if member.lanes().is_some() {
                        "{}"
                    } else {
                        "{0}"
                    }
                )
            }
            // No designator leads back to the start, and only values that are spelled out are
            // overridden.
            None => {
                let zeros = member.lanes().unwrap_or(MAX_ZEROS.min(last.offset + 1));
                format!("{way}{{{}}}, {own}", "0,".repeat(zeros))
            }
        };
        let Some(is_atomic) = member.is_atomic(alias) else {
            return Some(format!("({alias}){{{list}}}"));
        };
        // An atomic takes no braces, so the list then goes to a struct of integers.
        let declare = |member: &ExpectedMember| {
            format!("int {};", member.name.as_deref().unwrap_or_default())
        };
        let start = known.map(declare).unwrap_or_default();
        let passed = between.len() + 1;
        let spare: String = (0..passed)
            .map(|at| format!(" int devcopy_{at};"))
            .collect();
        let plain = format!("struct {{ {start}{spare} {} }}", declare(last));
        Some(format!(
            "(__typeof__((void)0, *__builtin_choose_expr({is_atomic}, ({plain} *)8, ({alias} *)8))){{{list}}}"
        ))
    }
}

/// Each of `values`, and a comma.
fn listed(values: &[String]) -> String {
    values.iter().flat_map(|value| [value, ", "]).collect()
}

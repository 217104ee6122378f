//! Shows that a C struct has no members but the expected ones, without knowing what others are called.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};

use super::record::{Content, Member};
use crate::declare::Dialect;
use crate::layout::Kind;

/// One member, as an initialiser list passes over it.
pub(super) struct Step {
    name: Option<String>,
    /// `None` for an anonymous union.
    size: Option<usize>,
    /// Whether OpenCL C initialises it with `0` instead of `{0}`. `None` if its type is not known.
    is_bare: Option<bool>,
}

impl Step {
    pub const UNION: Self = Self { name: None, size: None, is_bare: Some(false) };

    pub fn over(dialect: Dialect, member: &Member) -> Self {
        // A vector takes only `0`, an array or a struct only `{0}`, and a scalar either.
        let is_bare = match member.content {
            Content::Sent(layout) => Some(match layout.peeled().kind {
                Kind::Scalar(_) | Kind::Pointer { .. } => true,
                _ => dialect.vector(layout.peeled()).is_some(),
            }),
            Content::Ignored if member.size > 1 && member.size.is_power_of_two() => None,
            Content::Ignored | Content::Variant(_) => Some(false),
        };
        Self { name: member.c.clone(), size: Some(member.size), is_bare }
    }
}

/// All the members of one struct, in order.
pub(super) struct Members {
    steps: Vec<Step>,
    /// Which members of unknown type are taken for vectors, a bit each.
    vectors: usize,
}

impl Members {
    /// Trying one guess at the vectors takes a build.
    const MOST_GUESSES: usize = 16;

    pub fn new(steps: Vec<Step>) -> Self {
        Self { steps, vectors: 0 }
    }

    /// Moves on to another guess at which of the ignored fields are vectors in C, if one is left.
    pub fn guess_again(&mut self, dialect: Dialect) -> bool {
        let unknown = self.steps.iter().filter(|step| step.is_bare.is_none()).count();
        self.vectors += 1;
        dialect == Dialect::OpenCl && self.vectors < Self::MOST_GUESSES.min(1 << unknown.min(16))
    }

    /// Writes what builds only if the struct `alias` has just these members.
    pub fn assert(&self, out: &mut impl Write, dialect: Dialect, alias: &str, message: &str) -> fmt::Result {
        match dialect {
            Dialect::OpenCl => self.initialise(out, alias, message),
            Dialect::Cuda => self.decompose(out, alias, message),
        }
    }

    /// An initialiser for which a struct has no member left begins the next element of an array.
    fn initialise(&self, out: &mut impl Write, alias: &str, message: &str) -> fmt::Result {
        let mut vectors = self.vectors;
        let mut guess = || (vectors & 1 == 1, vectors >>= 1).0;
        let value = |step: &Step| if step.is_bare.unwrap_or_else(&mut guess) { "0" } else { "{0}" };
        let values: Vec<_> = self.steps.iter().map(value).collect();
        for (index, step) in self.steps.iter().enumerate() {
            let follows_a_name = index > 0 && self.steps[index - 1].name.is_some();
            let Some(name) = step.name.as_ref().filter(|_| !follows_a_name) else { continue };
            let rest = format!("[0].{name} = {}", values[index..].join(", "));
            let elements = |more| format!("sizeof(({alias}[]){{{rest}{more}}}) / sizeof({alias})");
            writeln!(out, "DEVCOPY_CLAIM({} == 1 && {} == 2, {message:?});", elements(""), elements(", 0"))?;
        }
        if self.steps[0].name.is_some() {
            return Ok(());
        }
        // Without a name to start from, only the compiler's warnings can count.
        writeln!(out, "#pragma clang diagnostic push")?;
        writeln!(out, "#pragma clang diagnostic error \"-Wmissing-field-initializers\"")?;
        writeln!(out, "(void)sizeof(({alias}){{{}}});", values.join(", "))?;
        writeln!(out, "#pragma clang diagnostic pop")
    }

    /// A structured binding must name every member. It cannot name an anonymous union, and an
    /// initialiser list cannot measure a member or pass a constructor, so either will do where it can.
    fn decompose(&self, out: &mut impl Write, alias: &str, message: &str) -> fmt::Result {
        let mut is_counted = String::from("false");
        if self.steps.iter().all(|step| step.name.is_some() || step.size.is_none()) {
            let values = "{}, ".repeat(self.steps.len());
            writeln!(out, "DEVCOPY_TAKES({alias}_all, {values})\nDEVCOPY_TAKES({alias}_more, {values}{{}})")?;
            is_counted = format!(
                "__is_aggregate(_T) && __is_standard_layout(_T) && {alias}_all<_T>(0) && !{alias}_more<_T>(0)"
            );
        }
        let names: Vec<_> = (0..self.steps.len()).map(|index| format!("_M{index}")).collect();
        writeln!(out, "template <class _T> auto {alias}_members(_T &_Value) {{")?;
        writeln!(out, "    if constexpr (!({is_counted})) {{")?;
        writeln!(out, "        auto &[{}] = _Value; /* {message} */", names.join(", "))?;
        for (name, size) in names.iter().zip(&self.steps).filter_map(|(name, step)| Some((name, step.size?)))
        {
            writeln!(out, "        DEVCOPY_CLAIM(sizeof({name}) == {size}, {message:?});")?;
        }
        // Deducing the result instantiates the function, and emits no code.
        writeln!(out, "    }}\n}}\ntypedef decltype({alias}_members(*({alias} *)8)) {alias}_counted;")
    }
}

//! Writes claims so that only the first false one stops the build.
//!
//! One mismatch makes many claims false: every later offset, the struct's size, and all of those
//! again for each kernel that takes the struct. So each claim defines a constant that says whether
//! all claims up to it hold, and is asserted only if the constant before it is true.

use alloc::format;
use alloc::string::String;

use crate::check::text::sanitize;

/// What C++ has in the place that a claim is about. The compiler prints it beside the message.
#[derive(Clone, Copy)]
pub(super) enum Found<'a> {
    Type(&'a str),
    Number(&'a str),
}

/// C++ text, and the claims in it.
pub(super) struct Chain {
    pub text: String,
    /// A constant that is true if every claim so far holds.
    holds: String,
    /// The last number that was used to make a name unique.
    last_number: usize,
}

/// A run of claims that [`Chain::skip_if`] has begun.
#[must_use]
pub(super) struct Skip {
    /// A constant that is true if the claims before the run hold, and the run does not apply.
    is_skipped: String,
}

impl Chain {
    pub fn new() -> Self {
        Self {
            text: String::new(),
            holds: "true".into(),
            last_number: 0,
        }
    }

    /// A number that no other call returns.
    pub fn number(&mut self) -> usize {
        self.last_number += 1;
        self.last_number
    }

    /// An identifier that no other call returns.
    pub fn name(&mut self, stem: &str) -> String {
        format!("devcopy_{stem}{}", self.number())
    }

    /// Returns a new name for `c_type` that can be an argument of a macro, and its declaration.
    ///
    /// The alias is a template, because a message would show a plain alias in place of the type.
    pub fn new_alias(&mut self, c_type: &str) -> (String, String) {
        let name = self.name("t");
        let declaration = format!("template <int = 0> using {name} = {c_type};\n");
        (name + "<>", declaration)
    }

    /// Declares a name for `c_type`.
    pub fn alias(&mut self, c_type: &str) -> String {
        let (alias, declaration) = self.new_alias(c_type);
        self.text += &declaration;
        alias
    }

    /// Declares a name for `c_type` without qualifiers if the claims so far hold, and otherwise for
    /// an empty struct. This protects the questions that are errors for a wrong type.
    pub fn trusted_alias(&mut self, c_type: &str) -> String {
        let holds = &self.holds;
        self.alias(&format!(
            "typename devcopy_pick<{holds}, DEVCOPY_CU_BARE({c_type}), devcopy_none>::_Type"
        ))
    }

    /// Declares a name for the `bool` expression `value`.
    pub fn constant(&mut self, value: &str) -> String {
        let name = self.name("b");
        self.text += &format!("constexpr bool {name} = {value};\n");
        name
    }

    /// Claims that the expression `test` is true.
    pub fn claim(&mut self, test: &str, found: Found<'_>, message: &str) {
        let (kind, found) = match found {
            Found::Type(c_type) => ("class", c_type),
            Found::Number(number) => ("devcopy_u64", number),
        };
        let name = self.name("claim");
        let message = sanitize(message);
        self.text += &format!("DEVCOPY_CU_MESSAGE({name}, {kind}, \"{message}\")\n");
        let holds = &self.holds;
        let value = format!("{name}<!{holds} || ({test}), {found}>::_Value && {holds}");
        self.holds = self.constant(&value);
    }

    /// Claims that the expression `number` has the value `expected`.
    pub fn claim_number(&mut self, number: &str, expected: usize, message: &str) {
        let test = format!("{number} == {expected}");
        self.claim(&test, Found::Number(number), message);
    }

    /// Begins a run of claims that do not apply if `condition` is true.
    pub fn skip_if(&mut self, condition: &str) -> Skip {
        let is_skipped = self.constant(&format!("{} && ({condition})", self.holds));
        self.holds = self.constant(&format!("{} && !{is_skipped}", self.holds));
        Skip { is_skipped }
    }

    /// Ends the run of claims that `skip` began.
    pub fn resume(&mut self, skip: Skip) {
        self.holds = self.constant(&format!("{} || {}", self.holds, skip.is_skipped));
    }
}

//! Has the compiler confirm that a variable of a CUDA source is an array of a Rust type.

use alloc::format;
use alloc::string::String;

use super::confirm::Subject;
use super::inquiry::Inquiry;
use super::{Foreign, Refusal};
use crate::layout::c_name::is_type_name;
use crate::layout::{Kind, Layout};

/// Goes before a source whose variable is checked. NVRTC gives no symbol for a `__managed__`
/// variable, but the variable has the same symbol and type without that word.
pub(crate) const UNMANAGED: &str = "#undef __managed__\n#define __managed__ __device__\n";

/// The message of the assertion that the host may write a variable.
const IS_CONST: &str = "devcopy writes this variable";

/// A variable as Rust expects it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExpectedVariable<'a> {
    pub name: &'a str,
    /// The type of the variable, or of its elements.
    pub element: &'static Layout,
    /// Whether the host is to write the variable.
    pub writable: bool,
}

impl ExpectedVariable<'_> {
    /// Whether the name is like `gain`, `sim::table` or `limit<float>`.
    pub fn has_valid_name(&self) -> bool {
        let keywords = ["struct ", "union ", "enum "];
        is_type_name(self.name) && !keywords.iter().any(|word| self.name.starts_with(word))
    }
}

/// The number of dimensions that the Rust type `element` has. An array in C++ loses its outer
/// dimensions until it has no more.
pub(super) fn rank(element: &'static Layout) -> usize {
    match element.peeled().kind {
        Kind::Array { element, .. } => 1 + rank(element),
        _ => 0,
    }
}

impl<E: From<Refusal>> Foreign<'_, E> {
    /// Confirms the type of `variable`, which has a valid name, and returns its symbol. Each build
    /// must start with [`UNMANAGED`].
    pub fn confirm_variable(&self, variable: ExpectedVariable<'_>) -> Result<String, E> {
        let name = variable.name;
        let address = format!("&{name}");
        let rank = rank(variable.element);
        let peeled = format!("devcopy_peel<decltype(({name})), {rank}>");
        // The address of a kernel has a symbol too, but a function has no size.
        let has_size = format!("static_assert(sizeof({name}), \"\");\n");
        let mut roots = format!("{has_size}using devcopy_root = {peeled}::devcopy_t;\n");
        if variable.writable {
            roots += &format!(
                "static_assert(!devcopy_is_const<devcopy_root>::_Value, \"{IS_CONST}\");\n"
            );
        }
        let inquiry = Inquiry {
            subject: Subject::Variable(name),
            roots: &roots,
            name: Some(&address),
        };
        let log = match self.confirm_root(inquiry, variable.element)? {
            Ok(symbol) => return Ok(symbol),
            Err(log) => log,
        };
        if self
            .attempt(&self.wrap(&has_size), Some(&address))?
            .is_err()
        {
            self.check_builds_alone()?;
            return Err(Refusal::UnknownVariable(name.into()).into());
        }
        if !log.contains(IS_CONST) {
            return Err(self.unanswered(&log));
        }
        Err(E::from(Refusal::Invalid(format!(
            "the variable `{name}` is `const`, so the host cannot write it"
        ))))
    }
}

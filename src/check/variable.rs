//! Has the compiler confirm that a variable of a CUDA source is an array of a Rust type.

use alloc::format;
use alloc::string::String;
use core::iter::successors;

use super::confirm::Subject;
use super::text::assertion;
use super::{Checks, Foreign, Refusal};
use crate::declare::Dialect;
use crate::layout::c_name::is_type_name;
use crate::layout::{Kind, Layout};

/// Goes before a source whose variable is checked. NVRTC gives no symbol for a `__managed__`
/// variable, but the variable has the same symbol and type without that word.
pub(crate) const UNMANAGED: &str = "#undef __managed__\n#define __managed__ __device__\n";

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

    /// The claims about the type of the elements.
    ///
    /// An array in C++ loses its outer dimensions until it has no more than the Rust type has.
    pub(super) fn checks(&self) -> Checks {
        let inner = |layout: &&'static Layout| match layout.peeled().kind {
            Kind::Array { element, .. } => Some(element),
            _ => None,
        };
        let rank = successors(Some(self.element), inner).count() - 1;
        let mut checks = Checks::of_type(Dialect::Cuda, self.element, "devcopy_variable", &[]);
        // nvcc takes a `__managed__` variable in `decltype` only in parentheses.
        checks.preamble += &format!(
            "template <class _T> struct devcopy_rank : devcopy_number<0> {{}};\n\
             template <class _T, decltype(sizeof 0) _N> struct devcopy_rank<_T[_N]>\n    \
             : devcopy_number<1 + devcopy_rank<_T>::_Value> {{}};\n\
             template <class _T, bool = (devcopy_rank<_T>::_Value > {rank})>\n\
             struct devcopy_peel : devcopy_type<_T> {{}};\n\
             template <class _T, decltype(sizeof 0) _N>\n\
             struct devcopy_peel<_T[_N], true> : devcopy_peel<_T> {{}};\n\
             template <class _T> struct devcopy_peel<_T &, false> : devcopy_peel<_T> {{}};\n\
             using devcopy_variable = devcopy_peel<decltype(({}))>::_Type;\n",
            self.name
        );
        checks
    }

    /// Asserts that the variable is not `const`, if the host is to write it. The text follows that
    /// of the [`checks`](Self::checks).
    pub(super) fn access_assertion(&self) -> String {
        if !self.writable {
            return String::new();
        }
        let message = format!("in Rust, {} is written", self.name);
        assertion("!DEVCOPY_IS_CONST(devcopy_variable)", &message)
    }
}

impl<E: From<Refusal>> Foreign<'_, E> {
    /// Confirms the type of `variable`, which has a valid name, and returns its symbol. Each build
    /// must start with [`UNMANAGED`].
    pub fn confirm_variable(&self, variable: ExpectedVariable<'_>) -> Result<String, E> {
        let name = variable.name;
        let address = format!("&{name}");
        let confirm = |checks: &Checks| {
            let assertions = format!("{checks}{}", variable.access_assertion());
            self.attempt(&checks.wrap(&assertions), Some(&address))
        };
        let mut checks = variable.checks();
        if let Ok(symbol) = confirm(&checks)? {
            return Ok(symbol);
        }
        // The address of a kernel has a symbol too, but a function has no size.
        let has_size = checks.wrap(&format!("static_assert(sizeof({name}), \"\");\n"));
        if self.attempt(&has_size, Some(&address))?.is_err() {
            self.check_builds_alone()?;
            return Err(Refusal::UnknownVariable(name.into()).into());
        }
        if let Err(log) = self.build(&checks.after_source())? {
            let verdict = checks.diagnose(self, &log)?;
            self.settle(&checks, verdict, Subject::Variable(name))?;
        }
        // The type matches, so only the access can be at fault.
        confirm(&checks)?.map_err(|_| {
            E::from(Refusal::Invalid(format!(
                "the variable `{name}` is `const`, so the host cannot write it"
            )))
        })
    }
}

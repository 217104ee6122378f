//! The values that initialise one member in an OpenCL C initialiser list.

use alloc::format;
use alloc::string::String;

use super::{Elements, ExpectedMember};
use crate::check::c_type;
use crate::declare::Dialect;
use crate::layout::{Kind, Layout, Scalar};

/// A zero for a number or a pointer. It has a cast, because Clang excuses a plain `0` from its
/// warning about missing braces.
pub(super) const CAST_ZERO: &str = "(char)0";

impl ExpectedMember {
    /// Whether the member's type is unknown, and its size is that of some vector.
    pub(super) fn may_be_vector(&self) -> bool {
        let is_vector_size = |size: usize| size > 1 && size.is_power_of_two();
        self.elements.is_none() && self.size.is_some_and(is_vector_size)
    }

    /// Whether both the name and the type of the member are known.
    pub fn is_known(&self) -> bool {
        self.name.is_some() && self.elements.is_some()
    }

    /// Whether the member's elements are certain to be numbers in C. A narrow float or a 128-bit
    /// integer may be a struct.
    pub(super) fn holds_numbers(&self) -> bool {
        let elements = self.elements.as_ref();
        elements
            .and_then(|elements| elements.layout.scalar_or_tag())
            .is_some_and(|scalar| Dialect::OpenCl.always_has(scalar))
    }

    /// The member's layout, if its type is known and is no array.
    fn non_array_layout(&self) -> Option<&'static Layout> {
        let Elements {
            layout, subscripts, ..
        } = self.elements.as_ref()?;
        subscripts.is_empty().then_some(layout)
    }

    /// The number of lanes, if the member may be one of OpenCL's built-in vectors.
    pub(super) fn lanes(&self) -> Option<usize> {
        let layout = self.non_array_layout()?;
        match layout.kind {
            Kind::Vector { element, lanes, .. } if element.is_narrow_float() => Some(lanes),
            Kind::Vector { lanes, .. } if Dialect::OpenCl.vector(layout).is_some() => Some(lanes),
            _ => None,
        }
    }

    /// An expression that is true if the member of `alias` is an atomic. `None` if it cannot be.
    pub(super) fn is_atomic(&self, alias: &str) -> Option<String> {
        let scalar = self.non_array_layout()?.scalar_or_tag()?;
        let member_type = format!("DEVCOPY_MEMBER({alias}, {})", self.name.as_ref()?);
        c_type::is_atomic(&member_type, scalar)
    }

    /// The designator of the first element of a known member, such as `.cells[0][0]`.
    pub(super) fn first_element(&self) -> Option<String> {
        let subscripts = &self.elements.as_ref()?.subscripts;
        Some(format!(".{}{subscripts}", self.name.as_ref()?))
    }

    /// A value that initialises exactly one element of a known member, and never an aggregate
    /// around that element.
    ///
    /// A struct or a vector gets a copy of itself. A number gets a zero instead, because it may be
    /// an atomic or a `half`, and those cannot be copied.
    pub(super) fn element_value(&self, alias: &str) -> Option<String> {
        let copy = format!("DEVCOPY_ANY({alias}){}", self.first_element()?);
        Some(match self.elements.as_ref()?.layout.kind {
            Kind::Scalar(Scalar::F16) => {
                let is_half = format!("DEVCOPY_IS(__typeof__({copy}), half)");
                format!("__builtin_choose_expr({is_half}, {CAST_ZERO}, {copy})")
            }
            Kind::Pointer { .. } => CAST_ZERO.into(),
            _ if self.holds_numbers() => CAST_ZERO.into(),
            _ => copy,
        })
    }

    /// One value for the whole of a known member, with exactly the braces that its type needs.
    pub(super) fn whole_value(&self, alias: &str) -> Option<String> {
        let value = self.element_value(alias)?;
        Some(match self.elements.as_ref()?.subscripts.as_str() {
            "" => value,
            subscripts => format!("{{{subscripts} = {value}}}"),
        })
    }

    /// A constant such as `.name = 0` that initialises the whole of a known member. The list then
    /// continues with the next member.
    pub(super) fn designated_zero(&self) -> Option<String> {
        let name = self.name.as_ref().filter(|_| self.is_known())?;
        let is_number = self.holds_numbers() && self.non_array_layout().is_some();
        let zero = match (self.non_array_layout().map(Layout::kind), self.lanes()) {
            // These braces suit both a vector and the struct that may stand for it.
            (Some(Kind::Vector { element, .. }), Some(lanes)) if element.is_narrow_float() => {
                format!("{{{}}}", "0,".repeat(lanes))
            }
            (_, lanes) if is_number || lanes.is_some() => "0".into(),
            _ => "{0}".into(),
        };
        Some(format!(".{name} = {zero}"))
    }

    /// The values that take a list past this member.
    ///
    /// A vector or an atomic accepts only `0`, an array or a struct needs `{0}`, and a number
    /// accepts either. If the type is unknown, `refuses_braces` chooses.
    pub(super) fn list_values(&self, alias: &str, refuses_braces: bool) -> String {
        let Some(elements) = &self.elements else {
            return String::from(if refuses_braces { "0" } else { "{0}" });
        };
        let value = self.element_value(alias);
        elements
            .repeat(value.as_deref().unwrap_or("0"))
            .unwrap_or_else(|| "{[0] = 0}".into())
    }
}

//! Spells a type where it is used: in a member, a typedef or a parameter.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};

use super::Declarations;
use crate::declare::signature::{KernelParameter, Passed};
use crate::layout::{Kind, Layout, Scalar};

impl Declarations {
    /// Declares `name` to have the type `layout`, as in `float name[3]`.
    ///
    /// With an empty `name`, the result spells the type alone.
    pub fn declarator(&self, layout: &'static Layout, name: &str) -> String {
        self.qualified(layout, "", name).trim_end().to_string()
    }

    /// Spells the type of a kernel's parameter.
    pub fn parameter_type(&self, parameter: &KernelParameter) -> String {
        match parameter.passed {
            Passed::Value => self.declarator(parameter.base(), ""),
            Passed::Pointer { target, writable } => self.global_pointer(target, writable, ""),
            Passed::Group { target } => self.group_pointer(target, ""),
            Passed::Handle(c_type) => c_type.into(),
        }
    }

    /// The name of the dialect's built-in type for `layout`, if there is one.
    pub(super) fn builtin(&self, layout: &Layout) -> Option<String> {
        let dialect = self.dialect;
        match layout.kind {
            Kind::Vector { element, .. } if dialect.always_has(element) => dialect.vector(layout),
            _ => (layout.scalar_or_tag())
                .filter(|&scalar| dialect.always_has(scalar))
                .map(|scalar| dialect.scalar(scalar).into()),
        }
    }

    /// Declares `name` to have the type `layout` with `qualifiers`.
    ///
    /// `qualifiers` is empty or ends in a space. `name` may itself be a declarator, such as `*p`.
    fn qualified(&self, layout: &'static Layout, qualifiers: &str, name: &str) -> String {
        let layout = layout.peeled();
        if let Some(builtin) = self.builtin(layout) {
            return format!("{qualifiers}{builtin} {name}");
        }
        match layout.kind {
            Kind::Scalar(_) | Kind::Vector { .. } | Kind::Struct { .. } | Kind::Enum { .. } => {
                format!("{qualifiers}struct {} {name}", self.name(layout))
            }
            Kind::Union { .. } => format!("{qualifiers}union {} {name}", self.name(layout)),
            Kind::Array { element, len } => {
                self.qualified(element, qualifiers, &format!("{name}[{}]", len.max(1)))
            }
            Kind::Ignored => {
                let byte = self.dialect.scalar(Scalar::U8);
                format!("{qualifiers}{byte} {name}[{}]", layout.size.max(1))
            }
            // The qualifiers of a pointer itself go after the `*`.
            Kind::Pointer { target, writable } => {
                self.global_pointer(target(), writable, &format!("{qualifiers}{name}"))
            }
            // The pointer in this union only carries the target's type. It cannot hold the value,
            // because a pointer to group memory may be narrower than the offset.
            Kind::GroupOffset { target } => {
                let offset_type = self.dialect.scalar(Scalar::U64);
                let pointer = self.group_pointer(target(), "type");
                format!("{qualifiers}union {{ {offset_type} offset; {pointer}; }} {name}")
            }
        }
    }

    fn global_pointer(&self, target: &'static Layout, writable: bool, name: &str) -> String {
        let space = self.dialect.pick("__global ", "");
        let constness = if writable { "" } else { "const " };
        self.pointer(target, &format!("{space}{constness}"), name)
    }

    fn group_pointer(&self, target: &'static Layout, name: &str) -> String {
        self.pointer(target, self.dialect.pick("__local ", ""), name)
    }

    /// Declares `name` as a pointer. `qualifiers` apply to the target.
    fn pointer(&self, target: &'static Layout, qualifiers: &str, name: &str) -> String {
        let mut target = target.peeled();
        if self.recursive_arrays.contains(&target.identity.id()) {
            while let Kind::Array { element, .. } = target.kind {
                target = element.peeled();
            }
        }
        match target.kind {
            _ if is_void(target) => format!("{qualifiers}void *{name}"),
            Kind::Array { .. } | Kind::Ignored => {
                self.qualified(target, qualifiers, &format!("(*{name})"))
            }
            _ => self.qualified(target, qualifiers, &format!("*{name}")),
        }
    }
}

/// Whether a pointer to `target` must be declared as `void *`.
///
/// That is so if the target is ignored and empty. It is also so if the target leads into a cycle
/// of arrays and pointers, because C can only spell a recursive type through a struct's name.
fn is_void(target: &'static Layout) -> bool {
    let mut layout = target;
    let mut seen = BTreeSet::new();
    while seen.insert(layout.identity.id()) {
        layout = match layout.kind {
            Kind::Array { element, .. } => element.peeled(),
            Kind::Pointer { target, .. } => target().peeled(),
            _ => return matches!(target.kind, Kind::Ignored) && target.size == 0,
        };
    }
    true
}

//! How a type is spelled where it is used.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};

use super::Declarations;
use crate::declare::signature::{Passed, Slot};
use crate::layout::{Kind, Layout, Scalar};

impl Declarations {
    /// Declares `name` as a `layout`. With an empty name, this spells the type.
    pub fn declarator(&self, layout: &'static Layout, name: &str) -> String {
        self.qualified(layout, "", name).trim_end().to_string()
    }

    /// Spells the type of a kernel's parameter.
    pub fn parameter(&self, slot: &Slot) -> String {
        let qualifiers = slot.declared(self).qualifiers(self.dialect);
        match slot.passed {
            Passed::Value => self.declarator(slot.base(), ""),
            Passed::Pointer { target, .. } | Passed::Group { target } => {
                self.pointer(target, &qualifiers, "")
            }
            Passed::Handle(c_type) => c_type.into(),
        }
    }

    /// The spelling of a type that the dialect has by itself.
    pub(super) fn builtin(&self, layout: &Layout) -> Option<String> {
        match layout.kind {
            Kind::Scalar(Scalar::F16 | Scalar::Bf16) => None,
            Kind::Scalar(scalar) => Some(self.dialect.scalar(scalar).into()),
            Kind::Enum { .. } => layout.bare_tag().map(|tag| self.dialect.scalar(tag).into()),
            _ => self.dialect.vector(layout),
        }
    }

    /// `qualifiers` is empty or ends in a space, and applies to `layout`.
    fn qualified(&self, layout: &'static Layout, qualifiers: &str, name: &str) -> String {
        let layout = layout.peeled();
        let scalar = |scalar| self.dialect.scalar(scalar);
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
            Kind::Ignored => format!(
                "{qualifiers}{} {name}[{}]",
                scalar(Scalar::U8),
                layout.size.max(1)
            ),
            Kind::Pointer { target, writable } => {
                let space = [
                    self.dialect.pick("__global ", ""),
                    if writable { "" } else { "const " },
                ];
                self.pointer(target(), &space.concat(), &format!("{qualifiers}{name}"))
            }
            // A group pointer may be narrower than the offset. It is there to carry the type.
            Kind::GroupOffset { target } => {
                let typed = self.pointer(target(), self.dialect.pick("__local ", ""), "type");
                format!(
                    "{qualifiers}union {{ {} offset; {typed}; }} {name}",
                    scalar(Scalar::U64)
                )
            }
        }
    }

    fn pointer(&self, target: &'static Layout, qualifiers: &str, name: &str) -> String {
        let mut target = target.peeled();
        if self.decayed.contains(&target.identity.id()) {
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

/// Whether `target` is nothing, or leads back to itself without a struct on the way to give it a
/// name.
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

//! Chooses the Rust type for a C type.

use devcopy::__import::{Shape, Space, TypeIndex};

use super::{Form, Lower};
use crate::built_in::BuiltIn;
use crate::hints::{Hint, Place};
use crate::model::{Label, Ty};

/// The parameter, member or variable whose type is being chosen.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub place: Place<'a>,
    /// The words that name the kernel or the struct. A type without a name is called after them.
    pub owner: &'a str,
    /// Whether a pointer has been passed on the way here. Only then may the type be one whose
    /// definition is still being read.
    pub is_behind_pointer: bool,
}

impl<'a> Site<'a> {
    /// A site that is neither a parameter nor a member, such as a variable.
    pub fn without_place(owner: &'a str) -> Self {
        Self {
            place: Place {
                owners: &[],
                name: "",
            },
            owner,
            is_behind_pointer: false,
        }
    }
}

impl<'a> Lower<'a> {
    /// The type at `index`. Notes in `label` if a pointer is assumed to be `const`.
    pub(super) fn ty(&mut self, index: TypeIndex, site: Site<'_>, label: &mut Label) -> Ty {
        if let Some(path) = self.existing_path(index) {
            return match BuiltIn::in_rust(path) {
                Some(number) => Ty::BuiltIn(number),
                None => self.defined(index, Form::Existing, site),
            };
        }
        let c_type = &self.c.types[index];
        match (c_type.name.as_str(), &c_type.shape) {
            ("size_t" | "std::size_t" | "uintptr_t", _) if self.is_u64(index) => {
                Ty::BuiltIn(BuiltIn::number("usize"))
            }
            (_, &Shape::Alias(inner)) => self.ty(inner, site, label),
            _ => self.imported(index, site, label),
        }
    }

    fn is_u64(&self, index: TypeIndex) -> bool {
        BuiltIn::in_c(self.c.dialect, self.c.types.resolved(index)) == BuiltIn::in_rust("u64")
    }

    /// The type at `index`, which is no alias, whether or not the user has a Rust type for it.
    pub(super) fn imported(&mut self, index: TypeIndex, site: Site<'_>, label: &mut Label) -> Ty {
        let c_type = &self.c.types[index];
        if let Some(built_in) = BuiltIn::in_c(self.c.dialect, c_type) {
            return Ty::BuiltIn(built_in);
        }
        match c_type.shape {
            Shape::Array { element, len } => {
                Ty::Array(self.element(element, site, label).into(), len)
            }
            Shape::Pointer {
                target,
                space: Space::Global,
                ..
            } => {
                let site = Site {
                    is_behind_pointer: true,
                    ..site
                };
                Ty::Pointer {
                    is_writable: !self.is_read_only(target, site.place, label),
                    target: self.target(target, site, label).into(),
                }
            }
            Shape::Pointer { .. } => {
                self.opaque(index, site, "it points outside the device's global memory")
            }
            Shape::Record(_) if c_type.size == 0 => {
                self.unsupported(index, site, "which has no bytes".into())
            }
            Shape::Record(_) => self.defined(index, Form::Imported, site),
            Shape::Enum(Some(ref constants)) if !constants.is_empty() => {
                self.defined(index, Form::Imported, site)
            }
            Shape::Enum(_) => match BuiltIn::integer(c_type.size, false) {
                Some(integer) => Ty::BuiltIn(integer),
                None => self.opaque(index, site, "Rust has no such integer"),
            },
            // The other built-in types of OpenCL are handles, such as queues and events.
            Shape::BuiltIn(_) if !self.c.types.is_cpp() => {
                self.unsupported(index, site, "which devcopy cannot pass".into())
            }
            _ => self.opaque(index, site, "Rust has no such type"),
        }
    }

    /// The type that a pointer to `index` points to in Rust.
    pub(super) fn target(&mut self, index: TypeIndex, site: Site<'_>, label: &mut Label) -> Ty {
        let types = &self.c.types;
        let byte = Ty::BuiltIn(BuiltIn::number("u8"));
        let c_type = types.resolved(index);
        let is_known = BuiltIn::in_c(self.c.dialect, c_type).is_some();
        match c_type.shape {
            _ if is_known || self.existing_path(index).is_some() => self.ty(index, site, label),
            Shape::Void => match self.hints.for_place(Hint::Element, site.place) {
                Some(stated) => self.stated_element(stated, index, site),
                None => byte,
            },
            Shape::Incomplete => byte,
            // Only device code can construct such a class.
            Shape::Record(_) if self.c.has_virtual_table(index) => byte,
            _ => self.element(index, site, label),
        }
    }

    /// The type at `index`, as an element of an array or a buffer. An empty class takes a byte
    /// there, which a unit struct does not.
    fn element(&mut self, index: TypeIndex, site: Site<'_>, label: &mut Label) -> Ty {
        let types = &self.c.types;
        if types.is_empty_class(index) && self.existing_path(index).is_none() {
            return self.opaque(types.resolve(index), site, "it is an empty class");
        }
        self.ty(index, site, label)
    }

    /// The type that the user calls `stated`, in the place of the `void` at `index`.
    fn stated_element(&mut self, stated: &str, index: TypeIndex, site: Site<'_>) -> Ty {
        if let Some(number) = BuiltIn::in_rust(stated) {
            return Ty::BuiltIn(number);
        }
        match self.c.elements.get(stated) {
            Some(&element) => self.ty(element, site, &mut Label::default()),
            None => {
                let reason = format!("whose stated type `{stated}` the source does not define");
                self.unsupported(index, site, reason)
            }
        }
    }

    /// Whether nothing writes through a pointer to `target`, as C or the user says.
    pub(super) fn is_read_only(
        &self,
        target: TypeIndex,
        place: Place<'_>,
        label: &mut Label,
    ) -> bool {
        let is_stated = self.hints.for_place(Hint::ReadOnly, place).is_some();
        let is_const = self.c.types.is_const(target);
        label.is_assumed_const |= is_stated && !is_const;
        is_stated || is_const
    }

    /// The path of the Rust type that the user has given for the type or the typedef at `index`.
    pub(super) fn existing_path(&self, index: TypeIndex) -> Option<&'a str> {
        let spellings = || self.c.hint_names(index);
        let is_possible = self.hints.has(Hint::RustType);
        is_possible.then(|| self.hints.for_names(Hint::RustType, &spellings()))?
    }
}

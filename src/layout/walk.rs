//! Finding things in a description.

use alloc::format;
use alloc::string::String;

use super::{Field, Kind, Layout, Role, Scalar, Variant};

impl Layout {
    /// The type that this one stands for, through any `repr(transparent)` wrappers.
    pub(crate) fn peeled(&'static self) -> &'static Self {
        match self.kind {
            Kind::Struct {
                fields,
                role: Role::Transparent,
                ..
            } => fields
                .iter()
                .find(|field| field.layout.size > 0)
                .map_or(self, |field| field.layout.peeled()),
            _ => self,
        }
    }

    /// The integer that this is in C, if it is an enum with nothing but its tag.
    pub(crate) fn bare_tag(&self) -> Option<Scalar> {
        let Kind::Enum { tag, variants, .. } = self.kind else {
            return None;
        };
        (self.size == tag.size() && variants.iter().all(|variant| variant.fields.is_empty()))
            .then_some(tag)
    }

    /// The scalar that this type is in C, if it is a scalar or an enum without fields.
    pub(crate) fn scalar_or_tag(&self) -> Option<Scalar> {
        match self.kind {
            Kind::Scalar(scalar) => Some(scalar),
            _ => self.bare_tag(),
        }
    }

    /// The fields of a struct or union, or of all the variants of an enum.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &'static Field> + use<> {
        let (fields, variants): (&[Field], &[Variant]) = match self.kind {
            Kind::Struct { fields, .. } | Kind::Union { fields, .. } => (fields, &[]),
            Kind::Enum { variants, .. } => (&[], variants),
            _ => (&[], &[]),
        };
        fields
            .iter()
            .chain(variants.iter().flat_map(|variant| variant.fields))
    }

    /// Whether a value holds a field at less than the field's own alignment.
    pub(crate) fn is_packed(&self) -> bool {
        match self.kind {
            Kind::Array { element, .. } => element.is_packed(),
            _ => self
                .fields()
                .any(|field| field.layout.align > self.align || field.layout.is_packed()),
        }
    }

    /// The fields and indices that lead to the view or scalar at `offset`, as in
    /// `.tensors[3].grad`.
    ///
    /// The path goes into an enum only if just one variant has pointers there.
    pub(crate) fn path_to(&self, offset: usize) -> String {
        let at = |fields: &[Field], offset: usize| {
            let field = fields
                .iter()
                .find(|field| (field.offset..field.end()).contains(&offset))?;
            Some((*field, field.layout.path_to(offset - field.offset)))
        };
        let path = match self.kind {
            Kind::Array { element, .. } if element.size > 0 => Some(format!(
                "[{}]{}",
                offset / element.size,
                element.path_to(offset % element.size)
            )),
            Kind::Struct {
                fields,
                role: Role::Record,
                ..
            } => at(fields, offset).map(|(field, rest)| format!(".{}{rest}", field.name)),
            Kind::Struct {
                fields,
                role: Role::Transparent,
                ..
            } => at(fields, offset).map(|(_, rest)| rest),
            Kind::Enum {
                payload, variants, ..
            } if offset >= payload => {
                let mut paths = variants.iter().filter_map(|variant| {
                    let (field, rest) = at(variant.fields, offset - payload)?;
                    field
                        .layout
                        .holds
                        .pointers
                        .then(|| format!(".{}.{}{rest}", variant.name, field.name))
                });
                paths.next().filter(|_| paths.next().is_none())
            }
            _ => None,
        };
        path.unwrap_or_default()
    }

    /// Calls `visit` with each place where a value can hold a pointer, counted from `start`.
    ///
    /// The variants of an enum are visited one after another, so places may repeat and go back.
    pub(crate) fn each_pointer(&self, start: usize, visit: &mut impl FnMut(usize)) {
        if !self.holds.pointers {
            return;
        }
        let base = match self.kind {
            Kind::Pointer { .. } => return visit(start),
            Kind::Array { element, len } => {
                return (0..len)
                    .for_each(|index| element.each_pointer(start + index * element.size, visit));
            }
            Kind::Enum { payload, .. } => start + payload,
            _ => start,
        };
        self.fields()
            .for_each(|field| field.layout.each_pointer(base + field.offset, visit));
    }
}

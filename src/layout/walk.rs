//! Queries that walk a description.

use alloc::format;
use alloc::string::String;

use super::{Field, Kind, Layout, Role, Scalar, Variant};

impl Layout {
    /// The type inside any `repr(transparent)` wrappers, which is the type that C sees.
    pub(crate) fn peeled(&'static self) -> &'static Self {
        let sized = self.wrapped().filter(|inner| inner.size > 0);
        sized.map_or(self, Self::peeled)
    }

    /// The field of a `repr(transparent)` wrapper. If no field has a size, that is the first.
    pub(crate) fn wrapped(&self) -> Option<&'static Self> {
        let Kind::Struct {
            fields,
            role: Role::Transparent,
            ..
        } = self.kind
        else {
            return None;
        };
        let sized = fields.iter().find(|field| field.layout.size > 0);
        sized.or(fields.first()).map(|field| field.layout)
    }

    /// The tag type, if this type is an enum that consists only of its tag.
    pub(crate) fn bare_tag(&self) -> Option<Scalar> {
        let Kind::Enum { tag, variants, .. } = self.kind else {
            return None;
        };
        let has_no_fields = variants.iter().all(|variant| variant.fields.is_empty());
        (has_no_fields && self.size == tag.size()).then_some(tag)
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
    pub(crate) fn is_packed(&'static self) -> bool {
        match self.kind {
            Kind::Array { element, .. } => element.is_packed(),
            // C may have a wider member inside.
            _ if self.is_opaque() => self.align < self.size.min(8),
            _ => self
                .fields()
                .any(|field| field.layout.align > self.align || field.layout.is_packed()),
        }
    }

    /// The fields and indices that lead to the view or scalar at `offset`, as in
    /// `.tensors[3].grad`.
    ///
    /// The path enters an enum only if exactly one variant has pointers at that offset.
    pub(crate) fn path_to(&self, offset: usize) -> String {
        let path = match self.kind {
            Kind::Array { element, .. } if element.size > 0 => {
                let index = offset / element.size;
                let rest = element.path_to(offset % element.size);
                Some(format!("[{index}]{rest}"))
            }
            Kind::Struct { fields, role, .. } => match (role, field_at(fields, offset)) {
                (Role::Record, Some((field, rest))) => Some(format!(".{}{rest}", field.name)),
                (Role::Transparent, Some((_, rest))) => Some(rest),
                _ => None,
            },
            Kind::Enum {
                payload, variants, ..
            } if offset >= payload => path_into_variant(variants, offset - payload),
            _ => None,
        };
        path.unwrap_or_default()
    }

    /// Whether a value, or an element of one of its views, can hold a pointer that is not a view's.
    #[cfg(feature = "__runtime")]
    pub(crate) fn reaches_bare_pointers(&'static self) -> bool {
        let mut seen = alloc::collections::BTreeSet::new();
        let mut pending = alloc::vec![self];
        while let Some(layout) = pending.pop() {
            if !layout.holds.pointers || !seen.insert(layout.identity.id()) {
                continue;
            }
            let is_view = matches!(layout.kind, Kind::Struct { role, .. } if role == Role::View);
            match layout.kind {
                Kind::Pointer { .. } => return true,
                Kind::Array { element, .. } => pending.push(element),
                _ => pending.extend(layout.fields().map(|field| match field.layout.kind {
                    Kind::Pointer { target, .. } if is_view => target(),
                    _ => field.layout,
                })),
            }
        }
        false
    }

    /// Calls `visit` with each offset at which a value can hold a pointer, plus `start`.
    ///
    /// The variants of an enum are visited one after another, so offsets may repeat or decrease.
    pub(crate) fn each_pointer(&self, start: usize, visit: &mut impl FnMut(usize)) {
        if !self.holds.pointers {
            return;
        }
        let fields_start = match self.kind {
            Kind::Pointer { .. } => return visit(start),
            Kind::Array { element, len } => {
                for index in 0..len {
                    element.each_pointer(start + index * element.size, visit);
                }
                return;
            }
            Kind::Enum { payload, .. } => start + payload,
            _ => start,
        };
        for field in self.fields() {
            field
                .layout
                .each_pointer(fields_start + field.offset, visit);
        }
    }
}

/// The field that covers `offset`, and the rest of the path inside that field.
fn field_at(fields: &[Field], offset: usize) -> Option<(&Field, String)> {
    let covers_offset = |field: &&Field| (field.offset..field.end()).contains(&offset);
    let field = fields.iter().find(covers_offset)?;
    Some((field, field.layout.path_to(offset - field.offset)))
}

/// The path through the only variant that has pointers at `offset`, if exactly one variant does.
fn path_into_variant(variants: &[Variant], offset: usize) -> Option<String> {
    let mut paths = variants.iter().filter_map(|variant| {
        let (field, rest) = field_at(variant.fields, offset)?;
        let has_pointers = field.layout.holds.pointers;
        has_pointers.then(|| format!(".{}.{}{rest}", variant.name, field.name))
    });
    let first = paths.next()?;
    paths.next().is_none().then_some(first)
}

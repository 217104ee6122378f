//! Finds the `repr` and the padding under which rustc puts fields where C has its members.

use crate::model::{Facts, Field, Items, Label, MAX_DEFAULT_LEN, Repr, Ty};

/// The largest argument of `packed` that devcopy takes.
const MAX_PACKING: usize = 16;

/// The `repr` that gives a type of these `fields` the alignment `align`.
pub(super) fn repr(items: &Items, fields: &[Field], align: usize) -> Option<Repr> {
    let all = || fields.iter().map(|field| items.facts(&field.ty));
    let natural = all().map(|facts| facts.align).max().unwrap_or(1);
    if align > natural {
        return Some(Repr::Align(align));
    }
    if align == natural {
        return Some(Repr::Natural);
    }
    // The derives of the standard library copy each field of a packed struct.
    let can_pack = all().all(|facts| facts.has_copy && !facts.states_alignment);
    (can_pack && align <= MAX_PACKING).then_some(Repr::Packed(align))
}

/// `fields`, with ignored fields where C has more padding than Rust would leave. `None` if a field
/// lies where no field of a struct with this `size` and `align` can.
pub(super) fn pad(
    items: &Items,
    fields: &[Field],
    size: usize,
    align: usize,
) -> Option<Vec<Field>> {
    let mut padded = Vec::new();
    let mut end = 0;
    for field in fields {
        let facts = items.facts(&field.ty);
        // An empty class may share its address with another member.
        let offset = if facts.size == 0 { end } else { field.offset };
        let own_align = facts.align.min(align);
        if offset < end || !offset.is_multiple_of(own_align) {
            return None;
        }
        if end.next_multiple_of(own_align) < offset {
            padded.extend(padding(end, offset));
        }
        padded.push(Field {
            offset,
            ..field.clone()
        });
        end = offset + facts.size;
    }
    if end.next_multiple_of(align) < size {
        padded.extend(padding(end, size));
    }
    (end <= size && size.is_multiple_of(align)).then_some(padded)
}

/// Ignored fields from `start` to `end`. A long gap takes two, so that both have `Default`.
fn padding(start: usize, end: usize) -> impl Iterator<Item = Field> {
    let middle = start + (end - start) % MAX_DEFAULT_LEN;
    let parts = [start..middle, middle..end].into_iter();
    parts.filter(|part| !part.is_empty()).map(|part| Field {
        label: Label {
            name: "padding".into(),
            doc: vec!["Padding, which arrives as zeros.".into()],
            ..Label::default()
        },
        ty: Ty::bytes(part.len()),
        offset: part.start,
        is_ignored: true,
    })
}

/// The facts about a struct or a union of these `fields`.
pub(super) fn facts(items: &Items, fields: &[Field], repr: Repr, whole: Facts) -> Facts {
    let mut facts = whole;
    facts.states_alignment = matches!(repr, Repr::Align(_));
    let mut filled = 0;
    for field in fields {
        let part = items.facts(&field.ty);
        facts = facts.holding(part);
        if field.is_ignored {
            // An ignored field comes back from `Default`.
            facts.has_unpack &= field.ty.has_short_arrays();
        } else {
            filled += part.size;
        }
    }
    facts.is_any_bytes &= filled >= facts.size;
    facts
}

//! Checks a description against the size of its type, and sums up what the type contains.

use super::{Field, Kind, Role, Scalar, Variant};

/// Which kinds of device resource a type refers to, at any depth. A launch must track these.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Holds {
    pub pointers: bool,
    pub writable_pointers: bool,
    pub group_memory: bool,
    pub images: bool,
}

impl Holds {
    const NOTHING: Self = Self {
        pointers: false,
        writable_pointers: false,
        group_memory: false,
        images: false,
    };

    const fn union(self, other: Self) -> Self {
        Self {
            pointers: self.pointers || other.pointers,
            writable_pointers: self.writable_pointers || other.writable_pointers,
            group_memory: self.group_memory || other.group_memory,
            images: self.images || other.images,
        }
    }
}

/// The facts about a type that follow from its parts. `Layout` has a field for each.
pub(super) struct Summary {
    pub plain: bool,
    pub dense: bool,
    pub holds: Holds,
}

impl Summary {
    const PLAIN: Self = Self {
        plain: true,
        dense: true,
        holds: Holds::NOTHING,
    };

    /// Sums up a type of the given kind, size and alignment. Panics if they contradict each other.
    pub const fn of(kind: Kind, size: usize, align: usize) -> Self {
        let summary = match kind {
            Kind::Scalar(scalar) => {
                assert!(
                    scalar.size() == size,
                    "the scalar and the type differ in size"
                );
                Self::PLAIN
            }
            Kind::Vector { element, lanes, .. } => Self::of_vector(element, lanes, size, align),
            Kind::Array { element, len } => {
                assert!(
                    element.size * len == size,
                    "the array and the type differ in size"
                );
                Self {
                    plain: element.plain,
                    dense: element.dense,
                    holds: element.holds,
                }
            }
            Kind::Struct { fields, role, .. } => Self::of_struct(fields, role, size, align),
            Kind::Union { fields, .. } => Self::of_union(fields, size),
            Kind::Enum {
                tag,
                payload,
                variants,
                ..
            } => Self::of_enum(tag, payload, variants, size),
            Kind::Pointer { writable, .. } => {
                assert!(size == 8, "an address has 64 bits");
                Self::not_plain(Holds {
                    pointers: true,
                    writable_pointers: writable,
                    ..Holds::NOTHING
                })
            }
            Kind::GroupOffset { .. } => Self::not_plain(Holds {
                group_memory: true,
                ..Holds::NOTHING
            }),
            Kind::Ignored => Self::not_plain(Holds::NOTHING),
        };
        if size == 0 { Self::PLAIN } else { summary }
    }

    const fn not_plain(holds: Holds) -> Self {
        Self {
            plain: false,
            dense: false,
            holds,
        }
    }

    const fn of_vector(element: Scalar, lanes: usize, size: usize, align: usize) -> Self {
        assert!(
            matches!(lanes, 2 | 3 | 4 | 8 | 16),
            "a vector has 2, 3, 4, 8 or 16 lanes"
        );
        let is_number = !matches!(element, Scalar::Bool | Scalar::U128 | Scalar::I128);
        assert!(
            is_number,
            "the lanes of a vector are numbers of up to 64 bits"
        );
        let padded_size = (element.size() * lanes).next_multiple_of(align);
        assert!(
            padded_size == size,
            "the vector and the type differ in size"
        );
        Self::PLAIN
    }

    const fn of_struct(fields: &[Field], role: Role, size: usize, align: usize) -> Self {
        let is_packed = max_align(fields) > align;
        assert!(
            !is_packed || align <= 16,
            "C packs to at most 16 bytes: use `packed(16)` or less"
        );
        let mut summary = Self::of_fields(fields, 0, size);
        assert!(
            summary.plain || !matches!(role, Role::Opaque),
            "an opaque type is plain data"
        );
        // Of the handles, an image holds a pointer and a sampler does not.
        summary.holds.images |= matches!(role, Role::Handle(_)) && summary.holds.pointers;
        summary
    }

    const fn of_union(mut fields: &[Field], size: usize) -> Self {
        while let [field, rest @ ..] = fields {
            assert!(
                field.offset == 0 && field.layout.fills(size),
                "a field does not fill the union"
            );
            fields = rest;
        }
        Self::PLAIN
    }

    const fn of_enum(tag: Scalar, payload: usize, mut variants: &[Variant], size: usize) -> Self {
        let Some((min_tag, max_tag)) = tag.range() else {
            panic!("the tag of an enum is an integer")
        };
        assert!(
            tag.size() <= size && payload <= size,
            "the tag or the payload lies outside the type"
        );
        assert!(
            payload == 0 || payload >= tag.size(),
            "the payload overlaps the tag"
        );

        // Counted from the payload, fields start after the tag only if the payload includes it.
        let fields_start = tag.size().saturating_sub(payload);
        let has_gap_after_tag = payload > tag.size();
        let mut summary = Self {
            plain: !has_gap_after_tag,
            dense: !has_gap_after_tag,
            holds: Holds::NOTHING,
        };
        while let [variant, rest @ ..] = variants {
            assert!(
                min_tag <= variant.tag && variant.tag <= max_tag,
                "a discriminant does not fit the tag, which is an `i32` under `repr(C)`: \
                 name an integer `repr`"
            );
            let fields = Self::of_fields(variant.fields, fields_start, size - payload);
            summary.plain &= fields.plain;
            summary.dense &= fields.dense;
            summary.holds = summary.holds.union(fields.holds);
            variants = rest;
        }
        summary
    }

    /// Sums up fields that lie in `start..end`. They are plain only if they leave no gap there.
    const fn of_fields(mut fields: &[Field], start: usize, end: usize) -> Self {
        let mut summary = Self::PLAIN;
        let mut filled_to = start;
        while let [field, rest @ ..] = fields {
            if field.layout.size > 0 {
                assert!(
                    field.offset >= filled_to,
                    "fields overlap or are out of order"
                );
                summary.plain &= field.layout.plain && field.offset == filled_to;
                summary.dense &= field.layout.dense && field.offset == filled_to;
                summary.holds = summary.holds.union(field.layout.holds);
                filled_to = field.end();
            }
            fields = rest;
        }
        assert!(filled_to <= end, "a field lies outside the type");
        summary.plain &= filled_to == end;
        summary.dense &= filled_to == end;
        summary
    }
}

/// The largest alignment among the types of `fields`.
const fn max_align(mut fields: &[Field]) -> usize {
    let mut align = 1;
    while let [field, rest @ ..] = fields {
        if field.layout.align > align {
            align = field.layout.align;
        }
        fields = rest;
    }
    align
}

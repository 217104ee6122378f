//! The variants of an enum, and the offsets of their fields.
//!
//! `offset_of!` does not work on enums, so the offsets are computed by the Rust Reference's rules.

use super::{Field, Kind, Layout, Scalar};

/// One variant of an enum.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// The variant's name in Rust, without `r#`.
    pub name: &'static str,
    /// The variant's discriminant.
    pub tag: i128,
    /// The variant's fields, in order. Their offsets count from the enum's payload.
    pub fields: &'static [Field],
}

impl Layout {
    /// The tag type and the variants. Panics if the type is not an enum.
    pub(crate) const fn as_enum(&self) -> (Scalar, &'static [Variant]) {
        let Kind::Enum { tag, variants, .. } = self.kind else {
            panic!("the type is not described as an enum")
        };
        (tag, variants)
    }
}

/// The discriminant of the variant at `index`.
pub const fn tag_of(layout: &Layout, index: usize) -> i128 {
    let (_, variants) = layout.as_enum();
    variants[index].tag
}

/// Gives `fields` the offsets of a `repr(C)` struct that starts with `tag`, if there is one.
pub const fn place_fields<const N: usize>(
    tag: Option<Scalar>,
    mut fields: [Field; N],
) -> [Field; N] {
    let mut index = 0;
    let mut end = if let Some(tag) = tag { tag.size() } else { 0 };
    while index < N {
        fields[index].offset = end.next_multiple_of(fields[index].layout.align);
        end = fields[index].end();
        index += 1;
    }
    fields
}

/// The offset of the union in a `repr(C)` enum whose fields have these alignments.
pub const fn place_payload(tag: Scalar, mut aligns: &[usize]) -> usize {
    let mut offset = tag.size();
    while let [align, rest @ ..] = aligns {
        offset = offset.next_multiple_of(*align);
        aligns = rest;
    }
    offset
}

/// The tag type of an enum under `repr(C)` alone, which is C's `int`. Panics on the embedded
/// targets where the size of a C enum depends on its values.
pub const fn c_tag() -> Scalar {
    #[expect(dead_code, reason = "only its size is of interest")]
    #[repr(C)]
    enum Probe {
        Only,
    }

    assert!(
        size_of::<Probe>() == 4,
        "this target's C enums are not a device's: name an integer `repr`"
    );
    Scalar::I32
}

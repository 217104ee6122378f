//! The `const` tree that describes a type.

use super::c_name::CNames;
use super::{Identity, Name, Scalar, Variant};

/// The size, alignment and contents of a type.
#[derive(Debug)]
pub struct Layout {
    pub(crate) size: usize,
    pub(crate) align: usize,
    pub(crate) kind: Kind,
    pub(crate) identity: Identity,
    pub(crate) c_names: CNames,
    /// Whether the device form is the host's bytes, all of them, with nothing to report.
    pub(crate) plain: bool,
    pub(crate) holds: Holds,
}

/// What a [`Layout`] is made of.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// Lanes of one number. The size and alignment tell OpenCL's form from CUDA's, where they
    /// differ.
    Vector {
        /// What the type is called.
        name: Name,
        /// The type of each lane.
        element: Scalar,
        /// How many there are: 2, 3, 4, 8 or 16. Three may take the room of four.
        lanes: usize,
    },
    /// Elements with no gaps between them.
    Array {
        /// The type of each element.
        element: &'static Layout,
        /// How many there are.
        len: usize,
    },
    /// Named fields. No field is more aligned than the struct, which is how `packed` is described.
    Struct {
        /// What the type is called.
        name: Name,
        /// The fields, in the order of their offsets.
        fields: &'static [Field],
        /// What the fields amount to.
        role: Role,
    },
    /// Fields that all start at offset 0. Each fills the union with plain data.
    Union {
        /// What the type is called.
        name: Name,
        /// The fields.
        fields: &'static [Field],
    },
    /// An integer at offset 0, and the fields of the variant that it selects.
    Enum {
        /// What the type is called.
        name: Name,
        /// The type of the integer.
        tag: Scalar,
        /// Where the offsets of the variants' fields count from: the union after the tag under
        /// `repr(C)`, and 0 under an integer `repr` alone, where each variant starts with the tag.
        payload: usize,
        /// The variants.
        variants: &'static [Variant],
    },
    /// A 64-bit address in the device's global memory.
    Pointer {
        /// The type pointed to. It is behind a function so that a type can point to itself.
        target: fn() -> &'static Layout,
        /// Whether a kernel may write through it.
        writable: bool,
    },
    /// A 64-bit offset into the group memory that is sized at launch.
    GroupOffset {
        /// The type that lies there.
        target: fn() -> &'static Layout,
    },
    /// Bytes that stay on the host. The device sees zeros.
    Ignored,
}

/// What the fields of a struct amount to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A struct like any other.
    Record,
    /// The type stands for its one field that has a size.
    Transparent,
    /// A view: a pointer or a group offset, and then a length. As a parameter it is the pointer
    /// alone.
    View,
    /// An image or a sampler, which is a parameter of this OpenCL type.
    Handle(&'static str),
}

/// One field of a struct, union or variant.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Its name in Rust, without `r#`.
    pub name: &'static str,
    /// Its distance in bytes from the start of the struct.
    pub offset: usize,
    /// Its type.
    pub layout: &'static Layout,
}

/// What a type holds, at any depth, that a launch must look after.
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

    const fn and(self, other: Self) -> Self {
        Self {
            pointers: self.pointers || other.pointers,
            writable_pointers: self.writable_pointers || other.writable_pointers,
            group_memory: self.group_memory || other.group_memory,
            images: self.images || other.images,
        }
    }
}

impl Layout {
    /// Describes `T` as being of the given kind.
    ///
    /// # Panics
    ///
    /// If the parts overlap, are out of order or do not fit `T`. In a constant that is a compile
    /// error.
    pub const fn of<T>(kind: Kind) -> Self {
        let size = size_of::<T>();
        let (plain, holds) = match kind {
            Kind::Scalar(scalar) => {
                assert!(
                    scalar.size() == size,
                    "the scalar and the type differ in size"
                );
                (true, Holds::NOTHING)
            }
            Kind::Vector { element, lanes, .. } => {
                assert!(
                    matches!(lanes, 2 | 3 | 4 | 8 | 16),
                    "a vector has 2, 3, 4, 8 or 16 lanes"
                );
                let is_number =
                    element.range().is_some() || matches!(element, Scalar::F32 | Scalar::F64);
                assert!(
                    is_number,
                    "the lanes of a vector are integers, `f32` or `f64`"
                );
                let room = (element.size() * lanes).next_multiple_of(align_of::<T>());
                assert!(room == size, "the vector and the type differ in size");
                (true, Holds::NOTHING)
            }
            Kind::Array { element, len } => {
                assert!(
                    element.size * len == size,
                    "the array and the type differ in size"
                );
                (element.plain, element.holds)
            }
            Kind::Struct { fields, role, .. } => {
                let can_be_packed = align_of::<T>() <= 16 || most_align(fields) <= align_of::<T>();
                assert!(
                    can_be_packed,
                    "C packs to at most 16 bytes: use `packed(16)` or less"
                );
                let (plain, holds) = summarise(fields, 0, size);
                (
                    plain,
                    Holds {
                        images: holds.images || holds.pointers && matches!(role, Role::Handle(_)),
                        ..holds
                    },
                )
            }
            Kind::Union { mut fields, .. } => {
                while let [field, rest @ ..] = fields {
                    assert!(
                        field.offset == 0 && field.layout.fills(size),
                        "a field does not fill the union"
                    );
                    fields = rest;
                }
                (true, Holds::NOTHING)
            }
            Kind::Enum {
                tag,
                payload,
                variants,
                ..
            } => summarise_enum(tag, payload, variants, size),
            Kind::Pointer { writable, .. } => {
                assert!(size == 8, "an address has 64 bits");
                (
                    false,
                    Holds {
                        pointers: true,
                        writable_pointers: writable,
                        ..Holds::NOTHING
                    },
                )
            }
            Kind::GroupOffset { .. } => (
                false,
                Holds {
                    group_memory: true,
                    ..Holds::NOTHING
                },
            ),
            Kind::Ignored => (false, Holds::NOTHING),
        };
        let (plain, holds) = if size == 0 {
            (true, Holds::NOTHING)
        } else {
            (plain, holds)
        };
        let align = align_of::<T>();
        let identity = Identity::of::<T>();
        Self {
            size,
            align,
            kind,
            identity,
            c_names: CNames::NONE,
            plain,
            holds,
        }
    }

    /// Describes the 64 bits of a pointer or group offset. `Tag` tells it from those of other
    /// targets.
    pub(crate) const fn pointer<Tag>(kind: Kind) -> Self {
        Self {
            identity: Identity::of::<*const Tag>(),
            ..Self::of::<u64>(kind)
        }
    }

    /// Says of a pointer that a kernel writes through those that lie behind it.
    pub(crate) const fn leading_to_writes(mut self, writes: bool) -> Self {
        self.holds.writable_pointers |= writes;
        self
    }

    /// The size in bytes.
    pub const fn size(&self) -> usize {
        self.size
    }

    /// The alignment in bytes.
    pub const fn align(&self) -> usize {
        self.align
    }

    /// What the type is made of.
    pub const fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether the type is `size` bytes of plain data, as a field of a union must be.
    #[doc(hidden)]
    pub const fn fills(&self, size: usize) -> bool {
        self.plain && self.size == size
    }

    /// What the type is called, if it is of a kind that has a name.
    pub(crate) const fn name(&self) -> Option<Name> {
        match self.kind {
            Kind::Vector { name, .. }
            | Kind::Struct { name, .. }
            | Kind::Union { name, .. }
            | Kind::Enum { name, .. } => Some(name),
            Kind::Scalar(Scalar::F16) => Some(Name {
                base: "f16",
                params: &[],
            }),
            Kind::Scalar(Scalar::Bf16) => Some(Name {
                base: "bf16",
                params: &[],
            }),
            _ => None,
        }
    }
}

impl Field {
    /// Whether any of the field's bytes go to the device.
    pub(crate) const fn is_sent(&self) -> bool {
        self.layout.size > 0 && !matches!(self.layout.kind, Kind::Ignored)
    }

    pub(crate) const fn end(&self) -> usize {
        self.offset + self.layout.size
    }
}

/// The largest alignment among `fields`.
pub(crate) const fn most_align(mut fields: &[Field]) -> usize {
    let mut align = 1;
    while let [field, rest @ ..] = fields {
        if field.layout.align > align {
            align = field.layout.align;
        }
        fields = rest;
    }
    align
}

/// Whether `fields` fill `start..size` with plain data, and what they hold.
const fn summarise(mut fields: &[Field], start: usize, size: usize) -> (bool, Holds) {
    let mut plain = true;
    let mut holds = Holds::NOTHING;
    let mut end = start;
    while let [field, rest @ ..] = fields {
        if field.layout.size > 0 {
            assert!(field.offset >= end, "fields overlap or are out of order");
            plain &= field.layout.plain && field.offset == end;
            holds = holds.and(field.layout.holds);
            end = field.end();
        }
        fields = rest;
    }
    assert!(end <= size, "a field lies outside the type");
    (plain && end == size, holds)
}

const fn summarise_enum(
    tag: Scalar,
    payload: usize,
    mut variants: &[Variant],
    size: usize,
) -> (bool, Holds) {
    let Some((least, most)) = tag.range() else {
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
    let mut plain = payload <= tag.size();
    let mut holds = Holds::NOTHING;
    while let [variant, rest @ ..] = variants {
        assert!(
            least <= variant.tag && variant.tag <= most,
            "a discriminant does not fit the tag, which is an `i32` under `repr(C)`: name an integer `repr`"
        );
        let summary = summarise(
            variant.fields,
            tag.size().saturating_sub(payload),
            size - payload,
        );
        (plain, holds) = (plain && summary.0, holds.and(summary.1));
        variants = rest;
    }
    (plain, holds)
}

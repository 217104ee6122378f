//! The `const` tree that describes a type.

use super::c_name::CNames;
use super::code::Code;
use super::summary::{Holds, Summary};
use super::{Identity, Name, Scalar, Variant};

/// The size, alignment and contents of a type. Each type's layout is its
/// [`DeviceCopy::LAYOUT`](super::DeviceCopy::LAYOUT).
///
/// ```
/// use devcopy::{DeviceCopy, layout::Kind};
///
/// #[derive(DeviceCopy)]
/// #[repr(C)]
/// struct Body {
///     id: u8,
///     mass: f32,
/// }
///
/// assert_eq!((Body::LAYOUT.size(), Body::LAYOUT.align()), (8, 4));
/// let Kind::Struct { name, fields, .. } = Body::LAYOUT.kind() else {
///     unreachable!();
/// };
/// assert_eq!(name.base, "Body");
/// assert_eq!((fields[1].name, fields[1].offset), ("mass", 4));
/// ```
#[derive(Debug)]
pub struct Layout {
    pub(crate) size: usize,
    pub(crate) align: usize,
    pub(crate) kind: Kind,
    pub(crate) identity: Identity,
    pub(crate) c_names: CNames,
    pub(crate) code: Option<Code>,
    /// Whether the type is plain data: it has no padding, ignored bytes or views, so a `memcpy`
    /// writes its device form.
    pub(crate) plain: bool,
    /// Whether every byte of a value is initialised data. Plain data is, and so is a struct whose
    /// padding has fields of its own.
    pub(crate) dense: bool,
    pub(crate) holds: Holds,
    /// For a field that stands for C's padding, the type that the field has in Rust.
    pub(crate) padding_type: Option<&'static Layout>,
}

/// What a type is made of. [`Layout`] has an example.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// A vector of numbers. Where OpenCL and CUDA lay it out differently, the size and alignment
    /// of the type tell which form it has.
    Vector {
        /// The name of the type.
        name: Name,
        /// The type of each lane.
        element: Scalar,
        /// The number of lanes: 2, 3, 4, 8 or 16. Three lanes may take the room of four.
        lanes: usize,
    },
    /// Elements with no gaps between them.
    Array {
        /// The type of each element.
        element: &'static Layout,
        /// The number of elements.
        len: usize,
    },
    /// Named fields. A field is aligned to no more than the struct is, so a struct with a lower
    /// alignment than the type of one of its fields is `packed`.
    Struct {
        /// The name of the type.
        name: Name,
        /// The fields, in the order of their offsets.
        fields: &'static [Field],
        /// How the struct as a whole is treated.
        role: Role,
    },
    /// Fields that all start at offset 0. Each fills the union with plain data.
    Union {
        /// The name of the type.
        name: Name,
        /// The fields.
        fields: &'static [Field],
    },
    /// An integer at offset 0, and the fields of the variant that it selects.
    Enum {
        /// The name of the type.
        name: Name,
        /// The type of the integer.
        tag: Scalar,
        /// The offset that the offsets of the variants' fields count from. Under `repr(C)` it is
        /// the offset of the union after the tag. Under an integer `repr` alone it is 0, because
        /// each variant starts with the tag.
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
        /// The type of the elements at that offset.
        target: fn() -> &'static Layout,
    },
    /// Bytes that stay on the host. The device sees zeros.
    Ignored,
}

/// How a struct as a whole is treated in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// An ordinary struct.
    Record,
    /// A wrapper, which C sees as its one field that has a size.
    Transparent,
    /// A view: a pointer or a group offset, and then a length. As a kernel parameter, a view is
    /// only the pointer.
    View,
    /// An image or a sampler. The string is the type of its kernel parameter in OpenCL C.
    Handle(&'static str),
    /// Plain data in one array of bytes. It matches any C type of its size and alignment.
    Opaque,
}

/// One field of a struct, union or variant. [`Layout`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// The field's name in Rust, without `r#`.
    pub name: &'static str,
    /// The field's distance in bytes from the start of the struct.
    pub offset: usize,
    /// The field's type.
    pub layout: &'static Layout,
}

impl Layout {
    /// Describes `T` as being of the given kind.
    ///
    /// # Panics
    ///
    /// If the parts overlap, are out of order or do not fit `T`. In a constant, the panic is a
    /// compile error.
    pub const fn of<T>(kind: Kind) -> Self {
        Self::new(Identity::of::<T>(), size_of::<T>(), align_of::<T>(), kind)
    }

    /// Like [`of`](Self::of), for the type of this identity, size and alignment.
    pub(crate) const fn new(identity: Identity, size: usize, align: usize, kind: Kind) -> Self {
        let Summary {
            plain,
            dense,
            holds,
        } = Summary::of(kind, size, align);
        Self {
            size,
            align,
            kind,
            identity,
            c_names: CNames::NONE,
            code: None,
            plain,
            dense,
            holds,
            padding_type: None,
        }
    }

    /// Describes a field of this type that stands for C's padding. Such a field is ignored.
    #[doc(hidden)]
    pub const fn as_padding(&'static self) -> Self {
        let Summary { plain, holds, .. } = Summary::of(Kind::Ignored, self.size, self.align);
        Self {
            kind: Kind::Ignored,
            c_names: CNames::NONE,
            code: None,
            plain,
            holds,
            padding_type: Some(self),
            ..*self
        }
    }

    /// Describes the 64 bits of a pointer or a group offset. `Tag` gives the layout an identity
    /// that differs from that of pointers to other types.
    pub(crate) const fn pointer<Tag>(kind: Kind) -> Self {
        Self {
            identity: Identity::of::<*const Tag>(),
            ..Self::of::<u64>(kind)
        }
    }

    /// If `writes` is true, records that this pointer's target holds pointers that a kernel may
    /// write through.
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

    /// Whether the type is `size` bytes of initialised data, as a field of a union must be.
    #[doc(hidden)]
    pub const fn fills(&self, size: usize) -> bool {
        self.dense && self.size == size
    }

    /// The name of the type, if C needs a declaration for it.
    pub(crate) const fn name(&self) -> Option<Name> {
        match self.kind {
            Kind::Vector { name, .. }
            | Kind::Struct { name, .. }
            | Kind::Union { name, .. }
            | Kind::Enum { name, .. } => Some(name),
            Kind::Scalar(scalar) => match scalar.declared_name() {
                Some(base) => Some(Name { base, params: &[] }),
                None => None,
            },
            _ => None,
        }
    }
}

impl Field {
    /// Whether any of the field's bytes go to the device.
    pub(crate) const fn is_sent(&self) -> bool {
        self.layout.size > 0 && !matches!(self.layout.kind, Kind::Ignored)
    }

    /// The offset of the first byte after the field.
    pub(crate) const fn end(&self) -> usize {
        self.offset + self.layout.size
    }
}

//! The `const` tree that describes a type.

use alloc::format;
use alloc::string::String;

use super::{Identity, Name, Scalar};

/// The size, alignment and contents of a type.
#[derive(Debug)]
pub struct Layout {
    pub(crate) size: usize,
    pub(crate) align: usize,
    pub(crate) kind: Kind,
    pub(crate) identity: Identity,
    /// Whether the device form is the host's bytes, all of them, with nothing to report.
    pub(crate) plain: bool,
    pub(crate) holds: Holds,
}

/// What a [`Layout`] is made of.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// A number.
    Scalar(Scalar),
    /// Elements with no gaps between them.
    Array {
        /// The type of each element.
        element: &'static Layout,
        /// How many there are.
        len: usize,
    },
    /// Named fields.
    Struct {
        /// What the type is called.
        name: Name,
        /// The fields, in the order of their offsets.
        fields: &'static [Field],
        /// What the fields amount to.
        role: Role,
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
    /// A view: a pointer or a group offset, and then a length. As a parameter it is the pointer alone.
    View,
}

/// One field of a struct.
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
}

impl Holds {
    const NOTHING: Self = Self { pointers: false, writable_pointers: false, group_memory: false };

    const fn and(self, other: Self) -> Self {
        Self {
            pointers: self.pointers || other.pointers,
            writable_pointers: self.writable_pointers || other.writable_pointers,
            group_memory: self.group_memory || other.group_memory,
        }
    }
}

impl Layout {
    /// Describes `T` as being of the given kind.
    ///
    /// # Panics
    ///
    /// If the parts overlap, are out of order or do not fit `T`. In a constant that is a compile error.
    pub const fn of<T>(kind: Kind) -> Self {
        let size = size_of::<T>();
        let (plain, holds) = match kind {
            Kind::Scalar(scalar) => {
                assert!(scalar.size() == size, "the scalar and the type differ in size");
                (true, Holds::NOTHING)
            }
            Kind::Array { element, len } => {
                assert!(element.size * len == size, "the array and the type differ in size");
                (element.plain, element.holds)
            }
            Kind::Struct { fields, .. } => summarise(fields, size),
            Kind::Pointer { writable, .. } => {
                (false, Holds { pointers: true, writable_pointers: writable, ..Holds::NOTHING })
            }
            Kind::GroupOffset { .. } => (false, Holds { group_memory: true, ..Holds::NOTHING }),
            Kind::Ignored => (false, Holds::NOTHING),
        };
        let (plain, holds) = if size == 0 { (true, Holds::NOTHING) } else { (plain, holds) };
        Self { size, align: align_of::<T>(), kind, identity: Identity::of::<T>(), plain, holds }
    }

    /// Describes the 64 bits of a pointer or group offset. `Tag` tells it from those of other targets.
    pub(crate) const fn pointer<Tag>(kind: Kind) -> Self {
        Self { identity: Identity::of::<*const Tag>(), ..Self::of::<u64>(kind) }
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

    /// The type that this one stands for, through any `repr(transparent)` wrappers.
    pub(crate) fn peeled(&'static self) -> &'static Self {
        match self.kind {
            Kind::Struct { fields, role: Role::Transparent, .. } => {
                fields.iter().find(|field| field.layout.size > 0).map_or(self, |field| field.layout.peeled())
            }
            _ => self,
        }
    }

    /// The fields and indices that lead to the view or scalar at `offset`, as in `.tensors[3].grad`.
    pub(crate) fn path_to(&self, offset: usize) -> String {
        match self.kind {
            Kind::Array { element, .. } if element.size > 0 => {
                format!("[{}]{}", offset / element.size, element.path_to(offset % element.size))
            }
            Kind::Struct { fields, role: Role::Record, .. } => fields
                .iter()
                .find(|field| (field.offset..field.end()).contains(&offset))
                .map_or_else(String::new, |field| {
                    format!(".{}{}", field.name, field.layout.path_to(offset - field.offset))
                }),
            _ => String::new(),
        }
    }

    /// Calls `visit` with each place where a value can hold a pointer, counted from `start`.
    pub(crate) fn each_pointer(&self, start: usize, visit: &mut impl FnMut(usize)) {
        if !self.holds.pointers {
            return;
        }
        match self.kind {
            Kind::Pointer { .. } => visit(start),
            Kind::Array { element, len } => {
                (0..len).for_each(|index| element.each_pointer(start + index * element.size, visit));
            }
            Kind::Struct { fields, .. } => {
                fields.iter().for_each(|field| field.layout.each_pointer(start + field.offset, visit));
            }
            Kind::Scalar(_) | Kind::GroupOffset { .. } | Kind::Ignored => {}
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

const fn summarise(mut fields: &[Field], size: usize) -> (bool, Holds) {
    let (mut plain, mut holds, mut end) = (true, Holds::NOTHING, 0);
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

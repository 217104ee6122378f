//! The Rust that one source becomes, before it is printed.

use std::ops::Index;

use devcopy::__import::is_identifier;
use devcopy::Dialect;

use crate::built_in::BuiltIn;

/// The position of an item among [`Items`].
pub(crate) type ItemId = usize;

/// One generated module.
pub(crate) struct Module {
    pub dialect: Dialect,
    pub items: Items,
    /// The items that the kernels and variables reach, each after the items that it holds.
    pub used: Vec<ItemId>,
    pub kernels: Vec<Kernel>,
    pub variables: Vec<Variable>,
    /// The name in C of each kernel and variable that Rust cannot express, and the reason.
    pub skipped: Vec<(String, String)>,
}

/// A Rust type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    BuiltIn(BuiltIn),
    Array(Box<Ty>, usize),
    /// A `DevicePtr` or a `DevicePtrMut`.
    Pointer {
        target: Box<Ty>,
        is_writable: bool,
    },
    Item(ItemId),
}

#[derive(Default)]
pub(crate) struct Items(pub Vec<Item>);

/// The Rust type for one struct, union or enum of C.
pub(crate) struct Item {
    /// The name in Rust. It is chosen last, from the `wishes`.
    pub name: String,
    pub wishes: Vec<String>,
    /// The type as C spells it.
    pub c_type: String,
    pub facts: Facts,
    pub body: Body,
}

pub(crate) enum Body {
    /// A struct without fields is a unit struct.
    Struct { fields: Vec<Field>, repr: Repr },
    /// Each field fills the union. C's other variants are reached through methods.
    Union {
        fields: Vec<Field>,
        repr: Repr,
        accessors: Vec<Field>,
    },
    Enum {
        tag: BuiltIn,
        variants: Vec<Variant>,
    },
    /// Bytes of the right size and alignment, in a `storage` of integers.
    Opaque {
        storage: Ty,
        reason: String,
        accessors: Vec<Field>,
    },
    /// The user's own type. `like` is the type that would have been written in its place.
    Existing { path: String, like: Ty },
    /// The definition has not been read yet. No finished module has such an item.
    Pending,
    /// Rust has no type for this one, for the given reason.
    Unsupported(String),
}

/// The `align` or `packed` that a type has in addition to `repr(C)`, if any.
#[derive(Clone, Copy)]
pub(crate) enum Repr {
    Natural,
    Align(usize),
    Packed(usize),
}

/// A field of a struct or a union.
#[derive(Clone)]
pub(crate) struct Field {
    pub label: Label,
    pub ty: Ty,
    pub offset: usize,
    pub is_ignored: bool,
}

/// The names and the documentation of a field or a parameter.
#[derive(Clone, Default)]
pub(crate) struct Label {
    /// The name in Rust, without `r#`.
    pub name: String,
    /// The name in C, if the checks would not find it from the name in Rust.
    pub c_name: Option<String>,
    pub doc: Vec<String>,
    /// Whether this is a read-only pointer that C declares without `const`.
    pub is_assumed_const: bool,
}

pub(crate) struct Variant {
    pub name: String,
    pub c_name: String,
    pub value: i128,
    /// The earlier variant that has the same value. Rust makes this one a constant.
    pub same_as: Option<String>,
}

pub(crate) struct Kernel {
    /// The name in C, such as `sim::advance<float, 3>`.
    pub path: String,
    pub symbol: String,
    /// The name by which a load asks for the kernel.
    pub lookup: String,
    /// The name under which a program lists the kernel.
    pub spelling: String,
    /// The C++ expression for this kernel, and for none of its overloads.
    pub expression: String,
    /// Whether the source has the kernel only on some devices.
    pub is_optional: bool,
    pub declaration: String,
    pub struct_name: String,
    pub field_name: String,
    pub parameters: Vec<(Label, Passed)>,
}

/// How an argument reaches a kernel.
pub(crate) enum Passed {
    Value(Ty),
    View {
        view: View,
        element: Ty,
        is_nullable: bool,
    },
    Local(Ty),
    /// An image or a sampler, as Rust spells its type without the lifetime.
    Handle(String),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum View {
    Global,
    GlobalMut,
    GlobalOne,
    GlobalOneMut,
    /// The view of a `Table` whose elements hold pointers that write.
    WriteThrough,
}

pub(crate) struct Variable {
    /// The name in C, such as `sim::table`.
    pub path: String,
    pub declaration: String,
    /// The names of the methods that give read access, and write access unless C has `const`.
    pub reader: String,
    pub writer: Option<String>,
    pub element: Ty,
}

/// What follows from the parts of a type: its layout, and the traits that it can have.
#[derive(Clone, Copy)]
pub(crate) struct Facts {
    pub size: usize,
    pub align: usize,
    /// Whether the type holds a pointer, and so has a lifetime.
    pub borrows: bool,
    /// Whether it holds a pointer that writes.
    pub writes: bool,
    /// Whether it holds a type that has `repr(align)`, which no packed struct may.
    pub states_alignment: bool,
    /// Whether it has no padding, and any bytes are a value. A union's fields must be like that.
    pub is_any_bytes: bool,
    pub has_copy: bool,
    pub has_default: bool,
    pub has_eq: bool,
    pub has_unpack: bool,
}

impl Facts {
    /// The facts about an integer of this size and alignment.
    pub const fn plain(size: usize, align: usize) -> Self {
        Self {
            size,
            align,
            borrows: false,
            writes: false,
            states_alignment: false,
            is_any_bytes: true,
            has_copy: true,
            has_default: true,
            has_eq: true,
            has_unpack: true,
        }
    }

    /// These facts, for a type that also holds `part`.
    pub fn holding(self, part: Self) -> Self {
        Self {
            borrows: self.borrows || part.borrows,
            writes: self.writes || part.writes,
            states_alignment: self.states_alignment || part.states_alignment,
            is_any_bytes: self.is_any_bytes && part.is_any_bytes,
            has_copy: self.has_copy && part.has_copy,
            has_default: self.has_default && part.has_default,
            has_eq: self.has_eq && part.has_eq,
            has_unpack: self.has_unpack && part.has_unpack,
            ..self
        }
    }
}

impl Ty {
    /// `len` bytes. Where `len` allows, they are nested so that the type has `Default`.
    pub fn bytes(len: usize) -> Self {
        let mut ty = Self::BuiltIn(BuiltIn::number("u8"));
        let mut left = len;
        while left > 1 {
            let mut factors = (2..=MAX_DEFAULT_LEN).rev();
            let factor = factors.find(|&it| left.is_multiple_of(it)).unwrap_or(left);
            ty = Self::Array(Box::new(ty), factor);
            left /= factor;
        }
        ty
    }

    /// The item that is left without arrays and pointers, if any is.
    pub fn item(&self) -> Option<ItemId> {
        match self {
            Self::BuiltIn(_) => None,
            Self::Array(inner, _) | Self::Pointer { target: inner, .. } => inner.item(),
            Self::Item(id) => Some(*id),
        }
    }

    /// Whether no array in the type is too long to have `Default`.
    pub fn has_short_arrays(&self) -> bool {
        match self {
            Self::Array(element, len) => *len <= MAX_DEFAULT_LEN && element.has_short_arrays(),
            _ => true,
        }
    }
}

/// The length of the longest array that has `Default`.
pub(crate) const MAX_DEFAULT_LEN: usize = 32;

impl Items {
    pub fn facts(&self, ty: &Ty) -> Facts {
        match ty {
            Ty::BuiltIn(built_in) => Facts {
                states_alignment: built_in.states_alignment(),
                is_any_bytes: built_in.name != "bool",
                ..Facts::plain(built_in.layout.size(), built_in.layout.align())
            },
            Ty::Array(element, len) => {
                let facts = self.facts(element);
                let size = facts.size * len;
                Facts { size, ..facts }
            }
            Ty::Pointer { is_writable, .. } => Facts {
                borrows: true,
                writes: *is_writable,
                is_any_bytes: false,
                has_copy: !is_writable,
                has_eq: false,
                has_unpack: false,
                ..Facts::plain(8, 8)
            },
            Ty::Item(id) => self[*id].facts,
        }
    }
}

impl Index<ItemId> for Items {
    type Output = Item;

    fn index(&self, id: ItemId) -> &Item {
        &self.0[id]
    }
}

impl Body {
    /// The fields that the type's bytes consist of.
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Struct { fields, .. } | Self::Union { fields, .. } => fields,
            _ => &[],
        }
    }

    /// The members that are reached through methods.
    pub fn accessors(&self) -> &[Field] {
        match self {
            Self::Union { accessors, .. } | Self::Opaque { accessors, .. } => accessors,
            _ => &[],
        }
    }

    /// The items that the type's definition names.
    pub fn mentions(&self) -> impl DoubleEndedIterator<Item = ItemId> {
        let members = self.fields().iter().chain(self.accessors());
        members.filter_map(|field| field.ty.item())
    }
}

impl Variant {
    /// The `c_name` of the variant, if it needs one and can have one.
    pub fn stated_name(&self) -> Option<&str> {
        Some(self.c_name.as_str()).filter(|&it| it != self.name && is_identifier(it))
    }
}

impl Passed {
    /// The type of the value or of the elements. `None` for an image or a sampler.
    pub fn base(&self) -> Option<&Ty> {
        match self {
            Self::Value(ty) | Self::View { element: ty, .. } | Self::Local(ty) => Some(ty),
            Self::Handle(_) => None,
        }
    }
}

impl Module {
    /// The names of the read-only pointers that C declares without `const`, sorted.
    pub fn assumed_const(&self) -> Vec<&str> {
        let parameters = self.kernels.iter().flat_map(|kernel| &kernel.parameters);
        let fields = self
            .used
            .iter()
            .flat_map(|&id| self.items[id].body.fields());
        let labels = parameters.map(|it| &it.0).chain(fields.map(|it| &it.label));
        let assumed = labels.filter(|label| label.is_assumed_const);
        let mut names = Vec::from_iter(assumed.map(|label| label.name.as_str()));
        names.sort_unstable();
        names.dedup();
        names
    }
}

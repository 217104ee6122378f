//! Where each scalar of a symbol lies, in C and in the host's bytes.
//!
//! To *bind* a type is to build its symbol. [`Trace::bind`] walks from the [`Place`] of the whole
//! to the [`Site`] of each scalar, and the caller of [`bind`] says which leaf stands for each site.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::fmt;

use super::recorder::{self, Leaf};
use super::spelling::c_type;
use super::{Sym, Trace};
use crate::declare::names;
use crate::layout::{Field, Identity, Kind, Layout, Role, Scalar};

/// The location of one scalar within the functor or within an element.
#[derive(Clone)]
pub(super) struct Site {
    /// The C that leads from the whole to the scalar, as in `.pairs[2].key`.
    path: String,
    /// `LOW` or `HIGH`, if the scalar is one half of the 128-bit integer at `path`.
    half: Option<&'static str>,
    /// The scalar's bytes in the whole. A `bool` that stands for a tag has all of the tag's bytes.
    pub bytes: std::ops::Range<usize>,
    pub scalar: Scalar,
    /// Whether the scalar is the pointer of a view.
    pub is_pointer: bool,
    /// The scalar is present only if each of these holds. The outermost enum comes first.
    pub guards: Vec<Guard>,
    /// Replaces bits that the host's type does not allow with bits that it does.
    pub make_valid: fn(Leaf) -> Leaf,
}

impl Site {
    /// A C expression for the scalar within `whole`.
    pub fn read(&self, whole: &str) -> String {
        let path = &self.path;
        match self.half {
            Some(half) => format!("(({})DEVCOPY_{half}({whole}{path}))", c_type(self.scalar)),
            None => format!("{whole}{path}"),
        }
    }

    /// A C statement that gives the scalar within `whole` the `value`.
    pub fn write(&self, whole: &str, value: &str) -> String {
        let path = &self.path;
        match self.half {
            Some(half) => format!("DEVCOPY_SET_{half}({whole}{path}, {value});"),
            None => format!("{whole}{path} = {value};"),
        }
    }
}

/// The condition that an enum holds one variant.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Guard {
    /// The position of the enum's tag among the leaves of the whole.
    pub position: usize,
    /// The leaf that the tag was bound to.
    pub tag: Leaf,
    /// The constant that the tag equals.
    pub expected: Leaf,
    /// Whether any variant of the enum holds a view.
    pub has_views: bool,
}

/// Builds the symbol of a `T` from the leaves that `make_leaf` returns for the site of each scalar.
pub(super) fn bind<T: Trace>(make_leaf: impl Fn(Site) -> Leaf) -> Sym<T> {
    T::bind(&Place {
        path: String::new(),
        offset: 0,
        layout: T::LAYOUT,
        guards: Vec::new(),
        make_leaf: &make_leaf,
        leaf_count: &Cell::new(0),
        tag: Cell::new(None),
        members: OnceCell::new(),
        variant_names: OnceCell::new(),
    })
}

/// The location of a value within the functor or within an element.
///
/// Only [`Trace::bind`] is ever given a `Place`.
pub struct Place<'a> {
    path: String,
    offset: usize,
    layout: &'static Layout,
    guards: Vec<Guard>,
    make_leaf: &'a dyn Fn(Site) -> Leaf,
    /// The number of leaves that have been made for the whole.
    leaf_count: &'a Cell<usize>,
    /// The position and the leaf of the tag, once it is bound.
    tag: Cell<Option<(usize, Leaf)>>,
    /// Each field and its C name, by its Rust name. They are worked out together on first use.
    members: OnceCell<HashMap<&'static str, (Field, String)>>,
    /// The C name of each variant, likewise.
    variant_names: OnceCell<Vec<String>>,
}

impl Place<'_> {
    /// Binds the field that Rust calls `name`.
    pub fn field<T: Trace>(&self, name: &str) -> Sym<T> {
        let members = self.members.get_or_init(|| {
            let Kind::Struct { fields, .. } = self.layout.kind else {
                unreachable!("only structs, tuples and variants bind fields")
            };
            by_name(fields, names::members(self.layout, fields))
        });
        let member = members
            .get(name)
            .filter(|(field, _)| field.layout.identity.id() == Identity::of::<T>().id());
        let Some((field, c_name)) = member else {
            recorder::fail(format!("the field `{name}` is not sent as declared"));
            return self.part::<T>("", 0);
        };
        match self.layout.kind {
            Kind::Struct {
                role: Role::Transparent,
                ..
            } => self.part::<T>("", field.offset),
            _ => self.part::<T>(&format!(".{c_name}"), field.offset),
        }
    }

    /// Binds element `index` of an array, or lane `index` of a vector.
    pub(super) fn element<T: Trace>(&self, index: usize) -> Sym<T> {
        let suffix = match self.layout.kind {
            Kind::Vector { lanes, .. } => {
                let lane = names::lanes(lanes).nth(index);
                format!(".{}", lane.expect("the vector has this lane"))
            }
            _ => format!("[{index}]"),
        };
        self.part::<T>(&suffix, index * size_of::<T>())
    }

    /// The place of the fields of variant `index`. The enum's tag must have been bound.
    pub fn variant(&self, index: usize) -> Self {
        let Kind::Enum {
            name,
            payload,
            variants,
            ..
        } = self.layout.kind
        else {
            unreachable!("only enums bind variants")
        };
        let c_names = self.variant_names.get_or_init(|| {
            let enum_name = names::instantiation(self.layout, &name);
            names::variants(self.layout, &enum_name, variants)
        });
        let variant = &variants[index];
        let members = by_name(variant.fields, names::variant_members(self.layout, variant));
        let guarded = self.where_tag_is(variant.tag as u64);
        Self {
            members: members.into(),
            ..guarded.inner(&format!(".{}", c_names[index]), payload, self.layout)
        }
    }

    /// The same place, for scalars that are present only if the bound tag has the bits `expected`.
    pub(super) fn where_tag_is(&self, expected: u64) -> Self {
        let (position, tag) = self.tag.get().expect("the tag is bound first");
        let mut place = self.inner("", 0, self.layout);
        place.guards.push(Guard {
            position,
            tag,
            expected: Leaf::constant(tag.scalar, expected),
            has_views: self.layout.holds.pointers,
        });
        place
    }

    /// Makes the leaf for the tag of an enum, or for an integer that is its own tag.
    pub(super) fn tag(&self, scalar: Scalar, make_valid: fn(Leaf) -> Leaf) -> Leaf {
        let (suffix, stored) = match self.layout.scalar_or_tag() {
            Some(stored) => ("", stored),
            None => (".tag", self.layout.as_enum().0),
        };
        let position = self.leaf_count.get();
        let leaf = self.make(Site {
            scalar,
            make_valid,
            ..self.site(suffix, stored)
        });
        self.tag.set(Some((position, leaf)));
        leaf
    }

    /// Makes the leaf for the scalar that `suffix` leads to from this place.
    pub(super) fn leaf(&self, suffix: &str, scalar: Scalar) -> Leaf {
        self.make(self.site(suffix, scalar))
    }

    /// Makes the leaf for the scalar at this place, whose type does not allow all bits.
    pub(super) fn checked_leaf(&self, scalar: Scalar, make_valid: fn(Leaf) -> Leaf) -> Leaf {
        self.make(Site {
            make_valid,
            ..self.site("", scalar)
        })
    }

    /// Makes the leaves for the low and the high half of the 128-bit integer at this place.
    pub(super) fn halves(&self, high: Scalar) -> [Leaf; 2] {
        let low_offset = if cfg!(target_endian = "big") { 8 } else { 0 };
        let halves = [
            ("LOW", low_offset, Scalar::U64),
            ("HIGH", 8 - low_offset, high),
        ];
        halves.map(|(half, offset, scalar)| {
            self.make(Site {
                half: Some(half),
                ..self.inner("", offset, self.layout).site("", scalar)
            })
        })
    }

    /// Binds the part that `suffix`, such as `.key` or `[2]`, leads to from this place.
    fn part<T: Trace>(&self, suffix: &str, offset: usize) -> Sym<T> {
        T::bind(&self.inner(suffix, offset, T::LAYOUT))
    }

    fn inner(&self, suffix: &str, offset: usize, layout: &'static Layout) -> Self {
        Self {
            path: format!("{}{suffix}", self.path),
            offset: self.offset + offset,
            layout,
            guards: self.guards.clone(),
            make_leaf: self.make_leaf,
            leaf_count: self.leaf_count,
            tag: Cell::new(None),
            members: OnceCell::new(),
            variant_names: OnceCell::new(),
        }
    }

    /// The site of a scalar that is the member `suffix` of a view, or else lies at the start of
    /// this place.
    fn site(&self, suffix: &str, scalar: Scalar) -> Site {
        let member = match (self.layout.peeled().kind, suffix.strip_prefix('.')) {
            (Kind::Struct { fields, .. }, Some(name)) => {
                fields.iter().find(|field| field.name == name)
            }
            _ => None,
        };
        let offset = self.offset + member.map_or(0, |field| field.offset);
        Site {
            path: format!("{}{suffix}", self.path),
            half: None,
            bytes: offset..offset + scalar.size(),
            scalar,
            is_pointer: member.is_some_and(|field| field.layout.holds.pointers),
            guards: self.guards.clone(),
            make_valid: std::convert::identity,
        }
    }

    fn make(&self, site: Site) -> Leaf {
        self.leaf_count.update(|count| count + 1);
        (self.make_leaf)(site)
    }
}

fn by_name(fields: &[Field], c_names: Vec<String>) -> HashMap<&'static str, (Field, String)> {
    std::iter::zip(fields, c_names)
        .map(|(&field, c_name)| (field.name, (field, c_name)))
        .collect()
}

impl fmt::Debug for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Place")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

//! Chooses the Rust type for a C type.

use devcopy::__import::{Shape, Space, TypeIndex};

use super::{Form, Lower};
use crate::built_in::BuiltIn;
use crate::hints::{Hint, Place};
use crate::model::{Body, Facts, Field, Item, ItemId, Label, Ty};
use crate::names::wishes;

/// The parameter, member or variable whose type is being chosen.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub place: Place<'a>,
    /// The words that name the kernel or the struct. A type without a name is called after them.
    pub owner: &'a str,
    /// Whether a pointer has been passed on the way here. Only then may the type be one whose
    /// definition is still being read.
    pub is_behind_pointer: bool,
}

impl<'a> Lower<'a> {
    /// The type at `index`. Notes in `label` if a pointer is assumed to be `const`.
    pub(super) fn ty(&mut self, index: TypeIndex, site: Site<'_>, label: &mut Label) -> Ty {
        if let Some(path) = self.existing_path(index) {
            return match BuiltIn::in_rust(path) {
                Some(number) => Ty::BuiltIn(number),
                None => self.defined(index, Form::Existing, site),
            };
        }
        let c_type = &self.c.types[index];
        match (c_type.name.as_str(), &c_type.shape) {
            ("size_t" | "std::size_t" | "uintptr_t", _) if self.is_u64(index) => {
                Ty::BuiltIn(BuiltIn::number("usize"))
            }
            (_, &Shape::Alias(inner)) => self.ty(inner, site, label),
            _ => self.imported(index, site, label),
        }
    }

    fn is_u64(&self, index: TypeIndex) -> bool {
        BuiltIn::in_c(self.c.dialect, self.c.types.resolved(index)) == BuiltIn::in_rust("u64")
    }

    /// The type at `index`, which is no alias, whether or not the user has a Rust type for it.
    fn imported(&mut self, index: TypeIndex, site: Site<'_>, label: &mut Label) -> Ty {
        let c_type = &self.c.types[index];
        if let Some(built_in) = BuiltIn::in_c(self.c.dialect, c_type) {
            return Ty::BuiltIn(built_in);
        }
        match c_type.shape {
            Shape::Array { element, len } => {
                Ty::Array(self.element(element, site, label).into(), len)
            }
            Shape::Pointer {
                target,
                space: Space::Global,
                ..
            } => {
                let site = Site {
                    is_behind_pointer: true,
                    ..site
                };
                Ty::Pointer {
                    is_writable: !self.is_read_only(target, site.place, label),
                    target: self.target(target, site, label).into(),
                }
            }
            Shape::Pointer { .. } => {
                self.opaque(index, site, "it points outside the device's global memory")
            }
            Shape::Record(_) if c_type.size == 0 => {
                self.unsupported(index, site, "which has no bytes".into())
            }
            Shape::Record(_) => self.defined(index, Form::Imported, site),
            Shape::Enum(Some(ref constants)) if !constants.is_empty() => {
                self.defined(index, Form::Imported, site)
            }
            Shape::Enum(_) => match BuiltIn::integer(c_type.size, false) {
                Some(integer) => Ty::BuiltIn(integer),
                None => self.opaque(index, site, "Rust has no such integer"),
            },
            // The other built-in types of OpenCL are handles, such as queues and events.
            Shape::BuiltIn(_) if !self.c.types.is_cpp() => {
                self.unsupported(index, site, "which devcopy cannot pass".into())
            }
            _ => self.opaque(index, site, "Rust has no such type"),
        }
    }

    /// The type that a pointer to `index` points to in Rust.
    pub(super) fn target(&mut self, index: TypeIndex, site: Site<'_>, label: &mut Label) -> Ty {
        let types = &self.c.types;
        let byte = Ty::BuiltIn(BuiltIn::number("u8"));
        let c_type = types.resolved(index);
        let is_known = BuiltIn::in_c(self.c.dialect, c_type).is_some();
        match c_type.shape {
            _ if is_known || self.existing_path(index).is_some() => self.ty(index, site, label),
            Shape::Void => match self.hints.for_place(Hint::Element, site.place) {
                Some(stated) => self.stated_element(stated, index, site),
                None => byte,
            },
            Shape::Incomplete => byte,
            // Only device code can construct such a class.
            Shape::Record(_) if self.has_virtual_table(index) => byte,
            _ => self.element(index, site, label),
        }
    }

    /// The type at `index`, as an element of an array or a buffer. An empty class takes a byte
    /// there, which a unit struct does not.
    fn element(&mut self, index: TypeIndex, site: Site<'_>, label: &mut Label) -> Ty {
        let types = &self.c.types;
        if types.is_empty_class(index) && self.existing_path(index).is_none() {
            return self.opaque(types.resolve(index), site, "it is an empty class");
        }
        self.ty(index, site, label)
    }

    /// The type that the user calls `stated`, in the place of the `void` at `index`.
    fn stated_element(&mut self, stated: &str, index: TypeIndex, site: Site<'_>) -> Ty {
        if let Some(number) = BuiltIn::in_rust(stated) {
            return Ty::BuiltIn(number);
        }
        match self.c.elements.get(stated) {
            Some(&element) => self.ty(element, site, &mut Label::default()),
            None => {
                let reason = format!("whose stated type `{stated}` the source does not define");
                self.unsupported(index, site, reason)
            }
        }
    }

    /// Whether nothing writes through a pointer to `target`, as C or the user says.
    pub(super) fn is_read_only(
        &self,
        target: TypeIndex,
        place: Place<'_>,
        label: &mut Label,
    ) -> bool {
        let is_stated = self.hints.for_place(Hint::ReadOnly, place).is_some();
        let is_const = self.c.types.is_const(target);
        label.is_assumed_const |= is_stated && !is_const;
        is_stated || is_const
    }

    /// The path of the Rust type that the user has given for the type or the typedef at `index`.
    fn existing_path(&self, index: TypeIndex) -> Option<&'a str> {
        let spellings = || self.c.hint_names(index);
        let is_possible = self.hints.has(Hint::RustType);
        is_possible.then(|| self.hints.for_names(Hint::RustType, &spellings()))?
    }

    /// The item for a type that has a definition to read. Behind a pointer, that is left for later.
    fn defined(&mut self, index: TypeIndex, form: Form, site: Site<'_>) -> Ty {
        let id = self.item(index, form, site, |lower, id| {
            lower.unfinished.insert(id, index);
            lower.queue.push(id);
        });
        if !site.is_behind_pointer {
            self.finish(id);
        }
        Ty::Item(id)
    }

    /// Gives the item `id` its body, unless it has one.
    pub(super) fn finish(&mut self, id: ItemId) {
        let Some(index) = self.unfinished.remove(&id) else {
            return;
        };
        let wish = self.items[id].wishes[0].clone();
        let is_existing = self.ids.get(&(index, Form::Existing)) == Some(&id);
        let (body, facts) = match (self.existing_path(index), &self.c.types[index].shape) {
            (Some(path), _) if is_existing => self.existing_body(index, path, &wish),
            (_, Shape::Enum(Some(constants))) => self.enumeration(index, constants),
            _ => self.record(index, &wish),
        };
        self.items.0[id].body = body;
        self.items.0[id].facts = facts;
    }

    fn existing_body(&mut self, index: TypeIndex, path: &str, wish: &str) -> (Body, Facts) {
        let site = Site {
            place: Place {
                owners: &[],
                name: "",
            },
            owner: wish,
            is_behind_pointer: false,
        };
        let like = self.imported(self.c.types.resolve(index), site, &mut Label::default());
        let borrows = path.contains("'a");
        let facts = Facts {
            borrows,
            is_any_bytes: false,
            has_copy: !borrows,
            has_default: false,
            has_eq: false,
            has_unpack: !borrows,
            ..self.items.facts(&like)
        };
        let path = path.into();
        (Body::Existing { path, like }, facts)
    }

    /// The type at `index` as bytes.
    pub(super) fn opaque(&mut self, index: TypeIndex, site: Site<'_>, reason: &str) -> Ty {
        Ty::Item(self.item(index, Form::Opaque, site, |lower, id| {
            let (body, facts) = lower.opaque_body(index, reason, Vec::new());
            lower.items.0[id].body = body;
            lower.items.0[id].facts = facts;
        }))
    }

    pub(super) fn opaque_body(
        &self,
        index: TypeIndex,
        reason: &str,
        accessors: Vec<Field>,
    ) -> (Body, Facts) {
        let size = self.c.types[index].size;
        let align = self
            .alignment(index)
            .filter(|&it| size > 0 && size.is_multiple_of(it));
        let Some((align, element)) = align.and_then(|it| Some((it, BuiltIn::of_alignment(it)?)))
        else {
            let reason = match self.alignment(index) {
                Some(align) if size > 0 => {
                    format!("whose {size} bytes Rust cannot pass with an alignment of {align}")
                }
                _ => "which devcopy cannot pass".into(),
            };
            return (Body::Unsupported(reason), Facts::plain(size, 1));
        };
        let storage = Ty::Array(Ty::BuiltIn(element).into(), size / align);
        let body = Body::Opaque {
            reason: reason.into(),
            storage: storage.clone(),
            accessors,
        };
        (body, self.items.facts(&storage))
    }

    /// The alignment of the type at `index`, which is no alias and no array.
    fn alignment(&self, index: TypeIndex) -> Option<usize> {
        let c_type = &self.c.types[index];
        match (BuiltIn::in_c(self.c.dialect, c_type), &c_type.shape) {
            (Some(built_in), _) => Some(built_in.layout.align()),
            (_, Shape::Record(_)) => c_type.align,
            _ => Some(c_type.size).filter(|size| size.is_power_of_two()),
        }
    }

    fn unsupported(&mut self, index: TypeIndex, site: Site<'_>, reason: String) -> Ty {
        let item = self.new_item(index, site, Body::Unsupported(reason));
        self.items.0.push(item);
        Ty::Item(self.items.0.len() - 1)
    }

    /// The item for this `form` of the type at `index`. `on_new` is called if there was none.
    fn item(
        &mut self,
        index: TypeIndex,
        form: Form,
        site: Site<'_>,
        on_new: impl FnOnce(&mut Self, ItemId),
    ) -> ItemId {
        if let Some(&id) = self.ids.get(&(index, form)) {
            return id;
        }
        let id = self.items.0.len();
        let mut item = self.new_item(index, site, Body::Pending);
        if form == Form::Opaque {
            item.wishes.insert(0, format!("opaque {}", item.wishes[0]));
        }
        self.items.0.push(item);
        self.ids.insert((index, form), id);
        on_new(self, id);
        id
    }

    pub(super) fn new_item(&self, index: TypeIndex, site: Site<'_>, body: Body) -> Item {
        let c_name = self.c.name_of(index);
        let short = ["_t", "_s", "_e"]
            .iter()
            .find_map(|it| c_name.strip_suffix(it));
        let wishes = match c_name {
            "" => vec![format!("{} {}", site.owner, site.place.name)],
            _ => short.into_iter().chain([c_name]).flat_map(wishes).collect(),
        };
        Item {
            name: String::new(),
            wishes,
            c_type: self.c.spelling_of(index),
            facts: Facts::plain(self.c.types[index].size, 1),
            body,
        }
    }
}

//! Makes one item for each C type that needs a definition in Rust.

use devcopy::__import::{Shape, TypeIndex};

use super::types::Site;
use super::{Form, Lower};
use crate::built_in::BuiltIn;
use crate::model::{Body, Facts, Field, Item, ItemId, Label, Ty};
use crate::names::wishes;

impl Lower<'_> {
    /// The item for a type that has a definition to read. Behind a pointer, that is left for later.
    pub(super) fn defined(&mut self, index: TypeIndex, form: Form, site: Site<'_>) -> Ty {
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
        let site = Site::without_place(wish);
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

    pub(super) fn unsupported(&mut self, index: TypeIndex, site: Site<'_>, reason: String) -> Ty {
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

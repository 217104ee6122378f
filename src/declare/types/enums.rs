//! Declares a Rust enum as a tagged union, with a named constant for each variant.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::body::Body;
use crate::declare::names::{self, Scope};
use crate::layout::{Kind, Layout, Scalar, TypeKey, Variant};

/// The C constant for one variant, such as `Shape_Circle`.
pub(super) struct Constant {
    pub name: String,
    value: i128,
}

/// Names the constants of each enum among `types`. No list in the result is empty.
///
/// The constants of a generic enum start with its bare name, as in `DeviceOption_Some`. They are
/// declared once, with the first instantiation.
pub(super) fn name_constants(
    types: &[&'static Layout],
    type_names: &BTreeMap<TypeKey, String>,
    scope: &mut Scope,
) -> BTreeMap<TypeKey, Vec<Constant>> {
    let mut constants = BTreeMap::<_, Vec<_>>::new();
    let mut declared = BTreeSet::new();
    for layout in types {
        let Kind::Enum { name, variants, .. } = layout.kind else {
            continue;
        };
        let id = layout.identity.id();
        let prefix = match name.params {
            [] => &type_names[&id],
            _ => names::base(layout, &name),
        };
        let prefix = prefix.trim_end_matches('_');
        for variant in variants {
            let wanted = names::identifier(&format!("{prefix}_{}", variant.name));
            if declared.insert((wanted.clone(), variant.tag)) {
                constants.entry(id).or_default().push(Constant {
                    name: scope.take(wanted),
                    value: variant.tag,
                });
            }
        }
    }
    constants
}

/// Declares `constants`, which all fit one integer type, as an anonymous C enum.
pub(super) fn declare_constants(constants: &[Constant]) -> String {
    let mut text = String::from("enum {\n");
    for Constant { name, value } in constants {
        text += &match i64::try_from(*value) {
            // C negates a positive literal, and 2^63 does not fit a signed type.
            Ok(i64::MIN) => format!("    {name} = {} - 1,\n", i64::MIN + 1),
            Ok(_) => format!("    {name} = {value},\n"),
            Err(_) => format!("    {name} = {value}u,\n"),
        };
    }
    text + "};\n"
}

impl Body<'_> {
    /// Declares the member `tag`, and an anonymous union with a struct for each variant.
    ///
    /// `payload` is the offset of the union. If it is 0, the tag is inside the union, and each
    /// variant's struct starts with a copy of the tag.
    pub(super) fn tagged_union(&mut self, tag: Scalar, payload: usize, variants: &[Variant]) {
        let owner = self.owner;
        let tag_type = self.declarations.dialect.scalar(tag);
        let tag_member = format!("{tag_type} tag;");
        self.assert_place("tag", 0, tag.size());
        self.assert_type("tag", tag_type);
        if !variants.iter().any(has_bytes) {
            return self.line(&tag_member);
        }
        if payload == 0 {
            self.open("union");
            self.line(&tag_member);
        } else {
            self.line(&tag_member);
            self.open("union");
        }
        let c_names = names::variants(owner, self.declarations.name(owner), variants);
        for (variant, c_name) in variants.iter().zip(c_names) {
            if !has_bytes(variant) {
                continue;
            }
            self.open("struct");
            if payload == 0 {
                self.line(&format!("{tag_type} devcopy_tag;"));
            }
            let members = names::variant_members(owner, variant);
            self.fields(variant.fields, members, &format!("{c_name}."), payload);
            self.close(Some(&c_name));
        }
        if let Some(align) = align_from_empty_field(owner) {
            self.aligned_member("char devcopy_align", align);
        }
        self.close(None);
    }
}

fn has_bytes(variant: &Variant) -> bool {
    variant.fields.iter().any(|field| field.layout.size > 0)
}

/// The alignment of an enum's union, if only an empty field asks for that much.
///
/// An empty field has no member in C, so the union then needs an extra member to align it.
fn align_from_empty_field(layout: &Layout) -> Option<usize> {
    let max_align = |is_empty: bool| {
        let fields = layout.fields().map(|field| field.layout);
        let chosen = fields.filter(|field| (field.size == 0) == is_empty);
        chosen.map(|field| field.align).max().unwrap_or(1)
    };
    let of_empty = max_align(true);
    let of_others = max_align(false);
    (of_empty > of_others).then_some(of_empty)
}

//! Prints the structs, unions and enums of C.

use heck::ToSnakeCase;
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::{Printer, doc, ident, number, space_methods, unparse, unparse_item};
use crate::built_in::BuiltIn;
use crate::model::{Body, Facts, Field, Item, ItemId, Repr, Ty, Variant};

impl Printer<'_> {
    /// The definition of the item `id`, and then its `impl`s.
    pub(super) fn item(&self, id: ItemId) -> Vec<String> {
        let item = &self.module.items[id];
        let parts = match &item.body {
            Body::Struct { fields, repr } => self.structure(item, fields, *repr),
            Body::Union { fields, repr, .. } => self.union(item, fields, *repr),
            Body::Enum { tag, variants } => self.enumeration(item, *tag, variants),
            Body::Opaque {
                storage, reason, ..
            } => self.opaque(item, storage, reason),
            Body::Existing { path, .. } => return Vec::from_iter(existing(item, path)),
            Body::Pending | Body::Unsupported(_) => unreachable!("no kernel uses such an item"),
        };
        let parts = parts.into_iter().chain(self.accessors(item));
        parts
            .map(|part| space_methods(&unparse_item(part)))
            .collect()
    }

    fn structure(&self, item: &Item, fields: &[Field], repr: Repr) -> Vec<TokenStream> {
        let derives_default = fields.iter().all(|field| field.ty.has_short_arrays());
        let head = self.head(item, derives_default);
        let repr = repr_attribute(repr);
        let name = ident(&item.name);
        if fields.is_empty() {
            return vec![quote!(#head #repr pub struct #name;)];
        }
        let lifetime = item.facts.borrows.then(|| quote!(<'a>));
        let declared = self.fields(fields);
        let mut parts = vec![quote!(#head #repr pub struct #name #lifetime { #declared })];
        if item.facts.has_default && !derives_default {
            parts.push(default_impl(item, &default_fields(fields)));
        }
        parts
    }

    fn union(&self, item: &Item, fields: &[Field], repr: Repr) -> Vec<TokenStream> {
        let head = self.head(item, false);
        let repr = repr_attribute(repr);
        let name = ident(&item.name);
        let declared = self.fields(fields);
        let title = &item.name;
        let debug = quote! {
            impl std::fmt::Debug for #name {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    f.debug_struct(#title).finish_non_exhaustive()
                }
            }
        };
        let default = default_impl(item, &default_fields(&fields[..1]));
        vec![
            quote!(#head #repr pub union #name { #declared }),
            debug,
            default,
        ]
    }

    fn enumeration(&self, item: &Item, tag: BuiltIn, variants: &[Variant]) -> Vec<TokenStream> {
        let (distinct, synonyms): (Vec<_>, Vec<_>) =
            variants.iter().partition(|it| it.same_as.is_none());
        let default = distinct.iter().position(|it| it.value == 0).unwrap_or(0);
        let declared = distinct.iter().enumerate().map(|(position, variant)| {
            let doc = doc([format!("`{}`", variant.c_name)]);
            let default = (position == default).then(|| quote!(#[default]));
            let c_name = variant.stated_name().into_iter();
            let name = ident(&variant.name);
            let value = Literal::i128_unsuffixed(variant.value);
            quote!(#doc #default #(#[device_copy(c_name = #c_name)])* #name = #value,)
        });
        let head = self.head(item, true);
        let repeats = repeats_words(&item.name, &distinct);
        let allow = repeats.then(|| quote!(#[allow(clippy::enum_variant_names)]));
        let tag = ident(tag.name);
        let name = ident(&item.name);
        let mut parts = vec![quote!(#head #[repr(#tag)] #allow pub enum #name { #(#declared)* })];
        if !synonyms.is_empty() {
            let constants = synonyms.iter().map(|variant| {
                let doc = doc([format!("`{}`", variant.c_name)]);
                let constant = ident(&variant.name);
                let same = variant.same_as.as_deref().map(ident);
                quote!(#doc pub const #constant: Self = Self::#same;)
            });
            parts.push(quote!(#[allow(dead_code)] impl #name { #(#constants)* }));
        }
        parts
    }

    fn opaque(&self, item: &Item, storage: &Ty, reason: &str) -> Vec<TokenStream> {
        let derives_default = storage.has_short_arrays();
        let doc = doc([
            format!("The bytes of `{}`.", item.c_type),
            String::new(),
            format!("Only its size and its alignment are checked, because {reason}."),
        ]);
        let derives = self.derives(item, derives_default);
        let name = ident(&item.name);
        let field = self.ty(storage);
        let mut parts = vec![quote! {
            #doc #derives #[repr(transparent)]
            pub struct #name(#[device_copy(opaque)] pub #field);
        }];
        if !derives_default {
            let zeros = default_of(storage);
            parts.push(default_impl(item, &quote!(Self(#zeros))));
        }
        parts
    }

    /// The methods that copy members out of the item's bytes and into them, if it has any.
    fn accessors(&self, item: &Item) -> Option<TokenStream> {
        let methods = item.body.accessors().iter().map(|field| {
            let declaration = &field.label.doc[0];
            let get_doc = doc([format!(
                "Reads {declaration}, unless its bytes are no such value."
            )]);
            let set_doc = doc([format!("Writes {declaration}.")]);
            let get = format_ident!("get_{}", field.label.name.trim_start_matches('_'));
            let set = format_ident!("set_{}", field.label.name.trim_start_matches('_'));
            let ty = self.ty(&field.ty);
            let start = number(field.offset);
            let end = number(field.offset + self.module.items.facts(&field.ty).size);
            quote! {
                #get_doc
                pub fn #get(&self) -> std::result::Result<#ty, devcopy::UnpackError> {
                    let mut block = devcopy::ArgBlock::new();
                    devcopy::unpack(&block.pack(self).as_bytes()[#start..#end])
                }

                #set_doc
                pub fn #set(&mut self, value: #ty) {
                    let mut block = devcopy::ArgBlock::new();
                    let mut bytes = block.pack(self).as_bytes().to_vec();
                    bytes[#start..#end].copy_from_slice(block.pack(&value).as_bytes());
                    *self = devcopy::unpack(&bytes).expect("any bytes are valid");
                }
            }
        });
        let name = ident(&item.name);
        (methods.len() > 0)
            .then(|| quote!(#[allow(dead_code)] #[rustfmt::skip] impl #name { #(#methods)* }))
    }

    fn fields(&self, fields: &[Field]) -> TokenStream {
        let fields = fields
            .iter()
            .map(|it| self.field(&it.label, it.is_ignored, &self.ty(&it.ty)));
        quote!(#(#fields,)*)
    }

    /// The documentation and the derives.
    fn head(&self, item: &Item, derives_default: bool) -> TokenStream {
        let doc = doc([format!("`{}`", item.c_type)]);
        let derives = self.derives(item, derives_default);
        quote!(#doc #derives)
    }

    fn derives(&self, item: &Item, derives_default: bool) -> TokenStream {
        let facts = item.facts;
        let is_enum = matches!(item.body, Body::Enum { .. });
        let standard = [
            ("Clone", facts.has_copy),
            ("Copy", facts.has_copy),
            ("Debug", !matches!(item.body, Body::Union { .. })),
            ("Default", facts.has_default && derives_default),
            ("PartialEq", facts.has_eq),
            ("Eq", is_enum),
            ("Hash", is_enum),
        ];
        let standard = standard.iter().filter(|it| it.1).map(|it| ident(it.0));
        let device_copy = self.import("DeviceCopy");
        let unpack = facts.has_unpack.then(|| self.import("Unpack"));
        let names = Vec::from_iter(standard.chain([device_copy]).chain(unpack));
        let is_new = |path: &&syn::Path| !names.iter().any(|name| path.is_ident(name));
        let further = self
            .derives
            .iter()
            .filter(|_| !facts.borrows)
            .filter(is_new);
        quote!(#[derive(#(#names),* #(, #further)*)])
    }
}

/// An assertion that the user's type at `path` has the extent of the C type. A load does not see a
/// type that only methods use.
fn existing(item: &Item, path: &str) -> Option<String> {
    let ty: TokenStream = path.replace("'a", "'static").parse().ok()?;
    let Facts { size, align, .. } = item.facts;
    let (size, align) = (number(size), number(align));
    let doc = doc([format!(
        "The type for `{}` must have its size and its alignment.",
        item.c_type
    )]);
    let assertions = quote! {
        #doc
        #[rustfmt::skip]
        const _: () = {
            let has_size = size_of::<#ty>() == #size;
            let has_alignment = align_of::<#ty>() == #align;
            assert!(has_size && has_alignment);
        };
    };
    (item.facts.size > 0).then(|| unparse(assertions))
}

fn repr_attribute(repr: Repr) -> TokenStream {
    match repr {
        Repr::Natural => quote!(#[repr(C)]),
        Repr::Packed(1) => quote!(#[repr(C, packed)]),
        Repr::Packed(bytes) | Repr::Align(bytes) => {
            let word = ident(if matches!(repr, Repr::Align(_)) {
                "align"
            } else {
                "packed"
            });
            let bytes = number(bytes);
            quote!(#[repr(C, #word(#bytes))])
        }
    }
}

fn default_impl(item: &Item, value: &TokenStream) -> TokenStream {
    let name = ident(&item.name);
    let lifetime = item.facts.borrows.then(|| quote!(<'_>));
    quote!(#[rustfmt::skip] impl Default for #name #lifetime { fn default() -> Self { #value } })
}

fn default_fields(fields: &[Field]) -> TokenStream {
    let names = fields.iter().map(|field| ident(&field.label.name));
    let values = fields.iter().map(|field| default_of(&field.ty));
    quote!(Self { #(#names: #values),* })
}

/// An expression for the default value of `ty`. A long array has no `Default` of its own.
fn default_of(ty: &Ty) -> TokenStream {
    match ty {
        Ty::Array(element, _) if !ty.has_short_arrays() => {
            let element = default_of(element);
            quote!(std::array::from_fn(|_| #element))
        }
        _ => quote!(Default::default()),
    }
}

/// Whether clippy could find that the `variants` repeat a word, or the name of their enum.
fn repeats_words(enum_name: &str, variants: &[&Variant]) -> bool {
    let names = Vec::from_iter(variants.iter().map(|it| it.name.to_snake_case()));
    let share = |word_of: fn(&str) -> Option<&str>| {
        names.len() > 2 && names.iter().all(|name| word_of(name) == word_of(&names[0]))
    };
    share(|name| name.split('_').next())
        || share(|name| name.rsplit('_').next())
        || variants.iter().any(|it| it.name.contains(enum_name))
}

//! Parses the derive's input into a model that keeps spans.

use proc_macro2::TokenStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Error, Member, Meta, Path, Result, Token, Type, parse_quote};

pub struct Struct<'a> {
    pub input: &'a DeriveInput,
    /// The path of the `devcopy` crate.
    pub krate: Path,
    pub reprs: Vec<Meta>,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub attrs: &'a [Attribute],
    pub member: Member,
    pub ty: &'a Type,
    pub ignored: bool,
}

impl<'a> Struct<'a> {
    pub fn parse(input: &'a DeriveInput) -> Result<Self> {
        let Data::Struct(data) = &input.data else {
            return Err(Error::new_spanned(&input.ident, "`DeviceCopy` can be derived only for a struct"));
        };
        let mut reprs = Vec::new();
        for attr in named(&input.attrs, "repr") {
            reprs.extend(attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
        }
        let fields = data.fields.iter().zip(data.fields.members()).map(|(field, member)| Field {
            attrs: &field.attrs,
            member,
            ty: &field.ty,
            ignored: named(&field.attrs, "device_ignore").next().is_some(),
        });
        Ok(Self { input, krate: crate_path(&input.attrs)?, reprs, fields: fields.collect() })
    }

    pub fn has_repr(&self, name: &str) -> bool {
        self.reprs.iter().any(|repr| repr.path().is_ident(name))
    }
}

pub fn named<'a>(attrs: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a Attribute> {
    attrs.iter().filter(move |attr| attr.path().is_ident(name))
}

/// Whether any identifier in `tokens` is one that `wanted` accepts.
pub fn mentions(tokens: TokenStream, wanted: &impl Fn(&syn::Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        proc_macro2::TokenTree::Ident(ident) => wanted(&ident),
        proc_macro2::TokenTree::Group(group) => mentions(group.stream(), wanted),
        _ => false,
    })
}

fn crate_path(attrs: &[Attribute]) -> Result<Path> {
    let mut path = parse_quote!(::devcopy);
    for attr in named(attrs, "device_copy") {
        attr.parse_nested_meta(|meta| {
            if !meta.path.is_ident("crate") {
                return Err(meta.error("unknown option; expected `crate = path`"));
            }
            path = meta.value()?.parse()?;
            Ok(())
        })?;
    }
    Ok(path)
}

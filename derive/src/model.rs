//! Parses the derives' input into a model that keeps spans.

use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Data, DeriveInput, Expr, Ident, LitStr, Member, Meta, Path, Result, Token, Type,
    WherePredicate, parenthesized, parse_quote,
};

/// The most fields that one emitted function handles. Compile time grows with the square of this.
pub const CHUNK: usize = 64;

pub struct Model<'a> {
    pub input: &'a DeriveInput,
    /// The path of the `devcopy` crate.
    pub krate: Path,
    pub c_name: Option<LitStr>,
    /// Bounds that the user gave in place of the inferred ones.
    pub bounds: Option<Punctuated<WherePredicate, Token![,]>>,
    pub reprs: Vec<Meta>,
    /// A struct or union has one, without a name.
    pub variants: Vec<Variant<'a>>,
}

#[derive(Default)]
pub struct Variant<'a> {
    pub attrs: &'a [Attribute],
    pub ident: Option<&'a Ident>,
    pub c_name: Option<LitStr>,
    pub discriminant: Option<&'a Expr>,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub attrs: &'a [Attribute],
    pub member: Member,
    /// Its number among the fields of all variants.
    pub index: usize,
    /// `field`, or `Variant.field`.
    pub path: String,
    pub c_name: Option<LitStr>,
    pub ty: &'a Type,
    pub ignored: bool,
}

impl<'a> Model<'a> {
    pub fn parse(input: &'a DeriveInput) -> Result<Self> {
        let krate = parse_quote!(::devcopy);
        let reprs = Vec::new();
        let variants = Vec::new();
        let mut model = Self {
            input,
            krate,
            c_name: None,
            bounds: None,
            reprs,
            variants,
        };
        model.parse_attributes()?;
        match &input.data {
            Data::Struct(data) => model.add(Variant::default(), &data.fields)?,
            Data::Union(data) => model.add(Variant::default(), &data.fields.named)?,
            Data::Enum(data) => {
                for syn::Variant {
                    attrs,
                    ident,
                    fields,
                    discriminant,
                    ..
                } in &data.variants
                {
                    let c_name = c_name(attrs)?;
                    let discriminant = discriminant.as_ref().map(|(_, value)| value);
                    model.add(
                        Variant {
                            attrs,
                            ident: Some(ident),
                            c_name,
                            discriminant,
                            fields: Vec::new(),
                        },
                        fields,
                    )?;
                }
            }
        }
        Ok(model)
    }

    fn parse_attributes(&mut self) -> Result<()> {
        for attr in named(&self.input.attrs, "repr") {
            self.reprs
                .extend(attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
        }
        for attr in named(&self.input.attrs, "device_copy") {
            attr.parse_nested_meta(|meta| {
                if meta.path.is_ident("crate") {
                    self.krate = meta.value()?.parse()?;
                } else if meta.path.is_ident("c_name") {
                    self.c_name = Some(meta.value()?.parse()?);
                } else if meta.path.is_ident("bound") {
                    let bounds;
                    parenthesized!(bounds in meta.input);
                    self.bounds = Some(Punctuated::parse_terminated(&bounds)?);
                } else {
                    return Err(meta.error(
                        "unknown option: expected `c_name = \"..\"`, `bound(..)` or `crate = path`",
                    ));
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        mut variant: Variant<'a>,
        fields: impl IntoIterator<Item = &'a syn::Field>,
    ) -> Result<()> {
        let first = self.fields().next_back().map_or(0, |field| field.index + 1);
        let prefix = variant
            .ident
            .map_or_else(String::new, |ident| format!("{}.", ident.unraw()));
        for (
            position,
            syn::Field {
                attrs, ident, ty, ..
            },
        ) in fields.into_iter().enumerate()
        {
            let member = ident.clone().map_or_else(|| position.into(), Member::Named);
            variant.fields.push(Field {
                attrs,
                path: format!("{prefix}{}", name(&member)),
                member,
                index: first + position,
                c_name: c_name(attrs)?,
                ty,
                ignored: named(attrs, "device_ignore").next().is_some(),
            });
        }
        self.variants.push(variant);
        Ok(())
    }

    pub fn fields(&self) -> impl DoubleEndedIterator<Item = &Field<'a>> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }

    pub fn has_repr(&self, name: &str) -> bool {
        self.reprs.iter().any(|repr| repr.path().is_ident(name))
    }

    /// The integer among the `repr`s.
    pub fn integer(&self) -> Option<&Ident> {
        let mut reprs = self.reprs.iter().filter_map(|repr| repr.path().get_ident());
        reprs.find(|repr| repr.to_string().starts_with(['u', 'i']))
    }

    /// The library's trait `name`, as asked of `field`.
    pub fn field_trait(&self, name: TokenStream, field: &Field<'_>) -> TokenStream {
        let krate = &self.krate;
        let index = Literal::usize_unsuffixed(field.index);
        quote!(#krate::__private::#name<#index>)
    }

    /// Whether the type of `field` depends on a type parameter.
    pub fn is_generic(&self, field: &Field<'_>) -> bool {
        let is_param = |ident: &Ident| {
            self.input
                .generics
                .type_params()
                .any(|param| param.ident == *ident)
        };
        mentions(field.ty.to_token_stream(), &is_param)
    }

    /// Whether the type of `field` seems to name the type itself.
    pub fn is_recursive(&self, field: &Field<'_>) -> bool {
        mentions(field.ty.to_token_stream(), &|ident| {
            ident == "Self" || *ident == self.input.ident
        })
    }

    /// Has rustc evaluate the constant `item` of `bound` now, unless that must wait for generic
    /// arguments.
    pub fn evaluate(&self, bound: TokenStream, item: TokenStream) -> Option<TokenStream> {
        let ident = &self.input.ident;
        let generics = &self.input.generics;
        let lifetimes = generics.lifetimes().map(|_| quote!('_));
        (generics.lifetimes().count() == generics.params.len())
            .then(|| quote!(const _: () = { let _ = <#ident<#(#lifetimes),*> as #bound>::#item; };))
    }
}

pub fn name(member: &Member) -> String {
    match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

pub fn named<'a>(attrs: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a Attribute> {
    attrs.iter().filter(move |attr| attr.path().is_ident(name))
}

/// Whether any identifier in `tokens` is one that `wanted` accepts.
fn mentions(tokens: TokenStream, wanted: &impl Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => wanted(&ident),
        TokenTree::Group(group) => mentions(group.stream(), wanted),
        _ => false,
    })
}

/// The one option that a field or variant has.
fn c_name(attrs: &[Attribute]) -> Result<Option<LitStr>> {
    let mut name = None;
    for attr in named(attrs, "device_copy") {
        attr.parse_nested_meta(|meta| {
            if !meta.path.is_ident("c_name") {
                return Err(
                    meta.error("unknown option: a field or variant takes only `c_name = \"..\"`")
                );
            }
            name = Some(meta.value()?.parse()?);
            Ok(())
        })?;
    }
    Ok(name)
}

//! Parses the derives' input into a model that keeps spans.

use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Error, Expr, Fields, Generics, Ident, LitStr, Member, Meta, Path,
    Result, Token, Type, Visibility, WherePredicate, parenthesized, parse_quote,
};

/// The most fields that one emitted function handles. The time to compile a function grows with the
/// square of its fields.
pub const MAX_FIELDS_PER_FUNCTION: usize = 64;

/// The type that a derive is applied to, with its attributes parsed.
pub struct Model<'a> {
    pub input: &'a DeriveInput,
    /// The path of the `devcopy` crate.
    pub krate: Path,
    pub c_name: Option<LitStr>,
    /// The option `opaque`, if the whole type has it.
    pub opaque: Option<Path>,
    /// Bounds that the user gave in place of the inferred ones.
    pub bounds: Option<Punctuated<WherePredicate, Token![,]>>,
    /// The type's device code, which is a constant `&str`.
    pub code: Option<Expr>,
    /// The types that the device code may name although the type does not hold them.
    pub uses: Vec<Type>,
    /// The name that the user gave to the symbol of `derive(Trace)`.
    pub symbol: Option<Ident>,
    pub reprs: Vec<Meta>,
    /// A struct or union is modelled as a single variant without a name.
    pub variants: Vec<Variant<'a>>,
}

#[derive(Default)]
pub struct Variant<'a> {
    pub attrs: &'a [Attribute],
    pub ident: Option<&'a Ident>,
    pub c_name: Option<LitStr>,
    pub discriminant: Option<&'a Expr>,
    /// Whether the fields are in round brackets.
    pub is_tuple: bool,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub attrs: &'a [Attribute],
    pub vis: &'a Visibility,
    pub member: Member,
    /// The field's index among the fields of all variants.
    pub index: usize,
    /// `field`, or `Variant.field`.
    pub path: String,
    pub c_name: Option<LitStr>,
    pub ty: &'a Type,
    /// Whether the field is marked `#[device_ignore]`.
    pub ignored: bool,
    /// The option `opaque`, if the field has it.
    pub opaque: Option<Path>,
    /// The type that the option `as` names, if the field has it.
    pub form: Option<Type>,
    /// Whether the field is one that bindgen writes for C's padding. The device gets zeros.
    pub is_padding: bool,
}

impl<'a> Model<'a> {
    pub fn parse(input: &'a DeriveInput) -> Result<Self> {
        let mut model = Self {
            input,
            krate: default_crate_path(),
            c_name: None,
            opaque: None,
            bounds: None,
            code: None,
            uses: Vec::new(),
            symbol: None,
            reprs: Vec::new(),
            variants: Vec::new(),
        };
        for attr in attrs_named(&input.attrs, "repr") {
            let reprs = attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
            model.reprs.extend(reprs);
        }
        for attr in attrs_named(&input.attrs, "device_copy") {
            attr.parse_nested_meta(|option| model.parse_option(&option))?;
        }
        match &input.data {
            Data::Struct(data) => {
                let variant = Variant {
                    is_tuple: matches!(data.fields, Fields::Unnamed(_)),
                    ..Variant::default()
                };
                model.add_variant(variant, &data.fields)?;
            }
            Data::Union(data) => model.add_variant(Variant::default(), &data.fields.named)?,
            Data::Enum(data) => {
                for source in &data.variants {
                    let options = MemberOptions::parse(&source.attrs)?;
                    if let Some(opaque) = options.opaque {
                        let message = "`opaque` belongs on a field or on the whole type";
                        return Err(Error::new_spanned(opaque, message));
                    }
                    if let Some(form) = options.form {
                        return Err(Error::new_spanned(form, "`as` belongs on a field"));
                    }
                    let variant = Variant {
                        attrs: &source.attrs,
                        ident: Some(&source.ident),
                        c_name: options.c_name,
                        discriminant: source.discriminant.as_ref().map(|(_, value)| value),
                        is_tuple: matches!(source.fields, Fields::Unnamed(_)),
                        fields: Vec::new(),
                    };
                    model.add_variant(variant, &source.fields)?;
                }
            }
        }
        Ok(model)
    }

    /// Parses one option of a `#[device_copy(..)]` on the type.
    fn parse_option(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        if is_named(&option.path, "crate") {
            self.krate = option.value()?.parse()?;
        } else if is_named(&option.path, "c_name") {
            self.c_name = Some(option.value()?.parse()?);
        } else if is_named(&option.path, "opaque") {
            self.opaque = Some(option.path.clone());
        } else if is_named(&option.path, "bound") {
            let bounds;
            parenthesized!(bounds in option.input);
            self.bounds = Some(Punctuated::parse_terminated(&bounds)?);
        } else if is_named(&option.path, "code") {
            if self.code.replace(option.value()?.parse()?).is_some() {
                return Err(option.error("a type has one `code`: join the texts with `concat!`"));
            }
        } else if is_named(&option.path, "symbol") {
            self.symbol = Some(option.value()?.parse()?);
        } else if is_named(&option.path, "uses") {
            let types;
            parenthesized!(types in option.input);
            let types = Punctuated::<Type, Token![,]>::parse_terminated(&types)?;
            self.uses.extend(types);
        } else {
            return Err(option.error(
                "unknown option: expected `c_name = \"..\"`, `opaque`, `code = \"..\"`, \
                 `uses(..)`, `symbol = Name`, `bound(..)` or `crate = path`",
            ));
        }
        Ok(())
    }

    /// Parses `fields` into `variant`, and appends the variant.
    fn add_variant(
        &mut self,
        mut variant: Variant<'a>,
        fields: impl IntoIterator<Item = &'a syn::Field>,
    ) -> Result<()> {
        let first_index = self.fields().next_back().map_or(0, |field| field.index + 1);
        let prefix = variant
            .ident
            .map_or_else(String::new, |ident| format!("{}.", ident.unraw()));
        for (position, source) in fields.into_iter().enumerate() {
            let member = match &source.ident {
                Some(ident) => Member::Named(ident.clone()),
                None => Member::from(position),
            };
            let options = MemberOptions::parse(&source.attrs)?;
            // With a `c_name`, the field stands for a member after all.
            let is_padding = matches!(self.input.data, Data::Struct(_))
                && self.has_repr("C")
                && options.c_name.is_none()
                && is_bindgen_padding(&member_name(&member));
            variant.fields.push(Field {
                attrs: &source.attrs,
                vis: &source.vis,
                path: format!("{prefix}{}", member_name(&member)),
                member,
                index: first_index + position,
                c_name: options.c_name,
                opaque: options.opaque,
                form: options.form,
                is_padding,
                ty: &source.ty,
                ignored: attrs_named(&source.attrs, "device_ignore").next().is_some(),
            });
        }
        self.variants.push(variant);
        Ok(())
    }

    /// The fields of all variants.
    pub fn fields(&self) -> impl DoubleEndedIterator<Item = &Field<'a>> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }

    /// The fields of all variants that are not ignored.
    pub fn sent_fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields().filter(|field| !field.ignored)
    }

    pub fn has_repr(&self, name: &str) -> bool {
        self.reprs.iter().any(|repr| is_named(repr.path(), name))
    }

    /// The integer types among the `repr`s, such as the `u8` of `repr(C, u8)`, without `r#`.
    pub fn integer_reprs(&self) -> impl Iterator<Item = Ident> {
        let reprs = self.reprs.iter().filter_map(|repr| repr.path().get_ident());
        let names = reprs.map(Ident::unraw);
        names.filter(|name| name.to_string().starts_with(['u', 'i']))
    }

    /// The type of an enum's tag, if a `repr` states it. A valid model states at most one type.
    pub fn integer_repr(&self) -> Option<Ident> {
        self.integer_reprs().next()
    }

    /// The path of the library's per-field trait `name` for `field`, such as `Member<3>`.
    pub fn field_trait(&self, name: TokenStream, field: &Field<'_>) -> TokenStream {
        let krate = &self.krate;
        let index = Literal::usize_unsuffixed(field.index);
        quote!(#krate::__private::#name<#index>)
    }

    /// The path of an item of `Member` for the type as which `field` is sent. That is the field's
    /// own type, unless the field is opaque or has a C form.
    pub fn member_item(&self, field: &Field<'_>, name: &str) -> TokenStream {
        let bound = self.field_trait(quote!(Member), field);
        if !field.is_sent_as_bytes() {
            return field.item(&bound, name);
        }
        let krate = &self.krate;
        let span = field.ty.span();
        let pod = quote!(#krate::__private::OpaqueField<_>);
        let sent = match &field.form {
            Some(form) => {
                let sent_as = field.item(&pod, "SentAs");
                quote_spanned!(span=> #sent_as<#form>)
            }
            None => field.item(&pod, "Sent"),
        };
        let name = Ident::new(name, span);
        quote_spanned!(span=> <#sent as #bound>::#name)
    }

    /// An expression for the discriminant of a variant, read from the type's description.
    pub fn tag_of(&self, variant_index: usize) -> TokenStream {
        let krate = &self.krate;
        let layout = quote!(<Self as #krate::DeviceCopy>::LAYOUT);
        quote!(const { #krate::__private::tag_of(#layout, #variant_index) })
    }

    /// The type parameters that `ty` depends on.
    pub fn params_of(&self, ty: &Type) -> impl Iterator<Item = &Ident> {
        let params = self.input.generics.type_params().map(|param| &param.ident);
        params.filter(|&param| mentions(ty.to_token_stream(), &param.unraw().to_string()))
    }

    /// Whether the type of `field` depends on a type parameter.
    pub fn is_generic(&self, field: &Field<'_>) -> bool {
        self.has_params(field.ty)
    }

    /// Whether the type of `field` names the derived type. Only the spelling can be compared.
    pub fn is_recursive(&self, field: &Field<'_>) -> bool {
        let tokens = || field.ty.to_token_stream();
        mentions(tokens(), "Self") || mentions(tokens(), &self.input.ident.unraw().to_string())
    }

    /// Whether `ty` depends on a type parameter.
    pub fn has_params(&self, ty: &Type) -> bool {
        self.params_of(ty).next().is_some()
    }

    /// An item that makes rustc evaluate an associated constant, and so run its assertions, even if
    /// the type is never used. `None` if the constant depends on type or const arguments.
    pub fn evaluate_now(&self, of_trait: TokenStream, item: TokenStream) -> Option<TokenStream> {
        let ident = &self.input.ident;
        let generics = &self.input.generics;
        if generics.lifetimes().count() < generics.params.len() {
            return None;
        }
        let lifetimes = generics.lifetimes().map(|_| quote!('_));
        Some(quote!(const _: () = { let _ = <#ident<#(#lifetimes),*> as #of_trait>::#item; };))
    }
}

impl Field<'_> {
    /// Whether the field, or its element, is sent because it is `Pod`, with `opaque` or `as`.
    pub fn is_sent_as_bytes(&self) -> bool {
        self.opaque.is_some() || self.form.is_some()
    }

    /// The path of an associated item of the field's type, as in `<f32 as Member<3>>::LAYOUT`.
    ///
    /// The whole path has the span of the type. Otherwise some releases of rustc report a missing
    /// trait at the derive instead of at the field.
    pub fn item(&self, bound: &TokenStream, name: &str) -> TokenStream {
        let ty = self.ty;
        let name = Ident::new(name, ty.span());
        quote_spanned!(ty.span()=> <#ty as #bound>::#name)
    }

    /// A call of an associated function of the field's type, with the same span as [`Self::item`].
    pub fn call(&self, function: TokenStream, arguments: TokenStream) -> TokenStream {
        quote_spanned!(self.ty.span()=> #function(#arguments))
    }
}

/// The path of the library where `#[device_copy(crate = path)]` names no other.
pub fn default_crate_path() -> Path {
    parse_quote!(::devcopy)
}

/// The name of a field without `r#`, or the index of a tuple field.
pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

pub fn attrs_named<'a>(
    attrs: &'a [Attribute],
    name: &'a str,
) -> impl Iterator<Item = &'a Attribute> {
    attrs.iter().filter(move |attr| is_named(attr.path(), name))
}

/// Whether `path` is the one identifier `name`. To rustc, `r#name` is the same identifier.
fn is_named(path: &Path, name: &str) -> bool {
    path.get_ident().is_some_and(|ident| ident.unraw() == name)
}

/// Whether `tokens` contain, at any depth, the identifier `name`, with or without `r#`.
fn mentions(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident.unraw() == name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

/// Whether `name` is like `__bindgen_padding_0`.
fn is_bindgen_padding(name: &str) -> bool {
    name.strip_prefix("__bindgen_padding_")
        .is_some_and(|number| number.parse::<usize>().is_ok())
}

/// The options in the `#[device_copy(..)]` of a field or variant.
#[derive(Default)]
struct MemberOptions {
    c_name: Option<LitStr>,
    opaque: Option<Path>,
    form: Option<Type>,
}

impl MemberOptions {
    fn parse(attrs: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        for attr in attrs_named(attrs, "device_copy") {
            attr.parse_nested_meta(|option| {
                if is_named(&option.path, "c_name") {
                    options.c_name = Some(option.value()?.parse()?);
                } else if is_named(&option.path, "opaque") {
                    options.opaque = Some(option.path);
                } else if is_named(&option.path, "as") {
                    options.form = Some(option.value()?.parse()?);
                } else {
                    return Err(option.error(
                        "unknown option: expected `c_name = \"..\"`, or `as = Type` or `opaque` \
                         on a field",
                    ));
                }
                Ok(())
            })?;
        }
        Ok(options)
    }
}

/// Returns `generics` with the bound `Self: DeviceCopy`, which `Unpack` and `Trace` require.
pub fn with_supertrait(generics: &Generics, krate: &Path) -> Generics {
    let mut generics = generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.push(parse_quote!(Self: #krate::DeviceCopy));
    generics
}

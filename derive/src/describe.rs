//! Emits the constant that describes a type.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, GenericParam, LitStr, Type};

use crate::model::{Field, Model, member_name};

/// An expression of type `Layout` that describes `Self`.
pub fn layout(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let kind = kind(model);
    let mut layout = quote!(#krate::layout::Layout::of::<Self>(#krate::layout::Kind::#kind));
    if let Some(c_name) = &model.c_name {
        layout.extend(quote!(.with_c_name(#c_name)));
    }
    let members: Vec<_> = c_member_names(model)
        .map(|(path, c_name)| quote!((#path, #c_name)))
        .collect();
    if !members.is_empty() {
        layout.extend(quote!(.with_c_members(&[#(#members),*])));
    }
    if model.code.is_some() || !model.uses.is_empty() {
        layout.extend(with_code(model));
    }
    layout
}

/// The call of `Layout::with_code`, for a type that has `code` or `uses`.
fn with_code(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let text = model.code.as_ref().map_or(quote!(""), |code| quote!(#code));
    let bound = quote!(#krate::DeviceCopy);
    let layout_of = |ty: &Type| quote_spanned!(ty.span()=> <#ty as #bound>::LAYOUT);
    let (generic, known): (Vec<_>, _) = model.uses.iter().partition(|ty| model.has_params(ty));
    // The fields of an opaque type need not be `DeviceCopy`.
    let fields = model.sent_fields().filter(|_| model.opaque.is_none());
    let known_fields = fields
        .filter(|field| !model.is_generic(field))
        .map(|field| model.member_item(field, "LAYOUT"));
    let known = known.into_iter().map(layout_of).chain(known_fields);
    let generic = generic.into_iter().map(layout_of);
    quote!(.with_code(#text, &[#(|| #known),*], &[#(|| #generic),*]))
}

/// Items that fail the build for each invalid `c_name`, with the error on its string literal.
pub fn check_c_names(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let check = |name: &LitStr, is_valid: TokenStream, message: &str| {
        let condition = quote!(#krate::__private::#is_valid(#name));
        let assertion = assert_at(name.span(), condition, message);
        quote!(const _: () = { #assertion };)
    };
    let of_type = model.c_name.iter().map(|name| {
        let message = "write a type name such as `Foo`, `struct foo` or `ns::Foo<float, 3>`";
        check(name, quote!(is_type_name), message)
    });
    let of_members = c_member_names(model)
        .map(|(_, name)| check(name, quote!(is_identifier), "write one C identifier"));
    of_type.chain(of_members).collect()
}

/// A statement for use in a constant. It fails the build at `span` unless `condition` holds.
pub fn assert_at(span: Span, condition: TokenStream, message: &str) -> TokenStream {
    quote_spanned!(span=> ::core::assert!(#condition, #message);)
}

/// The Rust path and the C name of each variant and field that has a `c_name`.
fn c_member_names<'a>(model: &'a Model<'_>) -> impl Iterator<Item = (String, &'a LitStr)> {
    let of_variants = model.variants.iter().filter_map(|variant| {
        let path = variant.ident?.unraw().to_string();
        Some((path, variant.c_name.as_ref()?))
    });
    let of_fields = model
        .fields()
        .filter_map(|field| Some((field.path.clone(), field.c_name.as_ref()?)));
    of_variants.chain(of_fields)
}

/// The variant of `Kind` that describes `Self`, without the leading `Kind::`.
fn kind(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let name = type_name(model);
    if let Some(option) = &model.opaque {
        let bound = quote!(#krate::__private::OpaqueType);
        let fields = quote_spanned!(option.span()=> <Self as #bound>::FIELDS);
        return quote!(Struct { name: #name, fields: #fields, role: #krate::layout::Role::Opaque });
    }
    let fields = model.fields().map(|field| {
        let member = &field.member;
        describe_field(model, field, quote!(::core::mem::offset_of!(Self, #member)))
    });
    match model.input.data {
        Data::Struct(_) => {
            let role = if model.has_repr("transparent") {
                quote!(#krate::layout::Role::Transparent)
            } else {
                quote!(#krate::layout::Role::Record)
            };
            quote!(Struct { name: #name, fields: &[#(#fields),*], role: #role })
        }
        Data::Union(_) => quote!(Union { name: #name, fields: &[#(#fields),*] }),
        Data::Enum(_) => enum_kind(model, &name),
    }
}

/// An expression of type `Name`: the type's own name, and its type and const parameters.
fn type_name(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let describe_param = |param: &GenericParam| match param {
        GenericParam::Type(syn::TypeParam { ident, .. }) => {
            let name = ident.unraw().to_string();
            Some(quote!(#krate::layout::Param::of::<#ident>(#name)))
        }
        GenericParam::Const(syn::ConstParam { ident, .. }) => {
            let name = ident.unraw().to_string();
            Some(quote!(#krate::layout::Param::constant(#name, #ident as ::core::primitive::i128)))
        }
        GenericParam::Lifetime(_) => None,
    };
    let generics = &model.input.generics;
    let params = generics.params.iter().filter_map(describe_param);
    let base = model.input.ident.unraw().to_string();
    quote!(#krate::layout::Name { base: #base, params: &[#(#params),*] })
}

/// An expression of type `layout::Field`.
fn describe_field(model: &Model<'_>, field: &Field<'_>, offset: TokenStream) -> TokenStream {
    let krate = &model.krate;
    let name = member_name(&field.member);
    let ty = field.ty;
    let layout = if field.ignored {
        quote!(&#krate::layout::Layout::of::<#ty>(#krate::layout::Kind::Ignored))
    } else if field.is_padding {
        let declared = model.member_item(field, "LAYOUT");
        quote!(&#krate::layout::Layout::as_padding(#declared))
    } else {
        model.member_item(field, "LAYOUT")
    };
    quote!(#krate::layout::Field { name: #name, offset: #offset, layout: #layout })
}

/// `offset_of!` does not work on enums, so the library's `place_*` functions compute the offsets.
fn enum_kind(model: &Model<'_>, name: &TokenStream) -> TokenStream {
    let krate = &model.krate;
    let tag = match model.integer_repr() {
        Some(integer) => {
            let scalar = format_ident!("{}", integer.to_string().to_uppercase());
            quote!(#krate::layout::Scalar::#scalar)
        }
        None => quote!(#krate::__private::c_tag()),
    };

    // Under `repr(C)`, a union of the variants follows the tag. Under an integer `repr` alone, each
    // variant is a struct that starts with the tag.
    let (payload, leading_tag) = if model.has_repr("C") {
        let types = model.fields().map(|field| field.ty);
        let aligns = quote!(&[#(::core::mem::align_of::<#types>()),*]);
        let payload = quote!(#krate::__private::place_payload(#tag, #aligns));
        (payload, quote!(::core::option::Option::None))
    } else {
        (quote!(0), quote!(::core::option::Option::Some(#tag)))
    };

    let variants = model.variants.iter().zip(discriminants(model));
    let variants = variants.map(|(variant, discriminant)| {
        let name = variant.ident.map(|ident| ident.unraw().to_string());
        let unplaced = |field| describe_field(model, field, quote!(0));
        let fields = variant.fields.iter().map(unplaced);
        quote! {
            #krate::layout::Variant {
                name: #name,
                tag: #discriminant,
                fields: &#krate::__private::place_fields(#leading_tag, [#(#fields),*]),
            }
        }
    });
    quote!(Enum { name: #name, tag: #tag, payload: #payload, variants: &[#(#variants),*] })
}

/// An `i128` expression for the discriminant of each variant. A variant that states no discriminant
/// counts on from the last variant that did.
fn discriminants(model: &Model<'_>) -> Vec<TokenStream> {
    // Under `repr(C)` alone, discriminants are written as `isize` and stored as C's `int`.
    let written_as = match model.integer_repr() {
        Some(integer) => format_ident!("{}", integer.to_string()),
        None => format_ident!("isize"),
    };
    let mut discriminants = Vec::new();
    let mut last_stated = quote!(0);
    let mut variants_since = 0;
    for variant in &model.variants {
        if let Some(value) = variant.discriminant {
            let typed = quote!(::core::convert::identity::<::core::primitive::#written_as>(#value));
            last_stated = quote!(const { #typed as ::core::primitive::i128 });
            variants_since = 0;
        }
        let increment = Literal::i128_unsuffixed(variants_since);
        discriminants.push(quote!(#increment + #last_stated));
        variants_since += 1;
    }
    discriminants
}

//! Emits the constant that describes a type.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Data, GenericParam, LitStr};

use crate::model::{Field, Model, name};

/// An expression of type `Layout`.
pub fn layout(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let base = model.input.ident.unraw().to_string();
    let params = params(model);
    let name = quote!(#krate::layout::Name { base: #base, params: &[#(#params),*] });
    let fields = model.fields().map(|field @ Field { member, .. }| {
        describe(model, field, quote!(::core::mem::offset_of!(Self, #member)))
    });
    let kind = match model.input.data {
        Data::Struct(_) => {
            let role = if model.has_repr("transparent") {
                quote!(Transparent)
            } else {
                quote!(Record)
            };
            quote!(Struct { name: #name, fields: &[#(#fields),*], role: #krate::layout::Role::#role })
        }
        Data::Union(_) => quote!(Union { name: #name, fields: &[#(#fields),*] }),
        Data::Enum(_) => describe_enum(model, &name),
    };
    let own = model.c_name.iter();
    let members: Vec<_> = c_members(model)
        .map(|(path, c_name)| quote!((#path, #c_name)))
        .collect();
    let members = (!members.is_empty()).then(|| quote!(.with_c_members(&[#(#members),*])));
    quote!(#krate::layout::Layout::of::<Self>(#krate::layout::Kind::#kind) #(.with_c_name(#own))* #members)
}

/// Items that refuse a `c_name` which is no name, each on its own literal.
pub fn check_c_names(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let check = |name: &LitStr, test: TokenStream, message: &str| {
        let assertion = assert_at(
            name.span(),
            quote!(#krate::__private::#test(#name)),
            message,
        );
        quote!(const _: () = { #assertion };)
    };
    let own = model.c_name.iter().map(|name| {
        check(
            name,
            quote!(is_type_name),
            "write a type name such as `Foo`, `struct foo` or `ns::Foo<float, 3>`",
        )
    });
    let members = c_members(model)
        .map(|(_, name)| check(name, quote!(is_identifier), "write one C identifier"));
    own.chain(members).collect()
}

/// A statement for a constant, which fails the build at `span` unless `condition` holds.
pub fn assert_at(span: Span, condition: TokenStream, message: &str) -> TokenStream {
    quote_spanned!(span=> ::core::assert!(#condition, #message);)
}

fn c_members<'a>(model: &'a Model<'_>) -> impl Iterator<Item = (String, &'a LitStr)> {
    let variants = model.variants.iter();
    let variants = variants
        .filter_map(|variant| Some((variant.ident?.unraw().to_string(), variant.c_name.as_ref()?)));
    variants.chain(
        model
            .fields()
            .filter_map(|field| Some((field.path.clone(), field.c_name.as_ref()?))),
    )
}

fn params(model: &Model<'_>) -> Vec<TokenStream> {
    let krate = &model.krate;
    let describe = |param: &GenericParam| match param {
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
    model
        .input
        .generics
        .params
        .iter()
        .filter_map(describe)
        .collect()
}

fn describe(model: &Model<'_>, field: &Field<'_>, offset: TokenStream) -> TokenStream {
    let krate = &model.krate;
    let name = name(&field.member);
    let ty = field.ty;
    let layout = if field.ignored {
        quote!(&#krate::layout::Layout::of::<#ty>(#krate::layout::Kind::Ignored))
    } else {
        let bound = model.field_trait(quote!(Member), field);
        quote!(<#ty as #bound>::LAYOUT)
    };
    quote!(#krate::layout::Field { name: #name, offset: #offset, layout: #layout })
}

fn describe_enum(model: &Model<'_>, name: &TokenStream) -> TokenStream {
    let krate = &model.krate;
    // Under `repr(C)` alone, discriminants are written as `isize` and stored as C's `int`.
    let integer = model.integer().map(ToString::to_string);
    let written_as = format_ident!("{}", integer.as_deref().unwrap_or("isize"));
    let tag = match integer.map(|integer| format_ident!("{}", integer.to_uppercase())) {
        Some(scalar) => quote!(#krate::layout::Scalar::#scalar),
        None => quote!(#krate::__private::c_tag()),
    };
    let (payload, leading) = if model.has_repr("C") {
        let types = model.fields().map(|field| field.ty);
        let aligns = quote!(&[#(::core::mem::align_of::<#types>()),*]);
        (
            quote!(#krate::__private::place_payload(#tag, #aligns)),
            quote!(None),
        )
    } else {
        (quote!(0), quote!(Some(#tag)))
    };

    let mut last_stated = quote!(0);
    let mut since = 0;
    let variants = model.variants.iter().map(|variant| {
        if let Some(value) = variant.discriminant {
            let typed = quote!(::core::convert::identity::<::core::primitive::#written_as>(#value));
            (last_stated, since) = (quote!(const { #typed as ::core::primitive::i128 }), 0);
        }
        let name = variant.ident.map(|ident| ident.unraw().to_string());
let later = Literal::i128_unsuffixed(since);
        since += 1;
        let fields = variant.fields.iter().map(|field| describe(model, field, quote!(0)));
        quote! {
            #krate::layout::Variant {
                name: #name,
                tag: #later + #last_stated,
                fields: &#krate::__private::place_fields(::core::option::Option::#leading, [#(#fields),*]),
            }
        }
    });
    quote!(Enum { name: #name, tag: #tag, payload: #payload, variants: &[#(#variants),*] })
}

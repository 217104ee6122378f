//! Emits the `Unpack` impl, which builds a value field by field.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, Generics, Index, parse_quote};

use crate::describe::assert_at;
use crate::field_types;
use crate::model::{Field, MAX_FIELDS_PER_FUNCTION, Model, with_supertrait};

pub fn expand(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let ident = &model.input.ident;
    let generics = bounded_generics(model);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

    let any_bits = any_bits(model);
    let check_length = quote!(#krate::__private::check_length::<Self>(__bytes)?;);
    let confirm_types = field_types::confirm(model);
    let mut checks = None;
    let body = match model.input.data {
        _ if model.opaque.is_some() => quote!(#krate::__private::read_any_bits(__bytes)),
        Data::Struct(_) => {
            let value = build_variant(model, 0);
            quote!(#check_length ::core::result::Result::Ok(#value))
        }
        Data::Enum(_) => {
            let result = build_enum(model);
            quote!(#check_length #result)
        }
        Data::Union(_) => {
            checks = model.evaluate_now(quote!(#krate::Unpack), quote!(ANY_BITS));
            quote!(#krate::__private::read_any_bits(__bytes))
        }
    };

    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::Unpack for #ident #type_generics #where_clause {
            #any_bits

            #[inline]
            fn unpack(
                __bytes: &[::core::primitive::u8],
            ) -> ::core::result::Result<Self, #krate::UnpackError> {
                #confirm_types
                #body
            }
        }
        #checks
    }
}

/// The trait that gives `field` its value: from `Default` if it is ignored, or else from the bytes.
fn field_trait(model: &Model<'_>, field: &Field<'_>) -> TokenStream {
    let name = if field.ignored {
        quote!(Restored)
    } else if field.is_sent_as_bytes() {
        quote!(ReceivedOpaque)
    } else {
        quote!(Received)
    };
    model.field_trait(name, field)
}

/// The type's generics, with a bound on each field type that depends on a type parameter.
fn bounded_generics(model: &Model<'_>) -> Generics {
    let mut generics = model.input.generics.clone();
    if model.opaque.is_some() && !generics.params.is_empty() {
        let krate = &model.krate;
        generics = with_supertrait(&generics, krate);
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(Self: #krate::__private::ReceivedOpaque<0>));
    } else if generics.type_params().next().is_some() {
        generics = with_supertrait(&generics, &model.krate);
        let predicates = &mut generics.make_where_clause().predicates;
        for field in model.fields().filter(|field| model.is_generic(field)) {
            let ty = field.ty;
            let bound = field_trait(model, field);
            predicates.push(parse_quote!(#ty: #bound));
        }
    }
    generics
}

/// The constant `Unpack::ANY_BITS`, for a type whose bytes may be usable without a check.
///
/// An enum has a tag to check, and an ignored field must be filled in. Such types keep the trait's
/// default of `None`.
fn any_bits(model: &Model<'_>) -> Option<TokenStream> {
    let krate = &model.krate;
    if let Some(option) = &model.opaque {
        let bound = quote!(#krate::__private::ReceivedOpaque<0>);
        let whole = quote_spanned!(option.span()=> <Self as #bound>::ANY_BITS);
        return Some(any_bits_of(model, TokenStream::new(), [whole].into_iter()));
    }
    if matches!(model.input.data, Data::Enum(_)) || model.fields().any(|field| field.ignored) {
        return None;
    }
    let accepts_any_bits = |field: &Field<'_>| field.item(&field_trait(model, field), "ANY_BITS");
    let mut assertions = TokenStream::new();
    if matches!(model.input.data, Data::Union(_)) {
        assertions.extend(model.fields().map(|field| {
            let message = format!(
                "a union cannot tell whether to check `{}`: give it a type that accepts any bytes",
                field.path
            );
            assert_at(field.member.span(), accepts_any_bits(field), &message)
        }));
    }
    let parts = model.fields().map(accepts_any_bits);
    Some(any_bits_of(model, assertions, parts))
}

/// The constant `Unpack::ANY_BITS`. Each of `parts` says whether one part accepts any bytes.
fn any_bits_of(
    model: &Model<'_>,
    assertions: TokenStream,
    parts: impl Iterator<Item = TokenStream>,
) -> TokenStream {
    let krate = &model.krate;
    quote! {
        const ANY_BITS: ::core::option::Option<#krate::__private::AnyBits<Self>> = {
            #assertions
            let __parts = &[#(#parts),*];
            unsafe { #krate::__private::AnyBits::of_parts(__parts) }
        };
    }
}

/// An expression that builds the struct, or one variant of the enum. It returns early on an error.
fn build_variant(model: &Model<'_>, variant_index: usize) -> TokenStream {
    let krate = &model.krate;
    let variant = &model.variants[variant_index];
    let constructor = match variant.ident {
        Some(ident) => quote!(Self::#ident),
        None => quote!(Self),
    };
    let members = variant.fields.iter().map(|field| &field.member);
    let values: Vec<_> = (0..variant.fields.len())
        .map(|position| build_field(model, variant_index, position))
        .collect();
    if values.len() <= MAX_FIELDS_PER_FUNCTION {
        return quote!(#constructor { #(#members: #values),* });
    }

    // Each chunk of fields is built as a tuple in a function of its own, and then moved into place.
    let chunk_name = |chunk_index: usize| format_ident!("__chunk{chunk_index}");
    let chunks = values.chunks(MAX_FIELDS_PER_FUNCTION).enumerate();
    let build_chunks = chunks.map(|(chunk_index, chunk)| {
        let name = chunk_name(chunk_index);
        let result = quote!(::core::result::Result::<_, #krate::UnpackError>);
        quote!(let #name = #krate::__private::out_of_line(|| #result::Ok((#(#chunk,)*)))?;)
    });
    let moves = (0..values.len()).map(|position| {
        let name = chunk_name(position / MAX_FIELDS_PER_FUNCTION);
        let index = Index::from(position % MAX_FIELDS_PER_FUNCTION);
        quote!(#name.#index)
    });
    quote!({ #(#build_chunks)* #constructor { #(#members: #moves),* } })
}

/// An expression for the value of one field. It returns early on an error.
fn build_field(model: &Model<'_>, variant_index: usize, position: usize) -> TokenStream {
    let krate = &model.krate;
    let field = &model.variants[variant_index].fields[position];
    let member = &field.member;
    let bound = field_trait(model, field);
    if field.ignored {
        return field.call(field.item(&bound, "restore"), quote!());
    }
    let offset = if matches!(model.input.data, Data::Enum(_)) {
        quote!(const { #krate::__private::offset_in_enum::<Self>(#variant_index, #position) })
    } else {
        quote!(::core::mem::offset_of!(Self, #member))
    };
    let path = format!(".{}", field.path);
    let read = field.call(field.item(&bound, "read"), quote!(__bytes, #offset, #path));
    quote!(#read?)
}

/// A `Result` expression that reads the tag, and builds the variant that the tag selects.
fn build_enum(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let arms = (0..model.variants.len()).map(|index| {
        let tag = model.tag_of(index);
        let value = build_variant(model, index);
        quote!(__tag if __tag == #tag => ::core::result::Result::Ok(#value),)
    });
    quote! {
        match #krate::__private::read_tag::<Self>(__bytes) {
            #(#arms)*
            __tag => ::core::result::Result::Err(#krate::UnpackError::invalid::<Self>(__tag)),
        }
    }
}

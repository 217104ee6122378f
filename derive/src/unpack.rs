//! Emits the `Unpack` impl, which builds a value field by field.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::{Data, Generics, Index, parse_quote};

use crate::describe::assert_at;
use crate::model::{CHUNK, Field, Model, Variant};

pub fn expand(model: &Model<'_>) -> TokenStream {
    let Model { input, krate, .. } = model;
    let ident = &input.ident;
    let generics = bounded_generics(model);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let check_length = quote!(#krate::__private::check_length::<Self>(__bytes)?;);
    let (body, evaluate) = match input.data {
        Data::Struct(_) => {
            let value = build(model, 0, &model.variants[0]);
            (
                quote!(#check_length ::core::result::Result::Ok(#value)),
                None,
            )
        }
        Data::Enum(_) => {
            let value = build_enum(model);
            (quote!(#check_length #value), None)
        }
        Data::Union(_) => (
            quote!(#krate::__private::read_any_bits(__bytes)),
            model.evaluate(quote!(#krate::Unpack), quote!(ANY_BITS)),
        ),
    };
    let any_bits = any_bits(model);

    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::Unpack for #ident #type_generics #where_clause {
            #any_bits

            #[inline]
            fn unpack(__bytes: &[::core::primitive::u8]) -> ::core::result::Result<Self, #krate::UnpackError> {
                #body
            }
        }
        #evaluate
    }
}

fn field_trait(model: &Model<'_>, field: &Field<'_>) -> TokenStream {
    model.field_trait(
        if field.ignored {
            quote!(Restored)
        } else {
            quote!(Received)
        },
        field,
    )
}

fn bounded_generics(model: &Model<'_>) -> Generics {
    let krate = &model.krate;
    let mut generics = model.input.generics.clone();
    if generics.type_params().next().is_some() {
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(Self: #krate::DeviceCopy));
        for field @ Field { ty, .. } in model.fields().filter(|field| model.is_generic(field)) {
            let bound = field_trait(model, field);
            predicates.push(parse_quote!(#ty: #bound));
        }
    }
    generics
}

/// An enum has a tag to check, and an ignored field must be filled in, so neither can be taken as
/// it lies.
fn any_bits(model: &Model<'_>) -> Option<TokenStream> {
    if matches!(model.input.data, Data::Enum(_)) || model.fields().any(|field| field.ignored) {
        return None;
    }
    let krate = &model.krate;
    let part = |field @ Field { ty, .. }: &Field<'_>| {
        let bound = field_trait(model, field);
        quote!(<#ty as #bound>::ANY_BITS)
    };
    let checks = model
        .fields()
        .filter(|_| matches!(model.input.data, Data::Union(_)))
        .map(|field| {
            let message = format!(
                "a union cannot tell whether to check `{}`: give it a type that accepts any bytes",
                field.path
            );
            assert_at(field.member.span(), part(field), &message)
        });
    let parts = model.fields().map(part);
    Some(quote! {
        const ANY_BITS: ::core::option::Option<#krate::__private::AnyBits<Self>> = {
            #(#checks)*
            let __parts = &[#(#parts),*];
            unsafe { #krate::__private::AnyBits::of_parts(__parts) }
        };
    })
}

fn build(model: &Model<'_>, number: usize, variant: &Variant<'_>) -> TokenStream {
    let krate = &model.krate;
    let values =
        variant
            .fields
            .iter()
            .enumerate()
            .map(|(position, field @ Field { member, ty, .. })| {
                let bound = field_trait(model, field);
                let path = format!(".{}", field.path);
                let offset = match variant.ident {
                    _ if field.ignored => return quote!(<#ty as #bound>::restore()),
                    Some(_) => {
                        quote!(const { #krate::__private::offset_in::<Self>(#number, #position) })
                    }
                    None => quote!(::core::mem::offset_of!(Self, #member)),
                };
                quote!(<#ty as #bound>::read(__bytes, #offset, #path)?)
            });
    let values: Vec<_> = values.collect();
    let ident = variant.ident.iter();
    let members = variant.fields.iter().map(|field| &field.member);
    if values.len() <= CHUNK {
        return quote!(Self #(::#ident)* { #(#members: #values),* });
    }
    let chunks = values.chunks(CHUNK).enumerate().map(|(number, chunk)| {
        let name = format_ident!("__chunk{number}");
        let result = quote!(::core::result::Result::<_, #krate::UnpackError>);
        quote!(let #name = #krate::__private::apart(|| #result::Ok((#(#chunk,)*)))?;)
    });
    let moves = (0..values.len()).map(|at| {
        let name = format_ident!("__chunk{}", at / CHUNK);
        let index = Index::from(at % CHUNK);
        quote!(#name.#index)
    });
    quote!({ #(#chunks)* Self #(::#ident)* { #(#members: #moves),* } })
}

fn build_enum(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let arms = model.variants.iter().enumerate().map(|(number, variant)| {
        let tag = quote!(const { #krate::__private::tag_of(<Self as #krate::DeviceCopy>::LAYOUT, #number) });
        let value = build(model, number, variant);
        quote!(__tag if __tag == #tag => ::core::result::Result::Ok(#value),)
    });
    quote! {
        match #krate::__private::read_tag::<Self>(__bytes) {
            #(#arms)*
            __tag => ::core::result::Result::Err(#krate::UnpackError::invalid::<Self>(__tag)),
        }
    }
}

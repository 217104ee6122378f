//! Emits the `DeviceCopy` impl: a description, and one call per sent field.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{GenericParam, Generics, Member, parse_quote};

use crate::model::{Field, Struct, mentions};

pub fn device_copy(model: &Struct<'_>) -> TokenStream {
    let Struct { input, krate, .. } = model;
    let ident = &input.ident;
    let generics = bounded_generics(model);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

    let base = ident.unraw().to_string();
    let params = params(model);
    let role = if model.has_repr("transparent") { quote!(Transparent) } else { quote!(Record) };
    let fields = model.fields.iter().enumerate().map(|(index, field)| describe(model, index, field));
    let writes = sent(model).map(|(index, Field { member, ty, .. })| {
        let bound = member_trait(model, index);
        quote! {
            let __field = unsafe { &raw const (*__this).#member };
            unsafe { <#ty as #bound>::write::<Self, __Sink>(__field, __out, __sink) };
        }
    });

    quote! {
        #[automatically_derived]
        unsafe impl #impl_generics #krate::DeviceCopy for #ident #type_generics #where_clause {
            const LAYOUT: &'static #krate::layout::Layout =
                &#krate::layout::Layout::of::<Self>(#krate::layout::Kind::Struct {
                    name: #krate::layout::Name { base: #base, params: &[#(#params),*] },
                    fields: &[#(#fields),*],
                    role: #krate::layout::Role::#role,
                });

            #[inline]
            unsafe fn write_parts<__Sink: #krate::layout::Sink>(
                __this: *const Self,
                __out: *mut ::core::primitive::u8,
                __sink: &mut __Sink,
            ) {
                #(#writes)*
                unsafe { #krate::__private::write_tail::<Self>(__out) };
            }
        }
    }
}

fn sent<'a>(model: &'a Struct<'a>) -> impl Iterator<Item = (usize, &'a Field<'a>)> {
    model.fields.iter().enumerate().filter(|(_, field)| !field.ignored)
}

fn member_trait(model: &Struct<'_>, index: usize) -> TokenStream {
    let (krate, index) = (&model.krate, Literal::usize_unsuffixed(index));
    quote!(#krate::__private::Member<#index>)
}

/// Bounds the field types that depend on a type parameter, and never the parameter itself, which
/// may serve only an ignored field. A type that points to itself gets no bound: that would be a cycle.
fn bounded_generics(model: &Struct<'_>) -> Generics {
    let input = model.input;
    let is_param = |ident: &syn::Ident| input.generics.type_params().any(|param| param.ident == *ident);
    let is_self = |ident: &syn::Ident| ident == "Self" || *ident == input.ident;
    let mut generics = input.generics.clone();
    for (index, Field { ty, .. }) in sent(model) {
        if mentions(ty.to_token_stream(), &is_param) && !mentions(ty.to_token_stream(), &is_self) {
            let bound = member_trait(model, index);
            generics.make_where_clause().predicates.push(parse_quote!(#ty: #bound));
        }
    }
    generics
}

fn params(model: &Struct<'_>) -> Vec<TokenStream> {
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
    model.input.generics.params.iter().filter_map(describe).collect()
}

fn describe(model: &Struct<'_>, index: usize, field: &Field<'_>) -> TokenStream {
    let (krate, Field { member, ty, .. }) = (&model.krate, field);
    let name = match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    };
    let layout = if field.ignored {
        quote!(&#krate::layout::Layout::of::<#ty>(#krate::layout::Kind::Ignored))
    } else {
        let bound = member_trait(model, index);
        quote!(<#ty as #bound>::LAYOUT)
    };
    quote! {
        #krate::layout::Field { name: #name, offset: ::core::mem::offset_of!(Self, #member), layout: #layout }
    }
}

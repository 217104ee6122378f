//! The symbol of a struct, which has a symbol for each sent field.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Member;

use super::{Parts, Symbol};
use crate::model::Field;

pub(super) fn parts(symbol: &Symbol<'_>) -> Parts {
    let model = symbol.model;
    let variant = &model.variants[0];
    let where_clause = &symbol.generics.where_clause;

    let fields = symbol.kept_fields(variant).map(|field| {
        let Field { vis, path, .. } = field;
        let ty = symbol.field_type(field);
        let doc = format!("The symbol of the field `{path}`.");
        match &field.member {
            Member::Named(name) => quote!(#[doc = #doc] #vis #name: #ty),
            Member::Unnamed(_) => quote!(#[doc = #doc] #vis #ty),
        }
    });
    let body = if variant.is_tuple {
        quote!((#(#fields),*) #where_clause;)
    } else {
        quote!(#where_clause { #(#fields),* })
    };

    let bindings = symbol.kept_fields(variant).map(|field| {
        let member = &field.member;
        if field.ignored {
            quote!(#member: ::core::marker::PhantomData)
        } else {
            let binding = symbol.bind_field(field, &format_ident!("__place"));
            quote!(#member: #binding)
        }
    });
    let ident = &symbol.ident;
    let members = model.sent_fields().map(|field| field.member.clone());
    Parts {
        body,
        binding: quote!(#ident { #(#bindings),* }),
        members: members.collect(),
        other_items: TokenStream::new(),
    }
}

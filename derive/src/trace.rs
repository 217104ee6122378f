//! Emits the `Trace` impl, and the struct of symbols that stands for the type in a kernel.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Data, DeriveInput, Error, Generics, Member, Result, Type, parse_quote, parse_quote_spanned,
};

use crate::model::{Field, Model, name};

pub fn expand(model: &Model<'_>) -> Result<TokenStream> {
    let Model {
        input: DeriveInput {
            ident, vis, data, ..
        },
        krate,
        ..
    } = model;
    let Data::Struct(data) = data else {
        let message =
            "a kernel could forge a variant, so only a struct can be traced: use an integer field";
        return Err(Error::new_spanned(ident, message));
    };
    let trace = quote!(#krate::trace);
    let symbol = format_ident!("{}Sym", ident, span = Span::call_site());
    let sent = || model.fields().filter(|field| !field.ignored);

    let mut generics = model.input.generics.clone();
    for Field { ty, .. } in sent().filter(|field| model.is_generic(field)) {
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(#ty: #trace::Trace));
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

    // An ignored field may be the only user of a parameter, and its place numbers a tuple's later
    // fields.
    let is_tuple = matches!(data.fields, syn::Fields::Unnamed(_));
    let kept = model
        .fields()
        .filter(|field| !field.ignored || is_tuple || !generics.params.is_empty());
    let (declarations, bindings): (Vec<_>, Vec<_>) = kept
        .map(
            |Field {
                 member,
                 ty,
                 ignored,
                 index,
                 ..
             }| {
                let vis = data.fields.iter().nth(*index).map(|field| &field.vis);
                let name = name(member);
                let label = matches!(member, Member::Named(_)).then(|| quote!(#member:));
                let (ty, value) = if *ignored {
                    (
                        quote!(::core::marker::PhantomData<fn() -> #ty>),
                        quote!(::core::marker::PhantomData),
                    )
                } else {
                    (symbol_of(model, ty), quote!(__place.field::<#ty>(#name)))
                };
                (quote!(#vis #label #ty), quote!(#member: #value))
            },
        )
        .unzip();
    let body = if is_tuple {
        quote!((#(#declarations),*) #where_clause;)
    } else {
        quote!(#where_clause { #(#declarations),* })
    };

    let as_value = as_value(model, &generics);
    let as_value = &as_value.where_clause;
    let members = sent().map(|field| &field.member);
    let mut as_trace = generics.clone();
    as_trace
        .make_where_clause()
        .predicates
        .push(parse_quote!(Self: #krate::DeviceCopy));
    let as_trace = &as_trace.where_clause;

    Ok(quote! {
        const _: () = {

            #vis struct #symbol #impl_generics #body

            #[automatically_derived]
            unsafe impl #impl_generics #trace::Trace for #ident #type_generics #as_trace {
                type Symbol = #symbol #type_generics;

                fn bind(__place: &#trace::Place<'_>) -> Self::Symbol {
                    #symbol { #(#bindings),* }
                }
            }

            #[automatically_derived]
            unsafe impl #impl_generics #trace::Value for #symbol #type_generics #as_value {
                fn visit(&mut self, __visitor: &mut #trace::Visitor<'_>) {
                    #(#trace::Value::visit(&mut self.#members, __visitor);)*
                }
            }

            #[automatically_derived]
            impl #impl_generics ::core::marker::Copy for #symbol #type_generics #as_value {}

            #[automatically_derived]
            impl #impl_generics ::core::clone::Clone for #symbol #type_generics #as_value {
                fn clone(&self) -> Self {
                    *self
                }
            }
        };
    })
}

/// Spanned so that a field which cannot be traced is the one that is blamed.
fn symbol_of(model: &Model<'_>, ty: &Type) -> TokenStream {
    let krate = &model.krate;
    quote_spanned!(ty.span()=> <#ty as #krate::trace::Trace>::Symbol)
}

/// Only a struct without views is a value. The `for` makes a bound that cannot hold no error.
fn as_value(model: &Model<'_>, generics: &Generics) -> Generics {
    let krate = &model.krate;
    let mut generics = generics.clone();
    for Field { ty, .. } in model.fields().filter(|field| !field.ignored) {
        let symbol = symbol_of(model, ty);
        let bound = parse_quote_spanned!(ty.span()=> for<'__any> #symbol: #krate::trace::Value);
        generics.make_where_clause().predicates.push(bound);
    }
    generics
}

//! The symbol of an enum, which holds the tag and the sent fields of every variant.
//!
//! A second enum, `Variant<T>`, has the same variants with symbols as their fields. The symbol's
//! method `switch` hands out each of those variants, and `From` takes one back.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Ident, Member};

use super::{Parts, Symbol};
use crate::model::{Field, Variant};

pub(super) fn parts(symbol: &Symbol<'_>) -> Parts {
    let Symbol {
        model,
        ident,
        trace,
        derived,
        generics,
    } = symbol;
    let slots: Vec<_> = model.sent_fields().map(slot).collect();
    let types = model.sent_fields().map(|field| symbol.field_type(field));
    let where_clause = &generics.where_clause;
    let body = quote!(#where_clause { __tag: #trace::types::Tag<#derived>, #(#slots: #types),* });

    let variants = model.variants.iter().enumerate();
    let bind_variants = variants.filter_map(|(index, variant)| {
        sent_fields(variant).next()?;
        let slots = sent_fields(variant).map(slot);
        let place = format_ident!("__variant");
        let bindings = sent_fields(variant).map(|field| symbol.bind_field(field, &place));
        Some(quote!(let #place = __place.variant(#index); #(let #slots = #bindings;)*))
    });
    let binding = quote! {
        let __tag = #trace::types::Tag::bind(__place);
        #(#bind_variants)*
        #ident { __tag, #(#slots),* }
    };

    let mirror = Mirror {
        symbol,
        ident: format_ident!("__{}Variant", model.input.ident, span = Span::call_site()),
    };
    let members = [format_ident!("__tag")].into_iter().chain(slots);
    Parts {
        body,
        binding,
        members: members.map(Member::Named).collect(),
        other_items: [mirror.definition(), mirror.switch(), mirror.conversion()]
            .into_iter()
            .collect(),
    }
}

/// The name under which the symbol holds `field`.
fn slot(field: &Field<'_>) -> Ident {
    format_ident!("__field{}", field.index)
}

fn sent_fields<'a>(variant: &'a Variant<'a>) -> impl Iterator<Item = &'a Field<'a>> {
    variant.fields.iter().filter(|field| !field.ignored)
}

/// `name` with the span of the derive, so that the lints of the user's crate leave it alone.
fn generated(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(Span::call_site());
    name
}

fn variant_name(variant: &Variant<'_>) -> Ident {
    generated(variant.ident.expect("the variants of an enum have names"))
}

/// The enum that is `Variant<T>` for the derived type `T`.
struct Mirror<'a> {
    symbol: &'a Symbol<'a>,
    ident: Ident,
}

impl Mirror<'_> {
    fn definition(&self) -> TokenStream {
        let Self { symbol, ident } = self;
        let Symbol { trace, derived, .. } = symbol;
        let variants = symbol.model.variants.iter().map(|variant| {
            let name = variant_name(variant);
            let fields = symbol.kept_fields(variant).map(|field| {
                let ty = symbol.field_type(field);
                match &field.member {
                    Member::Named(name) => {
                        let name = generated(name);
                        quote!(#name: #ty)
                    }
                    Member::Unnamed(_) => ty,
                }
            });
            match (variant.is_tuple, variant.fields.is_empty()) {
                (true, _) => quote!(#name(#(#fields),*)),
                (false, true) => quote!(#name),
                (false, false) => quote!(#name { #(#fields),* }),
            }
        });
        let vis = &symbol.model.input.vis;
        let (impl_generics, type_generics, where_clause) = symbol.generics.split_for_impl();
        let is_sendable = symbol.sendable_generics().where_clause;
        quote! {
            #vis enum #ident #impl_generics #where_clause { #(#variants),* }

            #[automatically_derived]
            impl #impl_generics #trace::Enum for #derived #is_sendable {
                type Variant = #ident #type_generics;
            }
        }
    }

    /// An expression, or a pattern, for `variant` with each sent field under the name of its slot.
    fn variant(&self, variant: &Variant<'_>) -> TokenStream {
        let ident = &self.ident;
        let name = variant_name(variant);
        let fields = self.symbol.kept_fields(variant).map(|field| {
            let member = &field.member;
            let slot = slot(field);
            if field.ignored {
                quote!(#member: ::core::marker::PhantomData)
            } else {
                quote!(#member: #slot)
            }
        });
        quote!(#ident::#name { #(#fields),* })
    }

    /// The symbol's method `switch`.
    fn switch(&self) -> TokenStream {
        let Symbol {
            model,
            ident,
            trace,
            ..
        } = self.symbol;
        let mirror = &self.ident;
        let generics = self.symbol.sendable_generics();
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
        let slots = model.sent_fields().map(slot);
        let variants = model.variants.iter().map(|variant| self.variant(variant));
        quote! {
            #[automatically_derived]
            impl #impl_generics #ident #type_generics #where_clause {
                /// Runs `arm` on the variant that the enum holds, and returns the result.
                pub fn switch<__Result: #trace::Value>(
                    self,
                    __arm: impl ::core::ops::Fn(#mirror #type_generics) -> __Result,
                ) -> __Result {
                    let Self { __tag, #(#slots),* } = self;
                    __tag.switch([#(#variants),*], __arm)
                }
            }
        }
    }

    /// `From<Variant<T>>` for the symbol. The fields of the other variants are zeros.
    fn conversion(&self) -> TokenStream {
        let Symbol {
            model,
            ident,
            trace,
            derived,
            ..
        } = self.symbol;
        let generics = self.symbol.element_generics();
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
        let mirror = &self.ident;
        let mirror = quote!(#mirror #type_generics);
        let arms = model.variants.iter().enumerate().map(|(index, variant)| {
            let pattern = self.variant(variant);
            let slots: Vec<_> = sent_fields(variant).map(slot).collect();
            quote! {
                #pattern => {
                    __symbol.__tag = #trace::types::Tag::of(#index);
                    #(__symbol.#slots = #slots;)*
                }
            }
        });
        quote! {
            #[automatically_derived]
            impl #impl_generics ::core::convert::From<#mirror> for #ident #type_generics
            #where_clause
            {
                fn from(__variant: #mirror) -> Self {
                    let mut __symbol = #trace::zeros::<#derived>();
                    match __variant { #(#arms)* }
                    __symbol
                }
            }
        }
    }
}

//! Emits the `Trace` impl, and the struct of symbols that stands for the type in a kernel.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Data, Error, Fields, Generics, Ident, Member, Result, Type, parse_quote, parse_quote_spanned,
};

use crate::model::{Field, Model, member_name, with_supertrait};

pub fn expand(model: &Model<'_>) -> Result<TokenStream> {
    let ident = &model.input.ident;
    let Data::Struct(data) = &model.input.data else {
        let message =
            "a kernel could forge a variant, so only a struct can be traced: use an integer field";
        return Err(Error::new_spanned(ident, message));
    };
    let opaque_fields = model.fields().map(|field| &field.opaque);
    if let Some(option) = opaque_fields.chain([&model.opaque]).flatten().next() {
        let message = "a kernel in Rust cannot look into opaque bytes: remove `opaque`";
        return Err(Error::new_spanned(option, message));
    }
    if let Some(form) = model.fields().find_map(|field| field.form.as_ref()) {
        let message = "a kernel in Rust cannot use a C form: give the field that type instead";
        return Err(Error::new_spanned(form, message));
    }
    let symbol = SymbolStruct {
        model,
        ident: format_ident!("{}Sym", ident, span = Span::call_site()),
        generics: bounded_generics(model),
        is_tuple: matches!(data.fields, Fields::Unnamed(_)),
    };
    let definition = symbol.definition();
    let trace_impl = symbol.trace_impl();
    let value_impls = symbol.value_impls();
    Ok(quote! {
        const _: () = {
            #definition
            #trace_impl
            #value_impls
        };
    })
}

/// The struct that is `Sym<T>` for the derived type `T`. It has a symbol for each sent field.
struct SymbolStruct<'a> {
    model: &'a Model<'a>,
    ident: Ident,
    generics: Generics,
    is_tuple: bool,
}

impl SymbolStruct<'_> {
    /// The fields that the struct declares.
    ///
    /// An ignored field is kept as a `PhantomData` in two cases. In a tuple struct, it keeps the
    /// indices of later fields. In a generic struct, it may be the only use of a parameter.
    fn fields(&self) -> impl Iterator<Item = &Field<'_>> {
        let keeps_ignored = self.is_tuple || !self.generics.params.is_empty();
        let fields = self.model.fields();
        fields.filter(move |field| keeps_ignored || !field.ignored)
    }

    fn definition(&self) -> TokenStream {
        let vis = &self.model.input.vis;
        let ident = &self.ident;
        let (impl_generics, _, where_clause) = self.generics.split_for_impl();
        let fields = self.fields().map(|field| {
            let Field { vis, ty, .. } = field;
            let ty = if field.ignored {
                quote!(::core::marker::PhantomData<fn() -> #ty>)
            } else {
                symbol_of(self.model, ty)
            };
            match &field.member {
                Member::Named(name) => quote!(#vis #name: #ty),
                Member::Unnamed(_) => quote!(#vis #ty),
            }
        });
        if self.is_tuple {
            quote!(#vis struct #ident #impl_generics (#(#fields),*) #where_clause;)
        } else {
            quote!(#vis struct #ident #impl_generics #where_clause { #(#fields),* })
        }
    }

    /// The `Trace` impl of the derived type.
    fn trace_impl(&self) -> TokenStream {
        let krate = &self.model.krate;
        let trace = quote!(#krate::trace);
        let derived = &self.model.input.ident;
        let symbol = &self.ident;

        let generics = with_supertrait(&self.generics, krate);
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

        let bindings = self.fields().map(|field| {
            let Field { member, ty, .. } = field;
            if field.ignored {
                quote!(#member: ::core::marker::PhantomData)
            } else {
                let name = member_name(member);
                quote!(#member: __place.field::<#ty>(#name))
            }
        });
        quote! {
            #[automatically_derived]
            unsafe impl #impl_generics #trace::Trace for #derived #type_generics #where_clause {
                type Symbol = #symbol #type_generics;

                fn bind(__place: &#trace::Place<'_>) -> Self::Symbol {
                    #symbol { #(#bindings),* }
                }
            }
        }
    }

    /// `Value`, `Copy` and `Clone` for the struct. They apply only if no field holds a view.
    fn value_impls(&self) -> TokenStream {
        let krate = &self.model.krate;
        let trace = quote!(#krate::trace);
        let symbol = &self.ident;

        // rustc rejects a bound that has no generics and does not hold. With the unused `for`, such
        // a bound only disables the impl.
        let mut generics = self.generics.clone();
        for Field { ty, .. } in self.model.sent_fields() {
            let field_symbol = symbol_of(self.model, ty);
            let bound =
                parse_quote_spanned!(ty.span()=> for<'__any> #field_symbol: #krate::trace::Value);
            generics.make_where_clause().predicates.push(bound);
        }
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

        let members = self.model.sent_fields().map(|field| &field.member);
        quote! {
            #[automatically_derived]
            unsafe impl #impl_generics #trace::Value for #symbol #type_generics #where_clause {
                fn visit(&mut self, __visitor: &mut #trace::Visitor<'_>) {
                    #(#trace::Value::visit(&mut self.#members, __visitor);)*
                }
            }

            #[automatically_derived]
            impl #impl_generics ::core::marker::Copy for #symbol #type_generics #where_clause {}

            #[automatically_derived]
            impl #impl_generics ::core::clone::Clone for #symbol #type_generics #where_clause {
                fn clone(&self) -> Self {
                    *self
                }
            }
        }
    }
}

/// The type's generics, with `Trace` required of each sent field that depends on a type parameter.
fn bounded_generics(model: &Model<'_>) -> Generics {
    let krate = &model.krate;
    let mut generics = model.input.generics.clone();
    for Field { ty, .. } in model.sent_fields().filter(|field| model.is_generic(field)) {
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(#ty: #krate::trace::Trace));
    }
    generics
}

/// The type `Sym<ty>`. It has the span of `ty`, so that an error points at the untraceable field.
fn symbol_of(model: &Model<'_>, ty: &Type) -> TokenStream {
    let krate = &model.krate;
    quote_spanned!(ty.span()=> <#ty as #krate::trace::Trace>::Symbol)
}

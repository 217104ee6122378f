//! Has rustc confirm that each field's type, as an expansion spells it, is the field's real type.
//!
//! The same spelling can mean another type inside an expansion, whose own generics and items hide
//! the user's types of the same name. The expansion would then reach past the field.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Data;
use syn::spanned::Spanned;

use crate::model::{Field, MAX_FIELDS_PER_FUNCTION, Model, Variant};

/// Statements for the scope in which an impl for the derived type spells the fields' types.
///
/// Each statement makes a closure that is never called, so no code is generated. A `*mut` is
/// invariant and coerces to no other sized type, so the two types must be equal.
pub fn confirm(model: &Model<'_>) -> TokenStream {
    if model.opaque.is_some() {
        return TokenStream::new();
    }
    let closures = model.variants.iter().flat_map(|variant| {
        let chunks = variant.fields.chunks(MAX_FIELDS_PER_FUNCTION);
        chunks.map(|fields| {
            let body = match model.input.data {
                Data::Struct(_) => of_struct(fields),
                Data::Union(_) => of_union(fields),
                Data::Enum(_) => of_variant(variant, fields),
            };
            quote!(let _ = |__value: &mut Self| { #body };)
        })
    });
    closures.collect()
}

fn of_struct(fields: &[Field<'_>]) -> TokenStream {
    let confirm_one = |field: &Field<'_>| {
        let member = &field.member;
        points_to(field, quote!(__value.#member))
    };
    fields.iter().map(confirm_one).collect()
}

/// Older releases of Rust ask for `unsafe` to take the address of a union's field.
fn of_union(fields: &[Field<'_>]) -> TokenStream {
    let statements = of_struct(fields);
    quote!(unsafe { #statements })
}

/// The pattern also keeps rustc from reporting the fields that only a kernel reads as dead code.
fn of_variant(variant: &Variant<'_>, fields: &[Field<'_>]) -> TokenStream {
    let ident = variant.ident;
    let members = fields.iter().map(|field| &field.member);
    let binding = |field: &Field<'_>| format_ident!("__field{}", field.index);
    let bindings = fields.iter().map(binding);
    let statements = fields.iter().map(|field| {
        let binding = binding(field);
        points_to(field, quote!(*#binding))
    });
    quote! {
        if let Self::#ident { #(#members: #bindings,)* .. } = __value {
            #(#statements)*
        }
    }
}

/// A statement that compiles only if `place` has the type that `field` spells.
fn points_to(field: &Field<'_>, place: TokenStream) -> TokenStream {
    let ty = field.ty;
    let pointer = quote_spanned!(ty.span()=> *mut #ty);
    quote!(let _: #pointer = &raw mut #place;)
}

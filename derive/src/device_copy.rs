//! Emits the `DeviceCopy` impl: a description, and one call per sent field.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::{Data, Generics, parse_quote};

use crate::describe::{assert_at, check_c_names, layout};
use crate::model::{CHUNK, Field, Model, Variant};

pub fn expand(model: &Model<'_>) -> TokenStream {
    let Model { input, krate, .. } = model;
    let ident = &input.ident;
    let generics = bounded_generics(model);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let layout = layout(model);
    let c_names = check_c_names(model);
    let (checks, writer) = match input.data {
        Data::Struct(_) => (None, Some(write_fields(model, 0, &model.variants[0]))),
        Data::Enum(_) => (None, Some(write_enum(model))),
        Data::Union(_) => (Some(check_union(model)), None),
    };
    let writer = writer.map(|body| {
        quote! {
            #[inline]
            unsafe fn write_parts<__Sink: #krate::layout::Sink>(
                __this: *const Self,
                __out: *mut ::core::primitive::u8,
                __sink: &mut __Sink,
            ) {
                #body
            }
        }
    });
    let evaluate = checks
        .as_ref()
        .and_then(|_| model.evaluate(quote!(#krate::DeviceCopy), quote!(LAYOUT)));
    let layout = checks.map_or_else(|| quote!(&#layout), |checks| quote!(&{ #checks #layout }));

    quote! {
        #[automatically_derived]
        unsafe impl #impl_generics #krate::DeviceCopy for #ident #type_generics #where_clause {
            const LAYOUT: &'static #krate::layout::Layout = #layout;
            #writer
        }
        #c_names
        #evaluate
    }
}

/// Bounds the field types that depend on a type parameter, and never the parameter itself, which
/// may serve only an ignored field. A type that points to itself gets no bound: that would be a
/// cycle.
fn bounded_generics(model: &Model<'_>) -> Generics {
    let mut generics = model.input.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    if let Some(bounds) = &model.bounds {
        predicates.extend(bounds.iter().cloned());
        return generics;
    }
    for field @ Field { ty, .. } in model.fields() {
        if !field.ignored && model.is_generic(field) && !model.is_recursive(field) {
            let bound = model.field_trait(quote!(Member), field);
            predicates.push(parse_quote!(#ty: #bound));
        }
    }
    generics
}

fn write_fields(model: &Model<'_>, number: usize, variant: &Variant<'_>) -> TokenStream {
    let krate = &model.krate;
    let layout = quote!(<Self as #krate::DeviceCopy>::LAYOUT);
    let sent = variant
        .fields
        .iter()
        .enumerate()
        .filter(|(_, field)| !field.ignored);
    let writes = sent.map(|(position, field @ Field { ty, .. })| {
        let bound = model.field_trait(quote!(Member), field);
        let step = quote!(const { #krate::__private::FieldWrite::to(#layout, #number, #position) });
        quote!(unsafe { <#ty as #bound>::write(#step, __this.cast(), __out, __sink) };)
    });
    let mut writes: Vec<_> = writes.collect();
    if writes.len() > CHUNK {
        writes = writes
            .chunks(CHUNK)
            .map(|chunk| quote!(#krate::__private::apart(|| { #(#chunk)* });))
            .collect();
    }
    quote! {
        #(#writes)*
        unsafe { #krate::__private::FieldWrite::zero_gap(const { #krate::__private::FieldWrite::to_end(#layout, #number) }, __out) };
    }
}

/// The variants that send no field share one arm. No arm binds the tag: a constant of that name
/// would match instead.
fn write_enum(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let (sending, mut bare): (Vec<_>, Vec<_>) = model
        .variants
        .iter()
        .enumerate()
        .partition(|(_, variant)| variant.fields.iter().any(|field| !field.ignored));
    let mut arms = sending.into_iter().chain(bare.pop());
    let last = arms
        .next_back()
        .map(|(number, variant)| write_fields(model, number, variant));
    let arms = arms.map(|(number, variant)| {
        let write = write_fields(model, number, variant);
        quote! {
            _ if __tag == const { #krate::__private::tag_of(<Self as #krate::DeviceCopy>::LAYOUT, #number) } => { #write }
        }
    });
    let reads = mark_as_read(model);
    quote! {
        #reads
        let __tag = unsafe { #krate::__private::write_tag(__this, __out) };
        match () {
            #(#arms)*
            _ => { #last }
        }
    }
}

/// A closure that is never called. Without it, rustc takes fields that only a kernel reads for dead
/// code.
fn mark_as_read(model: &Model<'_>) -> TokenStream {
    let arms =
        model.variants.iter().map(|Variant { ident, fields, .. }| {
            let bindings = fields.iter().filter(|field| !field.ignored).map(
                |Field { member, index, .. }| {
                    let binding = format_ident!("__field{index}");
                    quote!(#member: #binding)
                },
            );
            quote!(Self::#ident { #(#bindings,)* .. } => {})
        });
    quote!(let _ = |__value: &Self| match __value { #(#arms)* };)
}

fn check_union(model: &Model<'_>) -> TokenStream {
    let check = |field @ Field { ty, path, .. }: &Field<'_>| {
        let bound = model.field_trait(quote!(Member), field);
        let message = format!(
            "`{path}` must fill the union with plain data (no padding, ignored bytes or views): pad it by hand, or use an enum"
        );
        assert_at(
            field.member.span(),
            quote!(<#ty as #bound>::LAYOUT.fills(::core::mem::size_of::<Self>())),
            &message,
        )
    };
    model.fields().map(check).collect()
}

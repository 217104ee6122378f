//! Emits the `DeviceCopy` impl: a description, and one call per sent field.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, Generics, parse_quote};

use crate::describe::{assert_at, check_c_names, layout};
use crate::field_types;
use crate::model::{Field, MAX_FIELDS_PER_FUNCTION, Model};

pub fn expand(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let ident = &model.input.ident;
    let generics = bounded_generics(model);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

    let mut layout = layout(model);
    let mut checks = check_c_names(model);
    let mut assertions = assert_forms_fit(model);
    let write_parts = match model.input.data {
        // The trait's default `write_parts` copies the bytes of an opaque type.
        _ if model.opaque.is_some() => None,
        Data::Struct(_) => Some(write_parts(model, write_fields(model, 0))),
        Data::Enum(_) => Some(write_parts(model, write_enum(model))),
        // A union is plain data, so the trait's default `write_parts` copies it.
        Data::Union(_) => {
            assertions.extend(field_types::confirm(model));
            assertions.extend(assert_fields_fill_union(model));
            None
        }
    };
    if !assertions.is_empty() {
        // Behind a branch, rustc would not promote the description's parts to constants. Without
        // the variable it would promote the whole, and evaluate it even if an assertion has failed.
        layout = quote!({ const { #assertions } let __layout = #layout; __layout });
        checks.extend(model.evaluate_now(quote!(#krate::DeviceCopy), quote!(LAYOUT)));
    }

    quote! {
        #[automatically_derived]
        unsafe impl #impl_generics #krate::DeviceCopy for #ident #type_generics #where_clause {
            const LAYOUT: &'static #krate::layout::Layout = &#layout;
            #write_parts
        }
        #checks
    }
}

/// The type's generics, with a bound on each field type that depends on a type parameter.
///
/// The parameter itself is not bounded, because only an ignored field may use it. A field that
/// points to the derived type is not bounded either, because that bound would be a cycle.
fn bounded_generics(model: &Model<'_>) -> Generics {
    let mut generics = model.input.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    if let Some(bounds) = &model.bounds {
        predicates.extend(bounds.iter().cloned());
        return generics;
    }
    let krate = &model.krate;
    for used in model.uses.iter().filter(|used| model.has_params(used)) {
        predicates.push(parse_quote!(#used: #krate::DeviceCopy));
    }
    if model.opaque.is_some() {
        if !model.input.generics.params.is_empty() {
            predicates.push(parse_quote!(Self: #krate::__private::OpaqueType));
        }
        return generics;
    }
    for field in model.sent_fields() {
        if field.is_sent_as_bytes() {
            // A bound cannot leave it to rustc whether the field or its element must be `Pod`.
            for param in model.params_of(field.ty) {
                predicates.push(parse_quote!(#param: #krate::__private::OpaqueParam));
            }
            if let Some(form) = &field.form
                && model.has_params(form)
            {
                let bound = model.field_trait(quote!(Form), field);
                predicates.push(parse_quote!(#form: #bound));
            }
        } else if model.is_generic(field) && !model.is_recursive(field) {
            let ty = field.ty;
            let bound = model.field_trait(quote!(Member), field);
            predicates.push(parse_quote!(#ty: #bound));
        }
    }
    generics
}

/// The method `DeviceCopy::write_parts` with the given body.
fn write_parts(model: &Model<'_>, body: TokenStream) -> TokenStream {
    let krate = &model.krate;
    let confirm_types = field_types::confirm(model);
    // A C form has no field to be compared with. Behind this module, a form that names the
    // method's generic is an error instead of another type.
    let has_form = model.fields().any(|field| field.form.is_some());
    let hide_generic = has_form.then(|| quote! { mod __Sink {} });
    quote! {
        #[inline]
        unsafe fn write_parts<__Sink: #krate::layout::Sink>(
            __this: *const Self,
            __out: *mut ::core::primitive::u8,
            __sink: &mut __Sink,
        ) {
            #hide_generic
            #confirm_types
            #body
        }
    }
}

/// Statements that write the sent fields of one variant, and zero all the bytes around them.
fn write_fields(model: &Model<'_>, variant_index: usize) -> TokenStream {
    let krate = &model.krate;
    let layout = quote!(<Self as #krate::DeviceCopy>::LAYOUT);
    let field_write = quote!(#krate::__private::FieldWrite);

    let fields = model.variants[variant_index].fields.iter().enumerate();
    let mut writes: Vec<_> = fields
        .filter(|(_, field)| !field.ignored && !field.is_padding)
        .map(|(position, field)| {
            let function = model.member_item(field, "write");
            let plan = quote!(const { #field_write::of_field(#layout, #variant_index, #position) });
            let write = field.call(function, quote!(#plan, __this.cast(), __out, __sink));
            quote!(unsafe { #write };)
        })
        .collect();
    if writes.len() > MAX_FIELDS_PER_FUNCTION {
        writes = writes
            .chunks(MAX_FIELDS_PER_FUNCTION)
            .map(|chunk| quote!(#krate::__private::out_of_line(|| { #(#chunk)* });))
            .collect();
    }
    let tail = quote!(const { #field_write::of_tail(#layout, #variant_index) });
    quote! {
        #(#writes)*
        unsafe { #field_write::zero_gap(#tail, __out) };
    }
}

/// Statements that write the tag of an enum, and then the variant that the tag selects.
fn write_enum(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let sends_fields = |&index: &usize| {
        let fields = &model.variants[index].fields;
        fields.iter().any(|field| !field.ignored)
    };
    let (mut with_arms, tag_only): (Vec<_>, Vec<_>) =
        (0..model.variants.len()).partition(sends_fields);

    // The variants that send only their tag are all written alike, so they share the default arm.
    // If there are none, the last variant takes that arm.
    let default_variant = tag_only.last().copied().or_else(|| with_arms.pop());
    let default_arm = default_variant.map(|index| write_fields(model, index));

    // The arms use guards and bind nothing. If the user had a constant with the name of a binding,
    // the pattern would silently compare with that constant.
    let arms = with_arms.into_iter().map(|index| {
        let tag = model.tag_of(index);
        let write = write_fields(model, index);
        quote!(_ if __tag == #tag => { #write })
    });
    quote! {
        let __tag = unsafe { #krate::__private::write_tag(__this, __out) };
        match () {
            #(#arms)*
            _ => { #default_arm }
        }
    }
}

/// Assertions that the bytes of each field with the option `as` are a valid value of that form.
/// They are part of the description, without which no field is written.
fn assert_forms_fit(model: &Model<'_>) -> TokenStream {
    let krate = &model.krate;
    let assertion = |field: &Field<'_>| {
        let Field { ty, index, .. } = field;
        let form = field.form.as_ref()?;
        Some(quote_spanned! {form.span()=>
            if let ::core::option::Option::Some(__mistake) =
                #krate::__private::check_field::<#ty, _, #form, #index>()
            {
                ::core::panic!("{}", __mistake.as_str())
            }
        })
    };
    model.fields().filter_map(assertion).collect()
}

/// Assertions that every byte of a union is defined, whichever field was written.
fn assert_fields_fill_union(model: &Model<'_>) -> TokenStream {
    let assertion = |field: &Field<'_>| {
        let path = &field.path;
        let layout = model.member_item(field, "LAYOUT");
        let fills = quote!(#layout.fills(::core::mem::size_of::<Self>()));
        let message = format!(
            "`{path}` must fill the union with plain data (no padding, ignored bytes or views): \
             pad it by hand, or use an enum"
        );
        assert_at(field.member.span(), fills, &message)
    };
    model.fields().map(assertion).collect()
}

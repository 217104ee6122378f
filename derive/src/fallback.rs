//! Emits the impl that stands in for a derive's output after a mistake.
//!
//! Without an impl, each use of the type would add a "trait not implemented" error to the real one.
//! A fallback impl has no bounds on the fields, and one of its items is defined as the
//! `compile_error!` itself. So the impl can never be part of a program that builds, and rustc
//! stays silent about any constant or type that depends on that item.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::ParseStream;
use syn::{DeriveInput, Error, Path, Token};

use crate::model::{attrs_named, default_crate_path, with_supertrait};

pub fn device_copy(input: &DeriveInput, error: Error) -> TokenStream {
    let krate = crate_path(input);
    let ident = &input.ident;
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    let (first_error, other_errors) = split_first(error);
    quote! {
        #[automatically_derived]
        unsafe impl #impl_generics #krate::DeviceCopy for #ident #type_generics #where_clause {
            const LAYOUT: &'static #krate::layout::Layout = #first_error;
        }
        #other_errors
    }
}

pub fn unpack(input: &DeriveInput, error: Error) -> TokenStream {
    let krate = crate_path(input);
    let ident = &input.ident;
    let generics = with_supertrait(&input.generics, &krate);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (first_error, other_errors) = split_first(error);
    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::Unpack for #ident #type_generics #where_clause {
            const ANY_BITS: ::core::option::Option<#krate::__private::AnyBits<Self>> = #first_error;

            fn unpack(
                _: &[::core::primitive::u8],
            ) -> ::core::result::Result<Self, #krate::UnpackError> {
                ::core::unreachable!()
            }
        }
        #other_errors
    }
}

pub fn trace(input: &DeriveInput, error: Error) -> TokenStream {
    let krate = crate_path(input);
    let ident = &input.ident;
    let generics = with_supertrait(&input.generics, &krate);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (first_error, other_errors) = split_first(error);
    // rustc reads a failed macro in the place of a type as `()`, and would report each use of a
    // field. It reports nothing about an array whose length has failed.
    quote! {
        #[automatically_derived]
        unsafe impl #impl_generics #krate::trace::Trace for #ident #type_generics #where_clause {
            type Symbol = [(); #first_error];

            fn bind(_: &#krate::trace::Place<'_>) -> Self::Symbol {
                ::core::unreachable!()
            }
        }
        #other_errors
    }
}

/// The first message of `error` and all the others, as `compile_error!` calls. An expression has
/// room for only one call.
fn split_first(error: Error) -> (TokenStream, TokenStream) {
    let mut calls = error.into_iter().map(Error::into_compile_error);
    let first = calls.next().expect("an error has at least one message");
    (first, calls.collect())
}

/// The path of the library. The mistake may be in the same attribute as `crate = path`, so this
/// function skips every token that it does not understand.
fn crate_path(input: &DeriveInput) -> Path {
    let find_path = |options: ParseStream<'_>| {
        let mut path = None;
        while !options.is_empty() {
            if options.parse::<Option<Token![crate]>>()?.is_some()
                && options.parse::<Option<Token![=]>>()?.is_some()
            {
                path = Some(options.parse()?);
            } else {
                options.parse::<TokenTree>()?;
            }
        }
        Ok(path)
    };
    attrs_named(&input.attrs, "device_copy")
        .filter_map(|attr| attr.parse_args_with(find_path).ok().flatten())
        .last()
        .unwrap_or_else(default_crate_path)
}

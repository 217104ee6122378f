//! The derive macros of `devcopy`. Use them through that crate.

mod describe;
mod device_copy;
mod model;
mod trace;
mod unpack;
mod validate;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

use crate::model::Model;

/// Implements `DeviceCopy` for a struct, enum or union with a fixed `repr`.
///
/// | Attribute | On | Meaning |
/// |---|---|---|
/// | `#[device_ignore]` | a field of any type | The field stays on the host; the device sees zeros. |
/// | `#[device_copy(c_name = "..")]` | the type, a variant or a field | What C calls it. A type's may be like `struct foo` or `ns::Foo<float>`. |
/// | `#[device_copy(bound(T: DeviceCopy))]` | the type | Replaces the inferred bounds, for generic types that point to each other. |
/// | `#[device_copy(crate = path)]` | the type | Where to find `devcopy`, if it has another name. |
#[proc_macro_derive(DeviceCopy, attributes(device_ignore, device_copy))]
pub fn derive_device_copy(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    Model::parse(&input)
        .and_then(validate::check)
        .map_or_else(syn::Error::into_compile_error, |model| {
            device_copy::expand(&model)
        })
        .into()
}

/// Implements `Unpack`, which says that any valid fields make a valid value of the type.
///
/// Ignored fields come from `Default`. Each field of a union must accept any bytes.
#[proc_macro_derive(Unpack, attributes(device_ignore, device_copy))]
pub fn derive_unpack(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    Model::parse(&input)
        .map_or_else(syn::Error::into_compile_error, |model| {
            unpack::expand(&model)
        })
        .into()
}

/// Implements `Trace` for a `DeviceCopy` struct, so that a kernel written in Rust can use its
/// fields.
///
/// `Sym<Self>` becomes a struct with the same fields and visibilities, less the ignored ones. The
/// derive says that any values of the fields, zeros included, make a valid value of the type.
#[proc_macro_derive(Trace, attributes(device_ignore, device_copy))]
pub fn derive_trace(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    Model::parse(&input)
        .and_then(|model| trace::expand(&model))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

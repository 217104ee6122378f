//! The derive macros of `devcopy`. Use them through that crate.

mod expand;
mod model;
mod validate;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Implements `DeviceCopy` for a `repr(C)` or `repr(transparent)` struct.
///
/// | Attribute | On | Meaning |
/// |---|---|---|
/// | `#[device_ignore]` | a field of any type | The field stays on the host; the device sees zeros. |
/// | `#[device_copy(crate = path)]` | the type | Where to find `devcopy`, if it has another name. |
#[proc_macro_derive(DeviceCopy, attributes(device_ignore, device_copy))]
pub fn derive_device_copy(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    model::Struct::parse(&input)
        .and_then(validate::check)
        .map_or_else(syn::Error::into_compile_error, |model| expand::device_copy(&model))
        .into()
}

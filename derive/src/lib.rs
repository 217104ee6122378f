//! The derive macros of `devcopy`. Use them through that crate.
//!
//! Each derive parses its input into a `Model`, rejects the mistakes that it can see, and emits an
//! impl. After a mistake it emits a fallback impl that carries the error.

mod describe;
mod device_copy;
mod fallback;
mod field_types;
mod model;
mod trace;
mod unpack;
mod validate;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

use crate::model::Model;

/// Implements `DeviceCopy`, so that a struct, enum or union can be sent to a device. The type needs
/// a fixed `repr`, such as `#[repr(C)]`.
///
/// The trait `DeviceCopy` has an example.
///
/// # Attributes
///
/// - `#[device_ignore]`, on a field of any type: the field stays on the host, and the device sees
///   zeros in its place.
/// - `#[device_copy(c_name = "..")]`, on the type, a variant or a field: its name in C. The name of
///   a type may be like `struct foo` or `ns::Foo<float>`.
/// - `#[device_copy(as = Type)]`, on a field whose type is `bytemuck::Pod`: C sees `Type`, which
///   must have the same size and alignment, no padding and no invalid values. On a view or a
///   pointer, this applies to the element.
/// - `#[device_copy(opaque)]`, on the type or a field: all its bytes are sent, and only its size
///   and alignment are compared with C. It must be `bytemuck::Pod`. On a view or a pointer, this
///   applies to the element.
/// - `#[device_copy(code = "..")]`, on the type: C functions that belong to the type, which
///   hand-written functor kernels may call. Any constant `&str` will do, such as `include_str!`.
/// - `#[device_copy(uses(A, B))]`, on the type: lets its code, or its kernel, call the code of
///   types that it does not hold.
/// - `#[device_copy(bound(T: DeviceCopy))]`, on the type: replaces the inferred bounds. Generic
///   types that point to each other need it.
/// - `#[device_copy(crate = path)]`, on the type: the path of `devcopy`, if it has been renamed.
///
/// A field with a name like `__bindgen_padding_0` is padding, and the device sees zeros there.
#[proc_macro_derive(DeviceCopy, attributes(device_ignore, device_copy))]
pub fn derive_device_copy(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    Model::parse(&input)
        .and_then(validate::check)
        .map(|model| device_copy::expand(&model))
        .unwrap_or_else(|error| fallback::device_copy(&input, error))
        .into()
}

/// Implements `Unpack`, so that values of a type can be read back from a device.
///
/// Deriving the trait says that any valid fields make a valid value of the type. Ignored fields
/// come from `Default`. Each field of a union must accept any bytes.
///
/// The trait `Unpack` has an example.
#[proc_macro_derive(Unpack, attributes(device_ignore, device_copy))]
pub fn derive_unpack(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    Model::parse(&input)
        .map(|model| unpack::expand(&model))
        .unwrap_or_else(|error| fallback::unpack(&input, error))
        .into()
}

/// Implements `Trace` for a `DeviceCopy` struct or enum, so that a kernel written in Rust can use
/// its fields.
///
/// For a struct, `Sym<Self>` is a struct with the same fields and visibilities, except for ignored
/// fields. For an enum, `Sym<Self>` has the method `switch`, which hands each `Variant<Self>` to a
/// `match`. Deriving the trait says that any values of the fields, zeros included, make a valid
/// `Self`.
///
/// `#[device_copy(symbol = Name)]` on the type gives `Sym<Self>` a name beside the type, so that
/// you can write methods and operators for the symbol.
#[proc_macro_derive(Trace, attributes(device_ignore, device_copy))]
pub fn derive_trace(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    Model::parse(&input)
        .and_then(|model| trace::expand(&model))
        .unwrap_or_else(|error| fallback::trace(&input, error))
        .into()
}

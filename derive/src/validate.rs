//! Rejects what the macro can judge by itself. Field types are left to rustc.

use syn::{Error, Meta, Result};

use crate::model::{Struct, named};

/// Reports every mistake in `model` at once.
pub fn check(model: Struct<'_>) -> Result<Struct<'_>> {
    let mut errors = Vec::new();
    if !model.has_repr("C") && !model.has_repr("transparent") {
        let message = "Rust may reorder the fields of this struct: add `#[repr(C)]`";
        errors.push(Error::new_spanned(&model.input.ident, message));
    }
    for repr in model.reprs.iter().filter(|repr| repr.path().is_ident("packed")) {
        errors.push(Error::new_spanned(repr, "a packed struct has no device form: remove `packed`"));
    }
    for attr in named(&model.input.attrs, "device_ignore") {
        errors.push(Error::new_spanned(attr, "`#[device_ignore]` belongs on a field"));
    }
    for field in &model.fields {
        for attr in named(field.attrs, "device_ignore").filter(|attr| !matches!(attr.meta, Meta::Path(_))) {
            errors.push(Error::new_spanned(attr, "`#[device_ignore]` takes no arguments"));
        }
        for attr in named(field.attrs, "device_copy") {
            errors.push(Error::new_spanned(attr, "`#[device_copy]` belongs on the type"));
        }
    }
    let combined = errors.into_iter().reduce(|mut all, next| {
        all.combine(next);
        all
    });
    combined.map_or(Ok(model), Err)
}

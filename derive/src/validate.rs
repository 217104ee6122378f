//! Rejects the mistakes that the macro can see by itself. Field types are left to rustc.

use syn::{Data, Error, Meta, Result};

use crate::model::{Field, Model, attrs_named};

/// Returns `model` if it is valid, and otherwise reports all of its mistakes together.
pub fn check(model: Model<'_>) -> Result<Model<'_>> {
    let mut errors = repr_error(&model)
        .into_iter()
        .chain(integer_conflict(&model))
        .chain(ignore_errors(&model))
        .chain(opaque_errors(&model))
        .chain(form_errors(&model));
    let Some(mut combined) = errors.next() else {
        return Ok(model);
    };
    combined.extend(errors);
    Err(combined)
}

/// The error for a type whose `repr` does not fix a layout that a device can use.
fn repr_error(model: &Model<'_>) -> Option<Error> {
    let message = match (&model.input.data, model.integer_repr()) {
        (Data::Enum(_), Some(integer)) if integer.to_string().ends_with("128") => {
            let message = "C has no enum of 128 bits: use 64 bits or fewer";
            return Some(Error::new_spanned(integer, message));
        }
        _ if model.has_repr("C") => return None,
        (Data::Enum(_), Some(_)) => return None,
        (Data::Struct(_), _) if model.has_repr("transparent") => return None,
        (Data::Struct(_), _) => "Rust may reorder the fields of this struct: add `#[repr(C)]`",
        (Data::Union(_), _) => "Rust may move the fields of this union: add `#[repr(C)]`",
        (Data::Enum(_), None) => {
            "Rust may lay out this enum as it likes: add `#[repr(u8)]`, or another integer or `C`"
        }
    };
    Some(Error::new_spanned(&model.input.ident, message))
}

/// The error for two different integers among the `repr`s. rustc has only a lint against those,
/// and does not document which one it obeys.
fn integer_conflict(model: &Model<'_>) -> Option<Error> {
    let mut integers = model.integer_reprs();
    let first = integers.next()?;
    let other = integers.find(|other| *other != first)?;
    let message = format!("the tag cannot be both `{first}` and `{other}`: remove one of them");
    Some(Error::new_spanned(other, message))
}

/// An error for each `#[device_ignore]` that is misplaced or has arguments.
fn ignore_errors(model: &Model<'_>) -> Vec<Error> {
    let mut errors = Vec::new();
    let on_variants = model.variants.iter().map(|variant| variant.attrs);
    for attrs in on_variants.chain([model.input.attrs.as_slice()]) {
        for attr in attrs_named(attrs, "device_ignore") {
            let message = "`#[device_ignore]` belongs on a field";
            errors.push(Error::new_spanned(attr, message));
        }
    }
    for field in model.fields() {
        for attr in attrs_named(field.attrs, "device_ignore") {
            let message = if !matches!(attr.meta, Meta::Path(_)) {
                "`#[device_ignore]` takes no arguments"
            } else if matches!(model.input.data, Data::Union(_)) {
                "a union does not know which field it holds, so none can be ignored: use an enum"
            } else {
                continue;
            };
            errors.push(Error::new_spanned(attr, message));
        }
    }
    errors
}

/// An error for each ignored field that is opaque or lies in an opaque type.
fn opaque_errors(model: &Model<'_>) -> Vec<Error> {
    let ignored = model.fields().filter(|field| field.ignored);
    ignored
        .filter(|field| field.opaque.is_some() || model.opaque.is_some())
        .flat_map(|field| attrs_named(field.attrs, "device_ignore"))
        .map(|attr| {
            let message = "all bytes of an opaque type are sent: remove `opaque` or this attribute";
            Error::new_spanned(attr, message)
        })
        .collect()
}

/// An error for each C form that another attribute contradicts.
fn form_errors(model: &Model<'_>) -> Vec<Error> {
    let error = |field: &Field<'_>| {
        let message = if field.ignored {
            "an ignored field is not sent, so it has no C form: remove `as` or `#[device_ignore]`"
        } else if field.opaque.is_some() || model.opaque.is_some() {
            "C sees only the bytes of an opaque type: remove `as` or `opaque`"
        } else {
            return None;
        };
        Some(Error::new_spanned(field.form.as_ref()?, message))
    };
    model.fields().filter_map(error).collect()
}

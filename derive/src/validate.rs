//! Rejects what the macro can judge by itself. Field types are left to rustc.

use syn::{Data, Error, Meta, Result};

use crate::model::{Model, named};

/// Reports every mistake in `model` at once.
pub fn check(model: Model<'_>) -> Result<Model<'_>> {
    let mut errors = Vec::from_iter(repr(&model));
    let owners = model
        .variants
        .iter()
        .map(|variant| variant.attrs)
        .chain([&model.input.attrs[..]]);
    for attr in owners.flat_map(|attrs| named(attrs, "device_ignore")) {
        errors.push(Error::new_spanned(
            attr,
            "`#[device_ignore]` belongs on a field",
        ));
    }
    for attr in model
        .fields()
        .flat_map(|field| named(field.attrs, "device_ignore"))
    {
        if !matches!(attr.meta, Meta::Path(_)) {
            errors.push(Error::new_spanned(
                attr,
                "`#[device_ignore]` takes no arguments",
            ));
        } else if matches!(model.input.data, Data::Union(_)) {
            let message =
                "a union does not know which field it holds, so none can be ignored: use an enum";
            errors.push(Error::new_spanned(attr, message));
        }
    }
    let combined = errors.into_iter().reduce(|mut all, next| {
        all.combine(next);
        all
    });
    combined.map_or(Ok(model), Err)
}

fn repr(model: &Model<'_>) -> Option<Error> {
    let message = match (&model.input.data, model.integer()) {
        (Data::Enum(_), Some(integer)) if integer.to_string().ends_with("128") => {
            return Some(Error::new_spanned(
                integer,
                "a device has no 128-bit integers: use 64 bits or fewer",
            ));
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

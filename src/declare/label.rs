//! Makes a short C identifier of a type, for the names of kernels.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::fingerprint::hash;
use super::names::{identifier, instantiation};
use super::rust_name::rust_name;
use crate::layout::{Kind, Layout, Role};

/// The most characters in a label. Some drivers name files after kernels.
const MAX_LEN: usize = 48;

/// The number of hexadecimal digits that end a label which was cut short.
const HASH_LEN: usize = 8;

/// The C name of `layout`, such as `Grid_f32_3`. Tuples, views and types without a name in C are
/// spelled as in Rust, such as `Global_f32_u32`.
pub(crate) fn label(layout: &Layout) -> String {
    shorten(&identifier(&words(layout)), MAX_LEN)
}

/// The C identifier `whole`, or if that has more than `max_len` characters, its start and its hash.
pub(crate) fn shorten(whole: &str, max_len: usize) -> String {
    if whole.len() <= max_len {
        return whole.into();
    }
    let start = &whole[..max_len - HASH_LEN - 1];
    format!("{start}_{:0HASH_LEN$x}", hash(whole) >> (64 - 4 * HASH_LEN))
}

fn words(layout: &Layout) -> String {
    match layout.kind {
        Kind::Struct { fields, .. } if layout.identity.path().starts_with('(') => {
            // The fields are in the order that Rust chose, and their names are their indices.
            let mut fields = Vec::from(fields);
            fields.sort_by_key(|field| (field.name.len(), field.name));
            let parts: Vec<_> = fields.iter().map(|field| words(field.layout)).collect();
            parts.join("_")
        }
        Kind::Struct {
            name,
            role: Role::Record | Role::Opaque,
            ..
        }
        | Kind::Union { name, .. }
        | Kind::Enum { name, .. } => instantiation(layout, &name),
        _ => {
            let name = rust_name(layout);
            let parts = name.split(|letter: char| !letter.is_alphanumeric());
            let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
            parts.join("_")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DeviceCopy;

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Wrap<T>(T);

    #[test]
    fn a_tuple_is_spelled_in_the_order_of_its_source() {
        assert_eq!(
            label(<(u8, Wrap<f32>, [u16; 2])>::LAYOUT),
            "u8_Wrap_f32_u16_2"
        );
    }

    #[test]
    fn long_labels_are_cut_short_and_still_differ() {
        type Deep<T> = Wrap<Wrap<Wrap<Wrap<Wrap<T>>>>>;
        let labels = [<Deep<Deep<u8>>>::LAYOUT, <Deep<Deep<i8>>>::LAYOUT].map(label);
        assert_eq!(labels.each_ref().map(String::len), [MAX_LEN; 2]);
        assert_ne!(labels[0], labels[1]);
    }
}

//! Hashes the layout of a type or of a kernel's parameters.
//!
//! Fingerprints are stored in headers and binaries, so version 1 of the format never changes.
//! `docs/formats.md` specifies it. A fingerprint must not depend on the name of a type, on
//! the value of a `TypeId`, or on text that another module generates.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Dialect;
use super::signature::{Passed, parameters};
use crate::layout::{Field, Kind, Layout, Scalar, TypeKey};

/// The version of the stored formats that this release writes.
pub(crate) const VERSION: u32 = 1;

/// The 64-bit FNV-1a hash of `text`.
pub(crate) fn hash(text: &str) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME);
    text.bytes().fold(OFFSET_BASIS, mix)
}

/// The fingerprint of a type and of every type that it holds or points to.
pub(crate) fn of_type(layout: &'static Layout) -> u64 {
    let mut hasher = LayoutHasher::default();
    let root = hasher.hash_type(layout);
    hasher.finish(root)
}

/// The fingerprint of a variable whose elements have this layout, and which the host may write if
/// `writable`.
pub(crate) fn of_variable(element: &'static Layout, writable: bool) -> u64 {
    let element = of_type(element);
    hash(&format!("variable {} {element:016x}", mutability(writable)))
}

/// The fingerprint of a kernel's parameters.
///
/// The offsets of the fields within `signature` are left out, because the kernel never sees them.
pub(crate) fn of_kernel(dialect: Dialect, signature: &'static Layout) -> u64 {
    let mut hasher = LayoutHasher::default();
    let mut text = String::from("kernel");
    for parameter in parameters(dialect, signature) {
        let passed = match parameter.passed {
            Passed::Value => "value",
            Passed::Pointer { writable, .. } => mutability(writable),
            Passed::Group { .. } => "local",
            Passed::Handle(c_type) => c_type,
        };
        let base = hasher.hash_type(parameter.base());
        text += &format!(" {} {passed} {base:016x}", parameter.field.name);
    }
    hasher.finish(hash(&text))
}

/// Hashes a graph of types.
///
/// A pointer is described by the index of its target, and the targets are hashed afterwards. Each
/// type is therefore visited once, even if the types point to each other in a cycle.
#[derive(Default)]
struct LayoutHasher {
    hashes: BTreeMap<TypeKey, u64>,
    /// The targets of pointers, in the order in which they were first met.
    targets: Vec<&'static Layout>,
}

impl LayoutHasher {
    /// Combines the hash of the root with the hashes of all targets.
    fn finish(mut self, root: u64) -> u64 {
        let mut text = format!("{root:016x}");
        let mut next = 0;
        // Hashing a target may add further targets.
        while let Some(&target) = self.targets.get(next) {
            text += &format!(" {:016x}", self.hash_type(target));
            next += 1;
        }
        hash(&text)
    }

    fn hash_type(&mut self, layout: &'static Layout) -> u64 {
        let layout = layout.peeled();
        // One Rust type may be ignored in one place and sent in another, so only the sent form is
        // cached.
        let cache_key = (!is_ignored(layout)).then(|| layout.identity.id());
        if let Some(&cached) = cache_key.and_then(|id| self.hashes.get(&id)) {
            return cached;
        }
        let contents = self.describe(layout);
        let computed = hash(&format!("{} {} {contents}", layout.size, layout.align));
        if let Some(id) = cache_key {
            self.hashes.insert(id, computed);
        }
        computed
    }

    /// The index of `target` among the targets. A new target is added at the end.
    fn target_index(&mut self, target: &'static Layout) -> usize {
        let target = target.peeled();
        let key = |layout: &Layout| (layout.identity.id(), is_ignored(layout));
        let is_target = |known: &&Layout| key(known) == key(target);
        self.targets.iter().position(is_target).unwrap_or_else(|| {
            self.targets.push(target);
            self.targets.len() - 1
        })
    }

    fn describe(&mut self, layout: &'static Layout) -> String {
        match layout.kind {
            Kind::Scalar(scalar) => scalar_name(scalar).into(),
            Kind::Vector { element, lanes, .. } => {
                format!("vector {} {lanes}", scalar_name(element))
            }
            Kind::Array { element, len } => format!("array {len} {:016x}", self.hash_type(element)),
            // An opaque type is checked less, so no other type may have its fingerprint.
            Kind::Struct { .. } if layout.is_opaque() => "opaque".into(),
            Kind::Struct { fields, .. } => format!("struct{}", self.describe_fields(fields, 0)),
            Kind::Union { fields, .. } => format!("union{}", self.describe_fields(fields, 0)),
            Kind::Enum {
                tag,
                payload,
                variants,
                ..
            } => {
                let mut text = format!("enum {}", scalar_name(tag));
                for variant in variants {
                    let fields = self.describe_fields(variant.fields, payload);
                    text += &format!(" | {} {}{fields}", variant.name, variant.tag);
                }
                text
            }
            Kind::Pointer { target, writable } => {
                format!("{} {}", mutability(writable), self.target_index(target()))
            }
            Kind::GroupOffset { target } => format!("local {}", self.target_index(target())),
            Kind::Ignored => "ignored".into(),
        }
    }

    /// Describes `fields`, whose offsets count from `base`.
    fn describe_fields(&mut self, fields: &[Field], base: usize) -> String {
        let mut text = String::new();
        for field in fields.iter().filter(|field| field.layout.size > 0) {
            // The format counts a field that stands for padding as the field that Rust declares.
            let layout = field.layout.padding_type.unwrap_or(field.layout);
            let name = if is_ignored(layout.peeled()) {
                "_"
            } else {
                field.name
            };
            let offset = base + field.offset;
            text += &format!(" {name} {offset} {:016x}", self.hash_type(layout));
        }
        text
    }
}

fn is_ignored(layout: &Layout) -> bool {
    matches!(layout.kind, Kind::Ignored)
}

fn mutability(writable: bool) -> &'static str {
    if writable { "mut" } else { "const" }
}

/// The format fixes these words, so they do not come from `Debug`.
fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::U8 => "u8",
        Scalar::I8 => "i8",
        Scalar::U16 => "u16",
        Scalar::I16 => "i16",
        Scalar::U32 => "u32",
        Scalar::I32 => "i32",
        Scalar::U64 => "u64",
        Scalar::I64 => "i64",
        Scalar::F16 => "f16",
        Scalar::Bf16 => "bf16",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
        Scalar::U128 => "u128",
        Scalar::I128 => "i128",
        Scalar::Fp8E4M3 => "e4m3",
        Scalar::Fp8E5M2 => "e5m2",
    }
}

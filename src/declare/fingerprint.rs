//! Fingerprints of layouts. They are stored in headers and binaries, so version 1 never changes.
//!
//! docs/ahead-of-time.md states the format. Nothing here may depend on the names of types, on
//! `TypeId` beyond telling types apart, or on any text that is generated elsewhere.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;

use super::Dialect;
use super::signature::{Passed, parameters};
use crate::layout::{Field, Kind, Layout, Scalar};

/// The version of the format that is written.
pub(crate) const VERSION: u32 = 1;

/// FNV-1a, with 64 bits.
pub(crate) fn hash(text: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

pub(crate) fn of_type(layout: &'static Layout) -> u64 {
    let mut walk = Walk::default();
    let own = walk.visit(layout);
    walk.finish(own)
}

/// Where a field lies in the signature is not part of a kernel's interface.
pub(crate) fn of_kernel(dialect: Dialect, signature: &'static Layout) -> u64 {
    let mut walk = Walk::default();
    let mut text = String::from("kernel");
    for slot in parameters(dialect, signature) {
        let passed = match slot.passed {
            Passed::Value => "value",
            Passed::Pointer { writable, .. } => pointer(writable),
            Passed::Group { .. } => "local",
            Passed::Handle(c_type) => c_type,
        };
        text += &format!(
            " {} {passed} {:016x}",
            slot.field.name,
            walk.visit(slot.base())
        );
    }
    walk.finish(hash(&text))
}

/// The name of the empty kernel that shows the kernel `symbol` to have been built for `signature`.
pub(crate) fn marker(dialect: Dialect, signature: &'static Layout, symbol: &str) -> String {
    format!(
        "devcopy{VERSION}_{:016x}_{symbol}",
        of_kernel(dialect, signature)
    )
}

/// Whether `name` is a marker of any version and fingerprint for the kernel `symbol`.
pub(crate) fn marks(name: &str, symbol: &str) -> bool {
    name.starts_with("devcopy") && name.splitn(3, '_').nth(2) == Some(symbol)
}

pub(crate) fn define_marker(dialect: Dialect, marker: &str) -> String {
    let kernel = match dialect {
        // NVIDIA's compiler fails on a kernel without parameters, when asked to keep their
        // declarations.
        Dialect::OpenCl => {
            format!("__kernel void {marker}(int devcopy_unused) {{ (void)devcopy_unused; }}\n")
        }
        // Several files of one program may include the same header. They link only with `inline`,
        // which nvcc warns of.
        Dialect::Cuda => format!(
            "#pragma nv_diag_suppress 20050\nextern \"C\" inline __global__ void {marker}(int) {{}}\n\
             #pragma nv_diag_default 20050\n"
        ),
    };
    format!("#ifndef DEVCOPY_HAS_{marker}\n#define DEVCOPY_HAS_{marker}\n{kernel}#endif\n")
}

/// Pointers give their targets by number, so each type is visited once however types point to each
/// other.
#[derive(Default)]
struct Walk {
    done: BTreeMap<TypeId, u64>,
    /// What is pointed to, in the order in which it was first met.
    targets: Vec<&'static Layout>,
}

impl Walk {
    /// Joins the hash of the root with those of all that it points to.
    fn finish(mut self, root: u64) -> u64 {
        let mut text = format!("{root:016x}");
        let mut next = 0;
        while let Some(&target) = self.targets.get(next) {
            text += &format!(" {:016x}", self.visit(target));
            next += 1;
        }
        hash(&text)
    }

    fn visit(&mut self, layout: &'static Layout) -> u64 {
        let layout = layout.peeled();
        // One Rust type may be ignored in one place and sent in another.
        let id = Some(layout.identity.id()).filter(|_| !matches!(layout.kind, Kind::Ignored));
        if let Some(&known) = id.and_then(|id| self.done.get(&id)) {
            return known;
        }
        let own = hash(&format!(
            "{} {} {}",
            layout.size,
            layout.align,
            self.describe(layout)
        ));
        self.done.extend(id.map(|id| (id, own)));
        own
    }

    fn number(&mut self, target: &'static Layout) -> usize {
        let target = target.peeled();
        let key = |layout: &Layout| (layout.identity.id(), matches!(layout.kind, Kind::Ignored));
        self.targets
            .iter()
            .position(|known| key(known) == key(target))
            .unwrap_or_else(|| {
                self.targets.push(target);
                self.targets.len() - 1
            })
    }

    fn describe(&mut self, layout: &'static Layout) -> String {
        match layout.kind {
            Kind::Scalar(number) => scalar(number).into(),
            Kind::Vector { element, lanes, .. } => format!("vector {} {lanes}", scalar(element)),
            Kind::Array { element, len } => format!("array {len} {:016x}", self.visit(element)),
            Kind::Struct { fields, .. } => format!("struct{}", self.fields(fields, 0)),
            Kind::Union { fields, .. } => format!("union{}", self.fields(fields, 0)),
            Kind::Enum {
                tag,
                payload,
                variants,
                ..
            } => {
                let mut text = format!("enum {}", scalar(tag));
                for variant in variants {
                    text += &format!(
                        " | {} {}{}",
                        variant.name,
                        variant.tag,
                        self.fields(variant.fields, payload)
                    );
                }
                text
            }
            Kind::Pointer { target, writable } => {
                format!("{} {}", pointer(writable), self.number(target()))
            }
            Kind::GroupOffset { target } => format!("local {}", self.number(target())),
            Kind::Ignored => "ignored".into(),
        }
    }

    fn fields(&mut self, fields: &[Field], base: usize) -> String {
        let field = |field: &Field| {
            let name = if matches!(field.layout.peeled().kind, Kind::Ignored) {
                "_"
            } else {
                field.name
            };
            format!(
                " {name} {} {:016x}",
                base + field.offset,
                self.visit(field.layout)
            )
        };
        fields
            .iter()
            .filter(|field| field.layout.size > 0)
            .map(field)
            .collect()
    }
}

fn pointer(writable: bool) -> &'static str {
    if writable { "mut" } else { "const" }
}

fn scalar(scalar: Scalar) -> &'static str {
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
    }
}

//! Chooses the C form of one type: a typedef, a struct or a union.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Declarations;
use super::body::{Body, assert_size_and_align};
use crate::declare::{Dialect, names};
use crate::layout::{Kind, Layout, Scalar};

impl Declarations {
    /// The definition of one of the [`named_types`](Self::named_types), with its assertions.
    pub(super) fn definition(&self, layout: &'static Layout) -> String {
        let name = self.name(layout);
        let is_transparent = layout.peeled().identity.id() != layout.identity.id();
        if is_transparent {
            return format!("typedef {};\n", self.declarator(layout, name));
        }
        if let Some(builtin) = self.builtin(layout) {
            return format!("typedef {builtin} {name};\n") + &assert_size_and_align(name, layout);
        }
        let mut body = Body::new(self, layout);
        match layout.kind {
            _ if layout.size == 0 => body.line("char devcopy_empty;"),
            Kind::Struct { fields, .. } | Kind::Union { fields, .. } => {
                body.fields(fields, names::members(layout, fields), "", 0);
            }
            Kind::Enum {
                tag,
                payload,
                variants,
                ..
            } => body.tagged_union(tag, payload, variants),
            Kind::Vector { element, lanes, .. } => {
                let element = self.declarator(element.layout(), "");
                let lanes: Vec<_> = names::lanes(lanes).collect();
                body.line(&format!("{element} {};", lanes.join(", ")));
            }
            Kind::Scalar(wide @ (Scalar::U128 | Scalar::I128)) => {
                let high = if wide == Scalar::U128 {
                    "ulong high;"
                } else {
                    "long high;"
                };
                let mut halves = ["ulong low;", high];
                if cfg!(target_endian = "big") {
                    halves.reverse();
                }
                body.line(&halves.join(" "));
            }
            // The only other types that have names are the narrow floats.
            _ if layout.size == 1 => body.line("unsigned char bits;"),
            _ => body.line("unsigned short bits;"),
        }
        body.finish() + &self.conversions(layout).replace("SELF", name)
    }

    /// The functions that convert a narrow float to and from `float`. `SELF` stands for its name.
    fn conversions(&self, layout: &Layout) -> String {
        let fp8 = |mantissa_bits, bias, greatest| {
            include_str!("fp8.h")
                .replace("MANTISSA", mantissa_bits)
                .replace("BIAS", bias)
                .replace("GREATEST", greatest)
        };
        match (layout.kind, self.dialect) {
            (Kind::Scalar(Scalar::F16), Dialect::OpenCl) => include_str!("f16.cl").into(),
            (Kind::Scalar(Scalar::F16), Dialect::Cuda) => include_str!("f16.cu").into(),
            (Kind::Scalar(Scalar::Bf16), _) => include_str!("bf16.h").into(),
            (Kind::Scalar(Scalar::Fp8E4M3), _) => fp8("3", "7", "0x7eu"),
            (Kind::Scalar(Scalar::Fp8E5M2), _) => fp8("2", "15", "0x7bu"),
            _ => String::new(),
        }
    }
}

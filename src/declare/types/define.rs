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
                let element = self.dialect.scalar(element);
                let lanes: Vec<_> = names::lanes(lanes).collect();
                body.line(&format!("{element} {};", lanes.join(", ")));
            }
            // The only other types that have names are the 16-bit floats.
            _ => body.line("unsigned short bits;"),
        }
        body.finish() + &self.conversions(layout).replace("SELF", name)
    }

    /// The functions that convert a 16-bit float to and from `float`. `SELF` stands for its name.
    fn conversions(&self, layout: &Layout) -> &'static str {
        match (layout.kind, self.dialect) {
            (Kind::Scalar(Scalar::F16), Dialect::OpenCl) => include_str!("f16.cl"),
            (Kind::Scalar(Scalar::F16), Dialect::Cuda) => include_str!("f16.cu"),
            (Kind::Scalar(Scalar::Bf16), _) => include_str!("bf16.h"),
            _ => "",
        }
    }
}

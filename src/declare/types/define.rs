//! The definition of one type. Offsets are left to the C compiler, so the assertions compare two
//! opinions.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};

use super::Declarations;
use crate::declare::{Dialect, names};
use crate::layout::{Field, Kind, Layout, Scalar};

/// The members of a struct or union, and the assertions on them.
pub(super) struct Body<'a> {
    declarations: &'a Declarations,
    owner: &'static Layout,
    pub members: String,
    assertions: String,
    /// Whether the owner is less aligned than one of its fields.
    packed: bool,
}

/// Where a list of fields sits in its owner.
#[derive(Default)]
pub(super) struct Nest<'a> {
    /// What goes before a field's name to reach it.
    pub path: &'a str,
    /// What the offsets count from.
    pub offset: usize,
    /// The levels of braces, after the owner's own.
    pub depth: usize,
}

impl Body<'_> {
    pub fn line(&mut self, depth: usize, text: impl fmt::Display) -> fmt::Result {
        writeln!(
            self.members,
            "{:indent$}{text}",
            "",
            indent = 4 * (depth + 1)
        )
    }

    /// Declares a member that C would align to `natural`, and that must be aligned to `align`.
    pub fn member(
        &mut self,
        depth: usize,
        declarator: &str,
        natural: usize,
        align: usize,
    ) -> fmt::Result {
        match self.declarations.dialect {
            _ if align <= natural => self.line(depth, format_args!("{declarator};")),
            Dialect::OpenCl => self.line(
                depth,
                format_args!("{declarator} __attribute__((aligned({align})));"),
            ),
            Dialect::Cuda => self.line(depth, format_args!("alignas({align}) {declarator};")),
        }
    }

    pub fn assert(
        &mut self,
        member: &str,
        offset: usize,
        size: usize,
        c_type: Option<&str>,
    ) -> fmt::Result {
        let name = self.declarations.name(self.owner);
        writeln!(
            self.assertions,
            "DEVCOPY_ASSERT_FIELD({name}, {member}, {offset}, {size});"
        )?;
        c_type.map_or(Ok(()), |c_type| {
            writeln!(
                self.assertions,
                "DEVCOPY_ASSERT_TYPE({name}, {member}, {c_type});"
            )
        })
    }

    pub fn fields(
        &mut self,
        nest: &Nest<'_>,
        fields: &[Field],
        members: Vec<String>,
    ) -> fmt::Result {
        let mut align = 1;
        for (
            &Field {
                name,
                offset,
                layout,
            },
            member,
        ) in fields.iter().zip(members)
        {
            // C has no fields without a size. The next member inherits the alignment of one.
            align = layout.align.max(align).min(self.owner.align);
            if layout.size == 0 {
                continue;
            }
            self.packed |= layout.align > self.owner.align;
            let declarator = self.declarations.declarator(layout, &member);
            self.member(nest.depth, &declarator, natural_align(layout), align)?;
            align = 1;
            // This tells the checks of existing code which of the two names to look for.
            if names::is_renamed_needlessly(self.declarations.dialect, name) {
                writeln!(self.assertions, "#define DEVCOPY_RENAMED_{member}")?;
            }
            let has_no_name = matches!(layout.kind, Kind::GroupOffset { .. });
            let c_type = (!has_no_name).then(|| self.declarations.declarator(layout, ""));
            self.assert(
                &format!("{}{member}", nest.path),
                nest.offset + offset,
                layout.size,
                c_type.as_deref(),
            )?;
        }
        Ok(())
    }
}

impl Declarations {
    /// Defines a type that has a name.
    pub(super) fn define(&self, out: &mut String, layout: &'static Layout) -> fmt::Result {
        let name = self.name(layout);
        if layout.peeled().identity.id() != layout.identity.id() {
            return writeln!(out, "typedef {};", self.declarator(layout, name));
        }
        if let Some(builtin) = self.builtin(layout) {
            writeln!(out, "typedef {builtin} {name};")?;
            return writeln!(
                out,
                "DEVCOPY_ASSERT_STRUCT({name}, {}, {});",
                layout.size, layout.align
            );
        }
        let (members, assertions) = Default::default();
        let mut body = Body {
            declarations: self,
            owner: layout,
            members,
            assertions,
            packed: false,
        };
        match layout.kind {
            _ if layout.size == 0 => body.line(0, "char devcopy_empty;")?,
            Kind::Struct { fields, .. } | Kind::Union { fields, .. } => {
                body.fields(&Nest::default(), fields, names::members(layout, fields))?;
            }
            Kind::Enum {
                tag,
                payload,
                variants,
                ..
            } => self.variants(&mut body, layout, tag, payload, variants)?,
            Kind::Vector { element, lanes, .. } => {
                let lanes: Vec<_> = names::lanes(lanes).collect();
                body.line(
                    0,
                    format_args!("{} {};", self.dialect.scalar(element), lanes.join(", ")),
                )?;
            }
            _ => body.line(0, "unsigned short bits;")?,
        }
        self.write_body(out, &body)?;
        let conversions = match (layout.kind, self.dialect) {
            (Kind::Scalar(Scalar::F16), Dialect::OpenCl) => include_str!("f16.cl"),
            (Kind::Scalar(Scalar::F16), Dialect::Cuda) => include_str!("f16.cu"),
            (Kind::Scalar(Scalar::Bf16), _) => include_str!("bf16.h"),
            _ => "",
        };
        out.write_str(&conversions.replace("SELF", name))
    }

    fn write_body(&self, out: &mut String, body: &Body<'_>) -> fmt::Result {
        let name = self.name(body.owner);
        let Layout {
            size, align, kind, ..
        } = body.owner;
        let keyword = if matches!(kind, Kind::Union { .. }) {
            "union"
        } else {
            "struct"
        };
        // A kernel reaches its functor by casting the address of an array of words, hence
        // `may_alias`.
        let attributes = match self.dialect {
            Dialect::OpenCl => format!("__attribute__((aligned({align}), may_alias))"),
            Dialect::Cuda => format!("alignas({align})"),
        };
        let definition = format!(
            "typedef {keyword} {attributes} {name} {{\n{}}} {name};",
            body.members
        );
        if body.packed {
            writeln!(
                out,
                "#pragma pack(push, {align})\n{definition}\n#pragma pack(pop)"
            )?;
        } else {
            writeln!(out, "{definition}")?;
        }
        if *size > 0 {
            writeln!(out, "DEVCOPY_ASSERT_STRUCT({name}, {size}, {align});")?;
        }
        out.write_str(&body.assertions)
    }
}

/// The alignment that C gives the declarator of `layout` unasked.
fn natural_align(layout: &'static Layout) -> usize {
    match layout.peeled().kind {
        Kind::Ignored => 1,
        Kind::Array { element, .. } => natural_align(element),
        _ => layout.align,
    }
}

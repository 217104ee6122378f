//! Enums: named constants, and a tagged union whose members are `tag` and the variants.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use core::fmt;

use super::Declarations;
use super::define::{Body, Nest};
use crate::declare::names;
use crate::layout::{Kind, Layout, Scalar, Variant};

impl Declarations {
    /// Names the constants, after the types have had their pick. Those of a generic enum go by its
    /// bare name, and are declared with its first instantiation.
    pub(super) fn name_constants(&mut self) {
        let mut declared = BTreeSet::new();
        for &layout in &self.types {
            let Kind::Enum { name, variants, .. } = layout.kind else {
                continue;
            };
            let id = layout.identity.id();
            let prefix = if name.params.is_empty() {
                &self.names[&id]
            } else {
                names::base(layout, &name)
            };
            for variant in variants {
                let wanted = names::identifier(&format!(
                    "{}_{}",
                    prefix.trim_end_matches('_'),
                    variant.name
                ));
                if declared.insert((wanted.clone(), variant.tag)) {
                    self.constants
                        .entry(id)
                        .or_default()
                        .push((self.scope.claim(wanted), variant.tag));
                }
            }
        }
    }

    pub(super) fn variants(
        &self,
        body: &mut Body<'_>,
        layout: &'static Layout,
        tag: Scalar,
        payload: usize,
        variants: &[Variant],
    ) -> fmt::Result {
        let c_tag = self.dialect.scalar(tag);
        let has_bytes =
            |variant: &Variant| variant.fields.iter().any(|field| field.layout.size > 0);
        body.assert("tag", 0, tag.size(), Some(c_tag))?;
        if !variants.iter().any(has_bytes) {
            return body.line(0, format_args!("{c_tag} tag;"));
        }
        if payload == 0 {
            body.line(0, "union {")?;
            body.line(1, format_args!("{c_tag} tag;"))?;
        } else {
            body.line(0, format_args!("{c_tag} tag;"))?;
            body.line(0, "union {")?;
        }
        for (variant, member) in
            variants
                .iter()
                .zip(names::variants(layout, self.name(layout), variants))
        {
            if has_bytes(variant) {
                body.line(1, "struct {")?;
                if payload == 0 {
                    body.line(2, format_args!("{c_tag} devcopy_tag;"))?;
                }
                let nest = Nest {
                    path: &format!("{member}."),
                    offset: payload,
                    depth: 2,
                };
                body.fields(
                    &nest,
                    variant.fields,
                    names::variant_members(layout, variant),
                )?;
                body.line(1, format_args!("}} {member};"))?;
            }
        }
        // A field without a size has no member, but may be what aligns the union.
        let most = |has_size| {
            let fields = layout
                .fields()
                .filter(|field| (field.layout.size > 0) == has_size);
            fields.map(|field| field.layout.align).max().unwrap_or(1)
        };
        if most(false) > most(true) {
            body.member(1, "char devcopy_align", 1, most(false))?;
        }
        body.line(0, "};")
    }
}

/// Declares `constants`, which fit one integer type.
pub(super) fn constants(constants: &[(String, i128)]) -> String {
    let line = |(name, value): &(String, i128)| match i64::try_from(*value) {
        Ok(i64::MIN) => format!("    {name} = {} - 1,\n", i64::MIN + 1),
        Ok(_) => format!("    {name} = {value},\n"),
        Err(_) => format!("    {name} = {value}u,\n"),
    };
    format!(
        "enum {{\n{}}};\n",
        constants.iter().map(line).collect::<String>()
    )
}

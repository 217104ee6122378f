//! Collects the members of one struct or union, and writes its definition.
//!
//! The definition has no explicit padding. The C compiler chooses the offsets, so the assertions
//! compare two layouts that were computed independently.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Declarations;
use crate::declare::Dialect;
use crate::declare::reserved::is_renamed_needlessly;
use crate::layout::{Field, Kind, Layout};

/// The members of a struct or union, and the assertions about them.
pub(super) struct Body<'a> {
    pub declarations: &'a Declarations,
    /// The type that is being defined.
    pub owner: &'static Layout,
    members: String,
    assertions: String,
    /// The number of nested structs and unions that are open.
    depth: usize,
    /// Whether the owner is less aligned than one of its fields.
    is_packed: bool,
}

impl<'a> Body<'a> {
    pub fn new(declarations: &'a Declarations, owner: &'static Layout) -> Self {
        Self {
            declarations,
            owner,
            members: String::new(),
            assertions: String::new(),
            depth: 0,
            is_packed: false,
        }
    }

    /// Adds an indented line between the owner's braces.
    pub fn line(&mut self, text: &str) {
        let indent = "    ".repeat(self.depth + 1);
        self.members.extend([&indent, text, "\n"]);
    }

    /// Starts a nested `struct` or `union`.
    pub fn open(&mut self, keyword: &str) {
        self.line(&format!("{keyword} {{"));
        self.depth += 1;
    }

    /// Ends a nested struct or union, which becomes the member `name` or stays anonymous.
    pub fn close(&mut self, name: Option<&str>) {
        self.depth -= 1;
        match name {
            Some(name) => self.line(&format!("}} {name};")),
            None => self.line("};"),
        }
    }

    /// Declares a member with an explicit alignment.
    pub fn aligned_member(&mut self, declarator: &str, align: usize) {
        self.line(&match self.declarations.dialect {
            Dialect::OpenCl => format!("{declarator} __attribute__((aligned({align})));"),
            Dialect::Cuda => format!("alignas({align}) {declarator};"),
        });
    }

    /// Asserts the offset and size of the member at `path`.
    pub fn assert_place(&mut self, path: &str, offset: usize, size: usize) {
        let owner = self.declarations.name(self.owner);
        self.assertions += &format!("DEVCOPY_ASSERT_FIELD({owner}, {path}, {offset}, {size});\n");
    }

    /// Asserts the type of the member at `path`.
    pub fn assert_type(&mut self, path: &str, c_type: &str) {
        let owner = self.declarations.name(self.owner);
        self.assertions += &format!("DEVCOPY_ASSERT_TYPE({owner}, {path}, {c_type});\n");
    }

    /// Declares `fields` under the names `c_names`, and asserts their places and types.
    ///
    /// For the fields of a variant, `prefix` is like `Some.`, and the offsets count from `base`.
    pub fn fields(&mut self, fields: &[Field], c_names: Vec<String>, prefix: &str, base: usize) {
        let declarations = self.declarations;
        let mut align = 1;
        for (field, c_name) in fields.iter().zip(c_names) {
            let layout = field.layout;
            align = layout.align.max(align).min(self.owner.align);
            // C has no empty members. The next member inherits the alignment of an empty field.
            if layout.size == 0 {
                continue;
            }
            self.is_packed |= layout.align > self.owner.align;
            let declarator = declarations.declarator(layout, &c_name);
            if align > natural_align(layout) {
                self.aligned_member(&declarator, align);
            } else {
                self.line(&format!("{declarator};"));
            }
            align = 1;

            // The checks of existing code test this macro to learn which name the member has.
            if is_renamed_needlessly(declarations.dialect, field.name) {
                self.assertions += &format!("#define DEVCOPY_RENAMED_{c_name}\n");
            }
            let path = format!("{prefix}{c_name}");
            self.assert_place(&path, base + field.offset, layout.size);
            // A group offset is an unnamed union, whose type cannot be spelled a second time.
            if !matches!(layout.kind, Kind::GroupOffset { .. }) {
                self.assert_type(&path, &declarations.declarator(layout, ""));
            }
        }
    }

    /// Returns the owner's typedef, followed by all the assertions.
    pub fn finish(self) -> String {
        let name = self.declarations.name(self.owner);
        let align = self.owner.align;
        let keyword = match self.owner.kind {
            Kind::Union { .. } => "union",
            _ => "struct",
        };
        let attributes = match self.declarations.dialect {
            // An OpenCL kernel reaches its functor by casting the address of an array of words,
            // which strict aliasing would forbid.
            Dialect::OpenCl => format!("__attribute__((aligned({align}), may_alias))"),
            Dialect::Cuda => format!("alignas({align})"),
        };
        let members = &self.members;
        let mut text = format!("typedef {keyword} {attributes} {name} {{\n{members}}} {name};\n");
        if self.is_packed {
            text = format!("#pragma pack(push, {align})\n{text}#pragma pack(pop)\n");
        }
        if self.owner.size > 0 {
            text += &assert_size_and_align(name, self.owner);
        }
        text + &self.assertions
    }
}

/// Asserts that the C type `name` has the size and alignment of `layout`.
pub(super) fn assert_size_and_align(name: &str, layout: &Layout) -> String {
    let Layout { size, align, .. } = layout;
    format!("DEVCOPY_ASSERT_STRUCT({name}, {size}, {align});\n")
}

/// The alignment that C gives a member of this type when the member has no attribute.
fn natural_align(layout: &'static Layout) -> usize {
    match layout.peeled().kind {
        Kind::Ignored => 1,
        Kind::Array { element, .. } => natural_align(element),
        _ => layout.align,
    }
}

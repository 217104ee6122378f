//! Declares a set of types, each after those that it holds.

use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::any::TypeId;
use core::fmt::{self, Write};

use super::Dialect;
use super::names::{self, Scope};
use crate::layout::{Field, Kind, Layout, Scalar};

/// Some types and all that they reach. `Display` writes their C declarations.
pub(crate) struct Declarations {
    pub dialect: Dialect,
    /// Every type reached, in an order in which they can be declared.
    pub types: Vec<&'static Layout>,
    pub scope: Scope,
    names: BTreeMap<TypeId, String>,
    seen: BTreeSet<TypeId>,
}

impl Declarations {
    pub fn new(dialect: Dialect, roots: &[&'static Layout]) -> Self {
        let (types, scope, names, seen) = Default::default();
        let mut this = Self { dialect, types, scope, names, seen };
        // What is only pointed to waits its turn, as it may hold the type that points to it.
        let mut waiting: VecDeque<_> = roots.iter().copied().collect();
        while let Some(layout) = waiting.pop_front() {
            this.visit(layout, &mut waiting);
        }
        this
    }

    fn visit(&mut self, layout: &'static Layout, waiting: &mut VecDeque<&'static Layout>) {
        // One Rust type may be ignored in one place and sent in another.
        if matches!(layout.kind, Kind::Ignored) || !self.seen.insert(layout.identity.id()) {
            return;
        }
        match layout.kind {
            Kind::Struct { name, fields, .. } => {
                self.names.insert(layout.identity.id(), self.scope.claim(names::instantiation(&name)));
                fields.iter().for_each(|field| self.visit(field.layout, waiting));
            }
            Kind::Array { element, .. } => self.visit(element, waiting),
            Kind::Pointer { target, .. } | Kind::GroupOffset { target } => match target().peeled().kind {
                // C has no arrays of incomplete types, even behind a pointer.
                Kind::Array { .. } => self.visit(target(), waiting),
                _ => waiting.push_back(target()),
            },
            Kind::Scalar(_) | Kind::Ignored => {}
        }
        self.types.push(layout);
    }

    /// The C name of a struct among these types.
    pub fn name(&self, layout: &Layout) -> &str {
        &self.names[&layout.identity.id()]
    }

    /// Declares `name` as a `layout`. With an empty name, this spells the type.
    pub fn declarator(&self, layout: &'static Layout, name: &str) -> String {
        self.qualified(layout, "", name).trim_end().to_string()
    }

    /// `qualifiers` is empty or ends in a space, and applies to `layout`.
    fn qualified(&self, layout: &'static Layout, qualifiers: &str, name: &str) -> String {
        let layout = layout.peeled();
        let scalar = |scalar| self.dialect.scalar(scalar);
        match layout.kind {
            Kind::Scalar(number) => format!("{qualifiers}{} {name}", scalar(number)),
            Kind::Struct { .. } => format!("{qualifiers}struct {} {name}", self.name(layout)),
            Kind::Array { element, len } => {
                self.qualified(element, qualifiers, &format!("{name}[{}]", len.max(1)))
            }
            Kind::Ignored => format!("{qualifiers}{} {name}[{}]", scalar(Scalar::U8), layout.size.max(1)),
            Kind::Pointer { target, writable } => {
                let space = [self.dialect.pick("__global ", ""), if writable { "" } else { "const " }];
                self.pointer(target(), &space.concat(), &format!("{qualifiers}{name}"))
            }
            // A group pointer may be narrower than the offset. It is there to carry the type.
            Kind::GroupOffset { target } => {
                let typed = self.pointer(target(), self.dialect.pick("__local ", ""), "type");
                format!("{qualifiers}union {{ {} offset; {typed}; }} {name}", scalar(Scalar::U64))
            }
        }
    }

    fn pointer(&self, target: &'static Layout, qualifiers: &str, name: &str) -> String {
        match target.peeled().kind {
            Kind::Array { .. } | Kind::Ignored => self.qualified(target, qualifiers, &format!("(*{name})")),
            _ => self.qualified(target, qualifiers, &format!("*{name}")),
        }
    }

    /// Leaves the offsets to the C compiler, so that the assertions compare two opinions.
    fn define_struct(&self, out: &mut String, layout: &'static Layout, fields: &[Field]) -> fmt::Result {
        let name = self.name(layout);
        // A kernel reaches its functor by casting the address of a byte array, hence `may_alias`.
        let attributes = match self.dialect {
            Dialect::OpenCl => format!("__attribute__((aligned({}), may_alias))", layout.align),
            Dialect::Cuda => format!("alignas({})", layout.align),
        };
        writeln!(out, "typedef struct {attributes} {name} {{")?;
        let mut assertions = String::new();
        let mut align = 1;
        for (field, member) in fields.iter().zip(names::members(fields)) {
            // C has no fields without a size. The next member inherits the alignment of one.
            align = field.layout.align.max(align);
            if field.layout.size == 0 {
                continue;
            }
            let declarator = self.declarator(field.layout, &member);
            match self.dialect {
                _ if align == natural_align(field.layout) => writeln!(out, "    {declarator};")?,
                Dialect::OpenCl => writeln!(out, "    {declarator} __attribute__((aligned({align})));")?,
                Dialect::Cuda => writeln!(out, "    alignas({align}) {declarator};")?,
            }
            align = 1;
            let (offset, size) = (field.offset, field.layout.size);
            writeln!(assertions, "DEVCOPY_ASSERT_FIELD({name}, {member}, {offset}, {size});")?;
            if !matches!(field.layout.kind, Kind::GroupOffset { .. }) {
                writeln!(
                    assertions,
                    "DEVCOPY_ASSERT_TYPE({name}, {member}, {});",
                    self.declarator(field.layout, "")
                )?;
            }
        }
        if layout.size == 0 {
            return writeln!(out, "    char devcopy_empty;\n}} {name};");
        }
        writeln!(out, "}} {name};")?;
        writeln!(out, "DEVCOPY_ASSERT_STRUCT({name}, {}, {});", layout.size, layout.align)?;
        out.write_str(&assertions)
    }
}

impl fmt::Display for Declarations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(include_str!("assertions.h"))?;
        for &layout in &self.types {
            let Kind::Struct { fields, .. } = layout.kind else { continue };
            let name = self.name(layout);
            let mut definition = String::new();
            if layout.peeled().identity.id() == layout.identity.id() {
                self.define_struct(&mut definition, layout, fields)?;
            } else {
                writeln!(definition, "typedef {};", self.declarator(layout, name))?;
            }
            // Two texts that share a type can be joined. Two that disagree about a name cannot.
            let guard = format!("DEVCOPY_DEFINED_{name}_{:016x}", fnv1a(&definition));
            write!(f, "\n#ifndef {guard}\n#define {guard}\n{definition}#endif\n")?;
        }
        Ok(())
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

fn fnv1a(text: &str) -> u64 {
    text.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

//! A type, read as the parameter list of an existing kernel.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Declarations, Dialect};
use crate::layout::{DeviceCopy, Field, Kind, Layout, Role};

/// PoCL's macros put this before any name that a built-in function has, such as `min` or `length`.
pub(crate) const POCL_PREFIX: &str = "_cl_";

/// The type of the one handle that is no image.
pub(crate) const SAMPLER: &str = "sampler_t";

/// One parameter, as Rust has it.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub field: Field,
    /// What C is expected to call it.
    pub c_name: &'static str,
    pub passed: Passed,
}

/// What the kernel gets for a parameter. This decides which C types it may declare.
#[derive(Clone, Copy)]
pub(crate) enum Passed {
    /// The field's bytes.
    Value,
    /// The pointer that the field starts with.
    Pointer {
        target: &'static Layout,
        writable: bool,
    },
    /// Group memory. On CUDA that is no parameter.
    Group { target: &'static Layout },
    /// An image or a sampler, of this OpenCL type.
    Handle(&'static str),
}

impl Passed {
    pub fn of(layout: &'static Layout) -> Self {
        match layout.peeled().kind {
            Kind::Struct {
                fields: [first, ..],
                role: Role::View,
                ..
            } => Self::of(first.layout),
            Kind::Struct {
                role: Role::Handle(c_type),
                ..
            } => Self::Handle(c_type),
            Kind::Pointer { target, writable } => Self::Pointer {
                target: target(),
                writable,
            },
            Kind::GroupOffset { target } => Self::Group { target: target() },
            _ => Self::Value,
        }
    }
}

/// The sent fields of a struct or tuple. Any other type is one parameter.
pub(crate) fn slots(signature: &'static Layout) -> Vec<Slot> {
    let whole = [Field {
        name: "0",
        offset: 0,
        layout: signature,
    }];
    let fields = match signature.peeled().kind {
        Kind::Struct {
            fields,
            role: Role::Record,
            ..
        } => fields,
        _ => &whole[..],
    };
    let sent = fields.iter().filter(|field| field.is_sent());
    let slot = |&field: &Field| {
        let c_name = signature
            .peeled()
            .c_member(field.name)
            .unwrap_or(field.name);
        Slot {
            field,
            c_name,
            passed: Passed::of(field.layout),
        }
    };
    let mut slots: Vec<_> = sent.map(slot).collect();
    // Rust may store a tuple's fields in any order.
    slots.sort_by_key(|slot| slot.field.name.parse::<usize>().ok());
    slots
}

/// Those of the [`slots`] that a kernel in `dialect` declares.
pub(crate) fn parameters(dialect: Dialect, signature: &'static Layout) -> Vec<Slot> {
    let mut slots = slots(signature);
    slots.retain(|slot| dialect == Dialect::OpenCl || !matches!(slot.passed, Passed::Group { .. }));
    slots
}

impl Slot {
    /// The type of the value, or of what is pointed to.
    pub fn base(&self) -> &'static Layout {
        match self.passed {
            Passed::Value => self.field.layout,
            Passed::Pointer { target, .. } | Passed::Group { target } => target,
            Passed::Handle(_) => u8::LAYOUT,
        }
    }

    /// The size and alignment of the parameter itself.
    pub fn room(&self) -> (usize, usize) {
        match self.passed {
            Passed::Value => (self.field.layout.size, self.field.layout.align),
            Passed::Pointer { .. } | Passed::Group { .. } | Passed::Handle(_) => (8, 8),
        }
    }

    /// Whether it is passed by value, and holds a field at less than the field's own alignment.
    pub fn is_packed_value(&self) -> bool {
        matches!(self.passed, Passed::Value) && self.field.layout.is_packed()
    }

    /// How a kernel that is written for this parameter declares it.
    pub fn declared(&self, declarations: &Declarations) -> Declared {
        let (space, is_const) = match self.passed {
            Passed::Value => (Space::Private, false),
            Passed::Pointer { writable, .. } => (Space::Global, !writable),
            Passed::Group { .. } => (Space::Group, false),
            Passed::Handle(_) => (Space::Opaque, false),
        };
        let base = match self.passed {
            Passed::Handle(c_type) => c_type.into(),
            _ => declarations.declarator(self.base(), ""),
        };
        Declared {
            name: String::new(),
            base,
            is_pointer: !matches!(space, Space::Private | Space::Opaque),
            space,
            is_const,
            is_volatile: false,
        }
    }
}

/// An OpenCL address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Private,
    Global,
    Constant,
    Group,
    /// That of images and samplers.
    Opaque,
}

/// One parameter, as C has it.
#[derive(Clone, Debug)]
pub(crate) struct Declared {
    /// Empty if it is not known.
    pub name: String,
    /// The type of the value, or of what is pointed to, as the source spells it.
    pub base: String,
    pub is_pointer: bool,
    pub space: Space,
    /// Whether what is pointed to is `const`.
    pub is_const: bool,
    /// Whether it is `volatile`. Only a prototype cares.
    pub is_volatile: bool,
}

impl Declared {
    /// From an OpenCL driver's answers. `spelling` is as in `real*` or `__global float[3]*`.
    #[cfg_attr(
        not(feature = "opencl"),
        allow(dead_code, reason = "only OpenCL reports declarations")
    )]
    pub fn reported(name: String, spelling: &str, space: Space, is_const: bool) -> Self {
        let (base, is_pointer) = spelling
            .strip_suffix('*')
            .map_or((spelling, false), |base| (base, true));
        let name = name.strip_prefix(POCL_PREFIX).unwrap_or(&name).into();
        // The qualifiers in a pointer to a pointer are those of what lies behind both.
        if base.ends_with('*') {
            return Self {
                name,
                base: base.into(),
                is_pointer,
                space,
                is_const,
                is_volatile: false,
            };
        }
        let is_qualifier =
            |word: &&str| ["const", "volatile", "__global", "__constant", "__local"].contains(word);
        // Qualifiers of an array belong to its elements, and drivers leave them in its name.
        let is_const =
            space != Space::Constant && (is_const || base.split(' ').any(|word| word == "const"));
        let words: Vec<_> = base
            .split_whitespace()
            .filter(|word| !is_qualifier(word))
            .collect();
        Self {
            name,
            base: words.join(" "),
            is_pointer,
            space,
            is_const,
            is_volatile: false,
        }
    }

    /// Whether the kernel cannot write through it.
    pub fn is_read_only(&self) -> bool {
        self.is_const || self.space == Space::Constant
    }

    /// The whole type, with `base` in place of its own.
    pub fn around(&self, dialect: Dialect, base: &str) -> String {
        if !self.is_pointer {
            return base.into();
        }
        format!("{}{base} *", self.qualifiers(dialect))
    }

    /// Those of what is pointed to, each followed by a space.
    pub fn qualifiers(&self, dialect: Dialect) -> String {
        let space = match self.space {
            Space::Private | Space::Opaque => "",
            Space::Global => "__global ",
            Space::Constant => "__constant ",
            Space::Group => "__local ",
        };
        let constness = if self.is_const { "const " } else { "" };
        let volatility = if self.is_volatile { "volatile " } else { "" };
        format!("{}{constness}{volatility}", dialect.pick(space, ""))
    }
}

/// Declares the kernel `name`, so that a definition with other parameters does not build.
pub(crate) fn declare_kernel(dialect: Dialect, name: &str, parameters: &[String]) -> String {
    let parameters = if parameters.is_empty() {
        "void".into()
    } else {
        parameters.join(", ")
    };
    format!(
        "{} void {name}({parameters});\n",
        dialect.pick("__kernel", "extern \"C\" __global__")
    )
}

/// The same for an OpenCL kernel whose parameters are guessed.
pub(crate) fn prototype(name: &str, parameters: &[Declared]) -> String {
    declare_kernel(
        Dialect::OpenCl,
        name,
        &parameters.iter().map(spell).collect::<Vec<_>>(),
    )
}

fn spell(parameter: &Declared) -> String {
    match &parameter.base {
        base if base.ends_with([']', '*']) => {
            parameter.around(Dialect::OpenCl, &format!("__typeof__({base})"))
        }
        base => parameter.around(Dialect::OpenCl, base),
    }
}

/// The name of the kernel that [`wrapper`] defines.
pub(crate) const WRAPPER: &str = "devcopy_wrapper";

/// An OpenCL kernel that calls the kernel `name`, and takes each of its packed structs as bytes.
pub(crate) fn wrapper(
    name: &str,
    slots: &[Slot],
    declared: &[Declared],
    group: Option<[usize; 3]>,
) -> String {
    let mut types = String::new();
    let mut copies = String::new();
    let mut parameters = Vec::new();
    let mut arguments = Vec::new();
    for (index, (slot, declared)) in slots.iter().zip(declared).enumerate() {
        let c_type = spell(declared);
        let given = format!("devcopy_given{index}");
        if slot.is_packed_value() {
            let bytes = format!("devcopy_bytes{index}");
            let Layout { size, align, .. } = slot.field.layout;
            types += &format!(
                "typedef struct __attribute__((aligned({align}))) {{ uchar all[{size}]; }} {bytes};\n"
            );
            copies += &format!(
                "    union {{ {bytes} bytes; {c_type} value; }} devcopy_copy{index} = {{ {given} }};\n"
            );
            parameters.push(format!("{bytes} {given}"));
            arguments.push(format!("devcopy_copy{index}.value"));
        } else {
            parameters.push(format!("{c_type} {given}"));
            arguments.push(given);
        }
    }
    let required =
        group.map(|[x, y, z]| format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) "));
    format!(
        "{types}__kernel {}void {WRAPPER}({}) {{\n{copies}    {name}({});\n}}\n",
        required.unwrap_or_default(),
        parameters.join(", "),
        arguments.join(", ")
    )
}

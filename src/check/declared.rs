//! The parameters of an OpenCL kernel, as its source declares them.
//!
//! A declaration comes from a driver, or from a [`guess`](super::guess).

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::model::{Parameter, Shape, Type, TypeIndex, Types};
use crate::declare::image::ImageType;
use crate::declare::reserved::split_vector;
use crate::declare::signature::{KernelParameter, Passed, declare_kernel};
use crate::declare::{Declarations, Dialect};

/// The prefix that PoCL's macros add to any name that a built-in function has, such as `min` or
/// `length`.
pub(crate) const POCL_PREFIX: &str = "_cl_";

/// An OpenCL address space. Every pointer of a CUDA kernel counts as global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    derive(serde::Serialize, serde::Deserialize)
)]
#[allow(missing_docs, reason = "public only for the importer")]
pub enum Space {
    Private,
    Global,
    Constant,
    /// OpenCL's `local`.
    Group,
    /// Stands for the address space of images and samplers.
    Opaque,
}

/// One parameter of a kernel, as C declares it.
#[derive(Clone, Debug)]
#[cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    derive(serde::Serialize, serde::Deserialize)
)]
pub(crate) struct Declared {
    /// Empty if the name is not known.
    pub name: String,
    /// The type of the value or of the pointer's target, as the source spells it.
    pub base: String,
    pub is_pointer: bool,
    pub space: Space,
    /// Whether the pointer's target is `const`.
    pub is_const: bool,
    /// Whether the pointer's target is `volatile`. This matters only in a [`prototype`].
    pub is_volatile: bool,
}

impl Declared {
    /// The declaration that a generated header gives `parameter`.
    pub(super) fn generated(parameter: &KernelParameter, declarations: &Declarations) -> Self {
        let (space, is_const) = match parameter.passed {
            Passed::Value => (Space::Private, false),
            Passed::Pointer { writable, .. } => (Space::Global, !writable),
            Passed::Group { .. } => (Space::Group, false),
            Passed::Handle(_) => (Space::Opaque, false),
        };
        let base = match parameter.passed {
            Passed::Handle(c_type) => c_type.into(),
            _ => declarations.declarator(parameter.base(), ""),
        };
        Self {
            name: String::new(),
            base,
            is_pointer: matches!(space, Space::Global | Space::Group),
            space,
            is_const,
            is_volatile: false,
        }
    }

    /// Builds a declaration from what an OpenCL driver reports about a parameter.
    ///
    /// `type_name` is like `real*` or `__global float[3]*`.
    #[cfg_attr(
        not(feature = "opencl"),
        allow(dead_code, reason = "only OpenCL reports declarations")
    )]
    pub fn reported(name: String, type_name: &str, space: Space, is_const: bool) -> Self {
        const QUALIFIERS: [&str; 5] = ["const", "volatile", "__global", "__constant", "__local"];
        let target = type_name.strip_suffix('*');
        let base = target.unwrap_or(type_name);
        let mut declared = Self {
            name: name.strip_prefix(POCL_PREFIX).unwrap_or(&name).into(),
            base: base.into(),
            is_pointer: target.is_some(),
            space,
            is_const,
            is_volatile: false,
        };
        // In a pointer to a pointer, the qualifiers in the name belong to the innermost target, so
        // they stay part of the base.
        if base.ends_with('*') {
            return declared;
        }
        // The qualifiers of an array belong to its elements, and drivers leave them in its name.
        let names_const = base.split(' ').any(|word| word == "const");
        declared.is_const = space != Space::Constant && (is_const || names_const);
        let words = base.split_whitespace();
        let unqualified: Vec<_> = words.filter(|word| !QUALIFIERS.contains(word)).collect();
        // Clang shortens `unsigned` to `u` in every type, even where C has no such short name.
        declared.base = match unqualified[..] {
            ["u__int128"] => "unsigned __int128".into(),
            _ => unqualified.join(" "),
        };
        declared
    }

    /// Whether the driver has described the type in words that are not valid OpenCL C, as it does
    /// for a struct without a name and for `__typeof__`.
    pub(super) fn lacks_c_name(&self) -> bool {
        let phrases = ["(unnamed", "(anonymous", "typeof(", "typeof ("];
        phrases.iter().any(|phrase| self.base.contains(phrase))
    }

    /// If this is an image whose type has the name of a typedef, makes it a value of that type, so
    /// that the compiler is asked what the name means. Drivers report a sampler in that way.
    pub(super) fn leave_typedef_open(&mut self) {
        if let Some((_, name)) = self.base.split_once(' ')
            && self.space == Space::Opaque
            && ImageType::parse(&self.base).is_none()
        {
            self.base = name.into();
            self.space = Space::Private;
        }
    }

    /// Adds the parameter's type to `types`. `base` is the position of its base there, if the
    /// compiler has described that.
    pub(super) fn describe(&self, types: &mut Types, base: Option<TypeIndex>) -> Parameter {
        let mut of_type = base
            .or_else(|| self.add_built_in_base(types))
            .unwrap_or_else(|| types.add(Type::new(&self.base, 0, Shape::Unknown)));
        if self.is_pointer {
            let target = types.add(Type {
                is_const: self.is_const,
                ..Type::new("", 0, Shape::Alias(of_type))
            });
            let pointer = Shape::Pointer {
                target,
                space: self.space,
                is_reference: false,
            };
            of_type = types.add(Type {
                align: Some(8),
                ..Type::new("", 8, pointer)
            });
        }
        let name = self.name.clone();
        Parameter { name, of_type }
    }

    /// Adds the base to `types`, if its name alone tells which type it is, as `float[3]` does.
    fn add_built_in_base(&self, types: &mut Types) -> Option<TypeIndex> {
        if self.space == Space::Opaque || self.base == "void" {
            return Some(types.add(Type::built_in(&self.base, 0)));
        }
        let mut parts = self.base.split('[');
        let mut element = types.add(number_or_vector(parts.next()?.trim_end())?);
        for part in parts.rev() {
            let len = part.strip_suffix(']')?.parse::<usize>().ok()?;
            let size = types[element].size.checked_mul(len)?;
            element = types.add(Type {
                align: types[element].align,
                ..Type::new("", size, Shape::Array { element, len })
            });
        }
        Some(element)
    }

    /// The parameter's whole type as valid C, which a name may follow.
    pub fn c_type(&self) -> String {
        // `__typeof__` keeps an array or a pointer in one piece inside another declarator.
        if self.base.ends_with([']', '*']) {
            self.type_with_base(&format!("__typeof__({})", self.base))
        } else {
            self.type_with_base(&self.base)
        }
    }

    fn type_with_base(&self, base: &str) -> String {
        if !self.is_pointer {
            return base.into();
        }
        let space = match self.space {
            Space::Private | Space::Opaque => "",
            Space::Global => "__global ",
            Space::Constant => "__constant ",
            Space::Group => "__local ",
        };
        let constness = if self.is_const { "const " } else { "" };
        let volatility = if self.is_volatile { "volatile " } else { "" };
        format!("{space}{constness}{volatility}{base} *")
    }
}

/// The number or the vector that OpenCL C calls `name`, if there is one.
fn number_or_vector(name: &str) -> Option<Type> {
    let name = name.replace("unsigned ", "u");
    let vector = split_vector(&name).filter(|&(_, lanes)| lanes > 1);
    let (element, lanes) = vector.unwrap_or((&name, 1));
    let element_size = match element {
        "bool" if lanes == 1 => 1,
        "char" | "uchar" => 1,
        "short" | "ushort" | "half" => 2,
        "int" | "uint" | "float" => 4,
        "long" | "ulong" | "double" => 8,
        _ => return None,
    };
    let size = element_size * lanes.next_power_of_two();
    Some(Type {
        align: Some(size),
        ..Type::built_in(&name, size)
    })
}

/// A prototype of the OpenCL kernel `name`, which builds only if the kernel has these parameters.
pub(crate) fn prototype(name: &str, parameters: &[Declared]) -> String {
    let c_types: Vec<_> = parameters.iter().map(Declared::c_type).collect();
    declare_kernel(Dialect::OpenCl, name, &c_types)
}

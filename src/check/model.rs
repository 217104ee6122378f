//! C types, as a compiler has described them.
//!
//! NVRTC's description is its DWARF. An OpenCL compiler's is its answers to a
//! [`survey`](super::survey). [`compare`](super::compare) reads either.

#![allow(missing_docs, reason = "public only for the importer")]
#![cfg_attr(
    not(feature = "cuda"),
    allow(dead_code, reason = "only C++ has some of these")
)]

pub(crate) mod mangled;
mod soundness;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::{Index, IndexMut, Range};

#[cfg(any(feature = "opencl", feature = "cuda"))]
use serde::{Deserialize, Serialize};

use super::declared::Space;
use crate::declare::Dialect;

/// The position of a type among the [`Types`].
pub type TypeIndex = usize;

/// The types of one description. They refer to each other by index, as pointers can form cycles.
#[derive(Clone, Debug, Default)]
#[cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    derive(Serialize, Deserialize)
)]
pub struct Types {
    all: Vec<Type>,
    is_cpp: bool,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    derive(Serialize, Deserialize)
)]
pub struct Type {
    /// What the source calls the type. Empty if the type has no name of its own.
    pub name: String,
    pub is_const: bool,
    pub size: usize,
    /// DWARF has no alignments.
    pub align: Option<usize>,
    pub shape: Shape,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    derive(Serialize, Deserialize)
)]
pub enum Shape {
    /// The compiler has not been asked yet.
    #[default]
    Unknown,
    /// A typedef, or another type with qualifiers.
    Alias(TypeIndex),
    Void,
    /// A number, or one of OpenCL's vectors, images and samplers. The string is the one name that
    /// this crate uses for all the synonyms of the type.
    BuiltIn(String),
    /// An enum with its constants, if the compiler lists them.
    Enum(Option<Vec<Constant>>),
    Pointer {
        target: TypeIndex,
        space: Space,
        is_reference: bool,
    },
    Array {
        element: TypeIndex,
        len: usize,
    },
    /// A struct, a class or a union.
    Record(Vec<Member>),
    /// A struct that is only declared. DWARF also says this of a struct that no code looks into.
    Incomplete,
    /// A type that has no counterpart in Rust, such as a pointer to a function.
    Other,
}

/// A named integer: a constant of an enum, a macro or a `const` variable.
#[derive(Clone, Debug)]
#[cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    derive(Serialize, Deserialize)
)]
pub struct Constant {
    pub name: String,
    /// The value's low 64 bits.
    pub bits: u64,
    pub is_negative: bool,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    derive(Serialize, Deserialize)
)]
pub struct Member {
    /// Empty for a base class, an anonymous struct or union, and a bit-field without a name.
    pub name: String,
    pub offset: usize,
    /// For a base class, this is an alias whose name is the full path of the class.
    pub of_type: TypeIndex,
    /// The bits of a bit-field, counted from `offset`.
    pub bits: Option<Range<usize>>,
}

/// One parameter of a kernel, or one variable.
#[derive(Clone, Debug)]
#[cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    derive(Serialize, Deserialize)
)]
pub struct Parameter {
    /// Empty if the parameter has no name.
    pub name: String,
    pub of_type: TypeIndex,
}

/// What NVRTC's DWARF says about the types of one build.
#[derive(Clone, Debug, Default)]
#[cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    derive(Serialize, Deserialize)
)]
pub struct Description {
    /// The types that the kernels' parameters, the answers and the variables lead to.
    pub types: Types,
    /// The type and the alignment of each place that an inquiry asked about.
    pub answers: Vec<(TypeIndex, usize)>,
    /// The variables that the host can reach, each under its symbol.
    pub variables: Vec<Parameter>,
}

impl Type {
    pub fn new(name: impl Into<String>, size: usize, shape: Shape) -> Self {
        Self {
            name: name.into(),
            size,
            shape,
            ..Self::default()
        }
    }

    /// The built-in OpenCL type `name`. An atomic counts as its number.
    pub fn built_in(name: &str, size: usize) -> Self {
        let plain = match name.trim_start_matches("atomic_") {
            "void" => return Self::new(name, 0, Shape::Void),
            "signed char" => "char",
            other => other,
        };
        Self::new(name, size, Shape::BuiltIn(plain.into()))
    }
}

impl Types {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            all: Vec::new(),
            is_cpp: dialect == Dialect::Cuda,
        }
    }

    /// Whether these are the types of C++, which DWARF has described with all their members.
    pub fn is_cpp(&self) -> bool {
        self.is_cpp
    }

    pub fn add(&mut self, new: Type) -> TypeIndex {
        self.all.push(new);
        self.all.len() - 1
    }

    pub fn indices(&self) -> Range<TypeIndex> {
        0..self.all.len()
    }

    /// Gives each array the size that follows from its elements.
    pub fn with_array_sizes(mut self) -> Self {
        for index in self.indices() {
            let mut count = 1_usize;
            let mut inner = &self[index];
            while let Shape::Array { element, len } = inner.shape {
                count = count.saturating_mul(len);
                inner = self.resolved(element);
            }
            self[index].size = count.saturating_mul(inner.size);
        }
        self
    }

    /// The type behind all typedefs and qualifiers.
    pub fn resolve(&self, mut index: TypeIndex) -> TypeIndex {
        while let Shape::Alias(other) = self[index].shape {
            index = other;
        }
        index
    }

    /// The type behind all qualifiers, which may be a typedef.
    pub fn unqualified(&self, mut index: TypeIndex) -> TypeIndex {
        while let (Shape::Alias(other), "") = (&self[index].shape, self[index].name.as_str()) {
            index = *other;
        }
        index
    }

    pub fn resolved(&self, index: TypeIndex) -> &Type {
        &self[self.resolve(index)]
    }

    /// Whether the type, or the element of an array, is `const`.
    pub fn is_const(&self, index: TypeIndex) -> bool {
        let own = &self[index];
        match own.shape {
            _ if own.is_const => true,
            Shape::Alias(inner) | Shape::Array { element: inner, .. } => self.is_const(inner),
            _ => false,
        }
    }

    /// Whether the type is a C++ class without data, which still takes a byte.
    pub fn is_empty_class(&self, index: TypeIndex) -> bool {
        let is_empty = |member: &Member| self.is_empty_class(member.of_type);
        let own = self.resolved(index);
        self.is_cpp && matches!(&own.shape, Shape::Record(members) if members.iter().all(is_empty))
    }

    /// The target of a pointer, or else the type itself.
    pub fn base(&self, index: TypeIndex) -> TypeIndex {
        match self.resolved(index).shape {
            Shape::Pointer { target, .. } => target,
            _ => index,
        }
    }

    /// The type as the source writes it, such as `const real *`.
    pub fn spell(&self, index: TypeIndex) -> String {
        let own = &self[index];
        let bare = match own.shape {
            _ if !own.name.is_empty() => own.name.clone(),
            Shape::Alias(other) => self.spell(other),
            Shape::Pointer {
                target,
                space,
                is_reference,
            } => {
                let mark = if is_reference { '&' } else { '*' };
                let space = match space {
                    Space::Constant => "constant ",
                    Space::Group => "local ",
                    Space::Global if !self.is_cpp => "global ",
                    _ => "",
                };
                format!("{space}{} {mark}", self.spell(target))
            }
            Shape::Array { element, len } => {
                // The outer length comes before the inner lengths, as in `float[2][3]`.
                let mut name = self.spell(element);
                name.insert_str(name.find('[').unwrap_or(name.len()), &format!("[{len}]"));
                name
            }
            Shape::Enum(_) => format!("{}-byte enum", own.size),
            Shape::Record(_) => format!("{}-byte struct", own.size),
            Shape::Incomplete => "incomplete type".into(),
            _ => format!("{}-byte type", own.size),
        };
        // Whether a pointer itself is `const` never matters.
        let is_shown = own.is_const && !bare.ends_with('*') && !bare.starts_with("const ");
        if is_shown {
            format!("const {bare}")
        } else {
            bare
        }
    }

    /// The type that is left without any typedef, pointer or array.
    pub fn innermost(&self, index: TypeIndex) -> &Type {
        match self[index].shape {
            Shape::Alias(inner)
            | Shape::Pointer { target: inner, .. }
            | Shape::Array { element: inner, .. } => self.innermost(inner),
            _ => &self[index],
        }
    }

    /// What the name in the type stands for, unless [`spell`](Self::spell) shows that already.
    pub fn meaning(&self, index: TypeIndex) -> Option<String> {
        let innermost = self.innermost(index);
        let name = match innermost.shape {
            Shape::Enum(_) => format!("{}-byte enum", innermost.size),
            _ => innermost.name.clone(),
        };
        let spelling = self.spell(index);
        let words: Vec<_> = spelling.split([' ', '[']).collect();
        let is_shown = name.split([' ', '[']).all(|word| words.contains(&word));
        (!name.is_empty() && !is_shown).then(|| name + &self.hidden_parts(index, false))
    }

    /// The pointers and arrays that typedefs hide in the type, as in ` *[3]`.
    fn hidden_parts(&self, index: TypeIndex, is_hidden: bool) -> String {
        let is_hidden = is_hidden || !self[index].name.is_empty();
        let (inner, mark) = match self[index].shape {
            Shape::Alias(inner) => (inner, String::new()),
            Shape::Pointer { target, .. } => (target, " *".into()),
            Shape::Array { element, len } => (element, format!("[{len}]")),
            _ => return String::new(),
        };
        let mut parts = self.hidden_parts(inner, is_hidden);
        // The outer length comes before the inner lengths.
        let lengths = parts.find('[').filter(|_| mark.starts_with('['));
        if is_hidden {
            parts.insert_str(lengths.unwrap_or(parts.len()), &mark);
        }
        parts
    }
}

impl Index<TypeIndex> for Types {
    type Output = Type;

    fn index(&self, index: TypeIndex) -> &Type {
        &self.all[index]
    }
}

impl IndexMut<TypeIndex> for Types {
    fn index_mut(&mut self, index: TypeIndex) -> &mut Type {
        &mut self.all[index]
    }
}

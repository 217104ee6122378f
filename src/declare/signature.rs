//! Reads a Rust type as the parameter list of an existing kernel.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Dialect;
use crate::layout::{DeviceCopy, Field, Kind, Layout, Role};

/// The OpenCL type of a sampler. Every other [`Passed::Handle`] is an image.
pub(crate) const SAMPLER: &str = "sampler_t";

/// One parameter of a kernel, as the Rust signature describes it.
#[derive(Clone, Copy)]
pub(crate) struct KernelParameter {
    /// The field of the signature that supplies the argument.
    pub field: Field,
    /// The name that the parameter is expected to have in C.
    pub c_name: &'static str,
    /// Whether a `c_name` attribute gives that name.
    pub has_stated_name: bool,
    pub passed: Passed,
}

/// What the kernel receives for a parameter. This decides which C types the kernel may declare.
#[derive(Clone, Copy)]
pub(crate) enum Passed {
    /// The field's bytes.
    Value,
    /// The pointer that the field starts with.
    Pointer {
        target: &'static Layout,
        writable: bool,
    },
    /// Group memory that is sized at launch. A CUDA kernel has no parameter for it.
    Group { target: &'static Layout },
    /// An image or a sampler, of this OpenCL type.
    Handle(&'static str),
}

impl Passed {
    /// How a field with this layout is passed.
    pub fn of(layout: &'static Layout) -> Self {
        match layout.peeled().kind {
            Kind::Struct {
                fields: [pointer, ..],
                role: Role::View,
                ..
            } => Self::of(pointer.layout),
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

    /// The OpenCL type, if this is an image or a sampler.
    pub fn handle(self) -> Option<&'static str> {
        match self {
            Self::Handle(c_type) => Some(c_type),
            _ => None,
        }
    }
}

impl KernelParameter {
    /// The type of the value, or the target of the pointer.
    pub fn base(&self) -> &'static Layout {
        match self.passed {
            Passed::Value => self.field.layout,
            Passed::Pointer { target, .. } | Passed::Group { target } => target,
            Passed::Handle(_) => u8::LAYOUT,
        }
    }

    /// The size and alignment of the parameter itself, which for a pointer are not the target's.
    pub fn size_and_align(&self) -> (usize, usize) {
        match self.passed {
            // An empty class takes as much room as its alignment.
            Passed::Value => (
                self.field.layout.size.max(self.field.layout.align),
                self.field.layout.align,
            ),
            Passed::Pointer { .. } | Passed::Group { .. } | Passed::Handle(_) => (8, 8),
        }
    }

    /// Whether the parameter is a value that holds a field at less than that field's alignment.
    pub fn is_packed_value(&self) -> bool {
        matches!(self.passed, Passed::Value) && self.field.layout.is_packed()
    }
}

/// The parameters of `signature`, including group memory, in the kernel's order.
///
/// A struct or tuple has one parameter for each field that is sent. Any other type is a single
/// parameter.
pub(crate) fn all_parameters(signature: &'static Layout) -> Vec<KernelParameter> {
    let mut parameters = with_empty_fields(signature);
    parameters.retain(|parameter| parameter.field.is_sent());
    parameters
}

/// Like [`all_parameters`], with the unit structs too. Each can stand for an empty class of C++.
pub(crate) fn with_empty_fields(signature: &'static Layout) -> Vec<KernelParameter> {
    let peeled = signature.peeled();
    let fields = match peeled.kind {
        Kind::Struct {
            fields,
            role: Role::Record,
            ..
        } => fields,
        _ => &[Field {
            name: "0",
            offset: 0,
            layout: signature,
        }],
    };
    let mut parameters: Vec<_> = fields
        .iter()
        .filter(|field| {
            field.is_sent()
                || matches!(
                    field.layout.kind,
                    Kind::Struct {
                        role: Role::Record,
                        ..
                    }
                )
        })
        .map(|&field| KernelParameter {
            field,
            c_name: peeled.c_member(field.name).unwrap_or(field.name),
            has_stated_name: peeled.c_member(field.name).is_some(),
            passed: Passed::of(field.layout),
        })
        .collect();
    // Rust may store a tuple's fields in any order. Named fields all have the key `None`, and so
    // keep their order.
    parameters.sort_by_key(|parameter| parameter.field.name.parse::<usize>().ok());
    parameters
}

/// The parameters that a kernel in `dialect` declares. On CUDA these exclude group memory.
pub(crate) fn parameters(dialect: Dialect, signature: &'static Layout) -> Vec<KernelParameter> {
    let mut parameters = all_parameters(signature);
    if dialect == Dialect::Cuda {
        parameters.retain(|parameter| !matches!(parameter.passed, Passed::Group { .. }));
    }
    parameters
}

/// The first field of `signature` that is group memory. A CUDA kernel has at most one.
pub(crate) fn local(signature: &'static Layout) -> Option<KernelParameter> {
    let mut parameters = all_parameters(signature).into_iter();
    parameters.find(|parameter| matches!(parameter.passed, Passed::Group { .. }))
}

/// The prototype of the kernel `name`. After it, a definition with other types does not build.
pub(crate) fn declare_kernel(dialect: Dialect, name: &str, c_types: &[String]) -> String {
    let list = match c_types {
        [] => "void".into(),
        _ => c_types.join(", "),
    };
    format!("{} void {name}({list});\n", dialect.kernel_keyword())
}

/// The attribute that ties a kernel to groups of one size, followed by a space. It is empty if the
/// size is not fixed.
pub(crate) fn group_attribute(dialect: Dialect, group: Option<[usize; 3]>) -> String {
    let Some([x, y, z]) = group else {
        return String::new();
    };
    match dialect {
        Dialect::OpenCl => format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) "),
        Dialect::Cuda => format!("__launch_bounds__({}) ", x * y * z),
    }
}

//! The two kernel languages, and their names for built-in types.

use alloc::format;
use alloc::string::String;
use core::fmt;

use crate::layout::{Kind, Layout, Scalar};

/// A language that kernels are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dialect {
    /// OpenCL C 1.2 or later.
    OpenCl,
    /// CUDA C++.
    Cuda,
}

impl Dialect {
    /// Returns the argument that belongs to this dialect.
    pub(crate) fn pick<T>(self, opencl: T, cuda: T) -> T {
        match self {
            Self::OpenCl => opencl,
            Self::Cuda => cuda,
        }
    }

    /// The C type of `scalar`.
    ///
    /// On CUDA this avoids `long`, which has 32 bits on Windows, and plain `char`, which is
    /// unsigned on Arm.
    ///
    /// The 16-bit floats need an extension or a header. Generated declarations therefore do not use
    /// these names for them, and wrap their bits in a struct.
    pub(crate) fn scalar(self, scalar: Scalar) -> &'static str {
        match scalar {
            Scalar::Bool | Scalar::U8 => self.pick("uchar", "unsigned char"),
            Scalar::I8 => self.pick("char", "signed char"),
            Scalar::U16 => self.pick("ushort", "unsigned short"),
            Scalar::I16 => "short",
            Scalar::U32 => self.pick("uint", "unsigned int"),
            Scalar::I32 => "int",
            Scalar::U64 => self.pick("ulong", "unsigned long long"),
            Scalar::I64 => self.pick("long", "long long"),
            Scalar::F16 => self.pick("half", "__half"),
            Scalar::Bf16 => self.pick("ushort", "__nv_bfloat16"),
            Scalar::F32 => "float",
            Scalar::F64 => "double",
        }
    }

    /// The name of the dialect's built-in vector type that has this layout, if there is one.
    pub(crate) fn vector(self, layout: &Layout) -> Option<String> {
        let Kind::Vector { element, lanes, .. } = layout.kind else {
            return None;
        };
        let builtin_align = match (self, lanes) {
            (Self::OpenCl, _) => element.size() * lanes.next_power_of_two(),
            (Self::Cuda, 3) => element.size(),
            (Self::Cuda, 2 | 4) => (element.size() * lanes).min(16),
            (Self::Cuda, _) => return None,
        };
        // CUDA names its vectors as OpenCL does, except those of 64-bit integers.
        let element_name = match (self, element) {
            (Self::Cuda, Scalar::I64) => "longlong",
            (Self::Cuda, Scalar::U64) => "ulonglong",
            _ => Self::OpenCl.scalar(element),
        };
        (layout.align == builtin_align).then(|| format!("{element_name}{lanes}"))
    }

    /// The words that come before the return type of a kernel.
    pub(crate) fn kernel_keyword(self) -> &'static str {
        self.pick("__kernel", "extern \"C\" __global__")
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.pick("OpenCL", "CUDA"))
    }
}

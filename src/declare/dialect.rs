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
    /// The first of the two for OpenCL, and the second for CUDA.
    pub(crate) fn pick<T>(self, opencl: T, cuda: T) -> T {
        match self {
            Self::OpenCl => opencl,
            Self::Cuda => cuda,
        }
    }

    /// CUDA's `long` has 32 bits on Windows, and its `char` has no sign on Arm.
    ///
    /// The 16-bit floats take an extension or a header, so generated declarations wrap their bits
    /// instead.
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

    /// The dialect's own vector type with this layout, if it has one.
    pub(crate) fn vector(self, layout: &Layout) -> Option<String> {
        let Kind::Vector { element, lanes, .. } = layout.kind else {
            return None;
        };
        let align = match (self, lanes) {
            (Self::OpenCl, _) => element.size() * lanes.next_power_of_two(),
            (Self::Cuda, 3) => element.size(),
            (Self::Cuda, 2 | 4) => (element.size() * lanes).min(16),
            (Self::Cuda, _) => return None,
        };
        let stem = Self::OpenCl.scalar(element);
        let twice = if self == Self::Cuda && stem.ends_with("long") {
            "long"
        } else {
            ""
        };
        (layout.align == align).then(|| format!("{stem}{twice}{lanes}"))
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.pick("OpenCL", "CUDA"))
    }
}

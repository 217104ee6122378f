//! The two kernel languages, and their names for built-in types.

use alloc::format;
use alloc::string::String;
use core::fmt;

use crate::layout::{Kind, Layout, Scalar};

/// A language that kernels are written in: CUDA C++ or OpenCL C. [`declare`](crate::declare()) has
/// an example.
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
    /// The narrow floats need an extension or a header, and only some compilers for OpenCL have
    /// 128-bit integers. Generated declarations use these names only where
    /// [`always_has`](Self::always_has) holds, and otherwise wrap the bits in a struct.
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
            Scalar::U128 => "unsigned __int128",
            Scalar::I128 => "__int128",
            Scalar::Fp8E4M3 => self.pick("uchar", "__nv_fp8_e4m3"),
            Scalar::Fp8E5M2 => self.pick("uchar", "__nv_fp8_e5m2"),
        }
    }

    /// Whether any source can name `scalar`, with no header or extension.
    pub(crate) fn always_has(self, scalar: Scalar) -> bool {
        match scalar {
            Scalar::U128 | Scalar::I128 => self == Self::Cuda,
            _ => !scalar.is_narrow_float(),
        }
    }

    /// The name of the dialect's built-in vector type that has this layout, if there is one. Like
    /// its lanes, a vector of narrow floats needs an extension or a header.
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
        // CUDA names its vectors as OpenCL does, except those of 64-bit integers and narrow floats.
        let name = match (self, element, lanes) {
            (Self::Cuda, Scalar::I64, _) => format!("longlong{lanes}"),
            (Self::Cuda, Scalar::U64, _) => format!("ulonglong{lanes}"),
            (Self::Cuda, Scalar::F16 | Scalar::Bf16, 2) => format!("{}2", self.scalar(element)),
            (Self::Cuda, Scalar::Fp8E4M3, 2 | 4) => format!("__nv_fp8x{lanes}_e4m3"),
            (Self::Cuda, Scalar::Fp8E5M2, 2 | 4) => format!("__nv_fp8x{lanes}_e5m2"),
            (Self::OpenCl, Scalar::F16, _) => format!("half{lanes}"),
            _ if element.is_narrow_float() => return None,
            _ => format!("{}{lanes}", Self::OpenCl.scalar(element)),
        };
        (layout.align == builtin_align).then_some(name)
    }

    /// The dialect's name for the number or the vector that has this layout, if it has one.
    pub(crate) fn built_in(self, layout: &Layout) -> Option<String> {
        match layout.kind {
            Kind::Scalar(scalar) => Some(self.scalar(scalar).into()),
            _ => self.vector(layout),
        }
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

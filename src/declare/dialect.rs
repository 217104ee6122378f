use core::fmt;

use crate::layout::Scalar;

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
    pub(crate) fn scalar(self, scalar: Scalar) -> &'static str {
        match scalar {
            Scalar::U8 => self.pick("uchar", "unsigned char"),
            Scalar::I8 => self.pick("char", "signed char"),
            Scalar::U16 => self.pick("ushort", "unsigned short"),
            Scalar::I16 => "short",
            Scalar::U32 => self.pick("uint", "unsigned int"),
            Scalar::I32 => "int",
            Scalar::U64 => self.pick("ulong", "unsigned long long"),
            Scalar::I64 => self.pick("long", "long long"),
            Scalar::F32 => "float",
            Scalar::F64 => "double",
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.pick("OpenCL", "CUDA"))
    }
}

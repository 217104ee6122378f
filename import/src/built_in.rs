//! The numbers and vectors for which Rust or devcopy already has a type.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use devcopy::__import::{Shape, Type, c_name};
use devcopy::layout::{Kind, Layout};
use devcopy::vector::*;
use devcopy::{DeviceCopy, Dialect, Fp8E4M3, Fp8E5M2, bf16, f16};

/// A type that needs no definition in the generated module.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BuiltIn {
    pub name: &'static str,
    /// The module to import the name from. Empty for a primitive type.
    pub module: &'static str,
    pub layout: &'static Layout,
}

macro_rules! table {
    ($module:literal: $($name:ident)*) => {
        &[$(BuiltIn { name: stringify!($name), module: $module, layout: <$name>::LAYOUT }),*]
    };
}

/// Where several types have one name in C, the first is taken.
const NUMBERS: [&[BuiltIn]; 2] = [
    table!("": u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 f32 f64 bool usize isize),
    table!("devcopy": f16 bf16 Fp8E4M3 Fp8E5M2),
];

const OPENCL_VECTORS: &[BuiltIn] = table!("devcopy::vector":
    Char2 Char3 Char4 Char8 Char16 Uchar2 Uchar3 Uchar4 Uchar8 Uchar16
    Short2 Short3 Short4 Short8 Short16 Ushort2 Ushort3 Ushort4 Ushort8 Ushort16
    Int2 Int3 Int4 Int8 Int16 Uint2 Uint3 Uint4 Uint8 Uint16
    Long2 Long3 Long4 Long8 Long16 Ulong2 Ulong3 Ulong4 Ulong8 Ulong16
    Half2 Half3 Half4 Half8 Half16 Float2 Float3 Float4 Float8 Float16
    Double2 Double3 Double4 Double8 Double16
);

const CUDA_VECTORS: &[BuiltIn] = {
    use devcopy::vector::cuda::*;
    table!("devcopy::vector::cuda":
        Char2 Char3 Char4 Uchar2 Uchar3 Uchar4 Short2 Short3 Short4 Ushort2 Ushort3 Ushort4
        Int2 Int3 Int4 Uint2 Uint3 Uint4 Long2 Long3 Long4 Ulong2 Ulong3 Ulong4
        Float2 Float3 Float4 Double2 Double3 Double4
        Half2 Bfloat162 Fp8x2E4M3 Fp8x4E4M3 Fp8x2E5M2 Fp8x4E5M2
    )
};

static BY_C_NAME: LazyLock<HashMap<(Dialect, String), BuiltIn>> = LazyLock::new(|| {
    let mut table = HashMap::new();
    for dialect in [Dialect::OpenCl, Dialect::Cuda] {
        table.insert((dialect, "bool".into()), BuiltIn::number("bool"));
        for built_in in BuiltIn::all(dialect) {
            if let Some(name) = c_name(dialect, built_in.layout) {
                table.entry((dialect, name)).or_insert(built_in);
            }
        }
    }
    table
});

impl BuiltIn {
    /// The numbers, and the vectors of `dialect`.
    pub fn all(dialect: Dialect) -> impl Iterator<Item = Self> {
        let vectors = match dialect {
            Dialect::OpenCl => OPENCL_VECTORS,
            Dialect::Cuda => CUDA_VECTORS,
        };
        NUMBERS.into_iter().flatten().chain(vectors).copied()
    }

    /// The number that Rust calls `name`, if there is one.
    pub fn in_rust(name: &str) -> Option<Self> {
        let mut numbers = NUMBERS.into_iter().flatten();
        numbers.find(|number| number.name == name).copied()
    }

    /// Like [`in_rust`](Self::in_rust), for a name that is known to exist.
    pub fn number(name: &str) -> Self {
        Self::in_rust(name).expect("Rust has this number")
    }

    /// The integer of `size` bytes, if there is one.
    pub fn integer(size: usize, is_signed: bool) -> Option<Self> {
        let sign = if is_signed { 'i' } else { 'u' };
        Self::in_rust(&format!("{sign}{}", 8 * size))
    }

    /// A type that consists of integers, and whose size and alignment are both `align`.
    pub fn of_alignment(align: usize) -> Option<Self> {
        let is_wide_enough = |vector: &&Self| {
            vector.name.starts_with("Ulong")
                && !vector.name.ends_with('3')
                && vector.layout.align() == align
        };
        Self::integer(align, false).or_else(|| OPENCL_VECTORS.iter().find(is_wide_enough).copied())
    }

    /// The Rust type for `c_type`, which is no alias, if that is a number or a vector.
    pub fn in_c(dialect: Dialect, c_type: &Type) -> Option<Self> {
        let name = match &c_type.shape {
            Shape::BuiltIn(name) => name,
            // CUDA's vectors and narrow floats are classes.
            Shape::Record(_) | Shape::Incomplete if dialect == Dialect::Cuda => &c_type.name,
            _ => return None,
        };
        let found = BY_C_NAME.get(&(dialect, name.clone())).copied();
        // A source that does not include the toolkit's header may use the name for its own type.
        found.filter(|it| {
            !matches!(c_type.shape, Shape::Record(_)) || c_type.size == it.layout.size()
        })
    }

    /// Whether the type is declared with `repr(align)`, so that no packed struct may hold it.
    pub fn states_alignment(self) -> bool {
        // Only CUDA's vectors of three lanes, which have no padding, are aligned as a lane is.
        matches!(self.layout.kind(), Kind::Vector { .. }) && self.layout.size().is_power_of_two()
    }
}

impl PartialEq for BuiltIn {
    fn eq(&self, other: &Self) -> bool {
        (self.module, self.name) == (other.module, other.name)
    }
}

impl Eq for BuiltIn {}

impl Hash for BuiltIn {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name.hash(hasher);
    }
}

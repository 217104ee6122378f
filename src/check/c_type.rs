//! Names the built-in C types, and tests for them.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::declare::Dialect;
use crate::layout::Scalar;

const OPENCL_SCALARS: &str =
    "void,bool,char,signed char,uchar,short,ushort,int,uint,long,ulong,half,float,double";
const CUDA_SCALARS: &str = "void,bool,char,signed char,unsigned char,short,unsigned short,int,\
    unsigned int,long,unsigned long,long long,unsigned long long,__half,__nv_bfloat16,float,double";

const OPENCL_VECTOR_ELEMENTS: &str =
    "char,uchar,short,ushort,int,uint,float,double,long,ulong,half";
const CUDA_VECTOR_ELEMENTS: &str =
    "char,uchar,short,ushort,int,uint,float,double,longlong,ulonglong";

/// An expression that is true if the type `alias` is the type `name`.
pub(super) fn is(alias: &str, name: &str) -> String {
    format!("DEVCOPY_IS({alias}, {name})")
}

/// An expression that is true if the OpenCL type `alias` is the atomic form of `scalar`.
///
/// Returns `None` if `scalar` is too small to have an atomic form.
pub(super) fn is_atomic(alias: &str, scalar: Scalar) -> Option<String> {
    let size = scalar.size();
    let name = Dialect::OpenCl.scalar(scalar);
    (size >= 4).then(|| format!("DEVCOPY_IS_ATOMIC_{size}({alias}, atomic_{name})"))
}

/// The names of a dialect's numbers and vectors.
pub(super) fn built_in_names(dialect: Dialect) -> Vec<String> {
    let (scalars, elements, widths): (_, _, &[usize]) = match dialect {
        Dialect::OpenCl => (OPENCL_SCALARS, OPENCL_VECTOR_ELEMENTS, &[2, 3, 4, 8, 16]),
        Dialect::Cuda => (CUDA_SCALARS, CUDA_VECTOR_ELEMENTS, &[2, 3, 4]),
    };
    let mut names: Vec<_> = scalars.split(',').map(String::from).collect();
    for element in elements.split(',') {
        names.extend(widths.iter().map(|lanes| format!("{element}{lanes}")));
    }
    names
}

/// Undefines any macros that a source has given the names of built-in types.
///
/// This text precedes all assertions. A build without assertions needs the text too, so that a name
/// like `scale<float>` means the same kernel in both.
pub(crate) fn restore_type_names(dialect: Dialect) -> String {
    let names = built_in_names(dialect);
    let words = BTreeSet::from_iter(names.iter().flat_map(|name| name.split(' ')));
    words
        .into_iter()
        .flat_map(|word| ["#undef ", word, "\n"])
        .collect()
}

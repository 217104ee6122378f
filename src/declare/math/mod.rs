//! Assembles `<devcopy/math.h>`, which gives both dialects one library of functions.
//!
//! The names are OpenCL's, so most of the text is CUDA C++. A functor's generic parameters may be
//! macros with names such as `T` and `N`, so the templates spell theirs as `_T` and `_N`.
//!
//! NVRTC 11 drops all debug data if a function that calls another has its head and its body from
//! one use of a macro. An existing kernel could then not be checked, so no macro writes both.
//!
//! | File | Job |
//! |---|---|
//! | `scalars.cl`, `scalars.cu` | Integer types, constants, formats and the assertion. |
//! | `vectors.cu` | Tells which types are vectors, and makes them convert to each other. |
//! | `constructors.cl`, `constructors.cu` | Makes vectors from lanes and from packed structs. |
//! | `operators.cu`, `functions.cu` | What OpenCL C has built in. |
//! | `functions.cl` | Mends the built-in functions that some OpenCL drivers get wrong. |
//! | `warps.h` | The ids of sub-groups on NVIDIA's devices. |
//! | `sub_groups.cl`, `sub_groups.cu` | Exchanges values within a sub-group. |
//! | `sub_groups.h` | The names of the sub-group functions, and the errors for their misuse. |

use alloc::format;
use alloc::string::String;

use super::Dialect;
use super::quiet::without_warnings;

/// The name by which a source includes the header.
pub(crate) const NAME: &str = "devcopy/math.h";

const OPENCL: &str = concat!(
    include_str!("scalars.cl"),
    include_str!("functions.cl"),
    include_str!("constructors.cl"),
    include_str!("warps.h"),
    include_str!("sub_groups.cl"),
    include_str!("sub_groups.h"),
);

const CUDA: &str = concat!(
    include_str!("scalars.cu"),
    include_str!("vectors.cu"),
    include_str!("operators.cu"),
    include_str!("functions.cu"),
    include_str!("constructors.cu"),
    include_str!("warps.h"),
    include_str!("sub_groups.cu"),
    include_str!("sub_groups.h"),
);

/// The whole header in `dialect`.
pub(crate) fn text(dialect: Dialect) -> String {
    let body = without_warnings(dialect, dialect.pick(OPENCL, CUDA));
    format!("#ifndef DEVCOPY_MATH_H\n#define DEVCOPY_MATH_H\n{body}#endif\n")
}

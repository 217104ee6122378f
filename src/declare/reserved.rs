//! The words that OpenCL C, CUDA C++ or this crate's own C text already use.
//!
//! Each list is one string of words that are separated by spaces.

use super::Dialect;

const COMMON_KEYWORDS: &str = "asm auto bool break case char const continue default do double \
    else enum extern false float for goto if inline int long private register return short signed \
    sizeof static struct switch true typedef typeof union unsigned void volatile while";

const OPENCL_KEYWORDS: &str = "constant generic global half kernel local pipe read_only \
    read_write restrict vec_step write_only";

const CUDA_KEYWORDS: &str = "alignas alignof and and_eq bitand bitor catch char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const_cast consteval constexpr \
    constinit decltype delete dynamic_cast explicit export friend mutable namespace new noexcept \
    not not_eq nullptr operator or or_eq protected public reinterpret_cast requires static_assert \
    static_cast template this thread_local throw try typeid typename using virtual wchar_t xor \
    xor_eq";

/// Predefined types and macros.
const PREDEFINED: &str = "complex dim3 event_t imaginary intptr_t linux ptrdiff_t queue_t \
    sampler_t size_t slong uchar uint uintptr_t ulong unix ushort HUGE_VAL HUGE_VALF INFINITY \
    MAXFLOAT NAN NULL";

/// The prefixes of families of predefined names, and of this crate's own names.
const PREFIXES: &str = "CL_ CLK_ cl_khr_ FLT_ DBL_ HALF_ M_ CHAR_ SCHAR_ UCHAR_ SHRT_ USHRT_ INT_ \
    UINT_ LONG_ ULONG_ image1d_ image2d_ image3d_ DEVCOPY_ devcopy_";

/// The element types of vectors such as `float4`.
const VECTOR_ELEMENTS: &str =
    "char uchar short ushort int uint long ulong longlong ulonglong half float double";

/// Whether either dialect or this crate has a use for `name`.
pub(super) fn is_reserved(name: &str) -> bool {
    let lists = [COMMON_KEYWORDS, OPENCL_KEYWORDS, CUDA_KEYWORDS, PREDEFINED];
    is_vector_type(name)
        || lists.iter().any(|list| is_listed(list, name))
        || PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
}

/// Whether generated C renames a field, although hand-written C in `dialect` could keep its name.
///
/// For example, `class` always becomes `class_`, but is a valid name in OpenCL C. The checks must
/// then accept either spelling.
pub(crate) fn is_renamed_needlessly(dialect: Dialect, rust_name: &str) -> bool {
    let is_keyword = is_listed(COMMON_KEYWORDS, rust_name)
        || is_listed(dialect.pick(OPENCL_KEYWORDS, CUDA_KEYWORDS), rust_name);
    // C keeps names like `__x` for its implementation, but libraries use them all the same.
    let is_internal = matches!(rust_name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..])
        && !is_opencl_keyword(rust_name);
    rust_name.is_ascii() && (is_reserved(rust_name) || is_internal) && !is_keyword
}

pub(crate) fn is_opencl_keyword(name: &str) -> bool {
    is_listed(COMMON_KEYWORDS, name) || is_listed(OPENCL_KEYWORDS, name.trim_start_matches("__"))
}

/// Whether `name` is a keyword of OpenCL C, or the name of one of its numbers and vectors.
pub(crate) fn is_opencl_word(name: &str) -> bool {
    is_opencl_keyword(name) || is_vector_type(name) || is_listed(VECTOR_ELEMENTS, name)
}

fn is_vector_type(name: &str) -> bool {
    split_vector(name).is_some()
}

/// The element and the number of lanes, if either dialect has a vector type called `name`.
pub(crate) fn split_vector(name: &str) -> Option<(&str, usize)> {
    let element = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let lanes = &name[element.len()..];
    let has_lanes = matches!(lanes, "1" | "2" | "3" | "4" | "8" | "16");
    (has_lanes && is_listed(VECTOR_ELEMENTS, element)).then_some((element, lanes.parse().ok()?))
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

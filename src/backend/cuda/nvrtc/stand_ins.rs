//! Lists the headers that this crate supplies in place of the standard ones, which NVRTC lacks.
//!
//! The files of `include/` are known to NVRTC as `stand-ins/NAME`, and include each other by those
//! names. So a user's header that has a standard name never changes what they mean.

use super::toolkit::{Part, Toolkit};
use crate::backend::cuda::Version;

/// The name and the text of a header.
pub(super) type Text = (&'static str, &'static str);

/// The start of the names that only this crate's own headers use.
pub(super) const OWN_PREFIX: &str = "stand-ins/";

/// Makes the [`Text`] of each file in `include/`.
macro_rules! files {
    ($($name:literal),*) => {
        [$((concat!("stand-ins/", $name), include_str!(concat!("include/", $name)))),*]
    };
}

/// The headers whose names nvcc gives to a source that includes nothing.
const IMPLICIT: [Text; 7] = files![
    "stddef.h", "limits.h", "float.h", "stdint.h", "stdlib.h", "types.h", "math.h"
];
const EXPLICIT: [Text; 7] = files![
    "assert.h",
    "inttypes.h",
    "type_traits",
    "limits",
    "utility",
    "algorithm",
    "cub.cuh"
];

/// The names that a source may include, and the text that they share.
const STANDARD: [(&str, &str); 16] = [
    ("assert.h cassert", "#include <stand-ins/assert.h>\n"),
    ("float.h cfloat", "#include <stand-ins/float.h>\n"),
    ("inttypes.h cinttypes", "#include <stand-ins/inttypes.h>\n"),
    ("limits.h climits", "#include <stand-ins/limits.h>\n"),
    ("math.h cmath", "#include <stand-ins/math.h>\n"),
    ("stddef.h cstddef", "#include <stand-ins/stddef.h>\n"),
    ("stdint.h cstdint", "#include <stand-ins/stdint.h>\n"),
    (
        "stdlib.h cstdlib stdio.h cstdio string.h cstring memory.h time.h ctime",
        "#include <stand-ins/stdlib.h>\n",
    ),
    ("sys/types.h", "#include <stand-ins/types.h>\n"),
    ("algorithm", "#include <stand-ins/algorithm>\n"),
    ("limits", "#include <stand-ins/limits>\n"),
    ("type_traits", "#include <stand-ins/type_traits>\n"),
    ("utility", "#include <stand-ins/utility>\n"),
    (
        "cuda_runtime.h",
        "#include <stand-ins/limits.h>\n#include <stand-ins/math.h>\n\
         #include <stand-ins/stdlib.h>\n",
    ),
    // NVRTC has what these declare built in.
    ("stdarg.h cstdarg initializer_list new", "\n"),
    ("stdbool.h cstdbool stdalign.h iso646.h ciso646", "\n"),
];

/// For a machine without the toolkit's own. NVRTC has their device code built in.
const WITHOUT_RUNTIME: [(&str, &str); 2] = [
    ("cuda.h", "#define CUDA_VERSION CUDART_VERSION\n"),
    (
        "builtin_types.h cuda_runtime_api.h device_atomic_functions.h device_functions.h \
         device_launch_parameters.h device_types.h driver_types.h math_functions.h \
         vector_functions.h vector_types.h",
        "\n",
    ),
];

/// Makes a standard header out of the one in `cuda/std`, with the listed names.
macro_rules! forward {
    ($header:literal: $($name:ident)*) => {(
        $header,
        concat!(
            "#include <cuda/std/", $header, ">\n#include <stand-ins/utility>\nnamespace std {\n",
            $("using ::cuda::std::", stringify!($name), ";\n",)*
            "}\n"
        ),
    )};
}

/// For a machine that has `cuda/std` and CUB.
const WITH_LIBRARIES: [(&str, &str); 6] = [
    ("cub/cub.cuh", "#include <stand-ins/cub.cuh>\n"),
    forward!("iterator": iterator_traits random_access_iterator_tag),
    forward!("array": array get),
    forward!("tuple": tuple get make_tuple tie forward_as_tuple tuple_cat),
    forward!("complex": complex real imag abs arg norm conj polar exp log pow sqrt sin cos),
    forward!("functional": plus minus multiplies divides modulus negate equal_to not_equal_to
        less less_equal greater greater_equal logical_and logical_or bit_and bit_or bit_xor),
];

/// Up to this version CUB includes `<iostream>`, and relies on what that header includes in turn.
const LAST_CUB_WITH_STREAMS: Version = Version(12, 4);
const STREAMS: Text = (
    "iostream",
    "#include <stand-ins/stdint.h>\n#include <stand-ins/utility>\n\
     namespace std { class ostream; }\n",
);

/// The stand-ins for an NVRTC of that `version`, which has `toolkit`.
pub(super) fn stand_ins(version: Version, toolkit: &Toolkit) -> Vec<Text> {
    let mut groups = STANDARD.to_vec();
    if !toolkit.has(Part::Runtime) {
        groups.extend(WITHOUT_RUNTIME);
    }
    if toolkit.has(Part::Libraries) {
        groups.extend(WITH_LIBRARIES);
        groups.extend((version <= LAST_CUB_WITH_STREAMS).then_some(STREAMS));
    }
    let named = |(names, text): Text| names.split(' ').map(move |name| (name, text));
    let public = groups.into_iter().flat_map(named);
    IMPLICIT.into_iter().chain(EXPLICIT).chain(public).collect()
}

/// The headers that nvcc would have included by itself, and that define a name which the errors in
/// `log` miss.
///
/// They cannot always be included, as sources that were written for NVRTC define such names
/// themselves.
pub(super) fn implicit_headers(log: &str) -> Vec<&'static str> {
    let mut missed: Vec<_> = log.lines().filter_map(missed_name).collect();
    missed.sort_unstable();
    missed.dedup();
    let defines = |text: &str, name: &str| {
        let code = text.lines().filter(|line| !line.starts_with("//"));
        let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
        code.flat_map(|line| line.split(is_separator))
            .any(|word| word == name)
    };
    let header_of = |name| IMPLICIT.iter().find(|(_, text)| defines(text, name));
    let mut headers: Vec<_> = missed.into_iter().filter_map(header_of).collect();
    headers.sort_unstable();
    headers.dedup();
    headers.into_iter().map(|(name, _)| *name).collect()
}

/// The name that an error says is undefined, or has no overload for the arguments.
fn missed_name(line: &str) -> Option<&str> {
    let starts = [
        "error: identifier \"",
        "error: namespace \"std\" has no member \"",
        "error: more than one instance of overloaded function \"",
    ];
    let (_, rest) = starts.iter().find_map(|start| line.split_once(start))?;
    Some(rest.split_once('"')?.0)
}

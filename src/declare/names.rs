//! Rust names to C identifiers. A name is the same in both dialects.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::Dialect;
use crate::layout::{Argument, Field, Layout, Name, Variant};

/// The keywords of both dialects.
const KEYWORDS: &str = "asm auto bool break case char const continue default do double else enum extern false \
    float for goto if inline int long private register return short signed sizeof static struct switch true \
    typedef typeof union unsigned void volatile while";

/// Those of OpenCL C alone.
const OPENCL_KEYWORDS: &str = "constant generic global half kernel local pipe read_only read_write restrict vec_step write_only";

/// Those of CUDA C++ alone.
const CUDA_KEYWORDS: &str = "alignas alignof and and_eq bitand bitor catch char8_t char16_t char32_t class \
    co_await co_return co_yield compl concept const_cast consteval constexpr constinit decltype delete \
    dynamic_cast explicit export friend mutable namespace new noexcept not not_eq nullptr operator or or_eq \
    protected public reinterpret_cast requires static_assert static_cast template this thread_local throw try \
    typeid typename using virtual wchar_t xor xor_eq";

/// Predefined types and macros.
const PREDEFINED: &str = "complex dim3 event_t imaginary intptr_t linux ptrdiff_t queue_t sampler_t size_t slong \
    uchar uint uintptr_t ulong unix ushort HUGE_VAL HUGE_VALF INFINITY MAXFLOAT NAN NULL";

/// Families of predefined names, and this crate's own.
const RESERVED_PREFIXES: &str = "CL_ CLK_ cl_khr_ FLT_ DBL_ HALF_ M_ CHAR_ SCHAR_ UCHAR_ SHRT_ USHRT_ INT_ UINT_ \
    LONG_ ULONG_ image1d_ image2d_ image3d_ DEVCOPY_ devcopy_";

/// The element types of vectors such as `float4`.
const VECTOR_ELEMENTS: &str =
    "char uchar short ushort int uint long ulong longlong ulonglong half float double";

/// Spells `rust` as a C identifier that neither dialect has a use for.
pub(crate) fn identifier(rust: &str) -> String {
    let mut name = String::new();
    if rust.is_empty() || rust.starts_with(|first: char| first.is_ascii_digit()) {
        name.push('_');
    }
    for letter in rust.chars() {
        if letter.is_ascii_alphanumeric() || letter == '_' {
            name.push(letter);
        } else {
            name += &format!("_u{:04x}", u32::from(letter));
        }
    }
    // Compilers own `__x` and `_X` whatever the ending, so these change at the front.
    if name
        .strip_prefix('_')
        .is_some_and(|rest| rest.starts_with(|c: char| c == '_' || c.is_ascii_uppercase()))
    {
        name.insert(0, 'r');
    } else if is_reserved(&name) {
        name.push('_');
    }
    name
}

fn is_reserved(name: &str) -> bool {
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let is_vector = matches!(&name[stem.len()..], "1" | "2" | "3" | "4" | "8" | "16")
        && is_among(VECTOR_ELEMENTS, stem);
    is_vector
        || [KEYWORDS, OPENCL_KEYWORDS, CUDA_KEYWORDS, PREDEFINED]
            .iter()
            .any(|words| is_among(words, name))
        || RESERVED_PREFIXES
            .split(' ')
            .any(|prefix| name.starts_with(prefix))
}

fn is_among(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

/// Whether a member called `rust` gets another name, though code for `dialect` alone could keep it.
pub(crate) fn is_renamed_needlessly(dialect: Dialect, rust: &str) -> bool {
    let keywords = [KEYWORDS, dialect.pick(OPENCL_KEYWORDS, CUDA_KEYWORDS)];
    rust.is_ascii() && is_reserved(rust) && !keywords.iter().any(|words| is_among(words, rust))
}

/// The name of a type without its generic arguments. A stated C name counts if it can be declared.
pub(crate) fn base(layout: &Layout, name: &Name) -> &'static str {
    let stated = layout
        .c_name()
        .filter(|stated| !stated.contains([':', '<']));
    stated
        .and_then(|stated| stated.rsplit(' ').next())
        .unwrap_or(name.base)
}

/// `Grid<f32, 3>` becomes `Grid_f32_3`.
pub(crate) fn instantiation(layout: &Layout, name: &Name) -> String {
    let mut words = Vec::from([base(layout, name).to_string()]);
    for param in name.params {
        match param.argument {
            Argument::Type(identity) => {
                words.extend(last_segments(identity.path()).map(String::from))
            }
            Argument::Const(value) => words.push(value.to_string().replace('-', "m")),
        }
    }
    identifier(&words.join("_"))
}

/// The words of a type's path, without modules or lifetimes.
fn last_segments(path: &str) -> impl Iterator<Item = &str> {
    path.split(|letter: char| !letter.is_alphanumeric() && !"_:'".contains(letter))
        .filter_map(|path| path.rsplit(':').next())
        .filter(|word| !word.is_empty() && !word.starts_with('\''))
}

/// The C names of the fields of the struct or union `owner`.
pub(crate) fn members(owner: &Layout, fields: &[Field]) -> Vec<String> {
    distinct(
        &[],
        fields
            .iter()
            .map(|field| owner.c_member(field.name).unwrap_or(field.name)),
    )
}

/// The C names of the fields of one variant of `owner`.
pub(crate) fn variant_members(owner: &Layout, variant: &Variant) -> Vec<String> {
    let stated = |field: &Field| owner.c_member(&format!("{}.{}", variant.name, field.name));
    distinct(
        &[],
        variant
            .fields
            .iter()
            .map(|field| stated(field).unwrap_or(field.name)),
    )
}

/// The C names of the variants of `owner`, as members. C++ keeps the name of the type itself from
/// them.
pub(crate) fn variants(owner: &Layout, c_name: &str, variants: &[Variant]) -> Vec<String> {
    let wanted = variants
        .iter()
        .map(|variant| owner.c_member(variant.name).unwrap_or(variant.name));
    distinct(&["tag", c_name], wanted)
}

/// Identifiers for `wanted` that differ from each other and from `taken`. A fit name is kept.
fn distinct<'a>(taken: &[&str], wanted: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut scope = Scope::default();
    scope.taken.extend(taken.iter().copied().map(String::from));
    let keep = |name| {
        let c = identifier(name);
        (c == name && scope.taken.insert(c.clone()), c)
    };
    let wanted: Vec<_> = wanted.map(keep).collect();
    wanted
        .into_iter()
        .map(|(kept, c)| if kept { c } else { scope.claim(c) })
        .collect()
}

/// Names that must differ from each other.
#[derive(Default)]
pub(crate) struct Scope {
    taken: BTreeSet<String>,
    /// The last number tried for each contested name.
    numbers: BTreeMap<String, usize>,
}

impl Scope {
    /// Takes `wanted`, or else the first that is free of `wanted_2`, `wanted_3` and so on.
    pub fn claim(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        while !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(wanted.clone()).or_insert(1);
            *number += 1;
            name = identifier(&format!("{}_{number}", wanted.trim_end_matches('_')));
        }
        name
    }

    pub fn contains(&self, name: &str) -> bool {
        self.taken.contains(name)
    }
}

/// The members of a vector that is declared as a struct.
pub(crate) fn lanes(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |index| {
        if count <= 4 {
            "xyzw"[index..=index].into()
        } else {
            format!("s{index:x}")
        }
    })
}

//! Guesses how an OpenCL kernel declares its parameters, by searching its source. This serves
//! before the source is built, and for a type that the driver cannot name.
//!
//! A guess never makes a kernel pass. The compiler confirms every type, and a wrong guess at a type
//! only costs another build.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::iter;

use super::assumed::is_assumed;
use super::declared::{Declared, Space};
use super::scan::{Outline, split_parameters};
use crate::declare::names::{is_identifier_char, plain_c_name};
use crate::declare::signature::{KernelParameter, parameters};
use crate::declare::{Declarations, Dialect};
use crate::layout::c_name::is_identifier;
use crate::layout::{Kind, Layout};

/// OpenCL's qualifiers, without the underscores that some of them may start with.
const QUALIFIERS: [&str; 6] = [
    "const", "volatile", "global", "constant", "local", "private",
];

/// The words that may be only a part of an integer type's name, as in `unsigned long`.
const INTEGER_WORDS: [&str; 6] = ["char", "short", "int", "long", "signed", "unsigned"];

/// Guesses the declaration of each parameter of the OpenCL kernel `name`.
///
/// The Rust signature cannot tell `constant` from `global`, nor what C calls a struct, so these
/// come from `source`. Anything that `source` does not show is derived from the signature.
pub(super) fn opencl_parameters(
    signature: &'static Layout,
    source: &Outline,
    name: &str,
    assumed_const: &[String],
) -> Vec<Declared> {
    let parameters = parameters(Dialect::OpenCl, signature);
    let bases: Vec<_> = parameters.iter().map(KernelParameter::base).collect();
    let declarations = Declarations::new(Dialect::OpenCl, &bases);
    let list = source
        .parameter_lists(name)
        .map(|(list, _)| list)
        .find(|list| split_parameters(list).count() == parameters.len())
        .unwrap_or("");
    let texts = split_parameters(list).chain(iter::repeat(""));
    let guess = |(parameter, text)| opencl_parameter(parameter, text, &declarations, assumed_const);
    let mut declared: Vec<_> = parameters.iter().zip(texts).map(guess).collect();
    let names = parameter_names(source, name);
    if names.len() == declared.len() {
        for (parameter, name) in declared.iter_mut().zip(names) {
            parameter.name = name;
        }
    }
    declared
}

/// Guesses one declaration. `text` is the parameter's source, or is empty if that was not found.
fn opencl_parameter(
    parameter: &KernelParameter,
    text: &str,
    declarations: &Declarations,
    assumed_const: &[String],
) -> Declared {
    let mut declared = Declared::generated(parameter, declarations);
    if declared.space == Space::Opaque {
        return declared;
    }
    let words = type_words(text);
    let bare_words = || words.iter().map(|word| word.trim_start_matches('_'));
    let has_qualifier = |qualifier| bare_words().any(|word| word == qualifier);

    let field_name = parameter.field.name;
    if is_assumed(assumed_const, field_name) {
        declared.is_const = false;
    }
    if declared.space == Space::Global && has_qualifier("constant") {
        declared.space = Space::Constant;
        declared.is_const = false;
    }
    declared.is_const |= has_qualifier("const");
    declared.is_volatile = has_qualifier("volatile");

    let is_pointer_typedef = declared.is_pointer && !text.contains(['*', '[']);
    declared.base = match written_base(&words) {
        // The source names only the pointer type, and the target may have no name of its own.
        Some(pointer) if is_pointer_typedef => format!("DEVCOPY_TARGET({pointer})"),
        Some(written) => written,
        None => usual_base(parameter.base().peeled(), &declared.base).into(),
    };
    declared
}

/// The words of a parameter that come before its first `*`, or else before its name.
fn type_words(parameter: &str) -> Vec<&str> {
    let before_name = || parameter.trim_end().rsplit_once(char::is_whitespace);
    match parameter.split_once('*').or_else(before_name) {
        Some((words, _)) => words.split_whitespace().collect(),
        None => Vec::new(),
    }
}

/// The type that `words` end in. Earlier words are not trusted, because they may be macros.
///
/// Returns `None` for C's integer types, whose names may take several words.
fn written_base(words: &[&str]) -> Option<String> {
    let is_qualifier = |word: &str| QUALIFIERS.contains(&word.trim_start_matches('_'));
    let mut backwards = words.iter().rev().filter(|word| !is_qualifier(word));
    let last = *backwards.next().filter(|word| is_identifier(word))?;
    match backwards.next().copied() {
        Some(keyword @ ("struct" | "union" | "enum")) => Some(format!("{keyword} {last}")),
        _ if INTEGER_WORDS.contains(&last) => None,
        _ => Some(last.into()),
    }
}

/// The name that hand-written C usually has for `layout`, which generated C spells `generated`.
fn usual_base<'a>(layout: &Layout, generated: &'a str) -> &'a str {
    if let Some(c_name) = plain_c_name(layout) {
        return c_name;
    }
    match layout.kind {
        Kind::Scalar(scalar) => Dialect::OpenCl.scalar(scalar),
        _ if layout.size == 0 => "void",
        _ => generated
            .trim_start_matches("struct ")
            .trim_start_matches("union "),
    }
}

/// Finds the names of the parameters of the kernel `name`, for when no compiler has reported them.
///
/// The result is empty unless `source` shows exactly one definition with that name.
pub(super) fn parameter_names(source: &Outline, name: &str) -> Vec<String> {
    let mut definitions = source
        .parameter_lists(name)
        .filter(|(_, after_list)| after_list.trim_start().starts_with('{'));
    let (Some((list, _)), None) = (definitions.next(), definitions.next()) else {
        return Vec::new();
    };
    let names = split_parameters(list).map(parameter_name);
    names.map(String::from).collect()
}

/// The last word of a parameter, not counting the lengths of its arrays.
fn parameter_name(parameter: &str) -> &str {
    let end = parameter.find('[');
    parameter[..end.unwrap_or(parameter.len())]
        .split(|letter| !is_identifier_char(letter))
        .rfind(|word| !word.is_empty())
        .unwrap_or("")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::declared::prototype;
    use crate::{DeviceCopy, DevicePtr, DevicePtrMut};

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Body(f32, f32);

    fn guessed_prototype(source: &str) -> String {
        let signature = <(DevicePtrMut<Body>, DevicePtr<[f32; 3]>, Body, u32)>::LAYOUT;
        prototype(
            "step",
            &opencl_parameters(signature, &Outline::new(source), "step", &[]),
        )
    }

    /// A wrong guess changes no verdict, so the device tests would not notice one.
    #[test]
    fn the_guess_follows_the_source() {
        let source = "// step(a, b, c, d)
            float substep(int a, int b, int c, int d);
            __kernel void step (GLOBAL volatile body_t *restrict p, /* x, y, z */
                __constant float (*q)[3],
                const struct body step, // seconds, or 0
                unsigned int n) __attribute__((reqd_work_group_size(8, 1, 1))) {}";
        assert_eq!(
            guessed_prototype(source),
            "__kernel void step(__global volatile body_t *, \
             __constant __typeof__(float [3]) *, struct body, uint);\n"
        );
    }

    #[test]
    fn without_a_source_the_guess_follows_rust() {
        assert_eq!(
            guessed_prototype("#include \"step.cl\""),
            "__kernel void step(__global Body *, \
             __global const __typeof__(float [3]) *, Body, uint);\n"
        );
    }
}

//! Reads what the symbol of a CUDA kernel says about the kernel.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::check::Refusal;
use crate::check::model::mangled::Function;
use crate::declare::names::is_identifier_char;
use crate::declare::signature::{KernelParameter, Passed};
use crate::declare::{Dialect, rust_name};
use crate::layout::{Kind, Layout, Scalar};

pub(crate) enum Symbol<'a> {
    /// The name of an `extern "C"` kernel.
    Plain(&'a str),
    /// C++ text: a path like `sim::advance<float, 3>`, and a list like `float*, int`. The list is
    /// unknown if it has a parameter pack, which the demangler expands wrongly.
    Mangled { path: String, list: Option<String> },
}

impl<'a> Symbol<'a> {
    /// `None` if `symbol` is mangled, but is no function's or has a type that C++ cannot spell,
    /// such as a lambda.
    pub fn read(symbol: &'a str) -> Option<Self> {
        // With separate compilation, nvcc starts the symbol of a `static` kernel with the length
        // and the text of an identifier for its file.
        let mangled = match symbol.strip_prefix("__nv_static_") {
            Some(rest) => {
                let (length, rest) = rest.split_once('_')?;
                rest.get(length.parse().ok()?..)?.strip_prefix('_')?
            }
            None if symbol.starts_with("_Z") => symbol,
            None => return Some(Self::Plain(symbol)),
        };
        let Function { path, list } = Function::read(mangled)?;
        let is_allowed = |letter| is_identifier_char(letter) || " :<>,*&|()[]+-!=".contains(letter);
        let whole = [&*path, &list].concat();
        let has_pack = mangled.contains("Dp") && !whole.contains("Dp");
        let list = (!has_pack).then_some(list);
        (whole.chars().all(is_allowed)).then_some(Self::Mangled { path, list })
    }
}

/// Fails if the parameters that `symbol` spells cannot be those of `signature`.
///
/// A file of an earlier release gave its fingerprint to whichever symbol it was told. A symbol
/// names a struct and does not describe it, so this compares only numbers and pointers.
pub(crate) fn compare_symbol(signature: &[KernelParameter], symbol: &str) -> Result<(), Refusal> {
    let Some(Symbol::Mangled {
        path,
        list: Some(list),
    }) = Symbol::read(symbol)
    else {
        return Ok(());
    };
    let c_types = split_list(&list);
    let mut pairs = signature.iter().zip(&c_types);
    let difference = match pairs.find(|(own, c_type)| !may_match(own, c_type)) {
        _ if c_types.len() != signature.len() => format!("has {} parameters", signature.len()),
        Some((KernelParameter { field, .. }, c_type)) => {
            format!("has `{}` for its `{c_type}`", rust_name(field.layout))
        }
        None => return Ok(()),
    };
    Err(Refusal::Invalid(format!(
        "the binary's fingerprint for this signature is on the wrong kernel: {symbol} is \
         `{path}({list})`, and the signature {difference}. Give `mangled_kernel` the right \
         symbol, and build again"
    )))
}

/// Splits `list` at the commas that are outside all brackets.
fn split_list(list: &str) -> Vec<&str> {
    let mut parentheses = 0;
    let mut angles = 0;
    let is_separator = |letter| {
        match letter {
            '(' => parentheses += 1,
            ')' => parentheses -= 1,
            '<' if parentheses == 0 => angles += 1,
            '>' if parentheses == 0 => angles -= 1,
            _ => {}
        }
        letter == ',' && parentheses == 0 && angles == 0
    };
    let parts = list.split(is_separator).map(str::trim);
    parts.filter(|part| !part.is_empty()).collect()
}

/// False only if the demangled `c_type` is certain to differ from `parameter`.
fn may_match(parameter: &KernelParameter, c_type: &str) -> bool {
    match (parameter.passed, c_type.strip_suffix(['*', '&'])) {
        (Passed::Pointer { target, .. }, Some(c_target)) => may_be(target, c_target),
        (Passed::Pointer { .. }, None) => numbers_for(c_type).is_empty(),
        (_, Some(_)) => parameter.field.layout.is_opaque(),
        (_, None) => may_be(parameter.field.layout, c_type),
    }
}

/// False only if `c_type` is a number that `layout` is not.
fn may_be(layout: &'static Layout, c_type: &str) -> bool {
    let c_type = c_type.trim_end_matches(" volatile");
    let c_type = c_type
        .trim_end_matches(" const")
        .trim_end_matches(" volatile");
    let numbers = numbers_for(c_type);
    let layout = layout.peeled();
    let matches_any = layout.is_opaque() || matches!(layout.kind, Kind::Ignored);
    let scalar = layout.scalar_or_tag();
    numbers.is_empty() || matches_any || scalar.is_some_and(|scalar| numbers.contains(&scalar))
}

/// The Rust numbers that `c_type` matches on some host. Empty if it is no built-in number.
fn numbers_for(c_type: &str) -> Vec<Scalar> {
    match c_type {
        "bool" => [Scalar::Bool].into(),
        "char" => [Scalar::I8, Scalar::U8].into(),
        "long" => [Scalar::I32, Scalar::I64].into(),
        "unsigned long" => [Scalar::U32, Scalar::U64].into(),
        _ => Layout::SCALARS
            .iter()
            .filter_map(|layout| layout.scalar_or_tag())
            .filter(|&scalar| !scalar.is_narrow_float() && Dialect::Cuda.scalar(scalar) == c_type)
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::compare_symbol;
    use crate::declare::Dialect;
    use crate::declare::signature::parameters;
    use crate::{DeviceCopy, DevicePtr};

    fn fits<A: DeviceCopy>(symbol: &str) -> bool {
        compare_symbol(&parameters(Dialect::Cuda, A::LAYOUT), symbol).is_ok()
    }

    #[test]
    fn a_symbol_refutes_only_what_it_spells() {
        type Args<'a> = (DevicePtr<'a, f32>, i32);
        for symbol in [
            "k",
            "_Z1kPKfi",
            "_Z1kPVKfi",
            "_Z1kRKfi",
            "_Z1kPv2Op",
            "_Z1kIJfiEEvDpPT_",
            "_Z1kIfEvN6TraitsIT_iE7pointerEi",
        ] {
            assert!(fits::<Args>(symbol), "{symbol}");
        }
        for symbol in [
            "_Z1kv",
            "_Z1kPKf",
            "_Z1kPKfii",
            "_Z1kPKdi",
            "_Z1kPKfj",
            "_Z1kmi",
            "_Z1kPKfPi",
            "_Z1kIdEvPT_i",
            "__nv_static_24__f3ef120c_4_s_cu__Z3devi__Z1kPf",
        ] {
            assert!(!fits::<Args>(symbol), "{symbol}");
        }
        assert!(fits::<()>("_Z1kv"));
    }
}

//! Lists the C types that one parameter of an OpenCL kernel may have.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::declare::Dialect;
use crate::declare::signature::Passed;
use crate::layout::{Layout, Scalar};

/// Ends the message for a read-only pointer that lacks `const`.
pub(super) const READ_ONLY: &str =
    ", which is read-only: add `const` in C, or call `Assertions::assume_const` for it";

/// The type of a value or of a pointer's target, without its array dimensions.
pub(super) struct Element {
    pub layout: &'static Layout,
    /// The name that C most often has for the type.
    pub usual: String,
    /// The same, or an alias for the type that the source has.
    pub any: String,
    /// The dimensions, like `[2][3]`.
    pub lengths: String,
}

/// The C types of one parameter.
pub(super) struct Choices {
    /// The one type for a prototype.
    pub usual: String,
    /// A type that is compatible with every type that matches.
    pub any: String,
    /// `any` is also compatible with the types that these are, which do not match. Each comes with
    /// the end of its message.
    pub refused: Vec<(String, &'static str)>,
}

impl Choices {
    pub fn only(c_type: &str) -> Self {
        Self {
            usual: c_type.into(),
            any: c_type.into(),
            refused: Vec::new(),
        }
    }

    /// Adds the declarations of the types to `text`. Their names start with `alias`.
    pub fn declare(
        text: &mut String,
        passed: Passed,
        needs_const: bool,
        element: &Element,
        alias: &str,
    ) -> Self {
        let lengths = &element.lengths;
        let base = match lengths.as_str() {
            "" => element.usual.clone(),
            _ => format!("__typeof__({}{lengths})", element.usual),
        };
        let (members, usual) = match passed {
            Passed::Pointer { .. } if needs_const => ("GLOBAL", format!("__global const {base} *")),
            Passed::Pointer { .. } => ("GLOBAL", format!("__global {base} *")),
            Passed::Group { .. } => ("LOCAL", format!("__local {base} *")),
            _ => ("VALUE", base),
        };
        let is_pointer = members != "VALUE";
        let scalar = element.layout.scalar_or_tag();
        let mut bases = Vec::from([element.any.clone()]);
        bases.extend(
            scalar
                .into_iter()
                .flat_map(|scalar| synonyms(scalar, is_pointer)),
        );

        // C takes an enum for the integer type that it is based on, and the compiler chooses that
        // type's sign. An integer type is compatible with every enum that is based on it, and an
        // enum with no other. So the other sign is allowed, unless it is a plain integer. Clang
        // does not apply that rule to the target of a pointer into an address space.
        let other_sign = match scalar.filter(|_| !is_pointer) {
            Some(Scalar::I32) => Some(("uint", "enum devcopy_unsigned")),
            Some(Scalar::U32) => Some(("int", "enum devcopy_signed")),
            _ => None,
        };
        bases.extend(other_sign.map(|(integer, _)| integer.into()));
        for base in &mut bases {
            *base += lengths;
        }
        if is_pointer {
            bases.push("void".into());
        }

        let mut declare = |suffix: &str, members: &str, bases: &[String]| {
            let name = format!("{alias}{suffix}");
            *text += &union_of(&name, members, bases);
            name
        };
        let any = declare("", members, &bases);
        let mut refused = Vec::new();
        if let Some((_, stand_in)) = other_sign {
            let stand_in = [format!("{stand_in}{lengths}")];
            refused.push((declare("_sign", members, &stand_in), ""));
        }
        if needs_const {
            refused.push((declare("_writable", "WRITABLE", &bases), READ_ONLY));
        }
        Self {
            usual,
            any,
            refused,
        }
    }
}

/// The other C types that match `scalar`. Some can only be behind a pointer.
fn synonyms(scalar: Scalar, is_pointer: bool) -> Vec<String> {
    let mut names = Vec::new();
    if scalar == Scalar::I8 {
        names.push("signed char".into());
    }
    if !is_pointer {
        return names;
    }
    match (scalar, scalar.size()) {
        (Scalar::Bool, _) => names.push("bool".into()),
        (_, size @ (4 | 8)) => {
            let plain = Dialect::OpenCl.scalar(scalar);
            names.push(format!("DEVCOPY_ATOMIC_{size}({plain})"));
        }
        _ => names.extend(scalar.declared_name().map(|name| format!("struct {name}"))),
    }
    names
}

/// Declares `name` as compatible with each type that the macro `DEVCOPY_{members}` makes of one of
/// `bases`.
fn union_of(name: &str, members: &str, bases: &[String]) -> String {
    // A union of floats cannot be transparent.
    if let ("VALUE", [only]) = (members, bases) {
        return format!("typedef __typeof__({only}) {name};\n");
    }
    let mut body = String::new();
    for (index, base) in bases.iter().enumerate() {
        body += &format!(" DEVCOPY_{members}(__typeof__({base}), devcopy_m{index})");
    }
    format!("typedef DEVCOPY_ANY_OF {{{body} }} {name};\n")
}

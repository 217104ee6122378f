//! Rewrites a traced source to work around two faults of Mesa's compiler.
//!
//! # Floats
//!
//! Mesa's optimiser simplifies `x + 0.0` to `x` and `x * 0.0` to `0.0`, which is wrong for -0.0,
//! infinity and NaN. It also drops the rounding of an integer that is cast to a float and back.
//!
//! Both need the optimiser to know where a float came from. A float that is neither read from
//! memory nor computed from other floats has one of three origins: a literal, a cast or
//! `from_bits`. On Mesa each of the three passes through a `devcopy_hidden_` macro of `helpers.h`,
//! whose result the optimiser cannot predict. Casts and `from_bits` are macros already, and
//! [`hide_floats`] wraps the literals.
//!
//! # Bytes
//!
//! llvmpipe's code generator crashes on a choice between a byte and a constant. [`widen_bytes`]
//! keeps every 8-bit value in an `int`. C promotes each use of such a value to `int` anyway, so no
//! result changes.

use crate::declare::names::is_identifier_char;

/// Returns `source` with each float literal hidden from the optimiser.
pub(super) fn hide_floats(source: &str) -> String {
    let mut hidden = String::new();
    let mut rest = source;
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_len(rest));
        match float_type(token) {
            Some(c_type) => hidden += &format!("devcopy_hidden_{c_type}({token})"),
            None => hidden += token,
        }
        rest = after;
    }
    hidden
}

/// The length of the name, number or single other character that starts `text`, which is ASCII.
fn token_len(text: &str) -> usize {
    let is_number = starts_with_digit(text);
    let is_in_token = |&(at, character): &(usize, char)| match character {
        '.' => is_number,
        '-' => is_number && text[..at].ends_with('e'),
        _ => is_identifier_char(character),
    };
    text.char_indices().take_while(is_in_token).count().max(1)
}

/// The C type of `token`, if the token is a float literal.
fn float_type(token: &str) -> Option<&'static str> {
    let is_decimal = starts_with_digit(token) && !token.starts_with("0x");
    if !is_decimal || !token.contains(['.', 'e']) {
        None
    } else if token.ends_with('f') {
        Some("float")
    } else {
        Some("double")
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

/// Returns `source` with every 8-bit value held in an `int`, and hides from the optimiser that the
/// `int` would fit a byte.
pub(super) fn widen_bytes(source: &str) -> String {
    source
        .lines()
        .map(|line| widen_declaration(line).unwrap_or_else(|| line.into()) + "\n")
        .collect()
}

/// Rewrites `line` if it declares an 8-bit constant, variable or private array.
fn widen_declaration(line: &str) -> Option<String> {
    let line = line.trim_start();
    let (qualifier, declaration) = match line.strip_prefix("const ") {
        Some(declaration) => ("const ", declaration),
        None => ("", line),
    };
    let (c_type, declarator) = ["uchar", "signed char"]
        .into_iter()
        .find_map(|c_type| Some((c_type, declaration.strip_prefix(c_type)?)))?;
    Some(match declarator.split_once(" = ") {
        Some((name, value)) if !name.ends_with("[]") => {
            // The optimiser narrows through most operators, but not through a shift by an unknown
            // count.
            let value = value.trim_end_matches(';');
            format!("const int{name} = ({c_type})((int)({value}) >> DEVCOPY_ZERO) >> DEVCOPY_ZERO;")
        }
        _ => format!("{qualifier}int{declarator}"),
    })
}

#[cfg(test)]
mod tests {
    use super::hide_floats;

    #[test]
    fn only_float_constants_are_hidden() {
        assert_eq!(
            hide_floats("f->_1.e[0].x1e = (-0.0f) + 2.5e-7f * 1e20 - from(0x7fe0u) + 30u;"),
            "f->_1.e[0].x1e = (-devcopy_hidden_float(0.0f)) + devcopy_hidden_float(2.5e-7f) * \
             devcopy_hidden_double(1e20) - from(0x7fe0u) + 30u;"
        );
    }
}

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

/// Returns `source` with each float literal hidden from the optimiser.
pub(super) fn hide_floats(source: &str) -> String {
    let mut hidden = String::new();
    let mut rest = source;
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_len(rest));
        let is_number =
            token.starts_with(|first: char| first.is_ascii_digit()) && !token.starts_with("0x");
        if is_number && token.contains(['.', 'e']) {
            let c_type = if token.ends_with('f') {
                "float"
            } else {
                "double"
            };
            hidden += &format!("devcopy_hidden_{c_type}({token})");
        } else {
            hidden += token;
        }
        rest = after;
    }
    hidden
}

/// The length of the name, the number or the other character at the start of `text`, which is
/// ASCII.
fn token_len(text: &str) -> usize {
    let is_number = text.starts_with(|first: char| first.is_ascii_digit());
    let continues = |(at, letter): &(usize, char)| match letter {
        '.' => is_number,
        '-' => is_number && text[..*at].ends_with('e'),
        _ => letter.is_ascii_alphanumeric() || *letter == '_',
    };
    text.char_indices().take_while(continues).count().max(1)
}

/// `source` with every 8-bit value held in an `int`, of which the compiler cannot see that it fits
/// a byte.
///
/// llvmpipe's code generator crashes on a choice between a byte and a constant. C promotes each use
/// of such a value to `int` anyway, so no result changes.
pub(super) fn widen_bytes(source: &str) -> String {
    source
        .lines()
        .map(|line| widen_declaration(line).unwrap_or_else(|| line.into()) + "\n")
        .collect()
}

fn widen_declaration(line: &str) -> Option<String> {
    let code = line.trim_start();
    let (constness, code) = code
        .strip_prefix("const ")
        .map_or(("", code), |code| ("const ", code));
    let (c_type, rest) = ["uchar", "signed char"]
        .into_iter()
        .find_map(|c_type| Some((c_type, code.strip_prefix(c_type)?)))?;
    Some(match rest.split_once(" = ") {
        Some((name, value)) if !name.ends_with("[]") => {
            // The optimiser narrows through most operators, but not through a shift by an unknown
            // count.
            let value = value.trim_end_matches(';');
            format!("const int{name} = ({c_type})((int)({value}) >> DEVCOPY_ZERO) >> DEVCOPY_ZERO;")
        }
        _ => format!("{constness}int{rest}"),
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

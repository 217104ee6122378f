//! Rewrites a traced source for fast maths.
//!
//! Fast maths changes only which float an operation returns. No compiler is told that floats are
//! finite, as OpenCL's `-cl-fast-relaxed-math` would tell it. A NaN or an infinity would then be
//! poison, which spreads through a cast to an index and to the check on that index. CUDA's
//! `--use_fast_math` makes no such assumption.

use crate::declare::names::is_identifier_char;

/// The text that must precede a source from [`use_fast_functions`].
pub(super) const HEADER: &str = include_str!("fast_math.h");

/// The functions that `fast_math.h` has a fast form of.
const FUNCTIONS: [&str; 10] = [
    "cos", "sin", "tan", "exp", "exp2", "log", "log2", "log10", "sqrt", "rsqrt",
];

/// Returns `source` with each call of a library function replaced by a call of its fast form.
pub(super) fn use_fast_functions(source: &str) -> String {
    let rewrite = |piece: &str| {
        let head = piece.strip_suffix('(')?;
        let (before, callee) = head.split_at(head.trim_end_matches(is_identifier_char).len());
        let has_fast_form = FUNCTIONS.contains(&callee);
        has_fast_form.then(|| format!("{before}devcopy_fast({callee})("))
    };
    let pieces = source.split_inclusive('(');
    pieces
        .map(|piece| rewrite(piece).unwrap_or_else(|| piece.into()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::use_fast_functions;

    #[test]
    fn only_calls_are_rewritten() {
        assert_eq!(
            use_fast_functions("f->exp * asin(sin(f->log)) + log1p(x)"),
            "f->exp * asin(devcopy_fast(sin)(f->log)) + log1p(x)"
        );
    }
}

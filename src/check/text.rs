//! The pieces of C text that all assertions and probes are made of.

use alloc::format;
use alloc::string::String;

use super::c_type::restore_type_names;
use crate::declare::Dialect;
use crate::declare::quiet::without_warnings;

/// Defines the macros that the claims use, such as `DEVCOPY_IS`. This text goes before any claim.
pub(crate) fn questions() -> String {
    let text = restore_type_names(Dialect::OpenCl) + include_str!("questions.cl");
    without_warnings(Dialect::OpenCl, &text)
}

/// Puts `body` in a scope called `name`. The compiler emits no code for the scope.
pub(crate) fn scope(dialect: Dialect, name: &str, body: &str) -> String {
    let head = match dialect {
        Dialect::OpenCl => format!("static inline void {name}(void)"),
        Dialect::Cuda => format!("namespace {name}"),
    };
    without_warnings(dialect, &format!("{head} {{\n{body}}}\n"))
}

/// A static assertion of the constant expression `test`.
pub(super) fn assertion(test: &str, message: &str) -> String {
    format!("DEVCOPY_CLAIM({test}, \"{}\");\n", sanitize(message))
}

/// Replaces the characters that could end a C string or comment, or start an escape or a trigraph,
/// and all that are not printable ASCII.
pub(super) fn sanitize(message: &str) -> String {
    let is_unsafe = |letter: char| !(' '..='~').contains(&letter) || "\"\\/?".contains(letter);
    // NVIDIA's compilers print a backtick as a question mark.
    message.replace(is_unsafe, "_").replace('`', "'")
}

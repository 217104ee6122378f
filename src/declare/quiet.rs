//! Keeps a compiler from warning about generated text, and only about that text.

use alloc::format;
use alloc::string::String;

use super::Dialect;

/// The numbers of the warnings that generated CUDA C++ can cause. No pragma silences them all.
///
/// - 161 is for a pragma that only nvcc knows.
/// - 177 is for a function or a variable that is never used.
/// - 1055 is CUDA 11's, for the struct of a variant inside an anonymous union.
/// - 1301 is for a friend of a template that is no template itself.
/// - 1427 is for the offset of a member in a class with bases or private members.
/// - 1444 is for a vector such as `double4`, which CUDA 13 deprecates.
const CUDA_WARNINGS: &str = "161, 177, 1055, 1301, 1427, 1444";

/// Puts `text`, which ends in a line break, between pragmas that turn warnings off.
///
/// The pragmas do not cover the places where the user's source expands a macro of `text`.
pub(crate) fn without_warnings(dialect: Dialect, text: &str) -> String {
    match dialect {
        Dialect::OpenCl => {
            let pragma = "#pragma clang diagnostic";
            format!("{pragma} push\n{pragma} ignored \"-Weverything\"\n{text}{pragma} pop\n")
        }
        // A host compiler may read an exported header too, and would warn about these pragmas.
        Dialect::Cuda => format!(
            "#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__\n\
             #pragma nv_diagnostic push\n\
             #pragma nv_diag_suppress {CUDA_WARNINGS}\n\
             #endif\n\
             {text}\
             #ifdef __NVCC_DIAG_PRAGMA_SUPPORT__\n\
             #pragma nv_diagnostic pop\n\
             #endif\n"
        ),
    }
}

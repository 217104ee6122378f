//! Keeps a compiler from warning about generated text, and only about that text.

use alloc::format;
use alloc::string::String;

use super::Dialect;

/// The numbers of the warnings that generated CUDA C++ can cause. No pragma silences them all.
///
/// 177 is for a function or a variable that is never used.
const CUDA_WARNINGS: &str = "177";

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

//! Sorts the errors of builds by their cause.

use std::fmt;

use devcopy::{Device, Error};
use devcopy_bench::Target;

/// Words in a compiler's error, and the extensions of which any one would give them a meaning.
const EXTENSIONS: &[(&[&str], &[&str])] = &[
    (&["qcom_"], &["cl_qcom_subgroup_constant_load"]),
    (&["'float32'"], &["cl_qcom_extra_vector_types"]),
    (&["sub_group_shuffle"], &["cl_khr_subgroup_shuffle"]),
    (&["sub_group"], &["cl_khr_subgroups", "cl_intel_subgroups"]),
    (
        &["dot_acc_sat", "dot_4x8packed"],
        &["cl_khr_integer_dot_product"],
    ),
    (&["half", "fp16", "_imageh"], &["cl_khr_fp16"]),
    // ggml defines these macros only for a device that can fix the size of a sub-group.
    (
        &["N_DST", "N_SIMD", "N_R0_", "N_SG_", "REQD_SUBGROUP_SIZE"],
        &[
            "cl_intel_required_subgroup_size",
            "cl_qcom_reqd_sub_group_size",
        ],
    ),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    NeedsNvcc,
    LacksExtension,
    Other,
}

/// Why a file does not build.
pub struct Refusal {
    pub cause: Cause,
    /// One line.
    pub reason: String,
}

impl Refusal {
    /// Judges by devcopy's advice, or else by the compiler's first error.
    pub fn of(error: &Error, target: &Target) -> Self {
        let text = match error {
            Error::Build { log, .. } => log.clone(),
            other => other.to_string(),
        };
        let first_line = text.lines().next().unwrap_or_default();
        if let Some(advice) = first_line.strip_prefix("This source needs nvcc, because ") {
            let reason = advice.split(", and NVRTC").next().unwrap_or(advice);
            return Self {
                cause: Cause::NeedsNvcc,
                reason: reason.into(),
            };
        }
        let first_error = text.lines().find(|line| line.contains("error"));
        let line = first_error.unwrap_or(first_line).trim();
        let device = target.context().map(|context| context.device());
        match device.and_then(|device| missing_extension(device, line)) {
            Some(extension) => Self {
                cause: Cause::LacksExtension,
                reason: format!("{extension} ({line})"),
            },
            None => Self {
                cause: Cause::Other,
                reason: line.into(),
            },
        }
    }
}

/// The extension that `device` lacks and that `error` points to.
fn missing_extension(device: Device, error: &str) -> Option<&'static str> {
    let (_, extensions) = EXTENSIONS.iter().find(|(words, extensions)| {
        words.iter().any(|word| error.contains(word))
            && !extensions.iter().any(|name| device.has_extension(name))
    })?;
    Some(extensions[0])
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NeedsNvcc => "needs nvcc",
            Self::LacksExtension => "the device lacks an extension",
            Self::Other => "other",
        })
    }
}

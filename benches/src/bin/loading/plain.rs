//! The baseline: builds a source with the driver's own calls, and creates all its kernels.

use std::path::Path;

use devcopy::{Context, Dialect};
use devcopy_bench::{Result, plain};

/// Builds `source`, whose headers are in `folder`. Without a context, only NVRTC runs.
pub fn load(context: Option<&Context>, source: &str, folder: &Path) -> Result {
    let flags = |first: &str| [first.into(), format!("-I{}", folder.display())];
    match context.filter(|context| context.device().dialect() == Dialect::OpenCl) {
        Some(context) => Ok(plain::opencl(context, source, &flags("-cl-std=CL1.2"))??),
        None => plain::cuda(context, source, &flags("-default-device"), &[]),
    }
}

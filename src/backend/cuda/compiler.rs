//! Compiles for an open CUDA device. The driver has no compiler of its own, so NVRTC does the work.

use super::Cuda;
use crate::backend::{Compile, Compiled, Reuse, Source, SystemHeaders};
use crate::declare::Dialect;
use crate::error::Result;

impl Compile for Cuda {
    fn dialect(&self) -> Dialect {
        self.compiler.dialect()
    }

    fn reuse(&self) -> Option<&dyn Reuse> {
        Some(self)
    }

    fn compile(&self, source: &Source<'_>) -> Result<Compiled<'_>> {
        self.compiler.compile(source)
    }

    fn system_headers(&self) -> SystemHeaders {
        self.compiler.system_headers()
    }
}

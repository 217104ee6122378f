//! Chooses what to build for.

use std::fmt;

use devcopy::{Compiler, Context, Device, Dialect, Error, Options, Program};

use crate::Result;

/// The compute capability to build for where there is no CUDA device. It has all of candle's types.
const DEFAULT_ARCHITECTURE: usize = 90;

/// A device, or NVRTC alone.
pub enum Target {
    /// A device, on which kernels are built and loaded.
    Device(Context),
    /// A compiler that only builds and checks.
    Nvrtc(Compiler),
}

impl Target {
    /// Opens the device that `DEVCOPY_DEVICE` names if that speaks `dialect`, and else the best
    /// device that does. The inner error says why this machine has nothing for `dialect`.
    pub fn open(dialect: Dialect) -> Result<std::result::Result<Self, String>> {
        let devices = match Device::preferred() {
            Ok(preferred) => [vec![preferred], Device::all()?].concat(),
            Err(Error::NoDevice { .. }) => Vec::new(),
            Err(error) => return Err(error.into()),
        };
        if let Some(device) = devices.iter().find(|device| device.dialect() == dialect) {
            return Ok(Ok(Self::Device(Context::on(&[*device])?)));
        }
        Ok(match dialect {
            Dialect::OpenCl => Err("there is no OpenCL device".into()),
            Dialect::Cuda => Compiler::cuda(DEFAULT_ARCHITECTURE)
                .map(Self::Nvrtc)
                .map_err(|error| error.to_string()),
        })
    }

    /// The context, if there is a device.
    pub fn context(&self) -> Option<&Context> {
        match self {
            Self::Device(context) => Some(context),
            Self::Nvrtc(_) => None,
        }
    }

    /// Builds `source`, and lists its kernels.
    pub fn kernel_names(&self, source: &str, options: &Options) -> devcopy::Result<Vec<String>> {
        match self {
            Self::Device(context) => {
                Ok(Program::with_options(context, source, options)?.kernel_names())
            }
            Self::Nvrtc(compiler) => compiler.kernel_names(source, options),
        }
    }

    /// The compute capability of a CUDA target, such as 90 for `sm_90`.
    pub fn architecture(&self) -> usize {
        self.context()
            .and_then(|context| context.device().compute_capability())
            .map_or(DEFAULT_ARCHITECTURE, |(major, minor)| major * 10 + minor)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device(context) => context.device().fmt(f),
            Self::Nvrtc(_) => write!(f, "NVRTC for sm_{DEFAULT_ARCHITECTURE}, with no GPU"),
        }
    }
}

//! What the crate `devcopy-import` needs of this one. It is not part of the API, so that crate
//! depends on one exact version.
//!
//! The importer reads CUDA with the compiler, the headers and the reader of DWARF that the checks
//! use, and writes the checks of a binary with [`Assertions`](crate::Assertions).

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::backend::cuda::nvrtc::describe::describe;
use crate::backend::{BuildReport, Hazards, SystemHeaders, ptx};
use crate::check::Parameters;
pub use crate::check::declared::Space;
pub use crate::check::model::mangled::{Function, type_name};
pub use crate::check::model::{
    Constant, Description, Member, Parameter, Shape, Type, TypeIndex, Types,
};
pub use crate::check::probe;
use crate::declare::Dialect;
use crate::declare::image::ImageType;
use crate::error::Result;
pub use crate::layout::c_name::{is_identifier, is_type_name};
use crate::layout::{Identity, Kind, Layout};
use crate::runtime::{Compiler, Inputs, Options};

/// What a compiler says about a source.
#[derive(Debug, Default)]
pub struct Described {
    pub kernels: Vec<DescribedKernel>,
    pub description: Description,
    /// The symbol of each template that was instantiated by name, if the compiler tells them.
    pub instances: Vec<String>,
}

#[derive(Debug)]
pub struct DescribedKernel {
    pub symbol: String,
    /// `None` if the compiler does not describe them all.
    pub parameters: Option<Vec<Parameter>>,
    /// The `extern __shared__` arrays that the kernel uses, each with the type of its elements.
    pub tiles: Vec<Parameter>,
}

impl Described {
    /// Has NVRTC describe `source` with the text `after` it. The templates in `names` are
    /// instantiated.
    pub fn by_nvrtc(
        compiler: &Compiler,
        source: &str,
        options: &Options,
        after: &str,
        names: &[String],
    ) -> Result<Self> {
        let report = compiler.describe(source, options, after, names)?;
        Ok(Self::from_report(report))
    }

    /// Reads the PTX of a build with `-G`.
    pub fn from_ptx(debug_ptx: &[u8]) -> Self {
        Self::from_report(describe(debug_ptx, debug_ptx))
    }

    fn from_report(report: BuildReport) -> Self {
        let kernels = report.kernels.into_iter().map(|kernel| DescribedKernel {
            symbol: kernel.symbol,
            parameters: match kernel.parameters {
                Parameters::Described(parameters) => Some(parameters),
                _ => None,
            },
            tiles: kernel.tiles,
        });
        Self {
            kernels: kernels.collect(),
            description: report.description,
            instances: report.symbols,
        }
    }
}

/// The user's headers that a source can reach, in any branch of its conditions.
#[derive(Debug)]
pub struct Included {
    /// Each path is an include folder, joined with the names that lead to the file.
    pub files: Vec<PathBuf>,
    /// The names, as includes spell them, under which a file was found.
    pub names: BTreeSet<String>,
}

impl Included {
    /// Fails if a macro in `options` is malformed.
    pub fn of(source: &str, options: &Options, dialect: Dialect) -> Result<Self> {
        let inputs = Inputs::resolve(source, options, dialect, SystemHeaders::default)?;
        Ok(Self {
            files: inputs.headers().files.clone(),
            names: inputs.names_of_files().cloned().collect(),
        })
    }
}

/// The name that a [`Type`] has if it is the number or the vector that `layout` describes.
pub fn c_name(dialect: Dialect, layout: &Layout) -> Option<String> {
    dialect.built_in(layout)
}

/// The Rust view, such as `ImageIn<f32, 2>`, for an image whose type is like `read_only image2d_t`.
pub fn image_view(c_type: &str, pixel: &str) -> Option<String> {
    Some(ImageType::parse(c_type)?.rust_type(pixel))
}

/// Describes a type that rustc has not compiled yet. Each such type needs a `number` of its own.
pub fn new_layout(number: u32, size: usize, align: usize, kind: Kind) -> Layout {
    Layout::new(Identity::numbered(number), size, align, kind)
}

/// Whether NVIDIA's assembler could misread the arguments of `signature` if it optimised.
pub fn packs_tightly(signature: &'static Layout) -> bool {
    Hazards::of(signature).packs_tightly
}

/// Whether `ptx` has instructions that NVIDIA's assembler gets wrong if it optimises.
pub fn is_misassembled(ptx: &[u8]) -> bool {
    ptx::mend(ptx).is_some()
}

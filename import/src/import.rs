//! The settings of an import.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};

use devcopy::layout::Layout;
use devcopy::{DeviceCopy, Dialect};

use crate::bindings::Bindings;
use crate::error::{Error, Result};
use crate::generate::generate;
use crate::hints::{Hint, Statement};
use crate::tool::VARIABLES;

/// The files to import, how to compile them, and what C cannot say about them.
///
/// Some methods take a *place*. That is `KERNEL.PARAMETER` or `STRUCT.MEMBER` with the names that C
/// has, or only the part after the dot to mean any kernel or struct. Places and patterns may hold
/// `*` and `?`. One that matches nothing is an error, as it is probably misspelled.
///
/// ```no_run
/// let bindings = devcopy_import::Import::new()
///     .file("kernels/blur.cl")
///     .define("RADIUS", 4)
///     .read_only("blur_*.weights")
///     .element("scratch", "float4")
///     .generate("src/blur.rs")?;
/// bindings.write()?;
/// # Ok::<(), devcopy_import::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Import {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) dialect: Option<Dialect>,
    pub(crate) includes: Vec<PathBuf>,
    pub(crate) defines: Vec<(String, String)>,
    pub(crate) flags: Vec<String>,
    pub(crate) reader_flags: Vec<String>,
    pub(crate) compiler: Option<PathBuf>,
    /// The compute capabilities that nvcc builds for. `None` if the source is built at run time.
    pub(crate) architectures: Option<Vec<u32>>,
    pub(crate) instances: Vec<String>,
    pub(crate) statements: Vec<Statement>,
    /// The layouts of existing Rust types, by their paths.
    pub(crate) layouts: HashMap<String, &'static Layout>,
    pub(crate) derives: Vec<String>,
    /// Whether Cargo repeats the import after each edit, so that the output cannot be out of date.
    pub(crate) is_repeated_by_cargo: bool,
}

impl Import {
    /// An import of no files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a source. A name that ends in `.cl` is OpenCL C, and one in `.cu` or `.cuh` is CUDA.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.push(path.into());
        self
    }

    /// States the language of the files, whatever their names are.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = Some(dialect);
        self
    }

    /// Adds a folder in which `#include` looks, after the folder of the source.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.includes.push(folder.into());
        self
    }

    /// Defines a macro, for the import and for each load.
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// Passes one option to the compiler that builds the kernels, such as `-cl-std=CL2.0` or
    /// `--use_fast_math`.
    pub fn flag(mut self, flag: impl Into<String>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Passes one option only to the compiler that the importer reads the types with.
    ///
    /// Use it for a macro that the device's own compiler defines, as in `-Dcl_intel_subgroups`, or
    /// to take one away, as in `-Ucl_khr_fp64`.
    pub fn reader_flag(mut self, flag: impl Into<String>) -> Self {
        self.reader_flags.push(flag.into());
        self
    }

    /// Builds CUDA files now, with nvcc, for these compute capabilities, such as 90 for `sm_90`.
    ///
    /// The files may then hold host code. The Rust embeds the binary, and loads it without NVRTC.
    /// The binary also has PTX for the highest capability, which later GPUs can run.
    pub fn nvcc(mut self, architectures: impl IntoIterator<Item = u32>) -> Self {
        self.architectures = Some(architectures.into_iter().collect());
        self
    }

    /// Runs this program as Clang or nvcc, in place of the one that would be found.
    pub fn compiler(mut self, program: impl Into<PathBuf>) -> Self {
        self.compiler = Some(program.into());
        self
    }

    /// Imports only the kernels that match one of the patterns given in this way. A pattern needs
    /// neither the namespace nor the template arguments.
    pub fn kernel(self, pattern: impl Into<String>) -> Self {
        self.state(Hint::Kernel, pattern, "")
    }

    /// Instantiates a template and imports it, as in `"sim::advance<float, 3>"`.
    pub fn instantiate(mut self, name: impl Into<String>) -> Self {
        self.instances.push(name.into());
        self
    }

    /// Says that kernels only read through the pointers at `place`, although those lack `const`.
    /// Whoever launches a kernel vouches for that.
    pub fn read_only(self, place: impl Into<String>) -> Self {
        self.state(Hint::ReadOnly, place, "")
    }

    /// Says that the pointer parameters at `place` may be null, which makes each an `Option`.
    pub fn nullable(self, place: impl Into<String>) -> Self {
        self.state(Hint::Nullable, place, "")
    }

    /// Says that only the host uses the members at `place`. Kernels see zeros there, and the types
    /// of those members are not imported.
    pub fn host_only(self, place: impl Into<String>) -> Self {
        self.state(Hint::HostOnly, place, "")
    }

    /// States what the `void *` at `place` points to. Otherwise that is `u8`.
    ///
    /// `element` is a C type that the source knows, such as `float4` or `struct block`, or a Rust
    /// number, such as `f16`.
    pub fn element(self, place: impl Into<String>, element: impl Into<String>) -> Self {
        self.state(Hint::Element, place, element)
    }

    /// States the Rust type of the pixels of the images at `place`, such as `f32` or
    /// `[Normalized<u8>; 4]`. Otherwise that is `[f32; 4]`.
    pub fn pixel(self, place: impl Into<String>, pixel: impl Into<String>) -> Self {
        self.state(Hint::Pixel, place, pixel)
    }

    /// Uses an existing Rust type for the struct, union, enum or typedef `c_name`.
    ///
    /// `path` is as the generated module must write it, such as `crate::math::Vec3`. The type needs
    /// `DeviceCopy` and `Debug`. If it borrows, write its lifetime as `'a`. Otherwise it also needs
    /// `Clone`, `Copy` and `Unpack`.
    ///
    /// With [`nvcc`](Self::nvcc), the binary is checked against the type that the importer would
    /// have written. It loads only if the existing type is a number or has those same fields. For
    /// any other, see [`rust_type_of`](Self::rust_type_of).
    pub fn rust_type(self, c_name: impl Into<String>, path: impl Into<String>) -> Self {
        self.state(Hint::RustType, c_name, path)
    }

    /// Like [`rust_type`](Self::rust_type), for a type that the build script can name too. nvcc
    /// then checks the binary against `T` itself.
    pub fn rust_type_of<T: DeviceCopy>(
        mut self,
        c_name: impl Into<String>,
        path: impl Into<String>,
    ) -> Self {
        let path = path.into();
        self.layouts.insert(path.clone(), T::LAYOUT);
        self.rust_type(c_name, path)
    }

    /// Imports the struct or union `c_name` as bytes of its size and alignment.
    pub fn opaque(self, c_name: impl Into<String>) -> Self {
        self.state(Hint::Opaque, c_name, "")
    }

    /// Adds a derive, such as `bytemuck::Zeroable`, to each struct, union and enum that holds no
    /// pointer.
    pub fn derive(mut self, path: impl Into<String>) -> Self {
        self.derives.push(path.into());
        self
    }

    /// Makes the Rust that belongs at `output`, and writes nothing yet.
    ///
    /// An `output` that ends in `.rs` takes one source. Any other is a folder, which gets a module
    /// for each source and a `mod.rs`.
    ///
    /// # Errors
    ///
    /// - [`Error::Compile`] if a source does not compile.
    /// - [`Error::NoCompiler`] if the compiler for a source is not installed.
    /// - [`Error::Invalid`] if a setting is malformed or applies to nothing, or if there is no
    ///   kernel at all. A kernel that Rust cannot express is no error: see [`Bindings::skipped`].
    /// - [`Error::Io`] if a source or a header cannot be read.
    /// - [`Error::Several`] if more than one file fails.
    pub fn generate(&self, output: impl AsRef<Path>) -> Result<Bindings> {
        self.generate_with_progress(output, |_| {})
    }

    /// Like [`generate`](Self::generate), and calls `on_done` with each source when that source has
    /// been read. Sources are read in parallel.
    ///
    /// # Errors
    ///
    /// Those of [`generate`](Self::generate).
    pub fn generate_with_progress(
        &self,
        output: impl AsRef<Path>,
        on_done: impl Fn(&Path) + Sync,
    ) -> Result<Bindings> {
        generate(self, output.as_ref(), &on_done)
    }

    /// For a build script: writes the Rust to `name` in `OUT_DIR`, tells Cargo which files it was
    /// made from, and shows each skipped kernel as a warning.
    ///
    /// # Errors
    ///
    /// Those of [`generate`](Self::generate) and of [`Bindings::write`].
    pub fn build(&self, name: impl AsRef<Path>) -> Result<()> {
        let folder = env::var_os("OUT_DIR").ok_or_else(|| {
            Error::Invalid("`OUT_DIR` is not set: outside a build script, call `generate`".into())
        })?;
        let import = Self {
            is_repeated_by_cargo: true,
            ..self.clone()
        };
        let bindings = import.generate(Path::new(&folder).join(name))?;
        bindings.write()?;
        for input in bindings.inputs() {
            println!("cargo::rerun-if-changed={}", input.display());
        }
        for variable in VARIABLES {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        for skipped in bindings.skipped() {
            println!("cargo::warning={skipped}");
        }
        Ok(())
    }

    fn state(mut self, hint: Hint, pattern: impl Into<String>, value: impl Into<String>) -> Self {
        self.statements.push(Statement {
            hint,
            pattern: pattern.into(),
            value: value.into(),
        });
        self
    }
}

//! Imports every file of a code base that the device can build, compiles the Rust as it is, and
//! loads every kernel under its generated signature.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use devcopy_bench::{Result, Target};
use devcopy_import::Import;

use crate::Outcome;
use crate::code_base::CodeBase;

/// The share of the kernels that must load, in percent.
const TARGET_PERCENT: usize = 98;

/// The checkout, whose crates the generated package depends on.
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// What is known after the files have been imported.
#[derive(Default)]
struct Imported {
    files: usize,
    /// The number of kernels in the files that the device builds.
    kernels: usize,
    /// The Rust that declares the modules, and the Rust that lists them.
    declarations: String,
    list: String,
    /// For each file, the seconds of its import and of its build, and its name.
    times: Vec<(f64, f64, String)>,
}

impl Imported {
    /// Lists the `module` of the file `name`. `source` is an expression, and `calls` are calls of
    /// methods that add to the module's options.
    fn add_module(
        &mut self,
        module: &str,
        name: &str,
        source: &str,
        count: usize,
        calls: &str,
    ) -> Result {
        writeln!(self.declarations, "mod {module};")?;
        writeln!(
            self.list,
            "Module {{ file: {name:?}, source: {source}, kernels: {count}, \
             options: || {module}::Kernels::options(){calls}, \
             load: |it| {module}::Kernels::load(it).map(drop) }},"
        )?;
        Ok(())
    }

    /// Imports the file `name`, which has host code, with nvcc. Only the importer can count such a
    /// file's kernels, so a file that it cannot import is an error.
    fn add_binary(&mut self, import: Import, output: &Path, module: &str, name: &str) -> Result {
        let import = import.flag("--expt-relaxed-constexpr").nvcc([90]);
        let bindings = import.generate(output)?;
        bindings.write()?;
        for skipped in bindings.skipped() {
            println!("{skipped}");
        }
        let count = bindings.kernels().len();
        self.files += 1;
        self.kernels += count + bindings.skipped().len();
        self.add_module(module, name, "None", count, "")
    }
}

/// `None` for ggml's CUDA files, which are not imported.
pub fn all_files(corpus: &Path, code_base: CodeBase, target: &Target) -> Result<Option<Outcome>> {
    if matches!(code_base, CodeBase::GgmlCuda) {
        return Ok(None);
    }
    if Command::new("cargo").arg("--version").output().is_err() {
        return Ok(Some(Outcome::Skipped("there is no cargo".into())));
    }
    let name = format!("imported-{}", code_base.name());
    let package = corpus.with_file_name(&name);
    let imported = import(corpus, code_base, target, &package)?;
    write_package(&package, &name, code_base, &imported)?;
    cargo(&package, &["fmt", "--check"])?;
    cargo(
        &package,
        &["clippy", "--quiet", "--release", "--", "-D", "warnings"],
    )?;

    let mut loaded = 0;
    for line in cargo(&package, &["run", "--quiet", "--release"])?.lines() {
        match line.split_once(' ').ok_or("the program prints no count")? {
            ("0", failure) => println!("not loaded: {failure}"),
            (count, _) => loaded += count.parse::<usize>()?,
        }
    }
    let Imported {
        files,
        kernels,
        times,
        ..
    } = imported;
    let mut text = format!("{loaded} of {kernels} kernels in {files} files loaded");
    let ratio = |(import, build, _): &&(f64, f64, String)| import / build;
    if let Some(worst) = times
        .iter()
        .max_by(|one, other| ratio(one).total_cmp(&ratio(other)))
    {
        let importing: f64 = times.iter().map(|time| time.0).sum();
        let building: f64 = times.iter().map(|time| time.1).sum();
        text += &format!(
            "; importing took {importing:.1} s, or {:.2}× a build of each ({}: {:.2}×)",
            importing / building,
            worst.2,
            ratio(&worst)
        );
    }
    println!("{text}");
    Ok(Some(match 100 * loaded >= TARGET_PERCENT * kernels {
        true => Outcome::Passed(text),
        false => Outcome::Failed(text),
    }))
}

/// Writes a module into `package` for each file that `target` builds. Prints each kernel that is
/// left out, with the reason.
fn import(corpus: &Path, code_base: CodeBase, target: &Target, package: &Path) -> Result<Imported> {
    let mut imported = Imported::default();
    let device = target.context().map(|context| context.device());
    for (number, name) in code_base.file_names(corpus)?.into_iter().enumerate() {
        let file = code_base.file(corpus, &name, target)?;
        let module = format!("file{number:03}");
        let output = package.join(format!("src/{module}.rs"));
        let import = file
            .import(device)
            .file(corpus.join(code_base.name()).join(&name));
        if code_base.has_host_code(&file) {
            imported.add_binary(import, &output, &module, &name)?;
            continue;
        }

        // The macro keeps this build from being a hit in any cache.
        let options = file.options().define("CORPUS_IMPORT", 1);
        let start = Instant::now();
        let Ok(listed) = target.kernel_names(&file.text, &options) else {
            continue;
        };
        let building = start.elapsed().as_secs_f64();
        imported.files += 1;
        imported.kernels += listed.len();
        if listed.is_empty() {
            continue;
        }

        let start = Instant::now();
        let bindings = match import.generate(output) {
            Ok(bindings) => bindings,
            Err(error) => {
                let message = error.to_string();
                let reason = message.lines().find(|line| line.contains("error"));
                let count = listed.len();
                println!(
                    "not imported: {name}, {count} kernels: {}",
                    reason.unwrap_or(&message)
                );
                continue;
            }
        };
        bindings.write()?;
        imported
            .times
            .push((start.elapsed().as_secs_f64(), building, name.clone()));
        for skipped in bindings.skipped() {
            println!("{skipped}");
        }
        let is_imported =
            |kernel: &&String| bindings.kernels().iter().any(|it| it.name == **kernel);
        for kernel in listed.iter().filter(|kernel| !is_imported(kernel)) {
            println!("not imported: {name}: `{kernel}`");
        }
        let count = listed.iter().filter(is_imported).count();
        // NVRTC checks only the kernels that the options name.
        let optional = bindings
            .kernels()
            .iter()
            .filter(|it| it.is_optional && listed.contains(&it.name));
        let named =
            optional.map(|it| format!(".kernel::<{module}::{}>({:?})", it.signature, it.name));
        let source = format!("Some({module}::SOURCE)");
        imported.add_module(&module, &name, &source, count, &String::from_iter(named))?;
    }
    Ok(imported)
}

/// Writes the manifest and the `main.rs`. The generated code is not optimised, but the crates that
/// it uses are those of the release build.
fn write_package(package: &Path, name: &str, code_base: CodeBase, imported: &Imported) -> Result {
    let manifest = format!(
        "package = {{ name = {name:?}, edition = \"2024\" }}
         dependencies.devcopy.path = {ROOT:?}
         dependencies.devcopy-bench.path = {:?}
         profile.release.package.{name}.opt-level = 0
         workspace = {{}}\n",
        env!("CARGO_MANIFEST_DIR")
    );
    let Imported {
        declarations, list, ..
    } = imported;
    let main = format!(
        "{declarations}\n#[rustfmt::skip]\n#[allow(clippy::redundant_closure)]\n\
         fn main() -> devcopy_bench::Result {{\n\
         use devcopy_bench::imported::{{Module, load_all}};\n\
         load_all(devcopy::Dialect::{:?}, &[\n{list}])\n}}\n",
        code_base.dialect()
    );
    fs::create_dir_all(package.join("src"))?;
    fs::write(package.join("Cargo.toml"), manifest)?;
    fs::write(package.join("src/main.rs"), main)?;
    fs::copy(
        Path::new(ROOT).join("Cargo.lock"),
        package.join("Cargo.lock"),
    )?;
    Ok(())
}

/// Runs cargo in `package`, and returns its output.
fn cargo(package: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("cargo");
    command
        .args(arguments)
        .current_dir(package)
        .stderr(Stdio::inherit());
    let output = command
        .env("CARGO_TARGET_DIR", Path::new(ROOT).join("target"))
        .output()?;
    let printed = String::from_utf8(output.stdout)?;
    if !output.status.success() {
        return Err(format!("`cargo {}` has failed\n{printed}", arguments[0]).into());
    }
    Ok(printed)
}

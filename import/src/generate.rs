//! Takes each file of an import through the steps, and gathers the results.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use devcopy::__import::is_type_name;
use devcopy::Dialect;

use crate::bindings::{Bindings, Content, Kernel, Skipped};
use crate::emit::{self, Code, Origin, SharedTypes};
use crate::error::{Error, Result};
use crate::hints::Hints;
use crate::import::Import;
use crate::lower::{Target, lower};
use crate::model::Module;
use crate::names::{Scope, snake_case};
use crate::read::{Clang, Declarations, Nvcc, Nvrtc};
use crate::sources::{Sources, real_folder, relative, without_dots};
use crate::{binary, embed, repeat};

/// Types are read by recursion, and a chain of pointers may lead through thousands of them. Only
/// the pages that are touched take memory.
const STACK_BYTES: usize = 256 << 20;

/// One source, and the place of its Rust.
struct Job<'a> {
    file: &'a Path,
    /// The name of its module.
    name: String,
    output: PathBuf,
}

/// One source, ready to be printed.
struct Translated {
    module: Module,
    origin: Origin,
    binary: Option<Content>,
    inputs: Vec<PathBuf>,
}

pub(crate) fn generate(
    import: &Import,
    output: &Path,
    on_done: &(dyn Fn(&Path) + Sync),
) -> Result<Bindings> {
    let hints = Hints::new(&import.statements)?;
    let derives = Error::collect(import.derives.iter().map(|text| {
        syn::parse_str(text).map_err(|_| Error::Invalid(format!("{text:?} is no path of a derive")))
    }))?;
    if let Some(name) = import.instances.iter().find(|name| !is_type_name(name)) {
        return Err(Error::Invalid(format!(
            "{name:?} names no instance of a template: write it like `sim::advance<float, 3>`"
        )));
    }
    let is_folder = output.extension().is_none_or(|extension| extension != "rs");
    let jobs = jobs(import, output, is_folder)?;
    let translated = Error::collect(in_parallel(&jobs, |job| {
        let result = translate(import, &hints, job);
        on_done(job.file);
        result
    })?)?;
    hints.check_all_used()?;
    let has_cuda = translated
        .iter()
        .any(|it| it.module.dialect == Dialect::Cuda);
    if !has_cuda && (import.architectures.is_some() || !import.instances.is_empty()) {
        return Err(Error::Invalid(
            "nvcc and templates are for CUDA C++, and no file is CUDA".into(),
        ));
    }

    let how_to_repeat = how_to_repeat(import, output, is_folder)?;
    let in_module = match is_folder {
        true => "// mod.rs says how to import again.\n",
        false => &how_to_repeat,
    };
    let mut bindings = Bindings::default();
    let mut shared = SharedTypes::default();
    let mut modules = BTreeSet::new();
    for (job, translated) in jobs.iter().zip(&translated) {
        let Translated { module, origin, .. } = translated;
        bindings.inputs.extend(translated.inputs.iter().cloned());
        bindings.skipped.extend(skipped(job, module));
        if module.kernels.is_empty() {
            continue;
        }
        bindings
            .kernels
            .extend(module.kernels.iter().map(|kernel| Kernel {
                file: job.file.into(),
                name: kernel.path.clone(),
                module: job.name.clone(),
                signature: kernel.struct_name.clone(),
                is_optional: kernel.is_optional,
            }));
        // The binary comes first, so that no Rust is ever newer than the binary which it embeds.
        let binary = translated.binary.clone();
        bindings
            .files
            .extend(binary.map(|it| (job.output.with_extension("fatbin"), it)));
        let text = emit::print(module, origin, in_module, &derives, &job.name, &mut shared);
        bindings
            .files
            .push((job.output.clone(), Content::Rust(text)));
        modules.insert((job.name.as_str(), origin.file_name()));
    }
    if bindings.kernels.is_empty() {
        let reasons = Vec::from_iter(bindings.skipped.iter().map(Skipped::to_string));
        let reasons = reasons.join("\n");
        return Err(Error::Invalid(format!(
            "there is no kernel to import:\n{reasons}"
        )));
    }
    if is_folder {
        let index = emit::print_index(
            &output.file_name().unwrap_or_default().to_string_lossy(),
            &how_to_repeat,
            modules,
        );
        bindings
            .files
            .push((output.join("mod.rs"), Content::Rust(index)));
    }
    bindings.inputs.sort();
    bindings.inputs.dedup();
    Ok(bindings)
}

/// The lines of comment that say how to make `output` again.
fn how_to_repeat(import: &Import, output: &Path, is_folder: bool) -> Result<String> {
    if import.is_repeated_by_cargo {
        return Ok("// The build script imports again after each edit.\n".into());
    }
    let name_of = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
    let command = if is_folder {
        let folder = real_folder(&output.join("mod.rs"))?;
        repeat::command(import, &folder, &format!("../{}", name_of(&folder)))
    } else {
        repeat::command(import, &real_folder(output)?, &name_of(output))
    }?;
    // In a block comment, a command of several lines can be copied as it is.
    Ok(format!(
        "/* To import again, run this command in the folder of this file:\n{command}\n*/\n"
    ))
}

fn jobs<'a>(import: &'a Import, output: &Path, is_folder: bool) -> Result<Vec<Job<'a>>> {
    match import.files.len() {
        0 => return Err(Error::Invalid("no file is given to import".into())),
        2.. if !is_folder => {
            return Err(Error::Invalid(format!(
                "{} can hold one source: for several, name a folder as the output",
                output.display()
            )));
        }
        _ => {}
    }
    // Sorting makes the output the same in whatever order a shell lists the files, and in whichever
    // folder the command runs.
    let absolute = |file| without_dots(&std::path::absolute(file).unwrap_or_default());
    let files = BTreeMap::from_iter(import.files.iter().map(|file| (absolute(file), file)));
    let mut names = Scope::with(["mod"]);
    let job = |file: &'a PathBuf| {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let whole = file.file_name().unwrap_or_default().to_string_lossy();
        // rustc finds the file of a module only if its name is ASCII.
        let wishes = [stem, whole].map(|it| it.replace(|letter: char| !letter.is_ascii(), "_"));
        let name = names.take(&wishes, snake_case);
        let output = match is_folder {
            true => output.join(format!("{name}.rs")),
            false => output.into(),
        };
        Job { file, name, output }
    };
    Ok(files.into_values().map(job).collect())
}

fn translate(import: &Import, hints: &Hints<'_>, job: &Job<'_>) -> Result<Translated> {
    let sources = &Sources::find(import, job.file)?;
    let folder = real_folder(&job.output)?;
    let relative = |path: &Path| relative(path, &folder);
    let source = relative(&sources.main);

    if let (Dialect::Cuda, Some(architectures)) = (sources.dialect, &import.architectures) {
        let nvcc = Nvcc::new(sources, architectures)?;
        let declarations = Declarations::read(sources, &nvcc, hints)?;
        let stamp = nvcc.stamp()?;
        let mut watched = Vec::new();
        if !import.is_repeated_by_cargo {
            for path in nvcc.own_files()? {
                let bytes = fs::read(path).map_err(Error::io("read", path))?;
                watched.push((relative(path), emit::digest(&bytes)));
            }
        }
        let (module, built) = binary::build(import, &nvcc, &stamp, &declarations, hints)?;
        let name = job.output.with_extension("fatbin");
        let code = Code::Binary {
            path: name
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            architectures: nvcc.architectures.clone(),
            watched,
        };
        return Ok(Translated {
            module,
            origin: Origin { source, code },
            binary: Some(Content::Binary {
                bytes: built.fatbin,
                stamp,
            }),
            inputs: [built.inputs, vec![sources.main.clone()]].concat(),
        });
    }

    let embedded = sources.embed()?;
    let declarations = match sources.dialect {
        Dialect::OpenCl => Declarations::read(sources, &Clang::new(sources, &embedded)?, hints),
        Dialect::Cuda => Declarations::read(sources, &Nvrtc::new(sources, &embedded)?, hints),
    }?;
    let text = |text| match text {
        embed::Text::File { path, .. } => emit::Text::File(relative(&path)),
        embed::Text::Forwarder(line) => emit::Text::Literal(line),
    };
    let headers = embedded.headers.into_iter();
    let code = Code::Source {
        main: text(embedded.main),
        headers: headers.map(|(name, header)| (name, text(header))).collect(),
        defines: import.defines.clone(),
        flags: import.flags.clone(),
    };
    Ok(Translated {
        module: lower(&declarations, hints, Target::Source),
        origin: Origin { source, code },
        binary: None,
        inputs: sources.paths().cloned().collect(),
    })
}

/// What the user must be told about the things that `module` lacks.
fn skipped(job: &Job<'_>, module: &Module) -> Vec<Skipped> {
    let skip = |name: &str, reason: &str| Skipped {
        file: job.file.into(),
        name: name.into(),
        reason: reason.into(),
    };
    let mut all = Vec::from_iter(module.skipped.iter().map(|(name, why)| skip(name, why)));
    if module.kernels.is_empty() && all.is_empty() {
        let name = job.file.file_name().unwrap_or_default().to_string_lossy();
        let reason = "it has no kernel that is wanted; a template counts once it is instantiated";
        all.push(skip(&name, reason));
    }
    all
}

/// The result of `work` for each of `jobs`, from as many threads as there are cores.
fn in_parallel<J: Sync, T: Send>(jobs: &[J], work: impl Fn(&J) -> T + Sync) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let take = || {
        let position = next.fetch_add(1, Ordering::Relaxed);
        Some((position, work(jobs.get(position)?)))
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let mut results = Vec::new();
    thread::scope(|scope| {
        let spawn = |_| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, || Vec::from_iter(std::iter::from_fn(take)))
        };
        let workers: std::io::Result<Vec<_>> = (0..cores.min(jobs.len())).map(spawn).collect();
        for worker in workers.map_err(Error::io("start", Path::new("a thread")))? {
            results.extend(worker.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        Ok(())
    })?;
    results.sort_by_key(|(position, _)| *position);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

//! The cache on disk, with the real compiler. Each load runs in a process of its own, in which the
//! layer counts the builds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use devcopy::{Context, Device, Dialect, Global, GlobalMut, Kernel, Options, Result};
use tempfile::TempDir;

use crate::drivers::run_job;
use crate::harness::{Outcome, load, require};
use crate::layer::{Fault, layer};

tests![
    a_second_process_builds_only_what_is_left_to_the_driver,
    an_edited_or_shadowed_header_is_a_miss,
    a_source_that_holds_the_time_is_not_cached,
    a_variable_of_the_compiler_is_part_of_the_key,
    damaged_entries_only_mean_builds,
    a_binary_that_the_driver_refuses_only_means_a_build,
    a_cache_that_is_off_or_unusable_only_means_builds,
    many_processes_start_at_once,
    a_hit_keeps_its_source,
    a_failing_call_leaves_no_bad_entry,
];

/// The folder that holds the headers and the cache.
const ROOT: &str = "DEVCOPY_TEST_ROOT";

/// If this variable is set, the driver refuses the first binary of each step.
const REFUSES: &str = "DEVCOPY_TEST_REFUSES";

/// Loads something, runs it, and returns all that a user can see of it.
type Step = fn(&Context, &Options) -> Result<String>;

const STEPS: &[(&str, Step)] = &[
    ("check", check),
    ("existing", existing),
    ("functor", functor),
    #[cfg(feature = "trace")]
    ("traced", traced),
];

fn check(context: &Context, options: &Options) -> Result<String> {
    let source = "#include \"value.h\"\ntypedef struct { int _0; } S;";
    let compiler = context.compiler();
    compiler.check_struct::<(i32,)>(source, "S", options)?;
    Ok("ok".into())
}

/// NVIDIA's assembler gets this negation wrong unless the PTX is mended.
fn existing(context: &Context, options: &Options) -> Result<String> {
    let head = match context.device().dialect() {
        Dialect::OpenCl => {
            "__attribute__((reqd_work_group_size(2, 1, 1))) \
             kernel void test(global const short *from, global int *to)"
        }
        Dialect::Cuda => "__global__ void test(const short *from, int *to)",
    };
    let source = format!("#include \"value.h\"\n{head} {{ *to = (short)-*from + VALUE; }}")
        .replace("*to =", &format!("if ({} == 0) *to =", first_id(context)));
    type Arguments<'a> = (Global<'a, i16>, GlobalMut<'a, i32>);
    let options = options.clone().group(2);
    // SAFETY: in the launches below one work-item writes, and each view has an element.
    let kernel = unsafe { Kernel::<Arguments>::existing_with(context, &source, "test", &options) }?;
    let from = context.buffer_from(&[i16::MIN])?;
    on_each_device(context, |queue, to| {
        kernel.launch(queue, 2, (from.view(), to)).map(drop)
    })
}

fn first_id(context: &Context) -> &'static str {
    match context.device().dialect() {
        Dialect::OpenCl => "get_global_id(0)",
        Dialect::Cuda => "threadIdx.x",
    }
}

fn functor(context: &Context, options: &Options) -> Result<String> {
    let source = "#include \"value.h\"
        DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); *f->_0.ptr = VALUE; }";
    let kernel = load::<(GlobalMut<i32>,)>(context, source, options)?;
    on_each_device(context, |queue, to| {
        kernel.launch(queue, 1, (to,)).map(drop)
    })
}

#[cfg(feature = "trace")]
fn traced(context: &Context, _: &Options) -> Result<String> {
    let kernel =
        Kernel::<GlobalMut<i32>>::trace(context, |to| to.iter_mut().for_each(|mut to| *to += 9))?;
    on_each_device(context, |queue, to| kernel.launch(queue, 1, to).map(drop))
}

/// The number that `launch` writes, which must be the same on every device.
fn on_each_device(
    context: &Context,
    launch: impl Fn(&devcopy::Queue, GlobalMut<'_, i32>) -> Result<()>,
) -> Result<String> {
    let mut results = Vec::new();
    for &device in context.devices() {
        let mut to = context.buffer(1)?;
        launch(&context.queue_builder().on(device).build()?, to.view_mut())?;
        results.extend(to.to_vec()?);
    }
    results.dedup();
    Ok(format!("{results:?}"))
}

fn root() -> PathBuf {
    env::var_os(ROOT).expect("the test names a folder").into()
}

fn options() -> Options {
    let first = Options::new().include(root().join("first"));
    first.include(root().join("second"))
}

/// A context with every OpenCL device of the preferred device's platform.
fn open() -> Result<Context> {
    let preferred = Device::preferred()?;
    let mut devices = Device::all()?;
    devices.retain(|device| match preferred.dialect() {
        Dialect::OpenCl => device.platform() == preferred.platform(),
        Dialect::Cuda => *device == preferred,
    });
    Context::on(&devices)
}

/// The job that takes every step, and prints the number of builds and the result of each.
pub fn take_steps() -> Result<()> {
    let context = open()?;
    for (name, step) in STEPS {
        layer().refuses_a_binary = env::var_os(REFUSES).is_some();
        let before = layer().builds;
        let result = step(&context, &options())?;
        let builds = layer().builds - before;
        println!("step {name} {builds} {result}");
    }
    Ok(())
}

/// The job that fails each driver call of a load in turn, first with an empty cache and then with a
/// full one. The next load must succeed, whatever the failed one has stored.
pub fn fail_each_call() -> Result<()> {
    let load = || {
        let context = Context::new()?;
        existing(&context, &options())
    };
    let expected = load()?;
    for is_cold in [true, false] {
        for after in 0.. {
            if is_cold {
                fs::remove_dir_all(root().join("builds")).expect("the last load has stored");
            }
            layer().arm(Fault::Once, after);
            let outcome = load();
            let Some(call) = layer().disarm() else { break };
            assert!(outcome.is_err() || outcome? == expected, "{call} failed");
            let again = load();
            assert_eq!(again.as_ref().ok(), Some(&expected), "{call}: {again:?}");
            // The load is over once the buffers are made.
            if ["Alloc", "CreateBuffer"]
                .iter()
                .any(|end| call.contains(end))
            {
                println!("{after} calls failed");
                break;
            }
        }
    }
    Ok(())
}

/// What one process has printed, by step.
#[derive(Debug, PartialEq)]
struct Run {
    builds: BTreeMap<String, usize>,
    results: BTreeMap<String, String>,
}

/// A folder with headers and a cache.
struct Project(TempDir);

impl Project {
    fn new() -> Outcome<Self> {
        let project = Self(TempDir::new()?);
        fs::create_dir(project.path("first"))?;
        fs::create_dir(project.path("second"))?;
        project.write("second/value.h", "#define VALUE 1")?;
        Ok(project)
    }

    fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(relative)
    }

    fn write(&self, file: &str, text: &str) -> Outcome {
        Ok(fs::write(self.path(file), text)?)
    }

    fn entries(&self) -> Outcome<Vec<PathBuf>> {
        let files = fs::read_dir(self.path("builds"))?.flatten();
        let paths = files.map(|file| file.path());
        Ok(paths
            .filter(|path| !path.ends_with("written.devcopy"))
            .collect())
    }

    fn job(&self, job: &str, variables: &[(&str, &str)]) -> Outcome<String> {
        let root = self.0.path().to_str().expect("the path is text");
        let own = [(ROOT, root), ("DEVCOPY_CACHE_DIR", root)];
        let printed = run_job(job, &[&own, variables].concat())?;
        assert!(printed.contains("Ok(())"), "{printed}");
        Ok(printed)
    }

    fn run(&self, variables: &[(&str, &str)]) -> Outcome<Run> {
        let mut builds = BTreeMap::new();
        let mut results = BTreeMap::new();
        for line in self.job("cached steps", variables)?.lines() {
            if let ["step", name, count, result] = line.splitn(4, ' ').collect::<Vec<_>>()[..] {
                builds.insert(name.into(), count.parse()?);
                results.insert(name.into(), result.into());
            }
        }
        assert_eq!(builds.len(), STEPS.len());
        Ok(Run { builds, results })
    }
}

impl Run {
    #[track_caller]
    fn assert_value(&self, value: i32) {
        let existing = i32::from(i16::MIN) + value;
        assert_eq!(self.results["existing"], format!("[{existing}]"));
        assert_eq!(self.results["functor"], format!("[{value}]"));
    }

    #[track_caller]
    fn assert_built(&self, steps: &[&str]) {
        assert!(steps.iter().all(|&step| self.builds[step] > 0), "{self:?}");
    }

    /// A step builds once if its code is left to the driver's own cache, and otherwise not at all.
    #[track_caller]
    fn assert_warm(&self, context: &Context) {
        let platform = context.device().platform();
        for (step, &builds) in &self.builds {
            let is_left_to_driver = match step.as_str() {
                "check" => false,
                "existing" if platform.starts_with("Portable Computing Language") => true,
                _ => platform.starts_with("NVIDIA CUDA"),
            };
            assert_eq!(builds, usize::from(is_left_to_driver), "{step}: {self:?}");
        }
    }
}

const WITH_HEADER: &[&str] = &["check", "existing", "functor"];

fn a_second_process_builds_only_what_is_left_to_the_driver(context: &Context) -> Outcome {
    let project = Project::new()?;
    let cold = project.run(&[])?;
    cold.assert_value(1);
    assert!(cold.builds.values().all(|&builds| builds > 0), "{cold:?}");
    let warm = project.run(&[])?;
    warm.assert_warm(context);
    assert_eq!(warm.results, cold.results);
    Ok(())
}

fn an_edited_or_shadowed_header_is_a_miss(context: &Context) -> Outcome {
    let project = Project::new()?;
    project.run(&[])?;
    for (file, value) in [("second/value.h", 2), ("first/value.h", 3)] {
        project.write(file, &format!("#define VALUE {value}"))?;
        let run = project.run(&[])?;
        run.assert_built(WITH_HEADER);
        run.assert_value(value);
    }
    fs::remove_file(project.path("first/value.h"))?;
    let run = project.run(&[])?;
    run.assert_warm(context);
    run.assert_value(2);
    Ok(())
}

fn a_source_that_holds_the_time_is_not_cached(_: &Context) -> Outcome {
    let project = Project::new()?;
    project.write("second/value.h", "#define VALUE (int)sizeof(__TIME__)")?;
    project.run(&[])?;
    let second = project.run(&[])?;
    second.assert_built(WITH_HEADER);
    second.assert_value(9);
    Ok(())
}

fn a_variable_of_the_compiler_is_part_of_the_key(context: &Context) -> Outcome {
    let platform = context.device().platform();
    let variables = [
        ("Portable Computing Language", "POCL_EXTRA_BUILD_FLAGS"),
        ("Oclgrind", "OCLGRIND_BUILD_OPTIONS"),
    ];
    let found = variables.iter().find(|(name, _)| platform.contains(name));
    require(found.is_some(), "a variable that is known to add flags")?;
    let project = Project::new()?;
    project.write("second/value.h", "")?;
    for &(_, variable) in found.iter().copied() {
        for value in [4, 5] {
            let run = project.run(&[(variable, &format!("-DVALUE={value}"))])?;
            run.assert_built(WITH_HEADER);
            run.assert_value(value);
        }
    }
    Ok(())
}

fn damaged_entries_only_mean_builds(context: &Context) -> Outcome {
    let project = Project::new()?;
    let cold = project.run(&[])?;
    for (index, entry) in project.entries()?.iter().enumerate() {
        let mut bytes = fs::read(entry)?;
        let middle = bytes.len() / 2;
        match index % 2 {
            0 => bytes.truncate(middle),
            _ => bytes[middle] ^= 0x80,
        }
        fs::write(entry, bytes)?;
    }
    assert_eq!(project.run(&[])?, cold);
    project.run(&[])?.assert_warm(context);
    Ok(())
}

fn a_binary_that_the_driver_refuses_only_means_a_build(context: &Context) -> Outcome {
    let is_nvidia_opencl = context.device().platform().starts_with("NVIDIA CUDA");
    require(!is_nvidia_opencl, "a driver whose code is cached")?;
    let project = Project::new()?;
    let cold = project.run(&[])?;
    let refused = project.run(&[(REFUSES, "1")])?;
    refused.assert_built(&["existing", "functor"]);
    assert_eq!(refused.results, cold.results);
    Ok(())
}

fn a_cache_that_is_off_or_unusable_only_means_builds(_: &Context) -> Outcome {
    let project = Project::new()?;
    let root = project.0.path().to_str().expect("the path is text");
    let off = project.run(&[("DEVCOPY_CACHE_DIR", ""), ("XDG_CACHE_HOME", root)])?;
    off.assert_value(1);
    assert!(!project.path("devcopy").exists());
    project.write("builds", "a file")?;
    for _ in 0..2 {
        assert_eq!(project.run(&[])?, off);
    }
    Ok(())
}

fn many_processes_start_at_once(context: &Context) -> Outcome {
    let project = Project::new()?;
    let runs = thread::scope(|scope| {
        let threads = [(); 6].map(|()| scope.spawn(|| project.run(&[])));
        threads.map(|thread| thread.join().expect("it returns"))
    });
    for run in runs {
        run?.assert_value(1);
    }
    project.run(&[])?.assert_warm(context);
    Ok(())
}

fn a_hit_keeps_its_source(_: &Context) -> Outcome {
    let project = Project::new()?;
    let kept = |folder| -> Outcome<Vec<_>> {
        let folder = project.path(folder);
        let path = folder.to_str().expect("the path is text");
        project.run(&[("DEVCOPY_KEEP_SOURCES", path)])?;
        let files = fs::read_dir(folder)?.flatten();
        let mut names: Vec<_> = files.map(|file| file.file_name()).collect();
        names.sort();
        Ok(names)
    };
    assert_eq!(kept("cold")?, kept("warm")?);
    Ok(())
}

fn a_failing_call_leaves_no_bad_entry(_: &Context) -> Outcome {
    let printed = Project::new()?.job("cached faults", &[])?;
    assert_eq!(printed.matches("calls failed").count(), 2, "{printed}");
    Ok(())
}

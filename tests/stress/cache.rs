//! The cache on disk, with the real compiler. Each load runs in a process of its own, in which the
//! layer counts the builds.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;
use std::{env, fs, thread};

use devcopy::{
    Compiler, Context, Device, Dialect, Global, GlobalMut, Kernel, Options, Program, Result,
};
use tempfile::TempDir;

use crate::drivers::{reason, run_job};
use crate::harness::{Outcome, Stop, load, require};
use crate::layer::{Fault, layer};
use crate::scratch;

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
    a_cached_program_has_its_log_and_new_variables,
    another_file_of_one_nvrtc_version_is_a_miss,
];

/// The folder that holds the headers.
const ROOT: &str = "DEVCOPY_TEST_ROOT";

/// If this variable is set, a job takes only the steps of [`WITH_HEADER`].
const ONLY_WITH_HEADER: &str = "DEVCOPY_TEST_ONLY_WITH_HEADER";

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
    // On OpenCL, only builds that fail can show what is in this union.
    let source = "#include \"value.h\"\ntypedef struct { short _0; union { int _1, more; }; } S;";
    compiler.check_struct::<(i16, i32)>(source, "S", options)?;
    Ok("ok".into())
}

type Negate<'a> = (Global<'a, i16>, GlobalMut<'a, i32>);

/// NVIDIA's assembler gets this negation wrong unless the PTX is mended. NVIDIA's OpenCL builds a
/// source twice to describe it if a kernel has no parameters.
fn load_existing(context: &Context, options: &Options) -> Result<Kernel<Negate<'static>>> {
    let kernels = match context.device().dialect() {
        Dialect::OpenCl => {
            "kernel void idle(void) {}
            __attribute__((reqd_work_group_size(2, 1, 1)))
            kernel void test(global const short *from, global int *to) {
                if (get_global_id(0) == 1) *to = (short)-*from + VALUE;
            }"
        }
        Dialect::Cuda => {
            "__global__ void test(const short *from, int *to) {
                if (threadIdx.x == 1) *to = (short)-*from + VALUE;
            }"
        }
    };
    let source = format!("#include \"value.h\"\n{kernels}");
    // SAFETY: in each launch one work-item writes, and each view has an element.
    unsafe { Kernel::existing_with(context, &source, "test", &options.clone().separate()) }
}

fn run_existing(context: &Context, kernel: &Kernel<Negate<'static>>) -> Result<String> {
    let from = context.buffer_from(&[i16::MIN])?;
    on_each_device(context, |queue, to| {
        kernel.launch(queue, 2, (from.view(), to)).map(drop)
    })
}

fn existing(context: &Context, options: &Options) -> Result<String> {
    run_existing(context, &load_existing(context, options)?)
}

fn functor(context: &Context, options: &Options) -> Result<String> {
    let source = "#include \"value.h\"
        #if defined(__OPENCL_VERSION__)
        __constant int table[] = {VALUE, 7, 3};
        #else
        __constant__ int table[] = {VALUE, 7, 3};
        #endif
        DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); *f->_0.ptr = table[*f->_0.ptr]; }";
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
    let takes_all = env::var_os(ONLY_WITH_HEADER).is_none();
    for (name, step) in STEPS {
        if !takes_all && !WITH_HEADER.contains(name) {
            continue;
        }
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
    let context = Context::new()?;
    let expected = existing(&context, &options())?;
    for is_cold in [true, false] {
        for after in 0.. {
            if is_cold {
                fs::remove_dir_all(root().join("builds")).expect("the last load has stored");
            }
            layer().arm(Fault::Once, after);
            let outcome = load_existing(&context, &options());
            let Some(call) = layer().disarm() else {
                assert!(after > 0, "the layer saw no call");
                break;
            };
            drop(outcome);
            let again = existing(&context, &options());
            assert_eq!(again.as_ref().ok(), Some(&expected), "{call}: {again:?}");
        }
    }
    Ok(())
}

/// The job that prints what a user sees of a program with a warning and, where the driver keeps
/// them, a variable. It prints the number of builds first.
pub fn use_a_program() -> Result<()> {
    let context = Context::new()?;
    let device = context.device();
    let has_variables = device.platform().starts_with("Intel(R) OpenCL");
    let (source, flag) = match device.dialect() {
        Dialect::Cuda => (
            "__device__ int count = 5; __global__ void next(int *to) { *to = ++count; }",
            "",
        ),
        Dialect::OpenCl if has_variables => (
            "global int count = 5; kernel void next(global int *to) { *to = ++count; }",
            "-cl-std=CL2.0",
        ),
        Dialect::OpenCl => (
            "kernel void next(global int *to) { *to += 6 - 5 * !!*to; }",
            "",
        ),
    };
    let source = format!("#define TWICE 1\n#define TWICE 2\n{source}");
    let options = Options::new().flag(Dialect::OpenCl, flag).separate();
    let before = layer().builds;
    let program = Program::with_options(&context, &source, &options)?;
    let builds = layer().builds - before;
    println!("{builds}\n{:?} {:?}", program.kernel_names(), program.log());

    let queue = context.queue()?;
    for program in [program, Program::with_options(&context, &source, &options)?] {
        let next = program.kernel::<(GlobalMut<i32>,)>("next")?;
        let mut to = context.buffer(1)?;
        for _ in 0..2 {
            // SAFETY: the one work-item has an element.
            unsafe { next.launch(&queue, 1, (to.view_mut(),)) }?;
        }
        assert_eq!(to.to_vec()?, [7]);
        println!("{:?}", next.attributes());
    }
    Ok(())
}

/// The job that checks a kernel with NVRTC alone, and prints the number of builds.
pub fn check_with_nvrtc() -> Result<()> {
    let compiler = Compiler::cuda(80)?;
    let before = layer().builds;
    let source = "template <class T> __global__ void set(T *to) { *to = 1; }";
    compiler.check_kernel::<(GlobalMut<i32>,)>(source, "set<int>", &Options::new())?;
    println!("{}", layer().builds - before);
    Ok(())
}

/// What one process has printed, by step.
#[derive(Debug, PartialEq)]
struct Run {
    builds: BTreeMap<String, usize>,
    results: BTreeMap<String, String>,
}

/// A folder with a cache, and the headers that its jobs read.
struct Project {
    folder: TempDir,
    headers: PathBuf,
}

impl Project {
    /// A project with an empty cache, and with headers in its own folder.
    fn new() -> Outcome<Self> {
        let folder = TempDir::new()?;
        let headers = folder.path().to_owned();
        write_headers(&headers)?;
        Ok(Self { folder, headers })
    }

    /// A project whose cache is a copy of what one cold run has stored, and that run. Several tests
    /// share the run and its headers. The run has kept its sources in the scratch folder `kept`.
    fn filled() -> Outcome<(Self, &'static Run)> {
        static COLD: OnceLock<Result<Run, String>> = OnceLock::new();
        let project = Self {
            folder: TempDir::new()?,
            headers: scratch("cold"),
        };
        let run_cold = || {
            write_headers(&project.headers)?;
            project.run(&[
                ("DEVCOPY_CACHE_DIR", text(&project.headers)),
                ("DEVCOPY_KEEP_SOURCES", text(&scratch("kept"))),
            ])
        };
        let cold = COLD.get_or_init(|| run_cold().map_err(reason));
        let cold = cold.as_ref().map_err(|why| Stop::Failed(why.clone()))?;
        let builds = project.path("builds");
        fs::DirBuilder::new().mode(0o700).create(&builds)?;
        for file in fs::read_dir(project.headers.join("builds"))? {
            let file = file?;
            fs::copy(file.path(), builds.join(file.file_name()))?;
        }
        Ok((project, cold))
    }

    fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(relative)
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
        let cache = text(self.folder.path());
        let own = [(ROOT, text(&self.headers)), ("DEVCOPY_CACHE_DIR", cache)];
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
        let takes_all = variables.iter().all(|&(name, _)| name != ONLY_WITH_HEADER);
        assert_eq!(
            builds.len(),
            if takes_all {
                STEPS.len()
            } else {
                WITH_HEADER.len()
            }
        );
        Ok(Run { builds, results })
    }

    /// Takes only the steps that read the header.
    fn run_with_header(&self, variables: &[(&str, &str)]) -> Outcome<Run> {
        self.run(&[variables, &[(ONLY_WITH_HEADER, "1")]].concat())
    }
}

fn write_headers(folder: &Path) -> Outcome {
    fs::create_dir_all(folder.join("first"))?;
    fs::create_dir(folder.join("second"))?;
    Ok(fs::write(folder.join("second/value.h"), "#define VALUE 1")?)
}

fn text(path: &Path) -> &str {
    path.to_str().expect("the path is text")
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

    #[track_caller]
    fn assert_warm(&self, context: &Context) {
        for (step, &builds) in &self.builds {
            assert_eq!(builds, builds_when_warm(context, step), "{step}: {self:?}");
        }
    }
}

/// A step builds once if its code is left to the driver's own cache, and otherwise not at all.
fn builds_when_warm(context: &Context, step: &str) -> usize {
    let platform = context.device().platform();
    usize::from(match step {
        "check" => false,
        "existing" if platform.starts_with("Portable Computing Language") => true,
        _ => platform.starts_with("NVIDIA CUDA"),
    })
}

const WITH_HEADER: &[&str] = &["check", "existing", "functor"];

fn a_second_process_builds_only_what_is_left_to_the_driver(context: &Context) -> Outcome {
    let (project, cold) = Project::filled()?;
    cold.assert_value(1);
    assert!(cold.builds.values().all(|&builds| builds > 0), "{cold:?}");
    let warm = project.run(&[])?;
    warm.assert_warm(context);
    assert_eq!(warm.results, cold.results);
    Ok(())
}

fn an_edited_or_shadowed_header_is_a_miss(context: &Context) -> Outcome {
    let project = Project::new()?;
    project.run_with_header(&[])?;
    for (file, value) in [("second/value.h", 2), ("first/value.h", 3)] {
        project.write(file, &format!("#define VALUE {value}"))?;
        let run = project.run_with_header(&[])?;
        run.assert_built(WITH_HEADER);
        run.assert_value(value);
    }
    fs::remove_file(project.path("first/value.h"))?;
    let run = project.run_with_header(&[])?;
    run.assert_warm(context);
    run.assert_value(2);
    Ok(())
}

fn a_source_that_holds_the_time_is_not_cached(_: &Context) -> Outcome {
    let project = Project::new()?;
    project.write("second/value.h", "#define VALUE (int)sizeof(__TIME__)")?;
    project.run_with_header(&[])?;
    let second = project.run_with_header(&[])?;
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
            let run = project.run_with_header(&[(variable, &format!("-DVALUE={value}"))])?;
            run.assert_built(WITH_HEADER);
            run.assert_value(value);
        }
    }
    Ok(())
}

fn damaged_entries_only_mean_builds(context: &Context) -> Outcome {
    let (project, cold) = Project::filled()?;
    for (index, entry) in project.entries()?.iter().enumerate() {
        let mut bytes = fs::read(entry)?;
        let middle = bytes.len() / 2;
        match index % 2 {
            0 => bytes.truncate(middle),
            _ => bytes[middle] ^= 0x80,
        }
        fs::write(entry, bytes)?;
    }
    assert_eq!(project.run(&[])?, *cold);
    project.run(&[])?.assert_warm(context);
    Ok(())
}

fn a_binary_that_the_driver_refuses_only_means_a_build(context: &Context) -> Outcome {
    let is_nvidia_opencl = context.device().platform().starts_with("NVIDIA CUDA");
    require(!is_nvidia_opencl, "a driver whose code is cached")?;
    let (project, cold) = Project::filled()?;
    let refused = project.run(&[(REFUSES, "1")])?;
    refused.assert_built(&["existing", "functor"]);
    assert_eq!(refused.results, cold.results);
    Ok(())
}

fn a_cache_that_is_off_or_unusable_only_means_builds(_: &Context) -> Outcome {
    let project = Project::new()?;
    let root = text(project.folder.path());
    let off = project.run_with_header(&[("DEVCOPY_CACHE_DIR", ""), ("XDG_CACHE_HOME", root)])?;
    off.assert_value(1);
    assert!(!project.path("devcopy").exists());
    project.write("builds", "a file")?;
    for _ in 0..2 {
        assert_eq!(project.run_with_header(&[])?, off);
    }
    Ok(())
}

fn many_processes_start_at_once(context: &Context) -> Outcome {
    let project = Project::new()?;
    // Processes race only while each has a core.
    let count = thread::available_parallelism()?.get().clamp(3, 6);
    let runs: Vec<_> = thread::scope(|scope| {
        let threads = Vec::from_iter((0..count).map(|_| scope.spawn(|| project.run(&[]))));
        let join = |thread: thread::ScopedJoinHandle<_>| thread.join().expect("it returns");
        threads.into_iter().map(join).collect()
    });
    for run in runs {
        run?.assert_value(1);
    }
    project.run(&[])?.assert_warm(context);
    Ok(())
}

fn a_hit_keeps_its_source(_: &Context) -> Outcome {
    let (project, _) = Project::filled()?;
    let warm = project.path("kept");
    project.run(&[("DEVCOPY_KEEP_SOURCES", text(&warm))])?;
    let names = |folder| -> Outcome<BTreeSet<_>> {
        let files = fs::read_dir(folder)?.flatten();
        Ok(files.map(|file| file.file_name()).collect())
    };
    assert_eq!(names(scratch("kept"))?, names(warm)?);
    Ok(())
}

fn a_failing_call_leaves_no_bad_entry(_: &Context) -> Outcome {
    Project::new()?.job("cached faults", &[]).map(drop)
}

/// The number on the first line of `printed`, and the other lines.
fn split_builds(printed: &str) -> Outcome<(usize, String)> {
    let (builds, rest) = printed.split_once('\n').expect("there are several lines");
    Ok((builds.parse()?, rest.into()))
}

fn a_cached_program_has_its_log_and_new_variables(context: &Context) -> Outcome {
    let project = Project::new()?;
    let (cold_builds, cold) = split_builds(&project.job("cached program", &[])?)?;
    let (warm_builds, warm) = split_builds(&project.job("cached program", &[])?)?;
    assert_eq!(warm, cold);
    assert!(cold_builds > 0);
    assert_eq!(warm_builds, builds_when_warm(context, "existing"));
    let must_warn = context.device().dialect() == Dialect::Cuda;
    assert!(!must_warn || cold.contains("TWICE"), "{cold}");
    Ok(())
}

fn another_file_of_one_nvrtc_version_is_a_miss(_: &Context) -> Outcome {
    require(Compiler::cuda(80).is_ok(), "NVRTC")?;
    let project = Project::new()?;
    let maps = fs::read_to_string("/proc/self/maps")?;
    let copy = |start| -> Outcome<PathBuf> {
        let line = maps.lines().find(|line| line.contains(start));
        let line = line.expect("NVRTC is loaded");
        let path = Path::new(&line[line.find('/').expect("a path")..]);
        let copy = project.path(path.file_name().expect("a file"));
        fs::copy(path, &copy)?;
        Ok(copy)
    };
    copy("/libnvrtc-builtins.so")?;
    let library = copy("/libnvrtc.so")?;
    let others = env::var("LD_LIBRARY_PATH").unwrap_or_default();
    let path = format!("{}:{others}", project.folder.path().display());
    let is_built = || -> Outcome<bool> {
        let printed = project.job("cached NVRTC", &[("LD_LIBRARY_PATH", &path)])?;
        Ok(split_builds(&printed)?.0 > 0)
    };
    assert_eq!([is_built()?, is_built()?], [true, false]);
    fs::File::open(library)?.set_modified(UNIX_EPOCH)?;
    assert_eq!([is_built()?, is_built()?], [true, false]);
    Ok(())
}

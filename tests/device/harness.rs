//! Runs each test in a context of its own, and lets it say that it cannot run.

use std::process::{Command, ExitCode};
use std::sync::RwLock;

use devcopy::{Context, Device, DeviceCopy, Error, Kernel, Options};
use libtest_mimic::{Arguments, Completion, Failed, Trial};

/// Why a test ended early.
pub enum Stop {
    Skipped(String),
    Failed(String),
}

impl<E: std::error::Error> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

pub type Outcome<T = ()> = Result<T, Stop>;

pub struct Test {
    pub name: &'static str,
    pub run: fn(&Context) -> Outcome,
    /// Whether no other test may run beside it.
    pub alone: bool,
}

inventory::collect!(Test);

/// Registers functions as tests. A function that is left out is dead code, which CI refuses.
///
/// A test that is listed after `alone:` runs while no other test does.
macro_rules! tests {
    (@ $alone:literal $($test:ident)*) => {$(
        inventory::submit!($crate::harness::Test {
            name: concat!(module_path!(), "::", stringify!($test)),
            run: $test,
            alone: $alone,
        });
    )*};
    (alone: $($test:ident),* $(,)?) => { tests!(@ true $($test)*); };
    ($($test:ident),* $(,)?) => { tests!(@ false $($test)*); };
}

/// Names the folder for the suite's cache on disk, so that a second run finds the cache warm. If it
/// is empty, the cache is off.
pub const CACHE: &str = "DEVCOPY_TEST_CACHE";

/// Keeps this process and its children away from the user's own cache. Unless [`CACHE`] is set,
/// they get a new folder, which lives as long as the result.
///
/// # Safety
///
/// The process has no other thread.
unsafe fn use_own_cache() -> tempfile::TempDir {
    let new = tempfile::tempdir().expect("a temporary folder can be made");
    let folder = std::env::var_os(CACHE).unwrap_or_else(|| new.path().into());
    for variable in [CACHE, "DEVCOPY_CACHE_DIR"] {
        // SAFETY: no other thread can read the environment.
        unsafe { std::env::set_var(variable, &folder) };
    }
    new
}

/// Must be the first thing that `main` does.
pub fn run() -> ExitCode {
    // SAFETY: no driver has been started, and no test.
    let _cache = unsafe { use_own_cache() };
    let arguments = Arguments::from_args();
    let device = Device::preferred();
    match &device {
        _ if arguments.list => {}
        Ok(device) => println!("device: {device} [{}]", device.platform()),
        Err(error) => {
            eprintln!("the device suite cannot run: {error}");
            return ExitCode::FAILURE;
        }
    }
    let trial = |test: &'static Test| {
        let device = device.clone();
        let (_crate, name) = test.name.split_once("::").unwrap_or(("", test.name));
        Trial::ignorable_test(name, move || run_one(test, device?))
    };
    let mut trials: Vec<_> = inventory::iter::<Test>.into_iter().map(trial).collect();
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn run_one(test: &Test, device: Device) -> Result<Completion, Failed> {
    static RUNNING: RwLock<()> = RwLock::new(());
    let _alone = test.alone.then(|| RUNNING.write());
    let _beside_others = (!test.alone).then(|| RUNNING.read());
    match (test.run)(&Context::on(&[device])?) {
        Ok(()) => Ok(Completion::Completed),
        Err(Stop::Skipped(reason)) => Ok(Completion::ignored_with(reason)),
        Err(Stop::Failed(reason)) => Err(reason.into()),
    }
}

/// Skips the test unless the device has `what`.
pub fn require(present: bool, what: &str) -> Outcome {
    if present {
        Ok(())
    } else {
        Err(Stop::Skipped(format!("needs {what}")))
    }
}

/// Oclgrind is a thousand times slower than a CPU, and runs work only when it is waited for.
pub fn is_simulator(context: &Context) -> bool {
    context.device().platform().contains("Oclgrind")
}

/// Whether `DEVCOPY_CHECK_CUDA` is on, by the same rule as in the library.
pub fn is_cuda_checked() -> bool {
    std::env::var_os("DEVCOPY_CHECK_CUDA").is_some_and(|value| !value.is_empty() && value != "0")
}

/// Runs `body` in a process of its own, for a test that leaves the driver unusable or measures the
/// process.
///
/// `name` is the end of the calling test's name.
pub fn in_own_process(name: &str, body: impl FnOnce() -> Outcome) -> Outcome {
    output_of_own_process(name, body).map(drop)
}

/// Runs `body` as [`in_own_process`] does. The parent gets all that the child has printed, and the
/// child gets `None`.
pub fn output_of_own_process(
    name: &str,
    body: impl FnOnce() -> Outcome,
) -> Outcome<Option<String>> {
    if std::env::var_os("DEVCOPY_TEST_CHILD").is_some() {
        return body().map(|()| None);
    }
    let output = Command::new(std::env::current_exe()?)
        .env("DEVCOPY_TEST_CHILD", "1")
        .arg(name)
        .output()?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() && printed.contains(" 1 passed") {
        Ok(Some(printed))
    } else {
        Err(Stop::Failed(printed))
    }
}

/// Loads the kernel `test`.
pub fn load<F: DeviceCopy>(
    context: &Context,
    source: &str,
    options: &Options,
) -> Result<Kernel<F>, Error> {
    // SAFETY: each of the suite's kernels stays in bounds and is free of races for the launches
    // that its test makes, and none leaves its test.
    unsafe { Kernel::functor_with(context, source, "test", options) }
}

/// Two forms of `options`: one that passes the functor by value if it fits, and one that stages it.
pub fn both_transports(options: Options) -> [Options; 2] {
    [options.clone(), options.staged()]
}

/// Asserts that `result` is an error whose message has all of `words`, and returns the error.
#[track_caller]
pub fn refused<T>(result: Result<T, Error>, words: &[&str]) -> Error {
    let Err(error) = result else {
        panic!("expected an error that says {words:?}")
    };
    let message = error.to_string();
    assert!(
        words.iter().all(|word| message.contains(word)),
        "expected {words:?} in: {message}"
    );
    error
}

/// Skips the test unless the device has doubles.
pub fn require_doubles(context: &Context) -> Outcome {
    require(context.device().has_doubles(), "doubles")
}

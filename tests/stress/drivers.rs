//! Drivers that are old, incomplete or broken from the start. A process finds its drivers once, so
//! each case is a process of its own.

use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs, thread};

use devcopy::{Context, Dialect, GlobalMut, Options, Result, Transport};

use crate::harness::{Outcome, Stop, load, require};
use crate::layer::{AMD_OPTIONS, Fault, OLD_CUDA, layer};
use crate::linker::MISSING;
use crate::{cache, programs, within_a_minute};

tests![
    each_call_fails_while_devices_are_found,
    a_missing_function_is_named,
    amd_s_code_for_a_bad_option_is_a_failed_build,
    an_old_cuda_driver_runs_everything_within_its_limit,
    checked_mode_allocates_exact_sizes,
    without_nvrtc_only_compiling_fails,
];

/// The variable that names a job, which the process then does in place of running the tests.
pub const JOB: &str = "DEVCOPY_TEST_JOB";

/// Does `job`, and prints its outcome. A number as a job makes the driver call after that many
/// fail.
pub fn work(job: &str) {
    let outcome = within_a_minute(|| match job {
        "everything" => Context::new().and_then(|context| {
            programs::ALL
                .iter()
                .try_for_each(|program| program(&context))
        }),
        "transfers" => Context::new().and_then(|context| programs::transfers(&context)),
        "cached steps" => cache::take_steps(),
        "cached program" => cache::use_a_program(),
        "cached NVRTC" => cache::check_with_nvrtc(),
        "cached faults" => cache::fail_each_call(),
        "spare bytes" => Context::new().and_then(|context| print_spare_bytes(&context)),
        "limit" => Context::new().and_then(|context| eight_kib_are_staged(&context)),
        after => {
            layer().arm(Fault::Once, after.parse().expect("a number of calls"));
            let device = devcopy::Device::preferred();
            let has_failed = layer().disarm().is_some();
            println!("{}", if has_failed { "reached" } else { "done" });
            device.and_then(|device| programs::transfers(&Context::on(&[device])?))
        }
    });
    println!("{outcome:?}");
    let layer = layer();
    assert_eq!((layer.references(), &layer.misuses), (vec![], &vec![]));
}

/// Runs `job` in a new process with these environment variables, and returns all that it prints.
pub fn run_job(job: &str, variables: &[(&str, &str)]) -> Outcome<String> {
    let output = Command::new(env::current_exe()?)
        .env(JOB, job)
        .envs(variables.iter().copied())
        .output()?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        Ok(printed)
    } else {
        Err(Stop::Failed(format!("{job}: {printed}")))
    }
}

/// Why a job has failed, in a form that several tests can share.
pub fn reason((Stop::Failed(why) | Stop::Skipped(why)): Stop) -> String {
    why
}

#[track_caller]
fn assert_prints(printed: &str, words: &[&str]) {
    assert!(
        words.iter().all(|word| printed.contains(word)),
        "expected {words:?} in: {printed}"
    );
}

fn each_call_fails_while_devices_are_found(_: &Context) -> Outcome {
    // A process spends most of its time waiting for the driver to start.
    let at_once = thread::available_parallelism()?.get().max(8);
    for first in (0..).step_by(at_once) {
        let all: Outcome<Vec<_>> = thread::scope(|scope| {
            let jobs = (first..first + at_once)
                .map(|after| scope.spawn(move || run_job(&after.to_string(), &[])));
            jobs.collect::<Vec<_>>()
                .into_iter()
                .map(|job| job.join().expect("it returns"))
                .collect()
        });
        let all = all?;
        assert!(
            first > 0 || all[0].contains("reached"),
            "the layer saw no call"
        );
        if all.iter().any(|printed| printed.contains("done")) {
            break;
        }
    }
    Ok(())
}

fn amd_s_code_for_a_bad_option_is_a_failed_build(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::OpenCl, "OpenCL")?;
    assert_prints(
        &run_job("limit", &[(AMD_OPTIONS, "1")])?,
        &["does not build", "invalid options", "-cl-std"],
    );
    Ok(())
}

fn a_missing_function_is_named(context: &Context) -> Outcome {
    let needed = match context.device().dialect() {
        Dialect::OpenCl => ["clEnqueueMarkerWithWaitList", "clCreateKernel"],
        Dialect::Cuda => ["cuStreamWaitEvent", "cuLaunchKernel"],
    };
    for name in needed {
        assert_prints(
            &run_job("everything", &[(MISSING, name)])?,
            &["too old", name],
        );
    }
    Ok(())
}

/// Prints how many bytes more the driver was asked for than a buffer needs.
fn print_spare_bytes(context: &Context) -> Result<()> {
    // A smaller buffer might be part of a slab.
    let len = (2 << 20) + 4;
    let before = layer().bytes;
    let _buffer = context.buffer_from(&vec![1_u8; len])?;
    println!("spare: {}.", layer().bytes - before - len);
    Ok(())
}

fn checked_mode_allocates_exact_sizes(context: &Context) -> Outcome {
    // Buffer objects always have their exact sizes.
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let is_exact = |value| -> Outcome<_> {
        Ok(run_job("spare bytes", &[("DEVCOPY_CHECKED", value)])?.contains("spare: 0."))
    };
    assert_eq!([is_exact("0")?, is_exact("1")?], [false, true]);
    Ok(())
}

fn eight_kib_are_staged(context: &Context) -> Result<()> {
    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); *f->_0.ptr = f->_1[2047]; }";
    let kernel = load::<(GlobalMut<u32>, [u32; 2048])>(context, source, &Options::new())?;
    let mut out = context.buffer(1)?;
    kernel.launch(&context.queue()?, 1, (out.view_mut(), [7; 2048]))?;
    let seen = (
        context.device().max_parameter_bytes(),
        kernel.transport(),
        out.to_vec()?,
    );
    assert_eq!(seen, (4096, Transport::Staged, vec![7]));
    Ok(())
}

fn an_old_cuda_driver_runs_everything_within_its_limit(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::Cuda, "CUDA")?;
    let newer_functions = "cuGraphInstantiateWithFlags cuFuncGetParamInfo cuFuncGetName \
                           cuModuleGetFunctionCount cuModuleEnumerate";
    // An old driver accepts only an old NVRTC. So the NVRTC libraries that this process has loaded
    // are linked under the file names of an old release.
    context
        .compiler()
        .check_struct::<(i32,)>("struct S { int _0; };", "S", &Options::new())?;
    let folder = tempfile::tempdir()?;
    let maps = fs::read_to_string("/proc/self/maps")?;
    for (real, old) in [
        ("/libnvrtc.so", "libnvrtc.so.11.2"),
        ("/libnvrtc-builtins.so", "libnvrtc-builtins.so.11.8"),
    ] {
        let line = maps
            .lines()
            .find(|line| line.contains(real))
            .expect("NVRTC is loaded");
        symlink(
            &line[line.find('/').expect("a path")..],
            folder.path().join(old),
        )?;
    }
    let path = format!(
        "{}:{}",
        folder.path().display(),
        env::var("LD_LIBRARY_PATH").unwrap_or_default()
    );
    for job in ["everything", "limit"] {
        let variables = [
            (OLD_CUDA, "1"),
            (MISSING, newer_functions),
            ("LD_LIBRARY_PATH", &path),
        ];
        assert_prints(&run_job(job, &variables)?, &["Ok(())"]);
    }
    Ok(())
}

fn without_nvrtc_only_compiling_fails(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::Cuda, "CUDA")?;
    let variables = [(MISSING, "nvrtc"), ("DEVCOPY_DEVICE", "cuda")];
    assert_prints(&run_job("transfers", &variables)?, &["Ok(())"]);
    assert_prints(
        &run_job("everything", &variables)?,
        &["needs NVRTC", "nvidia-cuda-nvrtc"],
    );
    Ok(())
}

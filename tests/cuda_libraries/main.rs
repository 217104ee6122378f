//! How the CUDA driver and NVRTC are found and chosen, with stand-ins for both that `cc` builds.
//!
//! A process finds its libraries once, so each case runs [`report`] in a process of its own. Most
//! cases use the compute capability 71, which no real NVRTC knows, so that one on this machine
//! cannot win.

#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use devcopy::{Context, Device, Dialect, Kernel, Options};
use tempfile::TempDir;

/// Prints what a user would see of each card, and which libraries are loaded.
#[test]
#[ignore = "the other tests run it"]
fn report() -> devcopy::Result<()> {
    println!("the best is {}", Device::named("cuda")?);
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    maps.lines()
        .filter(|line| line.contains("libnvrtc"))
        .for_each(|line| println!("{line} is loaded"));

    let flags = env::var("FLAGS").unwrap_or_default();
    let options = flags
        .split_whitespace()
        .fold(Options::new(), |options, flag| {
            options.flag(Dialect::Cuda, flag)
        });
    for device in (0..).map_while(|index| Device::named(&format!("cuda:{index}")).ok()) {
        println!(
            "{} takes {} bytes",
            device.name(),
            device.max_parameter_bytes()
        );
        let context = Context::on(&[device])?;
        // SAFETY: the kernel is never launched.
        let functor = unsafe { Kernel::<(u32,)>::functor_with(&context, "", "test", &options) };
        println!("functor: {}", functor.err().unwrap());
        // SAFETY: the kernel is never launched.
        let existing = unsafe { Kernel::<(u32,)>::existing(&context, "", "test") };
        println!("existing: {}", existing.err().unwrap());
    }
    Ok(())
}

/// A folder of stand-ins. The driver lies in `driver`, which is always on the library path.
struct Machine(TempDir);

impl Machine {
    fn new(driver: u32, cards: &str) -> Self {
        let machine = Self(TempDir::new().unwrap());
        machine.build(
            "driver.c",
            "driver/libcuda.so.1",
            &format!("-DVERSION={driver} -DCARDS={cards}"),
        );
        machine
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn build(&self, source: &str, library: &str, flags: &str) {
        let library = self.path(library);
        fs::create_dir_all(library.parent().unwrap()).unwrap();
        let mut cc = Command::new("cc");
        cc.arg(
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("tests/cuda_libraries")
                .join(source),
        );
        cc.args(["-shared", "-fPIC", "-ldl", "-o"])
            .arg(library)
            .args(flags.split(' '));
        assert!(cc.status().unwrap().success());
    }

    fn install_nvrtc(&self, folder: &str, major: u32, minor: u32, architectures: &str) {
        let flags = format!("-DMAJOR={major} -DMINOR={minor} -DARCHITECTURES={architectures}");
        let name = if major == 11 {
            "libnvrtc.so.11.2".into()
        } else {
            format!("libnvrtc.so.{major}")
        };
        for name in [name, format!("libnvrtc-builtins.so.{major}.{minor}")] {
            self.build(
                "nvrtc.c",
                &format!("{folder}/{name}"),
                &format!("{flags} -Wl,-soname,{name}"),
            );
        }
    }

    /// Runs [`report`] in this folder with only these variables, in which `~` stands for this
    /// folder.
    fn report(&self, library_path: &str, variables: &[(&str, &str)]) -> String {
        let root = self.0.path().to_str().unwrap();
        let mut child = Command::new(env::current_exe().unwrap());
        child
            .args(["--exact", "report", "--ignored", "--nocapture"])
            .current_dir(root)
            .env_clear();
        child.env(
            "LD_LIBRARY_PATH",
            format!("~/driver{library_path}").replace('~', root),
        );
        child.envs(
            variables
                .iter()
                .map(|(name, value)| (name, value.replace('~', root))),
        );
        let output = child.output().unwrap();
        let said =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).replace(root, "~");
        assert!(output.status.success(), "{said}");
        said
    }
}

#[track_caller]
fn assert_says(said: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(said.contains(phrase), "expected `{phrase}` in: {said}");
    }
}

#[test]
fn the_library_path_wins_and_nothing_else_is_loaded() {
    let machine = Machine::new(12_040, "71");
    machine.install_nvrtc("too_new", 13, 0, "71");
    machine.install_nvrtc("own", 11, 8, "71");
    machine.install_nvrtc("toolkit/lib64", 12, 4, "71");
    let said = machine.report(":~/too_new:~/own", &[("CUDA_HOME", "~/toolkit")]);
    assert_says(
        &said,
        &[
            "compiled by 11.8 with -arch=sm_71",
            "~/own/libnvrtc.so.11.2 is loaded",
        ],
    );
    assert!(
        !said.contains("too_new") && !said.contains("toolkit"),
        "{said}"
    );
}

#[test]
fn each_card_gets_an_nvrtc_that_knows_it_and_the_limit_of_that_nvrtc() {
    let machine = Machine::new(13_000, "71,91");
    machine.install_nvrtc("own", 13, 0, "91");
    machine.install_nvrtc(
        "venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib",
        12,
        0,
        "71",
    );
    let said = machine.report(":~/own", &[("VIRTUAL_ENV", "~/venv")]);
    assert_says(
        &said,
        &[
            "Card 0 takes 4096 bytes",
            "compiled by 12.0 with -arch=sm_71",
        ],
    );
    assert_says(
        &said,
        &[
            "Card 1 takes 32764 bytes",
            "compiled by 13.0 with -arch=sm_91",
        ],
    );
}

#[test]
fn large_parameters_need_a_new_driver_too() {
    let machine = Machine::new(12_000, "71");
    machine.install_nvrtc("own", 12, 9, "71");
    assert_says(
        &machine.report(":~/own", &[]),
        &["takes 4096 bytes", "compiled by 12.9"],
    );
}

#[test]
fn a_card_that_no_nvrtc_knows_gets_ptx() {
    let machine = Machine::new(12_040, "71");
    machine.install_nvrtc("own", 12, 4, "60,70,75");
    assert_says(
        &machine.report(":~/own", &[]),
        &["compiled by 12.4 with -arch=compute_70"],
    );
}

#[test]
fn a_card_without_a_compiler_is_not_the_best() {
    let machine = Machine::new(13_000, "30,91");
    machine.install_nvrtc("own", 13, 0, "91");
    assert_says(
        &machine.report(":~/own", &[]),
        &["the best is cuda:1", "13.0 is too new for the card"],
    );
}

#[test]
fn a_refusal_gives_the_flaw_of_each_nvrtc_and_what_to_install() {
    let machine = Machine::new(11_040, "71");
    machine.install_nvrtc("a", 12, 4, "71");
    machine.install_nvrtc("b", 11, 6, "71");
    machine.install_nvrtc("c", 11, 8, "70");
    machine.install_nvrtc("d", 11, 9, "71");
    fs::remove_file(machine.path("d/libnvrtc-builtins.so.11.9")).unwrap();
    fs::write(machine.path("d/libnvrtc.so.13"), "no library").unwrap();
    let said = machine.report(":~/a:~/b:~/c:~/d", &[]);
    let (functor, existing) = said.split_once("existing:").unwrap();
    for error in [functor, existing] {
        let phrases = [
            "Card 0 needs NVRTC 11.7 or later that builds for sm_71 and suits a driver for CUDA 11.4",
            "~/a/libnvrtc.so.12: NVRTC 12.4 is too new for the driver",
            "~/b/libnvrtc.so.11.2: NVRTC 11.6 is too old",
            "~/c/libnvrtc.so.11.2: NVRTC 11.8 does not know the card, and writes PTX that is too new",
            "~/d/libnvrtc.so.11.2 does not work: libnvrtc-builtins.so.11.9 is missing",
            "~/d/libnvrtc.so.13 does not work",
            "pip install nvidia-cuda-nvrtc-cu11",
        ];
        assert_says(error, &phrases);
        assert_eq!(error.matches("NVRTC 11.6").count(), 1, "{error}");
    }
}

#[test]
fn nothing_is_loaded_from_the_working_directory() {
    let machine = Machine::new(12_040, "71");
    machine.install_nvrtc(".", 12, 4, "71");
    machine.install_nvrtc("lib", 12, 4, "71");
    let said = machine.report("::.", &[("CUDA_HOME", "."), ("CUDA_PATH", "")]);
    assert!(
        !said.contains("~/libnvrtc") && !said.contains("~/lib/"),
        "{said}"
    );
    assert_says(
        &machine.report("", &[("CUDA_HOME", "~")]),
        &["~/lib/libnvrtc.so.12 is loaded"],
    );
}

#[test]
fn the_standard_is_cpp17_unless_the_user_names_another() {
    let machine = Machine::new(11_080, "71");
    machine.install_nvrtc("own", 11, 8, "71");
    assert_says(
        &machine.report(":~/own", &[]),
        &["-default-device -std=c++17."],
    );
    for flag in ["-std=c++14", "--std=c++14"] {
        assert_says(
            &machine.report(":~/own", &[("FLAGS", flag)]),
            &[&format!("-default-device {flag}.")],
        );
    }
}

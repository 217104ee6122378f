//! Tests how the CUDA driver and NVRTC are found and chosen, with stand-ins that `cc` builds.
//!
//! A process looks for its libraries only once, so each test runs [`report`] in a new process. Most
//! tests use the compute capability 71. No real NVRTC supports it, so an NVRTC that happens to be
//! installed is never chosen.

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
    for line in maps.lines().filter(|line| line.contains("libnvrtc")) {
        println!("{line} is loaded");
    }

    let mut options = Options::new();
    for flag in env::var("FLAGS").unwrap_or_default().split_whitespace() {
        options = options.flag(Dialect::Cuda, flag);
    }
    for device in (0..).map_while(|index| Device::named(&format!("cuda:{index}")).ok()) {
        let limit = device.max_parameter_bytes();
        println!("{} takes {limit} bytes", device.name());
        // The stand-in for NVRTC refuses every source, with a log that names its version.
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

/// A temporary folder of stand-ins. Its subfolder `driver` is always on the library path.
struct Machine(TempDir);

impl Machine {
    /// Builds a driver. `version` is like `12_040` for CUDA 12.4, and `cards` lists the compute
    /// capability of each card, as in `"71,91"`.
    fn new(version: u32, cards: &str) -> Self {
        let machine = Self(TempDir::new().unwrap());
        let flags = format!("-DVERSION={version} -DCARDS={cards}");
        machine.build("driver.c", "driver/libcuda.so.1", &flags);
        machine
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    /// Compiles `source`, a file beside this one, into `library`.
    fn build(&self, source: &str, library: &str, flags: &str) {
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cuda_libraries");
        let library = self.path(library);
        fs::create_dir_all(library.parent().unwrap()).unwrap();
        let status = Command::new("cc")
            .arg(sources.join(source))
            .args(["-shared", "-fPIC", "-ldl", "-o"])
            .arg(library)
            .args(flags.split(' '))
            .status();
        assert!(status.unwrap().success());
    }

    /// Builds an NVRTC that supports `architectures`, and the library of its built-in headers.
    fn install_nvrtc(&self, folder: &str, major: u32, minor: u32, architectures: &str) {
        let macros = format!("-DMAJOR={major} -DMINOR={minor} -DARCHITECTURES={architectures}");
        let nvrtc = match major {
            // Every release from 11.2 to 11.8 has this file name.
            11 => "libnvrtc.so.11.2".into(),
            _ => format!("libnvrtc.so.{major}"),
        };
        for name in [nvrtc, format!("libnvrtc-builtins.so.{major}.{minor}")] {
            let flags = format!("{macros} -Wl,-soname,{name}");
            self.build("nvrtc.c", &format!("{folder}/{name}"), &flags);
        }
    }

    /// Runs [`report`] in the machine's folder, and returns what it prints.
    ///
    /// `library_path` is appended to the driver's folder, and `variables` are the rest of the
    /// environment. In these and in the result, `~` stands for the machine's folder.
    fn report(&self, library_path: &str, variables: &[(&str, &str)]) -> String {
        let root = self.0.path().to_str().unwrap();
        let expand = |text: &str| text.replace('~', root);
        let library_path = format!("~/driver{library_path}");
        let output = Command::new(env::current_exe().unwrap())
            .args(["--exact", "report", "--ignored", "--nocapture"])
            .current_dir(root)
            .env_clear()
            .env("DEVCOPY_CACHE_DIR", self.path("cache"))
            .env("LD_LIBRARY_PATH", expand(&library_path))
            .envs(variables.iter().map(|(name, value)| (name, expand(value))))
            .output()
            .unwrap();
        let printed = [output.stdout, output.stderr].concat();
        let said = String::from_utf8_lossy(&printed).replace(root, "~");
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
    let pip_folder = "venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib";
    machine.install_nvrtc(pip_folder, 12, 0, "71");
    let said = machine.report(":~/own", &[("VIRTUAL_ENV", "~/venv")]);
    assert_says(
        &said,
        &[
            "Card 0 takes 4096 bytes",
            "compiled by 12.0 with -arch=sm_71",
            "Card 1 takes 32764 bytes",
            "compiled by 13.0 with -arch=sm_91",
        ],
    );
}

#[test]
fn large_parameters_need_a_new_driver_too() {
    let machine = Machine::new(12_000, "71");
    machine.install_nvrtc("own", 12, 9, "71");
    let said = machine.report(":~/own", &[]);
    assert_says(&said, &["takes 4096 bytes", "compiled by 12.9"]);
}

#[test]
fn a_card_that_no_nvrtc_knows_gets_ptx() {
    let machine = Machine::new(12_040, "71");
    machine.install_nvrtc("own", 12, 4, "60,70,75");
    let said = machine.report(":~/own", &[]);
    assert_says(&said, &["compiled by 12.4 with -arch=compute_70"]);
}

#[test]
fn a_card_without_a_compiler_is_not_the_best() {
    let machine = Machine::new(13_000, "30,91");
    machine.install_nvrtc("own", 13, 0, "91");
    let said = machine.report(":~/own", &[]);
    assert_says(
        &said,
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
            "Card 0 needs NVRTC 11.7 or later that builds for sm_71 \
             and suits a driver for CUDA 11.4",
            "~/a/libnvrtc.so.12: NVRTC 12.4 is too new for the driver",
            "~/b/libnvrtc.so.11.2: NVRTC 11.6 is too old",
            "~/c/libnvrtc.so.11.2: NVRTC 11.8 does not know the card, \
             and writes PTX that is too new",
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
    let said = machine.report("", &[("CUDA_HOME", "~")]);
    assert_says(&said, &["~/lib/libnvrtc.so.12 is loaded"]);
}

#[test]
fn the_standard_is_cpp17_unless_the_user_names_another() {
    let machine = Machine::new(11_080, "71");
    machine.install_nvrtc("own", 11, 8, "71");
    let said = machine.report(":~/own", &[]);
    assert_says(&said, &["-default-device -std=c++17."]);
    for flag in ["-std=c++14", "--std=c++14"] {
        let said = machine.report(":~/own", &[("FLAGS", flag)]);
        assert_says(&said, &[&format!("-default-device {flag}.")]);
    }
}

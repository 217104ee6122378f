//! What the derives cost to compile, and how long their C is, as a type grows.
//!
//! `derive_cost FOLDER` writes a crate to the folder, and times `cargo build` on each type in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use devcopy_bench::Result;

/// Packing, unpacking and declaring are all used, so that all are compiled. A million elements by
/// value take more stack than a main thread has.
const MAIN: &str = "
fn main() {
    std::thread::Builder::new().stack_size(1 << 28).spawn(run).unwrap().join().unwrap();
}

fn run() {
    let value = devcopy::unpack::<S>(&vec![0; size_of::<S>()]).unwrap();
    assert_eq!(devcopy::ArgBlock::new().pack(&value).as_bytes().len(), size_of::<S>());
    print!(\"{}\", devcopy::declare::<S>(devcopy::Dialect::Cuda).len());
}";

/// Fields with padding between them, so that none can be copied with its neighbours alone.
fn fields(count: usize) -> (String, String) {
    let field = |at: usize| {
        format!(
            "f{at}: {}, ",
            ["u8", "f32", "bool", "[u16; 3]", "f64"][at % 5]
        )
    };
    (format!("{count} fields"), (0..count).map(field).collect())
}

fn array(len: usize) -> (String, String) {
    (
        format!("{len} elements"),
        format!("flag: bool, values: [(u8, u16); {len}]"),
    )
}

fn cargo(folder: &Path, arguments: &[&str]) -> Result<String> {
    let output = Command::new("cargo")
        .current_dir(folder)
        .env("CARGO_INCREMENTAL", "0")
        .args(arguments)
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn main() -> Result {
    let folder = PathBuf::from(std::env::args().nth(1).ok_or("usage: derive_cost FOLDER")?);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    fs::create_dir_all(folder.join("src"))?;
    let manifest = format!(
        "package = {{ name = 'grown', edition = '2024' }}\nworkspace = {{}}\n\
         dependencies.devcopy = {{ path = {root:?}, default-features = false }}\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;

    println!(
        "{:<20}{:>10}{:>12}{:>12}",
        "type", "debug, s", "release, s", "bytes of C"
    );
    for (case, fields) in [
        fields(5),
        fields(50),
        fields(500),
        fields(5000),
        array(10),
        array(1_000_000),
    ] {
        let source = format!(
            "#[derive(devcopy::DeviceCopy, devcopy::Unpack)] #[repr(C)] struct S {{ {fields} }}{MAIN}"
        );
        // The fastest of three leaves out building the dependencies.
        let seconds = |profile| -> Result<f64> {
            (0..3).try_fold(f64::INFINITY, |least, _| {
                fs::write(folder.join("src/main.rs"), &source)?;
                let start = Instant::now();
                cargo(&folder, &["build", "--profile", profile])?;
                Ok(least.min(start.elapsed().as_secs_f64()))
            })
        };
        let debug = seconds("dev")?;
        let release = seconds("release")?;
        println!(
            "{case:<20}{debug:>10.2}{release:>12.2}{:>12}",
            cargo(&folder, &["run", "--release"])?
        );
    }
    Ok(())
}

//! Measures how the compile time of the derives, and the length of their C, grow with a type.
//!
//! `derive_cost FOLDER` writes a crate to the folder, and times `cargo build` on each type in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use devcopy_bench::Result;

/// The program around each type. It packs, unpacks and declares the type, so that the code for all
/// three is compiled. It runs on a thread because a million elements overflow the main stack.
const MAIN: &str = "
fn main() {
    std::thread::Builder::new().stack_size(1 << 28).spawn(run).unwrap().join().unwrap();
}

fn run() {
    let value = devcopy::unpack::<S>(&vec![0; size_of::<S>()]).unwrap();
    assert_eq!(devcopy::ArgBlock::new().pack(&value).as_bytes().len(), size_of::<S>());
    print!(\"{}\", devcopy::declare::<S>(devcopy::Dialect::Cuda).len());
}";

/// A struct whose compile time is measured.
struct Case {
    name: String,
    /// The Rust text between the struct's braces.
    fields: String,
}

impl Case {
    /// Many fields, with padding between them so that the struct cannot be copied in one piece.
    fn fields(count: usize) -> Self {
        const TYPES: [&str; 5] = ["u8", "f32", "bool", "[u16; 3]", "f64"];
        let field = |i: usize| format!("f{i}: {}, ", TYPES[i % TYPES.len()]);
        Self {
            name: format!("{count} fields"),
            fields: (0..count).map(field).collect(),
        }
    }

    /// A long array whose elements have padding.
    fn array(len: usize) -> Self {
        Self {
            name: format!("{len} elements"),
            fields: format!("flag: bool, values: [(u8, u16); {len}]"),
        }
    }

    /// The seconds that cargo takes to build the case in the crate at `folder`.
    ///
    /// The result is the fastest of three builds, which leaves out building the dependencies.
    fn build_seconds(&self, folder: &Path, profile: &str) -> Result<f64> {
        let attributes = "#[derive(devcopy::DeviceCopy, devcopy::Unpack)] #[repr(C)]";
        let source = format!("{attributes} struct S {{ {} }}{MAIN}", self.fields);
        let mut fastest = f64::INFINITY;
        for _ in 0..3 {
            fs::write(folder.join("src/main.rs"), &source)?;
            let start = Instant::now();
            cargo(folder, &["build", "--profile", profile])?;
            fastest = fastest.min(start.elapsed().as_secs_f64());
        }
        Ok(fastest)
    }
}

/// Runs cargo in `folder`, and returns its standard output.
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
    let many_fields = [5, 50, 500, 5000].map(Case::fields);
    let arrays = [10, 1_000_000].map(Case::array);
    for case in many_fields.iter().chain(&arrays) {
        let debug = case.build_seconds(&folder, "dev")?;
        let release = case.build_seconds(&folder, "release")?;
        let c_bytes = cargo(&folder, &["run", "--release"])?;
        println!("{:<20}{debug:>10.2}{release:>12.2}{c_bytes:>12}", case.name);
    }
    Ok(())
}

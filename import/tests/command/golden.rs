//! The generated files that are checked in are what the command writes today.
//!
//! To write them again, run these tests with `DEVCOPY_OVERWRITE=1`.

use std::env;
use std::path::Path;

use crate::{Run, command};

/// Runs the command in `tests/sources` with `output`, and with `arguments` parted by `|`.
fn assert_current(arguments: &str, output: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sources");
    let mut command = command(&folder);
    command.args(arguments.split('|').map(str::trim));
    command.args(["-o", output]);
    if env::var_os("DEVCOPY_OVERWRITE").is_none() {
        command.arg("--check");
    }
    Run::of(&mut command).succeeds(&["kernels"]);
}

#[test]
fn opencl() {
    let arguments = "zoo.cl | -Iinclude | -DFACTOR=3";
    assert_current(arguments, "../launch/generated/opencl.rs");
}

#[test]
fn cuda() {
    let arguments = "zoo.cu | -Iinclude | --instantiate=sim::advance<float, 3> \
                     | --instantiate=sim::advance<int,2> \
                     | --instantiate=sized<256, sim::Mode::Running>";
    assert_current(arguments, "../launch/generated/cuda.rs");
}

#[test]
fn hints() {
    let arguments = "hinted.cl | -Iinclude | --kernel=blend* | --read-only=blend.src \
                     | --read-only=bias | --nullable=bias | --element=blocks=struct block \
                     | --element=scratch=i16 | --host-only=settings_t.label | --host-only=host* \
                     | --rust-type=vec3=crate::hinted::Vec3 | --rust-type=flips_t=u32 \
                     | --opaque=secret_t | --pixel=image=[Normalized<u8>; 4]";
    assert_current(arguments, "../launch/generated/hinted.rs");
}

#[test]
fn folder() {
    let arguments = "folder/use.cl | folder/make.cl";
    assert_current(arguments, "../launch/generated/folder");
}

#[test]
fn example() {
    let example = "../../../examples/imported/nbody";
    assert_current(&format!("{example}.cl"), &format!("{example}.rs"));
}

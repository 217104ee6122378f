//! Tests what a build script gets from nvcc. This is a program, so that it can be copied to a
//! machine that has a GPU and no cargo.

#[macro_use]
#[path = "../../../../tests/device/harness.rs"]
#[expect(dead_code, reason = "the device suite uses the rest")]
mod harness;
#[path = "../../launch/cuda.rs"]
mod cuda;

mod hinted {
    include!(concat!(env!("OUT_DIR"), "/hinted.rs"));
}
mod zoo {
    include!(concat!(env!("OUT_DIR"), "/zoo.rs"));
}

use devcopy::{Assertions, Context, DeviceCopy, Dialect, Unpack};
use harness::{Outcome, require};

tests![
    the_binary_has_the_fingerprints_of_the_real_types,
    hints_are_in_the_fingerprints,
    a_binary_with_hints_loads,
];

/// The existing type for C's `Inner`.
#[derive(Clone, Copy, Debug, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Inner {
    mass: f64,
}

fn main() -> std::process::ExitCode {
    harness::run()
}

/// Whether `binary` has a marker with the fingerprint that `assertions` give their one subject.
/// This needs no GPU.
fn has_marker(binary: &[u8], assertions: Assertions) -> bool {
    let text = assertions.to_string();
    let (_, rest) = text
        .split_once(" = ")
        .expect("the first entry is the subject");
    let marker = format!("devcopy1_{}_", &rest[..16]);
    binary
        .windows(marker.len())
        .any(|it| it == marker.as_bytes())
}

fn kernel<A: DeviceCopy>() -> Assertions {
    Assertions::new(Dialect::Cuda).kernel::<A>("any")
}

fn the_binary_has_the_fingerprints_of_the_real_types(_: &Context) -> Outcome {
    use zoo::*;

    let variables = || Assertions::new(Dialect::Cuda);
    let subjects = [
        kernel::<AdvanceFloat3>(),
        kernel::<AdvanceInt2>(),
        kernel::<Apply>(),
        kernel::<Gather>(),
        kernel::<Hidden>(),
        kernel::<ReadBody>(),
        kernel::<ReadOdd>(),
        kernel::<Reverse>(),
        kernel::<ScaleFloat>(),
        kernel::<ScaleInt>(),
        kernel::<Sized256_200>(),
        kernel::<Unread>(),
        kernel::<Weigh>(),
        variables().variable_mut::<Point>("origin"),
        variables().variable::<[i32; 2]>("table"),
    ];
    for (position, subject) in subjects.into_iter().enumerate() {
        assert!(has_marker(BINARY, subject), "subject {position}");
    }
    assert!(!has_marker(BINARY, kernel::<hinted::ReadBody>()));
    Ok(())
}

fn hints_are_in_the_fingerprints(_: &Context) -> Outcome {
    assert!(has_marker(hinted::BINARY, kernel::<hinted::ReadBody>()));
    assert!(has_marker(hinted::BINARY, kernel::<hinted::Unread>()));
    Ok(())
}

fn a_binary_with_hints_loads(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::Cuda, "CUDA")?;
    let names = hinted::Kernels::load(context)?.program.kernel_names();
    assert!(names.contains(&"sim::read_body".into()), "{names:?}");
    Ok(())
}

//! Each driver call fails in turn.

use std::collections::BTreeSet;
use std::fs;

use devcopy::{Context, Device, Error};

use crate::calls::CALLS;
use crate::harness::{Outcome, in_own_process, refused, require};
use crate::layer::{Fault, layer};
use crate::programs::{self, Program};
use crate::{heap, within_a_minute};

macro_rules! sweeps {
    ($($program:ident),*) => {
        $(fn $program(context: &Context) -> Outcome {
            sweep(context.device(), programs::$program)
        })*
        tests![alone: $($program),*];
    };
}

sweeps!(
    transfers,
    events,
    launches,
    replays,
    runs,
    configs,
    existing_kernels,
    nd_copies,
    mistakes
);
tests![alone: shared_memory, images, buffer_images, explaining_a_mismatch_runs_nothing];
tests![the_layer_knows_every_call_of_the_back_ends];

fn shared_memory(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "shared pointers")?;
    sweep(context.device(), programs::shared_memory)
}

fn images(context: &Context) -> Outcome {
    require(context.device().has_images(), "images")?;
    sweep(context.device(), programs::images)
}

fn buffer_images(context: &Context) -> Outcome {
    require(context.device().has_images(), "images")?;
    in_own_process("faults::buffer_images", || {
        sweep(context.device(), programs::buffer_images)
    })
}

fn sweep(device: Device, program: Program) -> Outcome {
    program(&Context::on(&[device])?)?;
    let mut runs = 0;
    let mut calls = BTreeSet::new();
    for (fault, stride) in [(Fault::Once, 1), (Fault::NoMemory, 1), (Fault::Forever, 5)] {
        for after in (0..).step_by(stride) {
            let mut failed = None;
            // Memory that is allocated on first use grows once. A leak grows in every run.
            let leaks = (0..4).all(|_| {
                let held = heap::held();
                failed = within_a_minute(|| run(device, program, fault, after));
                heap::held() > held
            });
            let Some(call) = failed else { break };
            assert!(
                !leaks,
                "host memory leaks when {call} fails {fault:?} after {after}"
            );
            calls.insert(call);
            runs += 1;
        }
    }
    assert!(runs > 0, "the layer saw no call");
    println!("{runs} faults in {} functions", calls.len());
    Ok(())
}

/// Opens a context, runs `program` and closes it, with one fault. Returns the call that failed.
fn run(device: Device, program: Program, fault: Fault, after: usize) -> Option<&'static str> {
    let before = layer().references();
    layer().arm(fault, after);
    let context = Context::on(&[device]);
    let outcome = context.clone().and_then(|context| program(&context));
    let failed = match (context, outcome) {
        // The fault may still come while the context closes.
        (Ok(context), Ok(())) => {
            drop(context);
            layer().disarm()
        }
        (context, outcome) => {
            let failed = layer().disarm();
            assert!(failed.is_some(), "it fails without a fault: {outcome:?}");
            let again = context.map_or(Ok(()), |context| programs::transfers(&context));
            assert!(
                matches!(again, Ok(()) | Err(Error::Lost(_))),
                "after {failed:?} has failed: {again:?}"
            );
            failed
        }
    };
    let (references, misuses) = {
        let layer = layer();
        (layer.references(), layer.misuses.clone())
    };
    assert_eq!(
        (references, misuses),
        (before, vec![]),
        "when {failed:?} fails {fault:?} after {after}"
    );
    failed
}

/// A user's macros could change any kernel that is built with the user's source. The check is a
/// safe function, so it must not run such a kernel.
fn explaining_a_mismatch_runs_nothing(context: &Context) -> Outcome {
    let waits = layer().waits;
    refused(
        context.check_struct::<(f32,)>("typedef struct { int _0; } S;", "S"),
        &["f32", "int"],
    );
    assert_eq!(layer().waits, waits);
    Ok(())
}

fn the_layer_knows_every_call_of_the_back_ends(_: &Context) -> Outcome {
    let mut used = BTreeSet::new();
    for file in glob::glob("src/backend/*/**/*.rs")? {
        let file = file?;
        // That file names functions that are only compared, and never called.
        if file.ends_with("abi_tests.rs") {
            continue;
        }
        let text = fs::read_to_string(file)?;
        for word in text.split(|letter: char| !letter.is_alphanumeric() && letter != '_') {
            let rest = ["cl", "cu", "nvrtc"]
                .iter()
                .find_map(|prefix| word.strip_prefix(prefix));
            // These are a type and a header.
            let is_other = matches!(word, "nvrtcProgram" | "cuComplex");
            if rest.is_some_and(|rest| rest.starts_with(char::is_uppercase)) && !is_other {
                used.insert(word.to_owned());
            }
        }
    }
    assert!(
        ["clFinish", "cuLaunchKernel", "nvrtcVersion"]
            .iter()
            .all(|name| used.contains(*name))
    );
    used.retain(|name| CALLS.iter().all(|call| call.name != name));
    assert!(used.is_empty(), "add these to the layer's table: {used:?}");
    Ok(())
}

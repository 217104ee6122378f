//! Lists the driver functions that the layer must know, and those that the sweeps must reach.

use std::collections::BTreeSet;
use std::fs;
use std::sync::atomic::Ordering;

use devcopy::{Context, Dialect, MemoryKind};

use crate::calls::CALLS;
use crate::harness::{Outcome, is_simulator};

/// The functions that a back end's source names, and that the layer's table lacks.
pub fn unknown_calls() -> Outcome<BTreeSet<String>> {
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
    Ok(used)
}

/// The functions of the layer's table that the crate may call for the device of `context`.
pub fn possible_calls(context: &Context) -> BTreeSet<&'static str> {
    // The crate has looked up all that the driver has, while it found the device.
    let present = CALLS
        .iter()
        .filter(|call| call.real.load(Ordering::Acquire) != 0);
    let names = present.map(|call| call.name);
    let possible = BTreeSet::from_iter(names.filter(|name| suits(context, name)));
    assert!(possible.len() > 30, "the layer has only {possible:?}");
    possible
}

/// Whether the device of `context` has the feature for which the crate calls the function `name`.
fn suits(context: &Context, name: &str) -> bool {
    let device = context.device();
    if name.starts_with("cl") != (device.dialect() == Dialect::OpenCl) {
        return false;
    }
    let has_usm = device.has_extension("cl_intel_unified_shared_memory");
    let managed = device.memory(MemoryKind::Shared);
    match name {
        "clHostMemAllocINTEL" => has_usm && device.memory(MemoryKind::Host).is_some(),
        "clSharedMemAllocINTEL" | "clEnqueueMigrateMemINTEL" => has_usm && managed.is_some(),
        "clGetExtensionFunctionAddressForPlatform" => has_usm,
        _ if name.ends_with("INTEL") => has_usm,
        _ if name.contains("SVM") => device.has_shared_pointers() && !has_usm,
        "clSetKernelExecInfo" => device.has_shared_pointers(),
        _ if name.contains("Image") || name.contains("Sampler") => device.has_images(),
        // A simulator has finished an event by the time that the crate has recorded it.
        "clSetEventCallback" => !is_simulator(context),

        "cuMemAllocManaged" => managed.is_some(),
        "cuMemAdvise" | "cuMemPrefetchAsync" => managed.is_some_and(|it| it.concurrent),
        "cuLaunchCooperativeKernel"
        | "cuGraphKernelNodeSetAttribute"
        | "cuOccupancyMaxActiveBlocksPerMultiprocessor" => device.has_cooperative_launches(),
        // These serve early starts.
        "cuLaunchKernelEx" | "cuGraphAddDependencies_v2" => {
            device.compute_capability() >= Some((9, 0))
        }
        _ => true,
    }
}

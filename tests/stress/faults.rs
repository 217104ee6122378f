//! Each driver call fails in turn.
//!
//! A *sweep* runs one program once for each of its calls. The layer serves a whole process, so each
//! sweep has a process of its own, and sweeps can run side by side.

use std::sync::OnceLock;

use devcopy::{Context, Device, Dialect, Error, Result};

use crate::drivers::{reason, run_job};
use crate::harness::{Outcome, Stop, refused, require};
use crate::layer::{Fault, layer};
use crate::programs::{self, Program};
use crate::{coverage, heap, loads, scratch, within_a_minute};

/// Where the runs of a sweep get their kernels from.
#[derive(Clone, Copy, PartialEq)]
enum Code {
    /// The cache on disk, or a binary.
    Cached,
    /// The cache on disk, unless a fault makes the load fall back on the compiler.
    CachedOrCompiled,
    /// The compiler, with the cache off.
    Compiled,
}

struct Sweep {
    name: &'static str,
    program: Program,
    code: Code,
    need: Need,
    /// What the sweep's process has printed, or why it has failed.
    printed: OnceLock<Result<String, String>>,
}

/// Lists the sweeps, and makes a test of each.
macro_rules! sweeps {
    ($($(#[$when:meta])* $module:ident::$name:ident, $code:ident, $need:ident;)*) => {
        static SWEEPS: &[&Sweep] = &[$($(#[$when])* &$name::SWEEP),*];
        $(
            $(#[$when])*
            mod $name {
                use super::*;

                pub static SWEEP: Sweep = Sweep {
                    name: stringify!($name),
                    program: $module::$name,
                    code: Code::$code,
                    need: $need,
                    printed: OnceLock::new(),
                };
            }

            $(#[$when])*
            fn $name(context: &Context) -> Outcome {
                let printed = $name::SWEEP.printed(context.device())?;
                println!("{}", printed.lines().last().unwrap_or_default());
                Ok(())
            }

            $(#[$when])*
            tests![$name];
        )*
    };
}

/// What a program needs of a device, and a test for that.
type Need = (&'static str, fn(&Device) -> bool);
const ANY: Need = ("a device", |_| true);
const IMAGES: Need = ("images", Device::has_images);
const OPENCL: Need = ("OpenCL", |device| device.dialect() == Dialect::OpenCl);
const POINTERS: Need = ("SVM or USM", Device::has_shared_pointers);
const QUICK_COMPILER: Need = ("a quick compiler", has_quick_compiler);
const VARIABLES: Need = ("variables", programs::has_variables);

fn has_quick_compiler(device: &Device) -> bool {
    let slow = ["Portable Computing Language", "Intel(R) OpenCL,"];
    !slow.iter().any(|name| device.platform().starts_with(name))
}

sweeps! {
    programs::transfers, Cached, ANY;
    programs::allocations, Cached, ANY;
    programs::events, Cached, ANY;
    programs::shared_memory, Cached, POINTERS;
    programs::launches, Cached, ANY;
    programs::replays, Cached, ANY;
    programs::runs, Cached, ANY;
    programs::configs, Cached, ANY;
    programs::existing_kernels, Cached, ANY;
    programs::variables, Cached, VARIABLES;
    programs::images, Cached, IMAGES;
    programs::buffer_images, Cached, IMAGES;
    programs::adoptions, Cached, OPENCL;
    #[cfg(feature = "trace")]
    programs::scans, Cached, ANY;
    #[cfg(feature = "trace")]
    programs::reductions, Cached, ANY;
    #[cfg(feature = "trace")]
    programs::reports, Cached, ANY;
    programs::nd_copies, Compiled, ANY;
    loads::functor_loads, Compiled, ANY;
    loads::cached_loads, CachedOrCompiled, ANY;
    loads::program_loads, Compiled, ANY;
    loads::image_loads, Compiled, IMAGES;
    #[cfg(feature = "trace")]
    loads::reporting_loads, Compiled, ANY;
    loads::binary_loads, Cached, ANY;
    loads::compilations, Compiled, QUICK_COMPILER;
    loads::mistakes, Compiled, ANY;
    loads::checks, Compiled, ANY;
    loads::mismatches, Compiled, QUICK_COMPILER;
}

tests![alone: explaining_a_mismatch_runs_nothing];
tests![
    the_layer_knows_every_call_of_the_back_ends,
    the_sweeps_reach_every_call_of_the_driver,
];

impl Sweep {
    /// Runs the sweep's process, unless another test has done so.
    fn printed(&self, device: Device) -> Outcome<&str> {
        let (what, is_met) = self.need;
        require(is_met(&device), what)?;
        let printed = self.printed.get_or_init(|| {
            let folder = (self.code != Code::Compiled).then(|| scratch("sweeps"));
            let folder = folder.unwrap_or_default();
            let variables = [("DEVCOPY_CACHE_DIR", &*folder.to_string_lossy())];
            run_job(&format!("sweep {}", self.name), &variables).map_err(reason)
        });
        printed.as_deref().map_err(|why| Stop::Failed(why.clone()))
    }
}

/// Starts the line on which a sweep lists the functions that it has reached.
const REACHED: &str = "reached: ";

/// The job that sweeps the program `name`.
pub fn sweep(name: &str) -> Result<()> {
    let sweep = SWEEPS.iter().find(|sweep| sweep.name == name);
    let &Sweep { program, code, .. } = *sweep.expect("the sweep is listed");
    // These calls count as reached, because a test in `drivers.rs` fails each of them.
    layer().arm(Fault::Once, usize::MAX);
    let device = Device::preferred();
    layer().disarm();
    let device = device?;

    // While one context is open, CUDA need not start the device again for each further one.
    let _open = Context::on(&[device])?;
    within_a_minute(|| program(&Context::on(&[device])?))?;
    // A slow compiler gets a sample of the faults. The drivers with quick compilers get them all.
    let is_whole = code == Code::Cached || has_quick_compiler(&device);
    let gap = if is_whole { 1 } else { 4 };
    let mut runs = 0;
    for (fault, stride) in [(Fault::Once, 1), (Fault::NoMemory, 1), (Fault::Forever, 5)] {
        for after in (0..).step_by(stride * gap) {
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
            runs += 1;
        }
    }
    assert!(runs > 0, "the layer saw no call");
    let reached = Vec::from_iter(layer().reached.iter().copied());
    println!("{REACHED}{}", reached.join(" "));
    println!("{runs} faults");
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
    let unknown = coverage::unknown_calls()?;
    assert!(
        unknown.is_empty(),
        "add these to the layer's table: {unknown:?}"
    );
    Ok(())
}

fn the_sweeps_reach_every_call_of_the_driver(context: &Context) -> Outcome {
    let mut missed = coverage::possible_calls(context);
    let mut failed = Vec::new();
    for sweep in SWEEPS {
        match sweep.printed(context.device()) {
            Ok(printed) => {
                let lists = printed.lines().filter_map(|it| it.strip_prefix(REACHED));
                for name in lists.flat_map(str::split_whitespace) {
                    missed.remove(name);
                }
            }
            Err(Stop::Failed(_)) => failed.push(sweep.name),
            Err(Stop::Skipped(_)) => {}
        }
    }
    assert!(
        missed.is_empty(),
        "no sweep has reached {missed:?} (these failed, and so reached nothing: {failed:?})"
    );
    Ok(())
}

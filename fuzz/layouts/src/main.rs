//! Checks the generated types on the host, and on the device that `DEVCOPY_DEVICE` names.
//!
//! - On the host, each value must pack to its scalars, at memoffset's offsets and with zeros
//!   between them. It must unpack to the same scalars.
//! - On the device, the generated assertions must hold. A kernel that reads each field by name must
//!   see the same scalars, whether the functor is passed by value or staged.
//! - The C [`twin`] of each type must pass `check_struct`, and must fail it after any one change.
//!   Each batch tries `MUTANTS` changes, or four by default. If `DEVCOPY_CHECK_CUDA` is set, NVRTC
//!   is shown as many.
//!
//! With the arguments `K N`, the program checks every `N`th batch from batch `K` on, so that
//! several processes can divide the work. With `export FOLDER` it checks nothing, and writes the
//! types there for a round trip through the importer.

#[path = "../round_trip/export.rs"]
mod export;
#[path = "../round_trip/outline.rs"]
mod outline;
mod probe;
mod twin;

use std::env;

use devcopy::{
    ArgBlock, Compiler, Context, DeviceCopy, GlobalMut, Options, Transport, Unpack, UnsafeKernel,
    unpack,
};
use export::Export;
use fastrand::Rng;
use probe::{Leaves, Probe};
use twin::{CHANGES, Twin};

/// How many random values of each type go by each of the two transports.
const VALUES_PER_TRANSPORT: usize = 4;

/// How many random places are tried for a change, before the change is given up.
const MAX_ATTEMPTS: usize = 1000;

/// The kernel, up to the statements that read the scalars.
const KERNEL_START: &str = "
#ifdef DEVCOPY_CUDA
#define as_uint __float_as_uint
#define as_ulong __double_as_longlong
#endif
DEVCOPY_KERNEL(read_all) {
DEVCOPY_FUNCTOR(f);
DEVCOPY_GLOBAL ulong *out = f->out.ptr + 1;
";

/// Defines `Any`, an enum with a variant for each of the types, `check`, which tests them all, and
/// `export`, which writes them as C.
macro_rules! batch {
    ($($L:ident)*) => {
        #[derive(DeviceCopy)]
        #[repr(C, u8)]
        enum Any { $($L($L)),* }

        pub fn check(run: &mut crate::Run) {
            let mut c = Reader::default();
            let mut cases = Vec::new();
            $(
                c.when("f->any", concat!(".tag == Any_", stringify!($L)), &|c| {
                    c.read::<$L>("f->any", concat!(".", stringify!($L), "._0"))
                });
                run.on_the_host(Any::$L, &mut cases);
            )*
            run.on_the_device(&c.text, cases);
            run.against_twins(Twin::of::<Any>(), &[$(Twin::of::<$L>()),*]);
        }

        pub fn export(export: &mut crate::Export) {
            $(export.add::<$L>(stringify!($L));)*
        }
    };
}

/// The names that the generated source uses.
mod prelude {
    pub use std::num::{NonZero, Wrapping};

    pub use devcopy::vector::*;
    pub use devcopy::{DeviceCopy, DeviceOption, HostOnly, Unpack};
    pub use fastrand::Rng;
    #[allow(unused_imports, reason = "which types are drawn depends on the seed")]
    pub use half::{bf16, f16};
    pub use memoffset::{offset_of, offset_of_union};

    pub use crate::probe::{Leaves, Probe, Reader, Secret};
    pub use crate::twin::Twin;
}

#[allow(unused, clippy::all, reason = "the generator does not tidy up")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/generated.rs"));
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Functor<'a, T> {
    /// Receives the number of scalars, followed by the bits of each.
    out: GlobalMut<'a, u64>,
    any: T,
}

/// A value of the type `name`, and the bits that a kernel must read from it.
struct Case<T> {
    name: &'static str,
    value: T,
    scalars: Vec<u64>,
}

/// The state and the totals of one run of the program.
pub struct Run {
    context: Context,
    compilers: Vec<Compiler>,
    /// How many changes each compiler is shown in a batch.
    mutants: usize,
    /// How many changes have been reported as mismatches.
    caught: usize,
    rng: Rng,
    /// How many types have been checked.
    layouts: usize,
    read_by_value: usize,
    read_staged: usize,
}

fn leaves(value: &impl Probe) -> Leaves {
    let mut leaves = Leaves::default();
    value.leaves(0, &mut leaves);
    leaves
}

impl Run {
    /// Packs and unpacks random values of `T`, and adds them to `cases` for the device.
    fn on_the_host<T: Probe + Unpack, Any>(
        &mut self,
        wrap: fn(T) -> Any,
        cases: &mut Vec<Case<Any>>,
    ) {
        let name = std::any::type_name::<T>();
        self.layouts += 1;
        for _ in 0..2 * VALUES_PER_TRANSPORT {
            let value = T::random(&mut self.rng);
            let expected = leaves(&value);
            let mut block = ArgBlock::new();
            let bytes = block.pack(&value).as_bytes();
            assert_packed(name, bytes, &expected);
            let unpacked = unpack::<T>(bytes).unwrap();
            assert_eq!(leaves(&unpacked), expected, "{name} unpacked");
            cases.push(Case {
                name,
                value: wrap(value),
                scalars: expected.0.iter().map(|leaf| leaf.bits).collect(),
            });
        }
    }

    /// Has a kernel with the statements `body` read each case. The two transports take turns.
    fn on_the_device<Any: DeviceCopy>(&mut self, body: &str, cases: Vec<Case<Any>>) {
        let context = &self.context;
        let source = format!("{KERNEL_START}{body}f->out.ptr[0] = out - f->out.ptr - 1;\n}}");
        let kernels = [Options::new(), Options::new().staged()].map(|options| {
            UnsafeKernel::<Functor<Any>>::functor_with(context, &source, "read_all", &options)
                .unwrap()
        });
        // The three fields of a union may each have a scalar for every byte.
        let mut out = context.buffer(1 + 3 * size_of::<Any>()).unwrap();
        let queue = context.queue().unwrap();
        for (case, kernel) in cases.into_iter().zip(kernels.iter().cycle()) {
            let functor = Functor {
                out: out.view_mut(),
                any: case.value,
            };
            // SAFETY: one work-item writes the count and the scalars, and `out` has room for them.
            unsafe { kernel.launch(&queue, 1, functor) }.unwrap();
            let written = out.to_vec().unwrap();
            let scalars = &written[1..][..written[0] as usize];
            let transport = kernel.transport();
            assert_eq!(scalars, case.scalars, "{}, {transport}", case.name);
            if transport == Transport::Staged {
                self.read_staged += 1;
            } else {
                self.read_by_value += 1;
            }
        }
    }

    /// Checks that the twin `all` matches, and that changes to the twins in `each` are caught.
    ///
    /// `all` is the enum that holds every type of `each`.
    fn against_twins(&mut self, all: Option<Twin>, each: &[Option<Twin>]) {
        let all = all.expect("an enum has a tag, so it is not empty");
        for compiler in &self.compilers {
            all.assert_matches(compiler);
            let first = self.rng.usize(..CHANGES.len());
            for &change in CHANGES.iter().cycle().skip(first).take(self.mutants) {
                let attempt = |_| {
                    let twin = each[self.rng.usize(..each.len())];
                    twin.is_some_and(|twin| twin.assert_caught(compiler, change, &mut self.rng))
                };
                self.caught += usize::from((0..MAX_ATTEMPTS).any(attempt));
            }
        }
    }
}

/// Asserts that `bytes` consist of `leaves`, and of zeros everywhere else.
fn assert_packed(name: &str, bytes: &[u8], leaves: &Leaves) {
    let mut expected = vec![0; bytes.len()];
    for leaf in &leaves.0 {
        expected[leaf.offset..][..leaf.size].copy_from_slice(&leaf.bits.to_le_bytes()[..leaf.size]);
    }
    assert_eq!(bytes, expected, "{name} packed");
}

fn number_or(text: Option<String>, default: usize) -> usize {
    text.map_or(default, |text| text.parse().expect("a number"))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if let (Some("export"), Some(folder)) = (env::args().nth(1).as_deref(), env::args().nth(2)) {
        let mut export = Export::new(folder.into());
        for add_batch in generated::EXPORTS {
            add_batch(&mut export);
            export.end_batch()?;
        }
        return Ok(export.finish()?);
    }
    let first_batch = number_or(env::args().nth(1), 0);
    let stride = number_or(env::args().nth(2), 1);
    let context = Context::new()?;
    let mut compilers = vec![context.compiler()];
    if env::var("DEVCOPY_CHECK_CUDA").is_ok_and(|value| !value.is_empty()) {
        compilers.push(Compiler::cuda(80)?);
    }
    let mut run = Run {
        context,
        compilers,
        mutants: number_or(env::var("MUTANTS").ok(), 4),
        caught: 0,
        rng: Rng::with_seed(generated::SEED + first_batch as u64),
        layouts: 0,
        read_by_value: 0,
        read_staged: 0,
    };
    for check in generated::BATCHES.iter().skip(first_batch).step_by(stride) {
        check(&mut run);
    }
    println!(
        "{}: {} layouts agree; {} values read by value, {} staged; {} changes caught",
        run.context.device(),
        run.layouts,
        run.read_by_value,
        run.read_staged,
        run.caught
    );
    Ok(())
}

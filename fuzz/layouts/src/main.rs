//! Checks the generated types on the host, and on the device that `DEVCOPY_DEVICE` names.
//!
//! On the host, each value must pack to its scalars at memoffset's offsets with zeros between, and
//! unpack to the same. On the device, the generated assertions must hold, and a kernel that reads
//! each field by name must see the same scalars, by value and staged.
//!
//! The C twins of the types must pass `check_struct`, and fail it after any single change. Each
//! batch tries `MUTANTS` changes, or four. With `DEVCOPY_CHECK_CUDA` set, NVRTC judges as many.
//!
//! With the arguments `K N` it checks every `N`th batch from batch `K`, so that processes can share
//! the work.

mod probe;
mod twin;

use std::env;

use devcopy::{
    ArgBlock, Compiler, Context, DeviceCopy, GlobalMut, Options, Transport, Unpack, UnsafeKernel,
    unpack,
};
use fastrand::Rng;
use probe::{Leaves, Probe};
use twin::{CHANGES, Twin};

const VALUES: usize = 4;

const SOURCE: &str = "
#ifdef DEVCOPY_CUDA
#define as_uint __float_as_uint
#define as_ulong __double_as_longlong
#endif
DEVCOPY_KERNEL(read_all) {
DEVCOPY_FUNCTOR(f);
DEVCOPY_GLOBAL ulong *out = f->out.ptr + 1;
";

/// Defines `Any`, the enum of these types, and `check`.
macro_rules! batch {
    ($($L:ident)*) => {
        #[derive(DeviceCopy)]
        #[repr(C, u8)]
        enum Any { $($L($L)),* }

        pub fn check(run: &mut crate::Run) {
            let (mut c, mut cases) = (Reader::default(), Vec::new());
            $(
                c.when("f->any", concat!(".tag == Any_", stringify!($L)), &|c| {
                    c.read::<$L>("f->any", concat!(".", stringify!($L), "._0"))
                });
                run.on_the_host(Any::$L, &mut cases);
            )*
            run.on_the_device(&c.text, cases);
            run.against_twins(Twin::of::<Any>(), &[$(Twin::of::<$L>()),*]);
        }
    };
}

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
    /// The count of scalars, and then each.
    out: GlobalMut<'a, u64>,
    any: T,
}

struct Case<T> {
    name: &'static str,
    value: T,
    scalars: Vec<u64>,
}

pub struct Run {
    context: Context,
    compilers: Vec<Compiler>,
    /// How many changes each compiler is shown in a batch.
    mutants: usize,
    caught: usize,
    rng: Rng,
    layouts: usize,
    /// The values that have been read by value, and staged.
    reads: [usize; 2],
}

fn leaves(value: &impl Probe) -> Leaves {
    let mut leaves = Leaves::default();
    value.leaves(0, &mut leaves);
    leaves
}

impl Run {
    fn on_the_host<T: Probe + Unpack, Any>(
        &mut self,
        wrap: fn(T) -> Any,
        cases: &mut Vec<Case<Any>>,
    ) {
        let name = std::any::type_name::<T>();
        self.layouts += 1;
        for _ in 0..2 * VALUES {
            let value = T::random(&mut self.rng);
            let expected = leaves(&value);
            let mut block = ArgBlock::new();
            let bytes = block.pack(&value).as_bytes();
            check_image(name, bytes, &expected);
            assert_eq!(
                leaves(&unpack::<T>(bytes).unwrap()),
                expected,
                "{name} unpacked"
            );
            cases.push(Case {
                name,
                value: wrap(value),
                scalars: expected.0.iter().map(|leaf| leaf.2).collect(),
            });
        }
    }

    /// Half of the values go by each transport.
    fn on_the_device<Any: DeviceCopy>(&mut self, body: &str, cases: Vec<Case<Any>>) {
        let source = format!("{SOURCE}{body}f->out.ptr[0] = out - f->out.ptr - 1;\n}}");
        let kernels = [Options::new(), Options::new().staged()]
            .map(|options| {
                UnsafeKernel::<Functor<Any>>::functor_with(
                    &self.context,
                    &source,
                    "read_all",
                    &options,
                )
            })
            .map(Result::unwrap);
        // The three fields of a union may each have a scalar for every byte.
        let mut out = self.context.buffer(1 + 3 * size_of::<Any>()).unwrap();
        let queue = self.context.queue().unwrap();
        for (
            Case {
                name,
                value,
                scalars,
            },
            kernel,
        ) in cases.into_iter().zip(kernels.iter().cycle())
        {
            // SAFETY: one work-item writes the count and the scalars, for which there is room.
            unsafe {
                kernel.launch(
                    &queue,
                    1,
                    Functor {
                        out: out.view_mut(),
                        any: value,
                    },
                )
            }
            .unwrap();
            let found = out.to_vec().unwrap();
            assert_eq!(
                found[1..][..found[0] as usize],
                scalars,
                "{name}, {}",
                kernel.transport()
            );
            self.reads[usize::from(kernel.transport() == Transport::Staged)] += 1;
        }
    }

    /// `all` holds every one of `each`.
    fn against_twins(&mut self, all: Option<Twin>, each: &[Option<Twin>]) {
        for compiler in &self.compilers {
            all.expect("it has a tag").assert_matches(compiler);
            for &change in CHANGES
                .iter()
                .cycle()
                .skip(self.rng.usize(..CHANGES.len()))
                .take(self.mutants)
            {
                let mut attempt = |_| {
                    let twin = each[self.rng.usize(..each.len())];
                    twin.is_some_and(|twin| twin.assert_caught(compiler, change, &mut self.rng))
                };
                self.caught += usize::from((0..1000).any(&mut attempt));
            }
        }
    }
}

fn check_image(name: &str, bytes: &[u8], leaves: &Leaves) {
    let mut image = vec![0; bytes.len()];
    for &(at, size, bits) in &leaves.0 {
        image[at..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
    assert_eq!(bytes, image, "{name} packed");
}

fn main() -> Result<(), devcopy::Error> {
    let number = |text: Option<String>, default| {
        text.map_or(default, |text| text.parse().expect("a number"))
    };
    let first = number(env::args().nth(1), 0);
    let step = number(env::args().nth(2), 1);
    let context = Context::new()?;
    let mut compilers = vec![context.compiler()];
    if env::var("DEVCOPY_CHECK_CUDA").is_ok_and(|value| !value.is_empty()) {
        compilers.push(Compiler::cuda(80)?);
    }
    let rng = Rng::with_seed(generated::SEED + first as u64);
    let mutants = number(env::var("MUTANTS").ok(), 4);
    let mut run = Run {
        context,
        compilers,
        mutants,
        caught: 0,
        rng,
        layouts: 0,
        reads: [0; 2],
    };
    generated::BATCHES
        .iter()
        .skip(first)
        .step_by(step)
        .for_each(|check| check(&mut run));
    let Run {
        context,
        layouts,
        reads: [by_value, staged],
        caught,
        ..
    } = run;
    println!(
        "{}: {layouts} layouts agree; {by_value} values read by value, {staged} staged; {caught} changes caught",
        context.device()
    );
    Ok(())
}

//! Kokkos's launch-latency benchmark: a kernel that does next to nothing, with arguments of every
//! size.

use std::hint::black_box;

use devcopy::{Context, DeviceCopy, Dialect, GlobalMut, Kernel, Options};
use devcopy_bench::{Raw, Report, Result, Rival, Timing};

use crate::peers;

/// The functor that is launched. It takes `40 + 8 * N` bytes, as Kokkos's functor does.
#[derive(DeviceCopy)]
#[repr(C)]
pub struct Latency<'a, const N: usize> {
    pub view: GlobalMut<'a, f64>,
    #[device_ignore]
    label: Box<u64>,
    pub values: [f64; N],
    pub index: u32,
}

impl<'a, const N: usize> Latency<'a, N> {
    pub fn new(view: GlobalMut<'a, f64>) -> Box<Self> {
        Box::new(Self {
            view,
            label: Box::new(0),
            values: [1.0; N],
            index: 0,
        })
    }

    /// Builds the kernel that reads one of the values.
    pub fn kernel(context: &Context, options: &Options) -> Result<Kernel<Latency<'static, N>>> {
        Self::kernel_with_body(context, TOUCH, options)
    }

    fn kernel_with_body(
        context: &Context,
        body: &str,
        options: &Options,
    ) -> Result<Kernel<Latency<'static, N>>> {
        let source = format!(
            "DEVCOPY_KERNEL(run) {{ DEVCOPY_FUNCTOR(f); \
             DEVCOPY_GLOBAL double *out = f->view.ptr; ulong id = global_id(0); {body} }}"
        );
        // SAFETY: the bodies write only for values below zero, and the benchmark has none.
        Ok(unsafe { Kernel::functor_with(context, &source, "run", &options.clone().group(256)) }?)
    }
}

/// The body of a kernel that reads one value.
const TOUCH: &str = "if (f->values[f->index % N] < 0) out[id] = 0;";

/// The body of a kernel in which each group reads all the values.
const REREAD: &str = "double sum = 0; for (int i = id % 256; i < N; i += 256) sum += f->values[i]; \
    if (sum < 0) out[id] = 0;";

/// The same kernel for the raw driver and for other crates. Its pointer is a separate parameter.
pub struct Plain {
    pub source: String,
    /// The other arguments. Together with the pointer they are as large as the functor.
    pub bytes: Vec<u8>,
    /// Whether `bytes` is too large for a parameter. It is then copied from pageable memory before
    /// each launch, as Kokkos does.
    pub staged: bool,
    /// The allocations that the driver is told the kernel may reach.
    pub reaches: Vec<u64>,
}

impl Plain {
    /// The counterpart of a `Latency` with this many `values`.
    pub fn new(context: &Context, values: usize) -> Self {
        Self::with_body(context, TOUCH, values)
    }

    fn with_body(context: &Context, body: &str, values: usize) -> Self {
        let staged = 40 + 8 * values > context.device().max_parameter_bytes();
        let (parameter, bind) = if staged {
            ("GLOBAL const Args *f", "")
        } else {
            ("const IN_PLACE Args args", "const Args *f = &args;")
        };
        let source = format!(
            "#define N {values}\n\
            typedef struct {{ ulong rest[3]; double values[N]; uint index; }} Args;
            KERNEL void run({parameter}, GLOBAL double *out) {{
                WAIT; {bind} ulong id = ID; {body}
            }}"
        );
        Self {
            source,
            bytes: vec![0; 32 + 8 * values],
            staged,
            reaches: Vec::new(),
        }
    }

    /// Launches `groups` groups of the kernel through the raw driver.
    pub fn rival<'a>(&'a self, raw: &'a Raw<'a>, groups: usize) -> Result<Rival<'a>> {
        let kernel = raw.kernel(&self.source)?;
        let out = raw.memory(&[0; 8])?;
        let slot = raw.memory(&self.bytes)?;
        raw.list(kernel, &self.reaches)?;
        let work = move || {
            if self.staged {
                // SAFETY: the slot is as large as the bytes, which never change.
                unsafe { raw.upload(slot, &self.bytes) }?;
            }
            let args: &[u8] = if self.staged { &slot } else { &self.bytes };
            // SAFETY: these are the kernel's parameters, and it writes nothing.
            unsafe { raw.launch(kernel, groups, [args, &out]) }
        };
        Ok(Rival::new("raw driver", work, || raw.finish()))
    }

    /// Launches one group through the raw driver with the attribute that devcopy gives, if any.
    fn early_rival<'a>(&'a self, raw: &'a Raw<'a>) -> Result<Option<Rival<'a>>> {
        let Some(kernel) = raw.early_kernel(&self.source)?.filter(|_| !self.staged) else {
            return Ok(None);
        };
        let out = raw.memory(&[0; 8])?;
        // SAFETY: these are the kernel's parameters, and it writes nothing.
        let work = move || unsafe { kernel.launch(1, [&self.bytes, &out]) };
        Ok(Some(Rival::new("raw driver, early start", work, || {
            raw.finish()
        })))
    }
}

pub fn run(context: &Context, report: &mut Report) -> Result {
    macro_rules! race_sizes {
        ($($bytes:literal),*) => {$(
            race_size::<{ ($bytes - 40) / 8 }, { ($bytes - 8) / 8 }>(context, report)?;
        )*};
    }
    // Kokkos's five sizes, PyTorch's three, and either side of NVIDIA's limits.
    race_sizes!(
        48, 168, 608, 1640, 3048, 4096, 23_528, 24_040, 32_752, 32_768, 65_536, 240_040, 1_048_576
    );
    Ok(())
}

/// Races launches of a functor with `N` values, whose [`Plain`] arguments take `WORDS` words.
fn race_size<const N: usize, const WORDS: usize>(context: &Context, report: &mut Report) -> Result {
    let raw = Raw::new(context)?;
    let queue = context.queue()?;
    let plain = Plain::new(context, N);
    let mut out = context.buffer(1)?;
    // On OpenCL a pointer inside a struct must be SVM, and the driver must be told of it. That
    // takes time, so the raw driver also runs with such a list.
    let reaches = out
        .address()
        .filter(|_| context.device().dialect() == Dialect::OpenCl)
        .into_iter()
        .collect();
    let listed = Plain {
        reaches,
        ..Plain::new(context, N)
    };
    let kernel = Latency::<N>::kernel(context, &Options::new())?;
    let mut functor = Latency::<N>::new(out.view_mut());
    let mut resident_out = context.buffer(1)?;
    // With more than 507 values the functor is over 4 KiB.
    let resident_options = if N > 507 {
        Options::new().staged()
    } else {
        Options::new()
    };
    let resident = Latency::<N>::kernel(context, &resident_options)?.resident()?;
    resident.store(Latency::new(resident_out.view_mut()))?;

    let mut rivals = vec![
        plain.rival(&raw, 1)?,
        Rival::on("devcopy", &queue, || {
            kernel.launch(&queue, 256, black_box(&mut *functor))?;
            Ok(())
        }),
        Rival::on("devcopy, resident", &queue, || {
            Ok(resident.launch(&queue, 256).map(drop)?)
        }),
    ];
    if !listed.reaches.is_empty() {
        rivals.push(listed.rival(&raw, 1)?.named("raw driver, with SVM"));
    }
    rivals.extend(plain.early_rival(&raw)?);
    rivals.extend(peers::latency::<WORDS>(context, &plain)?);
    let bytes = size_of::<Latency<N>>();
    let times = if N > 10_000 { 50 } else { 200 };
    report.race("launch", bytes, Timing::Batch, times, &mut rivals)?;
    report.race("launch", bytes, Timing::Dispatch, times / 4, &mut rivals)?;
    report.race("launch", bytes, Timing::Fenced, times / 4, &mut rivals)
}

/// Races a kernel in which every group reads the whole functor. Such a functor must lie in device
/// memory, whatever it costs to get it there.
pub fn rereading(context: &Context, report: &mut Report) -> Result {
    const N: usize = 30_000;
    let groups = 4 * context.device().compute_units();
    let raw = Raw::new(context)?;
    let queue = context.queue()?;
    let plain = Plain::with_body(context, REREAD, N);
    let mut out = context.buffer(1)?;
    let kernel = Latency::<N>::kernel_with_body(context, REREAD, &Options::new())?;
    let mut functor = Latency::<N>::new(out.view_mut());
    let ours = Rival::on("devcopy", &queue, || {
        kernel.launch(&queue, groups * 256, &mut *functor)?;
        Ok(())
    });
    let rivals = &mut [plain.rival(&raw, groups)?, ours];
    let bytes = size_of::<Latency<N>>();
    report.race("read by every group", bytes, Timing::Batch, 50, rivals)
}

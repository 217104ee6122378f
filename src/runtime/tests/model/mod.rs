//! Random programs, whose results must equal those of running each operation to its end at once.

mod commands;
mod host;
mod replays;
mod runs;

use std::array;

use fastrand::Rng;

use super::kernels::{AliasedMix, LargeMix, Mix, MixFromRows, MixRows, SmallMix, load, mixed};
use crate::{Buffer, Context, Download, Kernel, MemoryKind, Queue, Recording, Result, usm};
use replays::{Recorded, ResidentMix};

/// The number of elements in each buffer.
const LEN: usize = 8;
/// The number of buffers that a [`World`] has at any time.
const BUFFERS: usize = 4;

type Values = [u32; LEN];
type Operation = fn(&mut World<'_>, &[&Queue]) -> Result<()>;

const OPERATIONS: &[Operation] = &[
    commands::small_launch,
    commands::small_launch,
    commands::large_launch,
    commands::large_launch,
    commands::split_launches,
    commands::aliased_launch,
    commands::launch_that_writes_a_table,
    commands::launch_that_reads_a_table,
    commands::copy,
    commands::fill,
    commands::upload,
    commands::start_download,
    commands::launch_on_a_passing_queue,
    host::read,
    host::write,
    host::scope,
    host::wait,
    host::end_download,
    host::replace_buffer,
    replays::change_recording,
    replays::replay,
    replays::launch_resident,
    runs::run_anything,
    runs::run_and_replay,
];

pub struct Kernels {
    small: Kernel<SmallMix<'static>>,
    large: Kernel<LargeMix<'static>>,
    aliased: Kernel<AliasedMix<'static>>,
    mix_rows: Kernel<MixRows<'static>>,
    mix_from_rows: Kernel<MixFromRows<'static>>,
}

impl Kernels {
    pub fn load(context: &Context) -> Result<Self> {
        Ok(Self {
            small: Mix::kernel(context)?,
            large: Mix::kernel(context)?,
            aliased: load(context, "aliased")?,
            mix_rows: load(context, "mix_rows")?,
            mix_from_rows: load(context, "mix_from_rows")?,
        })
    }
}

/// What every buffer must hold. A recording can outlive a buffer, so no entry is ever removed.
#[derive(Default)]
struct Model(Vec<Values>);

/// A buffer's position in the [`Model`].
type Id = usize;

impl Model {
    fn mix(&mut self, from: Option<Id>, to: Id, amount: u32) {
        let source = from.map_or([0; LEN], |from| self.0[from]);
        self.0[to] = array::from_fn(|index| mixed(self.0[to][index], source[index], amount));
    }
}

struct Modelled {
    buffer: Buffer<u32>,
    id: Id,
}

/// The buffers that a program works on.
struct Buffers(Vec<Modelled>);

impl Buffers {
    fn one(&mut self, random: &mut Rng) -> &mut Modelled {
        &mut self.0[random.usize(..BUFFERS)]
    }

    /// `N` different buffers.
    fn several<const N: usize>(&mut self, random: &mut Rng) -> [&mut Modelled; N] {
        random.shuffle(&mut self.0);
        self.0
            .first_chunk_mut()
            .expect("there are enough")
            .each_mut()
    }
}

/// Some buffers and the work on them, together with the model of that work.
pub struct World<'a> {
    context: &'a Context,
    kernels: &'a Kernels,
    random: Rng,
    buffers: Buffers,
    model: Model,
    /// The downloads that have been started, and what each must give.
    downloads: Vec<(Download<u32>, Values)>,
    recorded: Recorded,
    resident: Option<ResidentMix>,
    /// The recordings for runs that are not running now.
    runners: Vec<Recording>,
}

impl<'a> World<'a> {
    pub fn new(context: &'a Context, kernels: &'a Kernels, seed: u64) -> Result<Self> {
        let mut world = Self {
            context,
            kernels,
            random: Rng::with_seed(seed),
            buffers: Buffers(Vec::new()),
            model: Model::default(),
            downloads: Vec::new(),
            recorded: Recorded::new(context),
            resident: None,
            runners: vec![context.recording(), context.recording()],
        };
        for _ in 0..BUFFERS {
            let buffer = world.new_buffer()?;
            world.buffers.0.push(buffer);
        }
        Ok(world)
    }

    /// Does one random operation on any of `queues`. After an error the model is out of date.
    pub fn step(&mut self, queues: &[Queue]) -> Result<()> {
        self.step_on(&Vec::from_iter(queues))
    }

    fn step_on(&mut self, queues: &[&Queue]) -> Result<()> {
        OPERATIONS[self.random.usize(..OPERATIONS.len())](self, queues)
    }

    /// Compares every buffer and download with the model.
    pub fn check(self) -> Result<()> {
        for (download, expected) in self.downloads {
            assert_eq!(download.wait()?, expected);
        }
        for Modelled { buffer, id } in &self.buffers.0 {
            assert_eq!(buffer.to_vec()?, self.model.0[*id]);
        }
        Ok(())
    }

    fn any_queue<'q>(&mut self, queues: &[&'q Queue]) -> &'q Queue {
        queues[self.random.usize(..queues.len())]
    }

    fn any_values(&mut self) -> Values {
        array::from_fn(|_| self.random.u32(..))
    }

    /// A buffer in any kind of memory that the device has, initialised in any way.
    fn new_buffer(&mut self) -> Result<Modelled> {
        let context = self.context;
        let has = |kind| context.device().memory(kind).is_some();
        let values = self.any_values();
        let (buffer, values) = match self.random.u8(..5) {
            0 => (context.buffer(LEN)?, [0; LEN]),
            1 => (context.buffer_filled(LEN, &values[0])?, [values[0]; LEN]),
            2 if has(MemoryKind::Host) => {
                let memory = context.usm(usm::Host).copy_of(&values)?;
                (memory.into_buffer(), values)
            }
            3 if has(MemoryKind::Shared) => {
                let memory = context.usm(usm::Shared).zeroed(LEN)?;
                (memory.into_buffer(), [0; LEN])
            }
            _ => (context.buffer_from(&values)?, values),
        };
        self.model.0.push(values);
        let id = self.model.0.len() - 1;
        Ok(Modelled { buffer, id })
    }
}

//! Kernels, which are Rust functions, and their launches.

use std::slice;

use super::blocks::Blocks;
use super::judge::{Position, Rule, Verdict, require};
use super::machine::{Machine, Work};
use super::{Call, Host};
use crate::backend::{Arg, Graphs, KernelInfo, Kernels, Launch, RawKernel, RawProgram, RawQueue};
use crate::declare::entry::suffix_for;
use crate::error::Result;
use crate::layout::Layout;

/// The code of a kernel. One call does the work of all work-items.
pub(crate) type Body = fn(&mut Invocation<'_>) -> Verdict;

/// How many work-items and bytes of group memory the device holds at once.
const RESIDENT_ITEMS: usize = 2048;
const RESIDENT_GROUP_BYTES: usize = 64 << 10;

fn resident_groups(items: usize, group_bytes: usize) -> usize {
    (RESIDENT_ITEMS / items).min(RESIDENT_GROUP_BYTES / group_bytes.max(1))
}

/// A kernel that a test has defined.
#[derive(Clone)]
pub(super) struct Definition {
    pub symbol: String,
    /// Whether the functor is the only parameter, as in an existing kernel.
    pub is_existing: bool,
    functor_bytes: usize,
    /// The offsets of the functor's pointers, in order.
    pointers: Vec<usize>,
    body: Body,
}

impl Definition {
    pub fn new(name: &str, functor: &'static Layout, body: Body) -> Self {
        let mut pointers = Vec::new();
        functor.each_pointer(0, &mut |offset| pointers.push(offset));
        Self {
            symbol: format!("{name}{}", suffix_for(functor)),
            is_existing: false,
            functor_bytes: functor.size,
            pointers,
            body,
        }
    }

    /// A test marks a kernel that synchronises its grid by the start of its name.
    fn is_cooperative(&self) -> bool {
        self.symbol.starts_with("cooperative")
    }

    /// A test marks a kernel that calls `printf` in the same way.
    fn may_print(&self) -> bool {
        self.symbol.starts_with("printing")
    }
}

pub(super) struct Kernel {
    pub program: RawProgram,
    definition: Definition,
}

#[derive(Clone)]
enum Functor {
    ByValue(Vec<u8>),
    /// The address at which the kernel reads the functor when it runs.
    Staged(u64),
}

/// A launch with its own copy of the arguments.
#[derive(Clone)]
pub(super) struct QueuedLaunch {
    pub kernel: RawKernel,
    pub is_cooperative: bool,
    definition: Definition,
    functor: Functor,
    items: usize,
    /// On a device without addresses, the buffer object that each pointer is an offset into.
    objects: Vec<u64>,
    /// The blocks that the kernel may touch, on a driver that has to be told.
    listed: Option<Vec<u64>>,
    variable: Option<u64>,
}

impl QueuedLaunch {
    pub fn new(machine: &Machine, launch: &Launch<'_>) -> Verdict<Self> {
        let kernel = machine.kernels.get(launch.kernel.0)?;
        let definition = kernel.definition.clone();
        let variable = *machine.programs.get(kernel.program.0)?;
        let mut passed = launch.addresses.to_vec();
        passed.extend(variable);
        let mut functor = None;
        let mut extents = Vec::new();
        let mut objects = Vec::new();
        let mut group_bytes = 0;
        for &arg in launch.args {
            let pointer = match arg {
                Arg::Address(address) => Some(address),
                Arg::Object(object) => Some(object.0.addr() as u64),
                _ => None,
            };
            passed.extend(pointer.filter(|&address| address != 0));
            match (arg, pointer, &functor) {
                (Arg::Bytes(start, len), _, None) => {
                    // SAFETY: the arguments of a launch are valid during the call that takes them.
                    let bytes = unsafe { slice::from_raw_parts(start, len) };
                    functor = Some(Functor::ByValue(bytes.to_vec()));
                }
                (_, Some(address), None) => functor = Some(Functor::Staged(address)),
                (Arg::Word(extent), ..) => extents.push(extent as usize),
                (Arg::Object(_), Some(object), _) => objects.push(object),
                (Arg::Group(bytes), ..) => group_bytes = bytes,
                _ => require(false, "the arguments are those of a functor kernel")?,
            }
        }
        require(
            definition.is_existing || extents.len() == launch.dimensions,
            "each axis has an extent",
        )?;
        for (axis, &extent) in extents.iter().enumerate() {
            let covered = launch.groups[axis] * launch.group[axis];
            require(
                (1..=covered).contains(&extent),
                "the groups cover the range",
            )?;
        }
        if launch.is_cooperative {
            let room = resident_groups(launch.group.iter().product(), group_bytes);
            let groups: usize = launch.groups.iter().product();
            require(groups <= room, "a cooperative grid is resident")?;
        } else {
            let is_plain = !definition.is_cooperative();
            require(is_plain, "only a cooperative launch synchronises its grid")?;
        }
        let starts = passed.iter().map(|&at| machine.blocks.live_start_of(at));
        let listed = starts.collect::<Verdict<_>>()?;
        Ok(Self {
            kernel: launch.kernel,
            is_cooperative: launch.is_cooperative,
            definition,
            functor: functor.ok_or_else(|| Rule::BadArgument.broken("a launch has no functor"))?,
            items: extents.iter().product(),
            objects,
            listed: (!machine.profile.is_cuda()).then_some(listed),
            variable,
        })
    }

    pub fn run(self, blocks: &mut Blocks, position: &Position) -> Verdict {
        let mut functor = match self.functor {
            Functor::ByValue(bytes) => bytes,
            Functor::Staged(at) => blocks.read(position, at, self.definition.functor_bytes)?,
        };
        for (&offset, object) in self.definition.pointers.iter().zip(self.objects) {
            let pointer = &mut functor[offset..][..size_of::<u64>()];
            let address = object + bytemuck::pod_read_unaligned::<u64>(pointer);
            pointer.copy_from_slice(&address.to_ne_bytes());
        }
        (self.definition.body)(&mut Invocation {
            functor,
            items: self.items,
            variable: self.variable,
            listed: self.listed,
            blocks,
            position,
        })
    }
}

/// A running kernel's arguments, and its only way to memory.
pub(crate) struct Invocation<'a> {
    /// The functor's bytes, in which every pointer is an address.
    pub functor: Vec<u8>,
    /// The number of work-items.
    pub items: usize,
    /// The address of the program's variable, a `u32`, if the program has one.
    pub variable: Option<u64>,
    listed: Option<Vec<u64>>,
    blocks: &'a mut Blocks,
    position: &'a Position,
}

impl Invocation<'_> {
    pub fn read(&mut self, address: u64, bytes: usize) -> Verdict<Vec<u8>> {
        if bytes == 0 {
            return Ok(Vec::new());
        }
        self.require_listed(address)?;
        self.blocks.read(self.position, address, bytes)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Verdict {
        if bytes.is_empty() {
            return Ok(());
        }
        self.require_listed(address)?;
        self.blocks.write(self.position, address, bytes)
    }

    fn require_listed(&self, address: u64) -> Verdict {
        match (&self.listed, self.blocks.start_of(address)) {
            (Some(listed), Some(start)) if !listed.contains(&start) => {
                let command = self.position.id;
                Err(Rule::Unlisted.broken(format!("{command:?} follows {address:#x}")))
            }
            _ => Ok(()),
        }
    }
}

// SAFETY: each `QueuedLaunch` has its own copy of the arguments.
unsafe impl Kernels for Host {
    unsafe fn create_kernel(
        &self,
        program: RawProgram,
        name: &str,
    ) -> Result<Option<(RawKernel, KernelInfo)>> {
        self.call(Call::CreateKernel, |machine| {
            machine.programs.get(program.0)?;
            let mut latest_first = machine.definitions.iter().rev();
            let found = latest_first.find(|definition| definition.symbol == name);
            Ok(found.cloned().map(|definition| {
                let info = KernelInfo {
                    group_size: self.profile.device().group_size,
                    is_cooperative: definition.is_cooperative(),
                    may_print: definition.may_print(),
                    ..KernelInfo::default()
                };
                let kernel = Kernel {
                    program,
                    definition,
                };
                (RawKernel(machine.kernels.insert(kernel)), info)
            }))
        })
    }

    unsafe fn destroy_kernel(&self, kernel: RawKernel) {
        self.release(Call::DestroyKernel, |machine| {
            machine.kernels.remove(kernel.0).map(drop)
        });
    }

    fn graphs(&self) -> Option<&dyn Graphs> {
        self.profile.is_cuda().then_some(self)
    }

    fn lists_addresses(&self) -> bool {
        self.profile.has_svm()
    }

    unsafe fn resident_groups(&self, _: RawKernel, items: usize, bytes: usize) -> Result<usize> {
        assert!(self.profile.is_cuda(), "only CUDA has cooperative launches");
        Ok(resident_groups(items, bytes))
    }

    unsafe fn launch(&self, queue: RawQueue, launch: &Launch<'_>) -> Result<()> {
        self.call(Call::Launch, |machine| {
            let launch = QueuedLaunch::new(machine, launch)?;
            machine.enqueue(queue, Work::Launch(launch))
        })
    }
}

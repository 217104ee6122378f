//! The launch path: pack, order, enqueue. It allocates nothing once its vectors have grown.

use std::cmp::Reverse;
use std::sync::Arc;
use std::{mem, ptr};

use super::function::{Function, MAX_PARAMETER_ALIGN, Parameter, Transport};
use super::in_place::{InPlace, bulk};
use super::range::Range;
use super::shape::Grid;
use crate::backend::{Arg, Launch, Place, RawObject, Sampling, Storage};
use crate::error::{Error, Limit, Result};
use crate::layout::DeviceCopy;
use crate::pack::ArgBlock;
use crate::runtime::memory::{LongRuns, Tracker};
use crate::runtime::queue::{Command, Purpose, Slot, Staged, Stamper, State, Use};
use crate::runtime::{Context, Queue, Queued};

/// Memory that one queue's launches reuse.
#[derive(Default)]
pub(crate) struct Scratch {
    block: ArgBlock,
    uses: Vec<Use<'static>>,
    args: Vec<Arg>,
    listed: Vec<u64>,
}

/// A packed value, as a launch needs it.
pub(crate) struct Arguments<'a> {
    /// The packed bytes. They may be changed if the value holds pointers.
    pub bytes: *mut u8,
    /// The value's own uses in the order of their offsets, and then any others. Those that have
    /// been stamped already are left out.
    pub uses: &'a [Use<'a>],
    pub group_bytes: u64,
}

impl Function {
    /// # Safety
    ///
    /// `F` is the type that the function was loaded for, lifetimes aside, and running the kernel
    /// with this value over this range is sound.
    #[inline]
    pub(super) unsafe fn launch<'q, F: DeviceCopy>(
        self: &Arc<Self>,
        queue: &'q Queue,
        range: Range,
        value: &mut F,
    ) -> Result<Queued<'q>> {
        self.check_context(queue.context())?;
        let grid = self.shape.cover(range)?;
        let State {
            order,
            staging,
            scratch:
                Scratch {
                    block,
                    uses: spare,
                    args,
                    listed,
                },
        } = &mut *queue.lock();
        let stamps_early = F::LAYOUT.holds.pointers && self.stamps_early;
        let stamper = stamps_early
            .then(|| order.stamper(queue, self.lists_addresses.then_some(listed)))
            .flatten();
        let mut submit =
            |arguments: Arguments<'_>, stamper: Option<&Stamper<'_>>, slot: Option<&Slot>| {
                self.gather(&arguments, &grid, args)?;
                if let Some(slot) = slot {
                    args[0] = pointer_to(slot.place());
                }
                let name = |at| self.name_of(at);
                let list = self
                    .lists_addresses
                    .then(|| stamper.map_or(&[][..], Stamper::listed));
                let command = Command {
                    uses: arguments.uses,
                    name: &name,
                    list,
                    unborrowed: false,
                };
                order.submit(queue, &command, |lane, addresses| {
                    if grid.is_empty() {
                        return Ok(());
                    }
                    let launch = self.call(&grid, args, addresses);
                    let group_bytes = arguments.group_bytes;
                    match slot {
                        // SAFETY: the arguments follow the kernel's parameters, their memory is among
                        // the command's uses, and the caller vouches for the rest.
                        None => unsafe { lane.link.driver.launch(lane.raw, &launch) },
                        // SAFETY: as above. The slot's uses are among the command's, and it holds the
                        // value.
                        Some(slot) => unsafe {
                            slot.launch(
                                lane,
                                Staged {
                                    function: self,
                                    grid: &grid,
                                    group_bytes,
                                    launch,
                                },
                            )
                        },
                    }
                })
            };

        if self.transport == Transport::Staged {
            return staging.with_slot(
                queue,
                size_of::<F>(),
                Purpose::Functor {
                    align: align_of::<F>(),
                },
                |slot| {
                    let mut tracker = Tracker::new(queue.context(), mem::take(spare));
                    tracker.stamper = stamper;
                    if slot.travels() {
                        tracker.long_runs = LongRuns::Stream;
                    }
                    // SAFETY: the value is borrowed. The slot is ours alone, and has room for an
                    // `F`.
                    unsafe { tracker.pack_at(value, slot.start()) };
                    tracker.uses.extend(slot.uses().map(|used| Use {
                        at: usize::MAX,
                        ..used
                    }));
                    let bytes = slot.start();
                    let group_bytes = tracker.group_bytes();
                    let queued = submit(
                        Arguments {
                            bytes,
                            uses: &tracker.uses,
                            group_bytes,
                        },
                        tracker.stamper.as_ref(),
                        Some(slot),
                    );
                    *spare = tracker.recycle();
                    queued
                },
            );
        }
        // The driver's own copy is the only one that plain data needs.
        if F::LAYOUT.plain {
            return submit(
                Arguments {
                    bytes: ptr::from_mut(value).cast(),
                    uses: &[],
                    group_bytes: 0,
                },
                None,
                None,
            );
        }
        let mut tracker = Tracker::new(queue.context(), mem::take(spare));
        tracker.stamper = stamper;
        block.reserve(size_of::<F>(), align_of::<F>());
        let value = ptr::from_mut(value);
        let packed = block.as_mut_ptr();
        let bulk = const { bulk(F::LAYOUT) };
        tracker.long_runs = bulk.clone().map_or(LongRuns::Copy, LongRuns::Skip);
        // SAFETY: the value is borrowed. The block is ours alone, and has room for an `F`.
        unsafe { tracker.pack_at(value, packed) };
        // SAFETY: as above, and no code of the user's runs while this holds the two.
        let in_place = bulk.map(|run| unsafe { InPlace::new(value, packed, run) });
        let bytes = if in_place.is_some() {
            value.cast()
        } else {
            packed
        };
        let group_bytes = tracker.group_bytes();
        let queued = submit(
            Arguments {
                bytes,
                uses: &tracker.uses,
                group_bytes,
            },
            tracker.stamper.as_ref(),
            None,
        );
        drop(in_place);
        *spare = tracker.recycle();
        queued
    }

    #[inline]
    pub(crate) fn check_context(&self, context: &Context) -> Result<()> {
        if self.context() == context {
            return Ok(());
        }
        Err(Error::Foreign {
            what: format!("the kernel `{}`", self.name),
            owner: crate::Owner::Context,
        })
    }

    /// Names the field whose pointer lies at `at`.
    #[cold]
    pub(crate) fn name_of(&self, at: usize) -> String {
        format!(
            "the memory of `{}`",
            self.layout.path_to(at).trim_start_matches('.')
        )
    }

    #[inline]
    pub(crate) fn call<'a>(
        &self,
        grid: &Grid,
        args: &'a [Arg],
        addresses: &'a [u64],
    ) -> Launch<'a> {
        let Grid { groups, group, .. } = *grid;
        Launch {
            kernel: self.raw,
            dimensions: self.shape.dimensions,
            groups,
            group,
            args,
            addresses,
        }
    }

    /// Makes `args` the kernel's arguments. A staged value's pointer, which is the first, is left
    /// null.
    #[inline]
    pub(crate) fn gather(
        &self,
        arguments: &Arguments<'_>,
        grid: &Grid,
        args: &mut Vec<Arg>,
    ) -> Result<()> {
        Limit::GroupMemory.check(arguments.group_bytes, self.spare_group_memory)?;
        self.check_constants(arguments)?;
        if self.has_addresses && !arguments.uses.is_empty() {
            self.check_addresses(arguments.uses)?;
        }
        args.resize(self.parameters.len(), Arg::Word(0));
        for (&parameter, arg) in self.parameters.iter().zip(args) {
            *arg = match parameter {
                Parameter::Value { size: 0, .. } => Arg::Bytes(ZEROS.as_ptr(), self.layout.align),
                Parameter::Value { offset, size } => {
                    Arg::Bytes(arguments.bytes.wrapping_add(offset), size)
                }
                Parameter::Staged => Arg::Address(0),
                Parameter::Extent(axis) => Arg::Word(grid.extent[axis] as u64),
                // OpenCL refuses a size of zero.
                Parameter::GroupMemory => Arg::Group(arguments.group_bytes.max(1) as usize),
                Parameter::Local { offset, element } => {
                    Arg::Group((arguments.word(offset + 8) as usize * element).max(1))
                }
                Parameter::Sampler(at) => Arg::Sampler(Sampling::numbered(arguments.word(at))),
                Parameter::Pointer(at) => self.pointer(arguments, at)?,
                Parameter::Rebuilt(at) => arguments.rebuild(at),
            };
        }
        Ok(())
    }

    /// Refuses a view that is larger than a `constant` pointer may reach.
    #[inline]
    fn check_constants(&self, arguments: &Arguments<'_>) -> Result<()> {
        for &at in &self.constants {
            let bytes = arguments.used_at(at).map_or(0, |used| used.region.bytes);
            Limit::ConstantBytes.check(bytes, self.context().limit(|info| info.constant_bytes))?;
        }
        Ok(())
    }

    /// Refuses memory without an address wherever the kernel would follow one.
    fn check_addresses(&self, uses: &[Use<'_>]) -> Result<()> {
        let objects = uses
            .iter()
            .filter(|used| used.region.allocation.memory.storage == Storage::Object);
        let mut stored = objects.filter(|used| {
            used.at < self.layout.size && !self.parameters.contains(&Parameter::Pointer(used.at))
        });
        stored.next().map_or(Ok(()), |used| {
            let name = self.name_of(used.at);
            Err(Error::Unsupported(format!(
                "{name} has no address: pass it as a plain parameter, or copy it to a `Buffer`"
            )))
        })
    }

    /// The argument for a plain pointer parameter.
    #[inline]
    fn pointer(&self, arguments: &Arguments<'_>, at: usize) -> Result<Arg> {
        match arguments.used_at(at) {
            // An empty view may point just past its allocation, which drivers refuse.
            Some(used) if used.region.bytes == 0 => Ok(Arg::Address(0)),
            Some(used) if used.region.allocation.memory.storage == Storage::Object => {
                self.object(arguments, used)
            }
            _ => Ok(Arg::Address(arguments.word(at))),
        }
    }

    /// A kernel sees a buffer object from its start, so part of one takes a sub-buffer.
    fn object(&self, arguments: &Arguments<'_>, used: &Use<'_>) -> Result<Arg> {
        let region = used.region;
        let name = || self.name_of(used.at);
        let object = region.allocation.memory.object;
        let offset = region.offset();
        let bytes = region.bytes;
        if bytes == region.allocation.bytes {
            return Ok(Arg::Object(object));
        }
        let Reverse(align) = self.context().limit(|info| Reverse(info.base_align));
        if !offset.is_multiple_of(align) {
            return Err(Error::Unsupported(format!(
                "{} starts {offset} bytes into a buffer object, and a kernel's own pointer can start only at a \
                 multiple of {align}: pass the whole buffer and an index, or use a functor",
                name()
            )));
        }
        let clashes = |other: &&Use<'_>| {
            other.at != used.at && (used.writes || other.writes) && other.region.overlaps(&region)
        };
        if let Some(other) = arguments.uses.iter().find(clashes) {
            let other = self.name_of(other.at);
            return Err(Error::Unsupported(format!(
                "{} overlaps {other}, which parts of a buffer object may not",
                name()
            )));
        }
        Ok(Arg::Part {
            object,
            offset,
            bytes,
        })
    }
}

/// What a type without a size is sent as. Its C form has as many bytes as its alignment.
static ZEROS: [u8; MAX_PARAMETER_ALIGN] = [0; MAX_PARAMETER_ALIGN];

impl Arguments<'_> {
    #[inline]
    fn used_at(&self, at: usize) -> Option<&Use<'_>> {
        self.uses
            .get(self.uses.partition_point(|used| used.at < at))
            .filter(|used| used.at == at)
    }

    /// The 64 bits at `at`, where the function's layout has a pointer, a length or a sampler.
    #[inline]
    fn word(&self, at: usize) -> u64 {
        // SAFETY: the bytes are a packed value of that layout.
        unsafe { self.bytes.wrapping_add(at).cast::<u64>().read_unaligned() }
    }

    /// Turns the pointer at `at` into an offset, and returns the object that it counts from.
    fn rebuild(&self, at: usize) -> Arg {
        let Some(Use { region, .. }) = self.used_at(at) else {
            return Arg::Object(RawObject::NULL);
        };
        // SAFETY: a pointer was written there, so these bytes are packed ones and not the value's
        // own.
        unsafe {
            self.bytes
                .wrapping_add(at)
                .cast::<u64>()
                .write_unaligned(region.offset() as u64)
        };
        Arg::Object(region.allocation.memory.object)
    }
}

#[inline]
pub(crate) fn pointer_to(place: Place) -> Arg {
    match place {
        Place::Object(object, _) => Arg::Object(object),
        Place::Address(address) => Arg::Address(address),
        Place::Host(_) => unreachable!("kernels do not read memory that is only for transfers"),
    }
}

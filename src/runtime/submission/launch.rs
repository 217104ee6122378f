//! The command for one launch: pack the functor, gather the arguments, and submit.
//!
//! A launch allocates nothing once the queue's scratch vectors have grown.

use std::sync::Arc;
use std::{mem, ptr, slice};

use super::in_place::{InPlace, bulk};
use super::packing::{LongRuns, Packer};
use super::queue::State;
use super::staging::{Slot, SlotPurpose};
use super::{
    Arguments, Batch, Call, Command, Function, Grid, LaunchConfig, Needs, QueueInner, Receipt,
    SpareUses, Stash, Submission, Transport, VariableMemory, Work, pack,
};
use crate::backend::Arg;
use crate::error::Result;
use crate::layout::{DeviceCopy, Layout};
use crate::pack::ArgBlock;
use crate::runtime::allocation::{Request, Use};

/// Memory that one queue's launches reuse.
#[derive(Default)]
pub(super) struct Scratch {
    pub block: ArgBlock,
    uses: SpareUses,
    args: Vec<Arg>,
}

/// A launch whose submission has begun.
struct Launcher<'a, 'q> {
    function: &'a Arc<Function>,
    grid: &'a Grid,
    submission: Submission<'a, 'q>,
    spare_uses: &'a mut SpareUses,
    args: &'a mut Vec<Arg>,
}

impl Function {
    /// Queues the kernel as `config` says, with `functor`.
    ///
    /// # Safety
    ///
    /// `F` is the type that the function was loaded for, lifetimes aside, and running the kernel
    /// with this functor and this config is sound.
    #[inline]
    pub unsafe fn launch<'q, F: DeviceCopy>(
        self: &Arc<Self>,
        queue: &'q QueueInner,
        config: impl Into<LaunchConfig>,
        functor: &mut F,
    ) -> Result<Receipt<'q>> {
        self.check_context(&queue.context)?;
        // Converted here, a plain range compiles to none of the code for a config's other choices.
        let grid = self.cover(&config.into())?;
        if let (Transport::Staged, Some(batch)) = (self.transport, &queue.batch) {
            // SAFETY: the caller vouches for the functor and the range.
            return unsafe { self.launch_from_stash(queue, batch, &grid, functor) };
        }
        let State {
            schedule,
            staging,
            scratch,
        } = &mut *queue.lock();
        let launcher = Launcher {
            function: self,
            grid: &grid,
            submission: Submission::begin(queue, schedule),
            spare_uses: &mut scratch.uses,
            args: &mut scratch.args,
        };
        match self.transport {
            // SAFETY: the caller vouches for the functor and the range.
            Transport::ByValue => unsafe { launcher.by_value(functor, &mut scratch.block) },
            Transport::Staged => {
                let align = align_of::<F>();
                staging.with_slot(
                    queue,
                    size_of::<F>(),
                    SlotPurpose::Functor { align },
                    |slot| {
                        // SAFETY: the caller vouches for the functor and the range, and the slot
                        // has room for an `F`.
                        unsafe { launcher.staged(functor, slot) }
                    },
                )
            }
        }
    }
}

impl Function {
    /// Launches a staged functor in a run. A slot would be reused before a replay, so the functor
    /// goes to a stash of the run's `batch`.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    unsafe fn launch_from_stash<'q, F: DeviceCopy>(
        self: &Arc<Self>,
        queue: &'q QueueInner,
        batch: &Batch,
        grid: &Grid,
        functor: &F,
    ) -> Result<Receipt<'q>> {
        // The upload takes the queue's lock, so the scratch memory is taken out from under it.
        let mut scratch = mem::take(&mut queue.lock().scratch);
        let receipt = batch.with_stash(&queue.context, self.stash_request(), |stash| {
            let Scratch { block, uses, args } = &mut scratch;
            let mut needs = pack(&queue.context, slice::from_ref(functor), block, uses);
            let call = self.call_from(block, &needs, grid, Some(stash), args)?;
            let sent = stash.send(queue)?;
            let mut all_uses = mem::take(&mut needs.uses);
            all_uses.extend(self.own_uses(Some(stash)));
            let command = Command {
                uses: &all_uses,
                name: &|at| self.name_of(at),
                is_borrowed: true,
                work: call.into_work(),
            };
            // SAFETY: the arguments follow the kernel's parameters, and the stash holds the
            // functor. The uses are the views, the variables and the stash. The caller vouches for
            // running the kernel.
            let receipt = unsafe { queue.submit(command) };
            uses.put_back(all_uses);
            Ok(receipt?.after(sent))
        });
        queue.lock().scratch = scratch;
        receipt
    }

    /// Room for a staged functor that no other launch reuses.
    pub fn stash_request(&self) -> Request {
        let Layout { size, align, .. } = *self.layout;
        Request::functor(&self.context, 0, size.max(align), align)
    }

    /// Gathers `args` for the functor that has been packed into `block`, and puts the functor in
    /// `stash` if it is staged. An error leaves the stash as it was.
    #[inline]
    pub fn call_from<'a>(
        self: &'a Arc<Self>,
        block: &'a mut ArgBlock,
        needs: &Needs<'_>,
        grid: &'a Grid,
        stash: Option<&mut Stash>,
        args: &'a mut Vec<Arg>,
    ) -> Result<Call<'a>> {
        let arguments = Arguments {
            bytes: block.as_mut_ptr(),
            uses: &needs.uses,
            group_bytes: needs.group_bytes,
            staged_at: stash.as_ref().map(|stash| stash.region().place()),
        };
        self.gather(&arguments, grid, args)?;
        if let Some(stash) = stash {
            stash.set_repeated(block.as_bytes(), 1);
        }
        Ok(Call {
            function: self,
            grid,
            args,
            group_bytes: needs.group_bytes,
        })
    }

    /// What a launch uses besides the views of its functor.
    #[inline]
    pub fn own_uses<'a>(&'a self, stash: Option<&'a Stash>) -> impl Iterator<Item = Use<'a>> {
        let variables = self.variables.iter().map(VariableMemory::use_by_launch);
        variables.chain(stash.map(|stash| stash.region().reading()))
    }
}

impl<'q> Launcher<'_, 'q> {
    /// Sends the functor in the launch's parameters, which the driver copies.
    ///
    /// # Safety
    ///
    /// As for [`Function::launch`].
    #[inline(always)]
    unsafe fn by_value<F: DeviceCopy>(
        mut self,
        functor: &mut F,
        block: &mut ArgBlock,
    ) -> Result<Receipt<'q>> {
        let functor = ptr::from_mut(functor);
        if F::LAYOUT.plain {
            let needs = Needs {
                uses: self.spare_uses.take(),
                group_bytes: 0,
            };
            // SAFETY: a plain functor is its own packed form, and the caller vouches for the
            // launch.
            return unsafe { self.submit(functor.cast(), needs, None) };
        }
        block.reserve(size_of::<F>(), align_of::<F>());
        let packed = block.as_mut_ptr();
        let bulk = const { bulk(F::LAYOUT) };
        let long_runs = bulk.clone().map_or(LongRuns::Copy, LongRuns::Skip);
        // SAFETY: the functor is borrowed, and the block has room for an `F`.
        let needs = unsafe { self.packer::<F>(long_runs).pack_at(functor, packed) };
        // SAFETY: the functor and the block are borrowed exclusively and each hold an `F`, and no
        // code of the user's runs before the guard is dropped.
        let in_place = bulk.map(|run| unsafe { InPlace::new(functor, packed, run) });
        let bytes = match in_place {
            Some(_) => functor.cast(),
            None => packed,
        };
        // SAFETY: the bytes are the packed functor, and the caller vouches for the launch.
        unsafe { self.submit(bytes, needs, None) }
    }

    /// Sends the functor through `slot`.
    ///
    /// # Safety
    ///
    /// As for [`Function::launch`], and the slot has room for an `F`.
    #[inline]
    unsafe fn staged<F: DeviceCopy>(mut self, functor: &F, slot: &mut Slot) -> Result<Receipt<'q>> {
        let long_runs = if slot.is_copied() {
            LongRuns::BypassCache
        } else {
            LongRuns::Copy
        };
        // SAFETY: the functor is borrowed, and nothing else uses the slot.
        let needs = unsafe { self.packer::<F>(long_runs).pack_at(functor, slot.start()) };
        // SAFETY: the slot holds the packed functor, and the caller vouches for the launch.
        unsafe { self.submit(slot.start(), needs, Some(slot)) }
    }

    /// A packer that stamps each view as it goes, unless the arguments depend on the views' uses.
    #[inline]
    fn packer<'f, F: DeviceCopy>(&mut self, long_runs: LongRuns) -> Packer<'f, '_> {
        let stamper = if F::LAYOUT.holds.pointers && self.function.stamps_early {
            self.submission.stamper()
        } else {
            None
        };
        Packer::new(&self.function.context, stamper, long_runs, self.spare_uses)
    }

    /// Gathers the kernel's arguments from the packed `bytes`, and submits the launch.
    ///
    /// # Safety
    ///
    /// `bytes` and `needs` come from packing a functor that is still borrowed. If the function is
    /// staged, `slot` holds the packed functor. Running the kernel with that functor over the grid
    /// is sound.
    #[inline(always)]
    unsafe fn submit(
        self,
        bytes: *mut u8,
        needs: Needs<'_>,
        slot: Option<&mut Slot>,
    ) -> Result<Receipt<'q>> {
        let function = self.function;
        let mut uses = needs.uses;
        let arguments = Arguments {
            bytes,
            uses: &uses,
            group_bytes: needs.group_bytes,
            staged_at: slot.as_ref().map(|slot| slot.functor_place()),
        };
        function.gather(&arguments, self.grid, self.args)?;
        if let Some(variables) = &function.variables {
            uses.push(variables.use_by_launch());
        }
        let call = Call {
            function,
            grid: self.grid,
            args: self.args,
            group_bytes: needs.group_bytes,
        };
        let work = match slot {
            _ if self.grid.is_empty() => Work::Nothing,
            Some(slot) => slot.launch(call, &mut uses),
            None => Work::Launch(call),
        };
        let command = Command {
            uses: &uses,
            name: &|at| function.name_of(at),
            is_borrowed: true,
            work,
        };
        // SAFETY: the arguments follow the kernel's parameters. Each view has been stamped or is
        // among the uses, and so are the slot and the variables. The caller vouches for running the
        // kernel.
        let receipt = unsafe { self.submission.submit(command) };
        self.spare_uses.put_back(uses);
        receipt
    }
}

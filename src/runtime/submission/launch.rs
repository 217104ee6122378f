//! The command for one launch: pack the functor, gather the arguments, and submit.
//!
//! A launch allocates nothing once the queue's scratch vectors have grown.

use std::ptr;
use std::sync::Arc;

use super::in_place::{InPlace, bulk};
use super::packing::{LongRuns, Packer};
use super::queue::State;
use super::staging::{Slot, SlotPurpose};
use super::{
    Arguments, Call, Command, Function, Grid, LaunchConfig, Needs, QueueInner, Receipt, SpareUses,
    Submission, Transport, Work,
};
use crate::backend::Arg;
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::pack::ArgBlock;

/// Memory that one queue's launches reuse.
#[derive(Default)]
pub(super) struct Scratch {
    pub block: ArgBlock,
    pub uses: SpareUses,
    pub args: Vec<Arg>,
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
        let mut result = match &queue.batch {
            // SAFETY: the caller vouches for the functor and the range.
            None => unsafe { self.launch_plainly(queue, config, functor) },
            // SAFETY: as above.
            Some(batch) => unsafe { self.launch_in_run(queue, batch, config, functor) },
        };
        self.name_in_error(&mut result);
        result
    }

    /// Like [`launch`](Self::launch), on a queue's own handle.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    #[inline(never)]
    unsafe fn launch_plainly<'q, F: DeviceCopy>(
        self: &Arc<Self>,
        queue: &'q QueueInner,
        config: impl Into<LaunchConfig>,
        functor: &mut F,
    ) -> Result<Receipt<'q>> {
        // Converted here, a plain range compiles to none of the code for a config's other choices.
        let config = config.into();
        let _operation = self.launch_span(queue, config.range, false);
        self.check_context(&queue.context)?;
        let grid = self.cover(&config)?;
        self.watch(queue, || {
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
                            // SAFETY: the caller vouches for the functor and the range, and the
                            // slot has room for an `F`.
                            unsafe { launcher.staged(functor, slot) }
                        },
                    )
                }
            }
        })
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
        let receipt = unsafe { self.submission.send(command) };
        self.spare_uses.put_back(uses);
        receipt
    }
}

//! The command for a launch that a recording keeps.
//!
//! Unlike a plain launch, such a launch lists every use, and keeps a staged functor in a stash.

use std::sync::Arc;
use std::{mem, slice};

use super::{Batch, Stash};
use crate::backend::Arg;
use crate::error::Result;
use crate::layout::{DeviceCopy, Layout};
use crate::pack::ArgBlock;
use crate::runtime::allocation::{Request, Use};
use crate::runtime::submission::launch::Scratch;
use crate::runtime::submission::queue::State;
use crate::runtime::submission::{
    Arguments, Call, Command, Function, Grid, LaunchConfig, Needs, QueueInner, Receipt, Submission,
    Transport, VariableMemory, pack,
};

impl Function {
    /// Like [`launch`](Self::launch), on the handle of the run that `batch` collects.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    #[inline(never)]
    pub(in crate::runtime::submission) unsafe fn launch_in_run<'q, F: DeviceCopy>(
        self: &Arc<Self>,
        queue: &'q QueueInner,
        batch: &Batch,
        config: impl Into<LaunchConfig>,
        functor: &F,
    ) -> Result<Receipt<'q>> {
        let config = config.into();
        let _operation = self.launch_span(queue, config.range, false);
        self.check_context(&queue.context)?;
        let grid = self.cover(&config)?;
        self.watch(queue, || {
            if self.transport == Transport::Staged {
                // SAFETY: the caller vouches for the launch.
                return unsafe { self.launch_from_stash(queue, batch, &grid, functor) };
            }
            let State {
                schedule, scratch, ..
            } = &mut *queue.lock();
            let Scratch { block, uses, args } = scratch;
            let mut needs = pack(&queue.context, slice::from_ref(functor), block, uses);
            let call = self.call_from(block, &needs, &grid, None, args)?;
            needs.uses.extend(self.own_uses(None));
            let name = |at| self.name_of(at);
            let command = Command {
                name: &name,
                ..Command::new(&needs.uses, call.into_work())
            };
            // SAFETY: the arguments follow the kernel's parameters, and the uses are the views and
            // the variables. The caller vouches for running the kernel.
            let receipt = unsafe { Submission::begin(queue, schedule).submit(command) };
            uses.put_back(needs.uses);
            receipt
        })
    }

    /// Like [`launch_in_run`](Self::launch_in_run), for a staged functor.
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
            needs.uses.extend(self.own_uses(Some(stash)));
            let name = |at| self.name_of(at);
            let command = Command {
                name: &name,
                ..Command::new(&needs.uses, call.into_work())
            };
            // SAFETY: the arguments follow the kernel's parameters, and the stash holds the
            // functor. The uses are the views, the variables and the stash. The caller vouches for
            // running the kernel.
            let receipt = unsafe { queue.submit(command) };
            uses.put_back(needs.uses);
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

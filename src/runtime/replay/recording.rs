//! The public `Recording`: runs a closure as one submission, and replays its steps.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use super::by_hand::ByHand;
use super::prepared::Spare;
use crate::error::{Error, Owner, Result};
use crate::runtime::allocation::{Capture, Use};
use crate::runtime::context::Context;
use crate::runtime::observe::{self, shown};
use crate::runtime::queue::{Queue, Queued};
use crate::runtime::submission::{Batch, Command, Watch, Work, obstacle};

/// Launches, copies and fills that go to the driver as one submission, any number of times. It
/// stands in for stream capture and `cudaGraphLaunch`.
///
/// On CUDA a recording becomes a graph. Each command in the graph costs a fraction of a plain
/// launch, even with new arguments, and commands on unrelated memory overlap. On OpenCL the
/// commands are queued one by one, with the same results.
///
/// A recording gets its steps from the closure of [`run`](Self::run):
///
/// ```
/// use devcopy::{Context, DeviceCopy, GlobalMut, Kernel};
///
/// #[derive(DeviceCopy)]
/// #[repr(C)]
/// struct Scale<'a>(GlobalMut<'a, u32>, u32);
///
/// let source = "DEVCOPY_KERNEL(scale) {
///     DEVCOPY_FUNCTOR(f);
///     if (global_id(0) < f->_0.len) f->_0.ptr[global_id(0)] *= f->_1;
/// }";
/// let context = Context::new()?;
/// let queue = context.queue()?;
/// let mut x = context.buffer_from(&[1, 2])?;
/// let mut y = context.buffer(2)?;
/// // SAFETY: each work-item writes only its own element, in bounds.
/// let scale = unsafe { Kernel::<Scale>::functor(&context, source, "scale") }?;
///
/// let mut recording = context.recording();
/// for factor in [2, 5] {
///     recording.run(&queue, |queue| {
///         scale.launch(queue, 2, Scale(x.view_mut(), factor))?;
///         queue.copy(&x, &mut y)?;
///         Ok(())
///     })?;
/// }
/// recording.replay(&queue)?;
/// assert_eq!(y.to_vec()?, [50, 100]);
///
/// // Or the steps are added by hand, and changed one at a time.
/// let mut recording = context.recording();
/// recording.fill(&mut x, &7)?;
/// let step = recording.launch(&scale, 2)?;
/// recording.set(step, Scale(x.view_mut(), 3))?;
/// recording.replay(&queue)?;
/// assert_eq!(x.to_vec()?, [21, 21]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// A recording keeps the memory of its steps alive, but does not borrow it. So buffers can be read
/// and written between replays. A replay is ordered against all other work.
///
/// The manual has more under [recordings](crate::manual::recordings).
pub struct Recording {
    pub(super) context: Context,
    /// Holds the steps, however they were added.
    pub(super) batch: Arc<Batch>,
    pub(super) by_hand: ByHand,
    pub(super) has_run: bool,
    /// One use of each allocation that the steps use. `None` after the allocations have changed.
    pub(super) uses: Option<Vec<Capture>>,
    pub(super) spare: Spare,
}

impl Context {
    /// An empty [`Recording`].
    pub fn recording(&self) -> Recording {
        Recording {
            context: self.clone(),
            batch: Batch::new(self.inner()),
            by_hand: ByHand::new(),
            has_run: false,
            uses: None,
            spare: Spare::default(),
        }
    }
}

impl Recording {
    /// Calls `body`, and sends the commands that it queues as one submission. They become the
    /// recording's steps, in place of those of the last run.
    ///
    /// `body` gets its own handle to `queue`, and is ordinary code: the outcome is that of calling
    /// it with `queue` itself. If it waits, takes an event or otherwise needs one of its commands,
    /// the commands so far are sent first. So they are if any other queue or thread uses their
    /// memory. The commands are also sent if `body` fails or panics.
    ///
    /// On CUDA, commands that have the same kernels and dependencies as those of an earlier run
    /// reuse its graph, whatever their arguments, ranges and buffers. A warm run allocates nothing.
    ///
    /// # Errors
    ///
    /// - The error of `body`.
    /// - [`Error::Foreign`] if the queue is of another context, and [`Error::Invalid`] if the
    ///   recording has steps that were added by hand. `body` is not called then.
    /// - [`Error::Driver`] if CUDA refuses a command at the end, after which the later commands
    ///   do not run. That is [`Error::Lost`] if the commands were sent early, or if one launches a
    ///   resident functor.
    pub fn run<R>(&mut self, queue: &Queue, body: impl FnOnce(&Queue) -> Result<R>) -> Result<R> {
        let _operation =
            observe::span!(TRACE, "run", device = shown(queue.device())).around_user_code();
        self.begin_run(queue)?;
        let outer = queue.inner();
        if outer.batch.is_some() {
            let run = self.batch.between_runs();
            run.forbid_replay(obstacle::NESTED);
            run.end();
            return body(queue);
        }
        let handle = Queue::new(outer.collecting(&self.batch));
        let outcome = catch_unwind(AssertUnwindSafe(|| body(&handle)));
        let sent = self.end_run(handle, matches!(outcome, Ok(Ok(_))));
        let value = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        sent.map(|()| value)
    }

    fn begin_run(&mut self, queue: &Queue) -> Result<()> {
        self.check_queue(queue)?;
        if !self.by_hand.is_empty() {
            return Err(Error::Invalid(
                "the recording has steps that were added by hand: run another recording".into(),
            ));
        }
        self.has_run = true;
        self.uses = None;
        self.batch.between_runs().begin(self.context.inner());
        Ok(())
    }

    /// Sends what `handle` still holds, after a closure that `has_succeeded` or not.
    fn end_run(&mut self, handle: Queue, has_succeeded: bool) -> Result<()> {
        let sent = handle.inner().end_run().map_err(|error| match error {
            // The caller sees only the closure's failure, and takes its commands to be queued.
            _ if !has_succeeded => self.context.inner().link.lose(error),
            Error::Lost(_) => self.context.inner().link.lose(error),
            _ => error,
        });
        drop(handle);
        let run = self.batch.between_runs();
        if !has_succeeded || sent.is_err() {
            run.obstacle = Some(obstacle::FAILED);
        }
        run.end();
        sent
    }

    /// Queues the steps again: those of the last [run](Self::run), or those that were added by
    /// hand.
    ///
    /// # Errors
    ///
    /// - [`Error::NoReplay`] if the last run was right for one time only. The error says why: the
    ///   run failed or was sent early, or held an `unsafe` launch, a `DevicePtr`, a resident
    ///   functor, a transfer to or from the host, a loan, or a buffer that was made or written
    ///   during the run.
    /// - [`Error::NoFunctor`] if a launch has not been [set](Self::set).
    /// - [`Error::Foreign`] if the queue is of another context.
    /// - [`Error::InUse`] if a map or a loan conflicts with a step.
    /// - [`Error::Assertion`] if a kernel in Rust fails. A replay waits for such kernels.
    pub fn replay<'q>(&mut self, queue: &'q Queue) -> Result<Queued<'q>> {
        let _operation = observe::span!(TRACE, "replay", device = shown(queue.device()));
        self.check_queue(queue)?;
        let run = self.batch.between_runs();
        if let Some(reason) = run.obstacle {
            return Err(Error::NoReplay { reason });
        }
        let sent = self.by_hand.send_stashes(queue.inner())?;
        run.sequence.note_launches();
        let reporting = run.sequence.reporting_kernels();
        let functions = reporting.iter().map(|function| &**function);
        let watch = (!reporting.is_empty()).then(|| Watch::begin(queue.inner(), functions));
        let watch = watch.transpose()?;
        let merge = || {
            Use::merge(run.sequence.uses())
                .iter()
                .map(Capture::new)
                .collect()
        };
        let captures = self.uses.get_or_insert_with(merge);
        let mut uses = self.spare.uses.take();
        uses.extend(captures.iter().map(Capture::as_use));
        let command = Command {
            uses: &uses,
            name: &|position| format!("memory that step {} uses", self.by_hand.number_of(position)),
            is_borrowed: false,
            work: Work::Replay(&mut run.sequence),
        };
        // SAFETY: the memory of the steps is among the uses. Each copy and fill was checked when it
        // was added. Each launch is of a safe kernel, or was vouched for for every replay.
        let mut receipt = unsafe { queue.inner().submit(command) };
        if let Some(mut watch) = watch {
            watch.end(&mut receipt);
        }
        self.spare.uses.put_back(uses);
        run.sequence.tidy();
        Ok(Queued(receipt?.after(sent)))
    }

    fn check_queue(&self, queue: &Queue) -> Result<()> {
        if *queue.context() == self.context {
            return Ok(());
        }
        Err(Error::Foreign {
            kernel: None,
            what: "the recording".into(),
            owner: Owner::Context,
        })
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording")
            .field("steps_by_hand", &self.by_hand.len())
            .field("has_run", &self.has_run)
            .finish_non_exhaustive()
    }
}

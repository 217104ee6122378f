//! Collects the commands of a recording's run, and holds them back until the run ends.
//!
//! The run's closure gets a second handle to the queue, which has a [`Batch`]. The guard orders and
//! stamps each command of that handle as usual, and then gives it to the batch in place of the
//! driver. The batch is the stream's [holder](HoldsCommands), so anything that needs a held command
//! sends the batch early. The run then goes on collecting.
//!
//! A driver without graphs gains nothing from the delay. So it is given each command at once, and
//! only the command's number is held back. The rules for a replay are then the same on all drivers.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use super::obstacle::{self, Obstacle};
use super::{Sequence, Stash};
use crate::backend::{Storage, lock};
use crate::error::Result;
use crate::runtime::allocation::{ContextInner, Moment, Request, Use};
use crate::runtime::ordering::{Duty, HoldsCommands, Keeper, Stream};
use crate::runtime::submission::{Command, QueueInner, VariableMemory, Work};

/// A run that has collected this many steps sends them, and starts afresh.
const MAX_STEPS: usize = 1 << 16;

/// A [`Run`] that any thread can reach. No other lock of the runtime is taken under this one.
pub(crate) struct Batch(Mutex<Run>);

/// The current or the last run of a recording.
pub(crate) struct Run {
    pub sequence: Sequence,
    /// Why the run cannot be replayed. The first reason stays.
    pub obstacle: Option<Obstacle>,
    /// Whether the runtime's own state takes the held commands to be queued. If the driver then
    /// refuses one, the context is lost.
    is_relied_on: bool,
    began: Moment,
    /// How many of the steps the driver has been given.
    sent: usize,
    /// How many of the steps had been held when a number was last published.
    published: usize,
    /// The number of the last held command, until that number is published.
    unpublished: Option<u64>,
    /// The stashes of this run, in the order in which they were used.
    stashes: VecDeque<Stash>,
    /// The stashes of the run before that this run has not taken over yet.
    old_stashes: VecDeque<Stash>,
    /// Keeps the variables alive that the steps copy or fill.
    variables: Vec<VariableMemory>,
}

impl Batch {
    pub fn new(context: &ContextInner) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Run {
            sequence: Sequence::new(context),
            obstacle: None,
            is_relied_on: false,
            began: Moment::default(),
            sent: 0,
            published: 0,
            unpublished: None,
            stashes: VecDeque::new(),
            old_stashes: VecDeque::new(),
            variables: Vec::new(),
        })))
    }

    /// The last run. Between runs no queue and no stream knows the batch.
    #[inline]
    pub fn between_runs(self: &mut Arc<Self>) -> &mut Run {
        let batch = Arc::get_mut(self).expect("the run has ended");
        batch.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes a reason why the run cannot be replayed.
    pub fn forbid_replay(&self, obstacle: Obstacle) {
        lock(&self.0).forbid_replay(obstacle);
    }

    /// Holds back command `number`, which is `None` if the command was refused. Returns whether the
    /// batch has grown so large that the caller should [shed](HoldsCommands::shed) it.
    ///
    /// # Safety
    ///
    /// The command has been ordered on the stream whose holder the batch is, and is as the guard
    /// requires. The queue [can hold](QueueInner::can_hold) its work.
    #[inline]
    pub(in crate::runtime::submission) unsafe fn hold(
        &self,
        context: &ContextInner,
        number: u64,
        command: Option<&Command<'_>>,
    ) -> bool {
        let run = &mut *lock(&self.0);
        run.unpublished = Some(number);
        if let Some(Command { uses, work, .. }) = command
            && !matches!(work, Work::Nothing)
            && !work.may_go_ahead()
        {
            run.obstacle = run.obstacle.or_else(|| run.obstacle_in(work, uses));
            // SAFETY: the guard has checked the memory. The caller vouches for the work, and no
            // view was stamped early, so the uses are complete.
            unsafe { run.sequence.push(context, work, uses) };
        }
        run.sequence.len() >= MAX_STEPS || context.has_allocated_past_bound(&mut run.began)
    }

    /// Lends `fill` a stash that suits `request`, and that no other command of this run uses.
    pub(in crate::runtime::submission) fn with_stash<R>(
        &self,
        context: &Arc<ContextInner>,
        request: Request,
        fill: impl FnOnce(&mut Stash) -> Result<R>,
    ) -> Result<R> {
        let old = lock(&self.0).old_stashes.pop_front();
        let mut stash = match old {
            Some(old) if old.suits(&request) => old,
            _ => Stash::new(context, request)?,
        };
        let result = fill(&mut stash);
        let run = &mut *lock(&self.0);
        if run.obstacle.is_some() && run.sent == run.sequence.len() {
            // The command has been sent and will not be replayed, so the next one takes its stash.
            run.old_stashes.push_front(stash);
        } else {
            run.stashes.push_back(stash);
        }
        result
    }
}

impl HoldsCommands for Batch {
    fn send(&self, stream: &Stream) {
        lock(&self.0).send_early(stream, obstacle::SENT_EARLY);
    }

    fn shed(&self, stream: &Stream) -> Keeper {
        let run = &mut *lock(&self.0);
        run.forbid_replay(obstacle::TOO_LARGE);
        run.send_early(stream, obstacle::TOO_LARGE);
        (run.sent, run.published) = (0, 0);
        Box::new((run.sequence.shed(), mem::take(&mut run.stashes)))
    }
}

impl Run {
    pub fn forbid_replay(&mut self, obstacle: Obstacle) {
        self.obstacle.get_or_insert(obstacle);
    }

    /// Forgets the last run, but keeps its steps and stashes for this run to overwrite.
    pub fn begin(&mut self, context: &ContextInner) {
        self.sequence.rewind();
        self.obstacle = None;
        self.is_relied_on = false;
        self.began = context.begin_run();
        (self.sent, self.published) = (0, 0);
        self.variables.clear();
        // The stashes that the last run did not need come last, and wait for a run that does.
        self.stashes.append(&mut self.old_stashes);
        mem::swap(&mut self.stashes, &mut self.old_stashes);
    }

    /// Drops what only the run before had, and the memory of a run that cannot be replayed.
    pub fn end(&mut self) {
        self.sequence.tidy();
        if self.obstacle.is_some() {
            self.sequence.release_memory();
            self.variables.clear();
        }
    }

    /// Why a command that the run holds could not be replayed.
    #[inline]
    fn obstacle_in(&self, work: &Work<'_>, uses: &[Use<'_>]) -> Option<Obstacle> {
        if matches!(work, Work::Launch(call) if call.function.has_bare_pointers) {
            return Some(obstacle::BARE_POINTER);
        }
        let check = |used: Use<'_>| match used.region.allocation {
            allocation if allocation.is_lent => Err(obstacle::LENT),
            allocation if allocation.memory.storage == Storage::Pinned => {
                Err(obstacle::HOST_TRANSFER)
            }
            allocation if allocation.is_written_since(self.began) => Err(obstacle::HOST_WRITE),
            _ => Ok(()),
        };
        uses.iter()
            .try_for_each(|used| used.try_for_each_reached(check))
            .err()
    }

    /// Sends the held commands before the run has ended. No caller could take an error.
    fn send_early(&mut self, stream: &Stream, obstacle: Obstacle) {
        if self.published < self.sequence.len() {
            self.forbid_replay(obstacle);
        }
        if let Err(cause) = self.send(stream) {
            stream.link().lose(cause);
        }
    }

    /// Gives the held commands to the driver, and publishes their numbers even after an error.
    fn send(&mut self, stream: &Stream) -> Result<()> {
        let Some(number) = self.unpublished.take() else {
            return Ok(());
        };
        let sent = self.give_to_driver(stream);
        self.published = self.sent;
        stream.publish(number);
        match sent {
            Err(cause) if self.is_relied_on => Err(stream.link().lose(cause)),
            sent => sent,
        }?;
        if stream.link().needs_flush {
            stream.flush()?;
        }
        Ok(())
    }

    /// Gives the driver the steps that it does not have yet.
    fn give_to_driver(&mut self, stream: &Stream) -> Result<()> {
        let first = mem::replace(&mut self.sent, self.sequence.len());
        if stream.link().driver.graphs().is_none() {
            return Ok(());
        }
        stream.link().check()?;
        // SAFETY: each step was vouched for and ordered on this stream when it was held. Whatever
        // conflicts with a step, or frees its memory, sends the batch before it goes on.
        unsafe { self.sequence.send(stream, first, false) }
    }
}

impl QueueInner {
    /// A second handle to the queue, whose commands `batch` collects.
    pub fn collecting(&self, batch: &Arc<Batch>) -> Self {
        Self {
            lease: Arc::clone(&self.lease),
            batch: Some(Arc::clone(batch)),
        }
    }

    /// If this is a run's handle, notes a reason why the run cannot be replayed.
    #[inline]
    pub fn forbid_replay(&self, obstacle: Obstacle) {
        if let Some(batch) = &self.batch {
            batch.forbid_replay(obstacle);
        }
    }

    /// Notes that a resident functor is launched. The resident takes its uploads to be queued, and
    /// may change before a replay.
    #[inline]
    pub fn note_resident(&self) {
        if let Some(batch) = &self.batch {
            let run = &mut *lock(&batch.0);
            run.forbid_replay(obstacle::RESIDENT);
            run.is_relied_on = true;
        }
    }

    /// If this is a run's handle, keeps `variables` alive for the command that is to use them.
    pub fn keep(&self, variables: Option<&VariableMemory>) {
        let (Some(batch), Some(variables)) = (&self.batch, variables) else {
            return;
        };
        let is_kept = (lock(&batch.0).variables.iter()).any(|kept| kept.is_same(variables));
        if !is_kept {
            let variables = variables.clone();
            lock(&batch.0).variables.push(variables);
        }
    }

    /// Whether `batch` can hold `work` back. If not, the work goes to the driver at once, and a
    /// replay that would lack it is forbidden.
    #[inline]
    pub(in crate::runtime::submission) fn can_hold(&self, batch: &Batch, work: &Work<'_>) -> bool {
        let duty = self.streams[0].duty;
        let obstacle = match work {
            _ if duty == Duty::Timed => obstacle::TIMED,
            // Other code may queue commands of its own at any time.
            _ if self.loans.load(Ordering::Relaxed) > 0 => obstacle::LENT,
            Work::Launch(call) if duty == Duty::Adopted && call.function.has_hidden_effects() => {
                if call.function.has_bare_pointers {
                    obstacle::BARE_POINTER
                } else {
                    obstacle::PRINTS_WHEN_ADOPTED
                }
            }
            Work::Nothing
            | Work::Launch(_)
            | Work::Copy { .. }
            | Work::CopyAhead { .. }
            | Work::Fill { .. }
            | Work::Hint(..) => return true,
            Work::Replay(_) => obstacle::REPLAY,
            Work::CopyBorrowed { .. }
            | Work::Repeat { .. }
            | Work::CopyAndLaunch { .. }
            | Work::Chain { .. } => obstacle::HOST_TRANSFER,
        };
        batch.forbid_replay(obstacle);
        false
    }

    /// Waits for all commands, as [`finish`](Self::finish) does, for the runtime's own purposes.
    ///
    /// A run can still be replayed after this wait. The numbers of its commands stay held back, so
    /// a closure that goes on to read their results forbids the replay as usual.
    pub fn finish_within_run(&self) -> Result<()> {
        let Some(batch) = &self.batch else {
            return self.finish();
        };
        let stream = &self.streams[0];
        let sent = lock(&batch.0).give_to_driver(stream);
        if let Err(cause) = sent {
            stream.link().lose(cause);
        }
        self.finish_sent()
    }

    /// Ends the run that this handle collects, and sends the commands that are still held.
    pub fn end_run(&self) -> Result<()> {
        let stream = &self.streams[0];
        let schedule = &mut self.lock().schedule;
        let is_own = |holder: &mut Arc<Batch>| {
            self.batch
                .as_ref()
                .is_some_and(|own| Arc::ptr_eq(own, holder))
        };
        let Some(batch) = schedule.holder.take_if(is_own) else {
            return stream.link().check();
        };
        let sent = lock(&batch.0).send(stream);
        stream.set_holder(None);
        sent?;
        stream.pace(stream.submitted(), 1)?;
        stream.link().check()
    }
}

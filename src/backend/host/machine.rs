//! The simulated device: queues of commands, and what the host has learnt about their progress.

use std::collections::VecDeque;

use super::blocks::Blocks;
use super::calls::{Call, Calls, Fault};
use super::clock::{Clock, CommandId};
use super::device::{MEMORY_BYTES, Profile};
use super::graph::Graph;
use super::handles::Handles;
use super::judge::{Position, Rule, Verdict, Violation};
use super::kernel::{Definition, Kernel, QueuedLaunch};
use super::memory::Transfer;
use super::queue::Event;
use super::{Schedule, failure};
use crate::backend::{Callback, Dependency, RawQueue};
use crate::error::{Error, Result};

/// What a command does when it runs.
#[derive(Clone)]
pub(super) enum Work {
    Launch(QueuedLaunch),
    Transfer(Transfer),
    /// Nothing, but not before the test has opened the gates.
    Gate,
}

struct Command {
    position: Position,
    work: Work,
}

/// A queue. It outlives its handle, because the commands of a destroyed queue still run.
#[derive(Default)]
struct Queue {
    waiting: VecDeque<Command>,
    /// The commands that happen before the next one to be queued.
    tail: Clock,
    /// The number of the last command that may start.
    flushed: u64,
}

/// How a wait is getting on.
pub(super) enum Progress {
    Reached,
    Closer,
    /// No command that would help can run.
    Stuck,
}

pub(super) struct Machine {
    pub profile: Profile,
    pub schedule: Schedule,
    pub calls: Calls,
    pub violations: Vec<Violation>,

    pub blocks: Blocks,
    /// The most that the blocks on the device may take together.
    pub capacity: usize,
    pub definitions: Vec<Definition>,
    /// The positions of the live queues in `queues`.
    pub queue_handles: Handles<usize>,
    pub events: Handles<Event>,
    /// For each program, the address of its variable, if it has one.
    pub programs: Handles<Option<u64>>,
    /// The variables of destroyed programs, which last for the commands that are still queued.
    pub unloaded_variables: Vec<u64>,
    pub kernels: Handles<Kernel>,
    pub graphs: Handles<Graph>,

    queues: Vec<Queue>,
    /// The positions of the queues on which the branches of graphs run.
    hidden_queues: Vec<usize>,
    /// The callbacks that are due once those commands have run.
    callbacks: Vec<(Clock, Callback)>,
    /// How many commands have been queued.
    pub queued: u64,
    /// The commands that have run.
    ran: Clock,
    /// The serial number of each command that has run, in the order in which they ran.
    pub order: Vec<u64>,
    /// The commands that the host has seen finish, through a wait, a poll or a callback.
    pub seen: Clock,
    pub gates_are_open: bool,
    has_trapped: bool,
    pub is_closed: bool,
}

impl Machine {
    pub fn new(profile: Profile, schedule: Schedule) -> Self {
        Self {
            profile,
            schedule,
            calls: Calls::default(),
            violations: Vec::new(),
            blocks: Blocks::new(!profile.is_cuda()),
            capacity: MEMORY_BYTES,
            definitions: Vec::new(),
            queue_handles: Handles::new("queue"),
            events: Handles::new("event"),
            programs: Handles::new("program"),
            unloaded_variables: Vec::new(),
            kernels: Handles::new("kernel"),
            graphs: Handles::new("graph"),
            queues: Vec::new(),
            hidden_queues: Vec::new(),
            callbacks: Vec::new(),
            queued: 0,
            ran: Clock::default(),
            order: Vec::new(),
            seen: Clock::default(),
            gates_are_open: true,
            has_trapped: false,
            is_closed: false,
        }
    }

    /// Records `violation`, and returns the error for the call that caused it.
    pub fn report(&mut self, violation: Violation) -> Error {
        let error = failure(&violation.to_string());
        self.violations.push(violation);
        error
    }

    pub fn notice_host_writes(&mut self) {
        let verdict = self.blocks.notice_host_writes(&self.seen, self.queued);
        self.violations.extend(verdict.err());
    }

    pub fn create_queue(&mut self) -> RawQueue {
        self.queues.push(Queue::default());
        RawQueue(self.queue_handles.insert(self.queues.len() - 1))
    }

    pub fn enqueue(&mut self, queue: RawQueue, work: Work) -> Verdict {
        let index = *self.queue_handles.get(queue.0)?;
        self.push(index, work);
        Ok(())
    }

    /// Queues the `nodes` of a graph as one command of `queue`.
    pub fn enqueue_graph(
        &mut self,
        queue: RawQueue,
        nodes: Vec<Work>,
        dependencies: &[Dependency],
    ) -> Verdict {
        let own = *self.queue_handles.get(queue.0)?;
        let start = self.queues[own].tail.clone();
        let mut ends: Vec<Clock> = Vec::new();
        for (position, work) in nodes.into_iter().enumerate() {
            let mut after = start.clone();
            after.insert_all(&self.seen);
            for dependency in dependencies.iter().filter(|own| own.after == position) {
                after.insert_all(&ends[dependency.before]);
            }
            let index = self.queue_behind(&after, own);
            self.queues[index].tail.insert_all(&after);
            self.push(index, work);
            ends.push(self.queues[index].tail.clone());
        }
        ends.iter().try_for_each(|end| self.queue_after(queue, end))
    }

    /// The queue `own` or a hidden queue, which holds no command but those in `after`.
    fn queue_behind(&mut self, after: &Clock, own: usize) -> usize {
        let mut candidates = [own].into_iter().chain(self.hidden_queues.iter().copied());
        let found = candidates.find(|&index| after.contains_all(&self.queues[index].tail));
        found.unwrap_or_else(|| {
            self.queues.push(Queue::default());
            self.hidden_queues.push(self.queues.len() - 1);
            self.queues.len() - 1
        })
    }

    fn push(&mut self, index: usize, work: Work) {
        let queue = &mut self.queues[index];
        queue.tail.insert_all(&self.seen);
        let id = CommandId {
            queue: index,
            number: queue.tail.last(index) + 1,
        };
        let position = Position {
            id,
            after: queue.tail.clone(),
            serial: self.queued,
        };
        self.queued += 1;
        queue.tail.insert(id);
        queue.waiting.push_back(Command { position, work });
        if !self.profile.needs_flush() {
            queue.flushed = id.number;
        }
    }

    /// Lets all commands of `queue` start. Returns them, with the commands that they wait for.
    pub fn flush(&mut self, queue: RawQueue) -> Verdict<Clock> {
        let index = *self.queue_handles.get(queue.0)?;
        let queue = &mut self.queues[index];
        queue.flushed = queue.tail.last(index);
        Ok(queue.tail.clone())
    }

    /// Makes the later commands of `queue` wait for `earlier`.
    pub fn queue_after(&mut self, queue: RawQueue, earlier: &Clock) -> Verdict {
        let index = *self.queue_handles.get(queue.0)?;
        self.queues[index].tail.insert_all(earlier);
        Ok(())
    }

    /// Tells the host whether the commands in `target` have run.
    pub fn poll(&mut self, target: &Clock) -> Result<bool> {
        if self.has_trapped {
            // A device that has failed touches no more memory, so all of its commands have ended.
            self.run_all();
            self.seen = self.ran.clone();
            return Err(failure("a planted trap"));
        }
        let is_done = self.ran.contains_all(target);
        if is_done {
            self.seen.insert_all(target);
        }
        Ok(is_done)
    }

    pub fn call_after(&mut self, target: Clock, callback: Callback) {
        self.callbacks.push((target, callback));
        self.call_back();
    }

    /// Runs the commands that the schedule puts before `call`, although the host waits for none.
    pub fn run_unasked(&mut self, call: Call) {
        while !self.ready(None).is_empty() && self.schedule.runs_before(call) {
            self.run_one(None);
        }
    }

    /// Takes one step of a wait for `target`.
    pub fn run_towards(&mut self, target: &Clock) -> Result<Progress> {
        Ok(if self.poll(target)? {
            Progress::Reached
        } else if self.run_one(self.schedule.is_lazy().then_some(target)) {
            Progress::Closer
        } else {
            Progress::Stuck
        })
    }

    /// Runs commands until none is ready.
    pub fn run_all(&mut self) {
        while self.run_one(None) {}
    }

    /// Ends the context. The commands that are left still run, and every handle must be gone.
    pub fn close(&mut self) {
        self.is_closed = true;
        self.run_all();
        let blocks = match self.blocks.live() - self.unloaded_variables.len() {
            0 => Ok(()),
            left => Err(Rule::Leak.broken(format!("{left} allocations"))),
        };
        let verdicts = [
            blocks,
            self.queue_handles.require_empty(),
            self.events.require_empty(),
            self.programs.require_empty(),
            self.kernels.require_empty(),
            self.graphs.require_empty(),
        ];
        let leaks = verdicts.into_iter().filter_map(Result::err);
        self.violations.extend(leaks);
    }

    /// The queues whose first command can run, and is `among` those commands if any are given.
    fn ready(&self, among: Option<&Clock>) -> Vec<usize> {
        let is_ready = |queue: &Queue| {
            queue.waiting.front().is_some_and(|first| {
                let Position { id, after, .. } = &first.position;
                let is_held = matches!(first.work, Work::Gate) && !self.gates_are_open;
                let is_wanted = among.is_none_or(|among| among.contains(*id));
                is_wanted && !is_held && id.number <= queue.flushed && self.ran.contains_all(after)
            })
        };
        (0..self.queues.len())
            .filter(|&index| is_ready(&self.queues[index]))
            .collect()
    }

    /// Runs one of the commands that are [ready](Self::ready), and returns whether there was one.
    fn run_one(&mut self, among: Option<&Clock>) -> bool {
        let ready = self.ready(among);
        if ready.is_empty() {
            return false;
        }
        let queue = &mut self.queues[ready[self.schedule.choose(ready.len())]];
        let Command { position, work } = queue.waiting.pop_front().expect("the queue is ready");
        self.has_trapped |= self.calls.strikes(Fault::Trap);
        let verdict = match work {
            _ if self.has_trapped => Ok(()),
            Work::Launch(launch) => launch.run(&mut self.blocks, &position),
            Work::Transfer(transfer) => transfer.run(&mut self.blocks, &position),
            Work::Gate => Ok(()),
        };
        self.violations.extend(verdict.err());
        self.ran.insert(position.id);
        self.order.push(position.serial);
        self.call_back();
        true
    }

    fn call_back(&mut self) {
        let is_due = |(target, _): &mut (Clock, Callback)| self.ran.contains_all(target);
        for (target, callback) in self.callbacks.extract_if(.., is_due) {
            self.seen.insert_all(&target);
            callback();
        }
    }
}

//! A list of steps, which is sent as a graph where that pays, and otherwise step by step.

use std::collections::HashSet;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use super::graphs::Graphs;
use super::plan::Plan;
use super::step::{Discarded, Step};
use crate::backend::Node;
use crate::error::Result;
use crate::runtime::allocation::{ContextInner, Use};
use crate::runtime::observe::{self, shown};
use crate::runtime::ordering::{Keeper, Link, Stream};
use crate::runtime::submission::{Function, Work};

pub(crate) struct Sequence {
    link: Arc<Link>,
    /// The first `len` are in use. The others wait to be overwritten.
    steps: Vec<Step>,
    len: usize,
    /// The last version that a step was given.
    version: u64,
    plan: Plan,
    /// The steps that `plan` is for, unless they have changed since.
    planned: Option<Range<usize>>,
    graphs: Graphs,
    discarded: Discarded,
    /// Whether any step has ever launched a kernel that reports to the host.
    may_report: bool,
}

impl Sequence {
    pub fn new(context: &ContextInner) -> Self {
        Self {
            link: Arc::clone(&context.link),
            steps: Vec::new(),
            len: 0,
            version: 0,
            plan: Plan::default(),
            planned: None,
            graphs: Graphs::default(),
            discarded: Discarded::default(),
            may_report: false,
        }
    }

    /// The number of steps.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Reports each step that launches a kernel.
    #[inline]
    pub fn note_launches(&self) {
        if !observe::is_tracing() {
            return;
        }
        for (function, grid) in self.steps[..self.len].iter().filter_map(Step::launch) {
            observe::note!(
                TRACE,
                "step",
                kernel = function.name.clone(),
                range = format!("{:?}", &grid.extent[..grid.dimensions]),
                transport = shown(function.transport),
            );
        }
    }

    /// The kernels of the steps that report to the host, each once, in the order of the steps.
    #[inline]
    pub fn reporting_kernels(&self) -> Vec<Arc<Function>> {
        if !self.may_report {
            return Vec::new();
        }
        let mut seen = HashSet::new();
        let functions = self.steps[..self.len].iter().filter_map(Step::function);
        functions
            .filter(|function| function.reports.is_some() && seen.insert(Arc::as_ptr(function)))
            .cloned()
            .collect()
    }

    /// How many commands a replay gives the driver, unless the driver has graphs.
    pub fn weight(&self) -> usize {
        match self.link.driver.graphs() {
            Some(_) => 1,
            None => self.len,
        }
    }

    /// Starts again at the first step. Each new step is compared with the old step in its place.
    pub fn rewind(&mut self) {
        self.len = 0;
    }

    /// Adds a step, as [`set`](Self::set) would make it.
    ///
    /// # Safety
    ///
    /// As for [`set`](Self::set).
    #[inline]
    pub unsafe fn push(&mut self, context: &ContextInner, work: &Work<'_>, uses: &[Use<'_>]) {
        if self.len == self.steps.len() {
            self.steps.push(Step::new(context));
        }
        self.len += 1;
        // SAFETY: the caller vouches for the work.
        unsafe { self.set(self.len - 1, work, uses) };
    }

    /// Makes the step at `position` stand for `work`, and returns whether the step now uses other
    /// allocations. What the step held is kept until the next [`tidy`](Self::tidy).
    ///
    /// # Safety
    ///
    /// `work` is a launch, a copy, a fill or nothing, and is as its variant requires. `uses` are
    /// all the memory that it touches, which is of this context. For a copy they are its source and
    /// then its target. The caller borrows the memory, or the memory is captured already.
    #[inline]
    pub unsafe fn set(&mut self, position: usize, work: &Work<'_>, uses: &[Use<'_>]) -> bool {
        let step = &mut self.steps[position];
        // SAFETY: the caller vouches for the work and its uses.
        let changes = unsafe { step.set(work, uses, &mut self.discarded) };
        if changes.node {
            self.version += 1;
            step.version = self.version;
        }
        if changes.plan {
            self.planned = None;
            self.may_report |= step.function().is_some_and(|it| it.reports.is_some());
        }
        changes.allocations
    }

    /// The uses of all steps. The `at` of each is the position of its step.
    pub fn uses(&self) -> impl Iterator<Item = Use<'_>> {
        let steps = self.steps[..self.len].iter().enumerate();
        steps.flat_map(|(at, step)| step.uses().map(move |used| Use { at, ..used }))
    }

    /// Drops what is no longer part of the sequence. The caller holds no lock.
    #[inline]
    pub fn tidy(&mut self) {
        self.graphs.discarded.clear();
        self.discarded.clear();
        if self.len < self.steps.len() {
            self.steps[self.len..].iter_mut().for_each(Step::clear);
        }
    }

    /// Removes all steps, and lets go of their memory. The caller holds no lock.
    pub fn release_memory(&mut self) {
        self.steps[..self.len]
            .iter_mut()
            .for_each(Step::release_memory);
        self.len = 0;
    }

    /// Removes all steps. Their memory is released when the result is dropped.
    pub(super) fn shed(&mut self) -> Keeper {
        self.len = 0;
        self.planned = None;
        let graphs = mem::take(&mut self.graphs.discarded);
        Box::new((
            graphs,
            mem::take(&mut self.steps),
            mem::take(&mut self.discarded),
        ))
    }

    /// Drops the graphs, for a sequence that has grown for good. The caller holds no lock.
    pub fn forget_graphs(&mut self) {
        self.graphs = Graphs::default();
    }

    /// Queues all steps on `stream`.
    ///
    /// # Safety
    ///
    /// As for [`send`](Self::send).
    pub unsafe fn replay(&mut self, stream: &Stream) -> Result<()> {
        // SAFETY: the caller vouches for the steps.
        unsafe { self.send(stream, 0, true) }
    }

    /// Queues the steps from `first` on. With `is_eager`, they get a graph even if they are new.
    /// After an error, some of them may be queued.
    ///
    /// # Safety
    ///
    /// Running each step is sound. On `stream`, which is of this context, the steps come after
    /// every other command that conflicts with them, and their memory lives until they have run.
    pub(super) unsafe fn send(
        &mut self,
        stream: &Stream,
        first: usize,
        is_eager: bool,
    ) -> Result<()> {
        let range = first..self.len;
        let steps = &self.steps[range.clone()];
        if self.link.driver.graphs().is_some() {
            if self.planned.as_ref() != Some(&range) {
                self.plan.make(steps);
                self.planned = Some(range);
            }
            if self.plan.positions.is_empty() {
                return Ok(());
            }
            // SAFETY: the plan is that of the steps, each of which was valid when it was set.
            let graph = unsafe { self.graphs.prepare(&self.link, &self.plan, steps, is_eager) };
            if let Some(graph) = graph {
                // SAFETY: the graph holds the steps, and orders those that conflict. The caller
                // vouches for running them.
                return unsafe { graph.launch(stream) };
            }
        }
        let mut nodes = steps.iter().filter_map(Step::node);
        // SAFETY: the caller vouches for each step.
        nodes.try_for_each(|node| unsafe { enqueue(stream, node) })
    }
}

/// Queues one step without a graph.
///
/// # Safety
///
/// As for one step of [`Sequence::send`].
unsafe fn enqueue(stream: &Stream, node: Node<'_>) -> Result<()> {
    let driver = &stream.link().driver;
    match node {
        // SAFETY: the caller vouches for the launch.
        Node::Launch(launch) => unsafe { driver.launch(stream.raw, &launch) },
        // SAFETY: the caller vouches for both ranges, which are not empty.
        Node::Copy { to, from, bytes } => unsafe {
            driver.copy(stream.raw, to, from, bytes, false)
        },
        // SAFETY: the caller vouches for the range and the pattern.
        Node::Fill { to, pattern, bytes } => unsafe { driver.fill(stream.raw, to, pattern, bytes) },
        Node::Stage { .. } | Node::Write { .. } => unreachable!("no step stages a functor"),
    }
}

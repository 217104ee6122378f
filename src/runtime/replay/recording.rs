use std::borrow::BorrowMut;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fmt, mem, ptr};

use super::capture::Capture;
use super::prepared::{Prepared, Spare};
use crate::backend::{Node, RawGraph};
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::runtime::kernel::Grid;
use crate::runtime::memory::recycle;
use crate::runtime::queue::{Command, Lane, Use};
use crate::runtime::{Context, Kernel, Queue, Queued, Range, Source, Target, UnsafeKernel};

/// A sequence of launches and copies that is queued as one, as often as wanted.
///
/// On CUDA it becomes a graph, and each launch in it costs a fraction of a plain one, even with a
/// new functor. On OpenCL the packed commands are queued again one by one, with the same results.
///
/// It keeps the memory that it uses alive but does not borrow it, so steps can share buffers, and
/// buffers can be read and written between replays. A replay is ordered against all other work.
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
/// let (queue, mut x, mut y) = (context.queue()?, context.buffer_from(&[1, 2])?, context.buffer(2)?);
/// // SAFETY: each work-item writes only its own element, in bounds.
/// let scale = unsafe { Kernel::<Scale>::functor(&context, source, "scale") }?;
///
/// let mut recording = context.recording();
/// let step = recording.launch(&scale, 2)?;
/// recording.copy(&x, &mut y)?;
/// for factor in [2, 5] {
///     recording.set(step, Scale(x.view_mut(), factor))?;
///     recording.replay(&queue)?;
/// }
/// assert_eq!(y.to_vec()?, [10, 20]);
/// # Ok::<(), devcopy::Error>(())
/// ```
pub struct Recording {
    context: Context,
    /// Tells its steps from those of other recordings.
    id: u64,
    entries: Vec<Entry>,
    /// Each allocation that the entries use, once. `None` when that has to be worked out again.
    reach: Option<Vec<Capture>>,
    /// The driver's form of the entries. `None` until it is needed, and on OpenCL.
    graph: Option<RawGraph>,
    spare: Spare,
}

#[expect(clippy::large_enum_variant, reason = "nearly all entries are launches")]
enum Entry {
    Launch {
        prepared: Prepared,
        grid: Grid,
        /// The allocations to list, for a driver that wants them.
        addresses: Vec<u64>,
        /// Whether the functor has been set since the driver last saw it.
        changed: bool,
    },
    Copy([Capture; 2]),
}

/// One launch in a [`Recording`], whose functor is an `F`. Like a kernel, it outlives the borrows
/// in `F`.
pub struct Step<F> {
    recording: u64,
    index: usize,
    takes: PhantomData<fn() -> F>,
}

impl Context {
    /// An empty [`Recording`].
    pub fn recording(&self) -> Recording {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        let spare = Spare::default();
        Recording {
            context: self.clone(),
            id,
            entries: Vec::new(),
            reach: None,
            graph: None,
            spare,
        }
    }
}

impl Recording {
    /// Adds a launch over `range`. [`set`](Self::set) gives it its functor, before the first
    /// replay.
    ///
    /// # Errors
    ///
    /// If the kernel is of another context, the range does not suit it, or memory runs out.
    pub fn launch<F: DeviceCopy>(
        &mut self,
        kernel: &Kernel<F>,
        range: impl Into<Range>,
    ) -> Result<Step<F>> {
        // SAFETY: whoever loaded the kernel vouched for every value and range.
        unsafe { self.launch_unchecked(&kernel.0, range) }
    }

    /// Like [`launch`](Self::launch), for a kernel with preconditions.
    ///
    /// # Safety
    ///
    /// What [`UnsafeKernel::launch`] asks must hold at each replay, for every functor that the step
    /// is given.
    ///
    /// # Errors
    ///
    /// As for [`launch`](Self::launch).
    pub unsafe fn launch_unchecked<F: DeviceCopy>(
        &mut self,
        kernel: &UnsafeKernel<F>,
        range: impl Into<Range>,
    ) -> Result<Step<F>> {
        kernel.function.check_context(&self.context)?;
        let grid = kernel.function.shape.cover(range.into())?;
        let prepared = Prepared::new(&kernel.function)?;
        self.push(Entry::Launch {
            prepared,
            grid,
            addresses: Vec::new(),
            changed: true,
        });
        Ok(Step {
            recording: self.id,
            index: self.entries.len() - 1,
            takes: PhantomData,
        })
    }

    /// Adds a copy, as [`Queue::copy`] would queue it.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn copy<T>(&mut self, from: impl Source<T>, to: impl Target<T>) -> Result<()> {
        let from = from.source();
        let to = to.target();
        from.check_copy_to::<T>(&to)?;
        [from, to].iter().try_for_each(|end| {
            end.allocation
                .check_capture(&self.context, || "the memory".into())
        })?;
        if from.stop_before(&to).is_some() {
            return Err(Error::Unsupported(
                "a copy between an `ExternalBuffer` and a `Buffer` cannot be recorded".into(),
            ));
        }
        to.allocation.claims.end_forgotten_maps(true);
        self.push(Entry::Copy(
            [from.reading(), to.writing()].each_ref().map(Capture::new),
        ));
        Ok(())
    }

    /// Gives `step` its functor for later replays. Those that are already queued keep theirs.
    ///
    /// # Errors
    ///
    /// If the step is another recording's, a view is of another context, or the group memory does
    /// not fit. The old functor then stays.
    #[inline]
    pub fn set<F: DeviceCopy>(
        &mut self,
        step: Step<F>,
        mut functor: impl BorrowMut<F>,
    ) -> Result<()> {
        let entry = self
            .entries
            .get_mut(step.index)
            .filter(|_| step.recording == self.id);
        let Some(Entry::Launch {
            prepared, changed, ..
        }) = entry
        else {
            return Err(Error::Invalid(
                "the step belongs to another recording".into(),
            ));
        };
        // SAFETY: the step was made for this entry, from a kernel of `F`.
        if unsafe { prepared.store::<F>(functor.borrow_mut(), &mut self.spare) }? {
            self.reach = None;
        }
        *changed = true;
        Ok(())
    }

    /// Queues all of the steps, in order.
    ///
    /// # Errors
    ///
    /// If a step has no functor, the queue is of another context, or the host has memory mapped
    /// that conflicts.
    pub fn replay<'q>(&mut self, queue: &'q Queue) -> Result<Queued<'q>> {
        if *queue.context() != self.context {
            return Err(Error::Foreign {
                what: "the recording".into(),
                owner: crate::Owner::Context,
            });
        }
        let sent = self.bring_up_to_date(queue)?;
        let mut uses: Vec<Use<'_>> = mem::take(&mut self.spare.uses);
        uses.extend(
            self.reach
                .get_or_insert_with(|| reach(&mut self.entries))
                .iter()
                .map(Capture::as_use),
        );

        let name = |index| format!("memory that step {index} uses");
        let command = Command {
            uses: &uses,
            name: &name,
            list: None,
            unborrowed: true,
        };
        let queued = queue.lock().order.submit(queue, &command, |lane, _| {
            match (self.graph, lane.link.driver.graphs()) {
                // SAFETY: the graph is the entries, whose memory is among the command's uses. Each
                // launch was vouched for when it was added.
                (Some(graph), Some(graphs)) => unsafe { graphs.launch_graph(lane.raw, graph) },
                _ => {
                    lane.count_steps(self.entries.len());
                    let mut nodes = self.entries.iter().filter_map(Entry::node);
                    // SAFETY: as above.
                    nodes.try_for_each(|node| unsafe { enqueue(lane, &node) })
                }
            }
        });
        self.spare.uses = recycle(uses);
        queued.map(|queued| queued.after(sent))
    }

    /// Sends the functors that have changed, and builds the graph if there is to be one.
    ///
    /// Returns the receipt for the functors, if any had to travel.
    fn bring_up_to_date<'q>(&mut self, queue: &'q Queue) -> Result<Option<Queued<'q>>> {
        let graphs = self.context.driver().graphs();
        let mut position = 0;
        let mut sent = None;
        for entry in &mut self.entries {
            let runs = entry.runs();
            if let Entry::Launch {
                prepared,
                grid,
                changed: changed @ true,
                ..
            } = entry
            {
                prepared.ready(grid, &mut self.spare)?;
                prepared.send(queue, 0, &mut sent)?;
                if let (Some(graphs), Some(graph), true) = (graphs, self.graph, runs) {
                    // SAFETY: that node was made from this entry.
                    unsafe {
                        graphs.update_graph(
                            graph,
                            position,
                            &Node::Launch(prepared.function.call(grid, &prepared.args, &[])),
                        )
                    }?;
                }
                *changed = false;
            }
            position += usize::from(runs);
        }
        if let (Some(graphs), None, 1..) = (graphs, self.graph, position) {
            let nodes: Vec<_> = self.entries.iter().filter_map(Entry::node).collect();
            // SAFETY: there is a node, and each has been checked as a launch or a copy is.
            self.graph = Some(unsafe { graphs.create_graph(&nodes) }?);
        }
        Ok(sent)
    }

    fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
        self.reach = None;
        self.drop_graph();
    }

    fn drop_graph(&mut self) {
        if let (Some(graph), Some(graphs)) = (self.graph.take(), self.context.driver().graphs()) {
            // SAFETY: the graph is ours, and is not used again.
            unsafe { graphs.destroy_graph(graph) };
        }
    }
}

/// Each allocation that `entries` use, once, named by the first step that does. It also renews
/// their lists.
fn reach(entries: &mut [Entry]) -> Vec<Capture> {
    let mut reach = BTreeMap::new();
    for (index, entry) in entries.iter_mut().enumerate() {
        let uses: Vec<_> = match entry {
            Entry::Copy(ends) => ends.iter().map(Capture::as_use).collect(),
            Entry::Launch {
                prepared,
                addresses,
                ..
            } => {
                addresses.clear();
                if prepared.function.lists_addresses {
                    let reached = prepared.uses().flat_map(Use::with_reached);
                    let listed = reached.map(|used| used.region.allocation.stamps.listed_as);
                    addresses.extend(listed.filter(|&address| address != 0));
                }
                addresses.sort_unstable();
                addresses.dedup();
                prepared.uses().collect()
            }
        };
        for used in uses {
            reach
                .entry(ptr::from_ref(used.region.allocation))
                .or_insert(Use { at: index, ..used })
                .writes |= used.writes;
        }
    }
    reach.values().map(Capture::new).collect()
}

impl Entry {
    /// Drivers take no empty commands.
    fn runs(&self) -> bool {
        match self {
            Self::Launch { grid, .. } => !grid.is_empty(),
            Self::Copy([from, _]) => from.as_use().region.bytes > 0,
        }
    }

    fn node(&self) -> Option<Node<'_>> {
        self.runs().then(|| match self {
            Self::Launch {
                prepared,
                grid,
                addresses,
                ..
            } => Node::Launch(prepared.function.call(grid, &prepared.args, addresses)),
            Self::Copy(ends) => {
                let [from, to] = ends.each_ref().map(|end| end.as_use().region);
                Node::Copy {
                    to: to.place(),
                    from: from.place(),
                    bytes: to.bytes,
                }
            }
        })
    }
}

/// # Safety
///
/// As for the driver's launch or copy.
unsafe fn enqueue(lane: &Lane, node: &Node<'_>) -> Result<()> {
    match node {
        // SAFETY: the caller vouches for it.
        Node::Launch(launch) => unsafe { lane.link.driver.launch(lane.raw, launch) },
        // SAFETY: as above.
        &Node::Copy { to, from, bytes } => unsafe { lane.copy(to, from, bytes) },
        Node::Stage { .. } | Node::Write { .. } => {
            unreachable!("a recording has only launches and copies")
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.drop_graph();
    }
}

impl<F> Clone for Step<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Step<F> {}

impl<F> fmt::Debug for Step<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Step").field(&self.index).finish()
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording")
            .field("steps", &self.entries.len())
            .finish_non_exhaustive()
    }
}

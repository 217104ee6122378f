//! Sequences of launches and copies that are queued as one command.

use std::borrow::BorrowMut;
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use super::capture::Capture;
use super::entry::{Entry, LaunchEntry, merge_uses};
use super::prepared::{Prepared, Spare};
use crate::error::{Error, Owner, Result};
use crate::layout::DeviceCopy;
use crate::runtime::context::Context;
use crate::runtime::kernel::{Kernel, UnsafeKernel};
use crate::runtime::memory::{Source, Target};
use crate::runtime::queue::{Queue, Queued};
use crate::runtime::submission::{
    AddressList, Command, Graph, LaunchConfig, QueueInner, Range, Receipt, Work,
};

/// A sequence of launches and copies that is queued as one command, any number of times.
///
/// On CUDA a recording becomes a graph, and each launch in the graph costs a fraction of a plain
/// launch, even with a new functor. On OpenCL the packed commands are queued again one by one, with
/// the same results.
///
/// A recording keeps the memory that it uses alive, but does not borrow it. So steps can share
/// buffers, and buffers can be read and written between replays. A replay is ordered against all
/// other work.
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
    /// Tells the recording's steps from those of other recordings.
    id: u64,
    /// The driver's graph of the entries. The graph is `None` until a replay needs it, and always
    /// on OpenCL. This field is declared before `entries`, so that the graph is dropped before
    /// their kernels.
    graph: Option<Graph>,
    entries: Vec<Entry>,
    /// One use of each allocation that the entries use. `None` after the allocations have changed.
    uses: Option<Vec<Capture>>,
    spare: Spare,
}

/// One launch in a [`Recording`], whose functor is an `F`. Like a kernel, a step outlives the
/// borrows in `F`.
pub struct Step<F> {
    recording: u64,
    index: usize,
    takes: PhantomData<fn() -> F>,
}

impl Context {
    /// An empty [`Recording`].
    pub fn recording(&self) -> Recording {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Recording {
            context: self.clone(),
            id: NEXT.fetch_add(1, Ordering::Relaxed),
            graph: None,
            entries: Vec::new(),
            uses: None,
            spare: Spare::default(),
        }
    }
}

impl Recording {
    /// Adds a launch over `range`. Give the returned step its functor with [`set`](Self::set)
    /// before the next replay.
    ///
    /// # Errors
    ///
    /// - [`Error::Foreign`] if the kernel is of another context.
    /// - [`Error::OverLimit`] or [`Error::Invalid`] if the range does not suit the kernel.
    /// - [`Error::OutOfMemory`] if the device has no room for a staged functor.
    pub fn launch<F: DeviceCopy>(
        &mut self,
        kernel: &Kernel<F>,
        range: impl Into<Range>,
    ) -> Result<Step<F>> {
        // SAFETY: whoever loaded the kernel vouched for every value and range.
        unsafe { self.launch_unchecked(&kernel.0, range) }
    }

    /// Like [`launch`](Self::launch), for a kernel with preconditions. `range` may be a
    /// [`LaunchConfig`].
    ///
    /// # Safety
    ///
    /// The requirements of [`UnsafeKernel::launch`] must hold at each replay, for every functor
    /// that the step is given.
    ///
    /// # Errors
    ///
    /// Those of [`launch`](Self::launch), and those that [`UnsafeKernel::launch`] has for a
    /// [`LaunchConfig`].
    pub unsafe fn launch_unchecked<F: DeviceCopy>(
        &mut self,
        kernel: &UnsafeKernel<F>,
        range: impl Into<LaunchConfig>,
    ) -> Result<Step<F>> {
        let context = self.context.inner();
        kernel.function.check_context(context)?;
        let grid = kernel.function.cover(&range.into())?;
        // A replay checks again, with the group memory that the step's functor asks for.
        kernel.function.check_resident(&grid, 0)?;
        self.push(Entry::Launch(LaunchEntry {
            grid,
            prepared: Prepared::new(&kernel.function)?,
            addresses: AddressList::new(context),
            has_changed: true,
        }));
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
    /// Those of [`Queue::copy`]. Also [`Error::Invalid`] for a slice that a scope has lent, and
    /// [`Error::Unsupported`] for a copy that the driver cannot make in one step.
    pub fn copy<T>(&mut self, from: impl Source<T>, to: impl Target<T>) -> Result<()> {
        let keepers = [from.keeper(), to.keeper()];
        let from = from.source();
        let to = to.target();
        from.check_copy_to::<T>(&to)?;
        for end in [from, to] {
            end.allocation
                .check_capture(self.context.inner(), || "the memory".into())?;
        }
        if from.detour_to(&to).is_some() {
            return Err(Error::Unsupported(
                "a copy between an `ExternalBuffer` and a `Buffer` cannot be recorded".into(),
            ));
        }
        to.allocation.claims.end_forgotten_maps(true);
        self.push(Entry::Copy {
            from: Capture::new(&from.reading()),
            to: Capture::new(&to.writing()),
            _keepers: keepers,
        });
        Ok(())
    }

    /// Gives `step` its functor for later replays. Replays that are already queued keep the old
    /// functor.
    ///
    /// # Errors
    ///
    /// The old functor stays after any of these:
    ///
    /// - [`Error::Invalid`] if the step is another recording's, or a view is of a lent slice.
    /// - [`Error::Foreign`] if a view is of another context.
    /// - [`Error::OverLimit`] if the group memory does not fit.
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
        let Some(Entry::Launch(launch)) = entry else {
            return Err(Error::Invalid(
                "the step belongs to another recording".into(),
            ));
        };
        let functor: &mut F = functor.borrow_mut();
        // SAFETY: the step was made for this entry, from a kernel of `F`.
        let uses_other_memory = unsafe { launch.prepared.store(functor, &mut self.spare) }?;
        if uses_other_memory {
            self.uses = None;
        }
        launch.has_changed = true;
        Ok(())
    }

    /// Queues all of the steps, in order.
    ///
    /// # Errors
    ///
    /// - [`Error::NoFunctor`] if a launch has not been [set](Self::set).
    /// - [`Error::Foreign`] if the queue is of another context.
    /// - [`Error::InUse`] if a map or a loan conflicts with a step.
    /// - [`Error::Unsupported`] if a kernel cannot reach a view of an OpenCL buffer object.
    /// - [`Error::OverLimit`] if a view behind a `constant` pointer is too large, or a
    ///   cooperative step has too much group memory for all its groups to be resident.
    pub fn replay<'q>(&mut self, queue: &'q Queue) -> Result<Queued<'q>> {
        if *queue.context() != self.context {
            return Err(Error::Foreign {
                what: "the recording".into(),
                owner: Owner::Context,
            });
        }
        let sent = self.send_changes(queue.inner())?;
        self.build_graph()?;
        let captures = self.uses.get_or_insert_with(|| {
            for entry in &mut self.entries {
                if let Entry::Launch(launch) = entry {
                    launch.addresses.set(launch.prepared.uses());
                }
            }
            merge_uses(&self.entries)
        });
        let mut uses = self.spare.uses.take();
        uses.extend(captures.iter().map(Capture::as_use));
        let command = Command {
            uses: &uses,
            name: &|index| format!("memory that step {index} uses"),
            is_borrowed: false,
            work: match &self.graph {
                Some(graph) => Work::Graph(graph),
                None => Work::Steps(&self.entries),
            },
        };
        // SAFETY: the work is the entries, whose memory is among the uses. Each copy was checked,
        // and each launch was vouched for, when it was added.
        let receipt = unsafe { queue.inner().submit(command) };
        self.spare.uses.put_back(uses);
        Ok(Queued(receipt?.after(sent)))
    }

    /// Updates the graph with the functors that have changed, and uploads those that are staged.
    ///
    /// Returns the receipt for the uploads, if there were any.
    fn send_changes<'q>(&mut self, queue: &'q QueueInner) -> Result<Option<Receipt<'q>>> {
        let mut sent = None;
        // The position in the graph, which has no node for an empty entry.
        let mut position = 0;
        for entry in &mut self.entries {
            let has_node = !entry.is_empty();
            if let Entry::Launch(launch) = entry
                && launch.has_changed
            {
                launch.prepared.gather(&launch.grid, &mut self.spare)?;
                launch.prepared.send(queue, 0, &mut sent)?;
                if has_node && let Some(graph) = &mut self.graph {
                    // SAFETY: the node at that position is an earlier launch of this entry.
                    unsafe { graph.update(position, &launch.node()) }?;
                }
                launch.has_changed = false;
            }
            position += usize::from(has_node);
        }
        Ok(sent)
    }

    /// Builds the graph, unless it exists, the driver has no graphs, or all entries are empty.
    fn build_graph(&mut self) -> Result<()> {
        let link = &self.context.inner().link;
        if self.graph.is_some() || link.driver.graphs().is_none() {
            return Ok(());
        }
        let nodes: Vec<_> = self.entries.iter().filter_map(Entry::node).collect();
        if !nodes.is_empty() {
            // SAFETY: there is a node, and each has been checked as a launch or a copy is.
            self.graph = Some(unsafe { Graph::new(link, &nodes) }?);
        }
        Ok(())
    }

    fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
        self.uses = None;
        self.graph = None;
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

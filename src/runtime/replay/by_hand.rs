//! The steps of a recording that are added, and changed, one at a time.

use std::borrow::BorrowMut;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fmt, slice};

use super::Recording;
use super::prepared::check_capture;
use crate::backend::Arg;
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::pack::ArgBlock;
use crate::runtime::allocation::{Region, Use};
use crate::runtime::kernel::{Kernel, UnsafeKernel};
use crate::runtime::memory::{Source, Target};
use crate::runtime::submission::{
    Function, Grid, LaunchConfig, QueueInner, Range, Receipt, Stash, Transport, VariableMemory,
    Work, copies_from_seed, driver_pattern, pack,
};

/// A handle to one launch in a [`Recording`], like a kernel node of a CUDA graph.
/// [`Recording::set`] gives the launch its functor, an `F`.
///
/// [`Recording`] has an example. Like a kernel, a step outlives the borrows in `F`.
pub struct Step<F> {
    recording: u64,
    index: usize,
    takes: PhantomData<fn() -> F>,
}

/// What a recording knows about the user's steps, beyond its sequence.
pub(super) struct ByHand {
    /// Tells the recording's steps from those of other recordings.
    id: u64,
    entries: Vec<Entry>,
    args: Vec<Arg>,
}

// SAFETY: only `Arg` is not `Sync`, and its pointer is read only by whoever has `&mut ByHand`.
unsafe impl Sync for ByHand {}

/// One step as the user has added it. A fill may take several steps of the sequence.
#[derive(Default)]
struct Entry {
    /// The position of the entry's first step in the sequence.
    position: usize,
    launch: Option<Launch>,
    /// Holds a staged functor, or a fill's seed.
    stash: Option<Stash>,
    /// Holds the programs of the operands that are variables.
    _variables: [Option<VariableMemory>; 2],
}

struct Launch {
    function: Arc<Function>,
    /// `None` if the kernel works out its range from each functor.
    grid: Option<Grid>,
    has_functor: bool,
}

impl ByHand {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT.fetch_add(1, Ordering::Relaxed),
            entries: Vec::new(),
            args: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The number by which the user knows the step at `position` of the sequence.
    pub fn number_of(&self, position: usize) -> usize {
        let begun = self
            .entries
            .partition_point(|entry| entry.position <= position);
        begun.checked_sub(1).unwrap_or(position)
    }

    /// Uploads the stashes that have changed, and returns the receipt for that, if there were any.
    /// Fails if a launch has no functor.
    pub fn send_stashes<'q>(&mut self, queue: &'q QueueInner) -> Result<Option<Receipt<'q>>> {
        let mut sent = None;
        for entry in &mut self.entries {
            if let Some(launch) = entry.launch.as_ref().filter(|launch| !launch.has_functor) {
                let kernel = launch.function.name.clone();
                return Err(Error::NoFunctor { kernel });
            }
            if let Some(stash) = &mut entry.stash
                && let Some(receipt) = stash.send(queue)?
            {
                sent = Some(receipt.after(sent));
            }
        }
        Ok(sent)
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
    /// - [`Error::Invalid`] if the recording has been [run](Self::run).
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
        // SAFETY: the caller vouches for the launches.
        unsafe { self.push_launch(kernel, Some(range.into())) }
    }

    /// Like [`launch`](Self::launch), for a kernel that is written in Rust. The step's range is the
    /// one that the kernel [works out](Kernel::range_for) from the functor that it was last given.
    ///
    /// # Errors
    ///
    /// Those of [`launch`](Self::launch), but [`set`](Self::set) reports those of the range.
    pub fn step<F: DeviceCopy>(&mut self, kernel: &Kernel<F>) -> Result<Step<F>> {
        // SAFETY: whoever loaded the kernel vouched for every value and range.
        unsafe { self.push_launch(&kernel.0, None) }
    }

    /// # Safety
    ///
    /// As for [`launch_unchecked`](Self::launch_unchecked). Without a `config`, for every range.
    unsafe fn push_launch<F: DeviceCopy>(
        &mut self,
        kernel: &UnsafeKernel<F>,
        config: Option<LaunchConfig>,
    ) -> Result<Step<F>> {
        self.check_has_not_run()?;
        let context = self.context.inner();
        let function = &kernel.function;
        function.check_context(context)?;
        let grid = config.map(|config| cover(function, &config)).transpose()?;
        let stash = (function.transport == Transport::Staged)
            .then(|| Stash::new(context, function.stash_request()))
            .transpose()?;
        let launch = Launch {
            function: Arc::clone(function),
            grid,
            has_functor: false,
        };
        let entry = self.push_entry([None; 2]);
        entry.launch = Some(launch);
        entry.stash = stash;
        // SAFETY: the step does nothing until it is set.
        unsafe { self.push_step(&Work::Nothing, &[]) };
        Ok(Step {
            recording: self.by_hand.id,
            index: self.by_hand.len() - 1,
            takes: PhantomData,
        })
    }

    /// Adds a copy, as [`Queue::copy`](crate::Queue::copy) would queue it.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::copy`](crate::Queue::copy). Also [`Error::Invalid`] for a slice that a
    /// scope has lent or a recording that has been [run](Self::run), and [`Error::Unsupported`] for
    /// a copy that the driver cannot make in one step.
    pub fn copy<T>(&mut self, from: impl Source<T>, to: impl Target<T>) -> Result<()> {
        let variables = [from.variables(), to.variables()];
        let from = from.source();
        let to = to.target();
        from.check_copy_to::<T>(&to)?;
        self.check_operand(from)?;
        self.check_operand(to)?;
        if from.detour_to(&to).is_some() {
            return Err(Error::Unsupported(
                "a copy between an `ExternalBuffer` and a `Buffer` cannot be recorded".into(),
            ));
        }
        to.allocation.claims.end_forgotten_maps(true);
        self.push_entry(variables);
        // SAFETY: both regions have been checked, and the driver can copy between them.
        unsafe { self.push_copy(from, to) };
        Ok(())
    }

    /// Adds a fill, as [`Queue::fill`](crate::Queue::fill) would queue it.
    ///
    /// # Errors
    ///
    /// - [`Error::Foreign`] if the memory is of another context.
    /// - [`Error::Invalid`] for a slice that a scope has lent, or a recording that has been
    ///   [run](Self::run).
    /// - [`Error::OutOfMemory`] if the device has no room for a copy of `value`.
    pub fn fill<T: DeviceCopy>(&mut self, to: impl Target<T>, value: &T) -> Result<()> {
        let variables = [to.variables(), None];
        let to = to.target();
        self.check_operand(to)?;
        to.allocation.claims.end_forgotten_maps(true);
        let mut block = ArgBlock::new();
        let element = block.pack(value).as_bytes();
        if to.bytes == 0 {
            self.push_entry(variables);
        } else if let Some(pattern) = driver_pattern(self.context.inner(), to, element) {
            self.push_entry(variables);
            // SAFETY: the region has been checked, and the driver can fill it with that pattern.
            unsafe { self.push_step(&Work::Fill { to, pattern }, &[to.writing()]) };
        } else {
            let mut seed = Stash::new(self.context.inner(), Stash::request_for_seed(to, element))?;
            seed.set_seed(to, element);
            let index = self.by_hand.len();
            self.push_entry(variables);
            for (from, to) in copies_from_seed(seed.region(), to) {
                // SAFETY: the regions are apart, and lie in `to` or in a seed that suits `to`.
                unsafe { self.push_copy(from, to) };
            }
            self.by_hand.entries[index].stash = Some(seed);
        }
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
    /// - [`Error::OverLimit`] if the group memory or a view behind a `constant` pointer is too
    ///   large.
    /// - [`Error::Unsupported`] if the kernel cannot reach a view of an OpenCL buffer object.
    /// - For a step from [`step`](Self::step), those of [`Kernel::range_for`], and
    ///   [`Error::OverLimit`] if the range is too large.
    #[inline]
    pub fn set<F: DeviceCopy>(
        &mut self,
        step: Step<F>,
        mut functor: impl BorrowMut<F>,
    ) -> Result<()> {
        let ByHand { id, entries, args } = &mut self.by_hand;
        let Some(Entry {
            position,
            launch: Some(launch),
            stash,
            ..
        }) = entries
            .get_mut(step.index)
            .filter(|_| step.recording == *id)
        else {
            return Err(Error::Invalid(
                "the step belongs to another recording".into(),
            ));
        };
        let function = &launch.function;
        let functor: &mut F = functor.borrow_mut();
        let spare = &mut self.spare;
        let functor = slice::from_ref(functor);
        let needs = pack(
            &function.context,
            functor,
            &mut spare.block,
            &mut spare.uses,
        );
        check_capture(function, &needs.uses)?;
        let grid = match &launch.grid {
            Some(grid) => grid,
            None => &cover(
                function,
                &function.range_for_packed(spare.block.as_bytes())?.into(),
            )?,
        };
        let call = function.call_from(&mut spare.block, &needs, grid, stash.as_mut(), args)?;
        let mut uses = needs.uses;
        uses.extend(function.own_uses(stash.as_ref()));
        let sequence = &mut self.batch.between_runs().sequence;
        // SAFETY: the step was made for this entry, from a kernel of `F` that was vouched for. The
        // uses are the functor's views, which are borrowed, the variables and the stash.
        if unsafe { sequence.set(*position, &call.into_work(), &uses) } {
            self.uses = None;
            sequence.tidy();
        }
        spare.uses.put_back(uses);
        launch.has_functor = true;
        Ok(())
    }

    fn check_has_not_run(&self) -> Result<()> {
        if !self.has_run {
            return Ok(());
        }
        Err(Error::Invalid(
            "the recording gets its steps from `run`: add steps by hand to another recording"
                .into(),
        ))
    }

    /// Fails unless the recording can take a step on `region`.
    fn check_operand(&self, region: Region<'_>) -> Result<()> {
        self.check_has_not_run()?;
        let name = || "the memory".into();
        region.allocation.check_capture(self.context.inner(), name)
    }

    /// Begins an entry, to which the steps that are pushed next belong.
    fn push_entry(&mut self, variables: [Option<&VariableMemory>; 2]) -> &mut Entry {
        let sequence = &mut self.batch.between_runs().sequence;
        sequence.forget_graphs();
        self.uses = None;
        let entries = &mut self.by_hand.entries;
        entries.push(Entry {
            position: sequence.len(),
            _variables: variables.map(Option::<&_>::cloned),
            ..Entry::default()
        });
        entries.last_mut().expect("an entry was just pushed")
    }

    /// # Safety
    ///
    /// As for [`Sequence::push`](crate::runtime::submission::Sequence::push).
    unsafe fn push_step(&mut self, work: &Work<'_>, uses: &[Use<'_>]) {
        let sequence = &mut self.batch.between_runs().sequence;
        // SAFETY: the caller vouches for the work.
        unsafe { sequence.push(self.context.inner(), work, uses) };
    }

    /// # Safety
    ///
    /// The regions are borrowed, of this context, and as [`Work::Copy`] requires.
    unsafe fn push_copy(&mut self, from: Region<'_>, to: Region<'_>) {
        // SAFETY: the uses are the copy's source and its target, for which the caller vouches.
        unsafe { self.push_step(&Work::Copy { to, from }, &[from.reading(), to.writing()]) };
    }
}

/// The grid of a step that launches `function` as `config` says.
fn cover(function: &Function, config: &LaunchConfig) -> Result<Grid> {
    let in_kernel = |error: Error| error.in_kernel(&function.name);
    let grid = function.cover(config).map_err(in_kernel)?;
    // `set` checks again, with the group memory that the step's functor asks for.
    function.check_resident(&grid, 0).map_err(in_kernel)?;
    Ok(grid)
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

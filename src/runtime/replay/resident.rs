//! Kernels that keep their functors between launches.

use std::borrow::BorrowMut;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use super::FieldPath;
use super::overlap::Overlaps;
use super::prepared::{Prepared, Spare};
use crate::backend::{MAX_WRITTEN, lock};
use crate::error::{Error, Result};
use crate::layout::{DeviceCopy, Kind, Layout, Role};
use crate::runtime::kernel::{Kernel, UnsafeKernel};
use crate::runtime::queue::{Queue, Queued};
use crate::runtime::submission::{
    Chain, Command, Function, LaunchConfig, QueueInner, Range, Receipt, Work,
};

/// A kernel that keeps its functor (its arguments) between launches. Use it for a large functor
/// that changes little.
///
/// A functor that is too large for the kernel's parameters stays in device memory. So it launches
/// as fast as a small functor, and a change sends only the changed bytes. A launch that is already
/// queued never sees a later change.
///
/// A resident keeps the memory of its views alive, but does not borrow it. So buffers can be read
/// and written between launches. A launch that would conflict with an open map fails with
/// [`Error::InUse`].
///
/// ```
/// use devcopy::{Context, DeviceCopy, GlobalMut, Kernel, field};
///
/// #[derive(DeviceCopy)]
/// #[repr(C)]
/// struct Lookup<'a> {
///     out: GlobalMut<'a, f32>,
///     table: [f32; 2000],
/// }
///
/// let source = "DEVCOPY_KERNEL(lookup) {
///     DEVCOPY_FUNCTOR(f);
///     if (global_id(0) < f->out.len) f->out.ptr[global_id(0)] = f->table[global_id(0) % 2000];
/// }";
/// let context = Context::new()?;
/// let queue = context.queue()?;
/// let mut out = context.buffer(2)?;
/// // SAFETY: each work-item writes only its own element, in bounds.
/// let lookup = unsafe { Kernel::<Lookup>::functor(&context, source, "lookup") }?.resident()?;
///
/// lookup.store(Lookup { out: out.view_mut(), table: [1.0; 2000] })?;
/// lookup.launch(&queue, 2)?;
/// assert_eq!(out.to_vec()?, [1.0, 1.0]);
///
/// lookup.set(field!(Lookup, table).at(1)?, 5.0)?;
/// lookup.launch(&queue, 2)?;
/// assert_eq!(out.to_vec()?, [1.0, 5.0]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [recordings](crate::manual::recordings).
pub struct Resident<F>(UnsafeResident<F>);

/// A [`Resident`] of an [`UnsafeKernel`]. Its functor is stored and changed safely, and each launch
/// is `unsafe`.
///
/// ```
/// use devcopy::{Context, GlobalMut, UnsafeKernel};
///
/// let source = "DEVCOPY_KERNEL(bump) { DEVCOPY_FUNCTOR(f); f->ptr[global_id(0)] += 1; }";
/// let context = Context::new()?;
/// let bump = UnsafeKernel::<GlobalMut<u32>>::functor(&context, source, "bump")?.resident()?;
///
/// let queue = context.queue()?;
/// let mut counts = context.buffer_from(&[1, 2])?;
/// bump.store(counts.view_mut())?;
/// // SAFETY: the stored view has an element for each work-item.
/// unsafe { bump.launch(&queue, 2) }?;
/// assert_eq!(counts.to_vec()?, [2, 3]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [recordings](crate::manual::recordings).
pub struct UnsafeResident<F> {
    state: Mutex<State>,
    /// The state's kernel, which can be named without the lock.
    function: Arc<Function>,
    takes: PhantomData<fn() -> F>,
}

struct State {
    /// The graph in which a small change travels with its launch.
    chain: Option<Chain>,
    prepared: Prepared,
    spare: Spare,
    overlaps: Overlaps,
}

impl<F: DeviceCopy> Kernel<F> {
    /// Gives the kernel room for a functor of its own, which [`Resident::store`] then fills.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the device has no room for a staged functor.
    pub fn resident(&self) -> Result<Resident<F>> {
        self.0.resident().map(Resident)
    }
}

impl<F: DeviceCopy> UnsafeKernel<F> {
    /// Gives the kernel room for a functor of its own, which [`UnsafeResident::store`] then fills.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the device has no room for a staged functor.
    pub fn resident(&self) -> Result<UnsafeResident<F>> {
        let state = State {
            chain: None,
            prepared: Prepared::new(&self.function)?,
            spare: Spare::default(),
            overlaps: Overlaps::default(),
        };
        Ok(UnsafeResident {
            state: Mutex::new(state),
            function: Arc::clone(&self.function),
            takes: PhantomData,
        })
    }
}

impl<F: DeviceCopy> Resident<F> {
    /// Replaces the whole functor, which may be an `F`, a `&mut F` or a `Box<F>`.
    ///
    /// # Errors
    ///
    /// The old functor stays after any of these:
    ///
    /// - [`Error::Foreign`] if a view is of another context.
    /// - [`Error::Invalid`] if a view is of a slice that a scope has lent.
    /// - [`Error::OverLimit`] if the group memory does not fit.
    pub fn store(&self, functor: impl BorrowMut<F>) -> Result<()> {
        self.0.store(functor)
    }

    /// Replaces one field, which may be a view or hold views.
    ///
    /// # Errors
    ///
    /// - [`Error::NoFunctor`] if no functor has been stored.
    /// - [`Error::Invalid`] if the field is not sent to the device, or a view is of a lent slice.
    /// - [`Error::Foreign`] if a view is of another context.
    pub fn set<T: DeviceCopy>(&self, field: FieldPath<F, T>, value: T) -> Result<()> {
        self.0.set(field, value)
    }

    /// Sends the changes to the functor, and queues the kernel over `range`.
    ///
    /// # Errors
    ///
    /// Those of [`Kernel::launch`], and:
    ///
    /// - [`Error::NoFunctor`] if no functor has been stored.
    /// - [`Error::Overlap`] if a view that was [set](Self::set) overlaps another, and one of them
    ///   writes.
    /// - [`Error::InUse`] if a map or a loan conflicts with a view.
    pub fn launch<'q>(&self, queue: &'q Queue, range: impl Into<Range>) -> Result<Queued<'q>> {
        // SAFETY: whoever loaded the kernel vouched for every functor and range.
        unsafe { self.0.launch(queue, range) }
    }

    /// Like [`launch`](Self::launch), over the [range](Kernel::range_for) that a kernel which is
    /// written in Rust works out for the functor as it is now.
    ///
    /// # Errors
    ///
    /// Those of [`Kernel::range_for`] and of [`launch`](Self::launch).
    pub fn run<'q>(&self, queue: &'q Queue) -> Result<Queued<'q>> {
        let function = &self.0.function;
        // One lock covers the range and the launch, so no other thread changes the functor between
        // them. The span of the launch must open outside the lock, before the range is known.
        let _operation = function.launch_span(queue.inner(), None, true);
        let mut state = lock(&self.0.state);
        let range = state.prepared.range()?;
        // SAFETY: whoever loaded the kernel vouched for every functor and range.
        let mut result = unsafe { state.launch(queue.inner(), &range.into()) };
        function.name_in_error(&mut result);
        result.map(Queued)
    }
}

impl<F: DeviceCopy> UnsafeResident<F> {
    /// Replaces the whole functor, which may be an `F`, a `&mut F` or a `Box<F>`.
    ///
    /// # Errors
    ///
    /// Those of [`Resident::store`].
    pub fn store(&self, mut functor: impl BorrowMut<F>) -> Result<()> {
        let functor: &mut F = functor.borrow_mut();
        let state = &mut *lock(&self.state);
        // SAFETY: the kernel was loaded for `F`.
        unsafe { state.prepared.store(functor, &mut state.spare) }
    }

    /// Replaces one field, which may be a view or hold views.
    ///
    /// # Errors
    ///
    /// Those of [`Resident::set`].
    pub fn set<T: DeviceCopy>(&self, field: FieldPath<F, T>, mut value: T) -> Result<()> {
        const {
            assert!(
                !T::LAYOUT.holds.group_memory,
                "group memory is laid out as a whole: use `store`"
            )
        };
        if !is_sent(F::LAYOUT, field.offset, T::LAYOUT) {
            let path = F::LAYOUT.path_to(field.offset);
            return Err(Error::Invalid(format!(
                "`{}` is not sent as a field of its own",
                path.trim_start_matches('.')
            )));
        }
        let state = &mut *lock(&self.state);
        // SAFETY: the path leads to a `T` that safe code can assign. The field is sent, and holds
        // no group memory.
        unsafe {
            state
                .prepared
                .patch(field.offset, &mut value, &mut state.spare)
        }
    }

    /// Sends the changes to the functor, and queues the kernel over `range`, which may be a
    /// [`LaunchConfig`].
    ///
    /// # Safety
    ///
    /// The requirements of [`UnsafeKernel::launch`] must hold for this range, and for the functor
    /// as all calls of [`store`](Self::store) and [`set`](Self::set), from any thread, have left
    /// it.
    ///
    /// # Errors
    ///
    /// Those of [`Resident::launch`] and of [`UnsafeKernel::launch`].
    pub unsafe fn launch<'q>(
        &self,
        queue: &'q Queue,
        range: impl Into<LaunchConfig>,
    ) -> Result<Queued<'q>> {
        let config = range.into();
        let _operation = self.function.launch_span(queue.inner(), config.range, true);
        let mut state = lock(&self.state);
        // SAFETY: the caller vouches for the functor and the range.
        let mut result = unsafe { state.launch(queue.inner(), &config) };
        self.function.name_in_error(&mut result);
        result.map(Queued)
    }
}

impl State {
    /// Sends the functor's changes, and submits the launch.
    ///
    /// # Safety
    ///
    /// Running the kernel as `config` says with the stored functor is sound, if its views do not
    /// conflict.
    unsafe fn launch<'q>(
        &mut self,
        queue: &'q QueueInner,
        config: &LaunchConfig,
    ) -> Result<Receipt<'q>> {
        self.prepared.function.check_context(&queue.context)?;
        let grid = self.prepared.function.cover(config)?;
        self.check_overlaps()?;
        let prepared = &mut self.prepared;
        prepared.gather(&grid, &mut self.spare)?;

        // Where it can, a small change travels in one graph with the launch.
        let can_chain =
            !grid.is_empty() && queue.batch.is_none() && Chain::is_available(&queue.context, &grid);
        queue.note_resident();
        let mut sent = None;
        prepared.send(queue, if can_chain { MAX_WRITTEN } else { 0 }, &mut sent)?;

        let mut uses = self.spare.uses.take();
        uses.extend(prepared.uses());
        let call = prepared.call(&grid);
        let work = match (prepared.unsent(), uses.last_mut()) {
            (Some(send), Some(storage)) => {
                storage.writes = true;
                let chain = &mut self.chain;
                Work::Chain { chain, send, call }
            }
            _ => call.into_work(),
        };
        let command = Command {
            uses: &uses,
            name: &|at| prepared.function.name_of(at),
            is_borrowed: false,
            work,
        };
        // SAFETY: the arguments are the functor's, whose views do not conflict and are among the
        // uses. A chain always writes to the functor's storage and nowhere else, and the storage is
        // among the uses as a write. The caller vouches for running the kernel.
        let submit = || unsafe { queue.submit(command) };
        let receipt = prepared.function.watch(queue, submit);
        self.spare.uses.put_back(uses);
        let receipt = receipt?;
        prepared.note_sent();
        Ok(receipt.after(sent))
    }

    fn check_overlaps(&mut self) -> Result<()> {
        self.prepared.views.sort();
        let Some(offsets) = self.overlaps.find(&self.prepared.views) else {
            return Ok(());
        };
        let [first, second] = offsets.map(|at| self.prepared.function.name_of(at));
        Err(Error::Overlap {
            kernel: None,
            first,
            second,
        })
    }
}

/// Whether `wanted` lies at `offset` of `whole`, as a field or element that the device gets.
fn is_sent(whole: &Layout, offset: usize, wanted: &Layout) -> bool {
    match whole.kind {
        Kind::Ignored => false,
        _ if offset == 0 && whole.identity.id() == wanted.identity.id() => true,
        // A field with a C form is described as that form, which is plain data of its size.
        _ if offset == 0 && whole.plain && whole.size == wanted.size => true,
        // All bytes of an opaque type are sent.
        Kind::Struct {
            role: Role::Opaque, ..
        } => true,
        // A view of opaque elements is described as another type than its field has. Its own fields
        // are private, so a path that leads into it ends at the whole view.
        Kind::Struct {
            role: Role::View, ..
        }
        | Kind::Pointer { .. } => offset == 0 && whole.size == wanted.size,
        Kind::Array { element, .. } => {
            element.size > 0 && is_sent(element, offset % element.size, wanted)
        }
        Kind::Struct {
            fields,
            role: Role::Record | Role::Transparent,
            ..
        } => fields.iter().any(|field| {
            (field.offset..field.end()).contains(&offset)
                && is_sent(field.layout, offset - field.offset, wanted)
        }),
        _ => false,
    }
}

impl<F> fmt::Debug for Resident<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Resident").field(&self.0.function).finish()
    }
}

impl<F> fmt::Debug for UnsafeResident<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("UnsafeResident")
            .field(&self.function)
            .finish()
    }
}

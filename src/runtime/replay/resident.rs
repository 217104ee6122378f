use std::borrow::BorrowMut;
use std::marker::PhantomData;
use std::sync::Mutex;
use std::{fmt, mem};

use super::FieldPath;
use super::overlap::Overlaps;
use super::prepared::{Prepared, Spare};
use crate::backend::{MAX_WRITTEN, lock};
use crate::error::{Error, Result};
use crate::layout::{DeviceCopy, Kind, Layout, Role};
use crate::runtime::memory::recycle;
use crate::runtime::queue::{Chain, Command, Staged, Use};
use crate::runtime::{Kernel, Queue, Queued, Range};

/// A kernel with a functor that is packed once and launched many times.
///
/// A staged functor stays on the device, so a large one launches as fast as a small one, and a
/// change sends only its own bytes. A launch that is queued never sees a later change.
///
/// It keeps the memory of its views alive but does not borrow it, so buffers can be read and
/// written between launches. A launch that would conflict with an open map is an error.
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
/// let (queue, mut out) = (context.queue()?, context.buffer(2)?);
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
pub struct Resident<F> {
    state: Mutex<State>,
    takes: PhantomData<fn() -> F>,
}

struct State {
    prepared: Prepared,
    spare: Spare,
    chain: Option<Chain>,
    overlaps: Overlaps,
}

impl<F: DeviceCopy> Kernel<F> {
    /// The kernel with room for a functor of its own, which [`Resident::store`] then gives it.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn resident(&self) -> Result<Resident<F>> {
        let state = State {
            prepared: Prepared::new(&self.0.function)?,
            spare: Spare::default(),
            chain: None,
            overlaps: Overlaps::default(),
        };
        Ok(Resident {
            state: Mutex::new(state),
            takes: PhantomData,
        })
    }
}

impl<F: DeviceCopy> Resident<F> {
    /// Replaces the whole functor, which is taken as [`Kernel::launch`] takes it.
    ///
    /// # Errors
    ///
    /// If a view is of another context, or the group memory does not fit. The old functor then
    /// stays.
    pub fn store(&self, mut functor: impl BorrowMut<F>) -> Result<()> {
        let functor = functor.borrow_mut();
        let State {
            prepared, spare, ..
        } = &mut *lock(&self.state);
        // SAFETY: the kernel was loaded for `F`.
        unsafe { prepared.store::<F>(functor, spare) }.map(drop)
    }

    /// Replaces one field, which may be or hold views.
    ///
    /// # Errors
    ///
    /// If no functor has been stored, the field is not sent to the device, or a view is of another
    /// context.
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
        let State {
            prepared, spare, ..
        } = &mut *lock(&self.state);
        // SAFETY: the path is that of a `T` that can be assigned, and it is sent.
        unsafe { prepared.patch(field.offset, &mut value, spare) }
    }

    /// Queues the kernel over `range`, after whatever has changed.
    ///
    /// # Errors
    ///
    /// As for [`Kernel::launch`]. Also if no functor has been stored, a view that was
    /// [set](Self::set) overlaps another while one of them writes, or the host has memory mapped
    /// that conflicts.
    pub fn launch<'q>(&self, queue: &'q Queue, range: impl Into<Range>) -> Result<Queued<'q>> {
        let range = range.into();
        let State {
            prepared,
            spare,
            overlaps,
            chain,
        } = &mut *lock(&self.state);
        prepared.function.check_context(queue.context())?;
        let grid = prepared.function.shape.cover(range)?;
        prepared.views.sort();
        if let Some(conflict) = overlaps.find(&prepared.views) {
            let [new, other] = conflict.map(|at| prepared.function.name_of(at));
            return Err(Error::Invalid(format!(
                "{new} overlaps {other}, and the kernel writes one of them"
            )));
        }
        prepared.ready(&grid, spare)?;
        // A small change travels in one graph with the launch.
        let graphs = queue
            .context()
            .driver()
            .graphs()
            .filter(|graphs| graphs.can_stage() && !grid.is_empty());
        let mut sent = None;
        prepared.send(
            queue,
            if graphs.is_some() { MAX_WRITTEN } else { 0 },
            &mut sent,
        )?;
        let change = graphs.zip(prepared.unsent());

        let function = &prepared.function;
        let mut uses: Vec<Use<'_>> = mem::take(&mut spare.uses);
        uses.extend(prepared.uses());
        if let (Some(storage), Some(_)) = (uses.last_mut(), &change) {
            storage.writes = true;
        }
        let name = |at| function.name_of(at);
        let list = function.lists_addresses.then_some(&[][..]);
        let command = Command {
            uses: &uses,
            name: &name,
            list,
            unborrowed: true,
        };
        let queued = queue
            .lock()
            .order
            .submit(queue, &command, |lane, addresses| {
                let launch = function.call(&grid, &prepared.args, addresses);
                let group_bytes = prepared.group_bytes;
                match change {
                    _ if grid.is_empty() => Ok(()),
                    // SAFETY: the arguments are a value of `F` whose views do not conflict, their
                    // memory is among the command's uses, and the kernel is sound for every value and
                    // range.
                    None => unsafe { lane.link.driver.launch(lane.raw, &launch) },
                    // SAFETY: as above. The command writes the storage, which is this chain's one
                    // place.
                    Some((graphs, write)) => unsafe {
                        Chain::launch(
                            chain,
                            graphs,
                            lane,
                            write,
                            Staged {
                                function,
                                grid: &grid,
                                group_bytes,
                                launch,
                            },
                        )
                    },
                }
            });
        spare.uses = recycle(uses);
        queued
            .inspect(|_| prepared.note_sent())
            .map(|queued| queued.after(sent))
    }
}

/// Whether `wanted` lies at `offset` of `whole`, as a field or element that the device gets.
fn is_sent(whole: &Layout, offset: usize, wanted: &Layout) -> bool {
    match whole.kind {
        Kind::Ignored => false,
        _ if offset == 0 && whole.identity.id() == wanted.identity.id() => true,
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
        let function = lock(&self.state).prepared.function.clone();
        f.debug_tuple("Resident").field(&function).finish()
    }
}

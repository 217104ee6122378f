//! A functor that has been packed for one kernel, and is kept.

use std::ops::Range;
use std::sync::Arc;
use std::{mem, slice};

use super::views::Views;
use crate::backend::{Arg, Node};
use crate::error::{Error, Limit, Result};
use crate::layout::DeviceCopy;
use crate::pack::ArgBlock;
use crate::runtime::kernel::{Arguments, Function, Grid, pointer_to};
use crate::runtime::memory::{Allocation, Request, Tracker, recycle};
use crate::runtime::queue::Use;
use crate::runtime::{Queue, Queued, Transport};

/// Changes that are closer than this travel together: one more copy costs more than these bytes.
const NEAR_BYTES: usize = 4096;

pub(super) struct Prepared {
    pub function: Arc<Function>,
    block: ArgBlock,
    pub views: Views,
    pub group_bytes: u64,
    /// Whether a whole functor has been stored.
    stored: bool,
    /// The device's copy of a staged functor. It is this value's own, so no other launch reuses it.
    storage: Option<Arc<Allocation>>,
    /// The bytes of `block` that `storage` lacks. The ranges may overlap until they are merged.
    stale: Vec<Range<usize>>,
    /// The kernel's arguments, as last gathered. They point into `block`.
    pub args: Vec<Arg>,
    /// The grid for which `args` are up to date.
    ready_for: Option<Grid>,
}

// SAFETY: only `Arg` is not `Sync`, and its pointer is read only by whoever has `&mut Prepared`.
unsafe impl Sync for Prepared {}

/// Memory that storing reuses.
#[derive(Default)]
pub(super) struct Spare {
    block: ArgBlock,
    pub uses: Vec<Use<'static>>,
}

impl Prepared {
    pub fn new(function: &Arc<Function>) -> Result<Self> {
        let context = function.context();
        let layout = function.layout;
        let request = || Request::functor(context, 0, layout.size.max(layout.align), layout.align);
        let storage = (function.transport == Transport::Staged)
            .then(|| Allocation::new(context, request()))
            .transpose()?;
        Ok(Self {
            function: Arc::clone(function),
            block: ArgBlock::new(),
            views: Views::default(),
            group_bytes: 0,
            stored: false,
            ready_for: None,
            storage,
            stale: Vec::new(),
            args: Vec::new(),
        })
    }

    /// Replaces the functor, and returns whether it now uses other allocations. An error changes
    /// nothing.
    ///
    /// # Safety
    ///
    /// `F` is the type that the function was loaded for, lifetimes aside.
    #[inline]
    pub unsafe fn store<F: DeviceCopy>(
        &mut self,
        functor: &mut F,
        spare: &mut Spare,
    ) -> Result<bool> {
        let mut tracker = Tracker::new(self.function.context(), mem::take(&mut spare.uses));
        tracker.pack(slice::from_ref(functor), &mut spare.block);
        Limit::GroupMemory.check(tracker.group_bytes(), self.function.spare_group_memory)?;
        self.check_capture(&tracker.uses)?;

        mem::swap(&mut self.block, &mut spare.block);
        (self.group_bytes, self.stored, self.ready_for) = (tracker.group_bytes(), true, None);
        self.stale.clear();
        self.stale.push(0..size_of::<F>());
        let uses_others = self.views.store(&tracker.uses);
        spare.uses = tracker.recycle();
        Ok(uses_others)
    }

    /// Replaces the part at `offset`.
    ///
    /// # Safety
    ///
    /// The functor has a sent `T` at that offset, which holds no group memory and which safe code
    /// may assign.
    pub unsafe fn patch<T: DeviceCopy>(
        &mut self,
        offset: usize,
        value: &mut T,
        spare: &mut Spare,
    ) -> Result<()> {
        self.check_stored()?;
        let part = offset..offset + size_of::<T>();
        let mut tracker = Tracker::new(self.function.context(), mem::take(&mut spare.uses));
        tracker.pack(slice::from_ref(value), &mut spare.block);
        tracker.uses.iter_mut().for_each(|used| used.at += offset);
        self.check_capture(&tracker.uses)?;

        let to = self.block.as_mut_ptr().wrapping_add(offset);
        // SAFETY: the part lies in the stored functor, and the spare block holds a `T`.
        unsafe { to.copy_from_nonoverlapping(spare.block.as_bytes().as_ptr(), part.len()) };
        if T::LAYOUT.holds.pointers {
            self.views.replace(part.clone(), &tracker.uses);
        }
        spare.uses = tracker.recycle();
        self.mark_stale(part);
        self.ready_for = None;
        Ok(())
    }

    fn mark_stale(&mut self, changed: Range<usize>) {
        // A merge leaves room for as many ranges again, so its cost is spread over that many
        // changes.
        if self.stale.len() == self.stale.capacity() {
            self.merge_stale();
            self.stale.reserve(self.stale.len());
        }
        self.stale.push(changed);
    }

    /// Sorts the stale ranges, and joins those that are near each other.
    fn merge_stale(&mut self) {
        self.stale.sort_unstable_by_key(|stale| stale.start);
        self.stale.dedup_by(|next, merged| {
            let is_near = next.start <= merged.end + NEAR_BYTES;
            if is_near {
                merged.end = merged.end.max(next.end);
            }
            is_near
        });
    }

    /// `uses` are those of a value that the caller borrows exclusively.
    #[inline]
    fn check_capture(&self, uses: &[Use<'_>]) -> Result<()> {
        uses.iter()
            .flat_map(|used| used.with_reached())
            .try_for_each(|used| {
                used.region.allocation.claims.note_use(used.writes);
                used.region
                    .allocation
                    .check_capture(self.function.context(), || self.function.name_of(used.at))
            })
    }

    #[inline]
    pub fn check_stored(&self) -> Result<()> {
        if self.stored {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "the kernel `{}` has not been given a whole functor yet",
            self.function.name
        )))
    }

    /// The functor's uses in the order of their offsets, and then that of its storage.
    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = Use<'_>> {
        let storage = self.storage.iter().map(|storage| Use {
            at: usize::MAX,
            ..storage.whole().reading()
        });
        self.views.uses().map(|(used, _)| used).chain(storage)
    }

    /// Makes `args` the arguments for `grid`.
    #[inline]
    pub fn ready(&mut self, grid: &Grid, spare: &mut Spare) -> Result<()> {
        if self.ready_for == Some(*grid) {
            return Ok(());
        }
        self.ready_for = None;
        self.check_stored()?;
        let mut uses: Vec<Use<'_>> = mem::take(&mut spare.uses);
        uses.extend(self.views.uses().map(|(used, _)| used));
        let arguments = Arguments {
            bytes: self.block.as_mut_ptr(),
            uses: &uses,
            group_bytes: self.group_bytes,
        };
        self.function.gather(&arguments, grid, &mut self.args)?;
        spare.uses = recycle(uses);
        if let Some(storage) = &self.storage {
            self.args[0] = pointer_to(storage.whole().place());
        }
        self.ready_for = Some(*grid);
        Ok(())
    }

    /// Queues the bytes that the device lacks, but leaves a last change of up to `keep` bytes
    /// [unsent](Self::unsent).
    ///
    /// They are ordered as writes, so a launch that is in flight keeps what it had. The receipt for
    /// them is added to `sent`.
    #[inline]
    pub fn send<'q>(
        &mut self,
        queue: &'q Queue,
        keep: usize,
        sent: &mut Option<Queued<'q>>,
    ) -> Result<()> {
        if self.stale.len() > 1 {
            self.merge_stale();
        }
        while let (Some(storage), [earlier @ .., stale]) = (&self.storage, &self.stale[..]) {
            if earlier.is_empty() && (1..=keep).contains(&stale.len()) {
                return Ok(());
            }
            let to = storage.whole().part(stale.start, stale.len());
            *sent = Some(
                queue
                    .upload(to, &self.block.as_bytes()[stale.clone()])?
                    .after(sent.take()),
            );
            self.stale.pop();
        }
        self.note_sent();
        Ok(())
    }

    /// The write that [`send`](Self::send) has left to the caller.
    #[inline]
    pub fn unsent(&self) -> Option<Node<'_>> {
        let storage = self.storage.as_ref()?;
        let stale = self.stale.first()?;
        let to = storage.whole().part(stale.start, stale.len()).place();
        Some(Node::Write {
            to,
            bytes: &self.block.as_bytes()[stale.clone()],
        })
    }

    #[inline]
    pub fn note_sent(&mut self) {
        self.stale.clear();
    }
}

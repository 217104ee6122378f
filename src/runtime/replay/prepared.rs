//! A functor that has been packed for one kernel, and is kept.

use std::ops::Range;
use std::sync::Arc;
use std::{mem, slice};

use super::views::Views;
use crate::backend::{Arg, Node};
use crate::error::{Error, Limit, Result};
use crate::layout::DeviceCopy;
use crate::pack::ArgBlock;
use crate::runtime::allocation::{Allocation, Use};
use crate::runtime::submission::{
    Arguments, Call, Function, Grid, QueueInner, Receipt, SpareUses, Transport, pack,
};

/// Changes that are closer than this are sent together, because one more copy would cost more than
/// the bytes between them.
const NEAR_BYTES: usize = 4096;

/// A kernel with its packed functor, which is the state of a resident functor.
pub(super) struct Prepared {
    pub function: Arc<Function>,
    block: ArgBlock,
    pub views: Views,
    group_bytes: u64,
    /// Whether a whole functor has been stored.
    has_functor: bool,
    /// The device's copy of a staged functor. Unlike a staging slot, no other launch reuses it.
    storage: Option<Arc<Allocation>>,
    /// The bytes of `block` that `storage` lacks. The ranges may overlap until they are merged.
    stale: Vec<Range<usize>>,
    /// The kernel's arguments, as last gathered. They point into `block`.
    args: Vec<Arg>,
    /// The grid for which `args` are up to date.
    gathered_for: Option<Grid>,
}

// SAFETY: only `Arg` is not `Sync`, and its pointer is read only by whoever has `&mut Prepared`.
unsafe impl Sync for Prepared {}

/// Memory that is reused from one call to the next.
#[derive(Default)]
pub(super) struct Spare {
    pub block: ArgBlock,
    pub uses: SpareUses,
}

impl Prepared {
    pub fn new(function: &Arc<Function>) -> Result<Self> {
        let context = &function.context;
        let storage = (function.transport == Transport::Staged)
            .then(|| Allocation::new(context, function.stash_request()))
            .transpose()?;
        Ok(Self {
            function: Arc::clone(function),
            block: ArgBlock::new(),
            views: Views::default(),
            group_bytes: 0,
            has_functor: false,
            gathered_for: None,
            storage,
            stale: Vec::new(),
            args: Vec::new(),
        })
    }

    /// Replaces the functor. An error changes nothing.
    ///
    /// # Safety
    ///
    /// `F` is the type that the function was loaded for, lifetimes aside.
    #[inline]
    pub unsafe fn store<F: DeviceCopy>(
        &mut self,
        functor: &mut F,
        spare: &mut Spare,
    ) -> Result<()> {
        let functor = slice::from_ref(functor);
        let needs = pack(
            &self.function.context,
            functor,
            &mut spare.block,
            &mut spare.uses,
        );
        Limit::GroupMemory.check(needs.group_bytes, self.function.spare_group_memory)?;
        check_capture(&self.function, &needs.uses)?;

        mem::swap(&mut self.block, &mut spare.block);
        self.group_bytes = needs.group_bytes;
        self.has_functor = true;
        self.gathered_for = None;
        self.stale.clear();
        self.stale.push(0..size_of::<F>());
        self.views.store(&needs.uses);
        spare.uses.put_back(needs.uses);
        Ok(())
    }

    /// Replaces the `T` at `offset` of the functor.
    ///
    /// # Safety
    ///
    /// The functor has a field of type `T` at that offset. The field is sent to the device, holds
    /// no group memory, and may be assigned by safe code.
    pub unsafe fn patch<T: DeviceCopy>(
        &mut self,
        offset: usize,
        value: &mut T,
        spare: &mut Spare,
    ) -> Result<()> {
        self.check_has_functor()?;
        let part = offset..offset + size_of::<T>();
        let value = slice::from_ref(value);
        let mut uses = pack(
            &self.function.context,
            value,
            &mut spare.block,
            &mut spare.uses,
        )
        .uses;
        for used in &mut uses {
            used.at += offset;
        }
        check_capture(&self.function, &uses)?;

        let to = self.block.as_mut_ptr().wrapping_add(offset);
        // SAFETY: the part lies in the stored functor, and the spare block holds a `T`.
        unsafe { to.copy_from_nonoverlapping(spare.block.as_bytes().as_ptr(), part.len()) };
        if T::LAYOUT.holds.pointers {
            self.views.replace(part.clone(), &uses);
        }
        spare.uses.put_back(uses);
        self.mark_stale(part);
        self.gathered_for = None;
        Ok(())
    }

    fn mark_stale(&mut self, changed: Range<usize>) {
        // After a merge the vector has room for as many ranges again, so the cost of a merge is
        // spread over that many changes.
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

    #[inline]
    fn check_has_functor(&self) -> Result<()> {
        if self.has_functor {
            return Ok(());
        }
        Err(Error::NoFunctor {
            kernel: self.function.name.clone(),
        })
    }

    /// The range that the kernel works out for the stored functor.
    #[inline]
    pub fn range(&self) -> Result<crate::runtime::submission::Range> {
        self.check_has_functor()?;
        self.function.range_for_packed(self.block.as_bytes())
    }

    /// The functor's uses in the order of their offsets, then that of the program's variables, and
    /// last a read of the functor's storage.
    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = Use<'_>> {
        let storage = self.storage.iter().map(|storage| storage.whole().reading());
        let variables = self.function.own_uses(None);
        let views = self.views.uses().map(|(used, _)| used);
        views.chain(variables).chain(storage)
    }

    /// Brings the kernel's arguments up to date, for a launch over `grid`.
    #[inline]
    pub fn gather(&mut self, grid: &Grid, spare: &mut Spare) -> Result<()> {
        if self.gathered_for == Some(*grid) {
            return Ok(());
        }
        self.gathered_for = None;
        self.check_has_functor()?;
        let mut uses = spare.uses.take();
        uses.extend(self.views.uses().map(|(used, _)| used));
        let arguments = Arguments {
            bytes: self.block.as_mut_ptr(),
            uses: &uses,
            group_bytes: self.group_bytes,
            staged_at: self.storage.as_ref().map(|storage| storage.whole().place()),
        };
        self.function.gather(&arguments, grid, &mut self.args)?;
        spare.uses.put_back(uses);
        self.gathered_for = Some(*grid);
        Ok(())
    }

    /// The launch over `grid`, for which the arguments have been [gathered](Self::gather).
    #[inline]
    pub fn call<'a>(&'a self, grid: &'a Grid) -> Call<'a> {
        Call {
            function: &self.function,
            grid,
            args: &self.args,
            group_bytes: self.group_bytes,
        }
    }

    /// Uploads the bytes that the device lacks, and adds the receipt to `sent`. The last remaining
    /// change, if it has at most `max_unsent` bytes, is left [unsent](Self::unsent), for the caller
    /// to send with its launch.
    ///
    /// The uploads are ordered as writes, so a launch that is in flight keeps the functor that it
    /// had.
    #[inline]
    pub fn send<'q>(
        &mut self,
        queue: &'q QueueInner,
        max_unsent: usize,
        sent: &mut Option<Receipt<'q>>,
    ) -> Result<()> {
        if self.stale.len() > 1 {
            self.merge_stale();
        }
        while let (Some(storage), [earlier @ .., stale]) = (&self.storage, &self.stale[..]) {
            if earlier.is_empty() && (1..=max_unsent).contains(&stale.len()) {
                return Ok(());
            }
            let to = storage.whole().part(stale.start, stale.len());
            let receipt = queue.upload(to, &self.block.as_bytes()[stale.clone()])?;
            *sent = Some(receipt.after(sent.take()));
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

    /// Notes that the device has every byte.
    #[inline]
    pub fn note_sent(&mut self) {
        self.stale.clear();
    }
}

/// Fails unless all memory that `uses` reach may be kept for `function`. The uses are those of a
/// value that the caller borrows exclusively.
#[inline]
pub(super) fn check_capture(function: &Function, uses: &[Use<'_>]) -> Result<()> {
    for used in uses.iter().flat_map(|used| used.with_reached()) {
        let allocation = used.region.allocation;
        allocation.claims.note_use(used.writes);
        allocation.check_capture(&function.context, || function.name_of(used.at))?;
    }
    Ok(())
}

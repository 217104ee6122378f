//! A command as data, and the driver calls that each kind of command becomes.

use std::iter::successors;
use std::sync::Arc;

use super::{Chain, Function, Grid, Sequence};
use crate::backend::{Arg, Hint, Launch, Node, Place};
use crate::error::Result;
use crate::runtime::allocation::{Region, Use};
use crate::runtime::ordering::Stream;

/// Work for the driver, and the memory that the work uses. A command gets one sequence number on
/// one stream.
pub(crate) struct Command<'a> {
    pub uses: &'a [Use<'a>],
    /// Names the memory of a use in an error, given the use's `at`.
    pub name: &'a dyn Fn(usize) -> String,
    /// Whether the caller borrows the memory. If not, the memory is captured.
    pub is_borrowed: bool,
    pub work: Work<'a>,
}

impl<'a> Command<'a> {
    /// A command on borrowed memory whose operands have no names.
    pub fn new(uses: &'a [Use<'a>], work: Work<'a>) -> Self {
        Self {
            uses,
            name: &|_| "the memory".into(),
            is_borrowed: true,
            work,
        }
    }
}

/// What the driver is to do. The docs of each variant say what its submitter must ensure.
pub(crate) enum Work<'a> {
    /// No driver call. The command is still ordered, and still stamps its uses.
    Nothing,
    /// The regions are equally long, and may be empty. They are otherwise as the driver's copy
    /// requires.
    Copy { to: Region<'a>, from: Region<'a> },
    /// A `Copy` that may go ahead of the commands that a run holds back, as none of them uses `to`.
    CopyAhead { to: Region<'a>, from: Region<'a> },
    /// A `Copy` of which one end is the caller's own memory, which stays valid until the copy has
    /// run.
    CopyBorrowed {
        to: Place,
        from: Place,
        bytes: usize,
    },
    /// The region and the pattern are as the driver's fill requires.
    Fill { to: Region<'a>, pattern: &'a [u8] },
    /// Fills `to` with the `len` bytes at `seed`, over and over. The seed is host memory that is
    /// not empty, and is left alone until the command has run.
    Repeat {
        to: Region<'a>,
        seed: *const u8,
        len: usize,
    },
    /// The region is shared memory, and is not empty.
    Hint(Region<'a>, Hint),
    /// Running the call is sound, and its grid is not empty.
    Launch(Call<'a>),
    /// A `Copy` of the whole functor, and then a `Launch`.
    CopyAndLaunch {
        to: Place,
        from: Place,
        call: Call<'a>,
    },
    /// The node `send`, and then a `Launch`, in one graph. They are as [`Chain::prepare`] requires.
    Chain {
        chain: &'a mut Option<Chain>,
        send: Node<'a>,
        call: Call<'a>,
    },
    /// All steps of a recording. Running each step is sound.
    Replay(&'a mut Sequence),
}

/// A kernel, with the arguments and the grid of one launch.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub function: &'a Arc<Function>,
    pub grid: &'a Grid,
    /// One argument for each of the function's parameters.
    pub args: &'a [Arg],
    /// The group memory that `args` ask for.
    pub group_bytes: u64,
}

impl<'a> Call<'a> {
    /// The work that runs the call. Drivers take no empty launch.
    #[inline]
    pub fn into_work(self) -> Work<'a> {
        if self.grid.is_empty() {
            Work::Nothing
        } else {
            Work::Launch(self)
        }
    }

    /// The call in the driver's terms. `addresses` lists the allocations that the kernel reaches.
    #[inline]
    pub fn to_launch(self, addresses: &'a [u64]) -> Launch<'a> {
        Launch {
            kernel: self.function.raw,
            dimensions: self.grid.dimensions,
            groups: self.grid.groups,
            group: self.grid.group,
            offset: self.grid.offset.as_ref(),
            is_cooperative: self.grid.is_cooperative,
            starts_early: self.function.waits && !self.grid.is_cooperative,
            args: self.args,
            addresses: if self.function.lists_addresses {
                addresses
            } else {
                &[]
            },
        }
    }
}

impl Work<'_> {
    /// How many commands the work counts as, towards the bound on how far the host runs ahead.
    #[inline]
    pub(super) fn weight(&self) -> usize {
        match self {
            Self::Replay(sequence) => sequence.weight(),
            _ => 1,
        }
    }

    /// Whether the work may go ahead of the commands that a run holds back, and be left out of a
    /// replay. A hint may, as it changes no result.
    #[inline]
    pub(super) fn may_go_ahead(&self) -> bool {
        matches!(self, Self::CopyAhead { .. } | Self::Hint(..))
    }

    /// Makes the driver calls. After an error, part of the work may be queued.
    ///
    /// # Safety
    ///
    /// The work is as its variant requires. On `stream`, it comes after every command that
    /// conflicts with it, and its memory lives until it has run. `addresses` lists that memory.
    #[inline(always)]
    pub(super) unsafe fn enqueue(&mut self, stream: &Stream, addresses: &[u64]) -> Result<()> {
        let driver = &stream.link().driver;
        match *self {
            Self::Nothing => Ok(()),
            // SAFETY: the caller vouches for the call.
            Self::Launch(call) => unsafe { driver.launch(stream.raw, &call.to_launch(addresses)) },
            // SAFETY: the caller vouches for both ranges.
            Self::Copy { to, from } | Self::CopyAhead { to, from } => unsafe {
                copy(stream, to.place(), from.place(), to.bytes)
            },
            // SAFETY: the caller vouches for both ranges.
            Self::CopyBorrowed { to, from, bytes } => unsafe { copy(stream, to, from, bytes) },
            Self::Fill { to, pattern } => {
                // SAFETY: the caller vouches for the region and the pattern.
                unsafe { driver.fill(stream.raw, to.place(), pattern, to.bytes) }
            }
            // SAFETY: the caller vouches for the region and the seed.
            Self::Repeat { to, seed, len } => unsafe { repeat(stream, to, seed, len) },
            Self::Hint(region, hint) => {
                // SAFETY: the caller vouches for the region.
                unsafe { driver.hint(stream.raw, region.address, region.bytes, hint) }
            }
            Self::CopyAndLaunch { to, from, call } => {
                // SAFETY: the caller vouches for both places, which hold a functor each.
                unsafe { copy(stream, to, from, call.function.layout.size) }?;
                // SAFETY: the caller vouches for the call.
                unsafe { driver.launch(stream.raw, &call.to_launch(addresses)) }
            }
            Self::Chain {
                ref mut chain,
                send,
                call,
            } => {
                // A chain that has failed is in no known state, so it is put back only after
                // success.
                // SAFETY: the caller vouches for the chain, the node and the call.
                let prepared = unsafe { Chain::prepare(chain.take(), send, call, addresses) }?;
                // SAFETY: the graph is now that node and that call.
                unsafe { prepared.graph().launch(stream) }?;
                **chain = Some(prepared);
                Ok(())
            }
            // SAFETY: the caller vouches for each step.
            Self::Replay(ref mut sequence) => unsafe { sequence.replay(stream) },
        }
    }
}

/// Queues a copy, unless the copy is empty.
///
/// # Safety
///
/// As for [`Work::Copy`].
unsafe fn copy(stream: &Stream, to: Place, from: Place, bytes: usize) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    let driver = &stream.link().driver;
    // SAFETY: the caller vouches for the ranges, which are not empty.
    unsafe { driver.copy(stream.raw, to, from, bytes, false) }
}

/// Sends the seed once, and then doubles the filled part on the device.
///
/// # Safety
///
/// As for [`Work::Repeat`].
unsafe fn repeat(stream: &Stream, to: Region<'_>, seed: *const u8, len: usize) -> Result<()> {
    let first = len.min(to.bytes);
    // SAFETY: the caller vouches for both ranges, and the seed is only read.
    unsafe { copy(stream, to.place(), Place::Host(seed.cast_mut()), first) }?;
    for (offset, bytes) in doublings(first, to.bytes) {
        // SAFETY: both ranges lie in `to`, and the source ends before the target starts.
        unsafe { copy(stream, to.part(offset, bytes).place(), to.place(), bytes) }?;
    }
    Ok(())
}

/// The copies that repeat the `first` bytes of a range until its `total` bytes are filled. Each
/// copies `bytes` from the range's start to `offset`, and is given as `(offset, bytes)`.
pub(super) fn doublings(first: usize, total: usize) -> impl Iterator<Item = (usize, usize)> {
    successors(Some(first), |filled| filled.checked_mul(2))
        .take_while(move |&filled| filled < total)
        .map(move |filled| (filled, filled.min(total - filled)))
}

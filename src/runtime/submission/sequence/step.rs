//! One command that is kept: a launch, a copy or a fill.
//!
//! A step is overwritten in place, and notes what has changed. So a loop that repeats its commands
//! allocates nothing, and the driver hears only of the changes.

use std::sync::Arc;
use std::{mem, slice};

use crate::backend::{Arg, Node};
use crate::runtime::allocation::{Capture, ContextInner, Use};
use crate::runtime::submission::{AddressList, Call, Function, Grid, Work};

pub(super) struct Step {
    action: Action,
    /// A launch's arguments, which point into `bytes`.
    args: Vec<Arg>,
    /// The values of a launch's arguments, or a fill's pattern.
    bytes: Vec<u8>,
    /// A copy's source and target, a fill's target, or a launch's uses.
    captures: Vec<Capture>,
    addresses: AddressList,
    /// Changes whenever the step's node does. No two steps of a sequence have the same version.
    pub version: u64,
}

// SAFETY: only `Arg` is not `Sync`, and its pointers lead to `bytes`, which they only read.
unsafe impl Sync for Step {}

enum Action {
    Nothing,
    Launch { function: Arc<Function>, grid: Grid },
    Copy,
    Fill,
}

/// What a new command has changed in a step.
#[derive(Clone, Copy, Default)]
pub(super) struct Changes {
    /// The driver would be told something else.
    pub node: bool,
    /// The kind of node has changed, or the memory that it uses.
    pub plan: bool,
    /// The step uses other allocations, or uses them in another way.
    pub allocations: bool,
}

/// What steps no longer hold. Dropping any of it may wait for the device or send held commands, so
/// that is left to a caller who holds no lock.
#[derive(Default)]
pub(super) struct Discarded {
    captures: Vec<Capture>,
    functions: Vec<Arc<Function>>,
}

impl Discarded {
    pub fn clear(&mut self) {
        self.captures.clear();
        self.functions.clear();
    }
}

impl Step {
    pub fn new(context: &ContextInner) -> Self {
        Self {
            action: Action::Nothing,
            args: Vec::new(),
            bytes: Vec::new(),
            captures: Vec::new(),
            addresses: AddressList::new(context),
            version: 0,
        }
    }

    /// Makes the step stand for `work`, which is a launch, a copy, a fill or nothing.
    ///
    /// # Safety
    ///
    /// The arguments of a launch are valid. The uses of a copy are its source and its target, and
    /// the use of a fill is its target.
    #[inline]
    pub unsafe fn set(
        &mut self,
        work: &Work<'_>,
        uses: &[Use<'_>],
        old: &mut Discarded,
    ) -> Changes {
        let mut changes = self.set_uses(uses, old);
        let action = match *work {
            Work::Launch(call) => {
                // A launch's node shows its memory only through its arguments.
                // SAFETY: the caller vouches for the arguments.
                changes.node = unsafe { self.set_args(call.args) };
                if let Action::Launch { function, grid } = &mut self.action
                    && Arc::ptr_eq(function, call.function)
                    && grid.is_cooperative == call.grid.is_cooperative
                {
                    if grid != call.grid {
                        *grid = *call.grid;
                        changes.node = true;
                    }
                    return changes;
                }
                Action::Launch {
                    function: Arc::clone(call.function),
                    grid: *call.grid,
                }
            }
            Work::Copy { to, .. } if to.bytes > 0 => Action::Copy,
            Work::Fill { pattern, .. } => {
                changes.node |= self.bytes != pattern;
                pattern.clone_into(&mut self.bytes);
                Action::Fill
            }
            _ => Action::Nothing,
        };
        let is_same = matches!(
            (&self.action, &action),
            (Action::Copy, Action::Copy) | (Action::Fill, Action::Fill)
        );
        if let Action::Launch { function, .. } = mem::replace(&mut self.action, action) {
            old.functions.push(function);
        }
        changes.node |= !is_same;
        changes.plan |= !is_same;
        changes
    }

    /// Captures `uses` in place of the step's own. Any change counts as one of the node, as it is
    /// for a copy or a fill.
    #[inline]
    fn set_uses(&mut self, uses: &[Use<'_>], old: &mut Discarded) -> Changes {
        let mut changes = Changes::default();
        for (capture, used) in self.captures.iter_mut().zip(uses) {
            let before = capture.as_use().region;
            changes.plan |= before.address != used.region.address;
            changes.plan |= before.bytes != used.region.bytes;
            if !capture.try_update(used) {
                old.captures.push(mem::replace(capture, Capture::new(used)));
                changes.allocations = true;
            }
        }
        if self.captures.len() != uses.len() {
            let common = self.captures.len().min(uses.len());
            old.captures.extend(self.captures.drain(common..));
            self.captures
                .extend(uses[common..].iter().map(Capture::new));
            changes.allocations = true;
        }
        if changes.allocations {
            self.addresses.set(uses.iter().copied());
            changes.plan = true;
        }
        changes.node = changes.plan;
        changes
    }

    /// Copies `args` and the values that they point to, and returns whether any has changed.
    ///
    /// # Safety
    ///
    /// The values are valid for reads.
    #[inline]
    unsafe fn set_args(&mut self, args: &[Arg]) -> bool {
        let len_of = |arg: &Arg| {
            if let Arg::Bytes(_, len) = arg {
                *len
            } else {
                0
            }
        };
        self.bytes.resize(args.iter().map(len_of).sum(), 0);
        self.args.resize(args.len(), Arg::Word(0));
        let mut rest = &mut self.bytes[..];
        let mut has_changed = false;
        for (own, arg) in self.args.iter_mut().zip(args) {
            match (&*own, arg) {
                (_, &Arg::Bytes(start, len)) => {
                    // SAFETY: the caller vouches for the value, and packing defines every byte.
                    let value = unsafe { slice::from_raw_parts(start, len) };
                    let copy;
                    (copy, rest) = rest.split_at_mut(len);
                    if copy != value {
                        copy.copy_from_slice(value);
                        has_changed = true;
                    }
                    *own = Arg::Bytes(copy.as_ptr(), len);
                }
                (Arg::Word(old), Arg::Word(new)) | (Arg::Address(old), Arg::Address(new))
                    if old == new => {}
                (Arg::Group(old), Arg::Group(new)) if old == new => {}
                _ => {
                    *own = *arg;
                    has_changed = true;
                }
            }
        }
        has_changed
    }

    /// Lets go of the step's memory. The step must be set again before it is sent.
    pub fn release_memory(&mut self) {
        self.captures.clear();
        self.addresses.clear();
    }

    /// Lets go of the step's memory and its kernel.
    pub fn clear(&mut self) {
        self.release_memory();
        self.action = Action::Nothing;
    }

    pub fn uses(&self) -> impl Iterator<Item = Use<'_>> {
        self.captures.iter().map(Capture::as_use)
    }

    /// The kernel of a launch.
    pub fn function(&self) -> Option<&Arc<Function>> {
        match &self.action {
            Action::Launch { function, .. } => Some(function),
            _ => None,
        }
    }

    /// The kernel and the grid, if the step is a launch.
    pub fn launch(&self) -> Option<(&Function, &Grid)> {
        match &self.action {
            Action::Launch { function, grid } => Some((function, grid)),
            _ => None,
        }
    }

    /// The step in the driver's terms, unless it does nothing.
    #[inline]
    pub fn node(&self) -> Option<Node<'_>> {
        let region = |position: usize| self.captures[position].as_use().region;
        Some(match &self.action {
            Action::Nothing => return None,
            Action::Launch { function, grid } => {
                let call = Call {
                    function,
                    grid,
                    args: &self.args,
                    // Only a chain reads this apart from the arguments.
                    group_bytes: 0,
                };
                Node::Launch(call.to_launch(self.addresses.as_slice()))
            }
            Action::Copy => Node::Copy {
                to: region(1).place(),
                from: region(0).place(),
                bytes: region(1).bytes,
            },
            Action::Fill => Node::Fill {
                to: region(0).place(),
                pattern: &self.bytes,
                bytes: region(0).bytes,
            },
        })
    }
}

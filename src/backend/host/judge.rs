//! The rules of a driver, and the test of whether two accesses to memory are ordered.
//!
//! One command happens before another if both are on one queue, if a `queue_after` joins their
//! queues, or if the host had seen the first one finish when it queued the second. The judge goes
//! by that relation and not by the order in which the commands happened to run. So one run shows a
//! race, even if the result of that run is right.

use std::fmt;
use std::ops::Range;

use super::clock::{Clock, CommandId};

/// The ways in which a caller can misuse a driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// Two commands touch the same memory, one of them writes, and neither happens first.
    Race,
    /// Memory was freed while a command might still use it.
    FreedInUse,
    /// The host wrote to memory, such as a staging slot, while a command might still use it.
    RewrittenInUse,
    /// A handle or an address was used after its release, or was never given out.
    DeadHandle,
    /// A kernel reached an allocation that its launch did not list.
    Unlisted,
    /// The host waits for commands that can never run.
    EndlessWait,
    /// A handle was not released before its context closed.
    Leak,
    /// An argument is not as the driver's traits require.
    BadArgument,
}

impl Rule {
    pub(super) fn broken(self, detail: impl Into<String>) -> Violation {
        Violation {
            rule: self,
            detail: detail.into(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Violation {
    pub rule: Rule,
    detail: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.rule, self.detail)
    }
}

pub(crate) type Verdict<T = ()> = Result<T, Violation>;

/// Checks a requirement of the driver's traits.
pub(super) fn require(holds: bool, requirement: &str) -> Verdict {
    if holds {
        return Ok(());
    }
    Err(Rule::BadArgument.broken(format!("it is required that {requirement}")))
}

/// A command's place among all others.
#[derive(Clone)]
pub(super) struct Position {
    pub id: CommandId,
    /// The commands that happen before this one.
    pub after: Clock,
    /// How many commands, on any queue, were queued before this one.
    pub serial: u64,
}

#[derive(Debug)]
struct Access {
    command: CommandId,
    bytes: Range<usize>,
    writes: bool,
}

/// The accesses to one allocation that a later access could still race with.
#[derive(Default)]
pub(super) struct History {
    accesses: Vec<Access>,
    /// How many commands had been queued when the host last wrote to the allocation.
    queued_before_host_write: u64,
}

impl History {
    /// Judges and records an access by the command at `position`, which is running.
    pub fn access(&mut self, position: &Position, bytes: Range<usize>, writes: bool) -> Verdict {
        let new = Access {
            command: position.id,
            bytes,
            writes,
        };
        if position.serial < self.queued_before_host_write {
            let detail = format!("the host wrote after {new:?} was queued, and before it ran");
            return Err(Rule::RewrittenInUse.broken(detail));
        }
        let is_ordered =
            |old: &Access| old.command == new.command || position.after.contains(old.command);
        let races = |old: &&Access| {
            let overlaps = old.bytes.start < new.bytes.end && new.bytes.start < old.bytes.end;
            overlaps && (old.writes || new.writes) && !is_ordered(old)
        };
        if let Some(old) = self.accesses.iter().find(races) {
            return Err(Rule::Race.broken(format!("{old:?} and {new:?}")));
        }
        // Whatever races with one of these accesses races with the new access too.
        let is_superseded =
            |old: &Access| old.bytes == new.bytes && (new.writes || !old.writes) && is_ordered(old);
        self.accesses.retain(|old| !is_superseded(old));
        self.accesses.push(new);
        Ok(())
    }

    /// Judges a write by the host, which has `queued` commands and has `seen` some finish.
    pub fn host_write(&mut self, seen: &Clock, queued: u64) -> Verdict {
        self.queued_before_host_write = queued;
        self.require_idle(seen, Rule::RewrittenInUse)
    }

    /// Breaks `rule` unless the host has `seen` the end of every access so far.
    pub fn require_idle(&mut self, seen: &Clock, rule: Rule) -> Verdict {
        self.accesses.retain(|old| !seen.contains(old.command));
        match self.accesses.first() {
            Some(old) => Err(rule.broken(format!("the host has not seen the end of {old:?}"))),
            None => Ok(()),
        }
    }
}

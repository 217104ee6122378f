//! Orders commands by the memory that they use. This layer knows nothing of buffers or kernels.
//!
//! # The problem
//!
//! A driver runs the commands of one stream in order, and promises nothing between streams. Two
//! commands *conflict* if they use the same allocation and at least one of them writes it. devcopy
//! promises that commands which conflict run in the order in which they were submitted, on whatever
//! streams, and that the host and the heap wait for them in the same way.
//!
//! A driver event behind every command would do that, but would nearly double the cost of a launch.
//! So the runtime counts commands, keeps the counts in vector clocks, and asks the driver for an
//! event only when one stream really has to wait for another.
//!
//! # The parts
//!
//! - A [`Stream`] is a driver's in-order queue. Its commands have the sequence numbers 1, 2, 3 and
//!   so on.
//! - A stream's [`Progress`] is the last number that was *submitted* to the driver, and the last
//!   that is known to have *finished*.
//! - An allocation's [`AccessClock`] holds two *stamps* for each stream: the number of the stream's
//!   last command that used the allocation, and of the last that wrote it. The clock also has a
//!   *key*, a word that tells a command whether it may take the fast path.
//! - A stream's [`StreamClock`] holds, for each other stream, the last command that all new
//!   commands of this stream come after.
//! - A [`Fence`] is a driver event that finishes after a numbered command.
//! - The [`StreamPool`] holds a context's streams, and gives out the indices by which the clocks
//!   name them.
//!
//! # The invariant
//!
//! **When a command is given to the driver, each stamp that conflicts with the command is covered
//! by the clock of the command's stream.** A clock covers the stamp `n` of stream `s` if its entry
//! for `s` is at least `n`. An entry is raised in only two ways: the stream is made to wait for a
//! fence behind that command, or the host has seen the command finish. A stream's entry for itself
//! is infinite, because a stream runs in order.
//!
//! Stamps only grow, and a stream runs in order, so the last stamp of a stream stands for all of
//! that stream's earlier uses.
//!
//! # The protocol
//!
//! One thread at a time submits to a stream, under the lock of the queue that has leased it.
//!
//! 1. The command takes the number after the stream's last submitted number.
//! 2. For each allocation, the thread compares the conflicting stamps with the stream's clock. For
//!    a stamp that is not covered, [`Stream::catch_up`] records a fence on the other stream, makes
//!    this stream wait for the fence, and raises the clock.
//! 3. The thread stamps the allocation with the command's number.
//! 4. The thread gives the command to the driver.
//! 5. The thread publishes the number as submitted. The thread does so even if the command was
//!    refused, because stamps may bear the number already. Such a stamp causes a needless wait at
//!    worst.
//!
//! Nearly always, step 2 finds every stamp covered. Steps 2 and 3 are then one call of
//! [`AccessClock::try_stamp`] or of its inline form. This is the *fast path*, which takes no lock
//! and usually touches one cache line.
//!
//! ```text
//! stream A    #7 writes x ── fence ── #8 writes y        x: A used 7, A wrote 7
//!                              │
//! stream B                    wait ── #3 reads x         x: B used 3      B's clock: A = 7
//!                                     #4 reads x         x: B used 4      (covered: no fence)
//! ```
//!
//! The host waits for the conflicting stamps before it touches an allocation, and the heap waits
//! for all stamps before it reuses or frees one.
//!
//! # Commands that are held back
//!
//! A recording's run takes steps 1 to 3 for each command at once, under the caller's borrows, and
//! leaves steps 4 and 5 to the stream's [holder](HoldsCommands). Any wait of step 2 is then queued
//! ahead of all held commands, which is more order than they need. A stamp leads to a wait only
//! through [`StreamPool::running`], which first sends the stamp's command if that is still held. So
//! no other part of the protocol meets a command that the driver lacks.
//!
//! # Why the memory orderings suffice
//!
//! **Stamps are `Relaxed`.** A stamp matters only to a later use that conflicts with it, and two
//! uses that conflict are never submitted at the same time. One of the two uses holds `&mut` on the
//! memory from step 2 to step 5, so whatever moves that borrow between threads (a mutex, a channel,
//! a join) makes all five steps of the first use happen before the second use. The second use
//! therefore reads the first use's stamp, and finds its number published. The same holds for
//! dropping an allocation, through the count of its `Arc`.
//!
//! Two uses may be submitted at once if they need no order: two reads, or writes to the two halves
//! of a split view, which share an allocation but no byte. Each stream stores only to its own
//! stamps, so neither use can lose the other's. If one use sees the other's stamp before that
//! number is published, the fence that it records is merely too early, and its stream's clock is
//! raised only to the fence's number.
//!
//! The same holds for what leads to a stamp: the tag that claims an entry, and the flags that
//! announce overflow entries. A use sets them before it stamps, and they are never cleared. Racing
//! uses set them with read-modify-write operations, so no two streams claim one entry.
//!
//! **The key of an access clock is `Acquire` and `Release`.** A recording uses memory without a
//! borrow. While a recording holds an allocation, the key is raised, so that `try_stamp` fails and
//! every use takes the context's capture lock. That lock keeps conflicting uses apart, as a borrow
//! would.
//!
//! - Raising the key needs no ordering, because the recording is made under a borrow.
//! - Lowering the key can race with another thread's launch, which then takes no lock. So the key
//!   is lowered with `Release`, after the last replay's step 5, and `try_stamp` loads the key with
//!   `Acquire` *before* it loads the stamps. A launch that sees the lowered key sees the replay's
//!   stamps.
//!
//! **The submitted number is `Acquire` and `Release`.** Any thread may record a fence on a stream,
//! without the queue's lock. The thread first loads the number `n` and then calls the driver. Step
//! 4 of command `n` happened before the load, so the fence is behind that command. The fence may be
//! behind later commands too, which is harmless.
//!
//! **The finished number is `Acquire` and `Release`.** A thread raises the number after the driver
//! has told it that the command finished. Another thread that reads the number may touch the memory
//! without calling the driver, so that thread must inherit what the first thread has seen.
//!
//! `tests/loom` checks these arguments on the code of `clock.rs` and `progress.rs`.

mod clock;
mod fence;
mod held;
mod link;
mod pace;
mod pool;
mod progress;
mod stream;
#[cfg(test)]
mod tests;

/// The synchronisation types of `clock` and `progress`. The loom tests substitute loom's types.
mod sync {
    pub(super) use std::sync::OnceLock;
    pub(super) use std::sync::atomic::{AtomicU16, AtomicU64};
}

pub(crate) use clock::{AccessClock, CommandClock, ContextKey, Stamp, StreamClock};
pub(crate) use fence::Fence;
pub(crate) use held::HoldsCommands;
pub(crate) use link::Link;
pub(crate) use pool::StreamPool;
use progress::Progress;
pub(crate) use stream::{Duty, Keeper, Stream};

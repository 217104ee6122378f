//! Device memory that an algorithm keeps between runs.

use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

use crate::backend::lock;
use crate::error::Result;
use crate::runtime::{Buffer, Global, Queue, Queued};
use crate::trace::Element;

/// The number of queues that get buffers of their own. Further queues share these.
const MAX_QUEUES: usize = 4;

/// Buffers for intermediate results. Each grows to fit the longest input, and is then reused.
///
/// A call has its buffer to itself until it has queued its last pass. The runtime orders the next
/// call's passes after those, so any buffer would do, but calls on two queues overlap only if each
/// queue keeps to its own buffer.
///
/// A recording may replay an algorithm's passes at any time, also between two passes of another
/// call. So a buffer that a recording keeps serves only that recording's runs.
pub(super) struct Scratch<T>(Mutex<Vec<Reserved<T>>>);

struct Reserved<T> {
    buffer: Buffer<T>,
    last_user: User,
}

#[derive(Clone, Copy, PartialEq)]
enum User {
    Queue(usize),
    Recording(usize),
}

/// A buffer that goes back to its [`Scratch`] when it is dropped.
pub(super) struct Loan<'a, T> {
    /// This is `None` only during the drop.
    reserved: Option<Reserved<T>>,
    home: &'a Scratch<T>,
}

impl<T> Scratch<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Element> Scratch<T> {
    /// Lends a buffer of at least `len` elements in the context of `queue`. It holds zeros, or what
    /// an earlier call has left.
    pub fn reserve(&self, queue: &Queue, len: usize) -> Result<Loan<'_, T>> {
        let context = queue.context();
        let user = match queue.recording_id() {
            Some(recording) => User::Recording(recording),
            None => User::Queue(queue.stream_id()),
        };
        // A buffer that does not fit is freed before the new one is made.
        let old = self.take(user);
        let buffer = match old.filter(|old| old.len() >= len && old.context() == context) {
            Some(buffer) => buffer,
            None => Buffer::scratch(context, len)?,
        };
        let reserved = Reserved {
            buffer,
            last_user: user,
        };
        Ok(Loan {
            reserved: Some(reserved),
            home: self,
        })
    }

    /// Takes the buffer that `user` had last, or else one that another user can spare.
    fn take(&self, user: User) -> Option<Buffer<T>> {
        let mut all = lock(&self.0);
        let is_queues = |old: &Reserved<T>| matches!(old.last_user, User::Queue(_));
        let queues = all.iter().filter(|old| is_queues(old)).count();
        let spares_queues = matches!(user, User::Queue(_)) && queues < MAX_QUEUES;
        let is_spare = |old: &Reserved<T>| {
            !(old.buffer.is_kept_elsewhere() || spares_queues && is_queues(old))
        };
        let own = all.iter().position(|old| old.last_user == user);
        let position = own.or_else(|| all.iter().position(is_spare))?;
        Some(all.remove(position).buffer)
    }

    /// If there is a `value`, queues a command that stores it in a buffer.
    pub fn store<'q>(&self, queue: &'q Queue, value: Option<&T>) -> Result<Stored<'_, 'q, T>> {
        let Some(value) = value else {
            return Ok(Stored {
                loan: None,
                queued: None,
            });
        };
        let mut loan = self.reserve(queue, 1)?;
        // A recording can replay a fill, but not a write.
        let queued = queue.fill(&mut *loan, value)?;
        Ok(Stored {
            loan: Some(loan),
            queued: Some(queued),
        })
    }
}

/// An optional value on the device.
pub(super) struct Stored<'a, 'q, T> {
    loan: Option<Loan<'a, T>>,
    pub queued: Option<Queued<'q>>,
}

impl<T: Element> Stored<'_, '_, T> {
    pub fn view(&self) -> Option<Global<'_, T>> {
        self.loan.as_ref().map(|loan| loan.view())
    }
}

impl<T> Deref for Loan<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.reserved.as_ref().expect("the loan is alive").buffer
    }
}

impl<T> DerefMut for Loan<'_, T> {
    fn deref_mut(&mut self) -> &mut Buffer<T> {
        &mut self.reserved.as_mut().expect("the loan is alive").buffer
    }
}

impl<T> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        lock(&self.home.0).extend(self.reserved.take());
    }
}

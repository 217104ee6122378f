//! Runs several threads one at a time, and switches between them where a seed decides.
//!
//! A thread can lose its turn before it takes one of the crate's locks, before and after each call
//! of the driver, and during a wait. So the same seed always gives the same run. A thread must not
//! block in any other way, as the thread that it waits for would never get a turn.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, TryLockError};
use std::thread;

use fastrand::Rng;

/// The work of one thread.
pub(crate) type Task<'a, T> = Box<dyn FnOnce() -> T + Send + 'a>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Ready,
    /// The thread cannot go on until another has done something.
    Blocked,
    Ended,
}

struct Turns {
    statuses: Vec<Status>,
    /// The thread that may run.
    current: usize,
    random: Rng,
    /// One pause in this many gives up the turn.
    pauses_per_switch: u32,
}

impl Turns {
    /// The current thread has done something, so each blocked thread is worth another try.
    fn unblock_all(&mut self) {
        for status in &mut self.statuses {
            if *status == Status::Blocked {
                *status = Status::Ready;
            }
        }
    }

    /// Gives the turn to any thread that is ready, and returns whether there is one.
    fn switch(&mut self) -> bool {
        let is_ready = |&index: &usize| self.statuses[index] == Status::Ready;
        let ready: Vec<_> = (0..self.statuses.len()).filter(is_ready).collect();
        let next = self.random.choice(ready);
        self.current = next.unwrap_or(self.current);
        next.is_some()
    }
}

struct Team {
    turns: Mutex<Turns>,
    /// What each thread sleeps on between its turns.
    signals: Vec<Condvar>,
}

#[derive(Clone)]
struct Member {
    team: Arc<Team>,
    index: usize,
}

thread_local!(static MEMBER: RefCell<Option<Member>> = const { RefCell::new(None) });

impl Member {
    /// The calling thread, if [`interleave`] started it.
    fn current() -> Option<Self> {
        MEMBER.try_with(|member| member.borrow().clone()).ok()?
    }

    fn turns(&self) -> MutexGuard<'_, Turns> {
        self.team
            .turns
            .lock()
            .expect("nothing panics under the lock")
    }

    /// Wakes the thread whose turn it is, and sleeps until the turn comes back.
    fn await_turn(&self, turns: MutexGuard<'_, Turns>) {
        if turns.current != self.index {
            self.team.signals[turns.current].notify_one();
            let signal = &self.team.signals[self.index];
            drop(signal.wait_while(turns, |turns| turns.current != self.index));
        }
    }

    fn run<T>(self, task: Task<'_, T>) -> thread::Result<T> {
        MEMBER.set(Some(self.clone()));
        self.await_turn(self.turns());
        let outcome = catch_unwind(AssertUnwindSafe(task));
        MEMBER.set(None);
        let mut turns = self.turns();
        turns.statuses[self.index] = Status::Ended;
        turns.unblock_all();
        turns.switch();
        self.team.signals[turns.current].notify_one();
        outcome
    }
}

/// Runs each task on a thread of its own, and returns their results.
pub(crate) fn interleave<T: Send>(seed: u64, tasks: Vec<Task<'_, T>>) -> Vec<T> {
    let mut random = Rng::with_seed(seed);
    let turns = Turns {
        statuses: vec![Status::Ready; tasks.len()],
        current: random.usize(..tasks.len()),
        // Some faults need many switches, and others need one thread to get far ahead.
        pauses_per_switch: [3, 10, 30][random.usize(..3)],
        random,
    };
    let team = Arc::new(Team {
        turns: Mutex::new(turns),
        signals: tasks.iter().map(|_| Condvar::new()).collect(),
    });
    thread::scope(|scope| {
        let spawn = |(index, task)| {
            let team = Arc::clone(&team);
            scope.spawn(move || Member { team, index }.run(task))
        };
        let threads: Vec<_> = tasks.into_iter().enumerate().map(spawn).collect();
        let outcomes = threads.into_iter().map(|thread| thread.join()?);
        outcomes
            .map(|outcome| outcome.unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    })
}

/// A point at which the other threads may get a turn.
pub(crate) fn pause() {
    let Some(member) = Member::current() else {
        return;
    };
    let mut turns = member.turns();
    turns.unblock_all();
    let odds = turns.pauses_per_switch;
    if turns.random.u32(..odds) == 0 {
        turns.switch();
    }
    member.await_turn(turns);
}

/// Gives up the turn until another thread has done something. Returns `false` if none can.
pub(super) fn wait_for_others() -> bool {
    let Some(member) = Member::current() else {
        return false;
    };
    let mut turns = member.turns();
    turns.statuses[member.index] = Status::Blocked;
    let has_switched = turns.switch();
    member.await_turn(turns);
    has_switched
}

/// Locks `mutex` without keeping the turn from its holder. Returns `None` on a thread that
/// [`interleave`] did not start.
///
/// # Panics
///
/// If the threads are deadlocked.
pub(in crate::backend) fn lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    Member::current()?;
    pause();
    loop {
        match mutex.try_lock() {
            Ok(guard) => return Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => assert!(wait_for_others(), "the threads deadlock"),
        }
    }
}

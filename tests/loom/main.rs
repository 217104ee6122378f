//! Checks the memory orderings of the vector clock under loom.
//!
//! The runtime's own source files are compiled here against loom's atomics. Each test is one of the
//! arguments on the page of `src/runtime/ordering`, and runs in every interleaving, with every
//! value that the memory model lets a load return.

#[path = "../../src/runtime/ordering/clock.rs"]
mod clock;
#[path = "../../src/runtime/ordering/progress.rs"]
mod progress;
mod sync;

use std::sync::atomic::Ordering::Relaxed;

use clock::{AccessClock, ContextKey, Stamp, StreamClock};
use loom::cell::Cell;
use loom::sync::Arc;
use loom::thread;
use progress::Progress;
use sync::AtomicU64;

const READ: bool = false;
const WRITE: bool = true;

fn stream_clock(stream: usize) -> StreamClock {
    StreamClock::new(ContextKey::new(7), stream)
}

fn access_clock() -> Arc<AccessClock> {
    Arc::new(AccessClock::new(ContextKey::new(7)))
}

fn stamp(access: &AccessClock, stream: usize, number: u64, writes: bool) {
    access.stamp(&stream_clock(stream).command(number), writes);
}

/// The last conflicting command of each of the streams 0 to 3.
fn conflicts(access: &AccessClock, writes: bool) -> [u64; 4] {
    let mut last = [0; 4];
    for Stamp { stream, number } in access.conflicts(writes) {
        last[stream] = number.max(last[stream]);
    }
    last
}

/// Stream 0 replays a write and drops its recording, while stream 1 launches a read without the
/// capture lock. The launch has not waited for the replay, so it must never take the fast path.
fn race_the_end_of_a_capture(earlier_readers: &'static [usize]) {
    loom::model(move || {
        let access = access_clock();
        for &stream in earlier_readers {
            stamp(&access, stream, 1, READ);
        }
        access.close_fast_path();
        // The launch must be the spawned thread. loom looks for races only with the last access to
        // an atomic, so the replay's own load of the key would hide a launch that came first.
        let launch = thread::spawn({
            let access = Arc::clone(&access);
            move || {
                let clock = stream_clock(1);
                let stamped = access.try_stamp_inline(&clock.command(2), READ);
                stamped.or_else(|| access.try_stamp(&clock.command(2), READ))
            }
        });
        stamp(&access, 0, 5, WRITE);
        access.reopen_fast_path();
        assert_eq!(launch.join().unwrap(), None);

        let mut launcher = stream_clock(1);
        let replay = Stamp {
            stream: 0,
            number: 5,
        };
        assert!(!launcher.covers(replay));
        launcher.raise(replay);
        assert_eq!(access.try_stamp(&launcher.command(2), READ), Some(true));
    });
}

#[test]
fn a_first_use_sees_the_replay_of_a_recording_that_has_gone() {
    race_the_end_of_a_capture(&[]);
}

#[test]
fn a_use_with_an_inline_entry_sees_the_replay_of_a_recording_that_has_gone() {
    race_the_end_of_a_capture(&[1]);
}

#[test]
fn a_use_with_an_overflow_entry_sees_the_replay_of_a_recording_that_has_gone() {
    race_the_end_of_a_capture(&[2, 1]);
}

/// Streams 1 and 2 use the allocation twice each at the same time, after `earlier` uses.
fn race_uses(earlier: &'static [(usize, bool)], writes: bool) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(move || {
        let access = access_clock();
        let mut used = [0, 12, 22, 0];
        let mut written = if writes { used } else { [0; 4] };
        for &(stream, writes) in earlier {
            stamp(&access, stream, 1, writes);
            used[stream] = 1;
            written[stream] = u64::from(writes);
        }
        let racers = [1, 2].map(|stream| {
            let access = Arc::clone(&access);
            thread::spawn(move || {
                for number in [1, 2].map(|turn| 10 * stream as u64 + turn) {
                    stamp(&access, stream, number, writes);
                }
            })
        });
        for racer in racers {
            racer.join().unwrap();
        }
        assert_eq!(conflicts(&access, WRITE), used);
        assert_eq!(conflicts(&access, READ), written);
    });
}

#[test]
fn readers_that_race_for_inline_entries_lose_no_stamp() {
    race_uses(&[(0, WRITE)], READ);
}

#[test]
fn readers_that_race_for_overflow_entries_lose_no_stamp() {
    race_uses(&[(0, READ)], READ);
}

#[test]
fn writers_of_a_split_view_that_race_for_the_last_inline_entry_lose_no_stamp() {
    race_uses(&[(0, WRITE), (3, WRITE)], WRITE);
}

#[test]
fn an_admitted_use_that_races_with_a_new_reader_loses_no_stamp() {
    loom::model(|| {
        let access = access_clock();
        stamp(&access, 1, 1, READ);
        access.close_fast_path();
        let admitted = thread::spawn({
            let access = Arc::clone(&access);
            move || {
                let clock = stream_clock(1);
                let command = clock.command(2);
                if access.try_stamp_admitted(&command, READ).is_none() {
                    access.stamp(&command, READ);
                }
            }
        });
        stamp(&access, 2, 7, READ);
        admitted.join().unwrap();
        assert_eq!(conflicts(&access, WRITE), [0, 2, 7, 0]);
    });
}

#[test]
fn a_fence_is_behind_the_command_whose_number_it_bears() {
    loom::model(|| {
        let progress = Arc::new(Progress::after(0));
        let given_to_the_driver = Arc::new(AtomicU64::new(0));
        let submitter = thread::spawn({
            let progress = Arc::clone(&progress);
            let given_to_the_driver = Arc::clone(&given_to_the_driver);
            move || {
                for number in 1..=2 {
                    given_to_the_driver.store(number, Relaxed);
                    progress.publish(number);
                }
            }
        });
        let fence_number = progress.submitted();
        assert!(given_to_the_driver.load(Relaxed) >= fence_number);
        submitter.join().unwrap();
    });
}

/// loom's `Cell` panics at an access that the last write did not happen before.
#[test]
fn a_thread_that_finds_a_command_finished_sees_what_the_command_wrote() {
    loom::model(|| {
        let progress = Arc::new(Progress::after(0));
        let memory = Arc::new(Cell::new(0));
        // The waiter for the later command has seen the device's write. The other has not.
        let waiters = [1, 2].map(|number| {
            let progress = Arc::clone(&progress);
            let memory = Arc::clone(&memory);
            thread::spawn(move || {
                if number == 2 {
                    memory.set(42);
                }
                progress.note_finished(number);
            })
        });
        if progress.has_finished(2) {
            assert_eq!(memory.get(), 42);
        }
        for waiter in waiters {
            waiter.join().unwrap();
        }
        assert!(progress.has_finished(2));
    });
}

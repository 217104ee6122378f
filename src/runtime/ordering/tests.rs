//! Tests of the clocks on one thread. `tests/loom` has the races.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::{AccessClock, ContextKey, Stamp, StreamClock};

/// Indices on both sides of each bound in the access clock.
const STREAMS: [usize; 8] = [0, 1, 2, 3, 4, 65_534, 65_535, 65_536];

fn key() -> ContextKey {
    ContextKey::new(1)
}

#[test]
fn a_stream_of_any_index_needs_only_a_stamp_once_it_has_caught_up() {
    let fill = Stamp {
        stream: 9,
        number: 4,
    };
    for stream in STREAMS {
        let access = AccessClock::new(key());
        access.stamp(&StreamClock::new(key(), 9).command(4), true);
        let mut clock = StreamClock::new(key(), stream);
        assert_eq!(access.try_stamp(&clock.command(1), false), None);
        clock.raise(fill);
        assert_eq!(access.try_stamp(&clock.command(1), false), Some(true));
        assert_eq!(access.try_stamp(&clock.command(1), true), Some(false));
        assert_eq!(access.try_stamp(&clock.command(2), true), Some(true));
        let has_a_tag = stream < usize::from(u16::MAX);
        let stamped = access.try_stamp_inline(&clock.command(3), true);
        assert_eq!(stamped.is_some(), has_a_tag);
    }
}

#[test]
fn the_fast_path_refuses_another_context_and_stays_closed_while_any_reason_holds() {
    let access = AccessClock::new(key());
    let foreign = StreamClock::new(ContextKey::new(2), 0);
    let own = StreamClock::new(key(), 0);
    assert_eq!(access.try_stamp(&own.command(1), true), Some(true));
    assert_eq!(access.try_stamp(&foreign.command(2), true), None);
    assert_eq!(access.try_stamp_inline(&foreign.command(2), true), None);
    access.close_fast_path();
    access.close_fast_path();
    access.reopen_fast_path();
    assert_eq!(access.try_stamp_inline(&own.command(2), true), None);
    assert_eq!(access.try_stamp(&own.command(2), true), None);
    access.reopen_fast_path();
    assert_eq!(access.try_stamp(&own.command(2), true), Some(true));
}

proptest! {
    /// The model keeps the last use and the last write of each stream in a map.
    #[test]
    fn the_access_clock_agrees_with_a_plain_map(
        uses in prop::collection::vec((0..STREAMS.len(), any::<bool>()), 0..40)
    ) {
        let access = AccessClock::new(key());
        let mut clocks = STREAMS.map(|stream| StreamClock::new(key(), stream));
        let mut used = BTreeMap::new();
        let mut written = BTreeMap::new();
        for (number, (position, writes)) in (1..).zip(uses) {
            let expected = if writes { &used } else { &written };
            let mut found = BTreeMap::new();
            for stamp in access.conflicts(writes) {
                let last = found.entry(stamp.stream).or_insert(0);
                *last = stamp.number.max(*last);
            }
            prop_assert_eq!(&found, expected);

            let clock = &mut clocks[position];
            let conflicts = || found.iter().map(|(&stream, &number)| Stamp { stream, number });
            let is_covered = conflicts().all(|stamp| clock.covers(stamp));
            let command = clock.command(number);
            let stamped = access.try_stamp_inline(&command, writes);
            let stamped = stamped.or_else(|| access.try_stamp(&command, writes));
            prop_assert_eq!(stamped.is_some(), is_covered);
            if !is_covered {
                conflicts().for_each(|stamp| clock.raise(stamp));
                access.stamp(&clock.command(number), writes);
            }
            used.insert(STREAMS[position], number);
            if writes {
                written.insert(STREAMS[position], number);
            }
        }
    }
}

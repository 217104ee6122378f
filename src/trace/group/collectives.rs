//! Operations in which each work-item of a group gives a value, and gets a result of all the
//! values.

use super::slots::{Owners, Slots};
use super::teams::{MIN_TEAM_SIZE, Teams};
use super::{Group, IntoUniform, Prefix, barrier};
use crate::trace::control::{end_loop_unless, record_endless_loop, record_if};
use crate::trace::recorder::{self, Varies};
use crate::trace::{Val, Value, fold, select, val};

/// # Collectives
///
/// The whole group takes part in each of these, also the work-items past the end of the range.
/// `combine` must be associative. It need not be commutative or have an identity, because the
/// operands keep the order of [`local`](Self::local).
impl Group {
    /// Returns the total of all the work-items' values.
    #[track_caller]
    pub fn reduce<V: Value>(&mut self, value: V, combine: impl Fn(V, V) -> V) -> V {
        self.combine_values(value, false, combine).1
    }

    /// Returns the total of the values up to and including this work-item's.
    #[track_caller]
    pub fn inclusive_scan<V: Value>(&mut self, value: V, combine: impl Fn(V, V) -> V) -> V {
        let (before, _) = self.scan(value, &combine);
        before.total_with(value, combine)
    }

    /// Returns the total of `first` and the values before this work-item's, and the total of
    /// `first` and all the values.
    #[track_caller]
    pub fn exclusive_scan<V: Value>(
        &mut self,
        first: V,
        value: V,
        combine: impl Fn(V, V) -> V,
    ) -> (V, V) {
        let (before, total) = self.scan(value, &combine);
        let before = Prefix::of(first).join(before, &combine);
        (before.total, combine(first, total))
    }

    /// Returns the value of work-item `from`, or of the last work-item if there is no such one.
    ///
    /// The integers in the result may be called [`uniform`](Val::uniform).
    #[track_caller]
    pub fn broadcast<V: Value>(&mut self, value: V, from: impl IntoUniform) -> V {
        let from = from.into().0.min(self.size.saturating_sub(1));
        let slot = Slots::declare(self, value, 1);
        record_if(self.local.eq(from), || {
            slot.store(Owners::Stripes, val(0), value);
        });
        slot.release(self);
        slot.load(Owners::Nobody, val(0), slot.zeros)
    }

    /// Returns whether `condition` holds in any work-item. The result counts as
    /// [`uniform`](Val::uniform).
    #[track_caller]
    pub fn any(&mut self, condition: Val<bool>) -> Val<bool> {
        let any = self.reduce(condition, |a, b| a | b);
        Val::from_leaf(recorder::with(|recorder| {
            let (text, _) = recorder.spell(any.leaf());
            recorder.leaf(any.leaf().scalar, text, Varies::ByGroup)
        }))
    }

    /// Returns whether `condition` holds in all the work-items. The result counts as
    /// [`uniform`](Val::uniform).
    #[track_caller]
    pub fn all(&mut self, condition: Val<bool>) -> Val<bool> {
        !self.any(!condition)
    }

    /// Like [`while_loop`](crate::trace::while_loop), for a loop that the whole group runs for as
    /// long as `condition` holds in any work-item. Until then `step` runs in all the work-items, so
    /// use [`select`] to keep the value of one that has finished.
    ///
    /// `step` is given the group, so it may make group memory, wait at barriers and use
    /// collectives.
    #[track_caller]
    pub fn while_any<V: Value>(
        &mut self,
        first: V,
        condition: impl Fn(V) -> Val<bool>,
        step: impl Fn(&mut Self, V) -> V,
    ) -> V {
        record_endless_loop(true, first, |value| {
            let goes_on = self.any(condition(value));
            // An enclosing loop may start this loop again, which overwrites the votes.
            barrier::end_iteration();
            end_loop_unless(goes_on);
            let next = step(self, value);
            barrier::end_iteration();
            next
        })
    }

    /// Returns the total of the values before this work-item's, and the total of all the values.
    #[track_caller]
    pub(in crate::trace) fn scan<V: Value>(
        &mut self,
        value: V,
        combine: impl Fn(V, V) -> V,
    ) -> (Prefix<V>, V) {
        self.combine_values(value, true, combine)
    }

    /// Like [`scan`](Self::scan), but the prefix means nothing unless the caller `wants_prefix`.
    ///
    /// Each team first combines its own values. Every work-item then reads the totals of the teams.
    #[track_caller]
    fn combine_values<V: Value>(
        &mut self,
        value: V,
        wants_prefix: bool,
        combine: impl Fn(V, V) -> V,
    ) -> (Prefix<V>, V) {
        recorder::locate();
        let teams = Teams::of(self);
        let is_wanted = teams.is_last_lane | wants_prefix;
        let in_team = Prefix {
            exists: teams.lane.gt(0),
            total: teams.total_before(self, value, is_wanted, &combine),
        };

        // Only the slots of the teams that exist are written, and only those are read.
        let totals = Slots::declare(self, value, self.size.div_ceil(MIN_TEAM_SIZE));
        record_if(teams.is_last_lane, || {
            let total = in_team.total_with(value, &combine);
            totals.store(Owners::Stripes, teams.team, total);
        });
        totals.release(self);
        let total_of = |team| totals.load(Owners::Nobody, team, totals.zeros);
        let first = total_of(val(0));
        let (before, total) = fold(teams.last, (first, first), |(before, total), step| {
            let team = step + 1;
            let before = select(team.eq(teams.team), total, before);
            (before, combine(total, total_of(team)))
        });
        if !wants_prefix {
            return (in_team, total);
        }
        let earlier_teams = Prefix {
            exists: teams.team.gt(0),
            total: before,
        };
        (earlier_teams.join(in_team, combine), total)
    }
}

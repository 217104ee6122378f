//! Combines values within a *team*: 32 consecutive work-items on NVIDIA's devices, and 16
//! elsewhere.
//!
//! A source serves every device, so it holds two ways to do that, and `helpers.h` chooses one.
//!
//! - A sub-group that consists of whole teams, in order, exchanges values by shuffles. A warp
//!   always does. OpenCL does not say which work-items form a sub-group, so there each sub-group
//!   tests itself.
//! - Any other work-item reads the values of its team from group memory.

use super::Group;
use super::slots::{Owners, Slots};
use crate::layout::Scalar;
use crate::trace::control::{record_if, record_if_else};
use crate::trace::recorder::{self, Varies};
use crate::trace::words::{from_words, to_words};
use crate::trace::{Val, Value, branch, fold, select, val};

/// The size of a team on the devices whose teams are smallest.
pub(super) const MIN_TEAM_SIZE: usize = 16;
const WARP_SIZE: usize = 32;

/// A work-item's place among the teams of its group.
pub(super) struct Teams {
    /// The number of the group's last team.
    pub last: Val<usize>,
    /// The number of this work-item's team.
    pub team: Val<usize>,
    /// This work-item's number in its team.
    pub lane: Val<usize>,
    pub is_last_lane: Val<bool>,
    /// The logarithm of the size of a team.
    bits: Val<u32>,
}

impl Teams {
    pub fn of(group: &Group) -> Self {
        let bits = Val::<u32>::named("DEVCOPY_TEAM_BITS", Varies::Never);
        let last_lane = (val(1_usize) << bits) - 1;
        let last_item = group.size.saturating_sub(1);
        let lane = group.local & last_lane;
        let max_last = (last_item / MIN_TEAM_SIZE) as u64;
        Self {
            last: (val(last_item) >> bits).with_upper_bound(Some(max_last)),
            team: group.local >> bits,
            lane,
            is_last_lane: lane.eq(last_lane) | group.local.eq(last_item),
            bits,
        }
    }

    /// The total of the values of the earlier lanes of this work-item's team.
    ///
    /// The result means nothing in lane 0, or where `is_wanted` is false. The caller must place a
    /// barrier after this call, before the call can run again.
    pub fn total_before<V: Value>(
        &self,
        group: &mut Group,
        value: V,
        is_wanted: Val<bool>,
        combine: impl Fn(V, V) -> V,
    ) -> V {
        // NVIDIA's devices need no barrier here, so this one is placed by hand. All accesses
        // therefore claim the same owners.
        let slots = Slots::declare(group, value, group.size);
        let always_shuffles = Val::<bool>::named("DEVCOPY_ALWAYS_SHUFFLES", Varies::Never);
        record_if(!always_shuffles, || {
            slots.store(Owners::Stripes, group.local, value);
            recorder::with(|recorder| recorder.statement("group_barrier();", &[]));
        });

        let can_shuffle = Val::from_leaf(recorder::with(|recorder| {
            recorder.read(
                Scalar::Bool,
                "devcopy_can_shuffle($0)",
                &[group.local.leaf()],
            )
        }));
        let by_shuffles = || {
            let max_steps = WARP_SIZE.ilog2().into();
            let steps = self.bits.cast::<usize>().with_upper_bound(Some(max_steps));
            let total = fold(steps, value, |total, step| {
                let distance = val(1_u32) << step.cast::<u32>();
                let earlier = shuffle_up(group, total, distance);
                let exists = self.lane.cast::<u32>().ge(distance);
                branch(exists, || combine(earlier, total), || total)
            });
            shuffle_up(group, total, val(1))
        };
        let from_memory = || {
            let lane = |lane| slots.load(Owners::Stripes, group.local - self.lane + lane, value);
            let steps = select(is_wanted, self.lane.saturating_sub(1), val(0));
            let steps = steps.with_upper_bound(Some(WARP_SIZE as u64));
            fold(steps, lane(val(0)), |total, step| {
                combine(total, lane(step + 1))
            })
        };
        record_if_else(can_shuffle, by_shuffles, from_memory)
    }
}

/// The `value` of the lane that is `distance` before this one, if there is such a lane.
fn shuffle_up<V: Value>(group: &Group, value: V, distance: Val<u32>) -> V {
    // A shuffle on NVIDIA names the lanes that take part, and the last warp may lack some.
    let members = match group.size % WARP_SIZE {
        0 => val(u32::MAX),
        lanes => {
            let is_in_whole_warp = group.local.lt(group.size - lanes);
            select(is_in_whole_warp, val(u32::MAX), val((1 << lanes) - 1))
        }
    };
    let shuffled = to_words(value).into_iter().map(|word| {
        let operands = [word, distance, members].map(Val::leaf);
        Val::from_leaf(recorder::with(|recorder| {
            recorder.read(Scalar::U32, "devcopy_shuffle_up($0, $1, $2)", &operands)
        }))
    });
    from_words(value, shuffled)
}

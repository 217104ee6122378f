/* The names of the sub-group functions, over what sub_groups.cl or sub_groups.cu supplies. */
#if DEVCOPY_SUB_GROUPS
/* The lane that a shuffle reads. In place of one that does not exist, it is the work-item's own. */
DEVCOPY_OVERLOAD uint devcopy_lane_at(uint lane) {
    return lane < devcopy_lanes() ? lane : devcopy_lane();
}
DEVCOPY_OVERLOAD uint devcopy_lane_below(uint delta) {
    return devcopy_lane() - (delta <= devcopy_lane() ? delta : 0);
}
DEVCOPY_OVERLOAD uint devcopy_lane_above(uint delta) {
    return devcopy_lane() + (delta < devcopy_lanes() - devcopy_lane() ? delta : 0);
}
#endif

/* In a functor kernel without a fixed group, the work-items beyond the range return at once, and
   their sub-group would miss them. Its prelude says so. Any other kernel runs whole groups. */
#ifndef DEVCOPY_WHOLE_GROUPS
#define DEVCOPY_WHOLE_GROUPS 1
#endif

#if DEVCOPY_SUB_GROUPS
#define DEVCOPY_QUERY(call) call
#define DEVCOPY_COLLECTIVE(call) \
    (DEVCOPY_NEEDS(DEVCOPY_WHOLE_GROUPS, \
                   "a sub-group function needs a fixed group size: load with Options::group"), \
     call)
#else
#define DEVCOPY_QUERY(call) \
    (DEVCOPY_NEEDS(0, "this device has no sub-groups: test DEVCOPY_SUB_GROUPS with #if"), 0)
#define DEVCOPY_COLLECTIVE(call) DEVCOPY_QUERY(call)
#endif
#define DEVCOPY_READ(value, lane) DEVCOPY_COLLECTIVE(devcopy_read_lane(value, lane))

/* PoCL has macros of these names. */
#undef get_sub_group_local_id
#undef get_sub_group_id
#undef get_num_sub_groups
#undef get_sub_group_size
#undef get_max_sub_group_size
#undef sub_group_any
#undef sub_group_all
#undef sub_group_broadcast
#undef sub_group_shuffle
#undef sub_group_shuffle_xor
#undef sub_group_shuffle_up
#undef sub_group_shuffle_down
#undef sub_group_reduce_add
#undef sub_group_reduce_min
#undef sub_group_reduce_max
#define get_sub_group_local_id() DEVCOPY_QUERY(devcopy_lane())
#define get_sub_group_id() DEVCOPY_QUERY(devcopy_sub_group())
#define get_num_sub_groups() DEVCOPY_QUERY(devcopy_sub_groups())
#define get_sub_group_size() DEVCOPY_QUERY(devcopy_lanes())
#define get_max_sub_group_size() DEVCOPY_QUERY(devcopy_max_lanes())
#define sub_group_any(holds) DEVCOPY_COLLECTIVE(devcopy_any(holds))
#define sub_group_all(holds) DEVCOPY_COLLECTIVE(devcopy_all(holds))
#define sub_group_shuffle(value, lane) DEVCOPY_READ(value, devcopy_lane_at(lane))
#define sub_group_broadcast(value, lane) sub_group_shuffle(value, lane)
#define sub_group_shuffle_xor(value, bits) sub_group_shuffle(value, devcopy_lane() ^ (bits))
#define sub_group_shuffle_up(value, delta) DEVCOPY_READ(value, devcopy_lane_below(delta))
#define sub_group_shuffle_down(value, delta) DEVCOPY_READ(value, devcopy_lane_above(delta))
#define sub_group_reduce_add(value) DEVCOPY_COLLECTIVE(devcopy_reduce_add(value))
#define sub_group_reduce_min(value) DEVCOPY_COLLECTIVE(devcopy_reduce_min(value))
#define sub_group_reduce_max(value) DEVCOPY_COLLECTIVE(devcopy_reduce_max(value))

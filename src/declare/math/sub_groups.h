/* Sub-groups. Each kind of device supplies the ids, a shuffle of 32 bits and the votes. */
#if defined(__CUDACC__) || defined(__NV_CL_C_VERSION) || defined(__NVPTX__) || \
    defined(cl_nv_pragma_unroll)
#define DEVCOPY_SUB_GROUPS 1
#define DEVCOPY_WARPS
#elif defined(cl_khr_subgroups) && defined(cl_khr_subgroup_shuffle)
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define DEVCOPY_SUB_GROUPS 1
#define DEVCOPY_NATIVE_SHUFFLE sub_group_shuffle
#elif defined(cl_intel_subgroups) && !defined(DEVCOPY_OCLGRIND)
#define DEVCOPY_SUB_GROUPS 1
#define DEVCOPY_NATIVE_SHUFFLE intel_sub_group_shuffle
#else
#define DEVCOPY_SUB_GROUPS 0
#endif

#ifdef DEVCOPY_WARPS
/* A warp is 32 work-items that follow each other in the group, with the first axis fastest. */
#ifdef __CUDACC__
DEVCOPY_OVERLOAD uint devcopy_item(void) {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
DEVCOPY_OVERLOAD uint devcopy_items(void) { return blockDim.x * blockDim.y * blockDim.z; }
#else
DEVCOPY_OVERLOAD uint devcopy_item(void) {
    uint row = (uint)get_local_id(1) + (uint)get_local_size(1) * (uint)get_local_id(2);
    return (uint)get_local_id(0) + (uint)get_local_size(0) * row;
}
DEVCOPY_OVERLOAD uint devcopy_items(void) {
    return (uint)get_local_size(0) * (uint)get_local_size(1) * (uint)get_local_size(2);
}
#endif
DEVCOPY_OVERLOAD uint devcopy_lane(void) { return devcopy_item() % 32; }
DEVCOPY_OVERLOAD uint devcopy_sub_group(void) { return devcopy_item() / 32; }
DEVCOPY_OVERLOAD uint devcopy_sub_groups(void) { return (devcopy_items() + 31) / 32; }
DEVCOPY_OVERLOAD uint devcopy_max_lanes(void) { return 32; }
DEVCOPY_OVERLOAD uint devcopy_lanes(void) {
    return min(32u, devcopy_items() - 32 * devcopy_sub_group());
}

/* A bit for each lane that exists. The last warp of a group may lack some. */
DEVCOPY_OVERLOAD uint devcopy_members(void) { return 0xffffffffu >> (32 - devcopy_lanes()); }

#ifdef __CUDACC__
DEVCOPY_OVERLOAD uint devcopy_read_lane(uint value, uint lane) {
    return __shfl_sync(devcopy_members(), value, lane);
}
DEVCOPY_OVERLOAD uint devcopy_ballot(bool holds) { return __ballot_sync(devcopy_members(), holds); }
#else
DEVCOPY_OVERLOAD uint devcopy_read_lane(uint value, uint lane) {
    uint result, members = devcopy_members();
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;"
                     : "=r"(result) : "r"(value), "r"(lane), "r"(members));
    return result;
}
DEVCOPY_OVERLOAD uint devcopy_ballot(bool holds) {
    uint result, flag = holds, members = devcopy_members();
    __asm__ volatile("{ .reg .pred holds; setp.ne.u32 holds, %1, 0; "
                     "vote.sync.ballot.b32 %0, holds, %2; }"
                     : "=r"(result) : "r"(flag), "r"(members));
    return result;
}
#endif
DEVCOPY_OVERLOAD int devcopy_any(bool holds) { return devcopy_ballot(holds) != 0; }
DEVCOPY_OVERLOAD int devcopy_all(bool holds) { return devcopy_ballot(!holds) == 0; }

/* The first lane gathers the result and hands it out, so all lanes get the same bits. A butterfly
   would lose values in a warp that lacks lanes. */
#define DEVCOPY_REDUCTION(_T, name, combined) \
    DEVCOPY_OVERLOAD _T devcopy_reduce_##name(_T value) { \
        for (uint level = 0; level < 5; level++) { \
            uint lane = devcopy_lane() + (16 >> level); \
            _T other = devcopy_read_lane(value, lane % 32); \
            if (lane < devcopy_lanes()) value = combined; \
        } \
        return devcopy_read_lane(value, 0); \
    }

#elif DEVCOPY_SUB_GROUPS
DEVCOPY_OVERLOAD uint devcopy_lane(void) { return get_sub_group_local_id(); }
DEVCOPY_OVERLOAD uint devcopy_sub_group(void) { return get_sub_group_id(); }
DEVCOPY_OVERLOAD uint devcopy_sub_groups(void) { return get_num_sub_groups(); }
DEVCOPY_OVERLOAD uint devcopy_max_lanes(void) { return get_max_sub_group_size(); }
DEVCOPY_OVERLOAD uint devcopy_lanes(void) { return get_sub_group_size(); }
DEVCOPY_OVERLOAD uint devcopy_read_lane(uint value, uint lane) {
    return DEVCOPY_NATIVE_SHUFFLE(value, lane);
}
DEVCOPY_OVERLOAD int devcopy_any(bool holds) { return sub_group_any(holds) != 0; }
DEVCOPY_OVERLOAD int devcopy_all(bool holds) { return sub_group_all(holds) != 0; }
#define DEVCOPY_REDUCTION(_T, name, combined) \
    DEVCOPY_OVERLOAD _T devcopy_reduce_##name(_T value) { return sub_group_reduce_##name(value); }
#endif

#if DEVCOPY_SUB_GROUPS
DEVCOPY_OVERLOAD ulong devcopy_read_lane(ulong value, uint lane) {
    ulong high = devcopy_read_lane((uint)(value >> 32), lane);
    return high << 32 | devcopy_read_lane((uint)value, lane);
}
#define DEVCOPY_READ_AS(_T, from_bits, to_bits) \
    DEVCOPY_OVERLOAD _T devcopy_read_lane(_T value, uint lane) { \
        return from_bits(devcopy_read_lane(to_bits(value), lane)); \
    }

/* A shuffle from a lane that does not exist gives the work-item its own value. */
#define DEVCOPY_COLLECTIVES(_T) \
    DEVCOPY_OVERLOAD _T devcopy_shuffle(_T value, uint lane) { \
        return devcopy_read_lane(value, lane < devcopy_lanes() ? lane : devcopy_lane()); \
    } \
    DEVCOPY_REDUCTION(_T, add, value + other) \
    DEVCOPY_REDUCTION(_T, min, min(value, other)) \
    DEVCOPY_REDUCTION(_T, max, max(value, other))
DEVCOPY_OVERLOAD uint devcopy_lane_below(uint delta) {
    return devcopy_lane() - (delta <= devcopy_lane() ? delta : 0);
}
DEVCOPY_OVERLOAD uint devcopy_lane_above(uint delta) {
    return devcopy_lane() + (delta < devcopy_lanes() ? delta : 0);
}

DEVCOPY_COLLECTIVES(uint)
DEVCOPY_COLLECTIVES(ulong)
DEVCOPY_READ_AS(int, as_int, as_uint) DEVCOPY_COLLECTIVES(int)
DEVCOPY_READ_AS(slong, as_long, as_ulong) DEVCOPY_COLLECTIVES(slong)
DEVCOPY_READ_AS(float, as_float, as_uint) DEVCOPY_COLLECTIVES(float)
#if DEVCOPY_DOUBLES
DEVCOPY_READ_AS(double, as_double, as_ulong) DEVCOPY_COLLECTIVES(double)
#endif
/* C++ has two more types of 64 bits, and `size_t` or `uint64_t` is one of them. */
#if defined(__CUDACC__) && defined(__LP64__)
DEVCOPY_READ_AS(long, as_long, as_ulong) DEVCOPY_COLLECTIVES(long)
#ifdef DEVCOPY_CUDA
DEVCOPY_READ_AS(unsigned long, as_ulong, as_ulong) DEVCOPY_COLLECTIVES(unsigned long)
#else
DEVCOPY_READ_AS(unsigned long long, as_ulong, as_ulong) DEVCOPY_COLLECTIVES(unsigned long long)
#endif
#endif
#undef DEVCOPY_COLLECTIVES
#undef DEVCOPY_READ_AS
#undef DEVCOPY_REDUCTION
#endif

/* An expression that does not build unless `holds`. */
#ifdef __CUDACC__
#define DEVCOPY_NEEDS(holds, message) (void)[] { static_assert(holds, message); }
#else
#define DEVCOPY_NEEDS(holds, message) \
    (void)sizeof(struct { _Static_assert(holds, message); int member; })
#endif

/* In a functor kernel without a fixed group, the work-items beyond the range return at once, and
   their sub-group would miss them. Just then `group_barrier()` is something other than a barrier. */
#ifdef group_barrier
#define DEVCOPY_QUOTE(text) #text
#define DEVCOPY_LENGTH(text) sizeof DEVCOPY_QUOTE(text)
enum {
    devcopy_has_whole_groups =
        DEVCOPY_LENGTH(group_barrier()) == DEVCOPY_LENGTH(do { devcopy_barrier(); } while (0))
};
#undef DEVCOPY_LENGTH
#undef DEVCOPY_QUOTE
#else
enum { devcopy_has_whole_groups = 1 };
#endif

#if DEVCOPY_SUB_GROUPS
#define DEVCOPY_QUERY(call) call
#define DEVCOPY_COLLECTIVE(call) \
    (DEVCOPY_NEEDS(devcopy_has_whole_groups, \
                   "a sub-group function needs a fixed group size: load with Options::group"), call)
#else
#define DEVCOPY_QUERY(call) \
    (DEVCOPY_NEEDS(0, "this device has no sub-groups: test DEVCOPY_SUB_GROUPS with #if"), 0)
#define DEVCOPY_COLLECTIVE(call) DEVCOPY_QUERY(call)
#endif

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
#define sub_group_shuffle(value, lane) DEVCOPY_COLLECTIVE(devcopy_shuffle(value, lane))
#define sub_group_broadcast(value, lane) sub_group_shuffle(value, lane)
#define sub_group_shuffle_xor(value, bits) sub_group_shuffle(value, devcopy_lane() ^ (bits))
#define sub_group_shuffle_up(value, delta) sub_group_shuffle(value, devcopy_lane_below(delta))
#define sub_group_shuffle_down(value, delta) sub_group_shuffle(value, devcopy_lane_above(delta))
#define sub_group_reduce_add(value) DEVCOPY_COLLECTIVE(devcopy_reduce_add(value))
#define sub_group_reduce_min(value) DEVCOPY_COLLECTIVE(devcopy_reduce_min(value))
#define sub_group_reduce_max(value) DEVCOPY_COLLECTIVE(devcopy_reduce_max(value))

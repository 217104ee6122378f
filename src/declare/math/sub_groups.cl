/* Exchanges values within a sub-group: with PTX on NVIDIA, and elsewhere with an extension. */
#ifdef DEVCOPY_WARPS
#define DEVCOPY_SUB_GROUPS 1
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
#define DEVCOPY_REDUCTIONS(_T) \
    DEVCOPY_REDUCTION(_T, add, value + other) \
    DEVCOPY_REDUCTION(_T, min, min(value, other)) \
    DEVCOPY_REDUCTION(_T, max, max(value, other))
DEVCOPY_REDUCTIONS(uint)
DEVCOPY_REDUCTIONS(ulong)
DEVCOPY_READ_AS(int, as_int, as_uint) DEVCOPY_REDUCTIONS(int)
DEVCOPY_READ_AS(long, as_long, as_ulong) DEVCOPY_REDUCTIONS(long)
DEVCOPY_READ_AS(float, as_float, as_uint) DEVCOPY_REDUCTIONS(float)
#if DEVCOPY_DOUBLES
DEVCOPY_READ_AS(double, as_double, as_ulong) DEVCOPY_REDUCTIONS(double)
#endif
#endif

/* An expression that does not build unless `holds`. */
#define DEVCOPY_NEEDS(holds, message) \
    (void)sizeof(struct { _Static_assert(holds, message); int member; })


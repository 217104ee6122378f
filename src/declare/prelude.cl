/* The OpenCL half of the prelude. prelude.cu gives CUDA the same names. */
#define DEVCOPY_OPENCL 1
#define DEVCOPY_GLOBAL __global
#define DEVCOPY_LOCAL __local
#define DEVCOPY_SHARED __local
#define DEVCOPY_FN
#define DEVCOPY_NOINLINE __attribute__((noinline))
#define DEVCOPY_TYPEOF __typeof__
typedef long slong;

#define global_id(d) ((ulong)get_global_id(d))
#define local_id(d) ((uint)get_local_id(d))
#define local_size(d) ((uint)get_local_size(d))
#define group_id(d) ((ulong)get_group_id(d))
/* PoCL 7 builds a kernel that it cannot load if a branch chooses this axis. */
static inline ulong devcopy_group_count(uint d) {
    return (d == 0) * get_num_groups(0) + (d == 1) * get_num_groups(1) + (d == 2) * get_num_groups(2);
}
#define group_count(d) devcopy_group_count(d)
#define devcopy_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* The first exchange is also the first read, so that no access is a plain one. */
#define DEVCOPY_ATOMIC_ADD(name, real, bits, exchange, space) \
    static inline real __attribute__((overloadable)) name(volatile space real *p, real value) { \
        bits seen = 0, expected; \
        do { \
            expected = seen; \
            seen = exchange((volatile space bits *)p, expected, as_##bits(as_##real(expected) + value)); \
        } while (seen != expected); \
        return as_##real(seen); \
    }
DEVCOPY_ATOMIC_ADD(atomic_add_float, float, uint, atomic_cmpxchg, __global)
DEVCOPY_ATOMIC_ADD(atomic_add_float, float, uint, atomic_cmpxchg, __local)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#ifdef cl_khr_fp64
DEVCOPY_ATOMIC_ADD(atomic_add_double, double, ulong, atom_cmpxchg, __global)
DEVCOPY_ATOMIC_ADD(atomic_add_double, double, ulong, atom_cmpxchg, __local)
#endif
#else
#define DEVCOPY_NEEDS_ATOMICS(holds, target) \
    (void)sizeof(struct { _Static_assert(holds, "this device has no 64-bit atomics, which `" target "` needs"); int member; })
#undef atom_add
#define atom_add(p, value) (DEVCOPY_NEEDS_ATOMICS(sizeof *(p) < 8, #p), atomic_add(p, value))
#define atomic_add_double(p, value) (DEVCOPY_NEEDS_ATOMICS(0, #p), *(p))
#endif

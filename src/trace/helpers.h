/* What traced kernels use beyond the prelude. Both dialects get the same names. */
#ifdef DEVCOPY_CUDA
#define devcopy_high_half __umul64hi
#define devcopy_leading_zeros __clzll
#define devcopy_count_ones __popcll
#define devcopy_float_to_bits __float_as_uint
#define devcopy_float_from_bits __uint_as_float
#define devcopy_double_to_bits(x) ((ulong)__double_as_longlong(x))
#define devcopy_double_from_bits(x) __longlong_as_double((slong)(x))
#else
#pragma OPENCL FP_CONTRACT OFF
/* Nobody could act on a warning about generated text. */
#pragma clang diagnostic ignored "-Weverything"
/* Oclgrind cannot run all that its own optimiser writes. */
#ifdef DEVCOPY_STOPS_AT_INTRINSICS
#pragma clang optimize off
#endif
#define devcopy_high_half mul_hi
#define devcopy_leading_zeros clz
#define devcopy_count_ones popcount
#define devcopy_float_to_bits as_uint
#define devcopy_float_from_bits(x) devcopy_hidden_float(as_float(x))
#define devcopy_double_to_bits as_ulong
#define devcopy_double_from_bits(x) devcopy_hidden_double(as_double(x))
#endif

/* The halves of a 128-bit integer, and the conversions of an `f16` that is held as its bits. */
#ifdef DEVCOPY_CUDA
#define DEVCOPY_LOW(x) (x)
#define DEVCOPY_HIGH(x) ((x) >> 64)
#define DEVCOPY_HALVES(low, high) ((unsigned __int128)(ulong)(high) << 64 | (ulong)(low))
#define DEVCOPY_SET_LOW(x, value) (x) = DEVCOPY_HALVES(value, (x) >> 64)
#define DEVCOPY_SET_HIGH(x, value) (x) = DEVCOPY_HALVES(x, value)
static inline __device__ float devcopy_from_f16(ushort bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}
static inline __device__ ushort devcopy_to_f16(float value) {
    ushort bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}
#else
#define DEVCOPY_LOW(x) (x).low
#define DEVCOPY_HIGH(x) (x).high
#define DEVCOPY_SET_LOW(x, value) (x).low = value
#define DEVCOPY_SET_HIGH(x, value) (x).high = value
static inline float devcopy_from_f16(ushort bits) {
    return vload_half(0, (const __private half *)&bits);
}
static inline ushort devcopy_to_f16(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (__private half *)&bits);
    return bits;
}
#endif

#define devcopy_to_float(x) devcopy_hidden_float((float)(x))
#define devcopy_to_double(x) devcopy_hidden_double((double)(x))

/* A zero that no compiler can fold: no range reaches 2^63, but the compiler does not know that. */
#define DEVCOPY_ZERO ((int)((slong)devcopy_range0 >> 63))

/* On Mesa these hide a float from the optimiser; mesa.rs says why. They use `|`, because a second
   `^` or a negation and a second `+` would cancel the first, and uncover the constant. */
#ifdef DEVCOPY_FOLDS_INEXACTLY
#define devcopy_hidden_float(x) as_float(as_uint(x) | DEVCOPY_ZERO)
#define devcopy_hidden_double(x) as_double(as_ulong(x) | DEVCOPY_ZERO)
/* Mesa's optimiser also regroups the sum inside its own `fma`. */
#define devcopy_fma(a, b, c) \
    ((a) != 0 && (b) != 0 && isfinite(a) && isfinite(b) ? fma(a, b, c) : (a) * (b) + (c))
#else
#define devcopy_hidden_float(x) (x)
#define devcopy_hidden_double(x) (x)
#define devcopy_fma fma
#endif

/* NVIDIA's assembler does not wrap a 16-bit negation, and its compiler narrows wider negations to
   16 bits. So every integer that crosses between 32 bits and fewer passes through this function,
   where the compiler loses sight of it. */
static inline DEVCOPY_FN int devcopy_wide(int value) {
#if defined(DEVCOPY_CUDA) || defined(__NV_CL_C_VERSION)
    asm("" : "+r"(value));
#endif
    return value;
}

/* Returns a * b + c, or where that overflows, an index that no view has. */
static inline DEVCOPY_FN ulong devcopy_index(ulong a, ulong b, ulong c) {
    const ulong sum = a * b + c;
    return devcopy_high_half(a, b) != 0 || sum < c ? ~(ulong)0 : sum;
}

/* C++ lets a compiler assume that a loop without side effects ends, so this loop has one. C makes
   no such assumption about a loop without a condition. */
#if defined(DEVCOPY_CUDA) || defined(__NV_CL_C_VERSION)
static inline DEVCOPY_FN void devcopy_side_effect(void) { asm volatile(""); }
#define DEVCOPY_LOOP for (;; devcopy_side_effect())
#elif defined(POCL_DEVICE_ADDRESS_BITS)
/* PoCL gets a kernel with barriers wrong if the optimiser has left a loop without an exit in it,
   even one that never runs. No optimiser can remove this exit. */
#define DEVCOPY_LOOP for (volatile bool devcopy_goes_on = true; devcopy_goes_on;)
#else
#define DEVCOPY_LOOP for (;;)
#endif

/* Lets CUDA set the next kernel up while this one ends. The next kernel still waits for this one
   before it touches memory. The signal takes time in each group, so a large grid leaves it out. */
#if defined(DEVCOPY_CUDA) && __CUDA_ARCH__ >= 900
#define DEVCOPY_LET_NEXT_START \
    do { \
        if (gridDim.x * gridDim.y * gridDim.z <= 256) \
            asm volatile("griddepcontrol.launch_dependents;"); \
    } while (0)
#else
#define DEVCOPY_LET_NEXT_START (void)0
#endif

/* Relaxed atomic loads and stores. PTX defines a volatile access as one. OpenCL C 1.2 has only
   updates, whose names start with `prefix`. */
#if defined(DEVCOPY_CUDA) || defined(__NV_CL_C_VERSION)
#define devcopy_load(prefix, p) (*(p))
#define devcopy_store(prefix, p, value) (*(p) = (value), 0)
#else
#define devcopy_load(prefix, p) prefix##_cmpxchg(p, 0, 0)
#define devcopy_store(prefix, p, value) prefix##_xchg(p, value)
#endif

/* Teams, which group/teams.rs describes. On NVIDIA a team is a warp. PoCL is left out because it
   makes its sub-groups of barriers, and Oclgrind because it defines every vendor's macros. */
#if defined(DEVCOPY_CUDA) || defined(__NV_CL_C_VERSION)
#define DEVCOPY_TEAM_BITS 5u
#define DEVCOPY_ALWAYS_SHUFFLES true
#define devcopy_can_shuffle(local) true
static inline DEVCOPY_FN uint devcopy_shuffle_up(uint value, uint distance, uint members) {
    uint result;
    asm volatile("shfl.sync.up.b32 %0, %1, %2, 0, %3;"
                 : "=r"(result) : "r"(value), "r"(distance), "r"(members));
    return result;
}
#else
#define DEVCOPY_TEAM_BITS 4u
#define DEVCOPY_ALWAYS_SHUFFLES false
#if defined(POCL_DEVICE_ADDRESS_BITS) || (defined(cl_intel_subgroups) && defined(cl_amd_media_ops))
#elif defined(cl_khr_subgroups) && defined(cl_khr_subgroup_shuffle)
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define devcopy_shuffle sub_group_shuffle
#elif defined(cl_intel_subgroups)
#define devcopy_shuffle intel_sub_group_shuffle
#endif
#ifdef devcopy_shuffle
#define DEVCOPY_LANE get_sub_group_local_id()
#define devcopy_can_shuffle(local) (sub_group_all( \
    ((local) - DEVCOPY_LANE == devcopy_shuffle((uint)(local), 0u)) & \
    ((local) % 16 == DEVCOPY_LANE % 16)) != 0)
#define devcopy_shuffle_up(value, distance, members) \
    devcopy_shuffle((uint)(value), sub_sat(DEVCOPY_LANE, (uint)(distance)))
#else
#define devcopy_can_shuffle(local) false
#define devcopy_shuffle_up(value, distance, members) (value)
#endif
#endif

/* Mends the built-in functions that differ between drivers. */

/* Intel's CPU runtime gives NaNs for a vector of zeros, and for one with infinite lanes. PoCL does
   not, and has a macro already. */
#ifndef normalize
#define normalize(v) ({ \
    DEVCOPY_VALUE_TYPE(v) devcopy_vector = (v), devcopy_ones = 1, \
        devcopy_infinite = step(devcopy_ones * INFINITY, fabs(devcopy_vector)); \
    DEVCOPY_VALUE_TYPE(dot(devcopy_ones, devcopy_ones)) \
        devcopy_sum = dot(fabs(devcopy_vector), devcopy_ones); \
    if (isinf(devcopy_sum) && dot(devcopy_infinite, devcopy_ones) > 0) \
        devcopy_vector = copysign(devcopy_infinite, devcopy_vector); \
    devcopy_sum == 0 ? devcopy_vector : normalize(devcopy_vector); \
})
#endif

/* Oclgrind reads garbage where one of these takes a vector of integers and a number. It is the one
   runtime that defines the macros of Intel's extensions and of AMD's alike. */
#if defined(cl_intel_subgroups) && defined(cl_amd_media_ops)
#define DEVCOPY_OCLGRIND
#define DEVCOPY_WIDENED(value, other) (__typeof__((value) + (other)))(value)
#define min(a, b) min(DEVCOPY_WIDENED(a, b), DEVCOPY_WIDENED(b, a))
#define max(a, b) max(DEVCOPY_WIDENED(a, b), DEVCOPY_WIDENED(b, a))
#define clamp(a, low, high) \
    clamp(DEVCOPY_WIDENED(a, low), DEVCOPY_WIDENED(low, a), DEVCOPY_WIDENED(high, a))
#endif


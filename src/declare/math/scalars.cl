/* Integer types, constants, formats and the assertion. scalars.cu gives CUDA the same names. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define DEVCOPY_DOUBLES 1
#else
#define DEVCOPY_DOUBLES 0
#endif

/* A functor's prelude has this type already. */
#ifndef DEVCOPY_OPENCL
typedef long slong;
#endif

#ifndef LLONG_MAX
#define LLONG_MAX LONG_MAX
#define LLONG_MIN LONG_MIN
#define ULLONG_MAX ULONG_MAX
#endif

#ifndef PRId64
#define PRId64 "ld"
#define PRIu64 "lu"
#define PRIx64 "lx"
#endif

/* OpenCL has no trap, so the work-item goes on. The value lets it leave by itself. */
#define devcopy_assert(condition) ({ \
    bool devcopy_holds = (condition) ? true : false; \
    if (!devcopy_holds) \
        printf("%s:%d: work-item [%lu,%lu,%lu]: Assertion `%s` failed.\n", __FILE__, __LINE__, \
               (ulong)get_global_id(0), (ulong)get_global_id(1), (ulong)get_global_id(2), \
               #condition); \
    devcopy_holds; \
})

#define DEVCOPY_OVERLOAD static inline __attribute__((overloadable))

/* The type of a copy of `value`. The comma takes the address space off. */
#define DEVCOPY_VALUE_TYPE(value) __typeof__(((void)0, (value)))

